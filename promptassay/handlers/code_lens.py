"""The score, above the prompt, and what can be done next."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from promptassay.models.budget import dollars
from promptassay.prompt.formats import is_partial
from promptassay.protocol.commands import DRAFT_TESTS, EVALUATE, REWRITE
from promptassay.server.app import PromptServer
from promptassay.server.state import PromptState
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
    def code_lens(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        document = server.document(params.text_document.uri)
        if (
            not document
            or is_partial(document.path)
            or not (state := server.states.get(document.path))
        ):
            return []
        return [
            lsp.CodeLens(
                document.range(Span(0, 0)),
                lsp.Command(title, command, arguments=[{"uri": document.uri}]),
            )
            for title, command in _lenses(state, document.text)
        ]


def _lenses(state: PromptState, text: str) -> Iterator[tuple[str, str]]:
    assessment = state.assessment
    busy = " · working…" if state.running else ""
    if state.estimate:
        yield f"Evaluate ({state.estimate})", EVALUATE
    elif state.obstacle or (assessment and assessment.errors and assessment.score.overall is None):
        why = state.obstacle or (assessment.errors[0] if assessment else "")
        yield f"Not scored: {excerpt(why, 100)}{busy}", EVALUATE
    elif not assessment:
        yield "Evaluating…" if state.running else "Evaluate", EVALUATE
    else:
        parts = [
            assessment.headline,
            f"score {assessment.score.overall}" if assessment.type == "result" else None,
            assessment.model or assessment.judge,
            dollars(assessment.usage.cost) if assessment.usage and assessment.usage.cost else None,
            "from an earlier run" if state.is_stale(text) else None,
        ]
        yield " · ".join(filter(None, parts)) + busy, EVALUATE
        if assessment.fixes_estimate:
            yield f"Try fixes ({assessment.fixes_estimate})", EVALUATE
        if state.findings(text):
            yield "Rewrite from evaluation", REWRITE
    if not (state.subject.suite.cases or state.subject.problems or state.running):
        yield "Draft tests", DRAFT_TESTS
