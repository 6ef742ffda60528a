"""Finds the best of a round's candidates with few calls: losers are dropped after a few cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from promptassay.errors import AssayError
from promptassay.judge import ranking, scoring
from promptassay.judge.acceptance import CANDIDATE, NO_HARM, Bar
from promptassay.judge.statistics import compare
from promptassay.models.budget import OverBudget
from promptassay.prompt.cases.model import Suite
from promptassay.protocol.comparison import Complementarity
from promptassay.protocol.optimization import Attempt
from promptassay.run.schedule import for_each
from promptassay.text.prose import count
from promptassay.workflows.comparing.contenders import complement, contenders
from promptassay.workflows.fixing.trials import Trial
from promptassay.workflows.measuring.standing import Side
from promptassay.workflows.optimizing.candidates import Candidate


@dataclass(frozen=True)
class Contest:
    bar: Bar
    trials: dict[Candidate, Trial]
    finalists: list[Candidate]
    """Those that ran every case, the winner first."""
    complementarity: Complementarity | None = None
    runner_up: Candidate | None = None
    """The one that `complementarity` names."""

    def has_failed(self, candidate: Candidate) -> bool:
        """On its own merits: it was not only behind another, or stopped by a failed call."""
        trial = self.trials[candidate]
        so_far, ran_all = trial.tally, all(map(trial.new.run.has, trial.cases))
        short = self.bar.is_hopeless(so_far) or (ran_all and not self.bar.is_met(so_far))
        return short and not so_far.errors

    def attempt(self, candidate: Candidate) -> Attempt:
        """As it stands before any is compared."""
        trial = self.trials[candidate]
        ran = [index for index in trial.cases if trial.new.run.has(index)]
        before, after = ([side.run.result(i) for i in ran] for side in (trial.old, trial.new))
        error = next((case.error for case in after if case.error), None)
        return Attempt(
            title=candidate.title,
            mode=candidate.mode,
            status="error" if error else "rejected" if candidate in self.finalists else "dropped",
            cases=len(ran),
            score=scoring.score_cases(after).overall,
            verdict=compare(before, after),
            reason=error,
        )


async def hold(candidates: Sequence[Candidate], best: Side, suite: Suite, shorten: bool) -> Contest:
    """All run a few failing cases. The leader runs the rest, and the others must then beat it."""
    bar, trials = NO_HARM if shorten else CANDIDATE, dict[Candidate, Trial]()
    for candidate in sorted(candidates, key=lambda candidate: len(candidate.text)):
        with suppress(AssayError):  # it keeps the prompt from rendering
            trials[candidate] = await Trial.of(best.bench.version(candidate.text), best)
    common = set(best.run.requests).intersection(*(trial.cases for trial in trials.values()))
    title = f"Trying {count(len(trials), 'candidate')}"

    async def probe(trial: Trial) -> None:
        await trial.run(title, bar, common, probe=True)

    await for_each([] if shorten else trials.values(), probe, best.bench.target.jobs)
    finalists: list[Candidate] = []
    leader = best
    for candidate in sorted(trials, key=lambda c: trials[c].tally.merit, reverse=True):
        trial = trials[candidate]
        challenge = Trial(trial.new, leader)
        try:
            if bar.is_hopeless(trial.tally) or not await challenge.run(title, bar, common):
                continue
            await trial.run_all(title)
        except OverBudget:
            if not finalists:
                raise
            break
        if bar.is_met(trial.tally) if shorten else not trial.tally.errors:
            leader = trial.new if not finalists or challenge.tally.merit > (0, 0) else leader
            finalists.append(candidate)
            if shorten:
                break  # it is the shortest that does no harm
    return _ranked(Contest(bar, trials, sorted(finalists, key=lambda c: len(c.text))), suite)


def _ranked(contest: Contest, suite: Suite) -> Contest:
    named = {f"candidate {n}": candidate for n, candidate in enumerate(contest.finalists, 1)}
    if len(named) < 2:
        return contest
    sides = [replace(contest.trials[candidate].new, name=n) for n, candidate in named.items()]
    bench = sides[0].bench
    ranked = {c.name: c for c in contenders(sides, bench.requirements, suite)}
    order = [entry.slot for entry in ranking.rank([*ranked.values()])]
    signal = complement(ranked[order[0]], [*ranked.values()], bench, suite)
    runner_up = named[signal.stronger_candidate_id] if signal else None
    if signal and runner_up:
        signal = signal.model_copy(update={"stronger_candidate_id": runner_up.title})
    return Contest(contest.bar, contest.trials, [named[name] for name in order], signal, runner_up)
