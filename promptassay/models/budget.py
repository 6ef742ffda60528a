"""Caps on calls and money, checked before each request leaves."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import date
from math import ceil
from typing import Literal

from promptassay.config import Config, Scope
from promptassay.models.calls import Halted
from promptassay.protocol.evaluation import Usage
from promptassay.store.history import History
from promptassay.text.prose import count


def dollars(cost: float) -> str:
    return f"${cost:.2f}" if cost >= 0.095 or not cost else f"${max(cost, 0.001):.3f}"


@dataclass(frozen=True)
class Estimate:
    calls: int = 0
    """Those that count against the caps, which the local model's do not."""
    local_calls: int = 0
    cost: float = 0.0
    priced: bool = True
    headroom: float = 0.0
    """How much more than its estimate the last call must be able to reserve."""

    def __add__(self, other: "Estimate") -> "Estimate":
        calls, local_calls = self.calls + other.calls, self.local_calls + other.local_calls
        priced, headroom = self.priced and other.priced, max(self.headroom, other.headroom)
        return Estimate(calls, local_calls, self.cost + other.cost, priced, headroom)

    def __mul__(self, times: float) -> "Estimate":
        calls, local_calls = ceil(self.calls * times), ceil(self.local_calls * times)
        return Estimate(calls, local_calls, self.cost * times, self.priced, self.headroom)

    def __str__(self) -> str:
        calls = count(self.calls + self.local_calls, "call")
        if not self.priced:
            return f"{calls} at an unknown price"
        return f"{calls}, about {dollars(self.cost)}" if self.cost else calls


class Capped(Halted):
    """A call was not sent, because it could pass a cap."""


class OverBudget(Capped):
    """Work was not started, because it is estimated to pass a cap."""

    def __init__(self, message: str, estimate: Estimate) -> None:
        super().__init__(message)
        self.estimate = estimate


@dataclass
class Charge:
    """What one call costs. Until it is corrected, its worst case."""

    cost: float


@dataclass
class Account:
    """What one save or one command has used, over all of its files."""

    calls: int = 0
    spent: float = 0
    reserved: float = 0
    in_flight: int = 0
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    under_way: set["Budget"] = field(default_factory=set)
    halts: dict[object, Halted] = field(default_factory=dict)
    """Why a model cannot be used."""


class Budget:
    """One file's part of an account, under the caps of its workspace."""

    def __init__(
        self,
        config: Config,
        scope: Literal["save", "command"],
        history: History,
        account: Account | None = None,
    ) -> None:
        self._scope, self._history = scope, history
        self.config, self.account = config, account or Account()
        self._calls, self._spent, self._unpriced = 0, 0.0, False
        self._admitted_up_to = Estimate()
        self.shares_its_turn = asyncio.Event()
        """Set once its calls are admitted so far under the caps that the next file may start."""
        self.local_calls = self.cached = self.input_tokens = self.output_tokens = 0
        self.expected = Estimate()
        """The estimate for the work that was last admitted."""
        self.in_all: Estimate | None = None
        """For work that is admitted a step at a time, the estimate for all of it."""
        self.set_aside = Estimate()
        """For work that comes last. No other work is admitted unless there is room for both."""
        self.ran_out = self.is_upper_bound = False

    @property
    def usage(self) -> Usage:
        return Usage(
            calls=self._calls + self.local_calls,
            cached=self.cached,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cost=None if self._unpriced else round(self._spent, 6),
            at_most=self.is_upper_bound,
        )

    @property
    def spent_today(self) -> tuple[int, float]:
        """Calls and dollars, over all processes."""
        return self._history.spent(date.today().isoformat())

    def admit(self, estimate: Estimate) -> None:
        """Raise `OverBudget` if this work would not fit."""
        self.expected = estimate + self.set_aside
        if not estimate.calls:
            return
        estimate = self.expected
        promised = sum(
            (other._still_to_come for other in self.account.under_way - {self}), Estimate()
        )
        used: dict[Scope, tuple[int, float]] = {
            self._scope: (self.account.calls, self.account.spent),
            "day": self.spent_today,
        }
        is_far_under = not estimate.local_calls  # the local model needs all of the processor
        for scope, (calls, cost) in used.items():
            cap, calls, cost = self.config.cap(scope), calls + promised.calls, cost + promised.cost
            is_far_under &= 2 * (calls + estimate.calls) <= cap.calls
            is_far_under &= 2 * (cost + estimate.cost) <= cap.cost
            over_calls = calls + estimate.calls > cap.calls
            if over_calls or (
                estimate.cost and cost + estimate.cost + estimate.headroom > cap.cost
            ):
                made = f"{calls:,} already made" if over_calls else f"{dollars(cost)} already spent"
                after = f" after the {made}" * bool(calls if over_calls else cost)
                limit = self._limit(scope, over_calls)
                if not over_calls and cost + estimate.cost <= cap.cost:
                    room = dollars(estimate.cost + estimate.headroom)
                    limit += f" It needs room for {room}, as each call reserves its worst cost."
                raise OverBudget(
                    f"This would take {estimate}, which{after} could pass {limit}", estimate
                )
        self._admitted_up_to = Estimate(self._calls, cost=self._spent) + estimate
        if is_far_under:
            self.shares_its_turn.set()

    @property
    def _still_to_come(self) -> Estimate:
        limit = self._admitted_up_to
        return Estimate(max(limit.calls - self._calls, 0), cost=max(limit.cost - self._spent, 0))

    @asynccontextmanager
    async def charge(self, worst: float | None) -> AsyncIterator[Charge]:
        """Reserve one call at its worst cost, which is None if its price is not known."""
        reserved, day = worst or 0.0, date.today().isoformat()
        account = self.account
        while refusal := self._try_to_reserve(reserved, day):
            if not account.in_flight:
                self.ran_out = True
                raise Capped(f"Stopped at {refusal}")
            account.settled.clear()  # calls under way will cost less than they reserved
            await account.settled.wait()
        self._unpriced |= worst is None
        charge = Charge(reserved)
        try:
            yield charge
        finally:
            account.in_flight -= 1
            account.reserved -= reserved
            account.spent += charge.cost
            self._spent += charge.cost
            self.is_upper_bound |= 0 < charge.cost == reserved
            account.settled.set()
            if charge.cost != reserved:
                self._history.settle(day, charge.cost - reserved)

    def _try_to_reserve(self, cost: float, day: str) -> str | None:
        """The cap that stands in the way, if one does."""
        own, account = self.config.cap(self._scope), self.account
        if account.calls >= own.calls:
            return self._limit(self._scope, calls=True)
        if cost and account.spent + account.reserved + cost > own.cost:
            return (
                f"{self._limit(self._scope, calls=False)} The next call could cost {dollars(cost)}."
            )
        if not self._history.reserve(day, cost, cap := self.config.cap("day")):
            return self._limit("day", calls=self._history.spent(day)[0] >= cap.calls)
        self._calls += 1
        account.calls += 1
        account.in_flight += 1
        account.reserved += cost
        return None

    def _limit(self, scope: Scope, calls: bool) -> str:
        cap, kind = self.config.cap(scope), "Calls" if calls else "Cost"
        amount = count(cap.calls, "call") if calls else dollars(cap.cost)
        flag = f" or pass --max-{kind.lower()}" if scope == "command" else ""
        setting = f"max{kind}Per{scope.title()}"
        where = self.config.source_of(f"max_{kind.lower()}_per_{scope}")
        return f"the cap of {amount} a {scope}. Raise `{setting}` in {where}{flag}."
