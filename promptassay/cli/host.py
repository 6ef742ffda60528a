"""The terminal as the core's host: a progress bar on long work, and no questions."""

import sys
import time
from typing import TYPE_CHECKING, Self

import click

from promptassay.reports.ink import labelled, paint

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LOG_LINES = 15


class Terminal:
    def __init__(self) -> None:
        self._bar: Progress | None = None
        self._started = self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def progress(self, message: str, fraction: float | None = None) -> None:
        now = time.monotonic()
        if not sys.stderr.isatty():
            if now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
                self._logged = now
                share = f" ({fraction:.0%})" if fraction is not None else ""
                click.echo(paint(f"{message}{share}"), err=True)
        elif self._bar or fraction is None or now - self._started > _QUIET_SECONDS:
            bar = self._bar = self._bar or _start_bar()
            bar.update(bar.task_ids[0], description=paint(message), completed=fraction or 0)

    def clear(self) -> None:
        """Before anything is printed. The next report starts a new bar."""
        if self._bar:
            self._bar.stop()
            self._bar, self._started = None, time.monotonic()

    def say(self, line: str) -> None:
        self.clear()
        click.echo(line, err=True)

    def announce(self, estimate: str) -> None:
        self.say(labelled("estimate", estimate, "cyan"))

    async def consent(self, subject: str, question: str) -> bool | None:
        return None

    async def choose(self, question: str, options: list[str]) -> str | None:
        return None


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (
        SpinnerColumn(),
        BarColumn(24),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task(
        "", total=1.0001
    )  # rich stops its clock at the total, and stages follow each other
    bar.start()
    return bar
