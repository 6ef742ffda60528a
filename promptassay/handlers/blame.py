"""`promptassay.blame`."""

from typing import Any

from lsprotocol import types as lsp

from promptassay.handlers.runs import prompt_at, running
from promptassay.protocol.commands import Arguments
from promptassay.server.app import PromptServer
from promptassay.text.spans import Span
from promptassay.workflows.blame import Blaming


async def command(
    server: PromptServer, arguments: Arguments, token: lsp.ProgressToken | None
) -> Any:
    async with running(server, prompt_at(server, arguments.uri), "Blaming", token) as run:
        document, within = run.document, None
        if given := arguments.range:
            ends = (document.lines.offset(p.line, p.character) for p in (given.start, given.end))
            within = Span(*sorted(ends))
        blaming = await Blaming.set_up(run.job, run.subject, arguments.focus or None, within)
        if arguments.dry_run:
            return {"estimate": str(await blaming.estimate())}
        run.state.blame = blame = await blaming.run()
    if server.supports("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    kind = lsp.MessageType.Warning if blame.errors else lsp.MessageType.Info
    server.tell(" ".join([blame.summary, *blame.errors[:1]]), kind)
    return {"summary": blame.summary, "blame": [e.on(document.lines) for e in blame.instructions]}
