"""`promptassay.showResults`: the last result as text. No model is called."""

import asyncio
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter

from promptassay.errors import AssayError
from promptassay.handlers.edits import workspace_edit
from promptassay.handlers.report import current_report
from promptassay.handlers.runs import prompt_at, snapshot
from promptassay.prompt.formats import stem
from promptassay.protocol import commands
from promptassay.protocol.assessment import Finding, Problem
from promptassay.protocol.results import ActionName, ResultLine, Results
from promptassay.reports.file_report import FileReport
from promptassay.reports.marks import Place
from promptassay.reports.results import parts, result_rows, wrapped
from promptassay.reports.terminal import Row
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import drift
from promptassay.store.pages import keep_page
from promptassay.text.prose import excerpt


async def command(server: PromptServer, arguments: commands.Arguments, _: object) -> Any:
    path = prompt_at(server, arguments.uri)
    report = await _report(server, path)
    links = _Links(server, snapshot(server, path))
    rows = list(result_rows(report, server.states[path].optimization))
    lines = [links.line(row) for row in rows[:-1]]  # the last is blank
    results = Results(prompt=links.prompt.uri, lines=lines)
    if not arguments.show:
        return results.wire()
    text = "".join(f"{wrapped(line.parts)}\n" for line in lines)
    file = await asyncio.to_thread(keep_page, "results", stem(path), ".results", text)
    if not server.show(file.as_uri()):
        server.tell(f"The results are in {file}.", lsp.MessageType.Info)
    return results.model_copy(update={"uri": file.as_uri()}).wire()


async def _report(server: PromptServer, path: Path) -> FileReport:
    """Without a result, it says why there is none: a message may have been cut short."""
    try:
        report = await current_report(server, path)
    except AssayError as error:
        if not (state := server.states.get(path)) or state.assessment:
            raise
        report = FileReport(path, problems=state.problems)
        report.notices = [str(error)]
    state = server.states[path]
    report.error = state.obstacle
    report.blame = None if state.blame_is_stale(state.subject.prompt.text) else state.blame
    assessment, optimized = report.assessment, state.optimized
    texts = {state.subject.prompt.text, assessment and assessment.prompt.text}
    if optimized and texts & {optimized.original, optimized.text or optimized.original}:
        report.optimized = optimized
    if state.running or report.error or report.optimized or report.blame:
        report.notices = ["A run is under way."] * state.running
    return report


class _Links:
    """From a row of the report to the texts as they now stand."""

    def __init__(self, server: PromptServer, prompt: Document) -> None:
        self._server, self.prompt, state = server, prompt, server.states[prompt.path]
        self._findings = {finding.id for finding, _ in state.findings(prompt.text)}
        self._patches = state.patches(prompt.text)
        self._problems = {p.id: p for p, _ in state.problems_in(prompt.path, prompt.text)}
        self._documents = {
            path: server.documents.get(path)
            or Document(path.as_uri(), path, source.text, None, server.encoding)
            for path, source in state.sources.items()
        }
        self._converter = get_converter()

    def line(self, row: Row) -> ResultLine:
        wire = self._converter.unstructure
        location = self._location(row.place) if row.place else None
        return ResultLine(
            parts=parts(row.text),
            location=location and wire(location),
            actions={name: wire(action) for name, action in self._actions(row).items()},
        )

    def _location(self, place: Place) -> lsp.Location | None:
        document = self._documents.get(place.source.path)
        span = document and drift(place.source.text, document.text).follow(place.span)
        return lsp.Location(document.uri, document.range(span)) if document and span else None

    def _actions(self, row: Row) -> dict[ActionName, lsp.CodeAction]:
        actions: dict[ActionName, lsp.CodeAction] = {}
        if self._findings:
            actions["rewrite"] = self._action("Rewrite from evaluation", commands.REWRITE)
        if isinstance(row.about, Problem):
            if (problem := self._problems.get(row.about.id)) and (fix := problem.fix):
                edit = workspace_edit(self._server, self.prompt, fix.edits)
                actions["apply"] = lsp.CodeAction(fix.title, edit=edit)
        elif isinstance(finding := row.about, Finding) and finding.id in self._findings:
            if finding.code != "regression":
                title = f"Iterate on “{excerpt(finding.message, 70)}”"
                actions["iterate"] = self._action(title, commands.ITERATE, improvementId=finding.id)
            for patch in self._patches:  # the best first
                if patch.id == row.patch.id if row.patch else finding.id in patch.finding_ids:
                    actions["apply"] = self._action(
                        patch.title, commands.APPLY_PATCH, patchId=patch.id
                    )
                    break
        return actions

    def _action(self, title: str, name: str, **more: str) -> lsp.CodeAction:
        arguments = [{"uri": self.prompt.uri, **more}]
        return lsp.CodeAction(title, command=lsp.Command(title, name, arguments=arguments))
