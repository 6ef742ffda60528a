"""How time and memory grow with ten times the cases, and with ten times the history.

Usage: python -m benchmarks.scaling [CASES [VERSIONS]]

Both are the smaller size. The endpoint answers at once, so the time is promptassay's own.
"""

import sys
from contextlib import closing

from benchmarks.rig import Measured, SlowEndpoint, heading, measure, row, scratch
from benchmarks.support_desk import PROMPT, script, write_desk
from promptassay.store.cache import Cache
from promptassay.store.history import History
from tests.support.tools import COMMAND

BY_CASES = {
    "`eval`, cold": "eval --no-fixes",
    "`eval`, cached": "eval --no-fixes",
    "`compare`": "compare --against old.prompt",
    "`eval --format html`": "eval --no-fixes --format html",
}
BY_HISTORY = {
    "`eval`": "eval --no-fixes",
    "`history`": "history",
    "`compare --against v1`": "compare --against v1",
    "`eval --format html`": "eval --no-fixes --format html",
}


def run(url: str, commands: dict[str, str], cases: int, versions: int) -> list[Measured]:
    """Each earlier version has left a stored reply for each case."""
    with scratch(url) as root:
        path, home = write_desk(root, cases), root.parent
        with closing(History(home)) as history, closing(Cache(home)) as cache:
            for number in range(versions):
                text = f"{PROMPT}\nThis is draft {number} of the desk's own rules.\n"
                history.record(path, text, "evaluated", f"{number % cases}/{cases} pass · m")
                for case in range(cases):
                    cache.put(f"{number} {case}", text)
        return [measure([COMMAND, *command.split(), path], root) for command in commands.values()]


def table(url: str, commands: dict[str, str], what: str, sizes: list[tuple[int, int]]) -> None:
    heading(what, "Time", "Growth", "Memory", "Growth")
    small, large = (run(url, commands, *size) for size in sizes)
    for name, a, b in zip(commands, small, large, strict=True):
        time = f"{a.seconds:.2f} to {b.seconds:.2f} s", f"{b.seconds / a.seconds:.1f}x"
        memory = f"{a.megabytes:.0f} to {b.megabytes:.0f} MB", f"{b.megabytes / a.megabytes:.1f}x"
        row(name, *time, *memory)


def main(cases: int = 500, versions: int = 500) -> None:
    endpoint = SlowEndpoint(script, 0)
    sizes = [(cases, 0), (10 * cases, 0)]
    table(endpoint.url, BY_CASES, f"{cases:,} to {10 * cases:,} cases", sizes)
    sizes = [(20, versions), (20, 10 * versions)]
    table(endpoint.url, BY_HISTORY, f"{versions:,} to {10 * versions:,} versions", sizes)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
