import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from promptassay.prompt.model import Prompt
from promptassay.protocol.evaluation import Severity
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import change, whole_lines
from promptassay.rules.support.nearby import after, before
from promptassay.text.lines import LineIndex
from promptassay.text.prose import words
from promptassay.text.spans import Edit, Span

_SHORT_PROMPT = 8000
_MIN_LENGTH = 16
_MARKS = " \t-*+•>.!)0123456789"
_DIVIDER = re.compile(
    r"^[ \t]*+(?:#|[-=*_]{3,}\s|</?\w[^<>\n]*+>[ \t\r]*+$|[^\n]*[:：]\**+[ \t\r]*+$"
    r"|(?:\d++[.)] |[-*] )?\*\*[^*\n]++\*\*[ \t\r]*+$|(?:example|input|output|question)\b.{0,9}:)",
    re.M | re.I,
)
_NOT_PROSE = re.compile(r"""[|#<{\["'/$@!]|[\w ]{1,20}: |.*(?:[{}=;]|[:：,]\**$)""")
_COMMANDS = re.compile(
    r"\b(?:always|never|must|should|do not|don't|only|ensure|make sure|avoid)\b"
    r"|^(?:use|keep|write|respond|reply|answer|return|output|include|be|you|provide|follow)\b"
)


@rule("repeated-instruction", "warning")
def repeated_instruction(context: Context) -> Iterator[Hit]:
    """An instruction stands twice, word for word.

    It is usually left over from pasting or merging, and the next edit will change only one of the
    two. A repeat within one list or section is a warning. One in another section is a note in a
    short prompt, and accepted in a long one. Examples, code, tables, other messages and the
    branches of a condition may repeat freely.

    Flagged, in `support.md`:

        - Never promise a delivery date.
        - Reply in the customer's language.
        - Never promise a delivery date.

    Accepted:

        - Never promise a delivery date.
        - Reply in the customer's language.

    The fix removes the repeat.
    """
    for variant in context.prompt.variants:
        for _, turn in variant.turns:
            yield from _in_turn(context, turn)


def _in_turn(context: Context, turn: Span) -> Iterator[Hit]:
    prompt, text = context.prompt, context.prompt.unmarked
    repeats = [(said, spans) for said, spans in _sentences(context, turn).items() if len(spans) > 1]
    if not repeats:
        return
    logic = [tag.span.start for tag in prompt.tags if tag.kind == "logic"]
    short = turn.end - turn.start <= _SHORT_PROMPT
    lines = None
    for said, places in repeats:
        spans = [Span(*place) for place in places]
        for first, second in pairwise(spans):
            if bisect_left(logic, first.end) != bisect_left(logic, second.start):
                continue
            if severity := _severity(text, said, first, second, short and len(spans) == 2):
                lines = lines or LineIndex(prompt.text)
                message = f"Line {lines.position(first.start)[0] + 1} already says this."
                fix = change(prompt, "Remove the repeat", Edit(_removed(prompt, second), ""))
                yield Hit(second, message, fix, severity)


def _sentences(context: Context, turn: Span) -> dict[str, list[tuple[int, int]]]:
    """Where each stands. This is split more roughly than `prose.sentences` does, and far faster."""
    found: dict[str, list[tuple[int, int]]] = {}
    prose, at = context.prose, turn.start
    text = turn.of(context.prompt.unmarked).replace("\r", "\n").replace(". ", ".\n")
    for piece in text.replace("! ", "!\n").split("\n"):
        if len(piece) >= _MIN_LENGTH and prose[at] != "\n":
            start = at + len(piece) - len(piece.lstrip(" \t-+•>").removeprefix("* "))
            said = piece.strip(_MARKS).lower()
            found.setdefault(said, []).append((start, at + len(piece.rstrip())))
        at += len(piece) + 1
    return found


def _severity(text: str, said: str, first: Span, second: Span, short: bool) -> Severity | None:
    if second.start - first.end > _SHORT_PROMPT or said.startswith(("|", "#")):
        return None
    between = text[first.end : second.start]
    if len(words(said)) < 4 or not said[0].isalpha() and said[0] != "`":
        return None
    if not between.strip(_MARKS + "\r\n"):
        return None if said.endswith((";", "{", "}", ",")) else "warning"
    same_line = "\n" not in between and "\r" not in between
    alone = [_is_alone(text, span) for span in (first, second)]
    if _NOT_PROSE.match(said) and not all(alone) or not (same_line or any(alone)):
        return None
    indents = [len(before(text, span.start)) for span in (first, second)]
    rest = between.partition("\n")[2].rpartition("\n")[0]
    new_parent = all(alone) and any(
        line.strip() and len(line) - len(line.lstrip()) < min(indents) - 3
        for line in rest.split("\n")
    )
    if not (new_parent or _DIVIDER.search(rest)):
        return "warning"
    return "info" if short and _COMMANDS.search(said) and not _NOT_PROSE.match(said) else None


def _is_alone(text: str, span: Span) -> bool:
    return not (before(text, span.start).strip(_MARKS) or after(text, span.end).strip())


def _removed(prompt: Prompt, span: Span) -> Span:
    text = prompt.unmarked
    lead = before(text, span.start)
    if _is_alone(text, span):
        if not prompt.scalars:
            return whole_lines(prompt.text, span)
        return Span(len(text[: span.start - len(lead)].rstrip()), span.end)
    if lead.strip(_MARKS):
        return Span(span.start - 1, span.end)
    return Span(span.start, span.end + text.startswith(" ", span.end))
