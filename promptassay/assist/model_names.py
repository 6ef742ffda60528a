"""Completion of models, each as the file's format spells it."""

import re
from collections.abc import Iterator

from promptassay.assist.header import Entry
from promptassay.assist.results import Suggestion
from promptassay.assist.target import terms
from promptassay.config import Config
from promptassay.models.catalogue import listings
from promptassay.models.endpoints import PROVIDERS, with_provider
from promptassay.prompt.formats import (
    FORMATS,
    agents,
    claude_command,
    copilot,
    dotprompt,
    github_models,
    promptfoo,
    prompty,
    skill,
)
from promptassay.prompt.model import Prompt
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span

_KEYS = {
    promptfoo.NAME: ("providers", "providers.id"),
    prompty.NAME: (
        "model",
        "model.id",
        "model.configuration.name",
        "model.configuration.azure_deployment",
    ),
}
_PREFIXES = {
    dotprompt.NAME: {"gemini": "googleai/"},
    github_models.NAME: {"mistral": "mistral-ai/"},
    promptfoo.NAME: {provider: f"{provider}:" for provider in PROVIDERS}
    | {"gemini": "google:", "anthropic": "anthropic:messages:", "azure": "azure:chat:"},
}
_FOR_CLAUDE = (agents.NAME, claude_command.NAME, skill.NAME)
_CLAUDES_OWN = ("haiku", "sonnet", "opus", "inherit")
_IN_A_PICKER = lazy(
    r"claude-[a-z]+-\d(?:-\d)?|gpt-\d[\d.o]*(?:-(?:mini|nano))?|gemini-[\d.]+-(?:pro|flash)"
)
_NAME = lazy(r"(?:[^\s\[\],\"'#{}]+(?: +[^\s\[\],\"'#{}]+)*)?")


def model_slot(prompt: Prompt, entry: Entry, text: str, offset: int) -> Span | None:
    """The name at the cursor, however little of it is typed, if a model belongs there."""
    keys = _KEYS.get(prompt.format, FORMATS[prompt.format].KEYS.keys() & {"model"})
    before = text[entry.value.start : offset]
    in_value = (entry.key or entry.listed) and offset >= entry.value.start
    if entry.path not in keys or not in_value or re.search(r"[#{$]", before):
        return None
    unspaced, quoted = text[entry.value.start - 1] == ":", re.search(r"\w[\"'\]] *$", before)
    if unspaced or quoted:
        return None
    name = _NAME.match(text, offset - len(re.split(r"[\[,\"']", before)[-1].lstrip()))
    assert name
    return Span(name.start(), max(name.end(), offset))


def suggest_models(
    prompt: Prompt, entry: Entry, slot: Span, typed: str, config: Config
) -> list[Suggestion]:
    """Those that hold what is typed, the user's own first. Slow until the catalogue is read."""
    names = dict(_names(prompt.format, entry, config))
    return [
        Suggestion("model", name, Edit(slot, name), detail)
        for name, detail in names.items()
        if typed.casefold() in name.casefold()
    ]


def _names(format: str, entry: Entry, config: Config) -> Iterator[tuple[str, str]]:
    only = _provider_beside(entry) if format == prompty.NAME else None
    if not only:
        for name, alias in config.user.models.items():
            yield name, f"your alias for {alias.name}" if alias.name else "your alias"
        yield "local", "runs on this machine"
    if format in _FOR_CLAUDE:
        yield from ((name, "") for name in _CLAUDES_OWN)
    for name, listing in sorted(listings().items()):
        provider, _, model = name.partition("/")
        if provider not in PROVIDERS or model.startswith("ft:") or only not in (None, provider):
            continue
        if spelt := model if only else _spelt(format, provider, model):
            yield spelt, terms(listing.context, listing.price)


def _provider_beside(entry: Entry) -> str | None:
    """Prompty names the provider under a key of its own."""
    if entry.name == "azure_deployment":
        return "azure"
    given = entry.siblings.get("provider") or entry.siblings.get("type")
    return "azure" if given in ("azure_openai", "foundry") else given or None


def _spelt(format: str, provider: str, model: str) -> str | None:
    """None where the format's own tool has no such model."""
    speaks_for_itself = with_provider(model) == f"{provider}/{model}"
    if format in _FOR_CLAUDE:
        return model if provider == "anthropic" and speaks_for_itself else None
    if format == copilot.NAME:
        return _display_name(model) if speaks_for_itself and _IN_A_PICKER.fullmatch(model) else None
    if format == prompty.NAME and speaks_for_itself:
        return model
    return _PREFIXES.get(format, {}).get(provider, f"{provider}/") + model


def _display_name(model: str) -> str:
    if model.startswith("gpt-"):
        return "GPT-" + model.removeprefix("gpt-").replace("-", " ")
    return re.sub(r"(?<=\d)-(?=\d)", ".", model).replace("-", " ").title()
