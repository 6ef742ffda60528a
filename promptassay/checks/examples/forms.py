"""Forms that no derived check covers: a scale, a prefix, a date, the size of a line or a bullet."""

import re
from collections.abc import Iterator
from functools import cached_property

from promptassay.checks.derived.clauses import Scope, Via
from promptassay.checks.derived.demand import Demand, is_conditional
from promptassay.checks.derived.framing import SET_PHRASE
from promptassay.checks.derived.grammar import HOLE, NEGATION, NUMBER, number, pattern
from promptassay.checks.derived.length import KIND as LENGTH
from promptassay.checks.derived.sentence import Sentence
from promptassay.checks.derived.stated import Stated
from promptassay.checks.examples.passages import Example
from promptassay.text.patterns import lazy

Breach = tuple[str, Sentence]
"""What the example does, and the sentence that it goes against."""

_GRADE = r"score|rating|confidence|stars?|grade|probability"
_BOUND = rf"(?:-?\d{{1,6}}\.\d+|-\d{{1,6}}|{NUMBER})"
_RANGE = pattern(
    rf"""(?<![\w.-])(?P<low>{_BOUND})(?: \([^()]*\))?(?: ?[-–] ?| to | and )(?P<high>{_BOUND})
        (?![\w-]| (?:word|sentence|char|line|para|bullet))"""
)
_SCALE_CUES = ("scor", "rate", "rating", "scale", "confidence", "between", "range", "integer")
_RATES = pattern(r"scor|\brat[ei]|scale")
_WHOLE = pattern(r"integer|whole number")
_GRADED = pattern(
    rf"""(?:^(?=-?[\d.]+(?: stars?|/\d+)?\.?\s*(?:\n|$))
        |\b(?P<key>\w*(?:{_GRADE}))[\"*]*: ?[* ]*|"(?P<field>\w+)": ?)
        (?P<n>-?\d{{1,9}}(?:\.\d+)?)(?![\w%-])"""
)
_DATE_FORMAT = pattern(r"\b(?:yyyy-mm-dd|(?:dd/mm|mm/dd)/yyyy|iso[ -]?8601)\b")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = pattern(
    rf"""(?i)\b(?:(?P<iso>\d{{4}}-\d\d-\d\d)|(?P<slashed>\d\d?/\d\d?/\d{{4}})|\d{{4}}/\d\d/\d\d
        |\d\d[.-]\d\d[.-]\d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?, \d{{4}}
        |\d\d? {_MONTH} \d{{4}})\b"""
)
_COMMIT = lazy(r"(?:[-*] )?[`\"]?([a-z]+)(?:\([\w./ -]+\))?!?: \S")
_PREFIXED = pattern(
    r"""(?:(?:the|each|every|all) )?(?P<name>[a-z ]{3,20}?) (?:must|should)(?: always)?
        \ (?:start|begin|be prefixed) with:? (?=["`])"""
)
_FIRST_LINE = pattern(r"(?:subject|first|summary) line|subject|title|headline")
_BULLET = lazy(r"(?m)^[ \t]*[-*•] +(.+)")
_SKETCH = lazy(rf"{HOLE}|\.\.\.|…|[<\[]")


class Forms:
    def __init__(self, said: Stated) -> None:
        self._said, self._reading = said, said.reading

    def breach(self, example: Example) -> Breach | None:
        checks = self._scale, self._date, self._commit_type, self._sizes
        for check in (*checks, self._opening, self._prefix):
            if found := next(check(example), None):
                return found
        return None

    def _is_firm(self, sentence: Sentence) -> bool:
        conditional = self._reading.outline.place(sentence.span.start).conditional
        return not conditional and not is_conditional(sentence, 0, Scope(Via.NAME))

    @cached_property
    def _scales(self) -> list[tuple[float, float, Sentence]]:
        return [
            (_value(found["low"]), _value(found["high"]), sentence)
            for sentence in self._reading.mentioning(_SCALE_CUES, _RANGE)
            for found in _RANGE.finditer(sentence.masked)
            if _value(found["low"]) <= 1 and _value(found["low"]) < _value(found["high"])
        ]

    def _scale(self, example: Example) -> Iterator[Breach]:
        for found in _GRADED.finditer(example.text.lower()) if self._scales else ():
            key = found["key"] or found["field"]
            if not key and (example.may_be_input or not example.is_reply):
                continue
            scales = [s for s in self._scales if key and key in s[2].text.lower()]
            if not scales and (not key or key in ("score", "rating", "stars")):
                scales = [s for s in self._scales if _RATES.search(s[2].masked)]
            if scales and not any(low <= float(found["n"]) <= high for low, high, _ in scales):
                low, high, sentence = scales[0]
                yield f"gives {found['n']}, which is outside {low:g} to {high:g}", sentence
            elif scales and not float(found["n"]).is_integer():
                whole = [scale[2] for scale in scales if _WHOLE.search(scale[2].masked)]
                if whole and not NEGATION.search(whole[0].masked):
                    yield f"gives {found['n']}, which is not a whole number", whole[0]

    @cached_property
    def _dates(self) -> list[Sentence]:
        return self._reading.mentioning(("yyyy", "8601"), _DATE_FORMAT)

    def _date(self, example: Example) -> Iterator[Breach]:
        if example.may_be_input or len(self._dates) != 1:
            return
        sentence = self._dates[0]
        formats = _DATE_FORMAT.findall(sentence.text.lower())
        if len(formats) == 1 or all("/" not in written for written in formats):
            wanted = "slashed" if formats and "/" in formats[0] else "iso"
            about_dates = re.search(r"\bdates?\b", sentence.text.lower())
            if not about_dates or NEGATION.search(sentence.masked) or not self._is_firm(sentence):
                return
            if example.is_reply or example.text[0] in "{[":
                wrong = (date[0] for date in _DATE.finditer(example.text) if not date[wanted])
                yield from ((f"writes the date “{date}”", sentence) for date in wrong)

    @cached_property
    def _commit_types(self) -> list[tuple[set[str], Sentence]]:
        lists = []
        cues = ("type", "prefix") if "feat" in self._reading.orders else ()
        for sentence in self._reading.mentioning(cues, None):
            text = sentence.text.lower()
            if text.endswith(":"):
                below = self._reading.entries_below(sentence)
                text = " ".join(entry.lower().partition(" ")[0] for entry, _ in below)
            words = {*re.findall(r"[a-z]+", text)}
            if {"feat", "fix"} <= words:
                is_open = re.search(r"\b(?:etc|e\.g|such as|like|common)\b|\.\.\.", sentence.masked)
                lists.append((set() if is_open else words, sentence))
        return lists

    def _commit_type(self, example: Example) -> Iterator[Breach]:
        lists = [] if example.may_be_input else self._commit_types
        if not lists or not all(types for types, _ in lists):
            return
        known = {"type"}.union(*(types for types, _ in lists))
        commits = [_COMMIT.match(line) for line in example.text.split("\n\n")[0].split("\n")]
        if all(commits):
            for unknown in (commit[1] for commit in commits if commit and commit[1] not in known):
                yield f"has the type “{unknown}”", lists[0][1]
        elif example.piece == "commit message" and not commits[0] and example.text[0].isalpha():
            yield "has no type", lists[0][1]

    @cached_property
    def _ceilings(self) -> list[Demand]:
        demands = self._said.demands((LENGTH,))
        return [d for d in demands if d.type == "length" and d.value[2] and not d.conditional]

    def _sizes(self, example: Example) -> Iterator[Breach]:
        for demand in self._ceilings:
            unit, least, most = demand.value
            for part in _parts(demand.name, example) if unit in ("word", "character") else ():
                size = len(part) if unit == "character" else len(re.findall(r"\S*\w\S*", part))
                if (size > most or size < least * 2 // 3) and not _SKETCH.search(part):
                    yield f"has {size} {unit}s in its {demand.name}", demand.sentence

    @cached_property
    def _openings(self) -> list[Demand]:
        return [d for d in self._said.demands((SET_PHRASE,)) if d.type == "opens-with"]

    def _opening(self, example: Example) -> Iterator[Breach]:
        if not example.is_reply or example.piece or example.may_be_input:
            return
        openings = self._openings
        if len(openings) == 1 and self._said.binds(openings[0]) and not self._said.other_replies:
            phrase = openings[0].value[0]
            opens = example.text.lstrip("*#_ ").lower().startswith(phrase.lstrip("*#_ ").lower())
            if not opens and not _SKETCH.match(example.text):
                yield f"does not begin with “{phrase}”", openings[0].sentence

    @cached_property
    def _prefixes(self) -> list[tuple[str, list[str], Sentence]]:
        cues = ("start with", "begin with", "prefixed with")
        return [
            (asked["name"], sentence.quotations(asked.end(), len(sentence.text)), sentence)
            for sentence in self._reading.mentioning(cues, None)
            if (asked := _PREFIXED.match(sentence.masked)) and self._is_firm(sentence)
        ]

    def _prefix(self, example: Example) -> Iterator[Breach]:
        for name, prefixes, sentence in self._prefixes:
            literal = not any(re.search(rf"[<{{{HOLE}]|\.\.\.|X{{2}}|\d", p) for p in prefixes)
            is_piece = example.piece == name.removesuffix("s")
            parts = [example.text.partition("\n")[0]] if is_piece else _parts(name, example)
            for part in parts if literal else ():
                if not part.lstrip('-* `"').startswith((*prefixes, "<", HOLE)):
                    yield f"does not begin with “{prefixes[0]}”", sentence


def _value(written: str) -> float:
    return float(written) if re.fullmatch(r"-?[\d.]+", written) else number(written)


def _parts(name: str, example: Example) -> list[str]:
    """The passages of an example that a limit on `name` is about."""
    name = name.removesuffix("s")
    if not name or example.may_be_input:
        return []
    if name.removesuffix(" point").endswith("bullet"):
        return _BULLET.findall(example.text) if example.is_reply else []
    label = re.escape(name.removesuffix(" line"))
    if labelled := re.findall(rf"(?im)^[*# -]*{label}(?: line)?\**:\** *(.+)", example.text):
        return labelled
    is_commit = example.piece == "commit message" or _COMMIT.match(example.text)
    return [example.text.partition("\n")[0]] if is_commit and _FIRST_LINE.search(name) else []
