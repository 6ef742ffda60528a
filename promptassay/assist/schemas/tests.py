"""The schema of a tests file."""

from typing import Any, get_args

from promptassay.prompt.cases.assertions import NOT_RUN, TYPES
from promptassay.prompt.cases.model import CONSUMERS, GENRES, GROUP, MEASURED, MODALITIES, Priority
from promptassay.protocol.comparison import SlotRole

Schema = dict[str, Any]

_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_AMOUNT: Schema = {"type": "number", "minimum": 0}
_FILE: Schema = {"type": "string", "pattern": "^file://"}
# promptfoo's keys that are let be, or that keep a case from being run.
_FOREIGN = {
    "suite": "$schema assertionTemplates prompts providers scenarios",
    "case": "$ref assertScoringFunction provider providerOutput",
    "assertion": "$ref config contextTransform metric provider rubricPrompt transform",
    "options": "postprocess provider rubricPrompt storeOutputAs transform transformVars",
}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _table(kind: str, **keys: tuple[str, Schema]) -> Schema:
    """Only these keys, each with its meaning. A last `_` keeps one from being Python's keyword."""
    own = {key.rstrip("_"): {"description": said, **schema} for key, (said, schema) in keys.items()}
    foreign: Schema = {key: {} for key in _FOREIGN[kind].split()}
    return {"type": "object", "properties": own | foreign, "additionalProperties": False}


def _assertion() -> Schema:
    types = [prefix + kind for prefix in ("", "not-") for kind in (*TYPES, *NOT_RUN)]
    needs_value = [t for t in types if t.removeprefix("not-") in TYPES]
    needs_value = [t for t in needs_value if not t.endswith(("-json", GROUP, *MEASURED))]

    def requires(key: str, kinds: list[str]) -> Schema:
        of_kind = {"required": ["type"], "properties": {"type": {"enum": kinds}}}
        return {"if": of_kind, "then": {"required": [key]}}

    return _table(
        "assertion",
        type=("The check. `not-` before it inverts it.", {"enum": types}),
        value=("What the check looks for. A text may use the case's `{{variables}}`.", {}),
        threshold=(
            "The least score that passes, or the most edits, dollars or milliseconds.",
            _AMOUNT,
        ),
        weight=("Its share of the case's score. At 0 it never fails the case.", _AMOUNT),
        assert_=(f"The members of an `{GROUP}`.", {"type": "array", "items": _ref("assertion")}),
    ) | {
        "anyOf": [{"required": ["type"]}, {"required": ["$ref"]}],
        "allOf": [
            requires("value", needs_value),
            requires("assert", [GROUP]),
            requires("threshold", list(MEASURED)),
        ],
    }


def _case() -> Schema:
    switch = {"type": "boolean"}
    options = _table(
        "options",
        prefix=("Text to send before the prompt.", _TEXT),
        suffix=("Text to send after the prompt.", _TEXT),
        disableDefaultAsserts=("Leaves out the assertions of `defaultTest`.", switch),
        disableVarExpansion=("In promptfoo, keeps a list from making a case of each item.", switch),
    )
    return _table(
        "case",
        description=("The case's name.", _TEXT),
        vars=("A value for each of the prompt's variables.", {"type": ["object", "null"]}),
        expected=("The whole reply, as text or as JSON data.", {}),
        assert_=("Checks on the reply.", {"type": ["array", "null"], "items": _ref("assertion")}),
        threshold=("If set, the case passes by this weighted share of its checks.", _AMOUNT),
        turns=("What the user says after each reply.", {"type": "array", "items": _TEXT}),
        options=("How the case is run.", options),
        metadata=("Anything else. It is not read.", {}),
    )


def tests_schema() -> Schema:
    case, priorities = _case(), get_args(Priority)
    weighted = {
        "type": "object",
        "properties": dict.fromkeys(priorities, _TEXT),
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    slot = {
        "type": "object",
        "properties": {"prompt": _TEXT, "model": _TEXT, "role": {"enum": list(get_args(SlotRole))}},
        "additionalProperties": False,
    }
    suite = _table(
        "suite",
        description=("What these tests are for.", _TEXT),
        genre=("Adds the criteria of a kind of prompt.", {"enum": list(GENRES)}),
        criteria=(
            f"What the judge holds every reply to: a text, or one under {', '.join(priorities)}.",
            {"type": ["array", "null"], "items": {"anyOf": [_TEXT, weighted]}},
        ),
        modality=(
            "For `image` or `video`, the prompt's text is judged.",
            {"enum": list(MODALITIES)},
        ),
        consumer=("Who reads the reply.", {"enum": list(CONSUMERS)}),
        lengthBudget=("The length in words that ranks best.", _AMOUNT),
        compare=(
            "What `compare` compares with.",
            {"type": "array", "items": {"anyOf": [_TEXT, slot]}},
        ),
        defaultTest=("What every case gets.", {"anyOf": [_ref("case"), _FILE]}),
        tests=("The cases.", {"anyOf": [_ref("cases"), _FILE, {"type": "null"}]}),
    ) | {"patternProperties": {"^x-": {"description": "A place for YAML anchors."}}}
    # Without `vars`, a case is written like a table's row, and any other key is a variable.
    in_a_row = ("description", "expected", "assert", "turns")
    row = {"type": "object", "properties": {key: case["properties"][key] for key in in_a_row}}
    entry = {"if": {"required": ["vars"]}, "then": _ref("case"), "else": row}
    return {
        "title": "promptassay tests",
        "if": {"type": "array"},
        "then": _ref("cases"),
        "else": suite,
        "definitions": {
            "cases": {
                "type": "array",
                "items": {"if": {"type": "string"}, "then": _FILE, "else": entry},
            },
            "case": case,
            "assertion": _assertion(),
        },
    }
