"""Which calls an edit costs, and the order in which they are made."""

import asyncio

import pytest

from promptassay.run.schedule import for_each
from tests.support.cli import measure, write
from tests.support.editor import connect

PROMPT = "Answer the customer.\n\n{{x}}\n"
TESTS = """\
criteria: [must: Is polite]
tests:
- {vars: {x: first}, assert: [{type: contains, value: Sorry}]}
- {vars: {x: second}, assert: [{type: llm-rubric, value: Names a day}]}
- {vars: {x: third}}
"""
NAMES = ("first", "second", "third", "fourth")
# An edit of the tests, then the cases that the target and the judge are asked about.
EDITS = {
    "nothing": ("", "", [], []),
    "a case's input": ("third", "fourth", ["fourth"], ["fourth"]),
    "a new case": ("tests:\n", "tests:\n- {vars: {x: fourth}}\n", ["fourth"], ["fourth"]),
    "a case less": ("- {vars: {x: third}}\n", "", [], []),
    "a case's name": ("{vars: {x: third}", "{description: Late, vars: {x: third}", [], []),
    "a code check": ("value: Sorry", "value: about", [], []),
    "a case's criterion": ("Names a day", "Names a date", [], ["second"]),
    "a shared criterion": ("Is polite", "Is kind", [], ["first", "second", "third"]),
    "a criterion's weight": ("must:", "optional:", [], []),
}


@pytest.fixture
def path(work, endpoint):
    def grade(call):
        return [{"reason": "Fine.", "pass": True}] * (1 + ("Names a" in call.last))

    endpoint.script |= {"target": lambda call: f"Sorry about that. {call.last}", "criteria": grade}
    return write(work, PROMPT, TESTS)


def asked(endpoint):
    """The cases that the target and the judge were asked about. There is no other call."""
    kinds = [endpoint.of("target"), endpoint.of("criteria")]
    assert sum(map(len, kinds)) == len(endpoint.calls)
    return [
        sorted(n for call in calls for n in NAMES if f"{n}\n" in f"{call.last}\n")
        for calls in kinds
    ]


@pytest.mark.parametrize(("old", "new", "run", "judged"), EDITS.values(), ids=EDITS)
def test_eval_makes_only_the_calls_that_depend_on_an_edit(endpoint, path, old, new, run, judged):
    assert measure(path).report["usage"]["calls"] == 6
    endpoint.calls.clear()
    path.with_name("a.tests.yaml").write_text(TESTS.replace(old, new))
    assert measure(path).status == 0
    assert asked(endpoint) == [run, judged]


async def test_so_does_a_save(work, endpoint, path):
    async with connect(work) as editor:
        editor.open(path)
        await editor.evaluated(uri := editor.open(path.with_name("a.tests.yaml")))
        for name in ("nothing", "a case's criterion", "a case's input"):
            old, new, run, judged = EDITS[name]
            endpoint.calls.clear()
            editor.replace(uri, old, new)
            await editor.evaluated(uri)
            assert asked(endpoint) == [run, judged]


def test_a_reply_is_judged_before_the_later_cases_start(work, endpoint, path):
    rows = "".join(f"- {{vars: {{x: case {n}}}}}\n" for n in range(12))
    write(work, PROMPT, f"criteria: [must: Is polite]\ntests:\n{rows}")
    assert measure(path, "--jobs", 2).status == 0
    assert [call.kind for call in endpoint.calls].index("criteria") <= 2


@pytest.mark.parametrize(("flush", "most"), [(False, 4), (True, 6)])
async def test_the_last_few_items_can_start_without_waiting(flush, most):
    started, release = [], asyncio.Event()

    async def work(item):
        started.append(item)
        await release.wait()

    task = asyncio.create_task(for_each(range(6), work, 4, flush=flush))
    for _ in range(10):
        await asyncio.sleep(0)
    assert started == list(range(most))
    release.set()
    await task
    assert started == list(range(6))
