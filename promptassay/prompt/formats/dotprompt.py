"""Dotprompt: YAML front matter and a Handlebars body. This finds ranges; `dotpromptz` renders."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.header import split_header
from promptassay.prompt.model import Prompt, Reader, Tag
from promptassay.protocol.assessment import Problem
from promptassay.text.lines import line_end, plain
from promptassay.text.spans import Span

NAME = "dotprompt"

_MAX_INCLUDE_DEPTH = 16
_ROLES = ("system", "user", "model", "tool")
_OPENING = re.compile(r"(?<!(?<!\\)\\)\{\{")
_TAG = re.compile(
    r"""\{\{\{\{raw\}\}\}\}.*?\{\{\{\{/raw\}\}\}\}
      | \{\{~?(?P<comment>!--.*?--|!(?!--).*?)~?\}\}
      | \{\{~?\{(?P<raw>(?:(?!\{\{).)*?)\}~?\}\}
      | \{\{~?(?P<inner>(?:(?!\{\{).)*?)~?\}\}""",
    re.S | re.X,
)
_ROLE = re.compile(r"""role\s+["'](\w+)["']""")
_PATH = re.compile(r"[^\W\d][\w-]*(?:\.[\w-]+)*")
_BLOCK = re.compile(r"[#^][>*]?\s*([^\s}]+)")
_PARTIAL = re.compile(r"(#?)>\s*([\w./-]+)")
_INLINE = re.compile(r"""#\*inline\s+["']([^"']+)""")


@dataclass
class _Scan:
    tags: list[Tag] = field(default_factory=list)
    blocks: list[Span] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def complain(self, message: str, span: Span) -> None:
        self.problems.append(Problem(code="invalid-template", message=message, span=span))


def parse(path: Path, text: str, read: Reader) -> Prompt:
    header, body, problems = split_header(text, markdown=False)
    scan = _scan(text, body)
    partials: dict[str, str] = {}
    for tag in scan.tags:
        try:
            _load_partials(tag, scan.tags, path.parent, read, partials, ())
        except AssayError as error:
            scan.complain(str(error), tag.span)
    inner = [
        tag for source in partials.values() for tag in _scan(source, Span(0, len(source))).tags
    ]
    return Prompt(
        path,
        text,
        NAME,
        body,
        header,
        tuple(scan.tags),
        (*problems, *scan.problems),
        tuple(scan.blocks),
        partials,
        has_roles=True,
        takes_input=not any(map(_reads_a_variable, [*scan.tags, *inner])),
    )


def _reads_a_variable(tag: Tag) -> bool:
    inert = tag.name == "history" or tag.name.startswith((">", "section "))
    return tag.kind == "variable" or (tag.kind == "logic" and not inert)


def _scan(text: str, body: Span) -> _Scan:
    scan, at = _Scan(), body.start
    open_blocks: list[tuple[str, Span]] = []
    while opening := _OPENING.search(text, at, body.end):
        found = _TAG.match(text, opening.start(), body.end)
        if not found:
            rest = Span(opening.start(), min(line_end(text, opening.start()), body.end))
            scan.complain("This tag is never closed. End it with `}}`.", rest)
            break
        span, at = Span(*found.span()), found.end()
        if found["comment"]:
            scan.tags.append(Tag("comment", "", span))
        elif found.lastgroup:
            inner = " ".join(found[found.lastgroup].split()).removeprefix("&").strip()
            scan.tags.append(tag := _tag(inner, span, nested=bool(open_blocks)))
            _track(tag, open_blocks, scan)
    for name, span in open_blocks:
        scan.complain(f"This block is never closed. End it with `{{{{/{name}}}}}`.", span)
    return scan


def _tag(inner: str, span: Span, *, nested: bool) -> Tag:
    if role := _ROLE.fullmatch(inner):
        return Tag("role", role[1], span, nested)
    if _PATH.fullmatch(inner) and inner.split(".")[0] not in ("else", "history", "this"):
        return Tag("variable", inner, span, nested)
    return Tag("logic", inner, span, nested)


def _track(tag: Tag, open_blocks: list[tuple[str, Span]], scan: _Scan) -> None:
    if not tag.name:
        scan.complain("This tag is empty. Name a variable in it.", tag.span)
    elif tag.kind == "role" and tag.name not in _ROLES:
        scan.complain(f"`{tag.name}` is not a role. Use system, user or model.", tag.span)
    elif block := _BLOCK.match(tag.name):
        open_blocks.append((block[1], tag.span))
    elif tag.name.startswith("/"):
        if not open_blocks:
            scan.complain("This closes a block that was never opened.", tag.span)
            return
        name, start = open_blocks.pop()
        scan.blocks.append(Span(start.start, tag.span.end))
        if name != tag.name[1:].strip():
            scan.complain(f"The open block is `{name}`. End it with `{{{{/{name}}}}}`.", tag.span)


def _load_partials(
    tag: Tag,
    siblings: list[Tag],
    folder: Path,
    read: Reader,
    loaded: dict[str, str],
    through: tuple[str, ...],
) -> None:
    """Add to `loaded` the partial that `tag` names, if it does, and those that it names in turn."""
    use = _PARTIAL.match(tag.name)
    if not use:
        return
    name = use[2]
    if name in through or len(through) >= _MAX_INCLUDE_DEPTH:
        raise AssayError(f"Partials may not loop, nor nest more than {_MAX_INCLUDE_DEPTH} deep.")
    if name in loaded or any((own := _INLINE.match(t.name)) and own[1] == name for t in siblings):
        return
    file = Path(name).parent / f"_{Path(name).name}.prompt"
    source = read(folder / file)
    if source is None:
        if use[1]:  # a partial block brings its own fallback
            return
        raise AssayError(f"The partial `{name}` is missing: there is no {file} beside this file.")
    loaded[name] = source = plain(source)
    tags = _scan(source, Span(0, len(source))).tags
    for inner in tags:
        _load_partials(inner, tags, folder, read, loaded, (*through, name))
