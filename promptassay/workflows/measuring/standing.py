"""How one run stands against another, by pass and fail."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from promptassay.checks.assertions import describe
from promptassay.errors import AssayError
from promptassay.judge.statistics import Result, settle, verdict_of
from promptassay.prompt.cases.model import Assertion
from promptassay.protocol.assessment import Assessment, Standing
from promptassay.protocol.evaluation import CaseResult
from promptassay.workflows.measuring.assess import OnCases, undismissed
from promptassay.workflows.measuring.bench import Bench
from promptassay.workflows.measuring.regressions import regressions
from promptassay.workflows.measuring.snapshot import Run
from promptassay.workflows.workspace import Subject


@dataclass(frozen=True)
class Side:
    name: str
    bench: Bench
    run: Run

    @staticmethod
    async def measured(name: str, bench: Bench, title: str) -> "Side":
        """Raises if that would pass a cap."""
        run = await bench.plan()
        bench.job.context.budget.admit(await bench.estimate(run))
        await bench.run(run, title)
        return Side(name, bench, run)

    @property
    def again(self) -> Bench:
        """For a second sample of each case."""
        return replace(self.bench, samples=(f"{self.bench.samples[0]} again",))

    def results(self, shared: Sequence[Assertion]) -> list[CaseResult]:
        return self.run.held_to(shared).results


def shared_requirements(sides: Sequence[Side]) -> list[Assertion]:
    """Going from 50 words to 200 is no regression, so only these count."""
    first, *others = (side.bench.requirements for side in sides)
    return [check for check in first if all(check in other for other in others)]


def is_sampled(*sides: Side) -> bool:
    return any(side.bench.prompt.header.parameters.get("temperature") for side in sides)


async def confirm_flips(new: Side, old: Side, shared: Sequence[Assertion]) -> dict[int, str]:
    """Above temperature 0, runs each flipped case again. One that does not repeat is flaky.

    Returns those that could not be run again, with the reason.
    """
    if not is_sampled(new, old):
        return {}
    flipped = {i for i, result in enumerate(settled(new, old, shared)) if result in ("win", "loss")}
    unconfirmed = {}
    for side in (new, old) if flipped else ():
        again, before = side.run.only(flipped), side.results(shared)
        await side.again.run(again, "Confirming what changed")
        after = again.held_to(shared).results
        for index in flipped:
            if after[index].status == "error":
                unconfirmed[index] = f"A change could not be confirmed. {after[index].error}"
            elif after[index].status != before[index].status:
                side.run.flaky.add(index)
    return unconfirmed


def settled(new: Side, old: Side, shared: Sequence[Assertion]) -> list[Result | None]:
    """Each case by pass and fail."""
    return list(map(settle, old.results(shared), new.results(shared)))


def confirmed(flips: Iterable[Result | None], unconfirmed: Collection[int]) -> list[Result | None]:
    """A flip that could not be confirmed is an error."""
    return ["error" if index in unconfirmed else result for index, result in enumerate(flips)]


def standing_of(
    new: Side,
    old: Side,
    shared: Sequence[Assertion],
    flips: Sequence[Result | None],
    results: Sequence[Result | None],
) -> Standing:
    """`results` make the verdict. `flips` are by pass and fail alone, whether confirmed or not."""
    changes = [
        f"{when}: {describe(check)}"
        for when, side in (("no longer", old), ("now", new))
        for check in side.bench.requirements
        if check not in shared
    ]
    return Standing(
        against=old.name,
        verdict=verdict_of(results),
        fixed=[index for index, result in enumerate(flips) if result == "win"],
        broken=[index for index, result in enumerate(flips) if result == "loss"],
        changed_requirements=changes,
    )


async def against_previous(
    measured: OnCases, subject: Subject, previous: Assessment, *, confirm: bool
) -> Assessment:
    """The assessment with its verdict. The old version's replies come from the cache alone."""
    bench = measured.bench
    try:
        before = subject.version(previous.prompt.text, previous.included)
        prompt, before = (
            before.prompt,
            replace(before, suite=replace(before.suite, genre=bench.genre)),
        )
        if prompt.problems or len(prompt.variants) != len(subject.prompt.variants):
            return await measured.assess()
        old_bench = replace(await Bench.set_up(bench.job, before, previous.focus), samples=("",))
        run = await old_bench.plan()
    except AssayError:  # it does not run on today's cases
        return await measured.assess()
    known = run.only({index for index in run.requests if old_bench.is_stored(run, index)})
    if not known.requests:
        return await measured.assess()
    await old_bench.run(known, f"Comparing with v{previous.version}")
    run.graded, run.errors = known.graded, dict.fromkeys(run.requests.keys() - known.graded, "")
    new, old = Side("", bench, measured.run), Side(f"v{previous.version}", old_bench, run)
    shared = shared_requirements([new, old])
    unconfirmed = await confirm_flips(new, old, shared) if confirm else {}
    flips = settled(new, old, shared)
    standing = standing_of(new, old, shared, flips, confirmed(flips, unconfirmed))
    assessment = with_standing(await measured.assess(), standing, new, old)
    errors = [*dict.fromkeys([*assessment.errors, *unconfirmed.values()])]
    return assessment.model_copy(update={"errors": errors})


def with_standing(assessment: Assessment, standing: Standing, new: Side, old: Side) -> Assessment:
    """A case that broke is marked on each change, with a patch that takes that change back."""
    file = new.bench.job.context.config.relative(assessment.prompt.path)
    models = new.bench.target.name, old.bench.target.name
    found = regressions(assessment, standing, (new.bench.prompt, old.bench.prompt), models, file)
    findings = undismissed(new.bench.job, [finding for finding, _ in found])
    changed = "; ".join(standing.changed_requirements)
    said = f" {str(standing)[0].upper()}{str(standing)[1:]}."
    return assessment.model_copy(
        update={
            "standing": standing,
            "others": {old.name: old.run.results},
            "summary": assessment.summary
            + said
            + f" Requirements changed ({changed})." * bool(changed),
            "findings": findings + assessment.findings,
            "patches": [patch for finding, patch in found if patch and finding in findings],
        }
    )
