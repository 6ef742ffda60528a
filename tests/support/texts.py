"""Prompts as a test writes them. «» marks a range."""

from pathlib import Path

from hypothesis import strategies as st

from promptassay.prompt.formats import parse
from promptassay.text.spans import Span

awkward_text = st.lists(
    st.sampled_from(["a", "b ", "\n", "\r\n", "\r", "é", "中", "🚚", "\u2028", "\x0c", "ab\n"]),
    max_size=25,
).map("".join)


def unmark(marked):
    start, end = marked.index("«"), marked.index("»") - 1
    return marked.replace("«", "").replace("»", ""), Span(start, end)


def prompt(text, name="a.prompt", files=None):
    return parse(Path(name), text, lambda path: (files or {}).get(str(path)))
