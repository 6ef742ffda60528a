"""Rules on Picoschema and JSON Schema."""

import pytest

from tests.support.rules import expect, header, inputs, messages


@pytest.mark.parametrize(
    ("field", "mended"),
    [
        ("a: «strng», 👋", "a: string, 👋"),
        ("a?: «int»", "a?: integer"),
        ("a(«aray», some): string", "a(array, some): string"),
        ("a(array):\n  b: «Boolean»", "a(array):\n  b: boolean"),
        ("a: «string the name»", None),
        ("«a(enum): low»", None),
        ("«a(array»: string", None),
        ("a: Recipe\nb(enum): [x, y]\n(*): any\nc?(object, more):\n  d: number", None),
        (
            "type: object\nproperties:\n  a: {type: «str»}",
            "type: object\nproperties:\n  a: {type: string}",
        ),
    ],
)
def test_picoschema(field, mended):
    expect("invalid-schema", inputs(field, ""), "a.prompt", after=mended and inputs(mended, ""))


def test_an_array_is_rewritten_safely():
    before, after = inputs("a?: «string[]», tags", ""), inputs("a?(array): string, tags", "")
    expect("invalid-schema", before, "a.prompt", after=after, safe=True)


def test_json_schema_in_a_string():
    schema = (
        '{"name": "👋", "schema": {\n    "properties": {"city": {}},\n    "required": ["«ctiy»"]}}'
    )
    text = messages("Hi", f"responseFormat: json_schema\njsonSchema: |\n  {schema}\n")
    expect(
        "invalid-schema",
        text,
        "a.prompt.yml",
        after=text.replace("«ctiy»", "city"),
        severity="warning",
    )


def test_json_schema_elsewhere():
    config = (
        "prompts: [Hi]\ntests:\n  - assert:\n      - type: is-json\n        value: {«required: a»}"
    )
    expect("invalid-schema", config, "promptfooconfig.yaml")
    form = "{type: json_schema, json_schema: {schema: {type: «objet»}}}"
    expect(
        "invalid-schema", header(f"model:\n  parameters:\n    response_format: {form}"), "a.prompty"
    )
    expect(
        "invalid-schema",
        header("outputs:\n  - {name: a, kind: «strin»}"),
        "a.prompty",
        severity="warning",
    )
