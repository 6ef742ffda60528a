"""The call that each case makes."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from promptassay.checks.answers import quoted_cases
from promptassay.errors import AssayError
from promptassay.models.calls import Request
from promptassay.prompt.cases.model import Case
from promptassay.prompt.cases.skill_evals import identity
from promptassay.prompt.files import Files
from promptassay.prompt.model import Prompt
from promptassay.prompt.own import as_data, own_prompt
from promptassay.prompt.render import render
from promptassay.prompt.rendered import Message, as_text
from promptassay.prompt.values import bind
from promptassay.worker import Sandbox


class CannotRender(AssayError):
    def __init__(self, reason: str, case: Case) -> None:
        super().__init__(f"{reason} (in {case.name})")


async def messages_for(
    prompt: Prompt, cases: Mapping[int, Case], files: Files, sandbox: Sandbox
) -> dict[int, list[Message]]:
    found = {i: _choice(prompt, case) for i, case in cases.items() if case.rivals is not None}
    for number, variant in enumerate(prompt.variants):
        own = {i: case for i, case in cases.items() if case.variant == number and i not in found}
        rendered = await render(variant, [case.variables for case in own.values()], files, sandbox)
        for (index, case), messages in zip(own.items(), rendered, strict=True):
            if isinstance(messages, AssayError) or not messages:
                raise CannotRender(str(messages or "The prompt renders to nothing."), case)
            if any(case.around):
                messages[0] = messages[0]._replace(content=case.around[0] + messages[0].content)
                messages[-1] = messages[-1]._replace(content=messages[-1].content + case.around[1])
            found[index] = messages
    return dict(sorted(found.items()))


async def requests_for(
    prompt: Prompt,
    cases: Sequence[Case],
    wanted: Sequence[int],
    schema: dict[str, Any] | None,
    files: Files,
    sandbox: Sandbox,
) -> dict[int, Request]:
    """For the `wanted` cases, by index. A case that the prompt quotes makes none."""
    quoted = await asyncio.to_thread(quoted_cases, prompt, cases)
    rendered = await messages_for(prompt, {i: cases[i] for i in wanted}, files, sandbox)
    for index, messages in rendered.items():
        if any(message.media for message in messages):
            raise CannotRender(
                "This prompt attaches media, and only text can be sent.", cases[index]
            )
    return {
        index: Request(messages, prompt.header.parameters, schema)
        for index, messages in rendered.items()
        if index not in quoted
    }


def _choice(skill: Prompt, case: Case) -> list[Message]:
    """As an agent is asked, which sees each skill's name and description and none of its text."""
    skills = sorted([identity(skill), *(case.rivals or ())])
    return own_prompt(
        Path(__file__).with_name("choose_skill.prompt.md"),
        skills=as_data("skills", "\n".join(f"- {name}: {said}" for name, said in skills)),
        request=as_data("request", as_text(bind(skill, case.variables)["input"])),
    )
