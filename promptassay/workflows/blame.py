"""Blame: take out one instruction at a time, run the cases again, and see which of them flip."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge import scoring
from promptassay.judge.acceptance import Tally, effect_of_removal
from promptassay.models.budget import Estimate
from promptassay.protocol.assessment import Patch
from promptassay.protocol.blame import Blame, Dependence
from promptassay.run.schedule import for_each
from promptassay.text.diff import shrink
from promptassay.text.prose import excerpt
from promptassay.text.spans import Edit, Span
from promptassay.workflows.compare import require_cases
from promptassay.workflows.engine import Job
from promptassay.workflows.fixing.offers import with_counts
from promptassay.workflows.fixing.trials import Trial
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import Side
from promptassay.workflows.workspace import Subject
from promptassay.writer.parts import Part, parts
from promptassay.writer.removals import without

_PRICED = 24
"""Of more instructions than these, an even sample is priced."""


@dataclass(frozen=True)
class Blaming:
    subject: Subject
    whole: Side
    parts: Sequence[Part]

    @staticmethod
    async def set_up(
        job: Job, subject: Subject, focus: str | None, within: Span | None
    ) -> "Blaming":
        """Everything up to the first call."""
        require_cases(subject, "run its instructions", text_only=True)
        found = [part for part in parts(subject.prompt) if not within or part.span.overlaps(within)]
        if not found:
            where = "in those lines" if within else "that can be taken out"
            raise AssayError(f"{subject.prompt.path.name} has no instruction {where}.")
        bench = await Bench.set_up(job, subject, focus)
        return Blaming(subject, Side("", bench, await bench.plan()), found)

    async def estimate(self) -> Estimate:
        sample, total = self.parts[:: -(-len(self.parts) // _PRICED)], Estimate()
        for part in sample:
            if isinstance(trial := await self._trial(part), Trial):
                total += await trial.new.bench.estimate(trial.new.run.only(self.whole.run.requests))
        own = await self.whole.bench.estimate(self.whole.run)
        return own + total * (len(self.parts) / len(sample))

    async def run(self) -> Blame:
        bench, run = self.whole.bench, self.whole.run
        bench.job.context.budget.admit(await self.estimate())
        await bench.run(run, "Running cases")
        if not any(case.status in ("pass", "fail") for case in run.results):
            raise AssayError(run.objections[0])
        found: dict[Part, Dependence] = {}

        async def one(part: Part) -> None:
            title = f"Without instruction {self.parts.index(part) + 1} of {len(self.parts)}"
            found[part] = await self._dependence(part, title)

        await for_each(self.parts, one, bench.target.jobs)
        errors = [*run.objections, *(entry.error for entry in found.values() if entry.error)]
        return Blame(
            prompt=self.subject.source,
            tests=self.subject.suite.sources,
            included=self.subject.prompt.scan.included,
            model=bench.target.name,
            headline=scoring.headline(run.results),
            instructions=[found[part] for part in self.parts],
            errors=list(dict.fromkeys(errors)),
            nothing_passes=not any(case.status == "pass" for case in run.results),
        )

    async def _trial(self, part: Part) -> Trial | AssayError:
        try:
            text = without(self.subject.prompt, [part])
            return await Trial.of(self.whole.bench.version(text), self.whole)
        except AssayError as error:
            return error

    async def _dependence(self, part: Part, title: str) -> Dependence:
        trial, removal = await self._trial(part), None
        try:
            if isinstance(trial, AssayError):
                raise trial
            await trial.run_all(title)
            counts = await trial.confirm()
            # What is left of a sentence with variables will do for measuring, but not for use.
            if effect_of_removal(counts) == "harmful" and not part.kept:
                counts = await trial.as_saved(title)
                removal = with_counts(self._removal(part, trial.new.bench.prompt.text), counts)
        except AssayError as error:
            counts = Tally(errors=[str(error)])
        # A case that has no result with the instruction might depend on it.
        failed = [*counts.errors, *(case.error for case in self.whole.run.results if case.error)]
        cases, effect = self.whole.bench.cases, effect_of_removal(counts)
        return Dependence(
            span=part.span,
            text=self.subject.prompt.say(part.span),
            effect="unknown" if failed and effect != "needed" else effect,
            needed_by=[cases[index].name for index in counts.broken],
            hurts=[cases[index].name for index in counts.fixed],
            score_gain=counts.gain,
            error=next(iter(failed), None),
            removal=removal if effect == "harmful" and not failed else None,
        )

    def _removal(self, part: Part, text: str) -> Patch:
        prompt = self.subject.prompt
        edit = shrink(prompt.text, Edit(Span(0, len(prompt.text)), text))
        return Patch(
            anchor=edit.span,
            op="replace" if edit.text else "delete",
            new_text=edit.text,
            instruction=f"Remove “{excerpt(prompt.say(part.span), 40)}”",
            finding_id="",
        )
