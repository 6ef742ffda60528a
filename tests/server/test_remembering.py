"""What is remembered between keystrokes never changes a result."""

import random
import re

import pytest

from promptassay.config import Config
from promptassay.text import stretches
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.texts import ROOT

LINES = [
    "",
    "# Rules",
    "## Examples",
    "Example:",
    "Example output: refunds",
    "Answer with one of: billing, shipping.",
    "- Keep your reply under 50 words. Write at least 200 words.",
    "- Never promise a delivery date 🚚.",
    "Max retries: 3",
    "Allow at least 5 retries, and",
    "reply in French.",
    "Reply in JSON. Never reply in JSON.",
    "> Reply in German.",
    "```json",
    "```",
    "usre:",
    "user:",
    "Summarise {{ mesasge }}, which is the message.",
    "{% if a %}",
    "{% endif %}",
]


def typed(seed):
    """A text, and then the same after each of some small edits."""
    chance = random.Random(seed)
    text = chance.choice(["\n", "\r\n"]).join(chance.choices(LINES, k=40))
    for _ in range(8):
        yield text
        at = chance.randrange(len(text))
        new = chance.choice(["x", "\n", "`", "", f"\n{chance.choice(LINES)}\n"])
        text = text[:at] + new + text[at + chance.choice([0, 1, 9]) :]


@pytest.fixture
def cut_every(monkeypatch):
    def cut(length):
        monkeypatch.setattr(stretches, "_LENGTH", length)
        stretches._stretches.cache_clear()

    yield cut
    stretches._stretches.cache_clear()


@pytest.mark.parametrize("source", [r"\n#+ (\w+)", r"(?m)^user:", r"\d+(?=\r?\n)", r"(?<!\w)Re\w+"])
def test_matches_are_those_of_the_whole_text(cut_every, source):
    cut_every(50)
    pattern = re.compile(source)
    for text in (text for seed in range(10) for text in typed(seed)):
        found = [match.regs for match in stretches.line_matches(pattern, text)]
        assert found == [match.regs for match in pattern.finditer(text)]


@pytest.mark.parametrize("name", ["a.prompty", "AGENTS.md"])
def test_findings_while_typing_are_those_of_the_text_in_one_piece(cut_every, name):
    def findings(text):
        workspace = Workspace(Config(ROOT), {ROOT / name: text})
        return check(workspace, workspace.subject(ROOT / name))

    texts = [text for seed in range(8) for text in typed(seed)]
    cut_every(10**9)
    expected = [findings(text) for text in texts]
    assert len({problem.code for found in expected for _, problem in found}) >= 3
    cut_every(70)
    assert [findings(text) for text in texts] == expected


def test_cases_that_are_kept_while_typing_are_those_that_would_be_read():
    chance, path, kept = random.Random(1), ROOT / "a.prompty", 0
    tables = ["a,expected\n1,x\n", "A,b\n1,y\n", "input,expected\nhi,x\n"]
    parts = [
        "Be kind. ",
        "{{ a }}",
        "{{ b }}",
        "{{ expected }}",
        "{% if a > 1 %}x{% endif %}",
        "{{",
    ]
    files = {path: "Hi", ROOT / "a.tests.csv": tables[0]}
    subject = Workspace(Config(ROOT), files).subject(path)
    for _ in range(300):
        head = chance.choices(["", "---\ninputs: {b: 2}\n---\n"], [9, 1])[0]
        files = files | {path: head + "".join(chance.choices(parts, [9, 9, 1, 1, 1, 1], k=3))}
        if chance.random() < 0.2:
            files[ROOT / "a.tests.csv"] = chance.choice(tables)
        workspace = Workspace(Config(ROOT), files)
        earlier, subject = subject, workspace.reread(subject)
        assert subject.suite == workspace.subject(path).suite
        kept += subject.suite is earlier.suite
    assert kept > 10
