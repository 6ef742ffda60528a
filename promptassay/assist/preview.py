"""One case's messages, with their size and cost, as a file that any editor can show."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from promptassay.assist.target import size, size_and_cost
from promptassay.errors import AssayError
from promptassay.models.calls import Request
from promptassay.prompt.cases.model import Case, Suite
from promptassay.prompt.formats import stem
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import Message
from promptassay.prompt.values import bind, missing
from promptassay.protocol.assessment import Source
from promptassay.protocol.commands import Preview
from promptassay.store.pages import keep_page
from promptassay.text.lines import line_end
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt
from promptassay.workflows.engine import Job
from promptassay.workflows.preview import preview
from promptassay.workflows.workspace import Subject

_TOP_LEVEL_KEY = lazy(r"[\r\n]\w+:(?!\S)")


def case_at(suite: Suite, source: Source, offset: int) -> int | None:
    """The number of the case that this place in one of the suite's files belongs to."""
    end = line_end(source.text, offset)
    starts = [
        (case.span.start, -number)
        for number, case in enumerate(suite.cases, 1)
        if case.span.start <= end and case.file == source.path
    ]
    if not starts:
        return None
    start, negated = max(starts)
    left = source.path.suffix in (".yaml", ".yml") and _TOP_LEVEL_KEY.search(
        source.text, start, end
    )
    return None if left else -negated


async def preview_case(job: Job, subject: Subject, which: int | str | None) -> Preview:
    """`which` is a case's number or name. Unset, it is the first case that can be run."""
    name, request = await _request(job, subject, which)
    summary = await size_and_cost(job, subject.prompt, request)
    messages = [message.wire() for message in request.messages]
    return Preview(case=name, messages=messages, summary=summary)


async def typical_call(job: Job, subject: Subject) -> str:
    """The size and cost of the first case, or of the bare text if that cannot be rendered."""
    try:
        _, request = await _request(job, subject, None)
    except AssayError:
        request = _unrendered(subject.prompt)
    return await size_and_cost(job, subject.prompt, request)


def bare_size(prompt: Prompt) -> str:
    """What can be said at once."""
    return size(_unrendered(prompt))


def write(prompt: Path, shown: Preview) -> Path:
    messages = map(_as_text, shown.messages)
    text = "\n\n".join([f"{prompt.name} · {shown.case} · {shown.summary}", *messages]) + "\n"
    return keep_page("previews", stem(prompt), ".preview", text)


def _as_text(message: dict[str, Any]) -> str:
    attached = (f"(attaches {excerpt(address)})" for address in message.get("media", ()))
    return "\n".join([f"[{message['role']}]", message["content"], *attached])


async def _request(job: Job, subject: Subject, which: int | str | None) -> tuple[str, Request]:
    prompt = subject.prompt
    replace(subject, suite=Suite()).require_runnable()
    alone = replace(subject, suite=Suite(cases=(_case(subject, which),)))
    [(name, messages)] = await preview(alone, job.workspace.files, job.sandbox, None, {})
    return name, Request(messages, prompt.header.parameters)


def _case(subject: Subject, which: int | str | None) -> Case:
    cases = subject.suite.cases
    if which is None:
        usual = (case for case in cases if not case.obstacle and case.rivals is None)
        return next(usual, None) or subject.suite.sample or _made_up(subject.prompt.variants[0])
    named = (case for case in cases if case.name == which)
    numbered = (case for number, case in enumerate(cases, 1) if str(number) == str(which))
    if case := next(named, None) or next(numbered, None):
        return case
    subject.require_runnable()
    raise AssayError(f"There is no case {which}. The tests hold {len(cases)}.")


def _made_up(prompt: Prompt) -> Case:
    """Each variable that has no value stands for itself."""
    values: dict[str, Any] = {}
    for name in reversed(missing(prompt, bind(prompt, prompt.header.sample))):
        *holders, last = name.split(".")
        place = values
        for holder in holders:
            place = place.setdefault(holder, {})
        place.setdefault(last, f"‹{name}›")
    return Case("placeholders", {**prompt.header.sample, **values}, (), prompt.body)


def _unrendered(prompt: Prompt) -> Request:
    text = "\n".join([prompt.variants[0].template, *prompt.partials.values()])
    return Request([Message("user", text)], prompt.header.parameters)
