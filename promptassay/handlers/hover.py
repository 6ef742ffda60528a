"""What stands at the cursor, the evidence behind a finding there, and the page of its rule."""

import re
from collections.abc import Iterator

from lsprotocol import types as lsp

from promptassay.assist.hover import explain, rule_page
from promptassay.assist.results import Note
from promptassay.assist.target import quiet_job
from promptassay.handlers.diagnostics import failed_cases
from promptassay.handlers.reading import read
from promptassay.protocol.assessment import Assessment, Finding
from promptassay.protocol.evaluation import Evidence
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.text.prose import count, excerpt, printable
from promptassay.text.spans import Span

_CASES_SHOWN = 3
_VALUE_LENGTH = 400


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_HOVER)
    async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
        if not (document := server.document(params.text_document.uri)):
            return None
        at = document.offset(params.position)
        notes = [
            *_evidence(server, document, Span(at, at)),
            *_pages(server, document, Span(at, at)),
        ]
        if found := await read(server, document):
            workspace, subject = found
            own = await explain(quiet_job(server.engine, workspace), subject, at)
            notes = [own, *notes] if own else notes
        if not notes:
            return None
        formats = server.supports("text_document.hover.content_format") or []
        if lsp.MarkupKind.Markdown in formats:
            kind, texts = lsp.MarkupKind.Markdown, [_markdown(note) for note in notes]
        else:
            kind, texts = lsp.MarkupKind.PlainText, [note.text for note in notes]
        content = lsp.MarkupContent(kind, printable("\n\n".join(dict.fromkeys(texts))))
        return lsp.Hover(content, document.range(notes[0].span))


def _markdown(note: Note) -> str:
    if note.markdown:
        return note.text
    # Files and replies are anyone's text. In a longer fence than they hold, they stay text.
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", note.text))])
    return f"{fence}text\n{note.text}\n{fence}"


def _pages(server: PromptServer, document: Document, cursor: Span) -> Iterator[Note]:
    for state in server.states.values():
        for problem, span in state.problems_in(document.path, document.text):
            if span.touches(cursor) and (page := rule_page(problem, span)):
                yield page


def _evidence(server: PromptServer, document: Document, cursor: Span) -> Iterator[Note]:
    for path, state in server.states.items():
        for entry, span in state.blamed(document.text) if path == document.path else ():
            if span.touches(cursor) and not state.blame_is_stale(document.text):
                yield Note(span, f"{entry.label.capitalize()}.\n{entry.details}".strip())
        if not (assessment := state.shown):
            continue
        for finding, span in state.findings(document.text) if path == document.path else ():
            if span.touches(cursor):
                yield Note(span, _finding(assessment, finding))
        for index, span in failed_cases(assessment, document):
            if span.touches(cursor):
                yield Note(span, _case(assessment.case_evidence(index)))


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
