"""Completion inside a tag: variables, and the files that a template can include."""

import re
from collections.abc import Iterator
from dataclasses import replace

from promptassay.assist.results import Suggestion
from promptassay.assist.typed_tag import TypedTag
from promptassay.assist.variables import describe, names_under
from promptassay.prompt.files import Files
from promptassay.prompt.formats import copilot, dotprompt, jinja, parse, plain
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.handlebars import BUILT_IN, HANDLEBARS
from promptassay.prompt.syntax.jinja import JINJA, NUNJUCKS
from promptassay.prompt.syntax.placeholders import DOUBLE_BRACES
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span
from promptassay.workflows.workspace import Subject

_MOST = 200
_PARTIAL = lazy(r"~?#?>\s*")
_INCLUDE = lazy(r"""[-+]?\s*(?:include|import|extends|from)\s+["']""")
_BEFORE_AN_OPERAND = lazy(r"(?:[-+~(,=<>*/\[]|\b(?:if|elif|else|in|and|or|not)\s)\s*\Z")
_BINDING = lazy(r"for\s+(.+?)\s+in\b|set\s+(\w+)|endfor")
_INCLUDABLE = (".md", ".txt", *jinja.SUFFIXES)


def suggest_in_tag(subject: Subject, tag: TypedTag, files: Files) -> list[Suggestion]:
    """`subject` may have been read from an earlier text."""
    if not (prompt := _reading(subject.prompt, tag, files)):
        return []
    is_jinja = prompt.syntax in (JINJA, NUNJUCKS) or (
        tag.opening == "{%" and prompt.format == plain.NAME
    )
    if prompt.syntax is HANDLEBARS and _PARTIAL.fullmatch(tag.lead):
        return _files(prompt, tag, files, tag.closing)
    if is_jinja and _INCLUDE.fullmatch(tag.lead):
        quote = tag.lead[-1]
        quoted = not tag.closing or tag.mended.startswith(quote, tag.probe.end)
        return _files(prompt, tag, files, "" if quoted else f"{quote} {tag.closing}")
    if not _takes_a_variable(prompt, tag, is_jinja):
        return []

    subject, (holder, dot, _) = replace(subject, prompt=prompt), tag.typed.rpartition(".")
    names = {name: name for name in names_under(subject, holder)}
    if tag.opening == "$":
        names = {"ARGUMENTS": "ARGUMENTS"} if "ARGUMENTS".startswith(tag.typed) else {}
    elif tag.opening == "${":
        own = [name for name in names if name not in copilot.FROM_THE_EDITOR]
        names = {"input:" * (not tag.lead) + name: name for name in own}
        names |= {} if tag.lead else {name: name for name in copilot.FROM_THE_EDITOR}
    elif is_jinja and not holder:
        names = {name: name for name in _bound(prompt, tag.probe.start)} | names

    word = Span(tag.word.start + len(holder + dot), tag.word.end)
    alone = tag.opening == "${" or not tag.lead.strip("{~- ")
    inputs = {} if holder else prompt.header.inputs or {}
    return [
        Suggestion(
            "variable",
            label,
            Edit(word, label + tag.closing * alone),
            inputs[name].kind if name in inputs else "",
            describe(subject, holder + dot + name).partition("\n")[2],
        )
        for label, name in list(names.items())[:_MOST]
    ]


def _reading(earlier: Prompt, tag: TypedTag, files: Files) -> Prompt | None:
    """The rest of the prompt, if its format would take this tag for a variable."""
    prompt = parse(earlier.path, tag.mended, files)
    probe = next((use for use in prompt.uses if tag.probe.contains(use.span)), None)
    if not probe or (prompt.syntax is DOUBLE_BRACES and probe.need == "optional"):
        return None
    spellings = {reading.syntax.spelling.replace(" ", "") for reading in (earlier, prompt)}
    if earlier.variables and len(spellings) > 1:  # as `{{` is a mere brace among `{variables}`
        return None
    others = [use for use in prompt.uses if use is not probe]
    if tag.opening in ("{", "$") and not (tag.typed or others):  # prose has these too
        return None
    return replace(prompt, scan=replace(prompt.scan, uses=others))


def _takes_a_variable(prompt: Prompt, tag: TypedTag, is_jinja: bool) -> bool:
    lead = tag.lead
    if lead.count('"') % 2 or lead.count("'") % 2:
        return False
    if is_jinja:
        if not lead.strip("-+ "):
            return tag.opening == "{{"
        return lead[0] not in "#>" and _BEFORE_AN_OPERAND.search(lead) is not None
    if tag.opening == "{%":
        return False
    if prompt.syntax is HANDLEBARS and (words := lead.lstrip("~{&#^ ").split()):
        helper = words[0] in BUILT_IN | prompt.scan.helpers and words[0] not in ("role", "else")
        return lead.endswith("=") or (helper and lead.endswith(" ") and "as" not in words)
    return tag.opening == "${" or not lead.strip("~{& " if prompt.syntax is HANDLEBARS else " ")


def _bound(prompt: Prompt, offset: int) -> Iterator[str]:
    """The names that Jinja's `for` and `set` have given a value at this point."""
    scopes: list[list[str]] = [[]]
    for tag in prompt.tags:
        if tag.span.end <= offset and tag.kind == "logic" and (found := _BINDING.match(tag.name)):
            if found[1]:
                scopes.append(re.findall(r"\w+", found[1]))
            elif found[2]:
                scopes[-1].append(found[2])
            elif len(scopes) > 1:
                scopes.pop()
    return (name for scope in reversed(scopes) for name in scope)


def _files(prompt: Prompt, tag: TypedTag, files: Files, closing: str) -> list[Suggestion]:
    """From each folder in which an include is looked for, the nearest first."""
    below = tag.typed[: tag.typed.rfind("/") + 1]
    partials = prompt.format == dotprompt.NAME
    pattern = dotprompt.partial_file(f"{below}*") if partials else f"{below}*"
    found: dict[str, Suggestion] = {}
    for folder in files.folders_above(prompt.path):
        for file in files.matching(folder, pattern):
            fits = partials or file.name.endswith(_INCLUDABLE)
            if fits and file != prompt.path and files.permits(file.resolve()):
                name = below + (file.stem.removeprefix("_") if partials else file.name)
                place = file.relative_to(files.root).as_posix()
                edit = Edit(tag.word, name + closing)
                found.setdefault(name, Suggestion("file", name, edit, place))
    return list(found.values())[:_MOST]
