"""Which patches are offered: those that help, alone or only together, each with its counts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from promptassay.errors import AssayError
from promptassay.judge.acceptance import CANDIDATE, FIX, NO_HARM, Tally
from promptassay.models.budget import Estimate, OverBudget
from promptassay.protocol import evaluation as wire
from promptassay.protocol.assessment import Finding, Patch
from promptassay.run.schedule import for_each
from promptassay.text.spans import apply
from promptassay.workflows.fixing.trials import Trial
from promptassay.workflows.measuring.standing import Side
from promptassay.writer.guard import Guard
from promptassay.writer.patches import joined

_MOST_PAIRS = 6


def with_counts(patch: Patch, counts: Tally) -> Patch:
    trial = wire.Trial(fixes=len(counts.fixed), breaks=len(counts.broken))
    return patch.model_copy(update={"trial": trial, "score_gain": counts.gain})


@dataclass
class Offers:
    measured: Side
    guard: Guard
    findings: Sequence[Finding]
    errors: list[str] = field(default_factory=list)
    tried_together: bool = False
    _trials: dict[Patch, Trial] = field(default_factory=dict)
    _helping: dict[Patch, Tally] = field(default_factory=dict)
    _untested: list[Patch] = field(default_factory=list)

    async def among(self, patches: Sequence[Patch]) -> list[Patch]:
        """The best first, and last those that could not be tried. Raises if over a cap."""
        bench, estimate = self.measured.bench, Estimate()
        for patch in patches:
            with suppress(AssayError):  # it keeps the prompt from rendering
                trial = self._trials[patch] = await self._trial(patch)
                estimate += await trial.new.bench.estimate(trial.new.run.only(trial.cases))
        bench.job.context.budget.admit(estimate)
        singles = [*self._trials]
        for copies_tests in (False, True):
            if not self._is_solved:
                # One patch at a time lets a model with a single slot keep each patch's prefix.
                wave = [patch for patch in singles if patch.copies_tests == copies_tests]
                await for_each(wave, self._try, bench.target.jobs)
        if any(case.error for case in self.measured.run.results):
            return [*self._ranked, *self._untested]  # counts need every case on both sides
        if not (self._is_solved or self._untested):
            with suppress(OverBudget):
                await self._try_together(singles)
        self.tried_together |= self._is_solved
        tested = [with_counts(patch, self._helping[patch]) for patch in self._ranked]
        return [*tested, *self._untested]

    async def _trial(self, patch: Patch) -> Trial:
        bench = self.measured.bench
        return await Trial.of(bench.for_edit(apply(bench.prompt.text, [patch.edit])), self.measured)

    async def _try(self, patch: Patch) -> None:
        trial, title = self._trials[patch], f"Trying fix {[*self._trials].index(patch) + 1}"
        own = [i for f in self.findings if f.id in patch.finding_ids for i in f.reasons]
        hopeful, counts = await trial.run(title, FIX, own), await trial.count()
        if hopeful and FIX.is_met(counts) and FIX.is_met(counts := await trial.as_saved(title)):
            self._helping[patch] = counts
        elif counts.errors:
            self._untested.append(patch)
            self.errors += counts.errors

    @property
    def _is_solved(self) -> bool:
        return any(
            len(counts.fixed) == counts.open_tried and not counts.broken
            for counts in self._helping.values()
        )

    @property
    def _ranked(self) -> list[Patch]:
        """On the cases that none of them quotes, so that quoting neither helps nor hurts."""
        common = set(self.measured.run.requests)
        common.intersection_update(*(self._trials[patch].cases for patch in self._helping))

        def rank(patch: Patch) -> tuple[int, int, int]:
            counts = self._helping[patch]
            lead = len(common.intersection(counts.fixed)) - len(common.intersection(counts.broken))
            return -lead, -counts.gain * (not lead), len(patch.new_text)

        return sorted(self._helping, key=rank)

    async def _try_together(self, singles: Sequence[Patch]) -> None:
        """All that do no harm alone, or else two at a time. Then less any that it can spare."""
        harmless = [p for p in singles if (await self._trials[p].count()).merit >= (0, 0)]
        order = list(dict.fromkeys([*self._ranked, *harmless]))
        pairs = [pair for pair in combinations(order, 2) if self._combined(pair) == pair]
        best = self._trials[order[0]].new if self._helping else self.measured
        for group in dict.fromkeys([self._combined(order), *pairs[:_MOST_PAIRS]]):
            if len(group) > 1 and (trial := await self._beats(group, best)):
                await self._offer(*await self._pared(group, trial))
                break
        self.tried_together = True

    def _combined(self, patches: Sequence[Patch]) -> tuple[Patch, ...]:
        return tuple(self.guard.combine(patches, self.findings))

    async def _beats(
        self, group: Sequence[Patch], best: Side, *, tie: bool = False
    ) -> Trial | None:
        bar, text = NO_HARM if tie else CANDIDATE, self.guard.prompt.text
        trial = await self._trial(joined(text, group, ""))
        return trial if await Trial(trial.new, best).clears("Trying fixes together", bar) else None

    async def _pared(self, group: Sequence[Patch], trial: Trial) -> tuple[Sequence[Patch], Trial]:
        for idle in [patch for patch in group if patch not in self._helping]:
            rest = [patch for patch in group if patch != idle]
            if len(rest) > 1 and (fewer := await self._beats(rest, trial.new, tie=True)):
                group, trial = rest, fewer
        return group, trial

    async def _offer(self, group: Sequence[Patch], trial: Trial) -> None:
        """In place of those of its patches that fix no case alone."""
        alone = {patch for patch, counts in self._helping.items() if counts.fixed}
        what = f"all {len(group)} fixes" if alone == set(group) else f"{len(group)} fixes together"
        titles = "; ".join(patch.instruction for patch in group)
        whole = joined(self.guard.prompt.text, group, f"Apply {what}: {titles}")
        self._trials[whole] = trial
        await self._try(whole)
        if whole in self._helping and self._helping[whole].fixed:
            for patch in set(group) - alone:
                self._helping.pop(patch, None)
