"""Setting up a comparison: what there is to compare with, and what a choice would come to."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from promptassay.errors import AssayError
from promptassay.models.endpoints import alternatives
from promptassay.prompt.cases.model import SlotSpec
from promptassay.protocol.comparison import Lineup, SlotRole, SnapshotRole
from promptassay.workflows.compare import plan_slots, preview, require_cases
from promptassay.workflows.comparing.casting import PendingReview, Wishes, shown
from promptassay.workflows.comparing.revision import Revision
from promptassay.workflows.comparing.slots import resolve_slots
from promptassay.workflows.engine import Job
from promptassay.workflows.versions import list_versions
from promptassay.workflows.workspace import Subject


class Rival(NamedTuple):
    slot: str
    """As `--against` takes it."""
    label: str


@dataclass
class Draft:
    """A comparison as it is being set up. Nothing has been asked, stored or called."""

    roles: list[SnapshotRole] = field(default_factory=list)
    asked: dict[str, SlotRole | None] = field(default_factory=dict)
    """The roles that were asked for, less those of slots that are out."""
    lineup: Lineup | None = None
    blocked: str | None = None
    pending: PendingReview | None = None


async def rivals(job: Job, subject: Subject, most: int) -> list[Rival]:
    """The likeliest first, with at most so many versions and as many models."""
    earlier = [v for v in list_versions(job.context.history, subject.source) if not v.current]
    found = [Rival(f"v{v.version}", f"v{v.version}: {v.summary or v.origin}") for v in earlier]
    del found[most:]
    for name in ("HEAD", "main", "master"):
        with suppress(AssayError):
            then = await asyncio.to_thread(Revision.named, name, subject.files.root)
            found += [Rival(name, f"git {name}")] * then.exists(subject.prompt.path)
    own = job.choice("model", subject.prompt).name
    models = [name for name in alternatives(job.context.config) if name != own]
    found += [Rival(f"model:{name}", f"On {name}") for name in models[:most]]
    return [*found, Rival("replica", "A second run of itself")]


async def draft(job: Job, subject: Subject, against: Sequence[str], wishes: Wishes) -> Draft:
    """Without `against`, the slots are the tests file's."""
    result, specs = Draft(), [SlotSpec.parse(name) for name in against]
    try:
        require_cases(subject)
        slots = await resolve_slots(job, subject, specs or subject.suite.slots, None)
        if len(slots) < 2:
            return result
        asked = {s.name: wishes.roles[s.name] for s in slots if s.name in wishes.roles}
        result.asked = asked
        result.roles = [
            shown(s, asked.get(s.name), "manual" if asked.get(s.name) else "auto") for s in slots
        ]
        wishes = replace(wishes, roles=asked, workspace_is_target=bool(specs), tentative=True)
        try:
            plan = await plan_slots(job, slots, wishes)
        except PendingReview as pending:
            result.pending = pending
            plan = await plan_slots(job, slots, replace(wishes, confirmed=True))
        result.roles, result.lineup = plan.roles, await preview(plan)
        job.context.budget.admit(await plan.estimate())
    except AssayError as error:
        result.blocked = str(error)
    return result
