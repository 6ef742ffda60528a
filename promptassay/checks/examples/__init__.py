"""Example replies that break the prompt's own format."""

import re
from collections.abc import Iterator

from promptassay.checks.constraints import CONSTRAINTS, bare
from promptassay.checks.constraints.size import UNITS
from promptassay.checks.derived import labels, punctuation
from promptassay.checks.derived.clauses import Via
from promptassay.checks.derived.demand import Demand
from promptassay.checks.derived.grammar import HOLE
from promptassay.checks.derived.length import BULLET
from promptassay.checks.derived.overrides import is_overridden
from promptassay.checks.derived.stated import LIMITS, Stated, stated
from promptassay.checks.examples.forms import Breach, Forms
from promptassay.checks.examples.json_shape import JsonShape
from promptassay.checks.examples.passages import Example, example_replies
from promptassay.prompt.model import Prompt
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span

_PLACEHOLDER = lazy(rf"{HOLE}|\.\.\.|…|^\W*[\[<{{(].*[\]>}})]\W*$|\|", re.M)
_MOST_RULES = 30


def broken_examples(prompt: Prompt) -> Iterator[tuple[Span, str]]:
    """Each faulty example once. A sketch, or an example marked as bad, is never faulty."""
    said = stated(prompt)
    shape = JsonShape(said)
    examples = example_replies(said.reading, shape.layouts)
    if not examples:
        return
    rules = [
        demand
        for demand in said.demands((*LIMITS, labels.KIND, punctuation.KIND))
        if not demand.conditional and _is_shown(demand)
    ][:_MOST_RULES]
    standing: dict[Demand, bool] = {}
    forms = Forms(said)

    def broken_rule(example: Example) -> Breach | None:
        for rule in rules:
            if _applies(said, rule, example) and (reason := _breach(rule, example.text)):
                if rule not in standing:
                    standing[rule] = _stands(said, rule)
                if standing[rule]:
                    return reason, rule.sentence
        return None

    for example in examples:
        is_json = shape.is_asked and not example.piece
        if is_json and (fault := shape.fault(example, rules)):
            yield example.span, fault
        elif breach := (None if is_json else broken_rule(example)) or forms.breach(example):
            reason, sentence = breach
            quote = excerpt(prompt.say(sentence.span), 70)
            yield example.span, f"This example {reason}, against “{quote}”"


def _is_shown(demand: Demand) -> bool:
    """Examples are often cut short, so what one lacks is no fault."""
    if demand.type == "length":
        unit, _, most = demand.value
        return unit in UNITS and (most is not None or unit == BULLET)
    if demand.type == "uses":
        return demand.value[2] is not None
    return demand.type in ("one-of", "no-mark", "case")


def _applies(said: Stated, rule: Demand, example: Example) -> bool:
    if example.piece:
        if rule.type == "one-of" and not rule.name.endswith(example.piece):
            return example.is_label and (rule.via is Via.TASK or said.is_about_reply(rule))
        return rule.name.removesuffix("s").endswith(example.piece) or (
            rule.type == "uses" and example.piece in ("summary", "message") and not rule.name
        )
    if rule.type == "one-of" and example.may_be_input and " " in example.text:
        return False
    if not example.is_reply or (rule.via is Via.IMPLIED and rule.section and rule.type != "uses"):
        return False
    return said.is_about_reply(rule) or (rule.type == "one-of" and rule.via is Via.TASK)


def _stands(said: Stated, rule: Demand) -> bool:
    if rule.type != "one-of":
        return bool(rule.name) or not is_overridden(said, rule)
    lists = {d.value for d in said.demands((labels.KIND,)) if d.name == rule.name}
    others = " ".join(sentence.text for sentence in said.other_replies).casefold()
    return len(lists) == 1 and (not others or any(bare(label) in others for label in rule.value))


def _breach(rule: Demand, text: str) -> str | None:
    value, sketched = rule.value, _PLACEHOLDER.search(text)
    if rule.type == "one-of":
        label = re.split(r"\n|[.,:;] | [-–—(]", text)[0]
        if sketched or len(label.split()) > 4 or {bare(label), bare(text)} & {*map(bare, value)}:
            return None
        return f"answers “{label.strip('.')}”, which is not among the labels"
    if rule.type in ("length", "uses") and (value[0] != BULLET or sketched):
        value = (value[0], 0, value[2])
    if sketched and rule.type != "uses" and (rule.type != "length" or value[0] == "character"):
        return None
    reason = CONSTRAINTS[rule.type][0](value, text)
    return f"is not in {value[0]} case" if reason and rule.type == "case" else reason
