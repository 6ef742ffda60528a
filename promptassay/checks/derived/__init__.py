"""Checks that follow from a prompt's own instructions, a module for each kind.

A wrong check fails a good prompt. So a sentence derives one only if it is plainly about the whole
reply, holds without condition, and no other sentence makes an exception to it.
"""

from typing import Any

from promptassay.checks.derived import json_reply, labels, length
from promptassay.checks.derived.reading import Reading
from promptassay.prompt.cases.model import Assertion
from promptassay.prompt.model import Prompt


def derive(prompt: Prompt, schema: dict[str, Any] | None = None) -> list[Assertion]:
    """Each assertion's span is its sentence. `schema` is that of the declared output."""
    if prompt.header.json_output:
        return [Assertion("is-json", schema or None, span=prompt.header.json_output)]
    reading = Reading(prompt)
    # Labels and lengths that stand beside JSON describe its fields.
    if json_reply.is_mentioned(reading):
        return json_reply.derive(reading)
    return [*labels.derive(reading), *length.derive(reading)]
