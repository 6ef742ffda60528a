"""From a variable to its declaration or its tests, and from an include to its file."""

from lsprotocol import types as lsp

from promptassay.assist.definition import definitions
from promptassay.handlers.reading import read
from promptassay.protocol.assessment import Source
from promptassay.server.app import PromptServer
from promptassay.server.documents import Document
from promptassay.server.state import drift
from promptassay.text.spans import Span


def register(server: PromptServer) -> None:
    @server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        document = server.document(params.text_document.uri)
        if not document or not (found := await read(server, document)):
            return None
        workspace, subject = found
        places = definitions(subject, workspace.files, document.offset(params.position))
        return [_location(server, *place) for place in places] or None


def _location(server: PromptServer, source: Source, span: Span) -> lsp.Location:
    closed = Document(source.path.as_uri(), source.path, source.text, None, server.encoding)
    document = server.documents.get(source.path, closed)
    moved = drift(source.text, document.text).follow(span) if span.end else None
    return lsp.Location(document.uri, document.range(moved or Span(0, 0)))
