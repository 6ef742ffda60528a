"""Times what the editor waits for while a prompt is being edited.

Usage: python -m benchmarks.editing
"""

import asyncio
import os
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from lsprotocol import types as lsp

from tests.support.editor import connect
from tests.support.endpoint import Endpoint

PROMPT = "Answer the customer kindly.\n\nMessage: {{message}}\n"


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def p95(work: Callable[[], Awaitable[object]]) -> str:
    samples = [await timed(work()) for _ in range(40)]
    return f"{1000 * statistics.quantiles(samples, n=20)[-1]:.0f} ms"


async def on_text(root: Path, kilobytes: int) -> None:
    filler = "".join(
        f"Rule {n}: be exact about item {n}, then move on.\n" for n in range(kilobytes * 22)
    )
    (path := root / "b.prompt").write_text(f"{filler}{PROMPT}")
    (root / "b.tests.csv").write_text("message,expected\na,x\nb,x\nc,y\nd,y\n")
    async with connect(root) as editor:
        uri, top = editor.open(path), lsp.Position(0, 1)
        await editor.evaluated(uri, 600)

        async def keystroke() -> None:
            editor.diagnostics.pop(uri, None)
            editor.versions[uri] += 1
            change = lsp.TextDocumentContentChangePartial(lsp.Range(*[lsp.Position(9, 0)] * 2), "x")
            document = lsp.VersionedTextDocumentIdentifier(editor.versions[uri], uri)
            editor.client.text_document_did_change(
                lsp.DidChangeTextDocumentParams(document, [change])
            )
            await editor.until(lambda: editor.diagnostics.get(uri))

        cells = [
            await p95(keystroke),
            await p95(lambda: editor.actions(uri, lsp.Range(top, top))),
            await p95(lambda: editor.hover(uri, top)),
            await p95(lambda: editor.lenses(uri)),
        ]
    print(f"| {kilobytes} KB |", " | ".join(cells), "|")


async def main() -> None:
    endpoint = Endpoint(target="Sorry about that.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PROMPTASSAY_HOME"] = folder
        (root := Path(folder).resolve()).joinpath("config.toml").write_text(
            f'model = "m"\n[models.m]\nbaseUrl = "{endpoint.url}"\ntrusted = true\n'
        )
        print("| Prompt | Keystroke to diagnostics | Code actions | Hover | Lens |")
        for kilobytes in (20, 300):
            await on_text(root, kilobytes)


if __name__ == "__main__":
    asyncio.run(main())
