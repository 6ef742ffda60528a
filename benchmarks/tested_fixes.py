"""Whether a tested fix keeps its word, and what it does to rows that it was not tried on.

Usage: python -m benchmarks.tested_fixes [TASK ...]

Any fix helps a prompt that fails every case, so the preferred fix is taken and the fixes that
are then offered are measured too.
"""

import asyncio
import sys
from dataclasses import dataclass

from benchmarks.tasks import TASKS, Lab, Task, lab
from promptassay.judge.statistics import compare
from promptassay.text.spans import apply
from promptassay.workflows.evaluate import evaluate

TRIED_ON, UNSEEN, STEPS = 24, 30, 2


@dataclass(frozen=True)
class Offer:
    kept_its_word: bool
    harmless: bool


async def offers(place: Lab, task: Task) -> list[Offer]:
    given, unseen = task.rows[0][:TRIED_ON], task.rows[1][:UNSEEN]
    text, found = task.prompt, []
    for step in range(1, STEPS + 1):
        subject = place.subject(task.name, text, given)
        tested = [p for p in (await evaluate(place.job(), subject)).patches if p.trial]
        for patch in tested:
            await evaluate(place.job(), subject, fixes=False)  # so that it is the last version
            fixed, job = apply(text, [patch.edit]), place.job()
            saved = await evaluate(job, place.subject(task.name, fixed, given), fixes=False)
            counts = saved.standing and (len(saved.standing.fixed), len(saved.standing.broken))
            calls = job.context.budget.usage.calls
            kept = (counts, calls) == ((patch.trial.fixes, patch.trial.breaks), 0)
            new = compare(await place.results(text, unseen), await place.results(fixed, unseen))
            found.append(Offer(kept, new.wins >= new.losses))
            cells = [
                task.name,
                step,
                patch.title,
                counts,
                calls,
                f"{new.wins} won, {new.losses} lost",
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
        if not tested:
            break
        text = apply(text, [tested[0].edit])
    return found


async def main(names: list[str]) -> None:
    print("| Task | Step | Fix | Saved: fixed, broke | New calls | On unseen rows |")
    async with lab() as place:
        found = [offer for name in names for offer in await offers(place, TASKS[name])]
    kept, harmless = sum(o.kept_its_word for o in found), sum(o.harmless for o in found)
    print(f"\nOf {len(found)} fixes, {kept} kept their word and {harmless} did no harm.")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or [*TASKS]))
