"""The roles of a comparison: those that the user chose, which are kept, and the inferred rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from promptassay.errors import AssayError
from promptassay.judge.roles import ONE_OF_A_KIND, NoTarget, assign, mode_of
from promptassay.protocol.comparison import Mode, SlotRole, SnapshotRole
from promptassay.store.history import ManualRole
from promptassay.workflows.comparing.slots import Slot
from promptassay.workflows.engine import Job

CONFIRM, AUTOMATIC = "Keep these roles", "Infer them again"


@dataclass(frozen=True)
class Wishes:
    """What the user said about this one comparison."""

    mode: Mode | None = None
    roles: Mapping[str, SlotRole | None] = field(default_factory=dict)
    """By a slot's name or number. None takes a manual role back."""
    confirmed: bool = False
    """Stored roles hold, though the workspace's text has changed."""
    workspace_is_target: bool = False
    """Unless another slot is said to be."""
    automatic: bool = False
    """Stored roles are neither read nor written."""
    tentative: bool = False
    """Nothing is asked or stored, as the user is still choosing."""


class PendingReview(AssayError):
    def __init__(self, roles: Mapping[str, SlotRole]) -> None:
        listed = ", ".join(f"{name} is the {role}" for name, role in roles.items())
        self.roles = roles
        self.question = f"The prompt has changed since you chose these roles: {listed}."
        super().__init__(f"{self.question} Confirm them with --keep-roles, or give --role again.")


async def cast(job: Job, slots: Sequence[Slot], wishes: Wishes) -> tuple[Mode, list[SnapshotRole]]:
    """Raises, before any call, where the roles conflict or wait for the user."""
    history, path, text = job.context.history, slots[0].subject.prompt.path, slots[0].traits.prompt
    by_name = {slot.name: slot for slot in slots}
    asked = {_named(key, slots): role for key, role in wishes.roles.items()}
    stored = (
        {} if wishes.automatic else {r.slot: r for r in history.roles(path) if r.slot in by_name}
    )
    stale = {
        n for n, role in stored.items() if role.signature != by_name[n].signature
    } - asked.keys()
    taken = {role for role in asked.values() if role in ONE_OF_A_KIND}
    kept = {
        n: r.role for n, r in stored.items() if n not in {*stale, *asked} and r.role not in taken
    }
    if wishes.mode == "generic":
        return "generic", [shown(slot, None, "auto") for slot in slots]
    pending = any(stored[name].workspace != text for name in kept)
    if pending and not (wishes.confirmed or await _confirmed(job, kept)):
        kept = {}

    chosen = kept | {name: role for name, role in asked.items() if role}
    manual = {slot.name: slot.spec.role for slot in slots if slot.spec.role} | chosen
    implied: dict[str, SlotRole] = {}
    if wishes.workspace_is_target and "target" not in manual.values():
        implied = {slots[0].name: "target"}
    try:
        roles = assign([slot.traits for slot in slots], implied | manual)
    except NoTarget as doubt:
        if wishes.tentative:
            raise
        answer = await job.context.host.choose("Which slot is the target?", doubt.candidates)
        if not answer:
            raise AssayError(f"{doubt} Choose one with --role SLOT=target.") from None
        chosen[answer] = manual[answer] = "target"
        roles = assign([slot.traits for slot in slots], manual)
    mode = mode_of(roles, wishes.mode)

    if not wishes.tentative:
        for name in stored.keys() - chosen.keys() - stale:
            history.clear_role(path, name)
        for name, role in chosen.items():
            history.set_role(path, ManualRole(name, role, by_name[name].signature, text))
    sources = dict.fromkeys(stale, "stale") | dict.fromkeys(manual, "manual")
    return mode, [
        shown(
            slot, roles[slot.name] if mode == "structured" else None, sources.get(slot.name, "auto")
        )
        for slot in slots
    ]


def shown(slot: Slot, role: SlotRole | None, source: str) -> SnapshotRole:
    return SnapshotRole.model_validate(
        {"slot": slot.name, "model": slot.model.name, "role": role, "source": source}
    )


def _named(key: str, slots: Sequence[Slot]) -> str:
    for number, slot in enumerate(slots):
        if key in (slot.name, slot.name.removeprefix("model:"), str(number)):
            return slot.name
    raise AssayError(f"No slot is named `{key}`. There are: {', '.join(s.name for s in slots)}.")


async def _confirmed(job: Job, roles: Mapping[str, SlotRole]) -> bool:
    pending, options = PendingReview(roles), [CONFIRM, AUTOMATIC]
    answer = await job.context.host.choose(f"{pending.question} Do they still hold?", options)
    if not answer:
        raise pending
    return answer == CONFIRM
