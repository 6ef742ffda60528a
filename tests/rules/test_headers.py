"""Rules on headers, their keys and their limits."""

import re

import pytest

from tests.support.rules import expect, header, messages, problems


def test_a_header_without_its_opening_rule():
    expect(
        "invalid-header", "«model»: a/b\n---\nHi.", "a.prompt", after="---\nmodel: a/b\n---\nHi."
    )
    expect(
        "invalid-header",
        "«--\r\nname»: a\r\n---\r\nHi.",
        "a/SKILL.md",
        after="---\r\nname: a\r\n---\r\nHi.",
    )
    expect("invalid-header", "Note: be brief\n---\nHi.")


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("a.prompt", header("description: 👋\nconfig:\n  «temprature»: 1"), "temperature"),
        ("a.prompty", header("inputs:\n  - name: a\n    «defualt»: b"), "default"),
        ("a.mdc", header("«always_apply»: true"), "alwaysApply"),
        (".claude/commands/a.md", header('model: opus\n"«allowedTools»": Read'), "allowed-tools"),
        ("a.prompt.yml", messages("Hi", "«testdata»: []"), "testData"),
    ],
)
def test_a_misspelt_key_is_respelt(name, text, key):
    expect("misspelt-key", text, name, after=re.sub("«.*»", key, text))


@pytest.mark.parametrize(
    ("name", "yaml"),
    [
        ("a.prompt.md", "mode: agent\ndescription: A"),
        ("a.prompt", "config:\n  max_output_tokens: 5"),
        ("a.md", "inputs: [a]"),
        ("a.prompty", "inputs:\n  names: {type: string}"),
    ],
)
def test_other_keys_are_left_alone(name, yaml):
    expect("misspelt-key", header(yaml), name)


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("pdf-tools/SKILL.md", header("name: «PDF Tools»\ndescription: A"), "pdf-tools"),
        ("pdf/SKILL.md", header("name: '«docs»'\ndescription: A"), "pdf"),
        ("pdf/SKILL.md", header("«name»: pdf"), None),
        ("pdf/SKILL.md", header("name: pdf\n«description»: " + "é" * 1025), None),
        ("pdf/SKILL.md", "«# PDF»\nRead it.", None),
        ("SKILL.md", header("name: pdf\ndescription: " + "é" * 1024), None),
        ("a.mdc", header("globs: **/*\nalwaysApply: «yes»"), "true"),
        ("a.prompt", header("config:\n  «topP: 1.5»"), None),
        ("a.prompt", header("model: claude-haiku-4-5\nconfig:\n  «temperature: 1.5»"), None),
        ("a.prompt", header("model: gpt-4o\nconfig:\n  temperature: 1.5"), None),
        ("a.prompt", header("output:\n  format: «jsno»"), "json"),
        ("a.prompt.yml", messages("Hi", "modelParameters: {«top_p»: 1}"), "topP"),
        ("a.prompt.md", "«````prompt»\n" + header("mode: ask") + "````", None),
        ("a.agent.md", "«Hello.»\n" + "word " * 6000, None),
    ],
    ids=range(14),
)
def test_format_limits(name, text, meant):
    expect("format-limit", text, name, after=meant and re.sub("«.*»", meant, text))


def test_too_long_for_the_model_that_is_chosen():
    long = "word " * 10_000
    expect("too-long-for-model", header("model: «gpt-4»", long), "a.prompt")
    expect(
        "too-long-for-model", header("model: «gpt-4»", long[:35_000]), "a.prompt", severity="info"
    )
    expect(
        "too-long-for-model", header("model: gpt-4", f"{{{{#if a}}}}{long}{{{{/if}}}}"), "a.prompt"
    )
    expect(
        "too-long-for-model",
        header("model: gpt-4o\nconfig:\n  «maxOutputTokens: 90000»"),
        "a.prompt",
    )
    expect("too-long-for-model", long)
    assert problems("too-long-for-model", long, "a.md", model="local")
