"""What a sentence stands under: headings, the line that introduces its list, and conditions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from promptassay.checks.derived.grammar import FILL, PART, REPLY_NOUN, pattern
from promptassay.checks.instructions import headings
from promptassay.prompt.model import Prompt
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_CONDITION = pattern(
    rf"""\b(?:(?<!as )if|unless|otherwise|except|in case|depending|optional\w*|for example|e\.g
          |when(?:ever)?(?! (?:you )?(?:answer|respond|reply)(?:ing)?\W*$))\b
        |^\W*for (?!(?:all|every|each|your) {REPLY_NOUN})"""
)
_GENERAL_WORDS = frozenset(
    """a additional adhere all also always and answer answering answers are audience background be
    behavior behaviour below brevity brief by caution communication concise constraint constraints
    context core critical critically do don't don'ts dos expected extra final follow
    following for format formatting general global goal guidance guideline guidelines guardrails
    hard here how identity important in instruction instructions is job key keep language length
    limit limits main mandatory meet mind more must n.b note notes obey objective of other output
    outputs overview persona personality please policy principles prompt purpose remember reminder
    replies reply replying requirement requirements respond responding response responses
    restrictions role rule rules should strict strictly structure style system task the these this
    to tone user voice warning when with word count wording words writing you your""".split()
)
_INTRODUCES_RULES = pattern(
    r"\b(?:rules|guidelines|instructions|requirements|constraints|criteria)\W*$"
)
_PART = pattern(rf"\b(?:each|every|{PART})\b")
_LIST_MARKER = lazy(r"[ \t]*(?:[-*+•]|\d+[.)]) ")
_BOLD_LABEL = lazy(r"[ \t]*(?:(?:[-*+•]|\d+[.)]) +)?\*\*([^*\n]{1,60})\*\*")
_REACH = 2000


class Place(NamedTuple):
    section: str
    """The nearest heading or lead-in that narrows it. Empty where the rules are general."""
    conditional: bool


def is_general(title: str) -> bool:
    """Whether a heading or a label, such as “Output rules”, leaves what follows unrestricted."""
    return FILL not in title and _GENERAL_WORDS.issuperset(re.findall(r"[^\W\d_][\w']*", title))


class Outline:
    def __init__(self, lower: str, prompt: Prompt) -> None:
        self._lower, self._prompt = lower, prompt

    @cached_property
    def _sections(self) -> tuple[list[int], list[Place]]:
        found = headings(self._lower)
        starts, places, above = [0], [Place("", False)], [(0, Place("", False))]
        for index, (start, level, title) in enumerate(found):
            while above[-1][0] >= level:
                above.pop()
            outer = above[-1][1]
            is_title = index == 0 and self._is_title(start, level, found)
            general = is_general(title) or (is_title and not _PART.search(title))
            place = Place(
                outer.section if general else f"{outer.section}/{title[:80]}",
                outer.conditional or bool(_CONDITION.search(title)),
            )
            above.append((level, place))
            starts.append(start)
            places.append(place)
        return starts, places

    def _is_title(self, start: int, level: int, found: list[tuple[int, int, str]]) -> bool:
        opens = not re.sub(r"^\s*system:", "", self._lower[:start]).strip()
        peers = [title for _, other, title in found[1:] if other <= level]
        return opens and (level == 1 or not peers) and all(map(is_general, peers))

    def place(self, at: int) -> Place:
        starts, places = self._sections
        section, conditional = places[bisect_right(starts, at) - 1]
        conditional |= self._prompt.is_conditional(Span(at, at + 1))
        for lead in self._leads(at):
            conditional |= bool(_CONDITION.search(lead))
            if not is_general(lead) and (_PART.search(lead) or not _INTRODUCES_RULES.search(lead)):
                section = f"{section}/{lead[:80]}"
        return Place(section, conditional)

    def _leads(self, at: int) -> list[str]:
        """The bold label of its line, the list entries that it is nested in, and their lead-in."""
        above, _, own = self._lower[max(0, at - _REACH) : at].rpartition("\n")
        leads = [label[1]] if (label := _BOLD_LABEL.match(own)) else []
        listed, indent = bool(_LIST_MARKER.match(own)), len(own) - len(own.lstrip())
        for distance, line in enumerate(_upwards(above)):
            depth, words = len(line) - len(line.lstrip()), line.strip("*_ \t")
            if not words or (listed and depth > indent):
                continue
            if _LIST_MARKER.match(line):
                if depth < indent:
                    leads.append(words.lstrip("-+•* "))
                    listed, indent = True, depth
                elif not listed:
                    break
                continue
            lead = re.split(r"[.!?] ", words)[-1]
            bold = line.strip().startswith("**") and line.strip().endswith("**")
            wrapped = not (distance or listed or words[-1] in '.!?>}"' or words[0] == "#")
            if (
                (
                    words.endswith(":")
                    and (listed or len(lead.split()) < 4 or _CONDITION.search(lead))
                )
                or bold
                or (wrapped and _CONDITION.match(lead))
            ):
                leads.append(lead)
            break
        return leads


def _upwards(text: str) -> Iterator[str]:
    """The lines from the last to the first. A run of empty ones, such as hidden code, is one."""
    while text:
        above, _, line = text.rpartition("\n")
        yield line
        text = above.rstrip("\n")
