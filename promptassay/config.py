"""Settings, and how far each source of them is trusted."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import platformdirs
from pydantic import ConfigDict, Field, ValidationError

from promptassay.errors import AssayError
from promptassay.protocol.base import Payload
from promptassay.text.files import leads_outside, read_text
from promptassay.text.globs import ignore_spec
from promptassay.text.lines import plain

WORKSPACE_FILE = "promptassay.toml"

Role = Literal["model", "judge", "writer"]
Level = Literal["off", "hint", "info", "warning", "error"]
Scope = Literal["save", "command", "day"]


class _Section(Payload):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Roles(_Section):
    model: str | None = Field(None, description="The target: the model that runs your prompts.")
    judge: str | None = Field(None, description="Grades what code cannot. Unset, the target.")
    writer: str | None = Field(None, description="Writes patches and rewrites. Unset, the target.")


class Override(Roles):
    files: str = Field(description="A glob of the files that these models are for.")


class Settings(Roles):
    """What any source may set."""

    overrides: list[Override] = Field(
        [], description="Tables of `files` (a glob) with `model`, `judge` or `writer` for them."
    )
    include: list[str] = Field([], description="Globs of further files to treat as prompts.")
    exclude: list[str] = Field([], description="Globs of files to leave alone.")
    evaluate_on_save: bool = Field(True, description="Whether saving starts an evaluation.")
    rules: dict[str, Level] = Field(
        {}, description="For a rule's name: `off`, `hint`, `info` (a note), `warning` or `error`."
    )
    dismissed: list[str] = Field([], description="Ids of findings that are not shown.")
    max_cost_per_save: float = Field(0.10, ge=0, description="Dollars that one save may spend.")
    max_calls_per_save: int = Field(200, ge=0, description="Calls that one save may make.")
    max_cost_per_command: float = Field(2.0, ge=0, description="Dollars for one command.")
    max_calls_per_command: int = Field(5000, ge=0, description="Calls for one command.")
    max_cost_per_day: float = Field(5.0, ge=0, description="Dollars a day, over all processes.")
    max_calls_per_day: int = Field(20000, ge=0, description="Calls a day, over all processes.")


class Price(_Section):
    """US dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Alias(_Section):
    name: str | None = Field(None, description="What the server calls it. Unset, the alias.")
    base_url: str | None = Field(None, description="An OpenAI-compatible server.")
    api_key_env: str | None = Field(None, description="The variable that holds its key.")
    command: list[str] | str | None = Field(
        None, min_length=1, description="A program that reads a prompt and prints the reply."
    )
    price: Price | None = None
    trusted: bool = Field(False, description="Whether it judges without an exam.")


class UserSettings(Settings):
    """What only the user's own config may set."""

    models: dict[str, Alias] = Field({}, description="Aliases for models and endpoints.")
    max_reply_tokens: int = Field(
        2048, gt=0, description="The longest reply, where the prompt file sets no limit."
    )
    retries: int = Field(2, ge=0, description="Further tries of a call that failed in passing.")
    timeout: float = Field(120.0, gt=0, description="Seconds to wait for a server's reply.")
    jobs: int = Field(8, gt=0, description="The most calls in flight to one server.")
    max_cache_megabytes: float = Field(
        256, gt=0, description="Past this size, the oldest stored replies are dropped."
    )
    unload_after: float = Field(
        600, gt=0, description="Seconds without a call until the local model frees its memory."
    )


@dataclass(frozen=True)
class Flags:
    """The command line, which is the user's own word."""

    model: str | None = None
    judge: str | None = None
    writer: str | None = None
    base_url: str | None = None
    config: Path | None = None
    max_cost: float | None = None
    max_calls: int | None = None
    jobs: int | None = None
    no_cache: bool = False
    trust_judge: bool = False
    repeat: int | None = None


@dataclass(frozen=True)
class Lent:
    """What the editor itself has. No setting can supply it."""

    models: Mapping[str, str] = field(default_factory=dict)
    """From each one's name to its id, the default first."""
    keys: Mapping[str, str] | None = field(default=None, repr=False)
    """From its secret storage, by variable. None if it has no such storage."""


@dataclass(frozen=True)
class Choice:
    """A model's name and who chose it."""

    name: str
    source: str
    trusted: bool


DEFAULT = Choice("local", "the default", trusted=True)


@dataclass(frozen=True)
class Cap:
    cost: float
    calls: int


@dataclass(frozen=True)
class Config:
    """Every source together, for one workspace."""

    root: Path
    flags: Flags = field(default_factory=Flags)
    user: UserSettings = field(default_factory=UserSettings)
    untrusted: Mapping[str, Settings] = field(default_factory=dict)
    """By the name of their source, the strongest first."""
    notices: tuple[str, ...] = ()
    lent: Lent = Lent()

    def choice(self, role: Role, path: Path | None = None, declared: str | None = None) -> Choice:
        """The model for a role. `declared` is the prompt file's own `model`."""
        candidates = [
            (getattr(self.flags, role), f"--{role}", True),
            *((self._pick(s, role, path), name, False) for name, s in self.untrusted.items()),
            (declared if role == "model" else None, "the prompt file", False),
            (self._pick(self.user, role, path), "your config", True),
        ]
        for name, source, trusted in candidates:
            if name:
                return Choice(name, source, trusted)
        if role == "model":
            return DEFAULT
        return self.choice("model", path, declared)

    def with_workspace_file(self, text: str | None) -> "Config":
        """As it would be with another `promptassay.toml`, or with none."""
        settings = load_config(self.root, self.flags, None, text or "\n").untrusted[WORKSPACE_FILE]
        return replace(self, untrusted={**self.untrusted, WORKSPACE_FILE: settings})

    def cap(self, scope: Scope) -> Cap:
        """A workspace can lower a cap. Only the user can raise one."""

        def lowest(key: str, flag: float | None) -> float:
            if flag is not None and scope != "day":
                return flag
            given = [s for s in self.untrusted.values() if key in s.model_fields_set]
            return float(min(getattr(settings, key) for settings in (self.user, *given)))

        calls = int(lowest(f"max_calls_per_{scope}", self.flags.max_calls))
        return Cap(lowest(f"max_cost_per_{scope}", self.flags.max_cost), calls)

    def source_of(self, cap: str) -> str:
        """Where a cap's lowest value is set."""
        given = {n: getattr(s, cap) for n, s in self.untrusted.items() if cap in s.model_fields_set}
        values = {"your config": getattr(self.user, cap), **given}
        return min(values, key=values.__getitem__)

    @property
    def evaluate_on_save(self) -> bool:
        """Anyone may turn it off, so that a repository cannot turn it back on."""
        return all(settings.evaluate_on_save for settings in self._sources)

    @property
    def dismissed(self) -> set[str]:
        return {finding for settings in self._sources for finding in settings.dismissed}

    @property
    def rules(self) -> dict[str, Level]:
        return {name: level for s in reversed(self._sources) for name, level in s.rules.items()}

    def includes(self, path: Path) -> bool:
        return self._matches([glob for s in self._sources for glob in s.include], path)

    def excludes(self, path: Path) -> bool:
        return self._matches([glob for s in self._sources for glob in s.exclude], path)

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    @property
    def _sources(self) -> list[Settings]:
        return [*self.untrusted.values(), self.user]

    def _matches(self, globs: list[str], path: Path) -> bool:
        try:
            return bool(globs) and ignore_spec(globs).match_file(self.relative(path))
        except ValueError as error:
            raise AssayError(f"A glob in the settings cannot be read: {error}.") from None

    def _pick(self, settings: Settings, role: Role, path: Path | None) -> str | None:
        matching = [o for o in settings.overrides if path and self._matches([o.files], path)]
        return next(filter(None, (getattr(s, role) for s in [*reversed(matching), settings])), None)


def _folder(variable: str, default: Path) -> Path:
    return Path(moved).expanduser().absolute() if (moved := os.environ.get(variable)) else default


def user_config_file() -> Path:
    return _folder("PROMPTASSAY_HOME", platformdirs.user_config_path("promptassay")) / "config.toml"


def store_folder() -> Path:
    return _folder("PROMPTASSAY_HOME", platformdirs.user_data_path("promptassay"))


def models_folder() -> Path:
    return _folder("PROMPTASSAY_CACHE", platformdirs.user_cache_path("promptassay"))


def find_root(folder: Path, opened: list[Path]) -> Path:
    """The workspace around a folder: the nearest marked one, else one that the user has open."""
    around = [folder, *folder.parents]
    marked = (f for f in around if (f / WORKSPACE_FILE).is_file() or (f / ".git").exists())
    return next(marked, None) or next((f for f in around if f in opened), folder)


def load_config(
    root: Path, flags: Flags, editor: Mapping[str, Any] | None = None, edited: str | None = None
) -> Config:
    """`edited` is the text of the workspace's file, where an edit of ours is not saved yet."""
    user_file = flags.config or user_config_file()
    own = _toml(user_file) if flags.config or user_file.exists() else {}
    sources = {"the editor's settings": editor or {}}
    if leads_outside(root / WORKSPACE_FILE, root):
        raise AssayError(
            f"{WORKSPACE_FILE} is a link that leads outside the workspace. Copy it in."
        )
    if edited or (root / WORKSPACE_FILE).is_file():
        sources[WORKSPACE_FILE] = _toml(root / WORKSPACE_FILE, edited)

    known = {field.alias for field in Settings.model_fields.values()}
    private = {field.alias for field in UserSettings.model_fields.values()} | {"baseUrl"}
    untrusted, notices = {}, []
    for name, data in sources.items():
        given = {key: value for key, value in data.items() if value not in (None, "")}
        untrusted[name] = _validate(Settings, {k: given[k] for k in given if k in known}, name)
        for key in sorted(given.keys() - known):
            why = f"only {user_file} can set that" if key in private else "there is no such setting"
            notices.append(f"`{key}` in {name} was ignored: {why}.")
    return Config(
        root, flags, _validate(UserSettings, own, str(user_file)), untrusted, tuple(notices)
    )


def _toml(path: Path, text: str | None = None) -> dict[str, Any]:
    try:
        return tomllib.loads(plain(text or read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise AssayError(f"{path} is not valid TOML: {error}.") from None


S = TypeVar("S", bound=Settings)


def _validate(kind: type[S], data: Mapping[str, Any], source: str) -> S:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        why = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        raise AssayError(f"`{key}` in {source}: {why}.") from None
