import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

from promptassay.prompt.model import Prompt
from promptassay.protocol.evaluation import Severity
from promptassay.rules.rule import MAX_HITS, Context, Hit, rule
from promptassay.rules.support.fixes import change, whole_lines
from promptassay.rules.support.nearby import after, before
from promptassay.text.lines import plain
from promptassay.text.patterns import lazy
from promptassay.text.prose import words
from promptassay.text.spans import Edit, Span
from promptassay.text.stretches import by_stretch

_SHORT_PROMPT = 8000
_MIN_LENGTH = 16
_MAX_REPEATS = 200
_MARKERS = " \t-*+•>.)0123456789"
_PUNCTUATION = str.maketrans(dict.fromkeys("-–—,;*_\"'’.!", " "))
_FILLERS = frozenset("a an the any all please just also always that".split())
_DIVIDER = lazy(
    r"^[ \t]*+(?:#|[-=*_]{3,}\s*$|</?\w[^<>\n]*+>[ \t\r]*+$|[^\n]*[:：]\**+[ \t\r]*+$"
    r"|(?:\d++[.)] |[-*] )?\*\*[^*\n]++\*\*[ \t\r]*+$|(?:example|input|output|question)\b.{0,9}:)",
    re.M | re.I,
)
_CODE = lazy(r"[|#<{]|.*(?:[{(]|\);|: [^;]*;|(?<!\})\}|&&|\|\|)$")
_FRAGMENT = lazy(r"""[\["'/$@!(]|.*(?: = |="|[;,:：]\**$)""")
_DIALOGUE = lazy(r"^[ #*<-]*+(?:example[ _-]?\d|user:|assistant:)", re.M | re.I)
_LABELLED = lazy(r"[\w *]{1,24}[:：]")
_COMMANDS = lazy(
    r"\b(?:always|never|must|should|do not|don't|only|ensure|make sure|avoid)\b"
    r"|^(?:use|keep|write|respond|reply|answer|return|output|include|be|you|provide|follow)\b",
    re.I,
)


@rule("repeated-instruction", "warning")
def repeated_instruction(context: Context) -> Iterator[Hit]:
    """An instruction stands twice, in the same words.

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
    prompt, short = context.prompt, turn.end - turn.start <= _SHORT_PROMPT
    repeats = _repeats(context, turn, short)
    for places in repeats[:_MAX_REPEATS]:
        for first, second in pairwise(places[:MAX_HITS]):
            logic = context.logic_starts
            divided = bisect_left(logic, first.end) != bisect_left(logic, second.start)
            if divided and any(map(prompt.is_conditional, (first, second))):
                continue
            if severity := _severity(prompt.unmarked, first, second, short and len(places) == 2):
                message = f"Line {context.lines.position(first.start)[0] + 1} already says this."
                fix = change(prompt, "Remove the repeat", Edit(_removed(prompt, second), ""))
                yield Hit(second, message, fix, severity)


def _repeats(context: Context, turn: Span, loosely: bool) -> list[list[Span]]:
    """The places of each sentence that stands more than once outside code."""
    stretches = list(by_stretch(_sentences, turn.of(context.prompt.unmarked), loosely))
    counts = Counter(chain.from_iterable(keys for _, (keys, _) in stretches))
    repeated = {key for key, count in counts.items() if count > 1 and key}
    found: dict[str, list[Span]] = {}
    for start, (keys, pieces) in stretches:
        for key, (offset, piece) in zip(keys, pieces, strict=True):
            if key in repeated and context.prose[at := turn.start + start + offset] != "\n":
                place = Span(at + len(piece) - len(_unlisted(piece)), at + len(piece.rstrip()))
                found.setdefault(key, []).append(place)
    return [places for places in found.values() if len(places) > 1]


def _sentences(text: str, loosely: bool) -> tuple[list[str], list[tuple[int, str]]]:
    """What each is compared by, and its offset and text.

    The split is rougher than that of `prose.sentences`, and far faster.
    """
    pieces, at = [], 0
    for piece in text.replace("\r", "\n").replace(". ", ".\n").replace("! ", "!\n").split("\n"):
        if len(piece) >= _MIN_LENGTH:
            pieces.append((at, piece))
        at += len(piece) + 1
    keys = [_unlisted(piece).rstrip(" \t.!").lower() for _, piece in pieces]
    if loosely:
        spoken = (key.translate(_PUNCTUATION).split() for key in keys)
        keys = [" ".join([word for word in said if word not in _FILLERS]) for said in spoken]
    return keys, pieces


def _unlisted(piece: str) -> str:
    return piece.lstrip(" \t-+•>").removeprefix("* ")


def _severity(text: str, first: Span, second: Span, may_be_apart: bool) -> Severity | None:
    said = second.of(text)[:500]
    if second.start - first.end > _SHORT_PROMPT or _CODE.match(said) or len(words(said)) < 3:
        return None
    between = plain(text[first.end : second.start])
    if not between.strip(_MARKERS + "\n"):
        return "warning"
    if _FRAGMENT.match(said) or len(words(said)) < 4:
        return None
    alone = [_is_alone(text, span) for span in (first, second)]
    if "\n" in between and not any(alone) and _is_listed(text, second):
        return None  # the items of a list often end alike
    lines = between.partition("\n")[2].rpartition("\n")[0]
    indent = min(_indent(before(text, span.start)) for span in (first, second))
    new_parent = indent and any(_indent(line) < indent for line in lines.split("\n") if line)
    if not (new_parent or _DIVIDER.search(lines)):
        is_data = _LABELLED.match(said) and not _is_listed(text, second)
        sure = "\n" not in between or any(alone)
        return None if is_data else "warning" if sure else "info"
    is_item = _is_listed(text, second) or all(alone)
    is_rule = _COMMANDS.search(said) or (is_item and not _LABELLED.match(said))
    is_example = new_parent or _DIALOGUE.search(lines)
    return "info" if may_be_apart and is_rule and not is_example else None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_listed(text: str, span: Span) -> bool:
    return re.match(r"\s*(?:[-*+•]|\d+[.)]) ", before(text, span.start)) is not None


def _is_alone(text: str, span: Span) -> bool:
    return not (before(text, span.start).strip(_MARKERS) or after(text, span.end).strip())


def _removed(prompt: Prompt, span: Span) -> Span:
    text = prompt.unmarked
    lead = before(text, span.start)
    if _is_alone(text, span):
        if not prompt.scalars:
            return whole_lines(prompt.text, span)
        return Span(len(text[: span.start - len(lead)].rstrip()), span.end)
    if lead.strip(_MARKERS):
        return Span(span.start - 1, span.end)
    return Span(span.start, span.end + text.startswith(" ", span.end))
