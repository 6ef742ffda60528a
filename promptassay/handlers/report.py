"""`promptassay.showReport`: the last result as a page. No model is called."""

import asyncio
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import take_in
from promptassay.handlers.runs import prompt_at
from promptassay.prompt.formats import stem
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.commands import Arguments
from promptassay.reports.file_report import FileReport
from promptassay.reports.formats import document
from promptassay.server.app import PromptServer
from promptassay.store.pages import keep_page
from promptassay.workflows.check import check
from promptassay.workflows.versions import list_versions


def as_earlier(assessment: Assessment) -> Assessment:
    return assessment.model_copy(update={"summary": f"From an earlier run: {assessment.summary}"})


async def current_report(server: PromptServer, path: Path) -> FileReport:
    """Of the last result, for the text as it was then. Raises if there is none."""
    await server.settings_known.wait()
    state, subject = await take_in(server, server.workspace_of(path), path)
    if not (assessment := state.assessment):
        raise AssayError(f"{path.name} has no result yet. Save it, or run Evaluate.")
    kept = [finding for finding in assessment.findings if finding.id not in state.dismissed]
    assessment = assessment.model_copy(update={"findings": kept})
    report = FileReport(path, assessment=assessment, usage=assessment.usage)
    report.problems = state.problems
    if state.is_stale(subject.prompt.text):
        report.assessment = as_earlier(assessment)
        then = subject.version(assessment.prompt.text)
        report.problems = await asyncio.to_thread(check, server.workspace_of(path), then)
    report.versions = list_versions(server.engine.history, assessment.prompt)
    return report


async def command(server: PromptServer, arguments: Arguments, _: object) -> Any:
    report = await current_report(server, prompt_at(server, arguments.uri))
    page = await asyncio.to_thread(document, "html", [report])
    file = await asyncio.to_thread(keep_page, "reports", stem(report.path), ".html", page)
    if arguments.show and not server.show(file.as_uri(), external=True):
        server.tell(f"The report is in {file}.", lsp.MessageType.Info)
    return {"uri": file.as_uri()}
