import unicodedata
from collections.abc import Iterator

from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Fix
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import change
from promptassay.rules.support.nearby import after, before
from promptassay.text.lines import BOM
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span
from promptassay.text.stretches import line_matches

_UNSEEN = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f"
    r"\u2028-\u202e\u2060-\u2069\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb"
    r"\U000e0000-\U000e01ef"
)
_RUN = lazy(rf"[{_UNSEEN}][{_UNSEEN}]*")
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127])
_ODD_SPACES = "\xa0\u202f\u2007"
_ODD_SPACE = lazy(f"[{_ODD_SPACES}][{_ODD_SPACES}]*")
_BREAKS = "\x0b\x0c\x85\u2028\u2029"

_SELECTOR = lazy(r"[\ufe00-\ufe0f\U000e0100-\U000e01ef]\u200d?")
_FLAG = lazy(r"[\U000e0030-\U000e007a]{3,6}\U000e007f")
_EMOJI = lazy(r"[\u2190-\u2bff\U0001f000-\U0001faff]")
_JOINING_SCRIPT = lazy(r"[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")
_UNSPACED_SCRIPT = lazy(r"[\u0e00-\u109f\u1780-\u17ff]")
_RIGHT_TO_LEFT = lazy(r"[\u05d0-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_DIRECTION_MARKS = frozenset("\u061c\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
_KEY_SO_FAR = lazy(r"[\s-]*+(?:[\w?()-]++:?)?")


@rule("invisible-character", "warning")
def invisible_character(context: Context) -> Iterator[Hit]:
    """The file holds a character that an editor does not show.

    Zero-width characters, soft hyphens and control codes split words and break names. Direction
    overrides and tag characters can hide instructions from a reviewer. A no-break space counts only
    inside a template tag or at a header's key. Joiners and marks are accepted in emoji and in the
    scripts that need them. So is a leading byte-order mark, unless it hides a Dotprompt header.

    Flagged, in `reply.md`:

        Never give a re‹U+200B›fund.

    Accepted:

        Never give a refund.

    The fix removes the character, or puts a plain space in its place. It is safe, but for an escape
    code and for a character that stands alone in quotes.
    """
    prompt, text = context.prompt, context.prompt.text
    if text.isascii() and len(text.encode().translate(None, _CONTROLS)) == len(text):
        return
    if text.startswith(BOM) and prompt.format == "dotprompt" and prompt.header.keys.value:
        message = "This byte-order mark hides the header from Dotprompt's own library."
        yield Hit(Span(0, 1), message, _fix(prompt, Span(0, 1), ""))
    for run in line_matches(_RUN, text.removeprefix(BOM).rjust(len(text))):
        if not _is_needed(text, span := Span(*run.span())):
            if _SELECTOR.match(run[0]) and _is_needed(text, Span(span.start, span.start + 1)):
                span = Span(span.start + 1, span.end)  # the first belongs to the emoji before it
            gap = " " if any(character in _BREAKS for character in run[0]) else ""
            yield Hit(span, _message(span.of(text)), _fix(prompt, span, gap))
    for run in _ODD_SPACE.finditer(text) if any(s in text for s in _ODD_SPACES) else ():
        if _is_syntax(prompt, span := Span(*run.span())):
            message = f"{_name(run[0][0])} only looks like a space."
            yield Hit(span, message, _fix(prompt, span, " " * len(run[0])))


def _is_needed(text: str, span: Span) -> bool:
    run, left, right = (
        span.of(text),
        text[span.start - 1 : span.start],
        text[span.end : span.end + 1],
    )
    if _SELECTOR.fullmatch(run):
        return not left.isascii() or right == "\u20e3"  # a keycap
    if _FLAG.fullmatch(run):
        return left == "\U0001f3f4"
    if run == "\u200d" and _EMOJI.match(left) and _EMOJI.match(right):
        return True
    if run in ("\u200c", "\u200d", "\u034f", "\u180e"):
        return _JOINING_SCRIPT.search(left + right) is not None
    if run == "\u200b":
        return _UNSPACED_SCRIPT.search(left + right) is not None
    line = before(text, span.start) + after(text, span.end)
    return _DIRECTION_MARKS.issuperset(run) and _RIGHT_TO_LEFT.search(line) is not None


def _is_syntax(prompt: Prompt, span: Span) -> bool:
    lead = before(prompt.text, span.start)
    is_yaml = prompt.format == "github-models" or prompt.header.keys.span.contains(span)
    if is_yaml and not prompt.scalar_at(span) and _KEY_SO_FAR.fullmatch(lead):
        return ":" in lead + after(prompt.text, span.end).partition(" ")[0]
    opened = max(map(lead.rfind, ("{{", "{%", "${")))
    inside = lead[opened:] if opened >= 0 and prompt.syntax.spelling else "}"
    return "}" not in inside and inside.count('"') % 2 == inside.count("'") % 2 == 0


def _name(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()


def _message(run: str) -> str:
    if len(run) == 1:
        return f"{_name(run)} is invisible."
    hidden = " They can carry hidden text." if ord(run[0]) >= 0xE0000 else ""
    return f"Here are {len(run):,} invisible characters, the first {_name(run[0])}.{hidden}"


def _fix(prompt: Prompt, span: Span, gap: str) -> Fix | None:
    title, edit = "Use a plain space" if gap else "Remove it", Edit(span, gap)
    around = prompt.text[span.start - 1 : span.start] + prompt.text[span.end : span.end + 1]
    # In quotes it may be the very subject, and an escape code has a visible rest.
    safe = around not in ('""', "''", "``", "“”") and "\x1b" not in span.of(prompt.text)
    in_word = prompt.text[span.start - 1 : span.start].isalnum() and not gap
    if prompt.scalar_at(span) and not in_word:  # what follows it may mean something to YAML
        return change(prompt, title, edit, safe=safe)
    return Fix(title=title, edits=(edit,), safe=safe)
