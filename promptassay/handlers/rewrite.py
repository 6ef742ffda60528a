"""`promptassay.rewriteFromEvaluation` and `promptassay.iterate`."""

from functools import partial
from typing import Any

from lsprotocol import types as lsp

from promptassay.errors import AssayError
from promptassay.handlers.edits import no_change, propose
from promptassay.handlers.runs import prompt_at, running
from promptassay.protocol.assessment import Assessment
from promptassay.protocol.commands import Arguments
from promptassay.reports.terminal import spend
from promptassay.server.app import PromptServer
from promptassay.text.prose import excerpt
from promptassay.workflows.rewrite import rewrite


async def command(
    server: PromptServer,
    arguments: Arguments,
    token: lsp.ProgressToken | None,
    *,
    one_improvement: bool = False,
) -> Any:
    try:
        async with running(server, prompt_at(server, arguments.uri), "Rewriting", token) as run:
            last = run.state.assessment
            current = last and not (arguments.focus or run.state.is_stale(run.document.text))
            if last and current and last.type == "compare":
                assessment = last
            else:
                focus = arguments.focus or (last.focus if last else None)
                assessment = await run.evaluate(focus, reuse=True)
            only = (
                (arguments.improvement_id or await _pick(server, assessment))
                if one_improvement
                else None
            )
            result = await rewrite(run.job, run.subject, assessment, only)
    except AssayError as error:
        return no_change(server, str(error), lsp.MessageType.Error)
    usage = run.job.context.budget.usage
    summary = result.summary + f" It took {spend(usage)}." * bool(usage.cost)
    if not (result.draft and result.version and result.draft.acceptable):
        kind = lsp.MessageType.Warning if result.draft else lsp.MessageType.Info
        return no_change(server, summary, kind, result.version)
    return await propose(
        server, run.document, result.draft.text, result.version, summary, apply=arguments.apply
    )


iterate = partial(command, one_improvement=True)


async def _pick(server: PromptServer, assessment: Assessment) -> str | None:
    options = {
        f"{n}. {excerpt(f.message, 60)}": f.id for n, f in enumerate(assessment.findings[:5], 1)
    }
    if len(options) < 2:
        return next(iter(options.values()), None)
    if answer := await server.questions.ask("Iterate on which improvement?", list(options)):
        return options[answer]
    raise AssayError("No improvement was chosen, so nothing was rewritten.")
