"""The two kinds of evaluation, up to their findings."""

import time
from collections.abc import Callable

from promptassay.checks.answers import labels_of
from promptassay.errors import AssayError
from promptassay.judge import review, scoring
from promptassay.judge.exam import Exam
from promptassay.judge.findings import Diagnosis
from promptassay.judge.grading import Mark
from promptassay.judge.questions import about_prompt
from promptassay.models.budget import Estimate
from promptassay.models.model import Model
from promptassay.protocol.assessment import Assessment, Finding
from promptassay.text.prose import count
from promptassay.workflows.bench import Bench, Run
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject

Listener = Callable[[Assessment], None]


async def prepare(job: Job, subject: Subject, focus: str | None) -> "OnCases | OfText":
    """Everything up to the first call."""
    for source, problem in subject.problems:
        raise AssayError(f"{source.path.name}: {problem.message}")
    if not subject.prompt.template:
        raise AssayError(f"{subject.prompt.path.name} has no text to evaluate yet.")
    if not subject.suite.cases:
        if subject.suite.source and not subject.suite.criteria:
            job.context.notice(f"{subject.suite.source.path.name} holds no cases.")
        return OfText(job, subject, focus, await job.reviewer(subject.prompt))
    bench = await Bench.set_up(job, subject, focus)
    return OnCases(bench, subject, focus, await bench.plan(subject.prompt.text))


def _shown(job: Job, findings: list[Finding]) -> list[Finding]:
    dismissed = job.context.config.dismissed
    return [finding for finding in findings if finding.id not in dismissed]


class OnCases:
    """A `result` evaluation."""

    def __init__(self, bench: Bench, subject: Subject, focus: str | None, run: Run) -> None:
        self.bench, self._subject, self._focus, self._run = bench, subject, focus, run
        prompt, (labels, _) = subject.prompt, labels_of(bench.cases, bench.schema)
        file = bench.job.context.config.relative(prompt.path)
        self._diagnosis = Diagnosis(prompt, file, bench.cases, bench.derived, labels)

    @property
    def models(self) -> list[Model]:
        return [self.bench.target, self.bench.grader.judge]

    async def estimate(self) -> Estimate:
        return await self.bench.estimate(self._run)

    async def take(self, so_far: Listener | None = None) -> Assessment:
        due = 0.0

        def stream() -> None:
            """At once for the first failure; then never more than a tenth of the time."""
            nonlocal due
            if so_far and (start := time.monotonic()) >= due:
                so_far(self._assessment())
                due = start + max(0.1, 10 * (time.monotonic() - start))

        last = self.bench.job.context.cache.latest(self._subject.prompt.path)
        failed = [i for i, case in enumerate(last.cases if last else []) if case.status == "fail"]
        await self.bench.run(self._run, "Running cases", failed, stream)
        return self._assessment()

    def _assessment(self) -> Assessment:
        run, bench = self._run, self.bench
        results = run.results
        judged = any(
            not mark.criterion.code_check for _, marks in run.graded.values() for mark in marks
        )
        return Assessment(
            type="result",
            prompt=self._subject.source,
            tests=self._subject.suite.source,
            model=bench.target.name,
            judge=bench.grader.judge.name if judged else None,
            focus=self._focus,
            summary=scoring.summary(results, bench.target.name),
            headline=scoring.headline(results),
            score=scoring.score_cases(results),
            passed=bool(run.requests) and all(results[i].status == "pass" for i in run.requests),
            findings=_shown(bench.job, self._diagnosis.findings(run.graded, len(run.requests))),
            cases=results,
            case_spans=[case.span for case in bench.cases],
            errors=run.objections,
        )


class OfText:
    """A `prompt-only` evaluation."""

    def __init__(self, job: Job, subject: Subject, focus: str | None, judge: Model) -> None:
        self._job, self._subject, self._focus, self._judge = job, subject, focus, judge
        self._checklist = review.checklist(subject.suite, focus)
        prompt = subject.prompt
        declared = {
            "front matter": prompt.front_matter,
            **{f"partial {n}": t for n, t in prompt.partials.items()},
        }
        context = "\n\n".join(f"{name}:\n{text}" for name, text in declared.items() if text)
        self._question = about_prompt(self._checklist, prompt.template, focus, context)
        self._exam = Exam(judge, "review")

    @property
    def models(self) -> list[Model]:
        return [self._judge]

    async def estimate(self) -> Estimate:
        request = self._question.request
        asked = [] if self._exam.failed or self._judge.stored(request) else [request]
        return await self._judge.estimate([*self._exam.outstanding, *asked])

    async def take(self, so_far: Listener | None = None) -> Assessment:
        prompt, context = self._subject.prompt, self._job.context
        marks: list[Mark] = []
        findings: list[Finding] = []
        try:
            if not (error := await self._exam.objection()):
                context.host.progress("Reviewing the prompt")
                grades = await self._question.put_to(self._judge)
                marks, findings = review.conclude(
                    prompt, context.config.relative(prompt.path), self._checklist, grades
                )
        except AssayError as failure:
            error = str(failure)
        score = scoring.score("prompt-only", [mark.result for mark in marks])
        met, name = sum(mark.status == "pass" for mark in marks), self._judge.name
        unquoted = len(marks) - met - len(findings)
        findings = _shown(self._job, findings[: review.MAX_FINDINGS])
        summary = f"In the opinion of {name}, the prompt meets {met} of {len(marks)} points. "
        if unquoted:
            summary += f"Not shown, for want of a quote: {count(unquoted, 'fault')}. "
        headline = f"review {score.overall}/100 · {count(len(findings), 'finding')}"
        return Assessment(
            type="prompt-only",
            prompt=self._subject.source,
            tests=self._subject.suite.source,
            judge=name,
            focus=self._focus,
            summary=f"{'Not reviewed. ' if error else summary}It has no test cases to run.",
            headline="not scored" if error else headline,
            score=score,
            passed=not error and review.passes(marks),
            findings=findings,
            errors=[error] if error else [],
        )
