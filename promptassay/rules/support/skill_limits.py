"""What the Agent Skills specification asks of `SKILL.md`."""

import re
from collections.abc import Iterator
from pathlib import Path

from promptassay.prompt.model import Prompt
from promptassay.prompt.yaml_nodes import Node
from promptassay.rules.rule import Hit
from promptassay.rules.support.fixes import respell, unquoted
from promptassay.rules.support.spelling import closest
from promptassay.text.patterns import lazy

_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_ADVISED_LINES = 500
_NAME = lazy(r"[^\W_]++(?:-[^\W_]++)*+")


def skill_faults(prompt: Prompt, root: Path) -> Iterator[Hit]:
    keys = prompt.header.keys
    given = keys.mapping("The front matter")
    if not given:
        yield Hit(prompt.first_line, "A skill needs a header with a `name` and a `description`.")
        return
    for key in ("name", "description"):
        if not keys.string(key).strip() and not any(closest(other, [key]) for other in given):
            place = given.get(key) or next(iter(given.values()))
            yield Hit(place.key or place.span, f"A skill needs a `{key}`, as text.")
    for key, limit in _LENGTHS.items():
        if (length := len(keys.string(key).strip())) > limit:
            message = f"`{key}` has {length:,} characters, and may have {limit:,}."
            yield Hit(given[key].head, message)
    if 0 < len(keys.string("name")) <= _LENGTHS["name"]:
        # A repository that is one skill gets its folder's name when it is installed.
        folder = None if prompt.path.parent == root else prompt.path.parent.name
        yield from _name(prompt, given["name"], folder)
    if (lines := prompt.text.count("\n")) > _ADVISED_LINES:
        message = f"This skill has {lines:,} lines. Move detail into other files to stay under 500."
        yield Hit(prompt.first_line, message, None, "info")


def _is_valid(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and name == name.lower()


def _name(prompt: Prompt, node: Node, folder: str | None) -> Iterator[Hit]:
    name, span = node.string().strip(), unquoted(prompt.text, node.span)
    wanted = folder or "-".join(re.findall(r"[^\W_]+", name.lower()))
    fix = respell(span, wanted) if _is_valid(wanted) and span.of(prompt.text) == name else None
    if not _is_valid(name):
        yield Hit(
            span, "A skill's name has only lower-case letters, digits and single hyphens.", fix
        )
    elif folder and name != folder:
        yield Hit(span, f"A skill's name must be its folder's, `{folder}`.", fix)
