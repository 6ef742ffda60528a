"""A model, as workflows use it: replies that are whole, read and stored."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TypeVar

from promptassay.models.budget import Estimate
from promptassay.models.calls import (
    CallFailed,
    Enough,
    NoUsableReply,
    Reply,
    Request,
    Unusable,
)
from promptassay.models.context import Context
from promptassay.models.endpoints import Endpoint
from promptassay.models.replies import as_delivered
from promptassay.models.sender import Sender, cost, worst_cost
from promptassay.models.truncation import filled_context, lost_input
from promptassay.prompt.rendered import Message
from promptassay.protocol.assessment import digest

T = TypeVar("T")

_TYPICAL_REPLY = 200


class Model:
    """Lives for one save or command."""

    def __init__(self, endpoint: Endpoint, context: Context) -> None:
        self.endpoint, self.context = endpoint, context
        self.name = endpoint.name
        self._settings = context.config.user
        self.jobs = 1 if endpoint.weights else context.config.flags.jobs or self._settings.jobs
        self._sender = Sender(endpoint, context, self.jobs)
        self.lanes = context.pool.lanes(endpoint, self.jobs)
        self._drawing = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self._identity, self._read = endpoint.identity, dict[str, Reply]()

    @property
    def is_small(self) -> bool:
        return bool(self.endpoint.weights and self.endpoint.weights.is_small)

    @property
    def has_halted(self) -> bool:
        return self._sender.halted is not None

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
        self._store(request, reply := replace(reply, text=as_delivered(request, reply.text)))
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
        reply = self._read.get(key) or self._from_cache(key)
        if reply and reply.ending == "early" and not (enough and enough(reply.text)):
            return None
        return reply

    def _from_cache(self, key: str) -> Reply | None:
        """Estimates and runs ask for the same replies, and the store is read once for each."""
        if not (found := self.context.cache.get(key)):
            return None
        try:
            self._read[key] = Reply(**json.loads(found))
        except (ValueError, TypeError):
            return None  # damaged; the new reply replaces it
        return self._read[key]

    async def estimate(self, requests: Iterable[Request]) -> Estimate:
        """What these calls would take, whether or not their replies are stored."""
        calls = list(requests)
        if self.endpoint.weights or not calls:
            return Estimate(local_calls=len(calls))
        if not (price := await self.context.pool.price(self.endpoint)):
            return Estimate(len(calls), priced=False)
        usual = [
            cost(price, r.tokens, min(self._limit(r), _TYPICAL_REPLY + r.room // 2)) for r in calls
        ]
        headroom = max(
            worst_cost(price, r, self._limit(r)) - own for r, own in zip(calls, usual, strict=True)
        )
        return Estimate(len(calls), cost=sum(usual), headroom=headroom)

    async def admit(self, request: Request) -> None:
        """Raise if this one call, unless its reply is stored, could pass a cap."""
        self.context.budget.admit(await self.estimate([] if self.stored(request) else [request]))

    def _key(self, request: Request) -> str:
        """Our own token limit is no part of it: a reply that reaches that limit is never stored."""
        shape = json.dumps([request.messages, sorted(request.parameters.items()), request.schema])
        return digest(self._identity, shape, request.sample)

    def _store(self, request: Request, reply: Reply) -> None:
        self.context.fresh.add(key := self._key(request))
        self._read.pop(key, None)
        self.context.cache.put(key, json.dumps(vars(reply)))

    def _limit(self, request: Request) -> int:
        return int(
            request.parameters.get("max_tokens") or self._settings.max_reply_tokens + request.room
        )

    def _cut_off(self, request: Request) -> str:
        limit = self._limit(request)
        return f"the reply hit the token limit of {limit:,}. Raise `maxReplyTokens` in your config."

    async def _call(self, request: Request, enough: Enough | None) -> Reply:
        reply = await self._sender.send(request, limit := self._limit(request), enough)
        if fault := lost_input(request, reply) or filled_context(reply, limit):
            raise CallFailed(f"{self.name} {fault}. Raise the server's context length.")
        return reply
