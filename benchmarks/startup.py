"""Times the server from its start to its first diagnostic, against a server that is only pygls.

Usage: python -m benchmarks.startup

Each of the examples is opened with a broken tag. Memory is that of the server and its
children, once the editor has had its lenses.
"""

import asyncio
import shutil
import statistics
import sys
import time
from pathlib import Path

from benchmarks.rig import heading, megabytes, row, scratch
from tests.support.editor import connect
from tests.support.tools import COMMAND

EXAMPLES = Path(__file__).parents[1] / "examples"
TRIES = 7
BARE = """\
from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

server = LanguageServer("bare", "1")


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params):
    found = lsp.Diagnostic(lsp.Range(lsp.Position(0, 0), lsp.Position(0, 1)), "A fault.")
    uri = params.text_document.uri
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, [found]))


server.start_io()
"""


async def start(command: str, root: Path, prompt: Path) -> tuple[float, float, float]:
    """Seconds, and megabytes at the first diagnostic and a little later."""
    started = time.perf_counter()
    async with connect(root, command=command) as editor:
        uri = editor.open(prompt, text=prompt.read_text() + "\n{{mesage}\n")
        await editor.until(lambda: editor.diagnostics.get(uri))
        seconds, first = time.perf_counter() - started, megabytes(editor.process.pid)
        if command == COMMAND:
            editor.replace(uri, "\n{{mesage}\n", "")
            for _ in range(2):  # the first request starts the measuring of a call's size
                await asyncio.sleep(0.4)
                await editor.lenses(uri)
        return seconds, first, megabytes(editor.process.pid)


async def main() -> None:
    with scratch("http://127.0.0.1:9") as root:  # nothing is called
        (bare := root.parent / "bare").write_text(f"#!{sys.executable}\n{BARE}")
        bare.chmod(0o700)
        shutil.copytree(EXAMPLES, root, dirs_exist_ok=True)
        heading("Prompt", "First diagnostic", "Bare pygls", "Ratio", "Memory", "With lenses")
        for prompt in sorted([*root.glob("*/*.prompt"), *root.glob("*/*.md")]):
            tries = [
                [*await start(COMMAND, root, prompt), *await start(str(bare), root, prompt)]
                for _ in range(TRIES)
            ]
            ours, first, later, theirs, *_ = map(statistics.median, zip(*tries, strict=True))
            times = (f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}x")
            row(f"`{prompt.name}`", *times, f"{first:.0f} MB", f"{later:.0f} MB")


if __name__ == "__main__":
    asyncio.run(main())
