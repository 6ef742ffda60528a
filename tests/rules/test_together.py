"""All rules at once, on any text and on real files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptassay.config import Config
from promptassay.rules import RULES
from promptassay.rules.rule import MAX_HITS, Context
from promptassay.text.spans import apply
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.cli import run
from tests.support.corpus import stage
from tests.support.rules import REPOSITORY, inputs, workspace
from tests.support.texts import ROOT


def test_check_applies_only_the_safe_fixes(work):
    text = inputs("tags: string[]", "Li\u200bst {{tgas}}.").replace("\n", "\r\n")
    (path := work / "a.prompt").write_bytes(text.encode())
    assert "Fixed 2" in run("check", "--fix", path).out
    mended = inputs("tags(array): string", "List {{tgas}}.").replace("\n", "\r\n")
    assert path.read_bytes().decode() == mended


def hits(text, name, files=None):
    place = workspace({**(files or {}), name: text})
    subject = place.subject(ROOT / name)
    context = Context(subject.prompt, subject.suite, place.files, place.config)
    return (hit for rule in RULES.values() for hit in rule.check(context))


PIECES = [
    *"\n|\n|\n\n|\r\n|\r| |  |👋|\ufeff|\u200b|\ufe0f|\xa0|\x0c|---\n|- |: |'|\"|`|```|```js\n|{|}|{{|}}".split(
        "|"
    ),
    *"<doc>|</doc>|</dco>|{{name}}|{{nmae}}|{{ name }}|{name}|{{#if a}}|{{/if}}|{{jsno a}}".split(
        "|"
    ),
    *"{% if a %}|{% endif %}|TODO: a|[INSERT X]|$ARGUMENT|${inptu:a}|sytem:|`src/mian.py`".split(
        "|"
    ),
    *"Never promise a delivery date. |string[]|strng|name|type: |[a]|(aray)|required: ".split("|"),
]
FRAMES = [
    ("a.md", "%s"),
    ("a.j2", "%s"),
    ("AGENTS.md", "%s"),
    ("a/SKILL.md", "---\nname: %s\n---\n%s"),
    ("a.mdc", "---\nalwaysApply: %s\n---\n%s"),
    ("a.prompt.md", "---\nagent: ask\n---\n%s"),
    ("a.prompt", "---\ninput:\n  schema:\n    name: string\n    b%s: %s\n---\n%s"),
    ("a.prompty", "---\ninputs:\n  - name: name\n    kind: %s\n---\n%s"),
    ("a.prompt.yml", "messages:\n  - role: user\n    content: |\n      %s\njsonSchema: %s"),
    ("promptfooconfig.yaml", "prompts:\n  - '%s'\n  - \"%s\"\nproviders: %s"),
]


@pytest.mark.parametrize(("name", "frame"), FRAMES)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=3, max_size=3)
)
def test_no_rule_raises_and_every_span_and_fix_is_valid(name, frame, parts):
    text = frame % tuple(parts[: frame.count("%s")])
    for hit in hits(text, name, REPOSITORY):
        edits = hit.fix.edits if hit.fix else ()
        for span in (hit.span, *(edit.span for edit in edits)):
            assert 0 <= span.start <= span.end <= len(text)
        assert not edits or apply(text, edits) != text


@pytest.mark.parametrize(
    "piece",
    [
        " ",
        "a",
        "`a` ",
        "```\n",
        "<a ",
        "<doc>\n",
        "[your ",
        "](a",
        "sk-",
        "key=",
        "TODO ",
        "a\u200b",
        "a/",
    ],
)
def test_a_long_repetitive_text_is_checked(piece):
    text = "TODO: go on.\n" + piece * (220_000 // len(piece)) + "."
    found = [hit.span.of(text) for hit in hits(text, "AGENTS.md", REPOSITORY)]
    assert len(found) <= 2 * MAX_HITS
    assert "TODO" in found


def test_real_files_have_only_these_defects(shared, tmp_path):
    """Each was read in its context and labelled a real defect by a model."""
    found = set()
    for staged in stage(tmp_path.resolve()).values():
        place = Workspace(Config(staged.root))
        if staged.format != "companion" and place.is_checked(staged.path):
            found |= {
                (staged.path.name, problem.code)
                for _, problem in check(place, place.subject(staged.path))
                if problem.severity != "info"
            }
    assert found == {
        ("10-kitchen-sink.prompt", "invalid-header"),
        ("10-kitchen-sink.prompt", "invalid-template"),
        ("SKILL.md", "format-limit"),
        ("product.prompty", "example-breaks-format"),
        ("ai-slop.prompt.yml", "format-limit"),
        ("bug-review.prompt.yml", "format-limit"),
        ("coherence.prompty", "unused-variable"),
        ("error-invalid-yaml.prompt", "invalid-header"),
        ("error-unclosed-block.prompt", "invalid-template"),
        ("error-unclosed-block.prompt", "undefined-variable"),
        ("features.prompt", "invalid-schema"),
        ("prompt-quality-eval.prompt.yml", "format-limit"),
        ("react19-auditor.agent.md", "unclosed-fence"),
        ("warning-undefined-variable.prompt", "undefined-variable"),
        ("well-formed.prompt.yml", "format-limit"),
    }
