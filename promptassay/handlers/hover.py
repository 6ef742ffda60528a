"""The evidence behind a finding or a failed case."""

import re

from lsprotocol import types as lsp

from promptassay.handlers.diagnostics import failed_cases
from promptassay.protocol.assessment import Assessment, Finding
from promptassay.protocol.evaluation import Evidence
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.text.prose import count, excerpt
from promptassay.text.spans import Span

_CASES_SHOWN = 3
_VALUE_LENGTH = 400


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        if not (document := server.document(params.text_document.uri)):
            return None
        at = document.offset(params.position)
        found = _evidence(server, document, Span(at, at))
        if not found:
            return None
        text = "\n\n".join(text for text, _ in found)
        formats = server.supports("text_document.hover.content_format") or []
        if lsp.MarkupKind.Markdown not in formats:
            return lsp.Hover(
                lsp.MarkupContent(lsp.MarkupKind.PlainText, text), document.range(found[0][1])
            )
        # Replies are anyone's text. In a longer fence than they hold, they stay text.
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        markdown = lsp.MarkupContent(lsp.MarkupKind.Markdown, f"{fence}text\n{text}\n{fence}")
        return lsp.Hover(markdown, document.range(found[0][1]))


def _evidence(server: PromptServer, document: Document, cursor: Span) -> list[tuple[str, Span]]:
    found = []
    for path, state in server.states.items():
        if not (assessment := state.shown):
            continue
        if path == document.path:
            here = [(f, span) for f, span in state.findings(document.text) if span.touches(cursor)]
            found += [(_finding(assessment, finding), span) for finding, span in here]
        cases = [
            (i, span) for i, span in failed_cases(assessment, document) if span.touches(cursor)
        ]
        found += [(_case(assessment.case_evidence(index)), span) for index, span in cases]
    return found


def _finding(assessment: Assessment, finding: Finding) -> str:
    if finding.opinion:
        caveat = f"This is the opinion of {assessment.judge}; no case was run."
        return f"{finding.message}\n\n{finding.opinion}\n{caveat}"
    parts = [
        f"On {assessment.model}: {finding.message}",
        *map(_case, assessment.evidence(finding, _CASES_SHOWN)),
    ]
    if (more := len(finding.reasons) - _CASES_SHOWN) > 0:
        parts.append(f"and {count(more, 'more case')}")
    return "\n\n".join(parts)


def _case(case: Evidence) -> str:
    facts = (
        f"  {label:<8}  {excerpt(value, _VALUE_LENGTH)}" for label, value in case.facts.items()
    )
    return "\n".join([case.case or "", *facts])
