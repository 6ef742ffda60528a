"""The editor as the core's host: a cancellable progress report, and questions as messages."""

import asyncio
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from lsprotocol import types as lsp

from promptassay.server.app import PromptServer
from promptassay.server.questions import as_message

_SECONDS_BETWEEN_REPORTS = 0.1


class EditorHost:
    """Used as a context manager around the work. Cancelling the progress cancels that work."""

    def __init__(
        self,
        server: PromptServer,
        root: Path,
        title: str,
        token: lsp.ProgressToken | None,
        *,
        on_save: bool,
        on_waiting: Callable[[int], None],
    ) -> None:
        """`on_waiting` gets 1 as a question is asked, and -1 as it is answered."""
        self._on_waiting, self._waiting = on_waiting, 0
        self._server, self._root, self._title, self._on_save = server, root, title, on_save
        self._token, self._task = token, asyncio.current_task()
        self._begun = self._ended = False
        self._latest: tuple[str | None, int | None] = (None, None)
        self._due, self._estimate = 0.0, ""

    def __enter__(self) -> Self:
        if self._token is not None:
            self._begin()
        elif self._server.supports("window.work_done_progress"):
            self._token = str(uuid.uuid4())
            created = self._server.window_work_done_progress_create(
                lsp.WorkDoneProgressCreateParams(self._token)
            )
            created.add_done_callback(self._on_created)
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._end()

    def progress(self, message: str, fraction: float | None = None) -> None:
        message = "Waiting for your answer" if self._waiting else message
        message = " · ".join(filter(None, [message, self._estimate]))
        self._latest = (as_message(message), None if fraction is None else int(fraction * 100))
        if (
            self._begun
            and self._token is not None
            and (not fraction or time.monotonic() >= self._due)
        ):
            self._due = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            self._server.work_done_progress.report(
                self._token,
                lsp.WorkDoneProgressReport(
                    cancellable=True, message=self._latest[0], percentage=self._latest[1]
                ),
            )

    def announce(self, estimate: str) -> None:
        shown, self._estimate = self._latest[0] or "", f"estimate: {estimate}"
        self.progress(shown)

    async def consent(self, subject: str, question: str) -> bool | None:
        return await self._ask(subject, question, ["Allow", "Not now"], shared=True) == "Allow"

    async def choose(self, question: str, options: list[str]) -> str | None:
        return await self._ask(question, question, options, shared=self._on_save)

    async def _ask(
        self, subject: str, question: str, options: list[str], *, shared: bool
    ) -> str | None:
        """After a no, saves stop asking. A command asks again."""
        if self._on_save and (self._root, subject) in self._server.declined:
            return None
        self._wait(1)
        try:
            place = self._root if shared else None
            answer = await self._server.questions.ask(question, options, place)
        finally:
            self._wait(-1)
        if answer in (None, "Not now"):
            self._server.declined.add((self._root, subject))
        return answer

    def _wait(self, step: int) -> None:
        self._waiting += step
        self._on_waiting(step)
        self.progress("")

    def _on_created(self, created: Future[Any]) -> None:
        if not created.cancelled() and not created.exception():
            self._begin()
            if self._ended:
                self._end()

    def _begin(self) -> None:
        assert self._token is not None
        progress, (message, percentage) = self._server.work_done_progress, self._latest
        begin = lsp.WorkDoneProgressBegin(
            as_message(self._title), cancellable=True, message=message, percentage=percentage or 0
        )
        progress.begin(self._token, begin)
        progress.tokens[self._token].add_done_callback(
            lambda _: self._ended or not self._task or self._task.cancel()
        )
        self._begun = True

    def _end(self) -> None:
        if self._begun and self._token is not None:
            self._begun = False
            self._server.work_done_progress.end(self._token, lsp.WorkDoneProgressEnd())
