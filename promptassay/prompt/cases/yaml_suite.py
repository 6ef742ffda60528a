"""`.tests.yaml`: promptfoo's layout, with a genre and criteria of our own."""

import difflib
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, cast, get_args

from promptassay.errors import AssayError
from promptassay.prompt.cases.model import GENRES, Assertion, Case, Priority, Suite, expecting
from promptassay.prompt.formats.markdown import fill
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_yaml
from promptassay.text.lines import line_end
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

_SUITE_KEYS = ("tests", "defaultTest", "criteria", "genre", "description")
_CASE_KEYS = ("vars", "assert", "expected", "description", "metadata")
_TEXT_TYPES = ("equals", "contains", "icontains", "regex", "llm-rubric")
_UNSUPPORTED = ("transform", "options", "weight", "provider", "providerOutput")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")


def yaml_suite(text: str) -> Suite:
    root = parse_yaml(text, Span(0, len(text)))
    keys = {"tests": root} if isinstance(root.value, list) else root.mapping("A tests file")
    _refuse_typos(keys, _SUITE_KEYS)
    default = keys["defaultTest"].mapping("`defaultTest`") if "defaultTest" in keys else {}
    _refuse_typos(default, _CASE_KEYS)
    tests = keys["tests"].items("`tests`") if "tests" in keys else []
    criteria = keys["criteria"].items("`criteria`") if "criteria" in keys else []
    genre = keys["genre"].text("`genre`").lower() if "genre" in keys else None
    if genre and genre not in GENRES:
        raise Unreadable(f"`genre` must be one of {', '.join(GENRES)}.", keys["genre"].span)
    return Suite(
        cases=tuple(_case(n, node, default, text) for n, node in enumerate(tests, 1)),
        criteria=tuple(map(_criterion, criteria)),
        genre=genre or None,
    )


def _refuse_typos(keys: Mapping[str, Node], known: Collection[str]) -> None:
    """A misspelt key would silently drop checks. Keys that other tools read are let be."""
    for key in keys.keys() - known:
        if close := difflib.get_close_matches(key.lower(), known, 1, 0.75):
            raise Unreadable(f"`{key}` is not a key here. Is it `{close[0]}`?", keys[key].span)


def _refuse_unsupported(keys: Mapping[str, Node], names: Collection[str]) -> None:
    for name, node in keys.items():
        refers_to_file = isinstance(node.value, str) and node.value.startswith("file://")
        if name in names or refers_to_file:
            what = "`file://`" if refers_to_file else f"`{name}`"
            raise Unreadable(
                f"{what} is not supported, and ignoring it would change the result.", node.span
            )


def _criterion(node: Node) -> tuple[Priority, str]:
    if isinstance(node.value, str) and node.value:
        return "important", node.value
    entry = node.mapping("A criterion")
    if len(entry) != 1 or (priority := next(iter(entry))) not in get_args(Priority):
        raise Unreadable("Begin a criterion with `must:`, `important:` or `optional:`.", node.span)
    return cast(Priority, priority), entry[priority].text("A criterion")


def _case(number: int, node: Node, default: dict[str, Node], text: str) -> Case:
    keys = node.mapping("A test")
    if "vars" in keys:
        _refuse_typos(keys, _CASE_KEYS)
        own = keys["vars"].mapping("`vars`")
    else:  # written like a table's row
        own = {name: value for name, value in keys.items() if name not in _CASE_KEYS}
    nodes = (default["vars"].mapping("`vars`") if "vars" in default else {}) | own
    _refuse_unsupported(nodes, ())
    _refuse_unsupported(default | (keys if "vars" in keys else {}), (*_UNSUPPORTED, "threshold"))
    values = {name: value.data(as_written=True) for name, value in nodes.items()}
    assertions = [
        _assertion(entry, values)
        for source in (default, keys)
        if "assert" in source
        for entry in source["assert"].items("`assert`")
    ]
    if expected := keys.get("expected") or (None if assertions else nodes.get("expected")):
        assertions += expecting(_value(expected), expected.span)
    # The answer is not part of the input, or the judge and the examples would show it as such.
    values.pop("expected", None)
    name = keys["description"].text("`description`") if "description" in keys else ""
    first_line = trimmed(text, Span(node.span.start, line_end(text, node.span.start)))
    return Case(name or f"case {number}", values, tuple(assertions), first_line)


def _value(node: Node) -> Any:
    return node.value if isinstance(node.value, str) else node.data()


def _assertion(node: Node, values: Mapping[str, Any]) -> Assertion:
    keys = node.mapping("An assertion")
    _refuse_typos(keys, ("type", "value", "threshold"))
    if "type" not in keys:
        raise Unreadable("An assertion needs a `type`, such as `equals`.", node.span)
    written = keys["type"].text("`type`")
    kind = written.removeprefix("not-")
    if kind in (*_TEXT_TYPES, "is-json"):
        _refuse_unsupported(keys, _UNSUPPORTED)
    assertion = Assertion(kind, negated=kind != written, span=node.span)
    if "value" in keys and not keys["value"].empty:
        value = _value(keys["value"])
        if kind in _TEXT_TYPES and kind != "equals":
            value = keys["value"].text(f"The value of `{kind}`")
        assertion = replace(assertion, value=_templated(value, values, node.span))
    elif kind in _TEXT_TYPES:
        raise Unreadable(f"`{kind}` needs a `value`.", node.span)
    if "threshold" in keys:
        try:
            assertion = replace(assertion, threshold=float(keys["threshold"].text("`threshold`")))
        except ValueError:
            raise Unreadable("`threshold` must be a number.", keys["threshold"].span) from None
    return assertion


def _templated(value: Any, values: Mapping[str, Any], span: Span) -> Any:
    if not (isinstance(value, str) and _PLACEHOLDER.search(value)):
        return value
    try:
        return fill(value, values)
    except AssayError as error:
        raise Unreadable(f"{error} To match the braces themselves, write `\\{{{{`.", span) from None
