"""One round of an optimisation: have candidates written, find the best, and compare it."""

from dataclasses import dataclass

from promptassay.judge.acceptance import objection, weakened_musts
from promptassay.models.model import Model
from promptassay.protocol.optimization import Attempt, Round
from promptassay.workflows.candidates import Candidate, Candidates, Complement
from promptassay.workflows.contest import Contest, hold
from promptassay.workflows.ground import Ground
from promptassay.workflows.standing import Side

_COMPARED = 2


@dataclass(frozen=True)
class Rounds:
    ground: Ground
    candidates: Candidates
    reference: Model | None
    shorten: bool

    async def play(self, number: int, best: Side) -> tuple[Round, Side]:
        """The round, and the best text after it."""
        ground, text = self.ground, best.bench.prompt.text
        guard = ground.guard(text, self.shorten)
        seen = await ground.assess(text, ground.split.seen)
        if self.shorten:
            written = await self.candidates.shortening(guard, best)
        else:
            written = await self.candidates.improving(guard, seen, best)
        contest = await hold(written, best, ground.subject.suite, self.shorten)
        attempts = {candidate: contest.attempt(candidate) for candidate in contest.trials}

        # The winner over all usable cases may lack the lead that its runner-up has on these.
        played, chosen = Round(number=number, attempts=[], accepted=False), None
        for candidate in contest.finalists[:_COMPARED]:
            compared, side = await self._compare(number, candidate, attempts[candidate], best)
            attempts[candidate] = compared.attempts[0]
            if compared.accepted or not chosen:
                played, chosen = compared, candidate
            if compared.accepted:
                best = side
            if compared.accepted or (
                compared.stop_signals and compared.stop_signals.overfit_risk == "high"
            ):
                break

        for candidate, attempt in attempts.items():
            if attempt.status != "accepted":
                counts = f"{attempt.verdict.wins} fixed, {attempt.verdict.losses} broke"
                self.candidates.rejected(guard, candidate, f"{counts} of {attempt.cases} cases")
        shown = {check.criterion for case in seen.cases for check in case.checks}
        self.candidates.complement = _complement(contest, text, shown)
        order = sorted(attempts, key=lambda candidate: candidate != chosen)
        update = {
            "attempts": [attempts[candidate] for candidate in order],
            "complementarity": contest.complementarity,
            "version": chosen and self._keep(chosen, played),
        }
        return played.model_copy(update=update), best

    async def _compare(
        self, number: int, candidate: Candidate, attempt: Attempt, best: Side
    ) -> tuple[Round, Side]:
        ground, old = self.ground, best.bench.prompt.text
        plan = await ground.comparison(candidate.text, old, ground.accepting, self.reference)
        comparison = (await plan.run()).comparison
        assert comparison and comparison.stop_signals
        verdict, signals = plan.duels[0].verdict, comparison.stop_signals
        new, before = (side.run for side in plan.sides[:2])
        steady = (new.graded.keys() & before.graded.keys()) - new.flaky - before.flaky
        weakened = weakened_musts((before.graded[i][1], new.graded[i][1]) for i in steady)
        # A case that the best text could not run is no fault of this one.
        own = verdict.model_copy(update={"errors": max(verdict.errors - len(before.errors), 0)})
        why = objection(own, weakened, signals.overfit_risk, self.shorten)

        side = await ground.measure(candidate.text)
        was, now = ground.level(best), ground.level(side)
        lead = (verdict.wins - verdict.losses) / max(verdict.cases, 1)
        gain = max(((now.score or 0) - (was.score or now.score or 0)) / 100, lead)
        status = {"status": "reverted" if why else "accepted", "reason": why}
        return Round(
            number=number,
            attempts=[attempt.model_copy(update=status)],
            accepted=not why,
            gain=0
            if why
            else round(1 - now.tokens / max(was.tokens, 1) if self.shorten else gain, 3),
            result=now,
            verdict=verdict,
            stop_signals=signals,
        ), side

    def _keep(self, candidate: Candidate, played: Round) -> int:
        subject, history = self.ground.subject, self.ground.frozen.job.context.history
        outcome = "accepted" if played.accepted else "reverted"
        summary = (
            f"round {played.number}, {outcome}: {played.result} · {self.ground.frozen.target.name}"
        )
        included = subject.version(candidate.text).prompt.scan.included
        history.record(subject.prompt.path, subject.prompt.text, "before optimize")
        return history.record(subject.prompt.path, candidate.text, "optimize", summary, included)


def _complement(contest: Contest, base: str, shown: set[str]) -> Complement | None:
    """A criterion may spell out a case, so it is named only if a case that is seen has it too."""
    if not ((signal := contest.complementarity) and contest.runner_up):
        return None
    criterion = signal.criterion if signal.criterion in shown else signal.dimension
    return Complement(base, (contest.finalists[0].text, contest.runner_up.text), criterion)
