"""Times promptassay and promptfoo on one suite and one endpoint.

Usage: python -m benchmarks.against_promptfoo [CASES ...]

The suite is a promptfooconfig.yaml with three rubric criteria a case, and every eighth case fails
one. The endpoint takes 300 ms a call. promptfoo is fetched into .tools/ and run without a network.
"""

import asyncio
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import promptfoo
from benchmarks.rig import JOBS, SlowEndpoint, floor, heading, measure, row, scratch, timed
from tests.support.editor import connect
from tests.support.endpoint import Call
from tests.support.tools import COMMAND

PROMPT = "You work for a shop.\nAnswer the customer kindly.\n\nMessage: {{message}}\n"
CRITERIA = ("Is polite", "Invents nothing", "Gives a next step")
SUITE = """\
prompts: [file://prompt.txt]
providers: [openai:chat:gpt-4o-mini]
defaultTest:
  options: {provider: openai:chat:gpt-4o-mini}
  assert:
"""
MEASURES = (
    "Calls",
    "Most in flight",
    "Cold `eval`",
    "Ours, to the floor",
    "Cold, both on their defaults",
    "Cold, ours through litellm",
    "Cached",
    "Peak memory, cold",
)
DEFAULTS_UP_TO = 100
"""Cases. On 2,000, promptfoo's default of four calls at once takes over ten minutes."""


def script(call: Call) -> object:
    """A reply repeats the request, so that an edit of the prompt changes every reply."""
    if call.kind == "patches":
        return {"patches": []}
    if "grading" not in call.text[:200]:
        return f"Sorry about that. You wrote: {call.text}"
    fails = int(re.findall(r"order (\d+)", call.text)[-1]) % 8 == 7
    passed = [not (fails and name == CRITERIA[-1]) for name in CRITERIA if name in call.last]
    verdicts = [{"reason": "As scripted.", "pass": each, "score": int(each)} for each in passed]
    return verdicts if len(verdicts) > 1 else verdicts[0]


def write_suite(root: Path, cases: int) -> None:
    rubrics = "".join(f"  - {{type: llm-rubric, value: {name}}}\n" for name in CRITERIA)
    tests = "".join(f"- vars: {{message: Where is my order {n}}}\n" for n in range(cases))
    (root / "promptfooconfig.yaml").write_text(f"{SUITE}{rubrics}tests:\n{tests}")
    (root / "prompt.txt").write_text(PROMPT)


@dataclass(frozen=True)
class Result:
    seconds: float
    megabytes: float
    calls: int
    in_flight: int


def evaluations(endpoint: SlowEndpoint, tool: str, cases: int, jobs: int | None) -> list[Result]:
    """From an empty cache and, unless on default settings, once more from the full one."""
    with scratch(endpoint.url, lift_caps=False) as root:
        write_suite(root, cases)
        environment, flags = {}, ["--jobs", jobs] if jobs else []
        command = [COMMAND, "eval", "prompt.txt", "--model=m", "--no-fixes", *flags]
        if tool == "promptfoo":
            environment, flags = promptfoo.environment(endpoint.url, root.parent), flags[1:]
            command = [promptfoo.PROMPTFOO, "eval", *["-j"] * len(flags), *flags]
        # A first start creates the store, which is no part of an evaluation.
        first = ["list", "evals"] if tool == "promptfoo" else [*command[1:], "--dry-run"]
        measure([command[0], *first], root, [0], environment)
        results = []
        for _ in range(2 if jobs else 1):
            took = measure(command, root, [100 if tool == "promptfoo" else 1], environment)
            results.append(Result(took.seconds, took.megabytes, *endpoint.take_counts()))
        return results


def through_litellm(endpoint: SlowEndpoint, cases: int) -> float:
    """With the suite's own provider, where the other runs name the endpoint by its base URL."""
    with scratch(endpoint.url, lift_caps=False) as root:
        write_suite(root, cases)
        command = [COMMAND, "eval", "prompt.txt", "--no-fixes", "--trust-judge", f"--jobs={JOBS}"]
        took = measure(command, root, [1], promptfoo.environment(endpoint.url, root.parent))
    endpoint.take_counts()
    return took.seconds


def middle(run: Callable[[], list[Result]], times: int) -> list[Result]:
    """For each of its results, the run that took the median time."""
    runs = zip(*(run() for _ in range(times)), strict=True)
    return [sorted(results, key=lambda r: r.seconds)[times // 2] for results in runs]


async def saves(endpoint: SlowEndpoint, cases: int, times: int) -> tuple[float, float, float, int]:
    """Seconds to the first and last diagnostic after an edit; seconds and calls without one."""
    first, last, unchanged, calls = [], [], [], 0
    with scratch(endpoint.url) as root:
        write_suite(root, cases)
        async with connect(root, "--model=m", f"--jobs={JOBS}") as editor:
            uri = editor.open(root / "prompt.txt")
            await editor.evaluated(uri, 600)

            def has_news() -> bool:
                return any("earlier run" not in d.message for d in editor.diagnostics[uri])

            for number in range(times):
                editor.replace(uri, "a shop", f"a shop, number {number}")
                await editor.until(lambda: not has_news())
                await asyncio.sleep(0.5)  # from the last key to the save
                seen, started = len(editor.evaluations), time.perf_counter()
                editor.write(uri)
                await editor.until(has_news, 600)
                first.append(time.perf_counter() - started)
                await editor.until(lambda seen=seen: len(editor.evaluations) > seen, 600)
                last.append(time.perf_counter() - started)
                await editor.idle()
                endpoint.take_counts()
                for _ in range(3):
                    await asyncio.sleep(0.5)
                    unchanged.append(await timed(editor.evaluated(uri, 600)))
                calls += endpoint.take_counts()[0]
    return *map(statistics.median, (first, last, unchanged)), calls


def versus(ours: float, theirs: float, unit: str, digits: int = 2) -> str:
    return f"{ours:,.{digits}f} and {theirs:,.{digits}f}{unit}: {theirs / ours:.2f}x"


def main(sizes: list[int]) -> None:
    endpoint, cold, editing = SlowEndpoint(script), [], []
    for cases in sizes:
        print(f"Running {cases:,} cases", file=sys.stderr)
        times = 5 if cases < 50 else 3 if cases < 500 else 1
        run = partial(evaluations, endpoint, cases=cases)
        (ours, our_cached), (theirs, cached) = (
            middle(partial(run, tool, jobs=JOBS), times) for tool in ("promptassay", "promptfoo")
        )
        defaults = hosted = "Not run"
        if cases <= DEFAULTS_UP_TO:
            pair = (run(tool, jobs=None)[0].seconds for tool in ("promptassay", "promptfoo"))
            defaults = versus(*pair, " s")
            hosted = versus(through_litellm(endpoint, cases), theirs.seconds, " s")
        least = floor(2 * cases, 2)
        cold.append(
            [
                versus(ours.calls, theirs.calls, "", 0),
                f"{ours.in_flight} and {theirs.in_flight}",
                versus(ours.seconds, theirs.seconds, " s"),
                f"{ours.seconds / least:.2f}x of {least:.1f} s",
                defaults,
                hosted,
                versus(our_cached.seconds, cached.seconds, " s"),
                versus(ours.megabytes, theirs.megabytes, " MB", 0),
            ]
        )
        first, last, unchanged, calls = asyncio.run(saves(endpoint, cases, times))
        editing.append(
            [
                f"{cases:,}",
                f"{first / floor(1, 2):.2f}x of {floor(1, 2):.1f} s",
                f"{last / least:.2f}x of {least:.1f} s",
                f"{1000 * unchanged:,.0f} ms, {calls} calls",
                f"{cached.seconds / unchanged:.0f}x",
            ]
        )
    print("Each pair is promptassay's figure and promptfoo's.")
    heading("", *(f"{cases:,} cases" for cases in sizes))
    for cells in zip(MEASURES, *cold, strict=True):
        row(*cells)
    saved = ("First diagnostic", "Last diagnostic", "Unchanged", "Faster than promptfoo, cached")
    heading("Cases", *saved)
    for cells in editing:
        row(*cells)


if __name__ == "__main__":
    promptfoo.go_offline()
    main([max(int(size), 8) for size in sys.argv[1:]] or [8, 100, 2000])
