"""Rules on templates and their variables."""

import re

import pytest

from tests.support.rules import expect, header, inputs, messages


@pytest.mark.parametrize(
    ("name", "text", "meant", "severity"),
    [
        ("a.prompt.yml", messages('"👋 \\"«{{ name }}»\\""'), "{{name}}", "error"),
        ("a.prompt.yml", messages("Use ${{ secrets }} and {{name}}"), None, None),
        ("a.prompt.yml", messages("Hi «{% if a %}»"), None, "error"),
        ("a.prompt", "Hi «{% if a %}»", None, "error"),
        ("a.prompt", "«{{#if a == 1}}»a{{/if}}", None, "error"),
        ("a.prompt", "{{«jsno» a}} {{list a}}", "json", "warning"),
        ("a.prompt", "{{#if a}}a{{«esle»}}b{{/if}}", "else", "warning"),
        ("a.prompt", inputs("name: string", "Hi «{name}»."), "{{name}}", "warning"),
        ("a.j2", "Hi «{ name }}».", "{{ name }}", "warning"),
        ("a.j2", "{{ a | «uper» }} {{ a | slugify }}", "upper", "warning"),
        ("a.j2", 'Reply as {"a": {b}} to {{ c }}.', None, None),
        ("a.prompty", "«sytem»:\nBe kind.\nUse:\nuser:\nHi", "system", "warning"),
        ("a.prompt.md", header("agent: ask", "Open `«${input:file»` now."), None, "warning"),
        ("AGENTS.md", "Write {{ a }} and {% if b %}.", None, None),
    ],
)
def test_templates(name, text, meant, severity):
    after = meant and re.sub("«.*»", meant, text)
    expect("invalid-template", text, name, after=after, severity=severity)


def test_a_missing_prompt_of_a_config():
    config, files = "prompts:\n  - Hi\n  - «file://relpy.txt»\n", {"reply.txt": "Hello"}
    after = "prompts:\n  - Hi\n  - file://reply.txt\n"
    expect("missing-file", config, "promptfooconfig.yaml", files=files, after=after)
    expect("missing-file", "prompts: [«file://b.txt»]", "promptfooconfig.yaml")


def test_undefined_variables():
    fields = "name: string\nuser:\n  email: string\nitems(array):\n  price: number"
    for body, meant, severity in [
        ("👋 {{«nmae»}}", "name", "error"),
        ("{{#if «vip»}}a{{/if}}", None, "warning"),
        ("{{user.«emial»}}", "email", "warning"),
        ("{{#each items}}{{«pirce»}} {{colour}}{{/each}}", "price", "warning"),
        ("{{#each items as |item|}}{{item.price}}{{/each}} {{items.length}}", None, None),
    ]:
        text = inputs(fields, body)
        after = meant and re.sub("«.*»", meant, text)
        expect("undefined-variable", text, "a.prompt", after=after, severity=severity)
    expect("undefined-variable", inputs("type: object", "{{a}}"), "a.prompt")
    expect(
        "undefined-variable",
        inputs("a: string", "«{{> p}}»"),
        "a.prompt",
        files={"_p.prompt": "{{b}}"},
        severity="warning",
    )


def test_unused_variables():
    before, after = inputs("a: string\n«tone»: string", "{{a}}"), inputs("a: string", "{{a}}")
    expect(
        "unused-variable",
        before.replace("\n", "\r\n"),
        "a.prompt",
        after=after.replace("\n", "\r\n"),
    )
    expect("unused-variable", inputs("name: string", "{{nmae}}"), "a.prompt")
    expect("unused-variable", inputs("name: string", "{{json this}}"), "a.prompt")
    bound = "inputs:\n  - name: unit\ntools:\n  - bindings: {u: {input: unit}}"
    expect("unused-variable", header(bound), "a.prompty")
    rows = "testData:\n  - {text: a, tone: b, expected: c}"
    expect("unused-variable", messages("«Sum up {{text}}»", rows), "a.prompt.yml", severity="info")


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("a.md", "👋 {{user_name}} {{«userName»}} {{user_name}}", "user_name"),
        ("a.j2", "{% for order in all %}{{ «ordr».id }}{% endfor %}", "order"),
        (".claude/commands/a.md", "Fix «$ARGUMENT».", "$ARGUMENTS"),
        (".claude/commands/a.md", "Fix $ARGUMENTS.\n```sh\nrun $ARGS\n```", None),
        ("a.prompt.md", header("agent: ask", "${«inptu:»file}"), "input:"),
        ("a.prompt.md", header("agent: ask", "${«selction»} ${files} ${PROJECT}"), "selection"),
        ("a.md", "{{item}} {{items}} {{text1}} {{text2}} {{reply_a}} {{reply_b}}", None),
        ("a.md", "{{date}} {{data}} {{context}} {{content}} {{min_words}} {{max_words}}", None),
    ],
)
def test_misspelt_variables(name, text, meant):
    expect("misspelt-variable", text, name, after=meant and re.sub("«.*»", meant, text))


def test_a_variable_is_compared_with_the_cases_and_the_text():
    tests = {"a.tests.csv": "message\nHello\n"}
    expect("misspelt-variable", "{{«mesage»}}", files=tests, after="{{message}}")
    expect(
        "misspelt-variable",
        "An animal: {{«aniaml»}}",
        severity="info",
        after="An animal: {{animal}}",
    )
