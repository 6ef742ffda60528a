"""Evaluate: measure a prompt, keep it as a version, then write and try fixes."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from promptassay import __version__
from promptassay.models.budget import Estimate
from promptassay.protocol.assessment import Assessment, digest
from promptassay.store.database import StoreFailed
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.assess import OfText, OnCases, prepare
from promptassay.workflows.measuring.standing import Side, against_previous
from promptassay.workflows.workspace import Subject

Stage = Literal["running", "measured", "finished"]


async def estimate(job: Job, subject: Subject, focus: str | None = None) -> Estimate:
    """What measuring would take. What the fixes take depends on what fails."""
    return await (await prepare(job, subject, focus)).estimate()


async def evaluate(
    job: Job,
    subject: Subject,
    focus: str | None = None,
    *,
    fixes: bool = True,
    verdict: bool = True,
    reuse: bool = False,
    listener: Callable[[Stage, Assessment], None] | None = None,
) -> Assessment:
    """With `reuse`, a finished evaluation of the very same files and models is returned as it is.

    Raises where nothing can start. What fails later is among the assessment's errors.
    """
    context, prompt = job.context, subject.prompt

    def publish(assessment: Assessment, *stages: Stage, fingerprint: str = "") -> Assessment:
        assessment = assessment.model_copy(update={"usage": context.budget.usage})
        context.cache.keep(assessment, fingerprint)
        for stage in stages:
            if listener:
                listener(stage, assessment)
        return assessment

    measurement = await prepare(job, subject, focus)
    previous = _previous(job, subject) if verdict else None
    fingerprint = digest(
        _fingerprint(job, subject, focus, measurement), previous and previous.version
    )
    if reuse and (stored := context.cache.assessment(prompt.path, prompt.text, fingerprint)):
        return publish(_as_version(job, stored), "measured", "finished", fingerprint=fingerprint)

    context.budget.admit(await measurement.estimate())
    assessment = await measurement.take(partial(listener, "running") if listener else None)
    if previous and isinstance(measurement, OnCases):
        if listener:
            listener("running", assessment)
        assessment = await against_previous(measurement, subject, previous, confirm=True)
    assessment = publish(_as_version(job, assessment), "measured")
    if not fixes:
        return assessment
    # Only now, so that the first call does not wait for the writer to be imported.
    from promptassay.workflows.fixing.fixes import Fixing
    from promptassay.writer.guard import Guard

    ran = Side("", measurement.bench, measurement.run) if isinstance(measurement, OnCases) else None
    fixing = Fixing(job, Guard(prompt, subject.suite, job.workspace.files), ran, assessment)
    assessment = await fixing.run() if assessment.findings else assessment
    is_final = not (assessment.errors or fixing.worth_repeating)
    return publish(assessment, "finished", fingerprint=fingerprint if is_final else "")


async def recall(job: Job, subject: Subject, focus: str | None) -> Assessment | None:
    """The measurement of a text whose every reply is stored, such as a fix that was tried."""
    measurement = await prepare(job, subject, focus)
    missing = await measurement.estimate()
    if missing.calls or missing.local_calls:
        return None
    assessment = await measurement.take()
    previous = _previous(job, subject)
    if previous and isinstance(measurement, OnCases):
        assessment = await against_previous(measurement, subject, previous, confirm=False)
    return _as_version(job, assessment)


def _previous(job: Job, subject: Subject) -> Assessment | None:
    prompt = subject.prompt
    return job.context.cache.previous(prompt.path, prompt.text, prompt.scan.included)


def _as_version(job: Job, assessment: Assessment) -> Assessment:
    if assessment.score.overall is None and not assessment.findings:
        return assessment
    source, model = assessment.prompt, assessment.model or assessment.judge
    summary = f"{assessment.headline} · {model}"
    try:
        number = job.context.history.record(
            source.path, source.text, "evaluated", summary, assessment.included
        )
    except StoreFailed as failure:  # the measurement stands
        job.context.notice(f"{failure} This text was not kept as a version.")
        return assessment
    return assessment.model_copy(update={"version": number})


def _fingerprint(
    job: Job, subject: Subject, focus: str | None, measurement: OnCases | OfText
) -> str:
    config, prompt, tests = job.context.config, subject.prompt, subject.suite.sources
    models = [(model.endpoint.identity, model.endpoint.trusted) for model in measurement.models]
    writer = job.choice("writer", prompt).name
    settings = (
        writer,
        config.user.models.get(writer),
        config.flags.trust_judge,
        sorted(config.dismissed),
    )
    return digest(__version__, prompt.text, measurement.requests, tests, focus, models, settings)
