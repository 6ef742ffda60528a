"""Prompts as a test writes them. «» marks a range."""

from pathlib import Path

from hypothesis import strategies as st

from promptassay.prompt.cases.model import Assertion, Case
from promptassay.prompt.files import Files
from promptassay.prompt.formats import parse
from promptassay.text.spans import Span

ROOT = Path("/nowhere/work")

awkward_text = st.lists(
    st.sampled_from(["a", "b ", "\n", "\r\n", "\r", "é", "中", "🚚", "\u2028", "\x0c", "ab\n"]),
    max_size=25,
).map("".join)


def unmark(marked):
    start, end = marked.index("«"), marked.index("»") - 1
    return marked.replace("«", "").replace("»", ""), Span(start, end)


def prompt(text, name="a.prompt", files=None):
    """In a workspace that is not on disk, and holds only `files`."""
    return parse(ROOT / name, text, unsaved(files))


def unsaved(files=None):
    return Files(ROOT, {ROOT / name: text for name, text in (files or {}).items()})


def row(values, number=1):
    given = {name: value for name, value in values.items() if name != "expected"}
    expected = [Assertion("expected", values["expected"])] if "expected" in values else []
    return Case(f"case {number}", given, tuple(expected), Span(0, 0))
