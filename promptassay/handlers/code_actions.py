"""Fixes as quick fixes, and the commands as actions. Listing never waits for a model."""

from collections.abc import Collection, Iterator, Sequence

from lsprotocol import types as lsp

from promptassay.assist.preview import case_at
from promptassay.handlers.answers import menu
from promptassay.handlers.edits import workspace_edit
from promptassay.handlers.status import headline
from promptassay.prompt.formats import is_partial
from promptassay.protocol import commands
from promptassay.protocol.assessment import Patch
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import PromptState, drift
from promptassay.text.diff import diff
from promptassay.text.lines import line_end, line_start
from promptassay.text.prose import count, excerpt
from promptassay.text.spans import Edit, Span, apply
from promptassay.workflows.check import safely_fixed

Kind = lsp.CodeActionKind


def register(server: PromptServer) -> None:
    kinds = [Kind.QuickFix, Kind.RefactorRewrite, Kind.Source, Kind.SourceFixAll]

    @server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(code_action_kinds=kinds))
    def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        document = server.document(params.text_document.uri)
        if not document:
            return []
        if server.questions.in_menu and not params.context.only:
            return list(menu(server, document.uri))
        state = server.states.get(document.path)
        actions = list(_Actions(server, document, state, params).all()) if state else []
        actions += _case_previews(server, document, document.offset(params.range.start))
        only = [getattr(kind, "value", kind) for kind in params.context.only or []]
        return [
            action
            for action in actions
            if not only
            or any(f"{Kind(action.kind).value}.".startswith(f"{kind}.") for kind in only)
        ]


def _case_previews(server: PromptServer, document: Document, at: int) -> Iterator[lsp.CodeAction]:
    """For each prompt that has a case here."""
    users = {path: s.subject.suite for path, s in server.states.items() if s.subject.suite.cases}
    sources = {p: s for p, suite in users.items() for s in suite.sources if s.path == document.path}
    for prompt, source in sources.items():
        line = Span(line_start(document.text, at), line_end(document.text, at))
        read = (
            line if source.text == document.text else drift(document.text, source.text).follow(line)
        )
        if read and (number := case_at(users[prompt], source, read.start)):
            title = f"Preview “{excerpt(users[prompt].cases[number - 1].name, 60)}”"
            title += f" with {prompt.name}" * (len(sources) > 1)
            uri = server.documents[prompt].uri if prompt in server.documents else prompt.as_uri()
            command = lsp.Command(title, commands.PREVIEW, arguments=[{"uri": uri, "case": number}])
            yield lsp.CodeAction(title, Kind.Source, command=command)


class _Actions:
    def __init__(
        self,
        server: PromptServer,
        document: Document,
        state: PromptState,
        params: lsp.CodeActionParams,
    ) -> None:
        self._server, self._document, self._state = server, document, state
        self._diagnostics = params.context.diagnostics
        text, cursor = document.text, document.span(params.range)
        self._lines = Span(line_start(text, cursor.start), line_end(text, cursor.end))

    def all(self) -> Iterator[lsp.CodeAction]:
        document, state = self._document, self._state
        problems = state.problems_in(document.path, document.text)
        findings = state.findings(document.text)
        faults = [problem for problem, span in problems if span.touches(self._lines)]
        here = [finding for finding, span in findings if span.touches(self._lines)]
        for problem in faults:
            if problem.fix:
                action = self._edit(problem.fix.title, problem.fix.edits, [problem.id])
                action.is_preferred = problem.fix.safe or None
                yield action
        yield from self._patches({finding.id for finding in here})

        def which(message: str, others: int) -> str:
            return f"“{excerpt(message, 70)}”" if others > 1 else "this finding"

        for finding in (finding for finding in here if finding.code != "regression"):
            title = f"Iterate on {which(finding.message, len(here))}"
            yield self._command(title, Kind.QuickFix, commands.ITERATE, improvementId=finding.id)
        if findings:
            kind = Kind.QuickFix if here else Kind.RefactorRewrite
            yield self._command("Rewrite from evaluation", kind, commands.REWRITE)
        marks = {p.id: p.message for p in faults} | {f.id: f.message for f in here}
        for own_id, message in () if document.uri in self._server.untitled else marks.items():
            title = f"Dismiss {which(message, len(marks))}"
            yield self._command(title, Kind.QuickFix, commands.DISMISS, improvementId=own_id)

        fixed, taken = safely_fixed(document.text, [problem for problem, _ in problems])
        if taken:
            title = f"Apply {count(taken, 'safe fix', 'safe fixes')}"
            yield self._edit(title, diff(document.text, fixed), (), Kind.SourceFixAll)
        if not (is_partial(document.path) or document.uri in self._server.untitled):
            if state.running:
                yield self._command("Cancel the run", Kind.Source, commands.CANCEL)
            scored = state.assessment or state.obstacle or state.optimization
            if scored or state.optimized or state.blame:
                standing = f": {excerpt(headline(state, document.text), 60)}" * bool(scored)
                title = f"Show the results{standing}"
                yield self._command(title, Kind.Source, commands.SHOW_RESULTS)
            yield self._command("Evaluate this prompt", Kind.Source, commands.EVALUATE)
            yield self._command("Preview the messages", Kind.Source, commands.PREVIEW)
            if not state.subject.suite.cases:
                yield self._command("Draft tests", Kind.Source, commands.DRAFT_TESTS)
            if state.subject.suite.cases and state.subject.suite.modality == "text":
                yield self._command("Optimise this prompt", Kind.Source, commands.OPTIMIZE)
                title = "Shorten this prompt at equal quality"
                yield self._command(title, Kind.Source, commands.OPTIMIZE, shorten=True)
                title = "Blame: which cases depend on each instruction"
                yield self._command(title, Kind.Source, commands.BLAME)
            if state.subject.suite.cases or state.subject.suite.modality != "text":
                yield self._command("Compare with…", Kind.Source, commands.COMPARE)
            if state.assessment:
                yield self._command("Show the report", Kind.Source, commands.SHOW_REPORT)
            yield self._command("Restore an earlier version", Kind.Source, commands.RESTORE)

    def _patches(self, here: set[str]) -> Iterator[lsp.CodeAction]:
        state, text = self._state, self._document.text

        def fix(title: str, chosen: list[Patch]) -> lsp.CodeAction:
            edits = [patch.edit for patch in chosen]
            state.offer(apply(text, edits), text, title)
            return self._edit(title, edits, {id_ for patch in chosen for id_ in patch.finding_ids})

        patches = state.patches(text)
        for patch in patches:
            if patch.finding_ids & here or patch.anchor.touches(self._lines):
                action = fix(patch.title, [patch])
                action.is_preferred = (patch is patches[0] and patch.trial is not None) or None
                yield action
        for entry, span in () if state.blame_is_stale(text) else state.blamed(text):
            if entry.removal and span.touches(self._lines):
                yield fix(entry.removal.title, [entry.removal])
        together = state.shown.together if state.shown and not state.is_stale(text) else []
        together = [patch for patch in together if patch in patches]
        if here and len(together) > 1:
            yield fix(f"Apply all {len(together)} fixes (untested together)", together)

    def _edit(
        self, title: str, edits: Sequence[Edit], ids: Collection[str], kind: Kind = Kind.QuickFix
    ) -> lsp.CodeAction:
        mended = [
            diagnostic
            for diagnostic in self._diagnostics
            if isinstance(data := diagnostic.data, dict)
            and data.get("id", data.get("problem")) in ids
        ]
        edit = workspace_edit(self._server, self._document, edits)
        return lsp.CodeAction(title, kind, mended or None, edit=edit)

    def _command(self, title: str, kind: Kind, name: str, **more: object) -> lsp.CodeAction:
        arguments = [{"uri": self._document.uri, **more}]
        return lsp.CodeAction(title, kind, command=lsp.Command(title, name, arguments=arguments))
