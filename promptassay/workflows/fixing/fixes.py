"""Has the writer propose patches, and tries each on the cases."""

import asyncio
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.models.budget import OverBudget
from promptassay.models.calls import NoUsableReply
from promptassay.protocol.assessment import Assessment, Patch
from promptassay.workflows.engine import Job
from promptassay.workflows.fixing.offers import Offers
from promptassay.workflows.measuring.standing import Side
from promptassay.writer.brief import brief, fixable
from promptassay.writer.by_model import patches_request, write_patches
from promptassay.writer.from_failures import spelled_out
from promptassay.writer.guard import Guard


@dataclass
class Fixing:
    job: Job
    guard: Guard
    measured: Side | None
    """None where there are no cases to try a patch on."""
    assessment: Assessment
    worth_repeating: bool = False
    """Something failed that may work the next time."""

    async def run(self) -> Assessment:
        """The assessment with its patch plan, the best patch first."""
        reverts, patches = self.assessment.patches, list[Patch]()
        if self.measured:
            patches = await asyncio.to_thread(
                spelled_out, self.guard, self.assessment, self.measured.bench.schema
            )
        self._update(patches=patches)  # the model is told of these, and need not repeat them
        try:
            patches = patches + await self._from_model()
        except AssayError as error:
            self._note("No fixes came from the writer.", error)
        patches = list({patch.edit: patch for patch in patches}.values())
        findings, untried_together = self.assessment.findings, True
        if self.measured and patches:
            offers = Offers(self.measured, self.guard, findings)
            try:
                patches = await offers.among(patches)
                untried_together = not offers.tried_together
            except AssayError as error:
                self._note("The fixes were not tried.", error)
            for failure in offers.errors[:1]:
                self._note("A fix could not be tried on every case.", AssayError(failure))
        together = await asyncio.to_thread(self.guard.combine, patches * untried_together, findings)
        self._update(patches=patches + reverts, together=together)
        return self.assessment

    async def _from_model(self) -> list[Patch]:
        findings, prompt = fixable(self.assessment.findings), self.guard.prompt
        if (
            not findings
            or (writer := await self.job.model("writer", prompt, local_will_do=False)).is_small
        ):
            return []
        request = patches_request(prompt, brief(prompt, self.assessment, findings))
        await writer.admit(request)
        self.job.context.host.progress("Writing fixes")
        return await write_patches(writer, request, self.guard, findings)

    def _note(self, what: str, error: AssayError) -> None:
        self.worth_repeating |= not isinstance(error, NoUsableReply)
        self._update(
            fix_errors=list(dict.fromkeys([*self.assessment.fix_errors, f"{what} {error}"]))
        )
        if isinstance(error, OverBudget):
            self._update(fixes_estimate=str(error.estimate))

    def _update(self, **changes: object) -> None:
        self.assessment = self.assessment.model_copy(update=changes)
