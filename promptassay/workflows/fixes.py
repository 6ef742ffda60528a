"""Has the writer propose patches, and tries each on the cases."""

import asyncio
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.scoring import score_gain
from promptassay.judge.statistics import compare
from promptassay.models.budget import OverBudget
from promptassay.models.calls import NoUsableReply
from promptassay.protocol.assessment import Assessment, Patch
from promptassay.protocol.evaluation import CaseResult, Trial
from promptassay.workflows.bench import Bench
from promptassay.workflows.engine import Job
from promptassay.workflows.trials import try_patches
from promptassay.writer.brief import fixable
from promptassay.writer.by_model import patches_request, write_patches
from promptassay.writer.from_failures import spelled_out
from promptassay.writer.guard import Guard


@dataclass
class Fixing:
    job: Job
    guard: Guard
    bench: Bench | None
    assessment: Assessment
    worth_repeating: bool = False
    """Something failed that may work the next time."""

    async def run(self) -> Assessment:
        """The assessment with its patch plan, the best patch first."""
        reverts, patches = self.assessment.patches, list[Patch]()
        if self.bench:
            patches = await asyncio.to_thread(
                spelled_out, self.guard, self.assessment, self.bench.schema
            )
        self._update(patches=patches)  # the model is told of these, and need not repeat them
        try:
            patches = patches + await self._from_model()
        except AssayError as error:
            self._note("No fixes came from the writer.", error)
        patches = list({patch.edit: patch for patch in patches}.values())
        if self.bench and patches:
            try:
                tried = await try_patches(self.bench, self.guard.prompt, patches)
                patches = [self._with_trial(patch, results) for patch, results in tried.items()]
            except AssayError as error:
                self._note("The fixes were not tried.", error)
        patches = [patch for patch in patches if patch.helps or not patch.trial]
        together = await asyncio.to_thread(self.guard.combine, patches, self.assessment.findings)
        self._update(patches=patches + reverts, together=together)
        return self.assessment

    async def _from_model(self) -> list[Patch]:
        findings, prompt = fixable(self.assessment.findings), self.guard.prompt
        if (
            not findings
            or (writer := await self.job.model("writer", prompt, local_will_do=False)).is_small
        ):
            return []
        request = patches_request(prompt, self.assessment, findings)
        await writer.admit(request)
        self.job.context.host.progress("Writing fixes")
        return await write_patches(writer, request, self.guard, findings)

    def _with_trial(self, patch: Patch, results: list[CaseResult]) -> Patch:
        verdict = compare(self.assessment.cases, results)
        if failed := next((case.error for case in results if case.error), None):
            self._note("A fix could not be tried on every case.", AssayError(failed))
        if failed or verdict.errors:
            return patch
        trial, gain = (
            Trial(fixes=verdict.wins, breaks=verdict.losses),
            score_gain(self.assessment.cases, results),
        )
        return patch.model_copy(update={"trial": trial, "score_gain": gain})

    def _note(self, what: str, error: AssayError) -> None:
        self.worth_repeating |= not isinstance(error, NoUsableReply)
        self._update(
            fix_errors=list(dict.fromkeys([*self.assessment.fix_errors, f"{what} {error}"]))
        )
        if isinstance(error, OverBudget):
            self._update(fixes_estimate=str(error.estimate))

    def _update(self, **changes: object) -> None:
        self.assessment = self.assessment.model_copy(update=changes)
