"""Prompts that a `promptfooconfig.yaml` names or holds. Their templates are Nunjucks."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.header import whole
from promptassay.prompt.messages import read_messages, scan_scalars
from promptassay.prompt.model import Header, Prompt
from promptassay.prompt.promptfoo_config import Config, config_of, is_config
from promptassay.prompt.scalars import Scalar
from promptassay.prompt.syntax.jinja import NUNJUCKS
from promptassay.prompt.syntax.scan import Scan, Tag, load_includes
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

NAME = "promptfoo"
KEYS: Mapping[str, str] = {
    "description": "What the config tests.",
    "prompts": "Prompts, or `file://` paths to them.",
    "providers": "The models. promptassay runs the first.",
    "tests": "Cases with `vars` and `assert`, or `file://` paths to them.",
    "defaultTest": "Variables and assertions that every case gets.",
}
_SEPARATOR = lazy(r"(?<![^\r\n])[ \t]*---[ \t]*(?![^\r\n])")
_DATA = (".json", ".yaml", ".yml")


def claims(path: Path, text: str, files: Files) -> bool:
    return config_of(path, text, files) is not None


def parse(path: Path, text: str, files: Files) -> Prompt:
    config = config_of(path, text, files)
    assert config
    empty = Prompt(path, text, NAME, NUNJUCKS, Span(0, 0))
    try:
        parts = _inline(empty, config) if is_config(path) else _in_file(empty, config)
    except Unreadable as error:
        empty.problems.append(error.problem("invalid-header"))
        return empty
    for part in parts:
        load_includes(part.scan, NUNJUCKS, path, files)
    if len(parts) == 1:
        return parts[0]
    scan = Scan()
    for part in parts:
        scan.add(part.scan)
    if not parts[0].scalars:
        scan.tags += [Tag("logic", "---", Span(*m.span())) for m in _SEPARATOR.finditer(text)]
    return replace(
        parts[0],
        body=Span(parts[0].body.start, parts[-1].body.end),
        scan=scan,
        scalars=tuple(scalar for part in parts for scalar in part.scalars),
        alternatives=tuple(parts),
    )


def _inline(empty: Prompt, config: Config) -> list[Prompt]:
    keys = Node(config.keys.mapping("A config"), Span(0, len(empty.text)))
    empty = replace(empty, header=replace(config.header(), keys=keys))
    texts = [e.node for e in config.entries if not e.pattern and e.node.string().strip()]
    return [_of(empty, (Scalar.of(empty.text, node, ""),)) for node in texts] or [empty]


def _in_file(empty: Prompt, config: Config) -> list[Prompt]:
    path, text = empty.path, empty.text
    with suppress(Unreadable):  # it is reported in the config, with the tests
        empty = replace(empty, header=_elsewhere(config, path, Span(*[whole(text).start] * 2)))
    if path.suffix.lower() in _DATA and "{%" not in text:
        listed = parse_document(text)
        in_parts = any(isinstance((m.get("content") or m).value, list) for m in _entries(listed))
        if not in_parts and isinstance(listed.value, list):
            return [_of(empty, read_messages(text, listed))]
    cuts = [m.span() for m in _SEPARATOR.finditer(text)] if path.suffix == ".txt" else []
    starts, ends = [whole(text).start, *(b for _, b in cuts)], [*(a for a, _ in cuts), len(text)]
    bodies = [trimmed(text, Span(a, max(a, b))) for a, b in zip(starts, ends, strict=True)]
    return [
        replace(empty, body=body, scan=NUNJUCKS.scan(text, body))
        for body in [body for body in bodies if body.of(text)] or bodies[:1]
    ]


def _entries(listed: Node) -> list[Node]:
    return listed.value if isinstance(listed.value, list) else []


def _elsewhere(config: Config, path: Path, start: Span) -> Header:
    """The config's model and parameters. Their places are in another file."""
    header = config.header(config.prompt_files()[path].label)
    json_output = start if header.json_output else None
    return replace(header, model_span=None, parameter_spans={}, json_output=json_output)


def _of(empty: Prompt, scalars: tuple[Scalar, ...]) -> Prompt:
    body, scan = scan_scalars(scalars, NUNJUCKS)
    return replace(empty, body=body, scan=scan, scalars=scalars)
