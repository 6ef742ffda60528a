"""A server that fails three calls in ten, in every way that it can."""

import asyncio
import random
import re
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.cli import measure, write
from tests.support.editor import connect
from tests.support.endpoint import Answer
from tests.support.tools import COMMAND

# Each holds the text `wrong` where it can, which fails the case if it is ever scored.
FAULTS = [
    Answer(status=429, headers={"retry-after-ms": "5"}),
    Answer(status=500),
    Answer("wrong", fault="reset"),
    Answer("wrong", fault="trickle"),
    Answer("wrong", fault="cut"),
    Answer("wrong", fault="half"),
    Answer("wrong", "length"),
    Answer("wrong", "abort"),
    Answer(body={"choices": [{"message": {"content": ["wrong"]}}]}),
    Answer(body="<html>wrong</html>"),
]


class Flaky:
    """The same call meets the same fault on its nth try, in whatever order the calls come."""

    def __init__(self):
        self.rate, self.tries, self.answered, self._lock = 0.3, Counter(), set(), threading.Lock()

    def __call__(self, call):
        key = (call.kind, re.search(r"q\d+", call.text)[0])
        with self._lock:
            self.tries[key] += 1
            chance = random.Random(f"{key}{self.tries[key]}")
        if chance.random() < self.rate:
            unreadable = [Answer('{"reason": "wrong", "pass": "no')] * (call.kind == "criteria")
            return chance.choice(FAULTS + unreadable)
        self.answered.add(key)
        said = f"right {key[1]}"
        return said if call.kind == "target" else {"reason": said, "pass": True}


@pytest.fixture
def flaky(home, endpoint):
    settings = (
        "jobs = 64\ntimeout = 2\nmaxReplyTokens = 100\nmaxCostPerCommand = 50\nmaxCostPerDay = 50\n"
    )
    config = home / "config.toml"
    config.write_text(settings + config.read_text() + "price = {input = 1, output = 10}\n")
    endpoint.script |= dict.fromkeys(["target", "criteria"], script := Flaky())
    return script


def suite(work, cases, name="a.md"):
    rows = "".join(
        f"- {{x: q{n}, assert: [{{type: contains, value: right}}]}}\n" for n in range(cases)
    )
    return write(work, f"{name} {{{{x}}}}", f"criteria: [{{must: Is right}}]\ntests:\n{rows}", name)


def test_no_failure_is_scored_or_cached_and_a_rerun_repeats_only_what_failed(
    work, home, endpoint, flaky, size
):
    cases = size(50, 1000)
    first = measure(path := suite(work, cases))
    statuses, calls = Counter(first.statuses), len(endpoint.calls)
    assert (first.status, statuses.keys()) == (2, {"pass", "error"})
    assert first.report["evaluation"]["score"]["overall"] is None
    assert first.report["usage"]["calls"] == calls > 2 * cases
    with closing(sqlite3.connect(home / "cache.sqlite")) as cache:
        stored = [value for (value,) in cache.execute("SELECT value FROM entries")]
    kept = {("criteria" if "reason" in v else "target", re.search(r"q\d+", v)[0]) for v in stored}
    assert (kept <= flaky.answered, any("wrong" in value for value in stored)) == (True, False)
    assert len(kept) >= 2 * statuses["pass"]

    missing = {(kind, f"q{n}") for kind in ("target", "criteria") for n in range(cases)} - kept
    flaky.rate, flaky.tries, config = 0, Counter(), home / "config.toml"
    config.write_text(config.read_text().replace("timeout = 2", "timeout = 60"))
    assert measure(path).statuses == ["pass"] * cases
    assert flaky.tries == Counter(missing)
    print(f"{calls} calls, {dict(statuses)}; the rerun made {len(missing)}")


def test_a_cap_on_calls_is_met_exactly(work, endpoint, flaky, size):
    cases = size(30, 500)
    result = measure(suite(work, cases), "--max-calls", 2 * cases + 1)
    assert (len(endpoint.calls), result.status) == (2 * cases + 1, 2)


def test_a_cap_on_money_holds_if_every_call_costs_its_worst(work, home, endpoint, flaky, size):
    cases, billed = size(30, 500), []

    def greedy(call):
        answer = flaky(call)
        answer = Answer(answer) if isinstance(answer, str) else answer
        if answer.status == 200:
            billed.append((len(call.text) + 10 * 100) / 1e6)
        return replace(answer, usage=(len(call.text), 100))

    endpoint.script["target"] = greedy
    rows = "x,expected\n" + "".join(f"q{n},right q{n}\n" for n in range(cases))
    result = measure(write(work, "{{x}}", rows, kind="csv"), "--max-cost", cap := 0.00106 * cases)
    assert 0.9 * cap < sum(billed) <= result.report["usage"]["cost"] + 1e-6 <= cap + 1e-6
    assert any("Stopped at the cap" in error for error in result.report["errors"])


async def test_the_days_cap_holds_over_two_editors_and_a_command_at_once(
    work, home, endpoint, flaky
):
    config, endpoint.gate = home / "config.toml", threading.Event()
    config.write_text(
        "maxCallsPerDay = 70\n"
        + config.read_text().replace("jobs = 64\ntimeout = 2", "jobs = 2\ntimeout = 20")
    )
    endpoint.script["target"] = lambda call: Answer(status=500) if "q7" in call.text else "right"
    flaky.rate = 0
    paths = [suite(work, 20, f"{name}.md") for name in "abc"]
    async with connect(work) as one, connect(work) as other:
        runs = [
            one.command("evaluate", one.open(paths[0])),
            other.command("evaluate", other.open(paths[1])),
        ]
        runs.append(
            asyncio.to_thread(subprocess.run, [COMMAND, "eval", paths[2]], capture_output=True)
        )
        running = asyncio.gather(*runs)
        async with asyncio.timeout(60):
            while len(endpoint.calls) < 6:  # each has been admitted, and has two calls under way
                await asyncio.sleep(0.02)
        endpoint.gate.set()
        await running
    assert len(endpoint.calls) == 70
