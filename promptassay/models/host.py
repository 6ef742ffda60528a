"""What the editor or the terminal does for the core: show progress, and ask the user."""

from typing import Protocol


class Host(Protocol):
    def progress(self, message: str, fraction: float | None = None) -> None: ...

    async def consent(self, subject: str, question: str) -> bool | None:
        """None if asking is needless, as a command typed at the terminal is its own consent."""

    async def choose(self, question: str, options: list[str]) -> str | None:
        """None if nothing was chosen, or nobody can be asked."""
