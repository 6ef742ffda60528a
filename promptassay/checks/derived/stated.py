"""Every demand that a prompt makes, and which of them bind the whole of every reply."""

import re
from collections import deque
from functools import cached_property
from itertools import islice

from promptassay.checks.derived import (
    case,
    formats,
    framing,
    labels,
    language,
    length,
    punctuation,
    wording,
)
from promptassay.checks.derived.clauses import Via, noun
from promptassay.checks.derived.demand import CONDITION, Demand, Kind, demands_of
from promptassay.checks.derived.grammar import HOLE, PART, pattern
from promptassay.checks.derived.reading import Reading
from promptassay.checks.derived.sentence import Sentence
from promptassay.checks.derived.tasks import TASK, Task, tasks_of
from promptassay.prompt.model import Prompt

LIMITS = (length.KIND, formats.KIND, wording.KIND, language.KIND, case.KIND)
"""The kinds that can contradict each other."""
KINDS = (
    *LIMITS,
    labels.KIND,
    punctuation.KIND,
    framing.SET_PHRASE,
    framing.QUOTATION,
    framing.TITLE,
    framing.POSTSCRIPT,
)

_ONE_TASK = 6000
"""Longer instructions are not taken to ask for just one thing."""
_AGENT = pattern(
    r"""\b(?:tools?\b(?! (?:for|to|that))|sub-?agents?|repo(?:sitory)?\b|codebase|commits?\b
        |pull requests?
        |(?:save|write|edit|create)\b[^.\n]{0,40}(?:\.md\b|to (?:a |the )?(?:file|disk)))"""
)
_REPLYING = tuple("reply respond answer say output return ask write tell refuse decline".split())
_GIVES_A_REPLY = pattern(
    rf"""(?:^|[,:;] |\b(?:then|and|otherwise|just|only|simply|should|must|please|politely) )
        (?:{"|".join(_REPLYING)})\b"""
)


class Stated:
    def __init__(self, prompt: Prompt) -> None:
        self.reading = Reading(prompt)
        self._by_kind: dict[Kind, list[Demand]] = {}
        self._exceptions: dict[Sentence, bool] = {}

    def demands(self, kinds: tuple[Kind, ...] = KINDS) -> list[Demand]:
        """In the order of the prompt. One that depends on a variable is left out."""
        for kind in kinds:
            if kind not in self._by_kind:
                found = demands_of(kind, self.reading)
                self._by_kind[kind] = [d for d in found if HOLE not in str(d.value)]
        found_all = (demand for kind in kinds for demand in self._by_kind[kind])
        return sorted(found_all, key=lambda demand: demand.sentence.span.start)

    def is_about_reply(self, demand: Demand) -> bool:
        """Whether it is about the whole reply, wherever it stands and whenever it holds."""
        if demand.via in (Via.NOUN, Via.VERB):
            return True
        if demand.via is Via.IMPLIED:
            is_addition = demand.type in ("title", "postscript")
            return is_addition or not self._follows_one_task_of_several(demand.sentence)
        head = demand.name.rpartition(" ")[2]
        if demand.via is Via.PIECE or self.tasks is None or self.instructs_agent:
            return False
        counted = demand.type.endswith("length")
        if re.fullmatch(PART, head) and (counted or head not in ("sentence", "paragraph")):
            return False
        if counted and re.search(r"[^su]s$", head):  # "three tweets of at most 20 words"
            return False
        # What one piece must have, the reply has.
        floor = demand.type in ("length", "uses") and demand.value[2] is None
        if len(self.tasks) > 1 and not floor:
            return False
        return demand.via is Via.TASK or any(head in task.names for task in self.tasks)

    def binds(self, demand: Demand) -> bool:
        """Whether every reply is held to it, unless another sentence makes an exception."""
        if demand.conditional or (demand.section and not demand.universal):
            return False
        if demand.via is Via.IMPLIED and self.instructs_agent:
            return False
        return self.is_about_reply(demand)

    @cached_property
    def instructs_agent(self) -> bool:
        """Its rules may be for the files and commits that an agent writes."""
        orders = self.reading.orders
        enough = 2 if len(orders) < 2000 else 1
        return len(orders) > 400 and len([*islice(_AGENT.finditer(orders), enough)]) == enough

    @cached_property
    def tasks(self) -> list[Task] | None:
        """None where there may be any number."""
        orders = self.reading.orders
        is_long = len(orders) - orders.count("\n") > _ONE_TASK
        return None if is_long else tasks_of(self.reading.sentences)

    def is_exception(self, sentence: Sentence) -> bool:
        """Whether it holds only sometimes."""
        if sentence not in self._exceptions:
            text, place = sentence.masked, self.reading.outline.place
            sometimes = CONDITION.search(text) or place(sentence.span.start).conditional
            self._exceptions[sentence] = bool(sometimes) and not text.endswith("?")
        return self._exceptions[sentence]

    @cached_property
    def other_replies(self) -> list[Sentence]:
        """The exceptions that say what to reply instead."""
        replying = self.reading.mentioning(_REPLYING, None)
        return [s for s in replying if _GIVES_A_REPLY.search(s.masked) and self.is_exception(s)]

    def _follows_one_task_of_several(self, sentence: Sentence) -> bool:
        """“Write a title. Keep it short. Then write the article.”"""
        if not sentence.previous or not (task := TASK.match(sentence.previous.masked)):
            return False
        if task["producing"] and re.search(rf"\b{PART}$", noun(task["object"])):
            return self.tasks is None or len(self.tasks) > 1
        return self.tasks is None or any(
            other.sentence.span > sentence.span for other in self.tasks
        )


_latest: deque[Stated] = deque(maxlen=1)


def stated(prompt: Prompt) -> Stated:
    """The rules that look at one prompt in turn share one reading of it."""
    known = next((s for s in tuple(_latest) if s.reading.prompt is prompt), None)
    if not known:
        _latest.append(known := Stated(prompt))
    return known
