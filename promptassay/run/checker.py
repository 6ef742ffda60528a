"""Applies code checks to replies, in the sandbox where a check could hang."""

import asyncio
from collections.abc import Sequence

from promptassay.checks.assertions import describe, failure, is_lost, needs_sandbox
from promptassay.errors import AssayError
from promptassay.models.calls import Enough, Reply
from promptassay.prompt.cases.model import MEASURED, Assertion
from promptassay.protocol.evaluation import Status
from promptassay.worker import Sandbox

_SECONDS = 3
_ENOUGH_TO_SHOW = 32  # characters


def enough_for(assertions: Sequence[Assertion]) -> Enough:
    """A reply may end once it cannot pass, and enough of it is there to show why."""
    return lambda start: (
        len(start) >= _ENOUGH_TO_SHOW and any(is_lost(a, start) for a in assertions)
    )


def not_run(obstacle: str) -> str:
    return f"Not run: {obstacle}."


def _measured(assertion: Assertion, reply: Reply) -> tuple[Status, str | None]:
    taken = 1000 * reply.seconds if assertion.type == "latency" else reply.cost
    if taken is None:
        return "unscored", not_run("the model's price is not known")
    within = taken <= (assertion.threshold or 0)
    reason = f"took {taken:.4g} {MEASURED[assertion.type]}"
    return ("pass", None) if within != assertion.negated else ("fail", reason)


class Checker:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox, self._turn = sandbox, asyncio.Lock()
        self._broken: dict[str, str] = {}  # so that a runaway pattern is waited for once

    async def check(self, assertion: Assertion, reply: Reply) -> tuple[Status, str | None]:
        if assertion.obstacle:
            return "unscored", not_run(assertion.obstacle)
        if reply.ending == "early" and not is_lost(assertion, reply.text):
            return "unscored", None
        if assertion.type in MEASURED:
            return _measured(assertion, reply)
        if not needs_sandbox(assertion):
            reason = failure(assertion, reply.text)
        else:
            key, what = repr(assertion.value), f"The check that a reply {describe(assertion)}"
            async with self._turn:
                if key in self._broken:
                    return "error", self._broken[key]
                try:
                    reason = await self._sandbox.call(
                        what, _SECONDS, failure, assertion, reply.text
                    )
                except AssayError as error:
                    return "error", self._broken.setdefault(key, str(error))
        return "fail" if reason else "pass", reason
