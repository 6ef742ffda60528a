"""What all the models of one save or command share."""

import asyncio
from dataclasses import dataclass, field

from promptassay.config import Config
from promptassay.models.budget import Budget
from promptassay.models.calls import Halted
from promptassay.models.endpoints import Endpoint
from promptassay.models.host import Host
from promptassay.models.pool import Pool
from promptassay.store.cache import Cache
from promptassay.store.history import History


@dataclass
class Context:
    config: Config
    host: Host
    budget: Budget
    pool: Pool
    cache: Cache
    history: History
    notices: list[str] = field(default_factory=list)
    fresh: set[str] = field(default_factory=set)
    """Keys of the replies that were received in this run."""
    _announced: bool = False
    _allowed: dict[str, bool] = field(default_factory=dict)
    _asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def was_declined(self) -> bool:
        return not all(self._allowed.values())

    def notice(self, message: str) -> None:
        if message not in self.notices:
            self.notices.append(message)

    async def permit(self, endpoint: Endpoint) -> None:
        """Ask before a download, and before a workspace's text first leaves this machine."""
        estimate = self.budget.in_all or self.budget.expected
        if estimate.cost >= 0.01 and not self._announced:
            self._announced = True
            self.host.announce(str(estimate))
        if endpoint.weights and not endpoint.weights.file.exists():
            subject = f"download {endpoint.weights.download}"
            question = (
                f"The model `{endpoint.name}` runs on this machine. May promptassay {subject}?"
            )
        elif endpoint.remote_origin:
            subject = f"send text to {endpoint.remote_origin}"
            place = f" at {endpoint.remote_origin}" * (endpoint.kind != "editor")
            question = (
                f"May promptassay send prompts and test cases from {self.config.root.name} to "
                f"{endpoint.name}{place}? This run takes {estimate}."
            )
        else:
            return
        async with self._asking:
            if subject not in self._allowed:
                self._allowed[subject] = await self._ask(subject, question)
        if not self._allowed[subject]:
            raise Halted(
                f"You have not allowed promptassay to {subject}. "
                "Run Evaluate to be asked again, or choose another model."
            )

    async def _ask(self, subject: str, question: str) -> bool:
        if self.history.answer(self.config.root, subject):
            return True
        answer = await self.host.consent(subject, question)
        if answer:
            self.history.remember(self.config.root, subject, "yes")
        return answer is not False
