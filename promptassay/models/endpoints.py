"""From a model's name to where it runs and which key it gets."""

import io
import os
import re
import shlex
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from promptassay.config import Alias, Choice, Config, Price, user_config_file
from promptassay.errors import AssayError
from promptassay.models.local.weights import Weights
from promptassay.models.openai_compatible import completions_url, is_loopback, origin
from promptassay.text.files import leads_outside, read_text
from promptassay.text.lines import plain
from promptassay.text.secrets import SHORTEST_KEY


class Provider(NamedTuple):
    key_variables: tuple[str, ...]
    url: str | None
    url_variables: tuple[str, ...] = ()
    suggestion: str | None = None


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",),
        "https://api.anthropic.com",
        ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
        "anthropic/claude-haiku-4-5",
    ),
    "openai": Provider(
        ("OPENAI_API_KEY",),
        "https://api.openai.com",
        ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        "openai/gpt-5.4-mini",
    ),
    "gemini": Provider(
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_BASE",),
        "gemini/gemini-flash-latest",
    ),
    "azure": Provider(
        ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY"), None, ("AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT")
    ),
    "mistral": Provider(("MISTRAL_API_KEY",), "https://api.mistral.ai", ("MISTRAL_API_BASE",)),
    "groq": Provider(("GROQ_API_KEY",), "https://api.groq.com", ("GROQ_API_BASE",)),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), "https://api.deepseek.com", ("DEEPSEEK_API_BASE",)),
    "openrouter": Provider(
        ("OPENROUTER_API_KEY",), "https://openrouter.ai", ("OPENROUTER_API_BASE",)
    ),
}
# How prompt files spell a provider, or leave it out.
_SPELLINGS = {
    "googleai/": "gemini/",
    "gpt-": "openai/gpt-",
    "o1": "openai/o1",
    "o3": "openai/o3",
    "o4-": "openai/o4-",
    "claude-": "anthropic/claude-",
    "gemini-": "gemini/gemini-",
}


class Unavailable(AssayError):
    """A model cannot be used here, though another might be."""


@dataclass(frozen=True)
class Key:
    value: str = field(repr=False)
    source: str


@dataclass(frozen=True)
class Endpoint:
    name: str
    """As the user knows it."""
    kind: Literal["local", "server", "hosted", "program", "editor"]
    model: str
    """As the back end knows it."""
    url: str = ""
    moved: bool = False
    key: Key | None = None
    weights: Weights | None = None
    command: tuple[str, ...] = ()
    price: Price | None = None
    trusted: bool = False

    @property
    def identity(self) -> tuple[str, ...]:
        """What a cached reply must have come from."""
        if self.weights:
            return (self.kind, self.weights.identity)
        if self.command:
            return (self.kind, *self.command)
        if self.kind == "editor":
            return (self.kind, self.model)
        return (self.kind, completions_url(self.url), self.model)

    def without_key(self, text: str) -> str:
        """A server may repeat the key, and a message may have cut it short."""
        if not self.key or len(key := self.key.value) < SHORTEST_KEY:
            return text
        cut = (f"{key[:end]}…" for end in range(len(key) - 1, 7, -1))
        return (
            re.sub("|".join(map(re.escape, [key, *cut])), "[key]", text)
            if key[:8] in text
            else text
        )

    @property
    def remote_origin(self) -> str | None:
        """Where text may leave this machine for. A program may send it anywhere."""
        if self.command:
            return f"the program {self.command[0]}"
        if self.kind == "editor":
            return f"the editor's model {self.model}"
        return None if self.weights or is_loopback(self.url) else origin(self.url)


def resolve(choice: Choice, config: Config) -> Endpoint:
    alias = config.user.models.get(choice.name)
    given = config.flags.base_url or os.environ.get("PROMPTASSAY_BASE_URL")
    trusted, name = choice.trusted or alias is not None, choice.name
    if alias is None:
        is_lent = config.lent.models and name.partition(":")[0] == "editor"
        serves = given and not (is_lent or name.startswith("local:"))
        alias = Alias(base_url=given if serves else None)
    model = alias.name or name
    endpoint = partial(Endpoint, name, price=alias.price, trusted=alias.trusted)

    if given_command := alias.command:
        try:
            first, *rest = (
                shlex.split(given_command) if isinstance(given_command, str) else given_command
            )
        except ValueError as error:
            raise AssayError(f"The `command` of {name} cannot be read: {error}.") from None
        return endpoint("program", model, command=(os.path.expanduser(first), *rest))

    if alias.base_url:
        variable = alias.api_key_env or (
            None if name in config.user.models else "PROMPTASSAY_API_KEY"
        )
        key = find_key((variable,), config) if variable else None
        if alias.api_key_env and not key:
            raise Unavailable(_needs_key(name, alias.api_key_env, config))
        return endpoint("server", model, _checked(alias.base_url), key=key)

    if model == "local" or model.startswith("local:"):
        if model != "local" and not trusted:
            raise Unavailable(
                f"{choice.source} names `{name}`, but only you can choose a download or a model "
                f"file. Use --model, or an alias in {user_config_file()}."
            )
        return endpoint("local", model, weights=Weights.named(model))

    if model.partition(":")[0] == "editor":
        own = _editors_model(model, config)
        named = name if name in config.user.models else f"editor:{own}"
        return replace(endpoint("editor", config.lent.models[own]), name=named)

    model = with_provider(model)
    provider = PROVIDERS.get(model.partition("/")[0]) if "/" in model else None
    if provider is None:
        raise Unavailable(
            f"`{name}` (from {choice.source}) is not a known model. Write it as PROVIDER/MODEL "
            f'({", ".join(PROVIDERS)}), or give it a `baseUrl` under [models."{name}"] '
            f"in {user_config_file()}."
        )
    variables = (alias.api_key_env,) if alias.api_key_env else provider.key_variables
    if not (key := find_key(variables, config)):
        raise Unavailable(_needs_key(name, variables[0], config))
    moved = next(filter(None, map(os.environ.get, provider.url_variables)), None)
    if not (url := moved or provider.url):
        raise Unavailable(
            f"{name} needs its address. Set {provider.url_variables[0]} in your environment."
        )
    return endpoint("hosted", model, _checked(url), bool(moved), key)


def _editors_model(name: str, config: Config) -> str:
    if not (offered := list(config.lent.models)):
        raise Unavailable(
            f"`{name}` is a model of VS Code's, such as Copilot's, and none is offered here."
        )
    if (wanted := name.partition(":")[2] or offered[0]) not in offered:
        raise Unavailable(f"The editor has no model `{wanted}`. It has {', '.join(offered)}.")
    return wanted


def with_provider(model: str) -> str:
    """A hosted model's name as PROVIDER/MODEL, if the provider can be told."""
    respelt = (new + model[len(old) :] for old, new in _SPELLINGS.items() if model.startswith(old))
    return next(respelt, model)


def alternatives(config: Config) -> list[str]:
    """Models that would work here, as far as can be told without a call."""
    keyed = [p.suggestion for p in PROVIDERS.values() if find_key(p.key_variables, config)]
    lent = ["editor"] if config.lent.models else []
    return [*config.user.models, *filter(None, keyed), *lent, "local"]


def find_key(variables: tuple[str, ...], config: Config) -> Key | None:
    """The workspace's `.env` comes last, and is read for nothing else."""
    places = {"the editor's secret storage": config.lent.keys or {}, "the environment": os.environ}
    for (place, known), variable in product(places.items(), variables):
        if value := known.get(variable, "").strip():
            return _key(value, f"{variable} in {place}")
    file = config.root / ".env"
    if not file.is_file() or leads_outside(file, config.root):
        return None
    from dotenv import dotenv_values

    # Without interpolation, or a repository could have one provider's key sent to another.
    values = dotenv_values(stream=io.StringIO(plain(read_text(file))), interpolate=False)
    return next(
        (_key(found, f"{v} in {file}") for v in variables if (found := values.get(v))), None
    )


def _key(value: str, source: str) -> Key:
    if not (value.isascii() and value.isprintable()):
        raise AssayError(f"{source} holds characters that no key has. Copy it again.")
    return Key(value, source)


def _needs_key(name: str, variable: str, config: Config) -> str:
    where = "in your environment or in the workspace's own .env"
    stored = "with “promptassay: Set API Key”, " * (config.lent.keys is not None)
    return f"{name} needs a key. Set {variable} {stored}{where}."


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    raise AssayError("A base URL must look like http://localhost:11434 or https://host/v1.")
