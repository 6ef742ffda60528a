"""A real Helix in a terminal, with the languages.toml that we ship."""

import re
import shutil
import time
from contextlib import contextmanager, suppress

from tests.editors import terminal
from tests.support import tools

_NO_ACTIONS = re.compile("No configured language server|No code actions")


class Helix(terminal.Terminal):
    def is_told(self, text):
        """On the last row, which is Helix's one line for messages."""
        self.until(lambda: text in self.text.rpartition("\n")[2])

    def actions(self):
        """Opens the menu of code actions. There is none until the server has read the file."""
        deadline = time.monotonic() + tools.PATIENCE
        while not self._selected():
            assert time.monotonic() < deadline, self.text
            self.keys(" a")
            self.until(lambda: self._selected() or _NO_ACTIONS.search(self.text))
            self.settle()

    def choose(self, title):
        """Moves down the menu to the entry that holds `title`, and takes it."""
        self.actions()
        first = self._selected()
        while title not in (entry := self._selected()):
            self.keys("\t")
            self.until(lambda entry=entry: self._selected() not in ("", entry))
            self.settle()
            assert self._selected() != first, f"{title} is not offered:\n{self.text}"
        self.keys("\r")
        self.until(lambda: not self._selected())

    def has_saved(self, path, text):
        def is_saved():
            with suppress(FileNotFoundError):  # Helix moves a file aside while it writes it
                return path.read_text() == text

        self.until(is_saved)

    def escape(self):
        self.keys("\x1b")
        self.until(lambda: not self._selected())

    def _selected(self):
        """The default theme draws it on white."""
        cells = (cell for row in self.screen.buffer.values() for _, cell in sorted(row.items()))
        return "".join(cell.data for cell in cells if cell.bg == "ffffff")


@contextmanager
def start(folder, env, path, **size):
    """`folder` takes Helix's config and log."""
    (folder / "helix").mkdir(parents=True, exist_ok=True)
    shutil.copy(tools.ROOT / "editors" / "helix" / "languages.toml", folder / "helix")
    own = {f"XDG_{kind}_HOME": str(folder) for kind in ("CONFIG", "CACHE")}
    command = [tools.fetched("helix") / "bin" / "hx", path]
    with terminal.start(command, env | own, Helix, **size) as helix:
        helix.sees(path.name)
        helix.actions()  # Helix does not tell a server of a save that came before it was ready
        helix.escape()
        yield helix
