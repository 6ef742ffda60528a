"""Which model has each role, and whether it answers."""

import shlex
from typing import get_args

from promptassay.config import Role
from promptassay.errors import AssayError
from promptassay.judge.exam import Exam
from promptassay.judge.exam_papers import Skill
from promptassay.models.calls import Request
from promptassay.models.model import Model
from promptassay.models.openai_compatible import origin
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import Message
from promptassay.protocol.base import Payload
from promptassay.workflows.engine import Job

_PROBE = Request([Message("user", "Say OK.")], {"max_tokens": 16})
_SKILLS = {"criteria": "grade criteria", "pairwise": "compare replies", "review": "review prompts"}


class RoleStatus(Payload):
    role: str
    name: str
    source: str
    runs_on: str | None = None
    ok: bool
    status: str
    notes: list[str] = []


async def diagnose(job: Job, prompt: Prompt | None, *, download: bool) -> list[RoleStatus]:
    """Makes one short call to each model. The job must not use the cache."""
    probed: dict[str, tuple[bool, str]] = {}
    found = []
    for role in get_args(Role):
        choice = job.choice(role, prompt)
        named = {
            "role": "target" if role == "model" else role,
            "name": choice.name,
            "source": choice.source,
        }
        try:
            model = await job.model(role, prompt)
        except AssayError as error:
            found.append(RoleStatus(**named, ok=False, status=str(error)))
            continue
        if model.name not in probed:
            probed[model.name] = await _probe(model, download)
        ok, status = probed[model.name]
        found.append(
            RoleStatus(
                **named, runs_on=_place(model), ok=ok, status=status, notes=_notes(role, model)
            )
        )
    return found


async def _probe(model: Model, download: bool) -> tuple[bool, str]:
    weights = model.endpoint.weights
    if weights and not weights.file.exists() and not download:
        return True, f"Not downloaded yet. First use, or --download, gets {weights.download}."
    try:
        await model.complete(_PROBE)
    except AssayError as error:
        return False, str(error)
    return True, "It answers."


def _place(model: Model) -> str:
    endpoint = model.endpoint
    if endpoint.weights:
        return f"{endpoint.weights.repository or endpoint.weights.file}, on this machine"
    if endpoint.command:
        return shlex.join(endpoint.command)
    key = f", with {endpoint.key.source}" if endpoint.key else ""
    return f"{endpoint.model} at {origin(endpoint.url)}{key}"


def _notes(role: Role, model: Model) -> list[str]:
    if role == "writer" and model.is_small:
        return ["Too small to write prompts: fixes are put together from the failures alone."]
    if role != "judge":
        return []
    exams = {skill: Exam(model, skill) for skill in get_args(Skill)}
    if exams["criteria"].waived:
        return ["Trusted without an exam."]
    return [_standing(_SKILLS[skill], exam) for skill, exam in exams.items()]


def _standing(work: str, exam: Exam) -> str:
    if exam.closed:
        return f"Not trusted to {work}: it is too small."
    if not (outcome := exam.outcome):
        return f"Not yet trusted to {work}: it sits the exam when that is first needed."
    if outcome.passed:
        return f"Trusted to {work}: it passed the exam, {outcome}."
    return f"Not trusted to {work}: it failed the exam, {outcome}."
