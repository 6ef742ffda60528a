"""What lasts as long as the process, and the job that each save or command gets from it."""

from dataclasses import dataclass, field
from typing import Literal, Self

from promptassay.config import DEFAULT, Choice, Role, store_folder
from promptassay.models.budget import Account, Budget
from promptassay.models.context import Context
from promptassay.models.endpoints import Endpoint, Unavailable, alternatives, resolve
from promptassay.models.host import Host
from promptassay.models.model import Model
from promptassay.models.pool import Pool
from promptassay.prompt.formats import stem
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

    def budget(
        self,
        workspace: Workspace,
        scope: Literal["save", "command"],
        account: Account | None = None,
    ) -> Budget:
        return Budget(workspace.config, scope, self.history, account)

    def job(self, workspace: Workspace, host: Host, budget: Budget) -> "Job":
        self.cache.limit = 1e6 * workspace.config.user.max_cache_megabytes
        context = Context(workspace.config, host, budget, self.pool, self.cache, self.history)
        return Job(workspace, context, self.sandbox)

    def take_notices(self) -> list[str]:
        """What has happened to the store since this was last asked."""
        taken = [*self.history.notices, *self.cache.notices]
        self.history.notices.clear()
        self.cache.notices.clear()
        return taken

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

    @property
    def has_halted(self) -> bool:
        return any(model.has_halted for model in self._models.values())

    def choice(self, role: Role, prompt: Prompt | None) -> Choice:
        config = self.context.config
        return (
            config.choice(role, prompt.path, prompt.header.model) if prompt else config.choice(role)
        )

    async def model(
        self, role: Role, prompt: Prompt | None = None, *, local_will_do: bool = True
    ) -> Model:
        return await self.chosen(role, self.choice(role, prompt), local_will_do=local_will_do)

    async def chosen(self, role: Role, choice: Choice, *, local_will_do: bool = True) -> Model:
        """Roles that name one model share it, and so share its first fatal error."""
        if choice.name not in self._models:
            try:
                endpoint = resolve(choice, self.context.config)
            except Unavailable as missing:
                endpoint = await self._stand_in(role, choice, str(missing), local_will_do)
            self._models[choice.name] = Model(endpoint, self.context)
        return self._models[choice.name]

    async def reviewer(self, prompt: Prompt) -> Model:
        """The judge, for a review. Nobody should wait for a download only to see `local` fail."""
        judge = await self.model("judge", prompt, local_will_do=False)
        choice = self.choice("judge", prompt)
        if choice == DEFAULT and judge.is_small and not self.context.config.flags.trust_judge:
            why = (
                f"{prompt.path.name} has no test cases, and `local` is too small to review it. "
                f"Draft tests, write some in {stem(prompt.path)}.tests.csv, "
                "or choose a stronger `judge`."
            )
            endpoint = await self._stand_in("judge", choice, why, local_will_do=False)
            judge = self._models[choice.name] = Model(endpoint, self.context)
        return judge

    async def _stand_in(
        self, role: Role, choice: Choice, why: str, local_will_do: bool
    ) -> Endpoint:
        """Another model, but only one that the user picks. The choice is remembered."""
        context, config = self.context, self.context.config
        unfit = {choice.name} if local_will_do else {choice.name, "local"}
        options = [name for name in alternatives(config) if name not in unfit]
        if not options:
            raise Unavailable(why)
        other = context.history.answer(config.root, question := f"instead of {choice.name}")
        if other not in options:
            other = await context.host.choose(f"{why} These work here:", options)
        if other is None:
            raise Unavailable(f"{why} These work here as `{role}`: {', '.join(options)}.")
        context.history.remember(config.root, question, other)
        context.notice(f"{other} stands in for {choice.name}, as you chose.")
        return resolve(Choice(other, "your choice", trusted=True), config)
