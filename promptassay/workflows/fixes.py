"""Has the writer propose patches, and tries each on the cases."""

from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.statistics import compare
from promptassay.models.budget import Estimate, OverBudget
from promptassay.models.calls import NoUsableReply
from promptassay.prompt.formats import parse
from promptassay.protocol.assessment import Assessment, Patch
from promptassay.protocol.evaluation import CaseResult, Trial
from promptassay.run.schedule import for_each
from promptassay.text.spans import apply
from promptassay.workflows.bench import Bench, Run
from promptassay.workflows.engine import Job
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
        patches = spelled_out(self.guard, self.assessment, self.bench.schema) if self.bench else []
        self._update(patches=patches)  # the model is told of these, and need not repeat them
        try:
            patches += await self._from_model()
        except AssayError as error:
            self._note("No fixes came from the writer.", error)
        patches = list({patch.edit: patch for patch in reversed(patches)}.values())[::-1]
        if self.bench and patches:
            try:
                patches = await self._try(self.bench, patches)
            except AssayError as error:
                self._note("The fixes were not tried.", error)
        self._update(patches=[p for p in patches if not p.trial or p.trial.gain > 0])
        return self.assessment

    async def _from_model(self) -> list[Patch]:
        findings, prompt = fixable(self.assessment.findings), self.guard.prompt
        if (
            not findings
            or (writer := await self.job.model("writer", prompt, local_will_do=False)).is_small
        ):
            return []
        request = patches_request(prompt, self.assessment, findings)
        self.job.context.budget.admit(
            await writer.estimate([] if writer.stored(request) else [request])
        )
        self.job.context.host.progress("Writing fixes")
        return await write_patches(writer, request, self.guard, findings)

    async def _try(self, bench: Bench, patches: list[Patch]) -> list[Patch]:
        prompt, runs, estimate = self.guard.prompt, dict[Patch, Run](), Estimate()
        for patch in patches:
            try:
                runs[patch] = await bench.plan(
                    parse(prompt.path, apply(prompt.text, [patch.edit]), self.guard.read)
                )
            except AssayError:
                continue  # it keeps the prompt from rendering, so it is not offered
            estimate += await bench.estimate(runs[patch])
        self.job.context.budget.admit(estimate)

        async def one(entry: tuple[int, Run]) -> None:
            await bench.run(entry[1], f"Trying fix {entry[0]} of {len(runs)}")

        # One patch at a time lets a model with a single slot keep each patch's prefix.
        await for_each(enumerate(runs.values(), 1), one, bench.target.jobs)
        results = {patch: run.results for patch, run in runs.items()}
        # Ranked on the cases that no patch quotes, so that quoting neither helps nor hurts.
        fair = [
            i for i in range(len(bench.cases)) if all(i in run.requests for run in runs.values())
        ]

        def rank(patch: Patch) -> tuple[int, int]:
            statuses = [results[patch][index].status for index in fair]
            return statuses.count("fail") + statuses.count("error"), len(patch.new_text)

        return [
            patch.model_copy(update={"trial": self._trial(results[patch])})
            for patch in sorted(results, key=rank)
        ]

    def _trial(self, results: list[CaseResult]) -> Trial | None:
        verdict = compare(self.assessment.cases, results)
        if failed := next((case.error for case in results if case.error), None):
            self._note("A fix could not be tried on every case.", AssayError(failed))
        return None if verdict.errors else Trial(fixes=verdict.wins, breaks=verdict.losses)

    def _note(self, what: str, error: AssayError) -> None:
        self.worth_repeating |= not isinstance(error, NoUsableReply)
        self._update(
            fix_errors=list(dict.fromkeys([*self.assessment.fix_errors, f"{what} {error}"]))
        )
        if isinstance(error, OverBudget):
            self._update(fixes_estimate=str(error.estimate))

    def _update(self, **changes: object) -> None:
        self.assessment = self.assessment.model_copy(update=changes)
