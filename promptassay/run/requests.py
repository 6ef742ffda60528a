"""The call that each case makes."""

from collections.abc import Sequence
from typing import Any

from promptassay.checks.answers import quoted_cases
from promptassay.errors import AssayError
from promptassay.models.calls import Request
from promptassay.prompt.cases.model import Case
from promptassay.prompt.model import Prompt
from promptassay.prompt.render import render
from promptassay.worker import Sandbox


class CannotRender(AssayError):
    def __init__(self, reason: str, case: Case) -> None:
        super().__init__(f"{reason} (in {case.name})")


async def requests_for(
    prompt: Prompt, cases: Sequence[Case], schema: dict[str, Any] | None, sandbox: Sandbox
) -> dict[int, Request]:
    """By the case's index. A case that the prompt quotes makes none."""
    quoted = quoted_cases(prompt, cases)
    rendered = await render(prompt, [case.variables for case in cases], sandbox)
    requests = {}
    for index, messages in enumerate(rendered):
        if isinstance(messages, AssayError):
            raise CannotRender(str(messages), cases[index])
        if not messages:
            raise CannotRender("The prompt renders to nothing.", cases[index])
        if index not in quoted:
            requests[index] = Request(messages, prompt.header.parameters, schema)
    return requests
