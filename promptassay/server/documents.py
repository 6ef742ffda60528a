"""The open documents. pygls' own split lines where LSP does not, and then misplace edits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from promptassay.text.files import canonical
from promptassay.text.lines import Encoding, LineIndex
from promptassay.text.spans import Edit, Span, apply

_HALF_A_PAIR = re.compile(r"[\ud800-\udfff]")


def path_of(uri: str) -> Path | None:
    """The same for every spelling of one file's URI. None for what is not a file."""
    path = to_fs_path(uri)
    return canonical(Path(path)) if path else None


@dataclass(frozen=True)
class Document:
    """A text at one version. Slow work holds on to one while the user types on."""

    uri: str
    """As the client spells it."""
    path: Path
    text: str
    version: int | None
    """None for a file that is not open."""
    encoding: Encoding

    def __post_init__(self) -> None:
        # An editor can hold half of a surrogate pair. Its replacement is as wide in each encoding.
        object.__setattr__(self, "text", _HALF_A_PAIR.sub("\ufffd", self.text))

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text, self.encoding, hide_bom=self.version is None)

    def offset(self, position: lsp.Position) -> int:
        return self.lines.offset(position.line, position.character)

    def span(self, where: lsp.Range) -> Span:
        return Span(*sorted([self.offset(where.start), self.offset(where.end)]))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(*(lsp.Position(*self.lines.position(at)) for at in (span.start, span.end)))

    def changed(
        self, changes: Sequence[lsp.TextDocumentContentChangeEvent], version: int
    ) -> "Document":
        document = self
        for change in changes:
            text = change.text
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                text = apply(document.text, [Edit(document.span(change.range), text)])
            document = replace(document, text=text)
        return replace(document, version=version)
