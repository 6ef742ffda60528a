"""Turns changes to what a prompt says into edits to its file."""

import re
from collections import defaultdict
from collections.abc import Iterable

from promptassay.errors import AssayError
from promptassay.prompt.model import Prompt
from promptassay.text.diff import diff
from promptassay.text.lines import plain, with_line_ends_of
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span, apply


def written(prompt: Prompt, changes: Iterable[Edit]) -> list[Edit]:
    """`changes` have the file's spans and the model's text. Raises if one is outside a message."""
    if not prompt.scalars:
        return [Edit(c.span, with_line_ends_of(prompt.text, c.text)) for c in changes]
    inside: dict[int, list[Edit]] = defaultdict(list)
    for change in changes:
        if not (scalar := prompt.scalar_at(change.span)):
            raise AssayError("A change must lie within one message.")
        edit = Edit(scalar.in_value(change.span), plain(change.text))
        inside[prompt.scalars.index(scalar)].append(edit)
    return [e for i, edits in inside.items() for e in prompt.scalars[i].edits(prompt.text, edits)]


def with_template(prompt: Prompt, template: str) -> str:
    """The file's text, with this in place of `prompt.template`."""
    if not prompt.scalars:
        return apply(prompt.text, written(prompt, [Edit(prompt.body, template)]))
    contents = [template]
    if len(prompt.scalars) > 1:
        roles = [scalar.role or "prompt" for scalar in prompt.scalars]
        names = "|".join(map(re.escape, {*roles, "system", "user", "assistant"}))
        lead, *parts = re.split(rf"(?m)^\[({names})\]$", template)
        if lead.strip() or parts[::2] != roles:
            raise AssayError(f"The messages must stay as they are marked: {', '.join(roles)}.")
        contents = parts[1::2]
    edits = []
    for scalar, content in zip(prompt.scalars, contents, strict=True):
        old = scalar.value
        new = apply(old, [Edit(trimmed(old, Span(0, len(old))), content.strip())])
        edits += scalar.edits(prompt.text, diff(old, new))
    return apply(prompt.text, edits)
