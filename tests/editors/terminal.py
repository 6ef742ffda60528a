"""A program in a real terminal, driven by keys and read from its cells."""

import re
import time
from contextlib import contextmanager, suppress

import pexpect
import pyte

from tests.support.tools import PATIENCE

# What pyte would print as text or take for a colour: device control strings, private modes of the
# keyboard, and the style and colour of an underline.
_UNKNOWN = re.compile(r"\x1bP.*?\x1b\\|\x1b\[[<>=?][\d;]*[umnq]|\x1b\[\?[\d;]*\$p|\x1b\[\d* q")
_STYLE = re.compile(r"\x1b\[([\d;:]*)m")
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*|P[^\x1b]*\x1b?)?\Z")


def _plain_style(match):
    if match[1].startswith(("58", "59")):
        return ""
    codes = re.sub(r"\b4:[1-5]", "4", match[1].replace("4:0", "24"))
    return f"\x1b[{re.sub(':+', ';', codes)}m"


class Terminal:
    def __init__(self, process, screen):
        self._process, self.screen, self._stream = process, screen, pyte.Stream(screen)
        self._unread = ""
        screen.write_process_input = process.send

    def _read(self, seconds):
        """False if the program has drawn nothing."""
        try:
            data = self._unread + self._process.read_nonblocking(65536, seconds)
        except pexpect.TIMEOUT:
            return False
        end = found.start() if (found := _UNFINISHED.search(data)) else len(data)
        self._unread = data[end:]
        self._stream.feed(_STYLE.sub(_plain_style, _UNKNOWN.sub("", data[:end])))
        return True

    @property
    def text(self):
        rows = (self.screen.buffer[row] for row in range(self.screen.lines))
        columns = range(self.screen.columns)
        return "\n".join("".join(row[column].data for column in columns).rstrip() for row in rows)

    def keys(self, keys):
        self._process.send(keys)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text
            self._read(0.05)

    def settle(self):
        """Waits for the rest of a frame."""
        while self._read(0.05):
            pass

    def sees(self, text):
        self.until(lambda: text in self.text)

    def no_longer_sees(self, text):
        self.until(lambda: text not in self.text)


@contextmanager
def start(command, env, kind=Terminal, columns=120, rows=30):
    process = pexpect.spawn(
        str(command[0]),
        [str(argument) for argument in command[1:]],
        env=env | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"},
        dimensions=(rows, columns),
        encoding="utf-8",
    )
    process.delaybeforesend = None
    try:
        yield kind(process, pyte.Screen(columns, rows))
    finally:
        with suppress(pexpect.ExceptionPexpect):
            process.close(force=True)
