"""Rewrite and iterate: a draft from an evaluation, evaluated once, and kept as a version."""

from collections.abc import Sequence
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge import scoring
from promptassay.judge.acceptance import does_worse
from promptassay.judge.ranking import TIE
from promptassay.judge.statistics import compare
from promptassay.protocol.assessment import Assessment, Finding, Patch
from promptassay.protocol.comparison import Verdict
from promptassay.protocol.evaluation import CaseResult
from promptassay.text.lines import plain
from promptassay.text.prose import count
from promptassay.text.spans import apply
from promptassay.workflows.comparing.conclusion import conditions
from promptassay.workflows.engine import Job
from promptassay.workflows.fixing.fixes import Fixing
from promptassay.workflows.measuring.assess import prepare
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.standing import Side, confirm_flips, is_sampled
from promptassay.workflows.workspace import Subject
from promptassay.writer.brief import brief, fixable
from promptassay.writer.by_model import draft_request, write_draft
from promptassay.writer.guard import Guard


@dataclass(frozen=True)
class Draft:
    text: str
    result: str
    """How it did, in words."""
    headline: str = "not evaluated"
    verdict: Verdict | None = None
    cases: Sequence[CaseResult] = ()
    worse: bool = False
    error: str | None = None

    @property
    def acceptable(self) -> bool:
        return not (self.worse or self.error)


@dataclass(frozen=True)
class Rewrite:
    summary: str
    draft: Draft | None = None
    """None where the answer is "no change"."""
    version: int | None = None


async def rewrite(
    job: Job, subject: Subject, assessment: Assessment, only: str | None = None
) -> Rewrite:
    """`only` is the id of the one improvement to iterate on."""
    if assessment.type == "compare":
        assessment = await _with_fixes(job, subject, assessment)
    findings = fixable([f for f in assessment.findings if only in (None, f.id)])
    if only and not any(finding.id == only for finding in assessment.findings):
        raise AssayError(f"The evaluation of this text has no improvement `{only}`.")
    if not findings:
        if assessment.errors:
            raise AssayError(assessment.errors[0])
        return Rewrite("No change: the evaluation found nothing that the prompt's text can fix.")

    rewriter = _Rewriter(job, subject, assessment, findings)
    draft, origin = await rewriter.draft()
    if draft is None:
        return Rewrite(f"No change: {origin}")
    history, prompt = job.context.history, subject.prompt
    history.record(prompt.path, prompt.text, "before rewrite")
    model = assessment.model or assessment.judge
    how, summary = "iterate" if only else "rewrite", f"{draft.headline} · {model}"
    included = subject.version(draft.text).prompt.scan.included
    version = history.record(prompt.path, draft.text, how, summary, included)
    kept = "" if draft.acceptable else " It is kept in the history, and not applied."
    return Rewrite(f"v{version}: {draft.result} {origin}{kept}", draft, version)


async def _with_fixes(job: Job, subject: Subject, compared: Assessment) -> Assessment:
    """A comparison tries no fixes, and a weak writer's rewrite is made of them."""
    bench = await Bench.set_up(job, subject, compared.focus) if compared.cases else None
    if compared.prompt != subject.source or (bench and bench.target.name != compared.model):
        raise AssayError("Only the workspace's prompt can be rewritten. Make that slot the target.")
    if not compared.findings:
        return compared
    guard = Guard(subject.prompt, subject.suite, subject.files)
    measured = await Side.measured("", bench, "Running cases") if bench else None
    return await Fixing(job, guard, measured, compared).run()


@dataclass(frozen=True)
class _Rewriter:
    job: Job
    subject: Subject
    before: Assessment
    findings: list[Finding]

    @property
    def _guard(self) -> Guard:
        return Guard(self.subject.prompt, self.subject.suite, self.job.workspace.files)

    @property
    def _has_cases(self) -> bool:
        return bool(self.subject.suite.cases) and self.subject.suite.modality == "text"

    async def draft(self) -> tuple[Draft | None, str]:
        """The draft, and a sentence on where it came from."""
        prompt, context = self.subject.prompt, self.job.context
        ids = {finding.id for finding in self.findings}
        proven = [patch for patch in self.before.patches if patch.trial and patch.finding_ids & ids]
        if len(ids) == 1:  # other findings' patches come along only if nothing helps without them
            proven.sort(key=lambda patch: patch.finding_ids != ids)
        try:
            writer = await self.job.model("writer", prompt, local_will_do=bool(proven))
            if writer.is_small:
                why = (
                    f"{writer.name} is too small to write prompts. A stronger `writer` can do more."
                )
                return (
                    await self._composed(proven, why)
                    if proven
                    else (None, f"no fix passed its trial, and {why}")
                )
            request = draft_request(prompt, brief(prompt, self.before, self.findings))
            await writer.admit(request)
            context.host.progress("Rewriting")
            text = await write_draft(writer, request, self._guard, self.findings)
        except AssayError as error:
            if not proven:
                raise
            return await self._composed(proven, str(error))
        if text == prompt.text:
            return None, f"{writer.name} left the prompt as it is."
        tried = context.history.attempts(prompt.path, conditions(self.before.model, self.subject))
        if any(attempt.status == "rejected" and attempt.text == plain(text) for attempt in tried):
            return None, f"{writer.name} wrote a version that has already lost a ranking."
        return await self._evaluated(text), f"Written by {writer.name}."

    async def _composed(self, proven: list[Patch], why: str) -> tuple[Draft, str]:
        """The best patch is already all of those that help together."""
        draft = await self._evaluated(apply(self.subject.prompt.text, [proven[0].edit]))
        used = len(proven[0].joined) or 1
        return draft, f"Composed from {count(used, 'tested fix', 'tested fixes')}, because {why}"

    async def _evaluated(self, text: str) -> Draft:
        try:
            return await (self._on_cases(text) if self._has_cases else self._by_review(text))
        except AssayError as error:
            return Draft(text, f"It could not be evaluated. {error}", error=str(error))

    async def _on_cases(self, text: str) -> Draft:
        bench = await Bench.set_up(self.job, self.subject, self.before.focus)
        draft = await Side.measured("", bench.for_edit(text), "Running the draft")
        before, results = await self._confirmed(draft, bench), draft.run.results
        for old, new in zip(before, results, strict=True):
            if new.status == "error" != old.status:
                raise AssayError(new.error)
        verdict, headline = compare(before, results), scoring.headline(results)
        points = scoring.score_gain(before, results)
        score = f", score {points:+}" if points and verdict.wins == verdict.losses else ""
        counts = f"{verdict.wins} fixed, {verdict.losses} broke{score}"
        result = f"{counts} ({verdict.outcome}); {headline}."
        return Draft(text, result, headline, verdict, results, worse=does_worse(verdict, points))

    async def _confirmed(self, draft: Side, bench: Bench) -> list[CaseResult]:
        """The results before the draft, once those that it flips by chance are marked."""
        if not is_sampled(draft):
            return self.before.cases
        old = await Side.measured("", bench, "Running the original")
        for reason in (await confirm_flips(draft, old, bench.requirements)).values():
            raise AssayError(reason)
        return old.run.results

    async def _by_review(self, text: str) -> Draft:
        measurement = await prepare(self.job, self.subject.version(text), self.before.focus)
        self.job.context.budget.admit(await measurement.estimate())
        after = await measurement.take()
        old, new = self.before.score.overall or 0, after.score.overall
        if new is None:
            raise AssayError(after.errors[0])
        broke = after.counts["fail"] > self.before.counts["fail"]
        result = (
            f"The review goes from {old} to {new}. That is the judge's opinion, as no test was run."
        )
        result += " The reply to the sample now breaks the prompt's own rules." * broke
        return Draft(text, result, after.headline, worse=broke or new < old - 100 * TIE)
