"""The tag that is being typed, in any template language."""

from dataclasses import dataclass

from promptassay.text.lines import line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span, apply

_PROBE = "being_typed"
_REACH = 200
_WORD = r"(?P<word>(?:\w[\w./-]*)?)\Z"
# By its opening: how a tag reads up to the cursor, its closing, and a whole variable of its kind.
_TAGS = {
    "{{": (lazy(rf"\{{\{{(?P<lead>\{{?[^{{}}]*?){_WORD}"), "}}", "{{%s}}"),
    "{%": (lazy(rf"\{{%(?P<lead>[^{{}}%]*?){_WORD}"), "%}", "{{%s}}"),
    "${": (lazy(rf"\$\{{(?P<lead>(?:input:)?){_WORD}"), "}", "${input:%s}"),
    "{": (lazy(rf"\{{(?P<lead>){_WORD}"), "}", "{%s}"),
    "$": (lazy(r"\$(?P<lead>)(?P<word>[A-Z]*)\Z"), "", "$ARGUMENTS"),
}
_REST_OF_NAME, _REST_OF_PATH = lazy(r"\w*(?:-\w+)*"), lazy(r"[\w./-]*")
_REST_OF_TAG = lazy(r"[^{}]*\}+")


@dataclass(frozen=True)
class TypedTag:
    opening: str
    lead: str
    """What stands between the opening and the word."""
    typed: str
    """The word, up to the cursor."""
    word: Span
    """All of it, past the cursor too."""
    closing: str
    """What would close the tag. Empty if it is closed."""
    mended: str
    """The file's text with a whole variable in the tag's place, so that it can be parsed."""
    probe: Span
    """Of that variable."""


def typed_tag(text: str, offset: int) -> TypedTag | None:
    first = max(line_start(text, offset), offset - _REACH)
    for opening, (pattern, closing, variable) in _TAGS.items():
        if not (found := pattern.search(text, first, offset)):
            continue
        lead = found["lead"]
        is_path = lead.rstrip().endswith((">", '"', "'"))
        rest_of_word = (_REST_OF_PATH if is_path else _REST_OF_NAME).match(text, offset)
        assert rest_of_word
        word = Span(found.start("word"), end := rest_of_word.end())
        closing += "}" * lead.startswith("{")
        rest = _REST_OF_TAG.match(text, end, line_end(text, end)) if closing else None
        if rest and closing in rest[0]:
            end, closing = end + rest[0].index(closing) + len(closing), ""
        elif rest and rest[0] == "}" and closing == "}}":
            end, closing = rest.end(), "}"
        elif lead.isspace():
            closing = lead + closing
        probe = variable.replace("%s", lead * lead.isspace() + _PROBE)
        mended = apply(text, [Edit(Span(found.start(), end), probe)])
        place = Span(found.start(), found.start() + len(probe))
        return TypedTag(opening, lead, found["word"], word, closing, mended, place)
    return None
