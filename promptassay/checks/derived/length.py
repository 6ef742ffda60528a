"""“Use at most 50 words”, “three bullet points”."""

import re
from collections.abc import Iterator

from promptassay.checks.derived.clauses import Scope, Via, noun
from promptassay.checks.derived.demand import Kind, Mention
from promptassay.checks.derived.grammar import CLAUSE_END, NUMBER, REPLY_NOUN, WHEREVER, pattern
from promptassay.checks.derived.quantity import Quantity, quantity
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.scope import scope
from promptassay.checks.derived.sentence import Sentence
from promptassay.text.patterns import lazy

BULLET = "bullet point"
_UNITS = {"char": "character", "stanza": "paragraph", "bullet": BULLET}
_UNIT = pattern(
    r"""\b(?:(?:very|short|brief|concise|complete|full|long|clear|simple|separate|distinct|key|main
            |markdown|total|different|detailed),? ){0,3}
        (?P<unit>word|sentence|paragraph|stanza|character|char|line|token|section|part
          |bullet(?=s|\b))(?:s|[- ]points?)?\b"""
)
_NUMBER_OF = pattern(
    rf"""\b(?:number of (?P<counted>word|sentence|paragraph|character|bullet)s?(?: points)?
            |(?P<count>word|sentence|character) (?:count|limit)|(?P<line>line)[- ](?:length|width))
         \b[^\d.;]{{0,70}}?\b{NUMBER}(?:(?: ?[-–] ?| to | and ){NUMBER})?
         (?: or (?:less|fewer|more))?(?:{CLAUSE_END}|(?(line)(?= char| col)|(?!)))"""
)
_BULLETED = pattern(
    rf"""\b{NUMBER} (?!(?:word|sentence|char|line|paragraph|bullet))(?P<things>(?:[a-z]+ ){{1,8}}?)
        (?:in|as|using) (?:an? )?(?:markdown )?bullet(?:s|ed list| list| points?)\b"""
)
_NO_BULLETS = pattern(rf"\bbullet(?:s| points|(?:ed)? lists){WHEREVER}(?=[.!]?$|,| and | or )")
# "Three words in capitals" and "two lines of code" count something else.
_OTHER_THINGS = pattern(
    r""" (?:(?:that|which|from|starting|beginning|ending|should|must|are|breaks?)\b
          |(?:in|with) (?:all|capital|upper|lower|bold|italic)|of code
            |or (?:an? )?(?:short )?phrases?|in (?:a )?rows?)"""
)
_KIND_OF_WORD = pattern(r" (?:like|such as|(?:with|of) [\w ]{0,20}(?:letters|syllables))\b")
_DIVIDER = lazy(r"(?<![*\w])\*\*\*(?![*\w])")
_EDGE = pattern(
    r"""\b(?:(?:start|begin|open|end|close|finish|conclude)s?(?: \w+){0,2} with|add|append
        |followed by) (?:an? )?$"""
)
_CAPS = pattern(r"\b(?:keep|limit\w*|restrict\w*|cap|max\w*|hold)\b")
_ATTACHED = pattern(
    r"""(?:^|[,;:(—–-]|\b(?:in|of|with|using|to|into|as|at|be|is|are|has|have|contains?|and|but|an?
        |containing|includes?|including|use|me|it|only|just|anything|reach|least|long|that's|not))
        \s*$"""
)


def _read(reading: Reading, sentence: Sentence) -> Iterator[Mention]:
    text = sentence.masked
    for unit in _UNIT.finditer(text):
        name = _UNITS.get(unit["unit"], unit["unit"])
        if name in ("section", "part"):  # only a divider makes them countable
            if not (len(reading.orders) < 3000 and _DIVIDER.search(reading.orders)):
                continue
            name = "paragraph"
        amount = quantity(text, *unit.span())
        if name == "word" and _KIND_OF_WORD.match(text, unit.end()):
            continue
        if amount and not _OTHER_THINGS.match(text, amount.end):
            yield from _mention(text, name, amount)
    for counted in _NUMBER_OF.finditer(text):
        name = counted["counted"] or counted["count"] or "character"
        if (amount := quantity(text, counted.end(), counted.end())) and "capital" not in text:
            if counted["line"]:
                least = 0 if amount.plain else amount.least
                yield Mention(
                    "length", (name, least, amount.most), Scope(Via.PIECE, "line"), amount.start
                )
            elif (
                counted["count"]
                and counted.start() == 0
                and amount.start < counted.end("count") + 7
            ):
                yield Mention("length", (name, amount.least, amount.most), Scope(Via.IMPLIED), 0)
            else:
                yield from _mention(text, _UNITS.get(name, name), amount)
    for listed in _BULLETED.finditer(text):
        if amount := quantity(text, listed.start("things"), listed.start("things")):
            yield from _mention(text, BULLET, amount._replace(end=listed.end()))
    if (banned := _NO_BULLETS.search(text)) and not re.search(rf"\b{NUMBER}\b|nested", text):
        about = scope(text, banned.start(), banned.start() + len(banned[0].split(" in ")[0]))
        if (
            about
            and about.negated
            and re.fullmatch(r"(?:.*(?:\bor|,)| any| in| with)? ?", about.gap)
        ):
            yield Mention("length", (BULLET, 0, 0), about, banned.start())


def _mention(text: str, unit: str, amount: Quantity) -> Iterator[Mention]:
    about = scope(text, amount.start, amount.end)
    if not about:
        return
    head = text[: amount.start]
    if about.via in (Via.TASK, Via.VERB) and about.gap.strip() and not _ATTACHED.search(about.gap):
        return
    if _EDGE.search(head):
        return
    if head.endswith((" a ", " an ")) or text.startswith("a ", amount.start):
        about = _modified(about, noun(re.split(r"[,;:.(]| and ", text[amount.end :])[0]))
    bounds = amount.negated() if about.negated else amount
    if bounds and bounds.plain:
        bounds = _plainly(bounds, unit, head, about)
    if not bounds or bounds.most == 0:
        return
    if bounds.rough and bounds.most:
        value = (unit, bounds.least * 2 // 3, bounds.most * 3 // 2, bounds.most)
        yield Mention("rough-length", value, about, amount.start)
    else:
        yield Mention("length", (unit, bounds.least, bounds.most), about, amount.start)


def _modified(about: Scope, thing: str) -> Scope:
    """“A two-sentence summary” limits the summary."""
    if thing in ("", "limit", "cap", "budget", "long") or re.fullmatch(REPLY_NOUN, thing):
        return about
    if about.via is Via.TASK:
        return about._replace(name=about.name or thing)
    is_all = about.via is Via.VERB or re.search(r"\b(?:be|as|in|into) (?:an? )?$", about.gap)
    return about if is_all else about._replace(via=Via.PIECE, name=thing)


def _plainly(amount: Quantity, unit: str, head: str, about: Scope) -> Quantity | None:
    """“In 50 words” means about 50, while “in two sentences” and “in one word” are limits."""
    if _CAPS.search(head) and head.endswith((" to ", " at ", " is ", ": ", " be ")):
        return amount._replace(least=0)
    if head.endswith(("the ", "these ", "following ")):
        return None
    if unit in ("paragraph", BULLET):
        return amount
    if unit == "sentence" or amount.most == 1:
        if head.endswith("write ") and amount.least > 1:
            return amount
        whole = head.endswith(("in ", "with ", "be ", "only ", "a ")) or about.via is Via.NOUN
        return amount._replace(least=0) if whole else None
    return amount._replace(rough=True)


_CUES = (
    "word", "sentence", "paragraph", "stanza", "char", "bullet", "line", "token", " sections",
    " parts",
)  # fmt: skip
KIND = Kind(
    _CUES,
    _read,
    near=pattern(
        r"""(?:\d\+?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|teen|ty|single
              |hundred|thousand)[-*\s]+(?:[a-z,]+\s+){0,3}?
              (?:word|sentence|paragraph|stanza|char|bullet|line|token|section|part)
            |number of|word count|word limit|line.length|line.width|bullet
              |(?:sentence|character) (?:count|limit)"""
    ),
)
