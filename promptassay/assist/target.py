"""Which model would run a prompt, and what a call would cost. Nothing is called or asked."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from promptassay.config import Choice, Config, Price
from promptassay.errors import AssayError
from promptassay.models.budget import dollars
from promptassay.models.calls import Request
from promptassay.models.catalogue import listings
from promptassay.models.endpoints import Endpoint, resolve, with_provider
from promptassay.models.local.embedded import CONTEXT
from promptassay.models.model import Model
from promptassay.prompt.model import Prompt
from promptassay.text.prose import count
from promptassay.workflows.engine import Engine, Job
from promptassay.workflows.workspace import Workspace


class _Nobody:
    """A host that shows nothing and agrees to nothing."""

    def progress(self, message: str, fraction: float | None = None) -> None:
        pass

    def announce(self, estimate: str) -> None:
        pass

    async def consent(self, subject: str, question: str) -> bool | None:
        return False

    async def choose(self, question: str, options: list[str]) -> str | None:
        return None


def quiet_job(
    engine: Engine, workspace: Workspace, scope: Literal["save", "command"] = "save"
) -> Job:
    return engine.job(workspace, _Nobody(), engine.budget(workspace, scope))


@dataclass(frozen=True)
class _Target:
    model: Model
    obstacle: str = ""


def size(request: Request) -> str:
    return f"about {count(request.tokens, 'token')}"


async def size_and_cost(job: Job, prompt: Prompt, request: Request) -> str:
    """The cost is the estimate that the caps go by. One that is unknown or nothing is left out."""
    cost = (await (await _target(job, prompt)).model.estimate([request])).cost
    if not cost:
        return size(request)
    return f"{size(request)} · {'under ' * (cost < 0.001)}{dollars(cost)} a call"


def terms(context: int | None, price: Price | None) -> str:
    parts = [f"reads up to {count(context, 'token')}"] if context else []
    if price and (price.input or price.output):
        parts.append(f"${price.input:.4g} in and ${price.output:.4g} out for a million tokens")
    return " · ".join(parts)


async def describe_model(job: Job, prompt: Prompt, declared: str) -> str:
    """The model that the file names, and the one that runs."""
    named = _endpoint(Choice(declared, "the prompt file", trusted=False), job.workspace.config)
    choice, target = job.choice("model", prompt), await _target(job, prompt)
    runs = target.model.endpoint
    lines = [await _facts(job, named)]
    if choice.name != declared:
        lines.append(f"{choice.name} is set by {choice.source}, which comes before this file.")
    if target.obstacle:
        lines.append(f"It cannot run here: {target.obstacle}")
    elif runs.name == declared:
        lines.append("The prompt runs on it, as this file says.")
    else:
        lines += [*job.context.notices, f"The prompt runs on {await _facts(job, runs)}"]
    return "\n\n".join(lines)


async def _target(job: Job, prompt: Prompt) -> _Target:
    try:
        return _Target(await job.model("model", prompt))
    except AssayError as error:
        endpoint = _endpoint(job.choice("model", prompt), job.workspace.config)
        return _Target(Model(endpoint, job.context), str(error))


def _endpoint(choice: Choice, config: Config) -> Endpoint:
    """A model that lacks its key still has a size and a price."""
    try:
        return resolve(choice, config)
    except AssayError:
        if not (alias := config.user.models.get(choice.name)):
            return Endpoint(choice.name, "hosted", with_provider(choice.name))
        model = with_provider(alias.name or choice.name)
        kind: Literal["server", "hosted"] = "server" if alias.base_url else "hosted"
        return Endpoint(choice.name, kind, model, price=alias.price)


async def _facts(job: Job, endpoint: Endpoint) -> str:
    name = endpoint.name + f" ({endpoint.model})" * (endpoint.model != endpoint.name)
    if endpoint.weights:
        return f"{name}\n  {terms(CONTEXT, None)} · runs on this machine"
    hosted = endpoint.kind == "hosted"
    listing = (await asyncio.to_thread(listings)).get(endpoint.model) if hosted else None
    price = await job.context.pool.price(endpoint)
    known = [terms(listing.context if listing else None, price), "price unknown" * (not price)]
    return f"{name}\n  {' · '.join(filter(None, known))}".rstrip()
