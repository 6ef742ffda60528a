"""Optimise: play rounds until a rule says halt, then put the best text to the held-out cases."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from promptassay.config import Choice
from promptassay.errors import AssayError
from promptassay.judge.acceptance import does_worse
from promptassay.judge.halting import halt
from promptassay.models.budget import Estimate, OverBudget, dollars
from promptassay.models.host import Captioned
from promptassay.models.model import Model
from promptassay.protocol.evaluation import EvalState, Halt
from promptassay.protocol.optimization import ROUNDS, Optimization, Sizes
from promptassay.text.prose import count
from promptassay.workflows.comparing.conclusion import conditions
from promptassay.workflows.engine import Job
from promptassay.workflows.measuring.standing import Side
from promptassay.workflows.optimizing.candidates import Candidates
from promptassay.workflows.optimizing.ground import Ground
from promptassay.workflows.optimizing.outcome import Optimized
from promptassay.workflows.optimizing.rounds import Rounds
from promptassay.workflows.workspace import Subject

_RUNS_A_ROUND = 3
"""Of the usable cases: the winner's, and about two more for the others and the writer."""


@dataclass(frozen=True)
class Goal:
    rounds: int = ROUNDS
    shorten: bool = False
    reference: Choice | None = None
    focus: str | None = None


@dataclass
class Outlook:
    """What a run would take, as far as that could be worked out."""

    split: Sizes | None = None
    reference: str | None = None
    estimate: Estimate | None = None
    blocked: str | None = None


async def outlook(job: Job, subject: Subject, goal: Goal) -> Outlook:
    found = Outlook()
    try:
        ground = await Ground.set_up(job, subject, goal.focus)
        costs = await ground.costs()
        found.split, found.estimate = ground.sizes, costs.of(_RUNS_A_ROUND * goal.rounds)
        reference = await _reference(job, ground, goal)
        found.reference = reference.name if reference else None
        job.context.budget.admit(costs.of(1))
    except AssayError as error:
        found.blocked = str(error)
    return found


async def estimate_optimizing(job: Job, subject: Subject, goal: Goal) -> Estimate:
    """If every round is played."""
    ground = await Ground.set_up(job, subject, goal.focus)
    return (await ground.costs()).of(_RUNS_A_ROUND * goal.rounds)


async def optimize(
    job: Job,
    subject: Subject,
    goal: Goal,
    listener: Callable[[Optimization], None] = lambda _: None,
) -> Optimized:
    """Raises where nothing can start. Cancelled, it makes no further call and returns."""
    ground = await Ground.set_up(job, subject, goal.focus)
    candidates = Candidates(await job.model("writer", subject.prompt), subject.prompt.text)
    ranked = job.context.history.attempts(
        subject.prompt.path, conditions(ground.frozen.target.name, subject)
    )
    candidates.rule_out([attempt.text for attempt in ranked if attempt.status == "rejected"])
    rounds = Rounds(ground, candidates, await _reference(job, ground, goal), goal.shorten)
    costs, state = await ground.costs(), Optimization(split=ground.sizes, shorten=goal.shorten)
    loop = _Loop(job, rounds, goal.rounds, costs.of(1), listener, state)
    host, job.context.budget.in_all = job.context.host, costs.of(_RUNS_A_ROUND * goal.rounds)
    job.context.host = Captioned(host, loop.caption)
    try:
        return await loop.run()
    finally:
        if candidates.writer.is_small and loop.state.reason == "converged":
            job.context.notice(
                f"{candidates.writer.name} is too small to write prompts, so only code made "
                "candidates. A stronger `writer` can do more."
            )
        job.context.host = host


async def _reference(job: Job, ground: Ground, goal: Goal) -> Model | None:
    listed = (Choice(s.model, "the slots", False) for s in ground.subject.suite.slots if s.model)
    for choice in [goal.reference] if goal.reference else listed:
        model = await job.chosen("model", choice)
        if model.endpoint.identity != ground.frozen.target.endpoint.identity:
            return model
    return None


@dataclass
class _Loop:
    job: Job
    rounds: Rounds
    most: int
    least: Estimate
    """With less, no round could be finished."""
    listener: Callable[[Optimization], None]
    state: Optimization
    best: Side | None = None

    async def run(self) -> Optimized:
        original = self.rounds.ground.subject.prompt.text
        try:
            trouble = await self._play()
            try:
                return await self._conclude(trouble)
            except AssayError as error:
                return Optimized(original, self.state, trouble=trouble or str(error))
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()
            self._update(reason="cancelled")
            return Optimized(original, self.state)

    async def _play(self) -> str | None:
        """Says what went wrong, if a cap or a failure ended it."""
        ground, budget = self.rounds.ground, self.job.context.budget
        self._update()
        try:
            budget.admit(self.least)
            await ground.keep_room_for(ground.subject.prompt.text)
            self.best = await ground.measure(ground.subject.prompt.text)
            self._update(start=ground.level(self.best))
            while not (reason := self._halt(self.best)):
                played, self.best = await self.rounds.play(len(self.state.rounds) + 1, self.best)
                self._update(rounds=[*self.state.rounds, played])
                if played.error and (self.job.has_halted or budget.ran_out):
                    raise AssayError(played.error)
        except AssayError as error:
            spent = isinstance(error, OverBudget) or budget.ran_out
            self._update(reason="budget_exhausted" if spent else "error")
            return str(error)
        finally:
            budget.set_aside = Estimate()
        self._update(reason=reason)
        errors = (played.error for played in reversed(self.state.rounds) if played.error)
        return next(errors) if reason == "error" else None

    def _halt(self, best: Side) -> Halt | None:
        shorten, results = self.rounds.shorten, best.run.results
        passed = not shorten and all(case.status == "pass" or case.quoted for case in results)
        winnable = self.rounds.ground.is_winnable(best, shorten)
        return halt(self.state.rounds, self.most, passed=passed, winnable=winnable)

    async def _conclude(self, trouble: str | None) -> Optimized:
        ground, run = self.rounds.ground, self.rounds.ground.usable
        original = ground.subject.prompt.text
        if not self.best:
            return Optimized(original, self.state, trouble=trouble)
        text = self.best.bench.prompt.text
        if text != original and ground.split.held_out:
            plan = await ground.comparison(text, original, ground.split.held_out)
            errors, verdict = (await plan.run()).errors, plan.duels[0].verdict
            if does_worse(verdict, plan.duels[0].gain):
                text = original
            elif verdict.wins < verdict.losses + verdict.errors:
                raise AssayError(f"The held-out cases could not all be run. {errors[0]}")
            self._update(verdict=verdict)
            run = [*range(len(ground.frozen.cases))]
        assessment = await ground.assess(text, sorted(run))
        state = EvalState(halt=True, reason=self.state.reason, rounds=len(self.state.rounds))
        others = {}
        with suppress(OverBudget):  # only a call that failed before would be made
            if text != original:
                others["the original"] = (await ground.assess(original, sorted(run))).cases
        assessment = assessment.model_copy(update={"state": state, "others": others})
        self._update()
        return Optimized(
            original, self.state, None if text == original else text, assessment, trouble
        )

    def _update(self, **changes: object) -> None:
        self.state = self.state.model_copy(
            update={**changes, "usage": self.job.context.budget.usage}
        )
        self.listener(self.state)

    def caption(self) -> str:
        state, usage = self.state, self.job.context.budget.usage
        stage = (
            "Held-out cases" if state.reason else f"Round {len(state.rounds) + 1} of {self.most}"
        )
        facts = [
            stage if state.start else "",
            f"best {state.best.passed}/{state.best.cases}" if state.best else "",
            count(usage.calls, "call"),
            dollars(usage.cost) if usage.cost else "",
        ]
        return " · ".join(filter(None, facts))
