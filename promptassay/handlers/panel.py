"""`promptassay.panel`: one view of the editor's panel. Nothing is asked, stored or called."""

import asyncio
from pathlib import Path
from typing import Any

from promptassay.assist.target import quiet_job
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import take_in
from promptassay.handlers.optimize import goal_of
from promptassay.handlers.report import as_earlier, current_report
from promptassay.handlers.runs import prompt_at
from promptassay.models.endpoints import alternatives
from promptassay.protocol.commands import Arguments
from promptassay.reports.file_report import FileReport
from promptassay.reports.panel import Offers, Panel
from promptassay.server.app import PromptServer
from promptassay.server.state import PromptState
from promptassay.workflows.comparing.casting import Wishes
from promptassay.workflows.comparing.lineup import draft, rivals
from promptassay.workflows.engine import Job
from promptassay.workflows.optimize import outlook

_RIVALS_OF_A_KIND = 5


async def command(server: PromptServer, form: Arguments, _: object) -> Any:
    await server.settings_known.wait()
    try:
        return await _view(server, form)
    except AssayError as error:  # as a message, each refresh would repeat it
        return Panel("", form, running=False).message(str(error))


async def _view(server: PromptServer, form: Arguments) -> dict[str, str]:
    workspace = server.workspace_of(path := prompt_at(server, form.uri))
    if not (path in server.states or (server.document(form.uri) and workspace.is_prompt(path))):
        raise AssayError(f"{path.name} is closed, or is no prompt. Open one to see its results.")
    state, subject = await take_in(server, workspace, path)
    panel, text = Panel(workspace.config.relative(path), form, state.running), subject.prompt.text
    job = quiet_job(server.engine, workspace, "command")
    if form.view == "optimize":
        return await _optimize(panel, job, state)
    if form.view == "compare":
        if form.anew or not state.compared:
            return await _compare(panel, job, state)
        then, compared = state.compared
        if compared is not state.assessment:
            report = FileReport(path, assessment=compared if then == text else as_earlier(compared))
            return await asyncio.to_thread(panel.results, report)
    return await _results(server, panel, path, state, text)


async def _results(
    server: PromptServer, panel: Panel, path: Path, state: PromptState, text: str
) -> dict[str, str]:
    if not state.assessment:
        return panel.message(state.obstacle or "No result yet." + " Save it." * (not panel.running))
    report = await current_report(server, path)
    report.error = state.obstacle
    offers = Offers(
        {patch.id: patch.title for patch in state.patches(text)},
        [finding.id for finding, _ in state.findings(text) if finding.code != "regression"],
    )
    return await asyncio.to_thread(panel.results, report, offers)


async def _compare(panel: Panel, job: Job, state: PromptState) -> dict[str, str]:
    subject, form = state.subject, panel.form
    offered = await rivals(job, subject, _RIVALS_OF_A_KIND)
    if not ("against" in form.model_fields_set or subject.suite.slots):
        earlier = [r.slot for r in offered if not r.slot.startswith(("model:", "replica"))]
        form = form.model_copy(update={"against": earlier[:1]})
    chosen = await draft(job, subject, form.others, Wishes(form.mode, form.roles, form.keep_roles))
    dialog = Panel(panel.name, form, panel.running)
    return dialog.compare_dialog(offered, chosen, has_own_slots=bool(subject.suite.slots))


async def _optimize(panel: Panel, job: Job, state: PromptState) -> dict[str, str]:
    prompt = state.subject.prompt
    if state.optimizing:
        return panel.run_card(FileReport(prompt.path, problems=state.problems), state.optimization)
    if (result := state.optimized) and not panel.form.anew:
        usage = result.state.usage
        report = FileReport(prompt.path, optimized=result, usage=usage)
        return await asyncio.to_thread(panel.result_card, report, prompt.text)
    own = job.choice("model", prompt).name
    models = [name for name in alternatives(job.context.config) if name != own]
    return panel.optimize_dialog(models, await outlook(job, state.subject, goal_of(panel.form)))
