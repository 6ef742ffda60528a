"""Diagnostics: the problems in a prompt and its tests file, and the last evaluation's findings."""

import asyncio
import contextlib
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.prompt.cases.load import prompts_beside, tests_beside
from promptassay.protocol.assessment import Assessment, Finding, Source
from promptassay.protocol.evaluation import Evidence, Severity
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import PromptState, drift
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span
from promptassay.workflows.workspace import Subject

_TYPING_PAUSE = 0.03
_RELATED_CASES = 2
_CASES_MARKED = 500
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
    "hint": lsp.DiagnosticSeverity.Hint,
}


def recheck(server: PromptServer, path: Path, *, at_once: bool = False) -> None:
    """Read a file again, as a prompt or as a prompt's tests. No model is called."""
    server.start(("check", path), _recheck(server, path, 0 if at_once else _TYPING_PAUSE))


async def _recheck(server: PromptServer, path: Path, pause: float) -> None:
    await asyncio.sleep(pause)
    try:
        workspace = server.workspace_of(path)
        prompts = workspace.prompts_of(path)
        for prompt in prompts:
            take_in(server, await asyncio.to_thread(workspace.subject, prompt))
            publish(server, prompt)
    except AssayError as error:
        server.tell(str(error), once=True)
        return
    if not prompts and path in server.states:  # it has stopped being a prompt
        del server.states[path]
        publish(server, path)


def take_in(server: PromptServer, subject: Subject) -> PromptState:
    """Note a prompt's problems, and bring back what is stored for this exact text."""
    prompt, tests = subject.prompt, subject.suite.source
    state = server.states.setdefault(prompt.path, PromptState())
    state.problems = subject.problems
    if not state.running and not (state.assessment and state.assessment.prompt.text == prompt.text):
        with contextlib.suppress(AssayError):  # a run reports a store that cannot be used
            stored = server.engine.cache.assessment(prompt.path, prompt.text)
            state.assessment = stored if stored and stored.tests == tests else state.assessment
    state.tests = tests
    return state


def forget_if_closed(server: PromptServer, file: Path) -> None:
    """Once a prompt and its tests are both closed, their marks go. The store keeps the results."""
    for prompt in prompts_beside(file) or [file]:
        if not (state := server.states.get(prompt)):
            continue
        state.closed = not any(path in server.documents for path in (prompt, *tests_beside(prompt)))
        if not state.closed:
            recheck(server, prompt)
        elif not state.running:
            del server.states[prompt]
            publish(server, prompt)


def publish(server: PromptServer, prompt: Path) -> None:
    """For a prompt and for its tests file."""
    for path in (prompt, *tests_beside(prompt)):
        states = [server.states[p] for p in prompts_beside(path) or [path] if p in server.states]
        document = _document(server, path, states)
        found = (
            [d for state in states for d in _diagnostics(server, state, document)]
            if document
            else []
        )
        uri = (
            document.uri
            if document and (document.version is not None or path not in server.marked)
            else server.marked.get(path)
        )
        if uri and (found or path in server.marked or path in server.documents):
            version = document.version if document else None
            server.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(uri, found, version)
            )
        if found and uri:
            server.marked[path] = uri
        else:
            server.marked.pop(path, None)
    refresh_lenses(server)


def refresh_lenses(server: PromptServer) -> None:
    async def refresh() -> None:
        await asyncio.sleep(0.1)
        server.workspace_code_lens_refresh(None)

    if server.supports("workspace.code_lens.refresh_support"):
        server.start("lenses", refresh())


def _document(server: PromptServer, path: Path, states: list[PromptState]) -> Document | None:
    """The open document, or else the file as it was last read."""
    if path in server.documents:
        return server.documents[path]
    known = [
        s
        for state in states
        for s in (state.tests, *(s for s, _ in state.problems), state.shown and state.shown.prompt)
    ]
    source = next((source for source in known if source and source.path == path), None)
    return Document(path.as_uri(), path, source.text, None, server.encoding) if source else None


def _diagnostics(
    server: PromptServer, state: PromptState, document: Document
) -> Iterator[lsp.Diagnostic]:
    for source, problem in state.problems:
        if source.path == document.path and (
            span := drift(source.text, document.text).follow(problem.span)
        ):
            yield _diagnostic(document, span, problem.severity, problem.code, problem.message)
    if not (assessment := state.shown):
        return
    prompt = server.documents.get(assessment.prompt.path, assessment.prompt)
    earlier = " (from an earlier run)" if state.is_stale(prompt.text) else ""
    if document.path == assessment.prompt.path:
        for finding, span in state.findings(document.text):
            diagnostic = _diagnostic(
                document, span, finding.severity, finding.code, finding.message + earlier
            )
            diagnostic.related_information = _related(server, state, assessment, finding) or None
            diagnostic.data = {"id": finding.id}
            yield diagnostic
    elif assessment.tests and document.path == assessment.tests.path:
        for index, span in failed_cases(assessment, document)[:_CASES_MARKED]:
            yield _diagnostic(
                document,
                span,
                "warning",
                "case-failed",
                _why(assessment.case_evidence(index)) + earlier,
            )


def failed_cases(assessment: Assessment, tests: Document | Source) -> list[tuple[int, Span]]:
    """The index of each failed case, and where it now stands in its file."""
    assert assessment.tests
    moved = drift(assessment.tests.text, tests.text)
    failed = (index for index, case in enumerate(assessment.cases) if case.status == "fail")
    return [
        (index, span) for index in failed if (span := moved.follow(assessment.case_spans[index]))
    ]


def _why(case: Evidence) -> str:
    return f"{case.case} got “{excerpt(case.actual or '', 80)}”: {case.reason}"


def _related(
    server: PromptServer, state: PromptState, assessment: Assessment, finding: Finding
) -> list[lsp.DiagnosticRelatedInformation]:
    tests = assessment.tests and _document(server, assessment.tests.path, [state])
    if not (assessment.tests and tests):
        return []
    moved, related = drift(assessment.tests.text, tests.text), []
    for index in list(finding.reasons)[:_RELATED_CASES]:
        if span := moved.follow(assessment.case_spans[index]):
            message = _why(assessment.case_evidence(index, finding.reasons[index]))
            related.append(
                lsp.DiagnosticRelatedInformation(
                    lsp.Location(tests.uri, tests.range(span)), message
                )
            )
    return related


def _diagnostic(
    document: Document, span: Span, severity: Severity, code: str, message: str
) -> lsp.Diagnostic:
    return lsp.Diagnostic(
        document.range(span), message, _SEVERITIES[severity], code, source="promptassay"
    )
