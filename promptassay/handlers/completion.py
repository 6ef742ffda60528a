"""Completion of variables, partials, header keys and models."""

import asyncio

from lsprotocol import types as lsp

from promptassay.assist.completion import TRIGGERS, complete
from promptassay.handlers.reading import read
from promptassay.server.app import PromptServer

_KINDS = {
    "variable": lsp.CompletionItemKind.Variable,
    "file": lsp.CompletionItemKind.File,
    "key": lsp.CompletionItemKind.Property,
    "model": lsp.CompletionItemKind.Value,
}


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(list(TRIGGERS)))
    async def completion(params: lsp.CompletionParams) -> lsp.CompletionList | None:
        document = server.document(params.text_document.uri)
        if not document or not (found := await read(server, document, earlier_will_do=True)):
            return None
        offset = document.offset(params.position)
        if not (suggestions := await asyncio.to_thread(complete, *found, document.text, offset)):
            return None
        ranges = {span: document.range(span) for span in {s.edit.span for s in suggestions}}
        items = [
            lsp.CompletionItem(
                suggestion.label,
                kind=_KINDS[suggestion.kind],
                detail=suggestion.detail or None,
                documentation=suggestion.about or None,
                sort_text=f"{rank:04}",
                text_edit=lsp.TextEdit(ranges[suggestion.edit.span], suggestion.edit.text),
            )
            for rank, suggestion in enumerate(suggestions)
        ]
        # Models are narrowed down here, by what is typed so far.
        return lsp.CompletionList(items=items, is_incomplete=suggestions[0].kind == "model")
