"""Checks that follow from a prompt's own instructions, a module for each kind.

A wrong check fails a good prompt. So a sentence derives one only if it is plainly about the whole
reply, holds without condition, and no other sentence makes an exception to it.

A kind finds what a sentence demands, `scope` of which text, `stated` whether that text is the
reply, and `overrides` whether the rest of the prompt lets the demand stand.
"""

from typing import Any

from promptassay.checks.constraints import CONSTRAINTS
from promptassay.checks.constraints.size import UNITS
from promptassay.checks.derived.conflicts import conflict, is_impossible, rivals
from promptassay.checks.derived.demand import Demand
from promptassay.checks.derived.formats import JSON
from promptassay.checks.derived.grammar import NEGATION, pattern
from promptassay.checks.derived.overrides import is_overridden
from promptassay.checks.derived.stated import Stated, stated
from promptassay.prompt.cases.model import Assertion
from promptassay.prompt.model import Prompt

_FENCE = pattern(r"code ?(?:block|fence)|\bfenced?\b|ticks\b|```|json block")
_MOST_CHECKS = 100


def derive(prompt: Prompt, schema: dict[str, Any] | None = None) -> list[Assertion]:
    """Each assertion's span is its sentence. `schema` is that of the declared output."""
    said = stated(prompt)
    demands = said.demands()
    binding = [demand for demand in demands if said.binds(demand) and not is_impossible(demand)]
    disputed = {demand for pair in rivals(binding) if conflict(*pair) for demand in pair}
    found = []
    if declared := prompt.header.json_output:
        found.append(Assertion("is-json", schema or None, span=declared))
    structured = declared or any(
        _asks_for_json(demand) and said.is_about_reply(demand) for demand in demands
    )
    firsts: dict[object, Demand] = {}
    for demand in binding:
        if demand not in disputed and len(firsts) < _MOST_CHECKS:
            firsts.setdefault((demand.type, demand.value), demand)
    for demand in firsts.values():
        if demand.type == "format":
            if demand.value == (JSON,) and not declared and not is_overridden(said, demand):
                found.append(_json(said, demand))
        elif _is_checkable(demand, bool(structured)) and not is_overridden(said, demand):
            found.append(Assertion(demand.type, demand.value, span=demand.sentence.span))
    return found


def _asks_for_json(demand: Demand) -> bool:
    return demand.type in ("format", "has-format") and demand.value == (JSON,)


def _is_checkable(demand: Demand, structured: bool) -> bool:
    if demand.type not in CONSTRAINTS or (demand.type == "length" and demand.value[0] not in UNITS):
        return False
    # Labels, lengths and the like that stand beside JSON describe its fields.
    return not structured or demand.type == "uses"


def _json(said: Stated, demand: Demand) -> Assertion:
    fenced = any(
        (fence := _FENCE.search(sentence.masked))
        and not NEGATION.search(sentence.masked, 0, fence.start())
        for sentence in said.reading.sentences
    )
    span = demand.sentence.span
    return Assertion("json-block", (), span=span) if fenced else Assertion("is-json", span=span)
