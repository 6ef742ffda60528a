"""Above the prompt: its score, what can be done next, and the size and cost of a call."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from lsprotocol import types as lsp

from promptassay.assist.preview import bare_size, typical_call
from promptassay.assist.target import quiet_job
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import refresh_lenses
from promptassay.handlers.status import headline
from promptassay.prompt.formats import is_partial
from promptassay.protocol.commands import COMPARE, DRAFT_TESTS, EVALUATE, PREVIEW, REWRITE
from promptassay.server.app import PromptServer
from promptassay.server.state import PromptState
from promptassay.text.spans import Span

_TYPING_PAUSE = 0.2


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
    def code_lens(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        document = server.document(params.text_document.uri)
        if (
            not document
            or is_partial(document.path)
            or document.uri in server.untitled
            or not (state := server.states.get(document.path))
        ):
            return []
        if not (state.measuring or state.measured):
            state.measuring = True
            server.start(("measure", document.path), _measure(server, state))
        return [
            lsp.CodeLens(
                document.range(Span(0, 0)),
                lsp.Command(title, command, arguments=[{"uri": document.uri}]),
            )
            for title, command in _lenses(state, document.text)
        ]


async def _measure(server: PromptServer, state: PromptState) -> None:
    """Rendering and prices can be slow. It is never cancelled, so that renderings do not queue."""
    try:
        await asyncio.sleep(_TYPING_PAUSE if state.call else 0)
        subject, before, state.measured = state.subject, state.call, True
        if not (before and subject.prompt.problems):  # half a tag would make the figure jump
            with suppress(AssayError):  # a check reports invalid settings
                job = quiet_job(server.engine, server.workspace_of(subject.prompt.path))
                state.call = await typical_call(job, subject)
    finally:
        state.measuring = False
    if state.call != before or not state.measured:
        refresh_lenses(server)


def _lenses(state: PromptState, text: str) -> Iterator[tuple[str, str]]:
    assessment = state.assessment
    yield headline(state, text), "" if state.optimization else EVALUATE
    if assessment and not (state.optimization or state.why_not_scored):
        if assessment.fixes_estimate:
            yield f"Try fixes ({assessment.fixes_estimate})", EVALUATE
        if state.findings(text):
            yield "Rewrite from evaluation", REWRITE
    if not (state.subject.suite.cases or state.subject.problems or state.running):
        yield "Draft tests", DRAFT_TESTS
    if assessment and assessment.cases and state.subject.suite.cases and not state.running:
        yield "Compare", COMPARE
    if state.subject.prompt.template:
        yield state.call or bare_size(state.subject.prompt), PREVIEW
