"""Which part each slot plays in a comparison, and so which pairs are judged."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from promptassay.errors import AssayError
from promptassay.protocol.comparison import Mode, PairKind, SlotRole

ONE_OF_A_KIND: tuple[SlotRole, ...] = ("target", "baseline", "reference", "referenceBaseline")
_PAIRS: dict[PairKind, tuple[SlotRole, SlotRole]] = {
    "progress": ("target", "baseline"),
    "gap": ("target", "reference"),
    "change": ("reference", "referenceBaseline"),
    "stability": ("target", "replica"),
}


@dataclass(frozen=True)
class Traits:
    """All that the rules know of a slot."""

    name: str
    prompt: str
    model: str
    in_workspace: bool = False


class NoTarget(AssayError):
    def __init__(self, candidates: list[str]) -> None:
        super().__init__(f"It is not clear which slot is the target: {', '.join(candidates)}.")
        self.candidates = candidates


def assign(slots: Sequence[Traits], manual: Mapping[str, SlotRole]) -> dict[str, SlotRole]:
    """By the slot's name. Choosing a target fills in the rest; of two that fit, the first does."""
    roles = {slot.name: manual[slot.name] for slot in slots if slot.name in manual}
    for role in ONE_OF_A_KIND:
        if len(holders := [name for name in roles if roles[name] == role]) > 1:
            raise AssayError(f"{' and '.join(holders)} are both the {role}. Only one can be.")

    def cast(role: SlotRole, fits: Callable[[Traits], bool]) -> Traits | None:
        holder = next((slot for slot in slots if roles.get(slot.name) == role), None)
        if holder := holder or next((s for s in slots if s.name not in roles and fits(s)), None):
            roles[holder.name] = role
        return holder

    free = [slot.name for slot in slots if slot.name not in roles]
    own = [slot.name for slot in slots if slot.in_workspace and slot.name in free]
    if not (target := cast("target", lambda slot: [slot.name] == own)):
        raise NoTarget(own or free or [slot.name for slot in slots])
    for slot in slots:
        is_same = (slot.model, slot.prompt) == (target.model, target.prompt)
        if roles.get(slot.name) == "replica" and not is_same:
            raise AssayError(
                f"{slot.name} cannot be a replica, as its prompt or model is not the target's. "
                "Give it another role."
            )
    cast("replica", lambda s: (s.model, s.prompt) == (target.model, target.prompt))
    cast("baseline", lambda s: s.model == target.model and s.prompt != target.prompt)
    if reference := cast(
        "reference", lambda s: s.model != target.model and s.prompt == target.prompt
    ):
        cast(
            "referenceBaseline",
            lambda s: s.model == reference.model and s.prompt != reference.prompt,
        )
    return {slot.name: roles.get(slot.name, "auxiliary") for slot in slots}


def mode_of(roles: Mapping[str, SlotRole], asked: Mode | None) -> Mode:
    possible = not {"baseline", "reference", "replica"}.isdisjoint(roles.values())
    if asked == "structured" and not possible:
        raise AssayError(
            "A structured comparison needs a baseline, a reference or a replica beside the target."
        )
    return asked or ("structured" if possible else "generic")


def pairs_of(roles: Mapping[str, SlotRole]) -> list[tuple[PairKind, str, str]]:
    """The judge's plan: each pair's kind, and the names of its two slots."""
    return [
        (kind, left, right)
        for kind, (first, second) in _PAIRS.items()
        for left in roles
        for right in roles
        if (roles[left], roles[right]) == (first, second)
    ]
