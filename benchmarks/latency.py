"""Times each command through the CLI and through LSP.

Usage: python -m benchmarks.latency [CASES ...]

For a command that calls a model, the endpoint takes 300 ms a call, and the floor is the time that
the calls which it made must take at full concurrency. Other commands run on ten times the cases.
"""

import asyncio
import statistics
import sys
from pathlib import Path

from benchmarks.rig import JOBS, SlowEndpoint, floor, heading, measure, row, scratch, timed
from benchmarks.support_desk import script, write_desk
from tests.support.editor import connect
from tests.support.tools import COMMAND

# The name in LSP, and the least number of calls that must follow each other.
CALLING = {
    "eval": ("evaluate", 5),
    "compare": ("compare", 3),
    "rewrite": ("rewriteFromEvaluation", 6),
    "optimize": ("optimize", 9),
    "blame": ("blame", 4),
    "draft": ("draftTests", 1),
    "models": (None, 1),
}
FORMATS = ("text", "json", "sarif", "junit", "github", "markdown", "html")
STORED = {
    "render": "preview",
    "history": "history",
    "history --restore v1": "restoreVersion",
    "eval --dry-run": None,
    **{f"eval --format {name}": "showReport" if name == "html" else None for name in FORMATS},
}


async def in_editor(path: Path, name: str, times: int = 1, **arguments: object) -> float:
    """Once the server has read the file, as it has long before anyone chooses a command."""
    async with connect(path.parent, f"--jobs={JOBS}") as editor:
        uri = editor.open(path)
        await editor.until(lambda: uri in editor.diagnostics, 600)
        await editor.lenses(uri)
        await asyncio.sleep(1.5)
        arguments |= {"apply": False, "show": False}
        tries = [await timed(editor.command(name, uri, **arguments)) for _ in range(times)]
        return statistics.median(tries)


def calling(endpoint: SlowEndpoint, command: str, cases: int, by_cli: bool) -> str:
    name, steps = CALLING[command]
    if not (by_cli or name):
        return ""
    with scratch(endpoint.url) as root:
        path, against = write_desk(root, cases), ["old.prompt"] * (command == "compare")
        path = path.with_stem("old") if command == "draft" else path
        if by_cli:
            flags = [f"--jobs={JOBS}", *(f"--against={other}" for other in against)]
            seconds = measure([COMMAND, command, path, *flags], root).seconds
        else:
            seconds = asyncio.run(in_editor(path, name, against=against))
    calls, _ = endpoint.take_counts()
    least = floor(calls, steps)
    return f"{seconds / least:.2f}x of {least:.1f} s"


def stored(endpoint: SlowEndpoint, cases: int) -> list[list[str]]:
    """For each command, the cells of the CLI and of the editor."""
    with scratch(endpoint.url) as root:
        path, cells = write_desk(root, cases), []
        for text in (root / "old.prompt").read_text(), path.read_text():
            path.write_text(text)
            measure([COMMAND, "eval", path, "--no-fixes"], root)
        for command, name in STORED.items():
            flags = ["--no-fixes"] * command.startswith("eval")
            seconds = measure([COMMAND, *command.split(), path, *flags], root).seconds
            by_lsp = name and asyncio.run(in_editor(path, name, 3, version=1))
            cells.append([f"{seconds:.2f} s", f"{1000 * by_lsp:,.0f} ms" if name else ""])
        return cells


def folder(endpoint: SlowEndpoint, prompts: int) -> str:
    with scratch(endpoint.url) as root:
        for number in range(prompts):
            (own := root / str(number)).mkdir()
            path = write_desk(own, 4)
            path.write_text(f"Desk {number}. {path.read_text()}")
            (own / "old.prompt").unlink()
        seconds = measure([COMMAND, "eval", root, "--no-fixes", f"--jobs={JOBS}"], root).seconds
    least = floor(endpoint.take_counts()[0], 2)
    return f"{seconds / least:.2f}x of {least:.1f} s"


def main(sizes: list[int]) -> None:
    slow, fast = SlowEndpoint(script), SlowEndpoint(script, 0)
    heading("Command", *(cell for n in sizes for cell in (f"{n:,} cases", "In the editor")))
    for command in CALLING:
        cells = (calling(slow, command, n, by_cli) for n in sizes for by_cli in (True, False))
        row(f"`{command}`", *cells)
    heading("Prompts of 4 cases", "`eval --no-fixes` of their folder")
    for prompts in (4, 40):
        row(str(prompts), folder(slow, prompts))
    sizes = [10 * n for n in sizes]
    columns = [stored(fast, n) for n in sizes]
    heading("Command", *(cell for n in sizes for cell in (f"{n:,} cases", "In the editor")))
    for command, *pairs in zip(STORED, *columns, strict=True):
        row(f"`{command}`", *(cell for pair in pairs for cell in pair))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [12, 120])
