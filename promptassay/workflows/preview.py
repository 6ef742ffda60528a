"""The messages that a prompt's cases send."""

from collections.abc import Mapping
from dataclasses import replace

from promptassay.errors import AssayError
from promptassay.prompt.cases.model import Case
from promptassay.prompt.files import Files
from promptassay.prompt.rendered import Message
from promptassay.run.requests import messages_for
from promptassay.worker import Sandbox
from promptassay.workflows.workspace import Subject


async def preview(
    subject: Subject, files: Files, sandbox: Sandbox, which: str | None, given: Mapping[str, str]
) -> list[tuple[str, list[Message]]]:
    """By the case's name. `which` is a case's number or name. `given` values replace a case's."""
    prompt, suite = subject.prompt, subject.suite
    cases = [c for n, c in enumerate(suite.cases, 1) if which in (None, str(n), c.name)]
    if which and not cases:
        raise AssayError(f"There is no case {which}. The tests hold {len(suite.cases)}.")
    if not which and (given or not cases):
        name = "given values" if given else "default values"
        first = suite.sample or Case(name, {}, (), prompt.body)
        cases = [replace(first, variant=number) for number in range(len(prompt.variants))]
    runnable = [replace(c, variables={**c.variables, **given}) for c in cases if not c.obstacle]
    if not runnable:
        raise AssayError(f"{cases[0].name} cannot be run: {cases[0].obstacle}.")
    rendered = await messages_for(prompt, dict(enumerate(runnable)), files, sandbox)
    return [(runnable[index].name, messages) for index, messages in rendered.items()]
