"""A model, with everything that wraps a call: cache, consent, caps and retries."""

import asyncio
import json
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import asdict, replace
from typing import TypeVar

from promptassay.config import Price
from promptassay.models.budget import Estimate
from promptassay.models.calls import (
    CallFailed,
    Enough,
    Halted,
    NoUsableReply,
    Refused,
    Rejected,
    Reply,
    Request,
    Unusable,
)
from promptassay.models.context import Context
from promptassay.models.endpoints import Endpoint
from promptassay.models.local.embedded import CONTEXT, Embedded
from promptassay.models.openai_compatible import origin
from promptassay.prompt.model import Message
from promptassay.protocol.assessment import digest
from promptassay.text.prose import excerpt, words
from promptassay.text.secrets import find_secret

T = TypeVar("T")

_LONGEST_WAIT = 60
_TYPICAL_REPLY = 200
_FAILURES_IN_A_ROW = 24


class Model:
    """Lives for one save or command. Once it has halted, every further call fails at once."""

    def __init__(self, endpoint: Endpoint, context: Context) -> None:
        self.endpoint, self.context = endpoint, context
        self.name = endpoint.name
        self._settings = context.config.user
        self.jobs = 1 if endpoint.weights else context.config.flags.jobs or self._settings.jobs
        self._halted: Halted | None = None
        self._failures = 0
        self._drawing = defaultdict[str, asyncio.Lock](asyncio.Lock)

    @property
    def is_small(self) -> bool:
        return bool(self.endpoint.weights and self.endpoint.weights.is_small)

    @property
    def has_halted(self) -> bool:
        return self._halted is not None

    async def complete(self, request: Request, enough: Enough | None = None) -> Reply:
        """A reply as it is. One that is marked `early` satisfies `enough`."""
        # Trials that run at once share the old text's second sample, and must get the same one.
        async with self._drawing[self._key(request)] if request.sample else nullcontext():
            return await self._complete(request, enough)

    async def _complete(self, request: Request, enough: Enough | None) -> Reply:
        if reply := self.stored(request, enough):
            self.context.budget.cached += 1
            return reply
        # Only the local model is slow enough, and free enough, for ending a reply early to pay.
        reply = await self._call(request, enough if self.endpoint.weights else None)
        if reply.ending == "limit" and "max_tokens" not in request.parameters:
            raise CallFailed(f"{self.name}: {self._cut_off(request)}")
        self._store(request, reply)
        return reply

    async def ask(self, request: Request, read: Callable[[str], T]) -> T:
        """A reply that `read` accepts. An unusable one is asked for once more, with the reason."""
        if stored := self.stored(request):
            try:
                value = read(stored.text)
                self.context.budget.cached += 1
                return value
            except Unusable:
                pass  # the rules that it was accepted under have changed
        attempt = request
        for _ in range(2):
            reply = await self._call(attempt, None)
            try:
                if reply.ending == "limit":
                    raise Unusable("it was too long and was cut off")
                value = read(reply.text)
                self._store(request, reply)
                return value
            except Unusable as error:
                refusal = str(error)
            *earlier, last = request.messages
            again = (
                f"{last.content}\n\nAn earlier reply to this was refused: {refusal}. Answer again."
            )
            attempt = replace(request, messages=[*earlier, Message(last.role, again)])
        why = (
            self._cut_off(request)
            if reply.ending == "limit"
            else f"{refusal}. Try a stronger model."
        )
        raise NoUsableReply(f"{self.name} gave no usable reply in two tries: {why}")

    async def weigh(self, request: Request, read: Callable[[Mapping[str, float]], T]) -> T:
        """What `read` makes of the first token's log-probabilities. A retry would get the same."""
        stored = self.stored(request)
        reply = stored or await self._call(request, None)
        if not reply.logprobs:
            raise NoUsableReply(f"{self.name} gave no log-probabilities.")
        try:
            value = read(reply.logprobs)
        except Unusable as error:
            raise NoUsableReply(f"{self.name} gave no usable reply: {error}.") from None
        if stored:
            self.context.budget.cached += 1
        else:
            self._store(request, reply)
        return value

    def stored(self, request: Request, enough: Enough | None = None) -> Reply | None:
        key = self._key(request)
        if self.context.config.flags.no_cache and key not in self.context.fresh:
            return None
        found = self.context.cache.get(key)
        reply = Reply(**json.loads(found)) if found else None
        if reply and reply.ending == "early" and not (enough and enough(reply.text)):
            return None
        return reply

    async def estimate(self, requests: Iterable[Request]) -> Estimate:
        """What these calls would take, whether or not their replies are stored."""
        calls = list(requests)
        if self.endpoint.weights or not calls:
            return Estimate(local_calls=len(calls))
        if not (price := await self.context.pool.price(self.endpoint)):
            return Estimate(len(calls), priced=False)
        usual = [
            _cost(price, r.tokens, min(self._limit(r), _TYPICAL_REPLY + r.room // 2)) for r in calls
        ]
        headroom = max(self._worst(price, r) - cost for r, cost in zip(calls, usual, strict=True))
        return Estimate(len(calls), cost=sum(usual), headroom=headroom)

    async def admit(self, request: Request) -> None:
        """Raise if this one call, unless its reply is stored, could pass a cap."""
        self.context.budget.admit(await self.estimate([] if self.stored(request) else [request]))

    def _worst(self, price: Price, request: Request) -> float:
        """A token is at least a byte, so the request's size bounds the input."""
        return _cost(
            price, 4 * request.tokens + len(str(request.schema or "")), self._limit(request)
        )

    def _key(self, request: Request) -> str:
        """Our own token limit is no part of it: a reply that reaches that limit is never stored."""
        shape = json.dumps([request.messages, sorted(request.parameters.items()), request.schema])
        return digest(self.endpoint.identity, shape, request.sample)

    def _store(self, request: Request, reply: Reply) -> None:
        self.context.fresh.add(key := self._key(request))
        self.context.cache.put(key, json.dumps(asdict(reply)))

    def _limit(self, request: Request) -> int:
        return int(
            request.parameters.get("max_tokens") or self._settings.max_reply_tokens + request.room
        )

    def _cut_off(self, request: Request) -> str:
        limit = self._limit(request)
        return f"the reply hit the token limit of {limit:,}. Raise `maxReplyTokens` in your config."

    async def _call(self, request: Request, enough: Enough | None) -> Reply:
        key = self.endpoint.key
        text = "\n".join(message.content for message in request.messages)
        if not self.endpoint.weights and (secret := find_secret(text, key.value if key else None)):
            raise CallFailed(f"Not sent to {self.name}: the text holds {secret}. Take it out.")
        async with self.context.pool.lanes(self.endpoint, self.jobs):
            try:
                reply = await self._with_retries(request, enough)
            except Halted as error:
                self._halted = self._halted or error
                raise self._halted from None
        # No tokenizer makes fewer tokens than there are words, or than a third of Chinese text.
        said = (
            len(text.split()) if text.isascii() else max(len(text.split()), len(words(text)) // 3)
        )
        if said > 1500 and 0 < reply.input_tokens < 0.75 * said:
            raise CallFailed(
                f"{self.name} seems to have cut its input: it was sent {said:,} words and read "
                f"{reply.input_tokens:,} tokens. Raise the server's context length."
            )
        return reply

    async def _with_retries(self, request: Request, enough: Enough | None) -> Reply:
        dialect, retries = self.context.pool.dialect(self.endpoint), 0
        while True:
            body = dialect.body(self.endpoint.model, request, self._limit(request))
            try:
                reply = await self._send(request, body, enough)
                self._failures = 0
                return reply
            except Refused as refusal:
                if change := dialect.learn(body, refusal):
                    self.context.notice(f"{self.name} {change}.")
                    continue
                wait = self._wait_after(refusal, retries)
            retries += 1
            self.context.host.progress(f"{self.name} did not answer; trying again in {wait:.0f} s")
            await asyncio.sleep(wait)

    def _wait_after(self, refusal: Refused, retries: int) -> float:
        """How long to wait before another try. Raises if there is to be none."""
        key, status = self.endpoint.key, refusal.status
        said = excerpt(str(refusal).replace(key.value, "[key]") if key else str(refusal), 240)
        where = f"{self.name} at {origin(self.endpoint.url)}" if self.endpoint.url else self.name
        if status in (401, 403):  # what the server said may hold a part of the key
            fix = (
                f"Check {key.source}."
                if key
                else "Set PROMPTASSAY_API_KEY, or the alias's `apiKeyEnv`."
            )
            raise Halted(f"{where} refused access (HTTP {status}). {fix}")
        if status in (402, 404) or 300 <= status < 400:
            raise Halted(
                f"{where} answered HTTP {status}: {said} "
                "Check the model's name, its address and your account."
            )
        if (refusal.retry_after or 0) > _LONGEST_WAIT:
            raise Halted(
                f"{where} asks for a wait of {refusal.retry_after:,.0f} s. Try again then."
            )
        if self.endpoint.weights and "context" in said:
            raise CallFailed(
                f"The prompt does not fit {self.name}'s {CONTEXT:,} tokens. Use a larger model."
            )
        failure = f"{where} answered HTTP {status}: {said}" if status else f"{where}: {said}."
        if 0 < status < 500 and status not in (408, 409, 429):
            raise Rejected(failure)
        self._failures += 1
        if self._failures >= max(_FAILURES_IN_A_ROW, 3 * self.jobs):
            raise Halted(f"{failure} Try again when the server is well.")
        if retries >= self._settings.retries:
            raise CallFailed(f"{failure} Try again when the server is well.")
        return max(refusal.retry_after or 0, 0.4 * 2.0**retries * random.uniform(1, 1.5))

    async def _send(
        self, request: Request, body: dict[str, object], enough: Enough | None
    ) -> Reply:
        """One try, counted against the caps."""
        if self._halted:
            raise self._halted
        context, budget = self.context, self.context.budget
        await context.permit(self.endpoint)
        backend = context.pool.backend(self.endpoint, self._settings.timeout)
        if isinstance(backend, Embedded):
            await backend.start(context.host.progress)
            budget.local_calls += 1
            reply = replace(await _timed(backend.send(body, enough)), cost=0)
        else:
            price = await context.pool.price(self.endpoint)
            async with budget.charge(self._worst(price, request) if price else None) as charge:
                try:
                    reply = await _timed(backend.send(body, enough))
                except (Refused, Halted) as error:
                    # A call that was answered with an error, or never arrived, is not billed.
                    if isinstance(error, Halted) or error.status:
                        charge.cost = 0
                    raise
                if price and reply.input_tokens:
                    charge.cost = _cost(price, reply.input_tokens, reply.output_tokens)
                    reply = replace(reply, cost=charge.cost)
        budget.input_tokens += reply.input_tokens
        budget.output_tokens += reply.output_tokens
        return reply


async def _timed(call: Awaitable[Reply]) -> Reply:
    started = time.perf_counter()
    reply = await call
    return replace(reply, seconds=time.perf_counter() - started)


def _cost(price: Price, input_tokens: int, output_tokens: int) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1e6
