"""What blame found, after each instruction."""

from lsprotocol import types as lsp

from promptassay.server.app import PromptServer
from promptassay.text.spans import Span


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_INLAY_HINT)
    def hints(params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
        document = server.document(params.text_document.uri)
        if not (document and (state := server.states.get(document.path))):
            return []
        wanted, stale = document.span(params.range), state.blame_is_stale(document.text)
        return [
            lsp.InlayHint(
                document.range(span).end,
                entry.label + " (earlier run)" * stale,
                tooltip=entry.details or None,
                padding_left=True,
            )
            for entry, span in state.blamed(document.text)
            if wanted.contains(Span(span.end, span.end))
        ]
