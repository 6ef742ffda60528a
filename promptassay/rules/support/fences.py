"""The lines that open and close Markdown's code blocks."""

from typing import NamedTuple

from promptassay.rules.support.nearby import before
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_MARKS = [lazy(rf"({c}{c}{c}{c}*+)([^\r\n`]*+)(`[^\r\n]*+)?") for c in "`~"]
_CONTAINERS = lazy(r"(?:[ \t>]|[-*+] |\d+[.)] |\{%[^%]*%\})*+")


class Fence(NamedTuple):
    span: Span
    mark: str
    language: str
    indent: int
    """Negative where it follows text on its line, as in "Like this: ```json"."""

    def could_close(self, opening: "Fence") -> bool:
        """Were it without a language."""
        depth = max(opening.indent, 0) + 4
        return self.mark.startswith(opening.mark) and 0 <= self.indent < depth


def fences(text: str, within: Span) -> list[Fence]:
    found = []
    for pattern in _MARKS:
        for line in pattern.finditer(text, within.start, within.end):
            lead, language = before(text, line.start()), line[2].strip()
            if line[3]:
                continue  # it is inline code
            if _CONTAINERS.fullmatch(lead):
                language = "" if language.startswith("{%") else language
                found.append(Fence(Span(*line.span(1)), line[1], language, len(lead)))
            elif lead.rstrip().endswith(":") and " " not in language:
                found.append(Fence(Span(*line.span(1)), line[1], language, -1))
    return sorted(found)
