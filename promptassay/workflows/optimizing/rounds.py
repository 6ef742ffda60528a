"""One round of an optimisation: have candidates written, find the best, and compare it."""

from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.judge.acceptance import LEAD, objection, round_gain, weakened_musts
from promptassay.models.model import Model
from promptassay.protocol.optimization import Attempt, Round
from promptassay.workflows.measuring.standing import Side
from promptassay.workflows.optimizing.candidates import Candidate, Candidates, Complement
from promptassay.workflows.optimizing.contest import Contest, hold
from promptassay.workflows.optimizing.ground import Ground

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
        await ground.keep_room_for(max([text, *(c.text for c in written)], key=len))

        played, chosen = Round(number=number, attempts=[], accepted=False), None
        attempts, failed, contests = dict[Candidate, Attempt](), set(), list[Contest]()
        while written and len(contests) < _COMPARED:
            contests.append(
                contest := await hold(written, best, ground.subject.suite, self.shorten)
            )
            attempts |= {candidate: contest.attempt(candidate) for candidate in contest.trials}
            failed |= set(filter(contest.has_failed, contest.trials))
            if not contest.finalists:
                break
            winner, *others = contest.finalists
            compared, side = await self._compare(number, winner, attempts[winner], best)
            attempts[winner] = compared.attempts[0]
            if compared.accepted or compared.is_risky or not chosen:
                played, chosen = compared, winner
            if compared.accepted:
                best = side
            else:
                failed.add(winner)
            if compared.accepted or compared.is_risky:
                break
            # What could not beat the winner stands a chance only if that was not short of wins.
            had_lead = compared.verdict and compared.verdict.wins - compared.verdict.losses >= LEAD
            written = [c for c in written if c not in failed] if had_lead else others

        for candidate in (candidate for candidate in attempts if candidate in failed):
            self.candidates.rejected(guard, candidate, _outcome(attempts[candidate]))
        await ground.keep_room_for(best.bench.prompt.text)
        shown = {check.criterion for case in seen.cases for check in case.checks}
        self.candidates.complement = _complement(contests[0], text, shown) if contests else None
        update = {
            "attempts": [attempts[c] for c in sorted(attempts, key=lambda c: c != chosen)],
            "complementarity": contests[0].complementarity if contests else None,
            "version": chosen and self._keep(chosen, played),
        }
        return played.model_copy(update=update), best

    async def _compare(
        self, number: int, candidate: Candidate, attempt: Attempt, best: Side
    ) -> tuple[Round, Side]:
        ground, old = self.ground, best.bench.prompt.text
        plan = await ground.comparison(candidate.text, old, ground.accepting, self.reference)
        comparison = (compared := await plan.run()).comparison
        assert comparison and comparison.stop_signals
        there = next((duel.verdict for duel in plan.duels if duel.kind == "change"), None)
        if there and there.errors > max(there.wins - there.losses, 0):
            raise AssayError(
                f"The reference model could not confirm a round. {compared.errors[-1]}"
            )
        duel, signals = plan.duels[0], comparison.stop_signals
        verdict, new, before = duel.verdict, duel.left.run, duel.right.run
        steady = (new.graded.keys() & before.graded.keys()) - new.flaky - before.flaky
        weakened = weakened_musts((before.graded[i][1], new.graded[i][1]) for i in sorted(steady))
        # A case that the best text could not run is no fault of this one.
        own = verdict.model_copy(update={"errors": max(verdict.errors - len(before.errors), 0)})
        why = objection(own, duel.gain, weakened, signals.overfit_risk, self.shorten)
        side = await ground.measure(candidate.text)
        was, now = ground.level(best), ground.level(side)
        status = {"status": "reverted" if why else "accepted", "reason": why}
        return Round(
            number=number,
            attempts=[attempt.model_copy(update=status)],
            accepted=not why,
            gain=0 if why else round_gain(own, duel.gain, (was.tokens, now.tokens), self.shorten),
            result=now,
            verdict=verdict,
            on_reference=there,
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


def _outcome(attempt: Attempt) -> str:
    """For the writer, and so without the reason, which may name a hidden case's check."""
    return f"{attempt.verdict.wins} fixed, {attempt.verdict.losses} broke of {attempt.cases} cases"


def _complement(contest: Contest, base: str, shown: set[str]) -> Complement | None:
    """A criterion may spell out a case, so it is named only if a case that is seen has it too."""
    if not ((signal := contest.complementarity) and contest.runner_up):
        return None
    criterion = signal.criterion if signal.criterion in shown else signal.dimension
    return Complement(base, (contest.finalists[0], contest.runner_up), criterion)
