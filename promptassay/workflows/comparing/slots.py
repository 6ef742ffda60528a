"""From what the user named to the prompts and models that are compared."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from promptassay.config import Choice
from promptassay.errors import AssayError
from promptassay.judge.roles import Traits
from promptassay.models.endpoints import PROVIDERS
from promptassay.models.model import Model
from promptassay.prompt.cases.model import SlotSpec
from promptassay.prompt.formats import parse
from promptassay.protocol.assessment import digest
from promptassay.text.files import canonical
from promptassay.workflows.comparing.revision import Revision
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject

Kind = Literal["workspace", "replica", "version", "revision", "file"]

_MAX_SLOTS = 16


class CannotCompare(AssayError):
    """A slot's prompt does not run on the workspace's cases."""


@dataclass(frozen=True)
class Slot:
    spec: SlotSpec
    kind: Kind
    subject: Subject
    """Its own prompt, with the workspace's tests."""
    model: Model

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def traits(self) -> Traits:
        prompt = self.subject.prompt
        header = prompt.header
        asked = (
            header.parameters,
            header.output_schema,
            header.defaults,
            header.keys.string("description") * (prompt.format == "skill"),
        )
        return Traits(
            self.name,
            digest(prompt.template, prompt.partials, asked),
            digest(self.model.endpoint.identity),
            self.kind == "workspace",
        )

    @property
    def signature(self) -> str:
        """A manual role holds for as long as this stays the same."""
        text = "" if self.kind in ("workspace", "replica") else self.traits.prompt
        return digest(self.kind, self.spec.prompt, self.traits.model, text)


async def resolve_slots(
    job: Job, subject: Subject, specs: Sequence[SlotSpec], typed_in: Path | None
) -> list[Slot]:
    """The workspace's own comes first.

    `typed_in` is the folder of a command line, whose word is the user's own. Otherwise files are
    found from the prompt, inside the workspace, and a model cannot be a download.
    """
    specs = [_understood(job, spec) for spec in specs]
    named = {spec.name: spec for spec in [SlotSpec(), *specs]}
    if len(named) > _MAX_SLOTS:
        raise AssayError(f"At most {_MAX_SLOTS} slots can be compared at once.")
    slots = []
    for spec in named.values():
        kind, own = await _prompt(job, subject, spec.prompt, typed_in)
        try:
            own.require_runnable()
        except AssayError as error:
            raise CannotCompare(f"{spec.name} cannot be run. {error}") from None
        if len(own.prompt.variants) != len(subject.prompt.variants):
            raise CannotCompare(f"{spec.name} holds another number of prompts than the workspace.")
        config, declared = job.context.config, own.prompt.header.model
        config = own.files.config(config) if isinstance(own.files, Revision) else config
        choice = config.choice(
            "model", subject.prompt.path, declared or subject.prompt.header.model
        )
        if spec.model:
            choice = Choice(spec.model, "--against" if typed_in else "the slots", bool(typed_in))
        if subject.suite.modality != "text":  # its model makes pictures, and is not called
            slots.append(Slot(spec, kind, own, await job.reviewer(subject.prompt)))
        else:
            slots.append(Slot(spec, kind, own, await job.chosen("model", choice)))
    return slots


def _understood(job: Job, spec: SlotSpec) -> SlotSpec:
    """`workspace` is the default, and a name that can only be a model's needs no `model:`."""
    name = spec.prompt
    hosted = "/" in name and name.partition("/")[0] in PROVIDERS and not Path(name).exists()
    config, kind = job.context.config, name.partition(":")[0]
    lent = kind == "editor" and bool(config.lent.models)
    is_model = hosted or lent or name in config.user.models or kind == "local"
    if is_model and not spec.model:
        return replace(spec, prompt="", model=name)
    return replace(spec, prompt="") if name == "workspace" else spec


async def _prompt(
    job: Job, subject: Subject, name: str, typed_in: Path | None
) -> tuple[Kind, Subject]:
    prompt, files = subject.prompt, subject.files
    if name in ("", "replica"):
        return "replica" if name else "workspace", subject
    if files.exists(file := canonical((typed_in or prompt.path.parent) / name)):
        text = files.text(file) if typed_in else files.read(file) or ""
        return "file", replace(subject, prompt=parse(file, text, files))
    stored = (
        {f"v{v.number}": v for v in job.context.history.versions(prompt.path)}
        if re.fullmatch(r"v\d+", name)
        else {}
    )
    if name in stored:
        return "version", subject.version(stored[name].text, stored[name].included)
    then = await asyncio.to_thread(Revision.named, name, files.root)
    if not (earlier := await asyncio.to_thread(as_it_was, subject, then)):
        raise CannotCompare(f"{prompt.path.name} is new: {name} does not have it.")
    return "revision", earlier


def as_it_was(subject: Subject, then: Revision) -> Subject | None:
    """With the partials of that time, and under the name that it had."""
    path = then.name_of(subject.prompt.path, subject.files)
    return replace(subject, prompt=parse(path, then.text(path), then), files=then) if path else None
