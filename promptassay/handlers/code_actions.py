"""The patch plan as quick fixes, and the commands as actions. Listing never waits for a model."""

from collections.abc import Iterator

from lsprotocol import types as lsp

from promptassay.handlers.edits import workspace_edit
from promptassay.protocol import commands
from promptassay.protocol.assessment import Patch
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import PromptState
from promptassay.text.lines import line_end, line_start
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span, apply

Kind = lsp.CodeActionKind


def register(server: PromptServer) -> None:
    kinds = [Kind.QuickFix, Kind.RefactorRewrite, Kind.Source]

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=kinds))
    def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        document = server.document(params.text_document.uri)
        if not document or not (state := server.states.get(document.path)):
            return []
        only = [getattr(kind, "value", kind) for kind in params.context.only or []]
        return [
            action
            for action in _actions(server, document, state, params)
            if not only
            or any(f"{Kind(action.kind).value}.".startswith(f"{kind}.") for kind in only)
        ]


def _actions(
    server: PromptServer, document: Document, state: PromptState, params: lsp.CodeActionParams
) -> Iterator[lsp.CodeAction]:
    text, cursor = document.text, document.span(params.range)
    lines = Span(line_start(text, cursor.start), line_end(text, cursor.end))
    findings, patches = state.findings(text), state.patches(text)
    here = [finding for finding, span in findings if span.touches(lines)]

    def command(title: str, kind: Kind, name: str, **more: str) -> lsp.CodeAction:
        return lsp.CodeAction(
            title, kind, command=lsp.Command(title, name, arguments=[{"uri": document.uri, **more}])
        )

    def fix(title: str, chosen: list[Patch]) -> lsp.CodeAction:
        edits, ids = [patch.edit for patch in chosen], {patch.finding_id for patch in chosen}
        state.offer(apply(text, edits), text, title)
        action = lsp.CodeAction(title, Kind.QuickFix, edit=workspace_edit(server, document, edits))
        action.diagnostics = [
            d
            for d in params.context.diagnostics
            if isinstance(d.data, dict) and d.data.get("id") in ids
        ] or None
        return action

    for patch in patches:
        if any(finding.id == patch.finding_id for finding in here) or patch.anchor.touches(lines):
            action = fix(patch.title, [patch])
            action.is_preferred = (patch is patches[0] and patch.trial is not None) or None
            yield action
    together = state.shown.together if state.shown and not state.is_stale(text) else []
    if here and len(together) > 1:
        yield fix(f"Apply all {len(together)} fixes (untested together)", together)
    for finding in here:
        which = f"“{excerpt(finding.message, 70)}”" if len(here) > 1 else "this finding"
        title = f"Iterate on {which}"
        yield command(title, Kind.QuickFix, commands.ITERATE, improvementId=finding.id)
    if findings:
        yield command(
            "Rewrite from evaluation",
            Kind.QuickFix if here else Kind.RefactorRewrite,
            commands.REWRITE,
        )
    yield command("Evaluate this prompt", Kind.Source, commands.EVALUATE)
    yield command("Restore an earlier version", Kind.Source, commands.RESTORE)
