"""Reads assertions, as promptfoo spells them."""

import difflib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from promptassay.prompt.cases.model import GROUP, MEASURED, Assertion
from promptassay.prompt.cases.references import NotRun, References, refers_to_file
from promptassay.prompt.syntax.placeholders import ABSENT, DOUBLE_BRACES, look_up
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.text.lines import plain
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

_TEXT = ("contains", "icontains", "starts-with", "regex", "levenshtein")
_LISTS = ("contains-any", "contains-all", "icontains-any", "icontains-all")
_JSON = ("is-json", "contains-json")
# What the judge is asked, for each type that a model grades.
_JUDGED = {
    "llm-rubric": "%s",
    "model-graded-closedqa": "%s",
    "factuality": "Agrees in its facts with this answer, though it may say more or less: %s",
    "model-graded-factuality": "Agrees in its facts with this answer, though it may say more: %s",
}
_CODE = ("javascript", "python", "ruby", "webhook")
TYPES = ("equals", *_TEXT, *_LISTS, *_JSON, *_JUDGED, *MEASURED, GROUP)
NOT_RUN = (
    *_CODE,
    *("similar perplexity perplexity-score rouge-n bleu gleu meteor classifier").split(),
    *("answer-relevance context-faithfulness context-recall context-relevance g-eval").split(),
    *("select-best max-score moderation guardrails is-refusal finish-reason word-count").split(),
    *("is-sql contains-sql is-xml contains-xml is-html contains-html").split(),
    *("is-valid-openai-tools-call is-valid-openai-function-call is-valid-function-call").split(),
)
_CELL = lazy(r"(?P<not>not-)?(?P<type>[a-z-]+)(?:\((?P<bar>[\d.]+)\))?(?::(?P<value>.*))?", re.S)
_SHORTHANDS = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_PART = lazy(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]?|[$()]", re.S)
_LOGIC = lazy(r"\{%|\{\{[^{}]*[|(\[][^{}]*\}\}")


def refuse_typos(keys: Mapping[str, Node], known: tuple[str, ...]) -> None:
    """A misspelt key would silently drop checks. Keys that other tools read are let be."""
    for key in sorted(keys.keys() - known):
        if close := _closest(key, known, 0.75):
            place = keys[key].key or keys[key].span
            raise Unreadable(f"`{key}` is not a key here. Is it `{close[0]}`?", place)


@lru_cache(maxsize=256)
def _closest(word: str, known: tuple[str, ...], likeness: float) -> list[str]:
    return difflib.get_close_matches(normalize("NFKC", word).lower(), known, 1, likeness)


def number(node: Node | None, what: str) -> float | None:
    if node is None:
        return None
    with suppress(ValueError):
        if 0 <= (value := float(node.text(what))) < 1e9:
            return value
    raise Unreadable(f"{what} must be a number from 0.", node.span)


def expecting(node: Node) -> tuple[Assertion, ...]:
    """The assertion that `expected` stands for. An empty cell asserts nothing."""
    value = _data(node)
    if isinstance(value, str):
        value = value.strip()
        with suppress(ValueError, RecursionError):  # text may only begin like JSON
            value = json.loads(value) if value.startswith(("{", "[")) else value
    return () if value == "" else (Assertion("expected", value),)


def from_cell(cell: str, span: Span) -> Node:
    """A cell under `__expected`, as the assertion that it abbreviates."""
    found = _CELL.fullmatch(cell)
    kind = _SHORTHANDS.get(found["type"], found["type"]) if found else ""
    if not found or kind not in (*TYPES, *NOT_RUN):
        return Node.of({"type": "equals", "value": cell}, span)
    value: Any = (found["value"] or "").strip()
    if kind in _JSON and value and not value.startswith("file://"):
        try:
            value = parse_document(value).data()
        except Unreadable as error:
            raise Unreadable(error.message, span) from None
    given = {"type": (found["not"] or "") + kind, "value": value, "threshold": found["bar"]}
    return Node.of({key: said for key, said in given.items() if said}, span)


class AssertionReader:
    def __init__(self, references: References, root: Node, *, imported: bool) -> None:
        """`root` is what `$ref` points into."""
        self._references, self._root, self._imported = references, root, imported

    def read(self, node: Node, values: Mapping[str, Any], depth: int = 0) -> Assertion:
        self._references.step(node := self.resolved(node))
        refuse_typos(node.mapping("An assertion"), ("type", "value", "threshold", "weight"))
        if not (named := node.get("type")):
            raise Unreadable("An assertion needs a `type`, such as `equals`.", node.span)
        kind = named.text("`type`").removeprefix("not-")
        if kind not in (*TYPES, *NOT_RUN) and (close := _closest(kind, tuple(TYPES), 0.8)):
            raise Unreadable(f"`{kind}` is no type of assertion. Is it `{close[0]}`?", named.span)
        weight = number(node.get("weight"), "`weight`")
        assertion = Assertion(
            kind,
            negated=kind != named.value,
            threshold=number(node.get("threshold"), "`threshold`"),
            weight=1 if weight is None else weight,
        )
        if kind == GROUP:
            inner = node.get("assert")
            if not inner or depth > 8:
                raise Unreadable(f"`{GROUP}` needs an `assert`, and may not loop.", node.span)
            members = (self.read(entry, values, depth + 1) for entry in inner.items("`assert`"))
            return replace(assertion, value=tuple(members))
        try:
            return self._with_value(assertion, node, values)
        except NotRun as why:
            return replace(assertion, obstacle=str(why))

    def resolved(self, node: Node) -> Node:
        if not (pointer := node.string("$ref")):
            return node
        if not (target := self._root.get(*pointer.removeprefix("#/").split("/"))):
            raise Unreadable(f"`{pointer}` points to nothing in this file.", node.span)
        return target

    def _with_value(self, assertion: Assertion, node: Node, values: Mapping[str, Any]) -> Assertion:
        kind, given = assertion.type, node.get("value")
        if kind in _CODE:
            raise NotRun(f"`{kind}` assertions are code, which is never run")
        if kind not in TYPES:
            raise NotRun(f"promptassay has no `{kind}` check")
        if node.get("transform"):
            raise NotRun("a `transform` is code, which is never run")
        if kind in MEASURED:
            if assertion.threshold is None:
                raise Unreadable(f"`{kind}` needs a `threshold`.", node.span)
            return assertion
        if not given:
            if kind not in _JSON:
                raise Unreadable(f"`{kind}` needs a `value`.", node.span)
            return assertion
        value = self._from_file(given) if refers_to_file(given) else _data(given)
        if kind in _LISTS:
            items = value.split(",") if isinstance(value, str) else None
            listed = map(str.strip, items) if items else (str(n.value) for n in given.scalars())
            listed = map(str, value) if refers_to_file(given) and not items else listed
            value = [self._filled(item, values, node.span) for item in listed]
        elif isinstance(value, str):
            value = self._filled(value, values, node.span)
        elif kind not in ("equals", *_JSON):
            given.text(f"The value of `{kind}`")
        if kind in _JUDGED:
            return replace(assertion, type="llm-rubric", value=_JUDGED[kind] % (value,))
        if kind == "levenshtein":
            value = [value, 5 if assertion.threshold is None else assertion.threshold]
        elif kind == "regex":
            if fault := _unbalanced(value):
                raise Unreadable(f"This pattern has {fault}.", given.span)
            value = _as_in_javascript(value) if self._imported else value
        return replace(assertion, value=value)

    def _from_file(self, node: Node) -> Any:
        source = self._references.follow(node)[0]
        if source.path.suffix not in (".json", ".yaml", ".yml"):
            return plain(source.text).strip()
        with self._references.reading(source):
            return _data(parse_document(source.text))

    def _filled(self, value: str, values: Mapping[str, Any], span: Span) -> str:
        if self._imported and _LOGIC.search(value):
            raise NotRun("an assertion's value may hold variables, but no other template syntax")
        for use in DOUBLE_BRACES.scan(value, Span(0, len(value))).uses if "{{" in value else ():
            if look_up(values, use.name) is ABSENT:
                raise Unreadable(
                    f"No value is given for `{use.name}`. To match the braces, write `\\{{{{`.",
                    span,
                    "missing-variable",
                )
        return DOUBLE_BRACES.fill(value, values)


def _data(node: Node) -> Any:
    return node.value if isinstance(node.value, str) else node.data()


def _unbalanced(pattern: str) -> str | None:
    """Compiling a pattern can take long, so only the sandbox finds the other faults."""
    marks = [part for part in _PART.findall(pattern) if part[0] in "[()"]
    if any(mark[0] == "[" and not mark.endswith("]") for mark in marks):
        return "a `[` that is not closed"
    differs = marks.count("(") != marks.count(")") and "(?x" not in pattern
    return "a `(` or a `)` without its partner" if differs else None


def _as_in_javascript(pattern: str) -> str:
    """There, `$` does not match before a last line break, and `\\w` and `\\d` are ASCII."""
    ends = _PART.sub(lambda part: r"\Z" if part[0] == "$" else part[0], pattern)
    return f"(?a){ends}" if re.search(r"\\[wdbWDB]", pattern) else ends
