"""Where the variable or the file at the cursor comes from."""

import re
from pathlib import Path

from promptassay.assist.variables import key_in, variable_at
from promptassay.prompt.cases.model import Case
from promptassay.prompt.files import Files
from promptassay.protocol.assessment import Source
from promptassay.text.spans import Span
from promptassay.workflows.workspace import Subject

Place = tuple[Source, Span]

_TABLES = (".csv", ".tsv")


def definitions(subject: Subject, files: Files, offset: int) -> list[Place]:
    prompt = subject.prompt
    if variable := variable_at(prompt, offset):
        return _of_variable(subject, variable[0].partition(".")[0])
    return [
        (Source(path=file.resolve(), text=""), Span(0, 0))
        for span, file in prompt.scan.links.items()
        if span.contains(Span(offset, offset)) and files.permits(file.resolve())
    ]


def _of_variable(subject: Subject, name: str) -> list[Place]:
    """Its declaration or its default, or else the first case in each file that gives it."""
    header = subject.prompt.header
    if declared := (header.inputs or {}).get(name):
        return [(subject.source, declared.span)]
    if (default := header.keys.get("input", "default", name)) and default.key:
        return [(subject.source, default.key)]
    sources = {source.path: source for source in subject.suite.sources}
    found: dict[Path, Place] = {}
    for case in subject.suite.cases:
        if case.file not in found and case.file in sources and (key := key_in(case, name)):
            found[case.file] = sources[case.file], _where(key, case, sources[case.file])
    return list(found.values())


def _where(key: str, case: Case, source: Source) -> Span:
    """The column's heading or the key, which may be that of a default for all cases."""
    text, word = source.text, rf"(?<![\w-]){re.escape(key)}"
    if source.path.suffix in _TABLES:
        found = re.compile(rf"{word}(?![\w-])").search(text, 0, case.span.start)
    else:
        pattern = re.compile(rf"{word}(?=[\"']?\s*:)")
        found = pattern.search(text, case.span.start) or pattern.search(text)
    return Span(*found.span()) if found else case.span
