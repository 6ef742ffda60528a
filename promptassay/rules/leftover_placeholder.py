import re
from collections.abc import Iterator

from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.nearby import after, before, is_quoted
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span
from promptassay.text.stretches import line_matches

_NOTES = [lazy(rf"{word}\b(?<![\w/-]{word})") for word in ("todo", "fixme", "tbd", "xxx")]
_OPENS_A_NOTE = lazy(r"(?:^|[.!?:(\[。]|<!--|^//|^/\*|\s[-–—#])[\s*_#>-]*$|^\s*\d+[.)]\s*$")
_NOTE_FOLLOWS = lazy(r"(?:\([\w@ .#-]{1,30}\))?\**(?:[:：]\**\s*| [-–—] )\w")
_TOPIC = lazy(
    r"\**\s*(?:[,/]|(?:and|or|lists?|items?|comments?|markers?|notes?|tags?|files?|apps?|is|are)\b)"
)
_SLOT = lazy(
    r"""[\[<{](?<!\{\{)[ ]?(?:
          (?:insert|paste|fill[ _-]in|replace|placeholder|enter|your|add[ ]your)(?![a-z])
          [^\[\]<>{}\r\n]{0,80}+
        | [a-z][\w' -]{0,60}[ _-]here
        | (?:company|product|brand|organi[sz]ation|app|assistant|bot)[ _]name
        | (?-i:COMPANY|BRAND|ORGANIZATION|PRODUCT)
        )[ ]?[\]>}](?![(\[:}])""",
    re.X | re.I,
)
_PHRASES = [
    lazy(phrase)
    for phrase in (
        r"insert_\w{1,40}_here\b",
        r"your_\w{1,40}_here\b",
        r"replace_?me\b",
        r"change_?me\b",
        r"fill (?:this |me |it )?in later\b",
        r"to be (?:filled in|written|added|completed)(?: later)?(?=[\])])",
    )
]
_AN_ORDER = lazy(r".(?:INSERT|PASTE|PLACEHOLDER|FILL|REPLACE)")
_THE_AUTHORS = lazy(r"company|product|brand|organi[sz]ation|policy|guideline|instruction")
_THE_READERS = lazy(
    r"answer|response|reply|reasoning|analysis|summary|explanation|output|thought|result|score"
    r"|rating|translation|feedback|assessment|your.*(?:key|token|branch|url|path|id\b)"
)
_LAYOUT = lazy(r"(?:format|template|structure|layout|like this|as follows)[^\n]{0,40}:\s*\n")
_ANOTHER_SLOT = lazy(r"\[[^\W\d][\w ,/-]{3,80}\](?![(\[])|<[a-z]+ [a-z ]{2,80}>")
_MENTION = lazy(r"[=/$]$|\breplace\b|placeholder", re.I)
_SCAFFOLD = lazy(
    r"\W*((?:replace (?:this )?with|(?:add|enter|insert|write) your) .{0,30}description"
    r"|(?:an? )?(?:\w+ )?description of what (?:this|the|your) (?:skill|agent|prompt|rule))"
)
_LOREM = lazy(r"lorem ipsum(?: dolor sit amet)?")
_CONFLICT = lazy(r"<<<<<<<(?<![^\r\n]<{7})(?: [^\r\n]*|(?![^\r\n]))")
_AN_EDIT = lazy("SEARCH|REPLACE|ORIGINAL|UPDATED")
_CONFLICT_END = lazy(r">>>>>>>(?<![^\r\n]>{7}) [^\r\n]+")


@rule("leftover-placeholder", "warning")
def leftover_placeholder(context: Context) -> Iterator[Hit]:
    """A note or a blank that the author meant to come back to is sent to the model.

    The rule finds `TODO`, `FIXME` and `TBD` notes, blanks such as `[INSERT POLICY HERE]` and
    `<your company>`, lorem ipsum, and the markers of a merge conflict. It accepts instructions
    about such notes, the slots in the layout of a reply, and template comments, which are not sent.

    Flagged, in `support.md`:

        You answer questions for [INSERT COMPANY NAME].

    Accepted:

        You answer questions for {{company}}. Never leave TODO comments in a reply.

    There is no fix: write what was meant to stand there.
    """
    prompt, text = context.prompt, context.prose
    if description := prompt.header.keys.get("description"):  # an agent chooses by it
        start, end = description.span.start, description.span.end
        text = text[:start] + prompt.text[start:end].replace('"', " ") + text[end:]
        if scaffold := _SCAFFOLD.match(context.ascii_lower, start, end):
            yield Hit(Span(*scaffold.span(1)), "This description was never filled in.")
    yield from _conflicts(context)
    yield from _notes(text, context.ascii_lower)
    yield from _blanks(text, context.ascii_lower)
    for found in line_matches(_LOREM, context.ascii_lower):
        start = found.start()
        is_filler = "dolor" in found[0] or (text[start] == "L" and not before(text, start).strip())
        if text[start] in "Ll" and is_filler and not is_quoted(text, start):
            yield Hit(Span(*found.span()), "This filler text is sent to the model.")


def _conflicts(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    for pattern in (_CONFLICT, _CONFLICT_END):
        found = [Span(*marker.span()) for marker in line_matches(pattern, prompt.text)]
        # Prompts about edits or about git show such markers on purpose.
        found = [span for span in found if not _AN_EDIT.search(span.of(prompt.text))]
        real = [s for s in found if context.prose[s.start] == prompt.unmarked[s.start]]
        yield from (Hit(span, "A merge conflict was left here.", None, "error") for span in real)
        if real:
            return


def _notes(text: str, ascii_lower: str) -> Iterator[Hit]:
    for found in (found for pattern in _NOTES for found in line_matches(pattern, ascii_lower)):
        span = Span(*found.span())
        word, lead, rest = span.of(text), before(text, span.start), after(text, span.end)
        if (
            word.isspace()
            or rest[:1].isalnum()
            or is_quoted(text, span.start)
            or _TOPIC.match(rest)
        ):
            continue
        opens, has_note = _OPENS_A_NOTE.search(lead[-30:]), _NOTE_FOLLOWS.match(rest)
        if word in ("TODO", "FIXME", "TBD"):
            is_heading = rest.strip(" *") == ":" or (lead.lstrip()[:1] == "#" and not rest.strip())
            undecided = word == "TBD" and lead.endswith((" is ", " are ", " still "))
            introduced = re.search(r"\b(?:an?|as|with|like|use|add|write|no|the) $", lead, re.I)
            is_note = (opens and not is_heading) or undecided or (has_note and not introduced)
        else:
            is_note = opens and has_note and ":" in has_note[0]
        if is_note:
            yield Hit(span, f"This `{word}` note is sent to the model.")


def _blanks(text: str, ascii_lower: str) -> Iterator[Hit]:
    for found in line_matches(_SLOT, text):
        if _is_blank(text, ascii_lower, span := Span(*found.span())):
            yield Hit(span, "This blank was never filled in.")
    for found in (found for pattern in _PHRASES for found in line_matches(pattern, ascii_lower)):
        said, lead = text[found.start() : found.end()], before(text, found.start())
        is_marked = said.isupper() or (" " in said and lead.endswith(("(", "[")))
        is_slot = lead.endswith(("<", "[", "{")) and "_here" in found[0]
        if is_marked and not (is_slot or is_quoted(text, found.start()) or _MENTION.search(lead)):
            yield Hit(Span(*found.span()), "This blank was never filled in.")


def _is_blank(text: str, ascii_lower: str, span: Span) -> bool:
    """And not a tag, a variable, or a slot that the model or the reader is meant to fill."""
    said, lead = span.of(text), before(text, span.start)
    if _MENTION.search(lead) or (said[0] == "<" and f"</{said[1:]}" in text):
        return False
    if _AN_ORDER.match(said) and said[0] == "[" and not _THE_READERS.search(said.lower()):
        return True
    said = said.lower()
    if said[0] in "<{" and not re.search(
        r"\w \w|here|<(?:your|insert|(?:company|product).name)", said
    ):
        return False
    if _THE_AUTHORS.search(said) and re.search(r"insert|paste|your|here", said):
        return True
    start = max(span.start - 300, 0)
    around = text[start : span.start] + text[span.end : span.end + 300]
    others = (slot[0] for slot in _ANOTHER_SLOT.finditer(around))
    is_field = not after(text, span.end).strip(" *.") and re.search(r"(?:^|:)[\s*#\d.-]*$", lead)
    in_layout = any(not _SLOT.match(slot) for slot in others) or (
        is_field and _LAYOUT.search(ascii_lower, start, span.start)
    )
    return not (in_layout or _THE_READERS.search(said) or is_quoted(text, span.start))
