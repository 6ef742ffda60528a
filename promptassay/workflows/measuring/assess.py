"""The two kinds of evaluation, up to their findings."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from promptassay.checks.derived import derive
from promptassay.errors import AssayError
from promptassay.judge import review, scoring
from promptassay.judge.exam import Exam
from promptassay.judge.findings import Diagnosis
from promptassay.judge.genre import observable
from promptassay.judge.grades import Grade
from promptassay.judge.grading import Mark
from promptassay.judge.questions import about_prompt
from promptassay.models.budget import Estimate
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.protocol.assessment import Assessment, Finding
from promptassay.protocol.evaluation import CheckResult
from promptassay.text.prose import count
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.snapshot import Run
from promptassay.workflows.workspace import Subject

Listener = Callable[[Assessment], None]


async def prepare(job: Job, subject: Subject, focus: str | None) -> "OnCases | OfText":
    """Everything up to the first call."""
    subject.require_runnable()
    prompt, suite = subject.prompt, subject.suite
    for _, criterion in suite.criteria:
        if (restated := observable(criterion)) != criterion:
            job.context.notice(f"A criterion could not be observed, and is read as “{restated}”.")
    if suite.modality != "text":  # there is no reply to judge, only the text
        return await OfText.set_up(job, replace(subject, suite=replace(suite, sample=None)), focus)
    if (suite.cases or suite.sample) and (stand_ins := sorted(prompt.scan.helpers)):
        job.context.notice(
            f"Only your application has {', '.join(f'`{name}`' for name in stand_ins)}. "
            "What is passed to it is printed as it is."
        )
    if (suite.cases or suite.sample) and prompt.header.tools:
        job.context.notice(f"The tools of {prompt.path.name} are not offered to the model.")
    if suite.cases:
        return await OnCases.set_up(job, subject, focus)
    for source in suite.sources if not suite.criteria else ():
        if source.path != prompt.path:
            job.context.notice(f"{source.path.name} holds no cases.")
    return await OfText.set_up(job, subject, focus)


def undismissed(job: Job, findings: list[Finding]) -> list[Finding]:
    dismissed = job.context.config.dismissed
    return [finding for finding in findings if finding.id not in dismissed]


class OnCases:
    """A `result` evaluation."""

    def __init__(self, bench: Bench, subject: Subject, focus: str | None, run: Run) -> None:
        self.bench, self._subject, self._focus, self.run = bench, subject, focus, run
        file = bench.job.context.config.relative(subject.prompt.path)
        self._diagnoses = [
            Diagnosis(
                variant,
                f"{file}#{number}" if number else file,
                {i: case for i, case in enumerate(bench.cases) if case.variant == number},
                derive(variant, bench.schema) if bench.is_revised else bench.derived[number],
                bench.labels,
            )
            for number, variant in enumerate(subject.prompt.variants)
        ]

    @staticmethod
    async def set_up(job: Job, subject: Subject, focus: str | None) -> "OnCases":
        bench = await Bench.set_up(job, subject, focus)
        return OnCases(bench, subject, focus, await bench.plan())

    @property
    def models(self) -> list[Model]:
        return [self.bench.target, self.bench.grader.judge]

    @property
    def requests(self) -> list[Request]:
        return list(self.run.requests.values())

    async def estimate(self) -> Estimate:
        return await self.bench.estimate(self.run)

    async def take(self, so_far: Listener | None = None) -> Assessment:
        failure = asyncio.Event()

        async def stream(listener: Listener) -> None:
            """At once for the first failure; then never more than a tenth of the time."""
            while await failure.wait():
                failure.clear()
                start = time.monotonic()
                listener(await self.assess())
                await asyncio.sleep(max(0.1, 10 * (time.monotonic() - start)))

        last = self.bench.job.context.cache.latest(self._subject.prompt.path)
        failed = [i for i, case in enumerate(last.cases if last else []) if case.status == "fail"]
        streaming = so_far and asyncio.create_task(stream(so_far))
        try:
            await self.bench.run(self.run, "Running cases", failed, failure.set)
        finally:
            if streaming:
                streaming.cancel()
        return await self.assess()

    async def assess(self) -> Assessment:
        """In a thread, as thousands of cases would hold up the editor's requests."""
        return await asyncio.to_thread(self.assessment, self.run.so_far())

    def assessment(self, run: Run | None = None) -> Assessment:
        run, bench = run or self.run, self.bench
        results = run.results
        judged = any(
            not mark.criterion.code_check for _, marks in run.graded.values() for mark in marks
        )
        findings = [f for d in self._diagnoses for f in d.findings(run.graded, run.requests)]
        findings.sort(key=lambda f: (f.severity != "warning", -len(f.reasons), f.span))
        counted = [result for result in results if not result.quoted]
        return Assessment(
            type="result",
            prompt=self._subject.source,
            tests=self._subject.suite.sources,
            included=self._subject.prompt.scan.included,
            model=bench.target.name,
            judge=bench.grader.judge.name if judged else None,
            focus=self._focus,
            summary=scoring.summary(results, bench.target.name),
            headline=scoring.headline(results),
            score=scoring.score_cases(results),
            passed=bool(counted) and all(result.status == "pass" for result in counted),
            findings=undismissed(bench.job, findings),
            cases=results,
            case_places=[(case.file, case.span) for case in bench.cases],
            errors=run.objections,
            genre=bench.genre,
        )


class OfText:
    """A `prompt-only` evaluation: a review, and a run of the format's sample input."""

    def __init__(
        self,
        job: Job,
        subject: Subject,
        focus: str | None,
        judge: Model | str,
        sample: OnCases | None,
    ) -> None:
        """`judge` may also be the reason why there is none."""
        self._job, self._subject, self._focus = job, subject, focus
        self._judge, self._sample = judge, sample
        self.checks: list[CheckResult] = []
        self._checklist = review.checklist(subject.suite, focus)
        prompt = subject.prompt
        declared = {
            "front matter": prompt.front_matter,
            **{f"partial {n}": t for n, t in prompt.partials.items()},
        }
        context = "\n\n".join(f"{name}:\n{text}" for name, text in declared.items() if text)
        self._question = about_prompt(self._checklist, prompt.template, focus, context)

    @staticmethod
    async def set_up(job: Job, subject: Subject, focus: str | None) -> "OfText":
        """Raises only if neither the review nor the sample can be had."""
        sample = None
        try:
            sample = await OnCases.set_up(job, subject, None) if subject.suite.sample else None
        except AssayError as error:
            obstacle = f"The sample was not run. {error}"
        try:
            judge = await job.reviewer(subject.prompt)
        except AssayError as error:
            if not sample:
                raise
            return OfText(job, subject, focus, str(error), sample)
        if subject.suite.sample and not sample:
            job.context.notice(obstacle)
        return OfText(job, subject, focus, judge, sample)

    @property
    def models(self) -> list[Model]:
        judge = [self._judge] if isinstance(self._judge, Model) else []
        return judge + (self._sample.models if self._sample else [])

    @property
    def requests(self) -> list[Request]:
        return [self._question.request, *(self._sample.requests if self._sample else [])]

    async def estimate(self) -> Estimate:
        total = await self._sample.estimate() if self._sample else Estimate()
        if isinstance(judge := self._judge, str):
            return total
        request, exam = self._question.request, Exam(judge, "review")
        asked = [] if exam.failed or judge.stored(request) else [request]
        return total + await judge.estimate([*exam.outstanding, *asked])

    async def take(self, so_far: Listener | None = None) -> Assessment:
        if not self._sample:
            return await self._review()
        reviewed, run = await asyncio.gather(self._review(), self._sample.take())
        [case] = run.cases
        outcome = {"pass": "keeps to", "fail": "breaks"}.get(case.status)
        said = f"On {run.model}, the reply to the sample {outcome} the prompt's own rules."
        if not outcome:
            said = "" if case.error else f"The sample ran on {run.model}, with nothing to check."
        return reviewed.model_copy(
            update={
                "model": run.model,
                "summary": f"{reviewed.summary} {said}".strip(),
                "passed": reviewed.passed and case.status in ("pass", "unscored"),
                "findings": run.findings + reviewed.findings,
                "cases": run.cases,
                "case_places": run.case_places,
                "errors": list(dict.fromkeys(filter(None, [*reviewed.errors, case.error]))),
            }
        )

    @property
    def _why(self) -> str:
        modality = self._subject.suite.modality
        return "It has no test cases to run." if modality == "text" else f"No {modality} was made."

    async def _grades(self) -> list[Grade]:
        if isinstance(judge := self._judge, str):
            raise AssayError(judge)
        if objection := await Exam(judge, "review").objection():
            raise AssayError(objection)
        self._job.context.host.progress("Reviewing the prompt")
        return await self._question.put_to(judge)

    async def _review(self) -> Assessment:
        prompt = self._subject.prompt
        file = self._job.context.config.relative(prompt.path)
        marks: list[Mark] = []
        findings: list[Finding] = []
        error, name = None, self._judge.name if isinstance(self._judge, Model) else None
        try:
            marks, findings = review.conclude(prompt, file, self._checklist, await self._grades())
        except AssayError as failure:
            error = str(failure)
        self.checks = [mark.result for mark in marks]
        score = scoring.score("prompt-only", self.checks)
        met = sum(mark.status == "pass" for mark in marks)
        unquoted = len(marks) - met - len(findings)
        findings = undismissed(self._job, findings[: review.MAX_FINDINGS])
        summary = f"In the opinion of {name}, the prompt meets {met} of {len(marks)} points. "
        if unquoted:
            summary += f"Not shown, for want of a quote: {count(unquoted, 'fault')}. "
        headline = f"review {score.overall}/100 · {count(len(findings), 'finding')}"
        return Assessment(
            type="prompt-only",
            prompt=self._subject.source,
            tests=self._subject.suite.sources,
            included=self._subject.prompt.scan.included,
            judge=name,
            focus=self._focus,
            summary=f"{'Not reviewed. ' if error else summary}{self._why}",
            headline="not scored" if error else headline,
            score=score,
            passed=not error and review.passes(marks),
            findings=findings,
            errors=[error] if error else [],
        )
