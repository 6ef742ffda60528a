"""The scripts, targets and recipes that a repository's manifests define."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from promptassay.rules.support.tree import Tree

_MAX_PACKAGES = 100
_UNREADABLE = re.compile(
    r"^(?:-?include|import|mod)\b|^[^\s:=#]*%[^\s:=]*:|^\$[({][^=\n]*:(?!=)", re.M
)


def _scripts(text: str) -> set[str] | None:
    try:
        manifest = json.loads(text.lstrip("\ufeff"))
        return {*manifest.get("scripts", ())}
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


def tasks(tree: Tree, folders: list[Path], runner: str) -> tuple[str, set[str]] | None:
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
