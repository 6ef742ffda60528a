"""Times what an editor waits for, through the real server process.

Usage: python -m benchmarks.editing [typing | busy] [FORMAT ...]

`typing` writes a sentence into the middle of an evaluated prompt, whose findings are showing. After
each keystroke it asks for code actions, a hover and the lenses. `busy` asks for those three all
through an evaluation. The server's pause after a keystroke is not counted.
"""

import asyncio
import csv
import os
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from lsprotocol import types as lsp

from benchmarks.documents import FORMATS, joined, require_corpus
from benchmarks.rig import SlowEndpoint, heading, row, scratch, timed
from promptassay.handlers.diagnostics import TYPING_PAUSE
from promptassay.prompt.files import Files
from promptassay.prompt.formats import parse, stem
from tests.support.editor import Editor, connect

TYPED = "Keep your reply under 50 words, and never mention the name of a rival. "
TARGETS = {20: 10, 300: 100}
"""Milliseconds from a keystroke to its diagnostics, by kilobytes."""
REQUEST_TARGET, WORST_TARGET = 10, 50
REQUESTS = ("Code actions", "Hover", "Lens", "Slowest of those")
PROMPT = "Answer the customer. Use at most 3 words.\n\nMessage: {{message}}\n"

Samples = dict[str, list[float]]


def reply(_: object) -> str:
    return "Sorry about that, I will look into it."


async def milliseconds(work: Awaitable[object]) -> float:
    return 1000 * await timed(work)


def p95(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def write_prompt(path: Path, text: str, cases: int) -> Path:
    """With cases that all fail."""
    (path.parent / ".git").mkdir(parents=True)
    path.write_bytes(text.encode())
    names = sorted(parse(path, text, Files(path.parent)).variables) or ["input"]
    with path.with_name(f"{stem(path)}.tests.csv").open("w", newline="") as table:
        rows = ([f"word {n}"] * len(names) + ["xy"[n % 2]] for n in range(cases))
        csv.writer(table).writerows([[*names, "expected"], *rows])
    return path


@asynccontextmanager
async def light_editor(root: Path, *flags: str) -> AsyncIterator[Editor]:
    """It decodes only the first diagnostics: hundreds would hold up the client itself."""
    async with connect(root, *flags) as editor:
        structure = editor.client.protocol.structure_message

        def shortened(data: dict) -> object:
            if data.get("method") == lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS:
                del data["params"]["diagnostics"][30:]
            return structure(data)

        editor.client.protocol.structure_message = shortened
        yield editor


async def ask_all(editor: Editor, uri: str, at: lsp.Position, samples: Samples) -> None:
    samples["actions"].append(await milliseconds(editor.actions(uri, lsp.Range(at, at))))
    samples["hover"].append(await milliseconds(editor.hover(uri, at)))
    samples["lens"].append(await milliseconds(editor.lenses(uri)))


def request_cells(samples: Samples) -> list[str]:
    requests = [samples[name] for name in ("actions", "hover", "lens")]
    worst = max(map(max, requests))
    cells = [against(p95(taken), REQUEST_TARGET) for taken in requests]
    return [*cells, against(worst, WORST_TARGET)]


def against(measured: float, target: float) -> str:
    return f"{measured:.1f} ms ({measured / target:.2f}x)"


async def keystroke(editor: Editor, uri: str, at: lsp.Position, key: str) -> None:
    editor.diagnostics.pop(uri, None)
    editor.versions[uri] += 1
    change = lsp.TextDocumentContentChangePartial(lsp.Range(at, at), key)
    document = lsp.VersionedTextDocumentIdentifier(editor.versions[uri], uri)
    editor.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
    await editor.until(lambda: uri in editor.diagnostics)


async def while_typing(root: Path, format: str, kilobytes: int) -> list[str]:
    name, text = joined(format, 1000 * kilobytes)
    path, samples = write_prompt(root / f"{format}{kilobytes}" / name, text, 8), defaultdict(list)
    async with light_editor(root) as editor:
        uri = editor.open(path)
        await editor.evaluated(uri, 600)
        await editor.idle()
        if not (findings := [d.range.start for d in editor.diagnostics[uri] if "id" in d.data]):
            sys.exit(f"The evaluation found nothing: {editor.messages}")
        sentence = re.compile(r"(?<=[a-z]{3}\. )[A-Z]").search(text, len(text) // 2)
        start = editor.position(uri, sentence.start())
        for column, key in enumerate(TYPED, start.character):
            taken = await milliseconds(
                keystroke(editor, uri, lsp.Position(start.line, column), key)
            )
            samples["keystroke"].append(taken - 1000 * TYPING_PAUSE)
            await ask_all(editor, uri, findings[0], samples)
            await asyncio.sleep(0.03)
    return [against(p95(samples["keystroke"]), TARGETS[kilobytes]), *request_cells(samples)]


async def while_evaluating(root: Path, cases: int, model: str) -> list[str]:
    path = write_prompt(root / f"{cases}-{model[0]}" / "a.prompt", PROMPT, cases)
    samples = defaultdict(list)
    async with light_editor(root, f"--model={model}", "--jobs=16", "--max-cost=9") as editor:
        uri = editor.open(path)
        await editor.until(lambda: uri in editor.diagnostics)
        evaluation = asyncio.create_task(editor.evaluated(uri, 600))
        while not evaluation.done():
            await ask_all(editor, uri, lsp.Position(0, 25), samples)
            await asyncio.sleep(0.005)
        if not evaluation.result().improvements:
            sys.exit(f"The evaluation found nothing: {editor.messages}")
    return [f"{len(samples['lens']):,}", *request_cells(samples)]


async def typing(root: Path, formats: list[str]) -> None:
    require_corpus()
    heading("Prompt", "Keystroke to diagnostics", *REQUESTS)
    for kilobytes in TARGETS:
        for format in formats or FORMATS:
            row(f"{kilobytes} KB, {format}", *await while_typing(root, format, kilobytes))


async def busy(root: Path, _: list[str]) -> None:
    heading("During", "Tries", *REQUESTS)
    for title, cases, model in (
        ("An evaluation of 8 cases", 8, "m"),
        ("An evaluation of 2,000 cases", 2000, "m"),
        ("The same 8 while litellm loads", 8, "anthropic/claude-haiku-4-5"),
    ):
        row(title, *await while_evaluating(root, cases, model))


PARTS: dict[str, Callable[[Path, list[str]], Awaitable[None]]] = {"typing": typing, "busy": busy}


def main(arguments: list[str]) -> None:
    endpoint = SlowEndpoint(reply, latency=0.2)
    os.environ.update(ANTHROPIC_API_BASE=endpoint.url, ANTHROPIC_API_KEY="none")
    with scratch(endpoint.url) as root:
        print("At the 95th percentile, each with its ratio to the target.")
        for part in arguments[:1] or PARTS:
            asyncio.run(PARTS[part](root, arguments[1:]))


if __name__ == "__main__":
    main(sys.argv[1:])
