"""The JSON that a prompt asks for, and how an example departs from it."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from promptassay.checks.constraints import CONSTRAINTS
from promptassay.checks.derived import formats
from promptassay.checks.derived.demand import Demand
from promptassay.checks.derived.grammar import HOLE, NEGATION, pattern
from promptassay.checks.derived.overrides import is_overridden
from promptassay.checks.derived.sentence import Sentence
from promptassay.checks.derived.stated import Stated
from promptassay.checks.examples.passages import Example
from promptassay.checks.examples.schema import Shape, declared, departure, sketched
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt
from promptassay.text.spans import Span

_STRING = lazy(r'"(?:[^"\\\n]|\\.)*+"')
_SKETCH = pattern(
    rf"""\.\.\.|…|//|/\*|\#|[<|${HOLE}]|\{{[{{%]|\?:|\d ?- ?\d|\bor\b|true/false
        |[:\[] ?\[?[A-Z_]{{2}}
        |(?i:\b(?:str|string|int|integer|float|number|bool|boolean|array|object|list|date|any
          |enum)\b)
        |\[[A-Za-z][\w ]*\]|\{{\w+\}}|: ?[A-Z]\b|: ?\("""
)
_LOOKS_LIKE_JSON = lazy(r"""\{\s*(?:["']|\w+\s*:)|\[\s*["'{]""")
_NAMES_KEYS = pattern(
    r"""\b(?:with|has|have|having|containing|contains?|include|use|using)
        (?: (?:exactly|only|just|the|these|following|two|three|four|five))*
        \ (?:keys|fields|properties)\b:? ?|^(?:the )?(?:keys|fields)(?: are:?|:) ?"""
)
_LAYOUT = pattern(
    r"""\b(?:(?:output|response|json) (?:format|schema|structure)
        |(?:following|this)(?: exact)?(?: json)? (?:format|schema|structure|shape))[:*]*$"""
)
_KEY = lazy(r"[\"'`]?([A-Za-z_][\w-]*)[\"'`]?(?:$|:| [-–—(])")


class Keys(NamedTuple):
    known: list[str]
    required: list[str]
    source: str
    """Where they are stated, to be quoted."""


class JsonShape:
    def __init__(self, said: Stated) -> None:
        self._said, self._header = said, said.reading.prompt.header
        asking = [
            demand
            for demand in said.demands((formats.KIND,))
            if demand.type == "format"
            and demand.value == (formats.JSON,)
            and not demand.conditional
            and said.is_about_reply(demand)
        ]
        self._demand = asking[0] if asking else None
        self.requests = [demand.sentence.span for demand in asking]
        self.is_asked = bool(asking or self._header.json_output)
        self._specimen: Keys | None = None
        self._skeleton = Shape()
        self._layouts_shown = 0

    @cached_property
    def layouts(self) -> list[Span]:
        """The sentences that a specimen of the reply may follow."""
        if not self.is_asked or self._said.instructs_agent:
            return self.requests
        naming = self._said.reading.mentioning(("format", "schema", "structure", "shape"), None)
        return sorted({*self.requests, *(s.span for s in naming if _LAYOUT.search(s.masked))})

    def fault(self, example: Example, rules: Sequence[Demand]) -> str | None:
        """Give the examples in order: a specimen of the format states the keys of later ones."""
        text = example.text
        looks_like_json = _LOOKS_LIKE_JSON.match(text)
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            if _SKETCH.search(_STRING.sub('""', text)):
                self._note_specimen(example, re.findall(r'"([\w-]+)"\s*:', text))
                return None
            if looks_like_json and self._is_of_reply(example):
                return f"This example is not valid JSON: {_explained(text, error)}."
            prose = example.is_reply and not example.may_be_input and text[0] not in "{[("
            if prose and self._is_always_json:
                return f"This example is not JSON, against {self._request}"
            return None
        entry = data[0] if isinstance(data, list) and data else data
        if not isinstance(entry, dict):
            return None
        if not (
            self._is_of_reply(example) or (entry and entry.keys() == self._declared.keys.keys())
        ):
            return None
        if self._follows_layout(example):
            self._specimen, self._skeleton = None, Shape()
        fault = self._shape_fault(example, data, entry) or self._value_fault(entry, rules)
        self._note_specimen(example, list(entry))
        return fault

    def _shape_fault(self, example: Example, data: Any, entry: dict[str, Any]) -> str | None:
        shape = self._declared.items if self._declared.type == "array" else self._declared
        entries = data if isinstance(data, list) else [data]
        if shape and shape.keys:
            # One that shares no key may be an input, unless it is called a reply.
            called = example.is_reply and not example.may_be_input and "error" not in entry
            if not (called or entry.keys() & shape.keys or len(shape.keys) + len(entry) <= 2):
                return None
            source = "the declared output."
        elif fault := self._key_fault(entry):
            return fault
        else:
            shape, source = self._skeleton, "the format shown above."
        found = departure(Shape(items=shape), entries)
        return found and f"This example {found} {source}"

    def _follows_layout(self, example: Example) -> bool:
        return any(span.start < example.span.start < span.end + 10 for span in self.layouts[:20])

    def _is_of_reply(self, example: Example) -> bool:
        """A bare “Example:” far from the request for JSON may show anything."""
        near = any(0 <= example.span.start - request.start < 1200 for request in self.requests[:20])
        called = self._header.json_output and example.is_reply and not example.may_be_input
        return near or bool(called) or not self._said.instructs_agent

    def _note_specimen(self, example: Example, keys: list[str]) -> None:
        if not keys or not self._follows_layout(example):
            return
        self._specimen, self._skeleton = None, Shape()
        self._layouts_shown += 1
        if self._layouts_shown == 1:  # several describe alternatives
            self._skeleton = Shape(keys=sketched(example.text), is_open=True)
            if "..." not in _STRING.sub("", example.text):
                self._specimen = Keys(keys, [], "the format shown above.")

    @cached_property
    def _is_always_json(self) -> bool:
        demand = self._demand
        return not demand or (self._said.binds(demand) and not is_overridden(self._said, demand))

    @property
    def _request(self) -> str:
        return self._quote(self._demand.sentence) if self._demand else "the declared output."

    def _quote(self, sentence: Sentence) -> str:
        return f"“{excerpt(self._said.reading.prompt.say(sentence.span), 70)}”"

    def _key_fault(self, entry: dict[str, Any]) -> str | None:
        keys = self._keys or self._specimen
        # One that shares no key may be a wrapper, an error or an input.
        if not keys or (not entry.keys() & set(keys.known) and len(keys.known) + len(entry) > 2):
            return None
        if unknown := [key for key in entry if key not in keys.known]:
            return f"This example has the key `{unknown[0]}`, which is not in {keys.source}"
        missing = [key for key in keys.required if key not in entry]
        return f"This example lacks the key `{missing[0]}` of {keys.source}" if missing else None

    def _value_fault(self, entry: dict[str, Any], rules: Sequence[Demand]) -> str | None:
        for key, value in entry.items():
            if (
                not isinstance(value, str)
                or not value
                or re.search(rf"[|<\[/{HOLE}]|\.\.\.| or |^string$", value)
            ):
                continue
            for rule in rules:
                named = rule.name.removesuffix(" field") == key.lower()
                limit = (
                    (rule.value[0], 0, rule.value[2])
                    if rule.type in ("length", "uses")
                    else rule.value
                )
                applies = named or (rule.type == "uses" and not rule.name)
                if applies and (reason := CONSTRAINTS[rule.type][0](limit, value)):
                    reason = f"is “{value}”" if rule.type in ("one-of", "case") else reason
                    return f"This example's `{key}` {reason}, against {self._quote(rule.sentence)}"
        return None

    @cached_property
    def _declared(self) -> Shape:
        return declared(self._header.output_schema)

    @cached_property
    def _keys(self) -> Keys | None:
        naming = self._said.reading.mentioning(("keys", "fields", "properties"), None)
        lists = [(s, keys) for s in naming if (keys := self._listed(s))]
        if len(lists) != 1:  # several describe nested objects
            return None
        sentence, keys = lists[0]
        optional = re.search(
            r"optional|omit|if (?:present|any|available)", self._said.reading.orders
        )
        return Keys(keys, [] if optional else keys, self._quote(sentence))

    def _listed(self, sentence: Sentence) -> list[str]:
        intro = _NAMES_KEYS.search(sentence.masked)
        if not intro or NEGATION.search(sentence.masked, 0, intro.start()):
            return []
        if rest := re.sub(r" ?\([^()]*\)", "", sentence.text[intro.end() :]).rstrip(".:"):
            entries = re.split(r",? and |, ", rest)
        else:
            entries = [entry for entry, _ in self._said.reading.entries_below(sentence)]
        keys = [key[1] for entry in entries if (key := _KEY.match(entry))]
        return keys if len(keys) == len(entries) else []


def _explained(text: str, error: Exception) -> str:
    if re.search(r",\s*[}\]]", _STRING.sub('""', text)):
        return "a comma stands before a closing bracket"
    if re.search(r"[{,]\s*(?:'|\w+\s*:)", _STRING.sub('""', text)):
        return "keys and strings need double quotes"
    return str(getattr(error, "msg", "it is nested too deeply")).lower()
