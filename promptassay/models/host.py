"""What the editor or the terminal does for the core: show progress, and ask the user."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol


class Host(Protocol):
    def progress(self, message: str, fraction: float | None = None) -> None: ...

    def announce(self, estimate: str) -> None:
        """Before the first call of work that is estimated at a cent or more."""

    async def consent(self, subject: str, question: str) -> bool | None:
        """None if asking is needless, as a command typed at the terminal is its own consent."""

    async def choose(self, question: str, options: list[str]) -> str | None:
        """None if nothing was chosen, or nobody can be asked."""


@dataclass(frozen=True)
class Captioned:
    """A host whose progress reports say where in a longer piece of work they belong."""

    host: Host
    caption: Callable[[], str]

    def progress(self, message: str, fraction: float | None = None) -> None:
        self.host.progress(" · ".join(filter(None, [self.caption(), message])), fraction)

    def announce(self, estimate: str) -> None:
        self.host.announce(estimate)

    async def consent(self, subject: str, question: str) -> bool | None:
        return await self.host.consent(subject, question)

    async def choose(self, question: str, options: list[str]) -> str | None:
        return await self.host.choose(question, options)
