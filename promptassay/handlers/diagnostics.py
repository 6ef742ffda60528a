"""Diagnostics: what the rules find in a prompt and its tests, and an evaluation's findings."""

import asyncio
import contextlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lsprotocol import types as lsp

from promptassay.config import Config, Role
from promptassay.errors import AssayError
from promptassay.handlers.status import send_statuses
from promptassay.protocol.assessment import Assessment, Finding, Problem, Source
from promptassay.protocol.evaluation import Evidence, Severity
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import PromptState, drift
from promptassay.text.prose import excerpt, printable
from promptassay.text.spans import Span
from promptassay.workflows.check import check, unknown_rules
from promptassay.workflows.workspace import Subject, Workspace

TYPING_PAUSE = 0.03
_RELATED_CASES = 2
_CASES_MARKED = 500
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "info": lsp.DiagnosticSeverity.Information,
    "hint": lsp.DiagnosticSeverity.Hint,
}


def recheck(server: PromptServer, path: Path, *, at_once: bool = False) -> None:
    """Read a file again, as a prompt or as something that prompts use. No model is called."""
    server.start(("check", path), _recheck(server, path, 0 if at_once else TYPING_PAUSE))


def recheck_all(server: PromptServer) -> None:
    for path in {*server.documents, *server.states}:
        recheck(server, path)


async def _recheck(server: PromptServer, path: Path, pause: float) -> None:
    await asyncio.sleep(pause)
    try:
        workspace = server.workspace_of(path)
        prompts = await asyncio.to_thread(workspace.prompts_of, path)
        if path not in prompts and workspace.files.exists(path) and workspace.is_checked(path):
            prompts.append(path)
        if path not in prompts and path in server.states:  # it has stopped being a prompt
            del server.states[path]
            publish(server, path)
        users = [prompt for prompt, state in server.states.items() if state.depends_on(path)]
        for prompt in dict.fromkeys([*prompts, *users]):
            earlier = state.subject if (state := server.states.get(prompt)) else None
            state, now = await take_in(
                server, workspace, prompt, earlier if prompt == path else None
            )
            publish(server, prompt, with_tests=not (earlier and _same_marks(state, earlier, now)))
        for notice in unknown_rules(workspace) if prompts else ():
            server.tell(notice, lsp.MessageType.Warning, once=True)
    except AssayError as error:
        server.tell(str(error), once=True)


def _same_marks(state: PromptState, earlier: Subject, now: Subject) -> bool:
    """On the tests, which may have hundreds."""
    was_stale, is_stale = (state.is_stale(subject.prompt.text) for subject in (earlier, now))
    return earlier.suite is now.suite and was_stale and is_stale


async def take_in(
    server: PromptServer, workspace: Workspace, path: Path, earlier: Subject | None = None
) -> tuple[PromptState, Subject]:
    """Read and check a prompt, and bring back what is stored for this exact text."""

    def read() -> tuple[Subject, list[tuple[Source, Problem]]]:
        subject = workspace.reread(earlier) if earlier else workspace.subject(path)
        return subject, check(workspace, subject)

    subject, problems = await asyncio.to_thread(read)
    prompt, state = subject.prompt, server.states.setdefault(path, PromptState(subject))
    if path in server.documents and server.documents[path].text != prompt.text:
        recheck(server, path)  # a newer reading may already have been overtaken by this one
    state.subject, state.problems, state.dismissed = subject, problems, workspace.config.dismissed
    state.models, state.measured = models_for(workspace.config, subject), False
    if not state.running and not (state.assessment and state.assessment.prompt.text == prompt.text):
        with contextlib.suppress(AssayError):  # a run reports a store that cannot be used
            stored = server.engine.cache.assessment(path, prompt.text)
            if stored and stored.tests == subject.suite.sources:
                state.assessment, state.measured_on = stored, None
    return state, subject


def models_for(config: Config, subject: Subject) -> tuple[str, ...]:
    prompt = subject.prompt
    roles: tuple[Role, ...] = ("model", "judge")
    return tuple(config.choice(role, prompt.path, prompt.header.model).name for role in roles)


def forget_if_closed(server: PromptServer, file: Path) -> None:
    """Once a prompt and its tests are all closed, their marks go. The store keeps the results."""
    for prompt, state in list(server.states.items()):
        if not state.depends_on(file):
            continue
        state.closed = server.documents.keys().isdisjoint(state.sources)
        if not state.closed:
            recheck(server, prompt)
        elif not state.running:
            del server.states[prompt]
            publish(server, prompt)


def publish(server: PromptServer, prompt: Path, *, with_tests: bool = True) -> None:
    """For a prompt, for its tests, and for any file whose marks no longer belong to a prompt."""
    sources = {path: state.sources for path, state in server.states.items()}
    orphans = server.marked.keys() - {file for files in sources.values() for file in files}
    tests = sources.get(prompt, ()) if with_tests else ()
    for path in dict.fromkeys([prompt, *tests, *orphans]):
        states = [server.states[p] for p, files in sources.items() if path in files]
        document = _document(server, path, states)
        marks = (d for state in states if document for d in _diagnostics(server, state, document))
        found = list({_identity(mark): mark for mark in marks}.values())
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


def _identity(mark: lsp.Diagnostic) -> object:
    """Prompts that share a tests file may say the same of it."""
    start, end = mark.range.start, mark.range.end
    return start.line, start.character, end.line, end.character, mark.message


def refresh_lenses(server: PromptServer) -> None:
    async def refresh() -> None:
        await asyncio.sleep(0.1)
        if server.supports("workspace.code_lens.refresh_support"):
            server.workspace_code_lens_refresh(None)
        if server.opts_into("status"):
            send_statuses(server)

    server.start("lenses", refresh())


def _document(server: PromptServer, path: Path, states: list[PromptState]) -> Document | None:
    """The open document, or else the file as it was last read."""
    if path in server.documents:
        return server.documents[path]
    source = next((state.sources[path] for state in states if path in state.sources), None)
    source = source if os.path.exists(path) else None
    return Document(path.as_uri(), path, source.text, None, server.encoding) if source else None


def _diagnostics(
    server: PromptServer, state: PromptState, document: Document
) -> Iterator[lsp.Diagnostic]:
    for problem, span in state.problems_in(document.path, document.text):
        diagnostic = _diagnostic(document, span, problem.severity, problem.code, problem.message)
        diagnostic.data = {"problem": problem.id}
        yield diagnostic
    if not (assessment := state.shown):
        return
    prompt = server.documents.get(assessment.prompt.path, state.subject.source)
    earlier = " (from an earlier run)" if state.is_stale(prompt.text) else ""
    if document.path == assessment.prompt.path:
        for finding, span in state.findings(document.text):
            diagnostic = _diagnostic(
                document, span, finding.severity, finding.code, finding.message + earlier
            )
            diagnostic.related_information = _related(server, state, assessment, finding) or None
            diagnostic.data = {"id": finding.id}
            yield diagnostic
    for index, span in islice(failed_cases(assessment, document), _CASES_MARKED):
        message = _why(assessment.case_evidence(index)) + earlier
        yield _diagnostic(document, span, "warning", "case-failed", message)


def failed_cases(assessment: Assessment, document: Document) -> Iterator[tuple[int, Span]]:
    """The index of each failed case in this file, and where it now stands."""
    for index, (path, _) in enumerate(assessment.case_places):
        is_here = path == document.path and assessment.cases[index].status == "fail"
        if is_here and (span := _place(assessment, index, document)):
            yield index, span


def _place(assessment: Assessment, index: int, document: Document) -> Span | None:
    source, span = assessment.place(index)
    return drift(source.text, document.text).follow(span) if source.path == document.path else None


def _why(case: Evidence) -> str:
    return printable(f"{case.case} got “{excerpt(case.actual or '', 80)}”: {case.reason}")


def _related(
    server: PromptServer, state: PromptState, assessment: Assessment, finding: Finding
) -> list[lsp.DiagnosticRelatedInformation]:
    related = []
    for index in list(finding.reasons)[:_RELATED_CASES]:
        tests = _document(server, assessment.case_places[index][0], [state])
        if tests and (span := _place(assessment, index, tests)):
            message = _why(assessment.case_evidence(index, finding.reasons[index]))
            location = lsp.Location(tests.uri, tests.range(span))
            related.append(lsp.DiagnosticRelatedInformation(location, message))
    return related


def _diagnostic(
    document: Document, span: Span, severity: Severity, code: str, message: str
) -> lsp.Diagnostic:
    return lsp.Diagnostic(
        document.range(span), printable(message), _SEVERITIES[severity], code, source="promptassay"
    )
