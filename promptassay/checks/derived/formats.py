"""“Reply in JSON”, and the other formats that a reply can be asked or forbidden to have."""

from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import CLAUSE_END, NEGATION, WHEREVER, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence

JSON = "json"
_FORMAT = pattern(
    r"""(?:\b(?:an?|one|single|valid|only|strict|strictly|raw|pure|plain|just|any|entirely|proper
            |well-formed|nothing but|a list of|an array of|the following|human.readable) )*
        (?<![\w./-])(?P<format>json|markdown|yaml|xml|plain[- ]?(?:text|prose))
          (?![\w/]|\.\w|-(?!only|form))
        (?P<noun>(?:[- ](?:only|format(?:ted|ting)?|objects?|arrays?|list|(?:code )?block|output
            |response|string|document|syntax|text|structure|dictionary))*)"""
)
_FOLLOWS = pattern(
    rf"""{WHEREVER}{CLAUSE_END}| (?:with|without|that|which|containing|matching|following|like|of
        |using|in|inside|within|as|where|having|conforming|according|to|for|wrapped|about|or)\b"""
)
_GOVERNS = pattern(r"""(?:^|\b(?:in|into|as|with|using|use|be|is|to|inside|within|or
        |(?:just|only) contain|contain (?:just|only))|[:,]) ?$""")
_EMBEDS = pattern(r"\b(?:that|which|who|how|why|where|\w+ing with|tools?|arguments)\b")
_ALTERNATIVE = pattern(r"(?:json|markdown|yaml|xml|text|csv|prose),? or |^,? or ")
_NOT_ALONE = pattern(r"\b(?:tags?|lines?|then|followed|after|before|end|each|inside <)\b")
_CONTENTS = pattern(r"[:;{]|\b(?:no|not|without|keys?|fields?|containing)\b")


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for named in _FORMAT.finditer(text):
        if not _FOLLOWS.match(text, named.end()) or not (
            about := _about(text, named.start(), named.end(), named[0])
        ):
            continue
        name = "plain text" if named["format"].startswith("plain") else named["format"]
        tail = _CONTENTS.split(text[named.end() :])[0]
        if about.negated:
            if not named["noun"].endswith("block") and not tail.startswith(
                (" for", " to", " in", " as")
            ):
                yield Mention("not-format", (name,), about, named.start())
        elif not _ALTERNATIVE.search(tail) and not _ALTERNATIVE.search(about.gap):
            alone = not _NOT_ALONE.search(text[: named.start()] + tail)
            yield Mention("format" if alone else "has-format", (name,), about, named.start())


def _about(text: str, start: int, end: int, phrase: str) -> Scope | None:
    about = scope(text, start, end)
    if not about or not _GOVERNS.search(NEGATION.sub(",", about.gap)) or _EMBEDS.search(about.gap):
        return None
    if "about" in about.gap and "format" not in phrase:
        return None
    head = text[:start].rstrip()
    if about.via is Via.IMPLIED and not about.negated:
        # "Use JSON" and "include a JSON object" do not say that the reply is nothing else.
        whole = "only" in phrase or "format" in phrase or head.endswith((" in", " as", ":", " be"))
        return about if whole and not head.endswith(("include", "add")) else None
    # "Return the fields as JSON": whatever is returned is the reply.
    if about.name and text.startswith(("return ", "output ")):
        return about._replace(via=Via.VERB, name="")
    return about


KIND = Kind(
    ("json", "markdown", "yaml", "xml", "plain"),
    _read,
    near=pattern(
        r"(?<![\w./`-])(?:json|markdown|yaml|xml|plain[- ]?(?:text|prose))(?![\w/`]|\.\w)"
    ),
)
