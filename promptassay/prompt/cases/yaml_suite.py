"""Tests in promptfoo's layout: its own config, and `.tests.yaml` with a few keys of ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from promptassay.prompt.cases.assertions import AssertionReader, expecting, number, refuse_typos
from promptassay.prompt.cases.model import (
    GROUP,
    MAX_CASES,
    Assertion,
    Case,
    Suite,
)
from promptassay.prompt.cases.own_keys import OWN_KEYS, suite_without_cases
from promptassay.prompt.cases.references import NotRun, References, refers_to_file
from promptassay.prompt.cases.tables import csv_tests, jsonl_tests
from promptassay.prompt.model import Prompt
from promptassay.prompt.promptfoo_config import Config, is_config
from promptassay.prompt.rendered import as_text
from promptassay.prompt.syntax.placeholders import DOUBLE_BRACES
from promptassay.prompt.values import wanted
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document, refuse_fence
from promptassay.protocol.assessment import Source
from promptassay.text.lines import line_end, plain
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

_SUITE_KEYS = ("tests", "defaultTest", "description", *OWN_KEYS)
_CASE_KEYS = ("vars", "assert", "expected", "description", "metadata", "turns")
_LIKE_EXPECTED = lazy(r"_?ex[pc]{1,2}e?c?te?d", re.I)
_LOOKS_LIKE_TEXT = lazy(r" +#[^\s#]")
_CODE_OPTIONS = ("transformVars", "transform", "postprocess", "storeOutputAs")


@dataclass
class _Test:
    """A test's keys, and the file that they stand in."""

    source: Source
    keys: dict[str, Node] = field(default_factory=dict)

    def get(self, *path: str) -> Node | None:
        return Node(self.keys, Span(0, 0)).get(*path)

    def flag(self, *path: str) -> bool:
        return Node(self.keys, Span(0, 0)).flag(*path)


def yaml_suite(source: Source, prompt: Prompt, references: References) -> Suite:
    """`source` may also be a table. Raises `Faulty`."""
    with references.reading(source):
        return _Reader(source, prompt, references).suite()


class _Reader:
    def __init__(self, source: Source, prompt: Prompt, references: References) -> None:
        self._source, self._prompt, self._references = source, prompt, references
        self._imported = is_config(source.path)
        self._root = self._document(source)
        self._assertions = AssertionReader(references, self._root, imported=self._imported)
        self._default = _Test(source)
        provider = Config(source, references.files).provider() if self._imported else None
        self._code = "extensions" if self._root.get("extensions") else ""
        """A key that has code take part in every test."""
        self._code = "transform" if provider and provider.get("transform") else self._code

    def suite(self) -> Suite:
        root = self._root
        keys = {"tests": root} if isinstance(root.value, list) else root.mapping("A tests file")
        if not self._imported:
            refuse_typos(keys, _SUITE_KEYS)
            for key in () if "tests" in keys else keys.keys() & {"cases", "examples", "evals"}:
                raise Unreadable(f"Cases go under `tests`, not `{key}`.", keys[key].head)
        if default := root.get("defaultTest"):
            self._default = self._default_test(default)
        cases = list(islice(self._cases(keys["tests"]), MAX_CASES + 1)) if "tests" in keys else []
        if scenarios := root.get("scenarios"):
            cases.append(self._not_run(scenarios, "promptassay does not read `scenarios`"))
        return replace(suite_without_cases(root), cases=tuple(cases))

    def _document(self, source: Source) -> Node:
        text, whole = source.text, Span(0, len(source.text))
        refuse_fence(text)
        match source.path.suffix.lower():
            case ".csv" | ".tsv":
                rows = csv_tests(text, wanted(self._prompt))
            case ".jsonl":
                rows = jsonl_tests(text)
            case ".yaml" | ".yml" | ".json":
                return parse_document(text)
            case _:
                raise Unreadable("Tests must be in .yaml, .csv or .jsonl.", Span(0, 0))
        return Node(list(islice(rows, MAX_CASES + 1)), whole)

    def _default_test(self, node: Node) -> _Test:
        source = self._source
        try:
            source = self._references.follow(node)[0] if refers_to_file(node) else source
        except NotRun as why:
            raise Unreadable(f"`defaultTest` cannot be read: {why}.", node.span) from None
        with self._references.reading(source):
            given = parse_document(source.text) if refers_to_file(node) else node
            refuse_typos(keys := given.mapping("`defaultTest`"), _CASE_KEYS)
        return _Test(source, keys)

    def _cases(self, node: Node, depth: int = 0) -> Iterator[Case]:
        """A test, a path to more of them, or a list of either."""
        if isinstance(node.value, list):
            for entry in node.value:
                yield from self._cases(entry, depth + 1)
        elif isinstance(node.value, dict) and depth:
            yield from self._of_one(self._assertions.resolved(node))
        elif refers_to_file(node) or (self._imported and node.string()):
            try:
                for source in self._references.follow(node):
                    with self._references.reading(source):
                        yield from self._cases(self._document(source), depth + 1)
            except NotRun as why:
                yield self._not_run(node, str(why))
        elif self._imported and node.get("path"):
            yield self._not_run(node, "these tests come from code, which is never run")
        elif depth:
            node.mapping("A test")
        else:
            node.items("`tests`")

    def _not_run(self, node: Node, why: str) -> Case:
        return Case("", {}, (), node.head, self._references.current.path, obstacle=why)

    def _of_one(self, node: Node) -> Iterator[Case]:
        source, keys = self._references.current, node.mapping("A test")
        if "vars" in keys or self._imported:
            refuse_typos(keys, _CASE_KEYS)
        else:  # written like a table's row
            row = {name: value for name, value in keys.items() if name not in _CASE_KEYS}
            unused = {name: v for name, v in row.items() if name not in self._prompt.variables}
            refuse_typos(
                {n: v for n, v in unused.items() if n[:3] in ("exp", "ass")}, ("expected", "assert")
            )
            keys = {k: keys[k] for k in _CASE_KEYS if k in keys} | {"vars": Node(row, node.span)}
        test = _Test(source, keys)

        def setting(*path: str) -> Node | None:
            return test.get(*path) or self._default.get(*path)

        with self._references.reading(source if test.get("threshold") else self._default.source):
            threshold = number(setting("threshold"), "`threshold`")
        turns = test.get("turns")
        prefix, suffix = (setting("options", key) for key in ("prefix", "suffix"))
        case = Case(
            keys["description"].text("`description`") if "description" in keys else "",
            {},
            (),
            trimmed(source.text, Span(node.span.start, line_end(source.text, node.span.start))),
            source.path,
            threshold,
            self._imported,
            turns=tuple(turn.text("A turn") for turn in turns.items("`turns`")) if turns else (),
            around=(prefix.string() if prefix else "", suffix.string() if suffix else ""),
        )
        try:
            if option := next((o for o in _CODE_OPTIONS if setting("options", o)), None):
                raise NotRun(f"`{option}` takes code or another test's reply")
            if key := next((k for k in ("provider", "providerOutput") if test.get(k)), None):
                raise NotRun(f"the test has a `{key}` of its own")
            if code := self._code or (
                "assertScoringFunction" * bool(setting("assertScoringFunction"))
            ):
                raise NotRun(f"`{code}` is code, which is never run")
            if "_conversation" in self._prompt.variables:
                raise NotRun("`_conversation` takes the replies to other tests")
            values = self._environment() | self._values(self._default) | self._values(test)
        except NotRun as why:
            given = test.get("vars")
            shown = given.data(as_written=True) if given and isinstance(given.value, dict) else {}
            yield replace(case, variables=shown, obstacle=str(why))
            return
        for each in self._expanded(
            values, any(t.flag("options", "disableVarExpansion") for t in (test, self._default))
        ):
            yield self._with_assertions(case, test, each)

    def _with_assertions(self, case: Case, test: _Test, values: dict[str, Any]) -> Case:
        assertions: list[Assertion] = []
        templates = []
        inherits = not test.flag("options", "disableDefaultAsserts")
        for part in (self._default, test) if inherits else (test,):
            if listed := part.get("assert"):
                with self._references.reading(part.source):
                    entries = listed.items("`assert`")
                    templates += [n.string() for n in listed.scalars() if "{{" in n.string()]
                    assertions += [self._assertions.read(entry, values) for entry in entries]
        is_variable = self._imported or "expected" in self._prompt.variables
        # A column that an assertion reads, as in `contains: {{expected}}`, is checked by that.
        is_read = is_variable or any("expected" in template for template in templates)
        column = None if is_read else test.get("vars", "expected")
        expected = test.get("expected") or column or self._default.get("expected")
        if expected and not self._imported:
            assertions += expecting(expected)
        for name in () if assertions else values.keys() - self._prompt.variables - {"expected"}:
            if _LIKE_EXPECTED.match(name) and (name.startswith("_") or not self._imported):
                meant = "__expected" if self._imported else "expected"
                raise Unreadable(
                    f"Nothing reads `{name}`. To have it checked, name it `{meant}`.", case.span
                )
        # The answer is not part of the input, or the judge and the examples would show it as such.
        given = {name: value for name, value in values.items() if is_variable or name != "expected"}
        kept = (a for a in assertions if a.type != GROUP or a.value)
        return replace(case, variables=given, assertions=tuple(kept))

    def _environment(self) -> dict[str, Any]:
        """`{{env.NAME}}` is filled from the config's own `env`, and never from the process."""
        names = {
            u.name[4:] for u in self._prompt.uses if self._imported and u.name.startswith("env.")
        }
        if unset := sorted(name for name in names if not self._root.string("env", name)):
            raise NotRun(f"`env.{unset[0]}` would come from the environment, which is never read")
        return (
            {"env": {name: self._root.string("env", name) for name in sorted(names)}}
            if names
            else {}
        )

    def _values(self, test: _Test) -> dict[str, Any]:
        if not (node := test.get("vars")):
            return {}
        with self._references.reading(test.source):
            if not (self._imported and node.string()):
                return {name: self._value(v) for name, v in node.mapping("`vars`").items()}
            with self._references.reading(source := self._references.follow(node)[0]):
                given = parse_document(source.text).mapping("`vars`")
                return {name: self._value(value) for name, value in given.items()}

    def _value(self, node: Node) -> Any:
        if self._imported and isinstance(node.value, list):
            return list(map(self._value, node.value))
        source = self._references.current
        cut = node.unquoted and node.key and _LOOKS_LIKE_TEXT.match(source.text, node.span.end)
        if cut and not self._imported:
            raise Unreadable("YAML drops what follows ` #`. Put the value in quotes.", node.span)
        if not refers_to_file(node):
            return node.data(as_written=True)
        texts = [self._contents(source) for source in self._references.follow(node)]
        return texts[0] if len(texts) == 1 else texts

    def _contents(self, source: Source) -> str:
        if source.path.suffix not in (".yaml", ".yml"):
            return plain(source.text).strip()
        with self._references.reading(source):
            return as_text(parse_document(source.text).data(as_written=True))

    def _expanded(self, values: dict[str, Any], as_they_are: bool) -> Iterator[dict[str, Any]]:
        """In promptfoo, a list of texts makes a case of each.

        There a value can also name another, and loses its last line break.
        """
        if not self._imported:
            yield values
            return
        choices = [
            v if isinstance(v, list) and v and isinstance(v[0], str) and not as_they_are else [v]
            for v in values.values()
        ]
        for chosen in product(*choices):
            each = dict(zip(values, chosen, strict=True))
            yield {
                k: DOUBLE_BRACES.fill(v.removesuffix("\n"), each) if isinstance(v, str) else v
                for k, v in each.items()
            }
