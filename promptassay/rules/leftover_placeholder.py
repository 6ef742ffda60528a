import re
from collections.abc import Iterator

from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.nearby import after, before, is_quoted
from promptassay.text.spans import Span

_NOTES = [re.compile(rf"{word}\b(?<![\w/-]{word})") for word in ("todo", "fixme", "tbd", "xxx")]
_OPENS_A_NOTE = re.compile(r"(?:^|[.!?:(\[。]|<!--|//|/\*|\s[-–—#])[\s*_#>-]*$|^\s*\d+[.)]\s*$")
_NOTE_FOLLOWS = re.compile(r"(?:\([\w@ .#-]{1,30}\))?\**(?:[:：]\**\s*| [-–—] )\w")
_TOPIC = re.compile(
    r"\**\s*(?:[,/]|(?:and|or|lists?|items?|comments?|markers?|notes?|tags?|files?|apps?|is|are)\b)"
)
_SLOT = re.compile(
    r"""[\[<{](?<!\{\{)[ ]?(?:
          (?P<order>insert|paste|fill[ _-]in|replace|placeholder|enter|your)(?![a-z])
          [^\[\]<>{}\r\n]{0,80}
        | [a-z][\w' -]{0,60}[ _-]here
        | (?:company|product|brand|organi[sz]ation)(?:[ _]name)
        )[ ]?[\]>}](?![(\[:}])""",
    re.X | re.I,
)
_SHOUTED = re.compile(
    r"\b(?:(?:INSERT|YOUR)_[A-Z_]{1,40}_HERE|REPLACE_?ME|CHANGE_?ME|FILL_?ME_?IN)\b"
)
_THE_AUTHORS = re.compile(r"company|product|brand|organi[sz]ation|policy|guideline|instruction")
_THE_READERS = re.compile(
    r"answer|response|reply|reasoning|analysis|summary|explanation|output|thought|result|score"
    r"|rating|translation|feedback|assessment|key|token|branch|url|path|\bid\b"
)
_LAYOUT = re.compile(r"format|template|structure|layout|like this|as follows|output|example")
_LOREM = re.compile(r"lorem ipsum(?: dolor sit amet)?")
_CONFLICT = re.compile(r"<<<<<<<(?<![^\r\n]<{7})(?: [^\r\n]*|(?![^\r\n]))")
_CONFLICT_END = re.compile(r">>>>>>>(?<![^\r\n]>{7}) [^\r\n]+")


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
    yield from _conflicts(context)
    yield from _notes(text, context.folded)
    yield from _blanks(text, context.folded)
    for found in _LOREM.finditer(context.folded):
        start = found.start()
        is_filler = "dolor" in found[0] or text[start] == "L" and not before(text, start).strip()
        if text[start] in "Ll" and is_filler and not is_quoted(text, start):
            yield Hit(Span(*found.span()), "This filler text is sent to the model.")


def _conflicts(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    for pattern in (_CONFLICT, _CONFLICT_END):
        found = [Span(*marker.span()) for marker in pattern.finditer(prompt.text)]
        # Prompts about edits or about git show such markers on purpose.
        found = [
            s for s in found if not re.search("SEARCH|REPLACE|ORIGINAL|UPDATED", s.of(prompt.text))
        ]
        real = [s for s in found if context.prose[s.start] == prompt.unmarked[s.start]]
        yield from (Hit(span, "A merge conflict was left here.", None, "error") for span in real)
        if real:
            return


def _notes(text: str, folded: str) -> Iterator[Hit]:
    for found in (found for pattern in _NOTES for found in pattern.finditer(folded)):
        span = Span(*found.span())
        word, lead, rest = span.of(text), before(text, span.start), after(text, span.end)
        if word.isspace() or is_quoted(text, span.start) or _TOPIC.match(rest):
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


def _blanks(text: str, folded: str) -> Iterator[Hit]:
    shouted = "_here" in folded or any(
        f"{w}me" in folded or f"{w}_me" in folded for w in ("ce", "ge", "ll")
    )
    for found in [*_SLOT.finditer(text), *(_SHOUTED.finditer(text) if shouted else ())]:
        said, start = found[0].lower(), found.start()
        lead, rest = before(text, start), after(text, found.end())
        if lead.endswith(("=", "/", "$")) or re.search(r"\breplace\b|placeholder", lead, re.I):
            continue
        if found[0][0] in "<{" and " " not in said and "here" not in said and "your" not in said:
            continue  # a tag or a variable
        if f"</{found[0][1:]}" in text:
            continue
        if not _THE_AUTHORS.search(said):
            is_slot = not rest.strip(" *.") and re.search(r"(?:^|:)[\s*#\d.-]*$", lead)
            in_layout = is_slot and _LAYOUT.search(folded, max(start - 400, 0), start)
            if in_layout or _THE_READERS.search(said) or is_quoted(text, start):
                continue
        yield Hit(Span(*found.span()), "This blank was never filled in.")
