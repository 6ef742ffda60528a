"""Tries each patch on a copy of the prompt."""

from collections.abc import Mapping, Sequence

from promptassay.errors import AssayError
from promptassay.models.budget import Estimate
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Patch
from promptassay.protocol.evaluation import CaseResult
from promptassay.run.schedule import for_each
from promptassay.text.spans import apply
from promptassay.workflows.bench import Bench
from promptassay.workflows.snapshot import Run

Results = dict[Patch, list[CaseResult]]


async def try_patches(bench: Bench, prompt: Prompt, patches: Sequence[Patch]) -> Results:
    """Each patch's results, the best first. Raises if the trials would pass a cap.

    Patches that copy test data are left out if another one makes every case pass.
    """
    runs, estimate = dict[Patch, Run](), Estimate()
    for patch in patches:
        try:
            runs[patch] = await bench.plan(apply(prompt.text, [patch.edit]))
        except AssayError:
            continue  # it keeps the prompt from rendering
        estimate += await bench.estimate(runs[patch])
    bench.job.context.budget.admit(estimate)
    results: Results = {}

    async def one(patch: Patch) -> None:
        await bench.run(runs[patch], f"Trying fix {list(runs).index(patch) + 1} of {len(runs)}")
        results[patch] = runs[patch].results

    for copies_tests in (False, True):
        if not any(_shortfall(cases) == 0 for cases in results.values()):
            # One patch at a time lets a model with a single slot keep each patch's prefix.
            wave = [patch for patch in runs if patch.copies_tests == copies_tests]
            await for_each(wave, one, bench.target.jobs)
    return _ranked({patch: results[patch] for patch in runs if patch in results})


def _shortfall(cases: Sequence[CaseResult]) -> int:
    return sum(case.status in ("fail", "error") for case in cases)


def _ranked(results: Mapping[Patch, list[CaseResult]]) -> Results:
    """On the cases that no patch quotes, so that quoting neither helps nor hurts. Then by size."""
    quoted = {i for cases in results.values() for i, case in enumerate(cases) if case.quoted}

    def rank(patch: Patch) -> tuple[int, int]:
        counted = [case for index, case in enumerate(results[patch]) if index not in quoted]
        return _shortfall(counted), len(patch.new_text)

    return {patch: results[patch] for patch in sorted(results, key=rank)}
