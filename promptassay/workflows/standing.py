"""How one run stands against another, by pass and fail, and which change broke a case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from promptassay.checks.assertions import describe
from promptassay.errors import AssayError
from promptassay.judge.statistics import Result, settle, verdict_of
from promptassay.prompt.cases.model import Assertion
from promptassay.prompt.formats import revised
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Assessment, Finding, Patch, Standing, finding_id
from promptassay.protocol.evaluation import CaseResult
from promptassay.text.diff import changed_lines
from promptassay.text.prose import count, trimmed
from promptassay.text.spans import Span
from promptassay.workflows.bench import Bench
from promptassay.workflows.measure import OnCases, undismissed
from promptassay.workflows.snapshot import Run
from promptassay.workflows.workspace import Subject

_CHANGES_MARKED = 8


@dataclass(frozen=True)
class Side:
    name: str
    bench: Bench
    run: Run

    def results(self, shared: Sequence[Assertion]) -> list[CaseResult]:
        return self.run.held_to(shared).results


def shared_requirements(sides: Sequence[Side]) -> list[Assertion]:
    """Going from 50 words to 200 is no regression, so only these count."""
    first, *others = (side.bench.requirements for side in sides)
    return [check for check in first if all(check in other for other in others)]


async def confirm_flips(new: Side, old: Side, shared: Sequence[Assertion]) -> None:
    """Above temperature 0, runs each flipped case again. One that does not repeat is flaky."""
    if not any(side.bench.prompt.header.parameters.get("temperature") for side in (new, old)):
        return
    settled = map(settle, old.results(shared), new.results(shared))
    flipped = {index for index, result in enumerate(settled) if result in ("win", "loss")}
    for side in (new, old) if flipped else ():
        bench = replace(side.bench, samples=(f"{side.bench.samples[0]} again",))
        again, before = side.run.only(flipped), side.results(shared)
        await bench.run(again, "Confirming what changed")
        after = again.held_to(shared).results
        for index in flipped:
            if after[index].status == "error":
                side.run.errors[index] = after[index].error or ""
            elif after[index].status != before[index].status:
                new.run.flaky.add(index)


def standing_of(
    new: Side, old: Side, shared: Sequence[Assertion], results: Sequence[Result | None] = ()
) -> Standing:
    """`results` are the cases' own where a judge has decided the ties."""
    settled = list(map(settle, old.results(shared), new.results(shared)))
    changes = [
        f"{when}: {describe(check)}"
        for when, side in (("no longer", old), ("now", new))
        for check in side.bench.requirements
        if check not in shared
    ]
    return Standing(
        against=old.name,
        verdict=verdict_of(results or settled),
        fixed=[index for index, result in enumerate(settled) if result == "win"],
        broken=[index for index, result in enumerate(settled) if result == "loss"],
        changed_requirements=changes,
    )


async def against_previous(
    measured: OnCases, subject: Subject, previous: Assessment, *, confirm: bool
) -> Assessment:
    """The assessment with its verdict. The old version's replies come from the cache alone."""
    bench = measured.bench
    try:
        prompt = revised(subject.prompt, previous.prompt.text, subject.files)
        before = replace(subject, prompt=prompt, suite=replace(subject.suite, genre=bench.genre))
        if prompt.problems or len(prompt.variants) != len(subject.prompt.variants):
            return measured.assessment()
        old_bench = replace(await Bench.set_up(bench.job, before, previous.focus), samples=("",))
        run = await old_bench.plan(prompt.text)
    except AssayError:  # it does not run on today's cases
        return measured.assessment()
    known = run.only({index for index in run.requests if old_bench.is_stored(run, index)})
    if not known.requests:
        return measured.assessment()
    await old_bench.run(known, f"Comparing with v{previous.version}")
    run.graded, run.errors = known.graded, dict.fromkeys(run.requests.keys() - known.graded, "")
    new, old = Side("", bench, measured.run), Side(f"v{previous.version}", old_bench, run)
    shared = shared_requirements([new, old])
    if confirm:
        await confirm_flips(new, old, shared)
    return with_standing(measured.assessment(), standing_of(new, old, shared), new, old)


def with_standing(assessment: Assessment, standing: Standing, new: Side, old: Side) -> Assessment:
    """A case that broke is marked on each change, with a patch that takes that change back."""
    file = new.bench.job.context.config.relative(assessment.prompt.path)
    found = _regressions(assessment, standing, new.bench.prompt, old.bench.prompt, file)
    findings = undismissed(new.bench.job, [finding for finding, _ in found])
    changed = "; ".join(standing.changed_requirements)
    said = f" {str(standing)[0].upper()}{str(standing)[1:]}."
    return assessment.model_copy(
        update={
            "standing": standing,
            "summary": assessment.summary
            + said
            + f" Requirements changed ({changed})." * bool(changed),
            "findings": findings + assessment.findings,
            "patches": [patch for finding, patch in found if patch and finding in findings],
        }
    )


def _regressions(
    assessment: Assessment, standing: Standing, new: Prompt, old: Prompt, file: str
) -> list[tuple[Finding, Patch | None]]:
    if not standing.broken:
        return []
    reverts = changed_lines(new.text, old.text) if new.format == old.format else []
    cases = [span for path, span in assessment.case_places if path == new.path]
    reverts = [edit for edit in reverts if not any(edit.span.overlaps(span) for span in cases)]
    passed = f"{count(len(standing.broken), 'case')} that passed in {standing.against}"
    passed += " fails" if len(standing.broken) == 1 else " fail"
    where = (
        "after this change"
        if len(reverts) == 1
        else f"after {len(reverts)} changes, of which this is one"
    )

    def finding(passage: str, span: Span, message: str) -> Finding:
        return Finding(
            id=finding_id(file, "regression", standing.against, passage),
            code="regression",
            severity="warning",
            message=message,
            span=span,
            dimension="goalAchievement",
            reasons={index: assessment.case_evidence(index).reason for index in standing.broken},
            names_passage=bool(passage),
        )

    if not reverts:
        return [
            (
                finding(
                    "", new.first_line, f"{passed} now. The change is in a partial or the model."
                ),
                None,
            )
        ]
    found: list[tuple[Finding, Patch | None]] = []
    for edit in reverts[:_CHANGES_MARKED]:
        marked = finding(
            edit.span.of(new.text) + edit.text, trimmed(new.text, edit.span), f"{passed} {where}."
        )
        patch = Patch(
            anchor=edit.span,
            op="replace" if edit.text else "delete",
            new_text=edit.text,
            instruction=f"Revert this change, as in {standing.against}",
            finding_id=marked.id,
            reverts=True,
        )
        found.append((marked, patch))
    return found
