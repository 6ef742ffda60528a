"""What the variable, the model or the key at the cursor is."""

from promptassay.assist.header import entry_at
from promptassay.assist.results import Note
from promptassay.assist.target import describe_model
from promptassay.assist.variables import describe, variable_at
from promptassay.prompt.formats import FORMATS
from promptassay.protocol.assessment import Problem
from promptassay.rules import RULES
from promptassay.text.spans import Span
from promptassay.workflows.engine import Job
from promptassay.workflows.workspace import Subject


async def explain(job: Job, subject: Subject, offset: int) -> Note | None:
    prompt, header, cursor = subject.prompt, subject.prompt.header, Span(offset, offset)
    if variable := variable_at(prompt, offset):
        name, span = variable
        said = describe(subject, name)
        return Note(span, said) if said != name else None
    if header.model and header.model_span and header.model_span.contains(cursor):
        return Note(header.model_span, await describe_model(job, prompt, header.model))
    entry, keys = entry_at(prompt, prompt.text, offset), FORMATS[prompt.format].KEYS
    if entry and entry.key and entry.key.contains(cursor) and entry.path in keys:
        return Note(entry.key, f"`{entry.path}`\n\n{keys[entry.path]}", markdown=True)
    return None


def rule_page(problem: Problem, span: Span) -> Note | None:
    rule = RULES.get(problem.code)
    return Note(span, f"**{rule.name}**\n\n{rule.page}", markdown=True) if rule else None
