"""What lasts as long as the process, and the job that each save or command gets from it."""

from dataclasses import dataclass, field
from typing import Literal, Self

from promptassay.config import Choice, Role, store_folder
from promptassay.models.budget import Budget
from promptassay.models.context import Context
from promptassay.models.endpoints import Endpoint, Unavailable, alternatives, resolve
from promptassay.models.host import Host
from promptassay.models.model import Model
from promptassay.models.pool import Pool
from promptassay.prompt.model import Prompt
from promptassay.store.cache import Cache
from promptassay.store.history import History
from promptassay.worker import Sandbox
from promptassay.workflows.workspace import Workspace


class Engine:
    def __init__(self) -> None:
        folder = store_folder()
        self.history, self.cache = History(folder), Cache(folder)
        self.sandbox, self.pool = Sandbox(), Pool()

    def budget(self, workspace: Workspace, scope: Literal["save", "command"]) -> Budget:
        return Budget(workspace.config, scope, self.history)

    def job(self, workspace: Workspace, host: Host, budget: Budget) -> "Job":
        context = Context(workspace.config, host, budget, self.pool, self.cache, self.history)
        return Job(workspace, context, self.sandbox)

    async def close(self) -> None:
        await self.sandbox.close()
        await self.pool.close()
        self.history.close()
        self.cache.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


@dataclass
class Job:
    workspace: Workspace
    context: Context
    sandbox: Sandbox
    _models: dict[str, Model] = field(default_factory=dict)

    def choice(self, role: Role, prompt: Prompt | None) -> Choice:
        config = self.context.config
        return (
            config.choice(role, prompt.path, prompt.header.model) if prompt else config.choice(role)
        )

    async def model(
        self, role: Role, prompt: Prompt | None = None, *, local_will_do: bool = True
    ) -> Model:
        """Roles that name one model share it, and so share its first fatal error."""
        choice = self.choice(role, prompt)
        if choice.name not in self._models:
            endpoint = await self._endpoint(role, choice, local_will_do)
            self._models[choice.name] = Model(endpoint, self.context)
        return self._models[choice.name]

    async def _endpoint(self, role: Role, choice: Choice, local_will_do: bool) -> Endpoint:
        context, config = self.context, self.context.config
        try:
            return resolve(choice, config)
        except Unavailable as missing:
            question = f"instead of {choice.name}"
            options = [
                o
                for o in alternatives(config)
                if o != choice.name and (o != "local" or local_will_do)
            ]
            other = context.history.answer(config.root, question)
            if other not in options:
                other = (
                    await context.host.choose(f"{missing} Or use another model here:", options)
                    if options
                    else None
                )
            if other is None:
                offer = (
                    f" Or set `{role}` to what works here: {', '.join(options)}." if options else ""
                )
                raise Unavailable(f"{missing}{offer}") from None
            context.history.remember(config.root, question, other)
            context.notice(f"{other} stands in for {choice.name}, as you chose.")
            return resolve(Choice(other, "your choice", trusted=True), config)
