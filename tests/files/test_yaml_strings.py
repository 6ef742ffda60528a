"""Prompt text inside YAML strings: its places in the file, and edits to it."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from promptassay.prompt.editing import with_template, written
from promptassay.text.spans import Edit, Span, apply
from tests.support.texts import prompt

words = st.sampled_from(
    ["a", "it's", '"q"', "x: y", "#", "é🚚", "\\", "{{v}}", "-", " ", " ", "\n", "\n\n", "\n  "]
)
values = st.lists(words, min_size=1, max_size=14).map("".join).filter(str.strip)


def document(value, style, width, line_end):
    """A prompt file whose middle message is `value`, as a YAML library would write it."""

    class Dumper(yaml.SafeDumper):
        def represent_str(self, text):
            return self.represent_scalar(
                "tag:yaml.org,2002:str", text, style if text == value else None
            )

    Dumper.add_representer(str, Dumper.represent_str)
    data = {
        "messages": [
            {"role": r, "content": c}
            for r, c in (("system", "Top"), ("user", value), ("user", "End"))
        ]
    }
    text = yaml.dump(data, Dumper=Dumper, width=width, allow_unicode=width > 20, sort_keys=False)
    return f"# 🚚\n{text}model: m # kept\n".replace("\n", line_end)


documents = st.builds(
    document,
    values,
    st.sampled_from([None, "'", '"', "|", ">"]),
    st.sampled_from([20, 80]),
    st.sampled_from(["\n", "\r\n"]),
)


@given(documents)
def test_spans_inside_yaml_strings_lead_back_to_the_file(text):
    parsed = prompt(text, "a.prompt.yml")
    scalar = parsed.scalars[1]
    assert len(parsed.unmarked) == len(text)
    assert parsed.say(scalar.span) == scalar.value.strip()
    assert [parsed.say(tag.span) for tag in parsed.tags] == ["{{v}}"] * scalar.value.count("{{v}}")


@given(documents, st.lists(words, max_size=5).map("".join), st.data())
def test_an_edit_inside_a_yaml_string_changes_that_string_alone(text, new, data):
    parsed = prompt(text, "a.prompt.yml")
    scalar = parsed.scalars[1]
    ends = st.integers(0, len(scalar.value))
    change = Edit(Span(*sorted([data.draw(ends), data.draw(ends)])), new)
    edits = scalar.edits(text, [change])
    expected = yaml.safe_load(text)
    expected["messages"][1]["content"] = apply(scalar.value, [change])
    assert yaml.safe_load(apply(text, edits)) == expected
    assert all(scalar.node.span.contains(edit.span) for edit in edits)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("|\n    Sort it.\n    Now.", "|\n    Sort it.\n\n    Say: it's so.\n    Now."),
        (">\n    Sort it.\n    Now.", ">\n    Sort it.\n\n\n    Say: it's so.\n    Now."),
        ('"Sort it. Now."', '"Sort it.\\n\\nSay: it\'s so. Now."'),
        ("'Sort it. Now.'", "'Sort it.\n\n\n    Say: it''s so. Now.'"),
        ("Sort it. Now.", "|-\n    Sort it.\n\n    Say: it's so. Now."),
    ],
)
def test_a_string_keeps_its_style_where_it_can(before, after):
    text = f"messages:\n- role: user\n  content: {before}\nmodel: m\n"
    parsed = prompt(text, "a.prompt.yml")
    edits = written(parsed, [Edit.insert(parsed.find("it.")[0].end, "\n\nSay: it's so.")])
    assert apply(text, edits) == text.replace(before, after)


def test_a_draft_goes_back_into_its_messages():
    text = "messages:\n- role: system # the rules\n  content: 'Be kind.'\n- role: user\n  content: \"{{x}}\"\n"
    parsed = prompt(text, "a.prompt.yml")
    assert with_template(parsed, parsed.template.replace("kind", "brief")) == text.replace(
        "kind", "brief"
    )
