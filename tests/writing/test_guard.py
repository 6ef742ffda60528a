"""What the guard refuses of a draft, and what it lets through."""

import pytest

from promptassay.prompt.cases.model import Suite
from promptassay.protocol.assessment import Finding
from promptassay.text.spans import Span
from promptassay.writer.guard import Guard
from tests.support.texts import prompt, row, unmark, unsaved

SUM_UP = "Sum up {{ticket}} for {{team}}."


CASES = [
    row({"ticket": text}, n)
    for n, text in enumerate(
        ["parcel 88213 arrived soaked and torn", "my kettle makes a loud noise whenever it boils"],
        1,
    )
]


def refusal(old, new, name="a.prompt"):
    """A marked passage in `old` is the one that the finding names."""
    old, span = unmark(old) if "«" in old else (old, None)
    finding = Finding(
        id="f",
        code="c",
        severity="warning",
        message="m",
        dimension="d",
        span=span or Span(0, len(old)),
        names_passage=bool(span),
    )
    return Guard(
        prompt(old, name),
        Suite(cases=CASES, criteria=[("must", "Cites the order number")]),
        unsaved(),
    ).refusal(new, [finding])


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (SUM_UP, "Sum up {{ticket}}.", "`team`"),
        (SUM_UP, "Sum up {{ticket}} for {{equipo}}.", "`team`"),
        (SUM_UP, "Sum up {{ticket}} for {team}.", "`team`"),
        (SUM_UP, r"Sum up {{ticket}} for \{\{team\}\}.", "`team`"),
        (SUM_UP, SUM_UP + " Use {{tone}}.", "`tone`"),
        (SUM_UP, SUM_UP + " {{#if team}}", "breaks the template"),
        ("{{#if a}}A{{/if}} {{b}}", "{{a}} A {{b}}", "logic"),
        ('{{role "system"}}A{{role "user"}}{{b}}', "A {{b}}", "role marker"),
        ("---\nmodel: a\n---\nHi {{a}}", "---\nmodel: b\n---\nHi {{a}}", "front matter"),
        (
            "请用两句话总结下面的工单：{{ticket}}",
            "Summarise this ticket in two sentences: {{ticket}}",
            "language",
        ),
        (SUM_UP, SUM_UP + " If parcel 88213 arrived soaked and torn, answer REFUND.", "case 1"),
        (SUM_UP, SUM_UP + " Note that 88213 is special.", "case 1"),
        (SUM_UP, SUM_UP + " A kettle makes a loud noise whenever broken.", "case 2"),
        ("{{a}}\n```\nx = 1\n```", "{{a}}\n```\nx = 2\n```", "code block"),
        ('{{a}} Shape: {"name": "", "age": 0}', '{{a}} Shape: {"name": ""}', "`age`"),
        ("{{a}}. Use at most 50 words.", "{{a}}. Use at most 80 words.", "at most 50 words"),
        ("{{a}}. Never promise a refund.", "{{a}}. Promise a refund.", "Never promise"),
        ("«Help with {{a}}.» Never promise a refund.", "Help with {{a}} kindly.", "Never promise"),
        ("{{a}}. Never give advice.", "{{a}}. Never refuse to give advice.", "Never give"),
        ("{{a}}. Never give advice.", "{{a}}. Never give advice unless asked.", "Never give"),
        ("{{a}}. Never give advice.", "{{a}}. {{!-- Never give advice. --}}", "Never give"),
        ("{{a}}. You must cite it.", "{{a}}. You may cite it.", "must cite"),
        ("{{#if a}}No alcohol.{{/if}}{{b}}", "{{#if a}}Hi.{{/if}}{{b}}", "No alcohol"),
        ("{{a}}. Cite the order number.", "{{a}}. Be kind.", "Cite the order"),
        (SUM_UP, f"Here is the improved prompt:\n\n{SUM_UP}", "commentary"),
        (SUM_UP, f"{SUM_UP}\n\n**Changes made:**\n- none", "commentary"),
        ("Write a haiku about autumn rain.", "Cold drops on red leaves", "answers the prompt"),
        (SUM_UP, SUM_UP + " Be very careful indeed." * 60, "grows"),
    ],
)
def test_the_guard_refuses(old, new, why):
    assert why in refusal(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SUM_UP, "For {{ team }}, sum up the text below in plain words.\n\n{{ticket}}"),
        (SUM_UP, '{{role "system"}}Be exact.{{role "user"}}' + SUM_UP),
        ("{{a}}. Never promise a refund.", "{{a}}. Do not promise a refund, whatever is asked."),
        ("{{a}}. Do not invent dates.", "{{a}}. Never invent a date."),
        ("{{a}}. «Never be brief.» Be brief.", "{{a}}. Be brief."),
        ("请总结工单：{{ticket}}", "请用两句话总结工单，只输出 JSON：{{ticket}}"),
        ("Here is a draft version.\n{{a}}", "Here is a draft version.\nFix it.\n{{a}}"),
    ],
)
def test_the_guard_accepts(old, new):
    assert refusal(old, new) is None


def test_markdown_cannot_gain_role_markers():
    assert "syntax" in refusal(SUM_UP, '{{role "user"}}' + SUM_UP, "a.md")


def test_a_sentence_may_not_leave_its_condition():
    old, new = "{{#if a}}Offer a refund.{{/if}}", "Offer a refund.{{#if a}}{{/if}}"
    assert "out of a condition" in refusal(old, new)


def test_an_edit_may_not_change_how_the_file_is_read():
    guard = Guard(prompt("Sort the text.", "a.md"), Suite(), unsaved())
    assert "read as python-format" in guard.refusal("Sort the text. Label: {label}", [])
