"""Optimises a vague prompt for each task on the embedded model, and scores it on unseen rows.

Usage: python -m benchmarks.optimizer [--peers] [TASK ...]

With --peers, GEPA and DSPy get the same tasks; install them with `pip install -e .[peers]`.
Replies are stored under PROMPTASSAY_HOME, so a run that was stopped picks up where it was.
"""

import argparse
import asyncio
from dataclasses import dataclass
from unittest.mock import patch

from benchmarks.peer_optimizers import Relay, with_dspy, with_gepa
from benchmarks.tasks import TASKS, Lab, Task, lab
from promptassay.judge.statistics import compare, verdict_of
from promptassay.models.model import Model
from promptassay.protocol.evaluation import CaseResult
from promptassay.workflows.optimize import Goal, optimize

BESIDE_PEERS = ("six_intents", "larger_animal")


@dataclass(frozen=True)
class Ours:
    after: list[CaseResult]
    calls: int


async def ours(place: Lab, task: Task) -> Ours:
    given, unseen = task.rows
    # Each different request is a call, whether this run or an earlier one has made it.
    with patch.object(Model, "complete", autospec=True, side_effect=Model.complete) as spy:
        result = await optimize(place.job(), place.subject(task.name, task.prompt, given), Goal())
    calls = len({tuple(call.args[1].messages) for call in spy.call_args_list})
    before = await place.results(task.prompt, unseen)
    after = await place.results(result.text or task.prompt, unseen)
    verdict, state = compare(before, after), result.state
    edits = ", ".join(played.attempts[0].mode for played in state.rounds if played.accepted)
    cells = [
        task.name,
        *map(_score, (before, after)),
        f"{verdict.outcome} ({verdict.wins} won, {verdict.losses} lost)",
        edits if result.text else "none",
        state.reason,
        calls,
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return Ours(after, calls)


def _score(cases: list[CaseResult]) -> str:
    counted = [case.status for case in cases if not case.quoted]
    return f"{counted.count('pass')}/{len(counted)}"


async def peers(place: Lab, task: Task, own: Ours) -> None:
    runs = {
        "GEPA, our calls": (with_gepa, task, own.calls),
        "GEPA, twice our calls": (with_gepa, task, 2 * own.calls),
        "DSPy BootstrapFewShot": (with_dspy, task),
    }
    for name, (peer, *arguments) in runs.items():
        relay = Relay(await place.job().model("model"))
        passes, calls = await asyncio.to_thread(peer, relay, *arguments)
        rows = zip(own.after, passes, strict=True)
        pairs = [(case.status == "pass", theirs) for case, theirs in rows if not case.quoted]
        verdict = verdict_of("tie" if a == b else "win" if a else "loss" for a, b in pairs)
        score = f"{sum(theirs for _, theirs in pairs)}/{len(pairs)}"
        standing = f"{verdict.outcome} ({verdict.wins} won, {verdict.losses} lost)"
        print(
            f"| {task.name} | {name} | {calls} | {score} | {standing} |",
            flush=True,
        )


async def main(names: list[str], with_peers: bool) -> None:
    async with lab() as place:
        print("| Task | Before | After | Verdict | Edits | Halt | Calls |")
        results = {name: await ours(place, TASKS[name]) for name in names}
        if with_peers:
            print("\n| Task | Peer | Calls | Score | We are |")
            for name in (name for name in names if name in BESIDE_PEERS):
                await peers(place, TASKS[name], results[name])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=[*TASKS])
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    asyncio.run(main(options.tasks, options.peers))
