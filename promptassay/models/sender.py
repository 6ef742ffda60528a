"""Gets one reply from a model's server: consent, caps, lanes and retries."""

import asyncio
import json
import random
import re
import time
from collections.abc import Awaitable
from dataclasses import replace

from promptassay.config import Price
from promptassay.errors import AssayError
from promptassay.models.budget import Capped
from promptassay.models.calls import (
    CallFailed,
    Enough,
    Halted,
    NotAModel,
    NoText,
    Refused,
    Reply,
    Request,
)
from promptassay.models.context import Context
from promptassay.models.endpoints import Endpoint
from promptassay.models.local.embedded import Embedded
from promptassay.models.refusals import final_error, in_words, room_left
from promptassay.text.patterns import lazy
from promptassay.text.secrets import find_secret

_FAILURES_IN_A_ROW = 24
_FALSE_STARTS = 6
_BEYOND_BELIEF = 10
"""Times a call's worst cost. One absurd count of tokens must not use up the day."""
_ALL_SPENT_ON_REASONING = lazy("could not finish the message because max_tokens", re.I)


def cost(price: Price, input_tokens: int, output_tokens: int) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1e6


def worst_cost(price: Price, request: Request, limit: int) -> float:
    """A token is at least a byte, so the request's size bounds the input."""
    return cost(price, 4 * request.tokens + len(str(request.schema or "")), limit)


class Sender:
    """Lives for one save or command. Once it has halted, every further call fails at once."""

    def __init__(self, endpoint: Endpoint, context: Context, jobs: int) -> None:
        self._endpoint, self._context, self._jobs = endpoint, context, jobs
        self._settings, self._lanes = context.config.user, context.pool.lanes(endpoint, jobs)
        self._shared_as = (endpoint.identity, endpoint.key)
        self._halts = context.budget.account.halts
        self.halted = self._halts.get(self._shared_as)
        self._failures, self._has_answered = 0, False

    async def send(self, request: Request, limit: int, enough: Enough | None) -> Reply:
        """`limit` is the most tokens that the reply may have."""
        endpoint, key = self._endpoint, self._endpoint.key
        besides = [
            json.dumps(part, default=str) for part in (request.schema, request.parameters) if part
        ]
        text = "\n".join([*(message.content for message in request.messages), *besides])
        if not endpoint.weights and (secret := find_secret(text, key.value if key else None)):
            raise CallFailed(f"Not sent to {endpoint.name}: the text holds {secret}. Take it out.")
        await self._context.permit(endpoint)  # before the lanes, which other workspaces share
        try:
            async with self._lanes.queue:
                reply = await self._with_retries(request, limit, enough)
        except Halted as error:
            if not self.halted:
                self.halted = Halted(endpoint.without_key(str(error)))
                if not isinstance(error, Capped):  # another workspace may have other caps
                    self._halts[self._shared_as] = self.halted
            raise self.halted from None
        except AssayError as error:
            error.args = (endpoint.without_key(str(error)),)
            raise
        if reply.remark:
            self._context.notice(f"{endpoint.name} {reply.remark}.")
        return replace(reply, text=endpoint.without_key(reply.text))

    async def _with_retries(self, request: Request, limit: int, enough: Enough | None) -> Reply:
        endpoint, context, retries = self._endpoint, self._context, 0
        dialect = context.pool.dialect(endpoint)
        while True:
            try:
                async with self._lanes.attempt():
                    body = dialect.body(endpoint.model, request, limit)
                    reply = await self._try(request, body, limit, enough)
                self._failures, self._has_answered = 0, True
                return reply
            except NotAModel as error:
                self._failures += 1
                if self._failures >= (_FAILURES_IN_A_ROW if self._has_answered else _FALSE_STARTS):
                    raise Halted(str(error)) from None
                raise
            except Refused as refusal:
                if change := dialect.learn(body, refusal):
                    context.notice(f"{endpoint.name} {change}.")
                    continue
                if "max_tokens" not in request.parameters and 0 < room_left(refusal) < limit:
                    limit = room_left(refusal)
                    continue
                wait = self._wait_after(refusal, retries)
            retries += 1
            context.host.progress(f"{endpoint.name} did not answer; trying again in {wait:.0f} s")
            await asyncio.sleep(wait)

    def _wait_after(self, refusal: Refused, retries: int) -> float:
        """How long to wait before another try. Raises if there is to be none."""
        if error := final_error(refusal, self._endpoint):
            if refusal.retry_after and isinstance(error, Halted):
                self._lanes.refuse_for(refusal.retry_after, error)
            raise error
        self._lanes.close_for(refusal.retry_after or 0)
        self._failures += 1
        failure = f"{in_words(refusal, self._endpoint)} Try again when the server is well."
        if self._failures >= max(_FAILURES_IN_A_ROW, 3 * self._jobs):
            raise Halted(failure)
        if retries >= self._settings.retries:
            raise CallFailed(failure)
        first = 2 if refusal.is_overload and refusal.status and refusal.retry_after is None else 0.4
        return max(refusal.retry_after or 0, min(first * 2.0**retries, 30) * random.uniform(1, 1.5))

    async def _try(
        self, request: Request, body: dict[str, object], limit: int, enough: Enough | None
    ) -> Reply:
        """One try, counted against the caps."""
        if halted := self.halted or self._halts.get(self._shared_as):
            raise halted
        endpoint, context, budget = self._endpoint, self._context, self._context.budget
        backend = context.pool.backend(endpoint, self._settings.timeout)
        if isinstance(backend, Embedded):
            backend.unload_after = self._settings.unload_after
            await backend.start(context.host.progress, context.notice)
            budget.local_calls += 1
            reply = replace(await _timed(backend.send(body, enough)), cost=0)
        else:
            price = await context.pool.price(endpoint)
            async with budget.charge(
                worst_cost(price, request, limit) if price else None
            ) as charge:
                try:
                    reply = await _timed(backend.send(body, enough))
                except NoText as error:
                    charge.cost = _billed(price, error.reply, limit, charge.cost)
                    raise
                except (Refused, Halted) as error:
                    if _ALL_SPENT_ON_REASONING.search(str(error)):
                        why = f"{endpoint.name} spent all of its {limit:,} tokens on reasoning."
                        setting = "max_tokens" in request.parameters
                        fix = (
                            "the file's token limit"
                            if setting
                            else "`maxReplyTokens` in your config"
                        )
                        raise CallFailed(f"{why} Raise {fix}.") from None
                    if isinstance(error, Halted) or not error.may_be_billed:
                        charge.cost = 0
                    raise
                charge.cost = _billed(price, reply, limit, charge.cost)
                reply = replace(reply, cost=charge.cost if price and reply.input_tokens else None)
        budget.input_tokens += reply.input_tokens
        budget.output_tokens += reply.output_tokens
        return reply


def _billed(price: Price | None, reply: Reply, limit: int, worst: float) -> float:
    """The worst case, where the server gives no counts."""
    if not (price and reply.input_tokens):
        return worst
    written = reply.output_tokens or limit * (reply.ending == "limit")
    return min(cost(price, reply.input_tokens, written), _BEYOND_BELIEF * max(worst, 0.1))


async def _timed(call: Awaitable[Reply]) -> Reply:
    started = time.perf_counter()
    reply = await call
    return replace(reply, seconds=time.perf_counter() - started)
