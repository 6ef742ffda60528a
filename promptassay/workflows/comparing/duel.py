"""Two runs, case by case: code decides what it can, and the judge the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from promptassay.errors import AssayError
from promptassay.judge.pairwise import Decision, Pair, PairJudge
from promptassay.judge.rubric import Criterion
from promptassay.judge.scoring import score_gain
from promptassay.judge.statistics import Result, settle, verdict_of
from promptassay.models.calls import Reply, Request
from promptassay.prompt.cases.model import Assertion, Case
from promptassay.protocol.assessment import Standing
from promptassay.protocol.comparison import CaseJudgement, Judgement, PairKind, Verdict
from promptassay.run.schedule import for_each
from promptassay.text.prose import sentences
from promptassay.workflows.measuring.standing import Side, confirm_flips, confirmed, standing_of


@dataclass
class Duel:
    kind: PairKind
    left: Side
    right: Side
    shared: Sequence[Assertion]
    judge: PairJudge
    results: list[Result | None] = field(default_factory=list)
    """The left side's."""
    flips: list[Result | None] = field(default_factory=list)
    """The same by pass and fail alone."""
    decisions: dict[int, Decision] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.results)

    @property
    def gain(self) -> int:
        """The left side's, in points of the score."""
        return score_gain(*(side.results(self.shared) for side in (self.right, self.left)))

    @property
    def standing(self) -> Standing:
        return standing_of(self.left, self.right, self.shared, self.flips, self.results)

    def outstanding(self) -> list[Request]:
        """At most: a pair whose replies are not known yet may turn out to need no judge."""
        calls = []
        for index in self.left.run.requests.keys() & self.right.run.requests.keys():
            ours, theirs = (side.bench.stored(side.run, index) for side in (self.left, self.right))
            if pair := self._pair(index, ours or Reply("?"), theirs or Reply("??")):
                calls += self.judge.outstanding(pair)
        return calls

    async def confirm(self) -> None:
        """Between a prompt and itself, a flip is the very thing that is measured."""
        if self.kind != "stability":
            self.errors = await confirm_flips(self.left, self.right, self.shared)

    async def hold(self) -> str | None:
        """Says why the judge's word does not count, if it was needed and does not."""
        before, after = (side.results(self.shared) for side in (self.right, self.left))
        self.flips = list(map(settle, before, after))
        self.results = confirmed(self.flips, self.errors)
        ours, theirs = self.left.run.graded, self.right.run.graded
        pairs = {
            index: pair
            for index in sorted(ours.keys() & theirs.keys())
            if self.results[index] == "tie" and not (before[index].flaky or after[index].flaky)
            if (pair := self._pair(index, ours[index][0], theirs[index][0]))
        }
        objection, done, progress = None, 0, self.left.bench.job.context.host.progress

        async def one(index: int) -> None:
            nonlocal objection, done
            try:
                if objection := await self.judge.exam.objection():
                    self.results[index] = "unjudged"
                    return
                self.decisions[index] = decision = await self.judge.decide(pairs[index])
            except AssayError as error:
                self.results[index], self.errors[index] = "error", str(error)
            else:
                if decision.winner is not None:
                    self.results[index] = "loss" if decision.winner else "win"
            done += 1
            progress(f"Judging against {self.right.name}, {done}/{len(pairs)}", done / len(pairs))

        await for_each(pairs, one, self.judge.judge.jobs)
        return objection

    def judgement(self, signal: str | None) -> Judgement:
        sides = {"win": (self.left, self.right), "loss": (self.right, self.left)}
        cases, results = [], {s.name: s.results(self.shared) for s in (self.left, self.right)}
        for index, result in enumerate(self.results):
            name = self.left.bench.cases[index].name
            if result in sides:
                winner, loser = sides[result]
                failed = (c for c in results[loser.name][index].checks if c.status == "fail")
                decision = self.decisions.get(index)
                reason = (
                    decision.reason
                    if decision
                    else next((f"{loser.name}: {c.reason}" for c in failed), "")
                )
                by = "judge" if decision else "checks"
                cases.append(CaseJudgement(case=name, winner=winner.name, by=by, reason=reason))
            elif result in ("error", "untried"):
                errors = (self.errors.get(index), *(r[index].error for r in results.values()))
                reason = next(filter(None, errors), "")
                cases.append(CaseJudgement(case=name, winner=None, by="error", reason=reason))
        return Judgement(
            kind=self.kind,
            left=self.left.name,
            right=self.right.name,
            verdict=self.verdict,
            signal=signal,
            cases=cases,
        )

    def _pair(self, index: int, ours: Reply, theirs: Reply) -> Pair | None:
        """None where the judge has nothing to add."""
        case = self.left.bench.cases[index]
        criteria = [
            criterion
            for criterion in self.left.bench.grader.criteria(case)
            if criterion.origin != "derived" or criterion.assertion in self.shared
        ]
        exact = has_one_answer(case, criteria)
        said = tuple(_transcript(case.turns, reply) for reply in (ours, theirs))
        if exact or said[0].strip() == said[1].strip() or "early" in (ours.ending, theirs.ending):
            return None
        left, right = (
            s.bench.prompt.variants[case.variant].template for s in (self.left, self.right)
        )
        return Pair(_common(left, right), case.input, (said[0], said[1]), criteria)


def has_one_answer(case: Case, criteria: Sequence[Criterion]) -> bool:
    """Then, of two wrong answers, neither is better."""
    is_known = case.answer is not None or case.rivals is not None
    return is_known and all(criterion.code_check for criterion in criteria)


def _transcript(turns: Sequence[str], reply: Reply) -> str:
    rounds = zip(reply.earlier, turns, strict=False)
    return (
        "".join(f"{said}\n\n[user]\n{turn}\n\n[assistant]\n" for said, turn in rounds) + reply.text
    )


@lru_cache(maxsize=32)
def _common(one: str, other: str) -> str:
    """The sentences of both, so that the judge learns the task and not which prompt is which."""
    first, second = sorted([one, other])
    also = {span.of(second) for span in sentences(second)}
    return "\n".join(said for span in sentences(first) if (said := span.of(first)) in also)
