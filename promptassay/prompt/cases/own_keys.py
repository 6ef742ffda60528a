"""The keys that a tests file has besides promptfoo's."""

from collections.abc import Sequence
from typing import cast, get_args

from promptassay.prompt.cases.assertions import number, refuse_typos
from promptassay.prompt.cases.model import CONSUMERS, GENRES, MODALITIES, Priority, SlotSpec, Suite
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.protocol.comparison import SlotRole

OWN_KEYS = ("criteria", "genre", "lengthBudget", "modality", "consumer", "compare")


def suite_without_cases(root: Node) -> Suite:
    criteria, slots = root.get("criteria"), root.get("compare")
    return Suite(
        criteria=tuple(map(_criterion, criteria.items("`criteria`") if criteria else [])),
        genre=_one_of(root, "genre", GENRES),
        modality=_one_of(root, "modality", MODALITIES) or MODALITIES[0],
        consumer=_one_of(root, "consumer", CONSUMERS) or CONSUMERS[0],
        length_budget=number(root.get("lengthBudget"), "`lengthBudget`, in words,"),
        slots=tuple(map(_slot, slots.items("`compare`") if slots else [])),
    )


def _one_of(keys: Node, key: str, allowed: Sequence[str]) -> str | None:
    if not (node := keys.get(key)):
        return None
    said = node.text(f"`{key}`").lower()
    if match := next((value for value in allowed if value.lower() == said), None):
        return match
    raise Unreadable(f"`{key}` must be one of {', '.join(allowed)}.", node.span)


def _criterion(node: Node) -> tuple[Priority, str]:
    if isinstance(node.value, str) and node.value:
        return "important", node.value
    entry = node.mapping("A criterion")
    if len(entry) != 1 or (priority := next(iter(entry))) not in get_args(Priority):
        raise Unreadable("Begin a criterion with `must:`, `important:` or `optional:`.", node.span)
    return cast(Priority, priority), entry[priority].text("A criterion")


def _slot(node: Node) -> SlotSpec:
    if isinstance(node.value, str):
        return SlotSpec.parse(node.value)
    refuse_typos(node.mapping("A slot"), ("prompt", "model", "role"))
    role = cast(SlotRole | None, _one_of(node, "role", get_args(SlotRole)))
    return SlotSpec(node.string("prompt"), node.string("model"), role)
