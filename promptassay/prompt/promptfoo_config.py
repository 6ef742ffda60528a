"""`promptfooconfig.yaml`: which prompts it names, and which model runs them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.header import section, with_parameters, with_response_format
from promptassay.prompt.model import Header
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.protocol.assessment import Source
from promptassay.text.patterns import lazy

CODE = lazy(r"\.(?:[cm]?[jt]s|py|rb|go|sh)(?::[\w.]+)?$")

_CONFIG = lazy(r"promptfooconfig(?:[.-][\w.-]+)?\.(?:ya?ml|json)")
_USUAL_NAMES = ("promptfooconfig.yaml", "promptfooconfig.yml")
_USUAL_FOLDERS = ("", "evals", "eval", "tests", "promptfoo")
_A_FILE = lazy(r"[^\s{}]+\.(?:txt|md|j2|jsonl?|ya?ml)")
_PROVIDERS = {"google": "gemini", "azureopenai": "azure"} | {
    name: name for name in "openai anthropic azure mistral groq deepseek openrouter".split()
}


def is_config(path: Path) -> bool:
    return _CONFIG.fullmatch(path.name) is not None


@dataclass(frozen=True)
class Entry:
    """One of the config's `prompts`."""

    node: Node
    label: str = ""

    @property
    def pattern(self) -> str | None:
        """The file or glob that it names. None if it is the prompt's text itself."""
        said = self.node.string()
        named = said.startswith("file://") or _A_FILE.fullmatch(said)
        return said.removeprefix("file://") if named else None


@dataclass(frozen=True)
class Config:
    source: Source
    files: Files

    @property
    def keys(self) -> Node:
        """Raises `Unreadable`."""
        return parse_document(self.source.text)

    @property
    def entries(self) -> list[Entry]:
        if not (prompts := self.keys.get("prompts")):
            return []
        if isinstance(prompts.value, dict):  # from a file's name to its label
            return [Entry(Node(k, v.key or v.span), v.string()) for k, v in prompts.value.items()]
        listed = prompts.value if isinstance(prompts.value, list) else [prompts]
        return [Entry(e.get("raw") or e.get("id") or e, e.string("label")) for e in listed]

    def prompt_files(self) -> dict[Path, Entry]:
        """Less those that are code, private or outside the workspace."""
        return {
            file: entry
            for entry in self.entries
            if entry.pattern and not CODE.search(entry.pattern)
            for file in self.files.matching(self.source.path.parent, entry.pattern)
            if self.files.permits(file.resolve())
        }

    def provider(self, label: str = "") -> Node | None:
        """The first that runs the prompt with this label."""
        providers = self.keys.get("providers") or Node([], self.keys.span)
        for provider in providers.value if isinstance(providers.value, list) else [providers]:
            only = provider.get("prompts")
            if not (only and label) or label in (node.value for node in only.scalars()):
                return provider
        return None

    def header(self, label: str = "") -> Header:
        if not (provider := self.provider(label)):
            return Header()
        name, settings = provider.get("id") or provider, section(provider, "config")
        model = _model(name.string(), bool(settings.keys() & {"apiBaseUrl", "apiHost"})) or None
        header = Header(model=model, model_span=name.span, tools="tools" in settings)
        if form := settings.get("response_format"):
            header = with_response_format(header, form.data(), form.head)
        return with_parameters(header, settings)


def configs_near(path: Path, files: Files) -> Iterator[Config]:
    """Those that the user has open or named, then those in the usual places around a file."""
    usual = (file for folder in files.folders_above(path) for file in _usual_places(folder))
    for file in dict.fromkeys([*filter(is_config, files.unsaved), *usual]):
        with suppress(AssayError):  # outside the workspace
            if (text := files.read(file)) is not None:
                yield Config(Source(path=file, text=text), files)


@lru_cache(maxsize=64)
def _usual_places(folder: Path) -> list[Path]:
    return [folder / below / name for below in _USUAL_FOLDERS for name in _USUAL_NAMES]


def config_of(path: Path, text: str, files: Files) -> Config | None:
    """The config that this file is, or that names it as a prompt."""
    if is_config(path):
        return Config(Source(path=path, text=text), files)
    for config in configs_near(path, files):
        try:
            if path in config.prompt_files():
                return config
        except Unreadable:
            if path.name in config.source.text:  # so that the fault is reported
                return config
    return None


def _model(provider: str, own_server: bool) -> str:
    """`openai:chat:gpt-4o` is `openai/gpt-4o`, unless it is served from another address."""
    company, _, name = provider.partition(":")
    name = re.sub(r"^(?:chat|messages|responses|completion):", "", name)
    known = company in _PROVIDERS and name and not (own_server and company != "azure")
    return f"{_PROVIDERS[company]}/{name}" if known else provider
