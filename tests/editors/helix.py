"""A real Helix in a terminal, with the languages.toml that we ship."""

import shutil
from contextlib import contextmanager

from tests.editors import terminal
from tests.support import tools


class Helix(terminal.Terminal):
    def is_told(self, text):
        """On the last row, which is Helix's one line for messages."""
        self.until(lambda: text in self.text.rpartition("\n")[2])

    def actions(self, first):
        """Opens the code actions. Helix has none until the server has started."""
        self.keys(" a")
        self.sees(first)

    def choose(self, title):
        """Moves down the open menu to the entry that holds `title`, and takes it."""
        self.settle()
        while title not in (entry := self._selected()):
            self.keys("\t")
            self.until(lambda entry=entry: self._selected() not in ("", entry))
            self.settle()
        self.keys("\r")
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
        yield helix
