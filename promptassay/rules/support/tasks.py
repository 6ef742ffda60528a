"""The scripts, targets and recipes that a repository's manifests define."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Hit
from promptassay.rules.support.fixes import respell
from promptassay.rules.support.references import is_about_its_repository
from promptassay.rules.support.spelling import closest
from promptassay.rules.support.tree import Tree
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_MAX_PACKAGES = 100
_RUNNER = lazy(" run|make |just |pnpm |yarn ")
_COMMAND = lazy(
    r"(?:^|(?<=[;&|] )|(?<=\$ ))[ \t]*+"
    r"(?:(npm|pnpm|yarn|bun) run(?:-script)?|(make|just|pnpm|yarn))"
    r" (\w[\w:-]*+)(?![\w./=*<{$])"
    r"(?![^\r\n;&|]{0,200} (?:-[Cfw]|--(?:prefix|filter|workspace|cwd)))",
    re.M,
)
# `pnpm build` runs a script, but these are commands of pnpm or yarn that resemble common scripts.
_BUILT_IN = frozenset(
    "list link init exec dlx add pack patch store setup env version deploy".split()
)
_UNREADABLE = lazy(r"^(?:-?include|import|mod)\b|^[^\s:=#]*%[^\s:=]*:|^\$[({][^=\n]*:(?!=)", re.M)


def _scripts(text: str) -> set[str] | None:
    try:
        manifest = json.loads(text.lstrip("\ufeff"))
        return set(manifest.get("scripts", ()))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None


def _targets(text: str) -> set[str] | None:
    heads = re.findall(r"^(?!\.PHONY)([^\s:=#][^:=#\n]*+)::?(?!=)", text, re.M)
    return None if _UNREADABLE.search(text) else {name for head in heads for name in head.split()}


def _recipes(text: str) -> set[str] | None:
    names = re.findall(r"^(?:alias +|@)?([\w-]++)[^:\n]*+:", text, re.M)
    return None if _UNREADABLE.search(text) else set(names)


_MANIFESTS: dict[str, tuple[tuple[str, ...], Callable[[str], set[str] | None]]] = {
    "make": (("Makefile", "makefile", "GNUmakefile"), _targets),
    "just": (("justfile", "Justfile", ".justfile"), _recipes),
    "npm": (("package.json",), _scripts),
}


def dead_commands(
    prompt: Prompt, tree: Tree, folders: list[Path], samples: list[Span]
) -> Iterator[Hit]:
    manifest_of = cache(partial(_tasks, tree, folders))
    for sample in samples:
        said = sample.of(prompt.unmarked)
        if not _RUNNER.search(said):
            continue
        runs_elsewhere = re.search(r"\b(?:cd|clone) ", said)
        for found in _COMMAND.finditer(said):
            runner, name = found[1] or found[2], found[3]
            if not (manifest := manifest_of(runner)) or name in manifest[1]:
                continue
            span, close = Span(*found.span(3)).shifted(sample.start), closest(name, manifest[1])
            if found[2] in ("pnpm", "yarn") and (name in _BUILT_IN or not close):
                continue
            message = f"{manifest[0]} has no `{name}`."
            if close:
                yield Hit(span, f"{message} Did you mean `{close}`?", respell(span, close))
            elif not runs_elsewhere:
                # pnpm, yarn and bun also run the programs of dependencies.
                sure = is_about_its_repository(prompt) and runner in ("npm", "make", "just")
                yield Hit(span, message, None, None if sure else "info")


def _tasks(tree: Tree, folders: list[Path], runner: str) -> tuple[str, set[str]] | None:
    """The nearest manifest's name, and what it or any package near it defines. None if unknown."""
    names, read = _MANIFESTS.get(runner, _MANIFESTS["npm"])
    nearest = next((n for folder in folders for n in names if n in tree.listing(folder)), None)
    if not nearest:
        return None
    defined: set[str] = set()
    for folder in [*folders, *_packages(tree, folders)]:
        for name in filter(tree.listing(folder).__contains__, names):
            if (text := tree.text(folder / name)) is None or (found := read(text)) is None:
                return None
            defined |= found
    return nearest, defined


def _packages(tree: Tree, folders: list[Path]) -> list[Path]:
    """Folders up to two levels down, from which the text may mean a command to be run."""

    def below(folder: Path) -> Iterator[Path]:
        for name, kind in tree.listing(folder).items():
            if kind == "folder" and name[0] != "." and name != "node_modules":
                yield folder / name

    children = [child for folder in {folders[0], tree.root} for child in below(folder)]
    children = children[:_MAX_PACKAGES]
    groups = (child for child in children if child.name in ("packages", "apps", "services", "libs"))
    return [*children, *(package for group in groups for package in below(group))][
        : 2 * _MAX_PACKAGES
    ]
