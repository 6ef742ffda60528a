"""Running a rule on a text. «» marks where a finding is expected, and a text without it stays quiet."""

import random
import string
import textwrap

from promptassay.config import Config, Flags
from promptassay.rules import RULES
from promptassay.text.spans import apply
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.texts import ROOT, unmark

REPOSITORY = {
    "src/main.py": "",
    "docs/setup.md": "",
    "tests/unit/test_main.py": "",
    ".gitignore": "src/local.py\n",
    "package.json": '{"scripts": {"build": "", "lint": ""}}',
    "web/package.json": '{"scripts": {"dev": ""}}',
    "Makefile": "test lint: deps\n\tpytest\n",
    "justfile": "deploy env:\n  echo\n",
}


def workspace(files, **flags):
    return Workspace(Config(ROOT, Flags(**flags)), {ROOT / n: text for n, text in files.items()})


def problems(rule, text, name, files=None, **flags):
    place = workspace({**(files or {}), name: text}, **flags)
    found = check(
        place, place.subject(place.prompts_of(ROOT / name)[0] if ".tests." in name else ROOT / name)
    )
    return [problem for _, problem in found if problem.code == rule]


def expect(rule, marked, name="a.md", *, after=None, severity=None, files=None, safe=False):
    if "«" not in marked:
        assert problems(rule, marked, name, files) == []
        return
    text, span = unmark(marked)
    [problem] = problems(rule, text, name, files)
    assert (problem.span.of(text), problem.span) == (span.of(text), span)
    assert problem.severity == (severity or RULES[rule].severity)
    if after is not None:
        assert (apply(text, problem.fix.edits), problem.fix.safe) == (after, safe)
        assert problems(rule, after, name, files) == []


def token(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def header(yaml, body="Hello."):
    return f"---\n{yaml}\n---\n{body}\n"


def inputs(fields, body):
    return header("input:\n  schema:\n" + textwrap.indent(fields, "    "), body)


def messages(content, rest=""):
    return f"messages:\n  - role: user\n    content: {content}\n{rest}"
