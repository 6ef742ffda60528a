"""Where in a header the cursor is. It goes by indentation, as half-typed YAML does not parse."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from promptassay.assist.results import Suggestion
from promptassay.prompt.formats import FORMATS, dotprompt, github_models, promptfoo, prompty
from promptassay.prompt.header import front_matter, opens_with_template, whole
from promptassay.prompt.model import Prompt
from promptassay.prompt.promptfoo_config import is_config
from promptassay.text.lines import BOM, LINE_END, line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span

# After a dash, a colon at the end of the line may be that of `openai:gpt-4o`.
_LINE = lazy(
    r"(?P<margin> *(?P<dash>- +)?)(?:(?P<key>[\w-]+):(?: +|(?(dash)(?!)|$)))?(?P<value>.*)"
)
_BLANK_LINE = lazy(r"(?:\r\n|\r(?!\n)|\n){2}|\Z")


@dataclass(frozen=True)
class Entry:
    """A line of a header."""

    parents: tuple[str, ...]
    key: Span | None
    value: Span
    """All that follows the key. A key that has no colon yet is here."""
    name: str
    listed: bool
    """It begins with a dash."""
    siblings: Mapping[str, str]

    @property
    def path(self) -> str:
        """As in a format's `KEYS`."""
        return ".".join([*self.parents, self.name] if self.key else self.parents)


def entry_at(prompt: Prompt, text: str, offset: int) -> Entry | None:
    """`prompt` tells the format. It may have been read from an earlier text."""
    header = _header(prompt, text)
    if not header or not header.contains(Span(offset, offset)):
        return None
    start, end = max(line_start(text, offset), header.start), line_end(text, offset)
    line = _LINE.match(text, start, end)
    assert line
    depth = len(line["margin"])
    above = list(_lines(reversed(LINE_END.split(text[header.start : start]))))
    below = _lines(LINE_END.split(text[end : header.end]))
    siblings = {
        other["key"]: other["value"].strip("\"' ")
        for side in (above, below)
        for other in takewhile(lambda other: len(other["margin"]) >= depth, side)
        if other["key"] and len(other["margin"]) == depth
    }
    key = Span(*line.span("key")) if line["key"] else None
    value, name = Span(*line.span("value")), line["key"] or ""
    return Entry(_parents(above, depth), key, value, name, bool(line["dash"]), siblings)


def suggest_keys(prompt: Prompt, entry: Entry, text: str, offset: int) -> list[Suggestion]:
    """Those of this level that are not there yet."""
    word = entry.key or entry.value
    on_a_key = word.contains(Span(offset, offset)) and re.fullmatch(r"(\w[\w-]*)?", word.of(text))
    if entry.listed or not on_a_key:
        return []
    keys, found = FORMATS[prompt.format].KEYS, []
    for path, meaning in keys.items():
        *parents, name = path.split(".")
        if tuple(parents) == entry.parents and name not in entry.siblings:
            nests = any(other.startswith(f"{path}.") for other in keys)
            ending = "" if entry.key else ":" if nests else ": "
            found.append(Suggestion("key", name, Edit(word, name + ending), about=meaning))
    return found


def _header(prompt: Prompt, text: str) -> Span | None:
    if prompt.format == github_models.NAME or is_config(prompt.path):
        return Span(text.startswith(BOM), len(text))
    found = front_matter(text, markdown=False)
    if not found or prompt.format == promptfoo.NAME:
        return None
    rule, inside = found
    in_markdown = prompt.format not in (dotprompt.NAME, prompty.NAME)
    if in_markdown and (rule.start != whole(text).start or opens_with_template(text)):
        return None
    if inside:
        return Span(inside.start, inside.end - 1)
    opened, gap = LINE_END.search(text, rule.end), _BLANK_LINE.search(text, rule.end)
    return Span(opened.end(), gap.end() - bool(gap[0])) if opened and gap else None


def _lines(lines: Iterable[str]) -> Iterator[re.Match[str]]:
    said = (line for line in lines if line.strip() and not line.lstrip().startswith("#"))
    return filter(None, map(_LINE.match, said))


def _parents(above: list[re.Match[str]], depth: int) -> tuple[str, ...]:
    parents: list[str] = []
    for line in above:
        if len(line["margin"]) < depth:
            depth = len(line["margin"])
            parents.insert(0, line["key"] or "")
    return tuple(parents)
