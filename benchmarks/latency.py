"""Times each feature through the CLI and through LSP, against what the model's latency allows.

Usage: python -m benchmarks.latency [CASES ...]

The model is a loopback endpoint that takes 300 ms a call. Each case has one code check and three
judged criteria, so it needs two calls in sequence. Comparing two prompts needs six, in three steps.
"""

import asyncio
import math
import os
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from itertools import product
from pathlib import Path
from subprocess import DEVNULL

from tests.conftest import COMMAND
from tests.support import desk
from tests.support.editor import connect
from tests.support.endpoint import Call, Endpoint

LATENCY, JOBS = 0.3, 16
PROMPT = "Answer the customer kindly.\n\nMessage: {{message}}\n"
CRITERIA = "criteria: [must: Is polite, must: Invents nothing, important: Gives a next step]\n"


def slow(reply: object) -> Callable[[Call], object]:
    def answer(call: Call) -> object:
        time.sleep(LATENCY)
        return reply(call) if callable(reply) else reply

    return answer


def floor(cases: int, calls: int = 2, steps: int = 2) -> float:
    return LATENCY * max(steps, math.ceil(calls * cases / JOBS))


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def command(*arguments: str) -> None:
    process = await asyncio.create_subprocess_exec(
        COMMAND, *arguments, stdout=DEVNULL, stderr=DEVNULL
    )
    if await process.wait():
        sys.exit(f"promptassay {' '.join(arguments)} failed")


async def on_cases(root: Path, cases: int) -> None:
    check = "[{type: contains, value: Sorry}]"
    rows = "".join(
        f"- {{vars: {{message: n{cases} {n}}}, assert: {check}}}\n" for n in range(cases)
    )
    (root / "a.tests.yaml").write_text(f"{CRITERIA}tests:\n{rows}")
    (path := root / "a.prompt").write_text(PROMPT)
    cold = await timed(command("eval", str(path)))
    cached = await timed(command("eval", str(path)))
    async with connect(root) as editor:
        uri = editor.open(path)
        await editor.evaluated(uri, 600)
        editor.replace(uri, "kindly", "warmly")
        edited = await timed(editor.evaluated(uri, 600))
        unchanged = await timed(editor.evaluated(uri, 600))
    ratios = (seconds / floor(cases) for seconds in (cold, cached, edited, unchanged))
    print(f"| {cases} | {floor(cases):.1f} s |", " | ".join(f"{r:.2f}x" for r in ratios), "|")


async def on_compare(root: Path, cases: int) -> None:
    rows = "".join(f"- {{message: c{cases} {n}}}\n" for n in range(cases))
    (root / "c.tests.yaml").write_text(f"{CRITERIA}tests:\n{rows}")
    new, old = root / "c.prompt", root / "old.prompt"

    def write(*words: str) -> None:
        for path, word in zip((new, old), words, strict=True):
            path.write_text(PROMPT.replace("kindly", word))

    write("gently", "firmly")
    by_cli = await timed(command("compare", str(new), f"--against={old}"))
    write("softly", "boldly")
    async with connect(root) as editor:
        editor.answer, uri = "Compare", editor.open(new)
        await editor.lenses(uri)
        by_lsp = await timed(editor.command("compare", uri, against=[old.name]))
    least = floor(cases, 6, 3)
    print(f"| {cases} | {least:.1f} s | {by_cli / least:.2f}x | {by_lsp / least:.2f}x |")


async def on_rounds(root: Path, cases: int, endpoint: Endpoint) -> None:
    """Here the floor is that of the calls that were made, all at full concurrency."""
    script, cells = dict(endpoint.script), []
    async with connect(root) as editor:
        for number, (name, by_cli) in enumerate(product(("optimize", "blame"), (True, False))):
            text = f"Run {cases} {number}. Be calm. {desk.PROMPT}"
            written = {"rewrite": text.replace("well.", "well. Use tact.")}
            path = desk.desk(root, endpoint, *["tact" * (name == "optimize")] * cases, prompt=text)
            written |= {"target": desk.target, "patches": desk.adding("Be loud.", "Use tact.")}
            endpoint.script = {kind: slow(reply) for kind, reply in written.items()}
            endpoint.calls.clear()
            work = (
                command(name, str(path))
                if by_cli
                else editor.command(name, path.as_uri(), apply=False)
            )
            seconds, calls = await timed(work), len(endpoint.calls)
            cells.append(f"{seconds / floor(calls, 1, 1):.2f}x of {calls} calls")
    endpoint.script = script
    print(f"| {cases} |", " | ".join(cells), "|")


async def main(sizes: list[int]) -> None:
    verdicts = [{"reason": "Fine.", "pass": True}] * 3
    endpoint = Endpoint(
        target=slow(lambda call: f"Sorry about that. {call.text}"),
        criteria=slow(verdicts),
        pair=slow({"reason": "Alike.", "winner": "tie"}),
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PROMPTASSAY_HOME"] = folder
        (root := Path(folder).resolve()).joinpath("config.toml").write_text(
            f'model = "m"\njobs = {JOBS}\nmaxCallsPerSave = 9999\nmaxCallsPerDay = 99999\n'
            "maxCallsPerCommand = 9999\n"
            f'[models.m]\nbaseUrl = "{endpoint.url}"\ntrusted = true\n'
        )
        print("| Cases | Floor | `eval` | `eval`, cached | Save after an edit | Save, unchanged |")
        for cases in sizes:
            await on_cases(root, cases)
        print("| Cases | Floor | `compare` | Compare in the editor |")
        for cases in sizes[:2]:
            await on_compare(root, cases)
        print("| Cases | `optimize` | In the editor | `blame` | In the editor |")
        for cases in (18, 300):
            (place := root / f"rounds{cases}").mkdir()
            await on_rounds(place, cases, endpoint)


if __name__ == "__main__":
    asyncio.run(main([int(size) for size in sys.argv[1:]] or [8, 100, 2000]))
