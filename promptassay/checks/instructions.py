"""The sentences of a prompt that instruct: not its examples, its code or its conditional parts."""

import re

from promptassay.prompt.model import Prompt
from promptassay.text.lines import line_start
from promptassay.text.prose import blank, code_blocks, sentences, trimmed
from promptassay.text.spans import Span

_EXAMPLES = re.compile(
    r"""<(?P<tag>examples?|samples?)\b.*?(?:</(?P=tag)>|\Z)
      | ^[ \t]*\#+[^\r\n]*\b(?:examples?|samples?)\b.*?(?=^[ \t]*\#|\Z)
      | ^[ \t*]*(?:for\ |an?\ |good\ |bad\ )?examples?\b[^\r\n:]{0,30}:\s*.*?(?=\r?\n[ \t]*\r?\n|\Z)
      | ^[ \t]*>[^\r\n]*""",
    re.I | re.M | re.S | re.X,
)
_BLANK_LINE = re.compile(r"\r?\n[ \t]*\r?\n")


def example_turns(prompt: Prompt) -> list[Span]:
    """The model's turns, and the user's words that they answer."""
    turns, found = prompt.turns, []
    for index, (role, span) in enumerate(turns):
        if role != "model":
            continue
        found.append(span)
        if index and turns[index - 1][0] != "system":
            asked = trimmed(prompt.text, turns[index - 1][1])
            if index == 1:  # the first turn also holds the instructions
                breaks = list(_BLANK_LINE.finditer(prompt.text, asked.start, asked.end))
                start = breaks[-1].end() if breaks else line_start(prompt.text, asked.end)
                asked = Span(max(start, asked.start), asked.end)
            found.append(asked)
    return found


def instructions(prompt: Prompt) -> list[Span]:
    """Sentences that hold for every input, in order."""
    text = prompt.unmarked
    text = blank(text, [*code_blocks(text), *prompt.conditionals, *example_turns(prompt)])
    text = blank(text, [Span(*example.span()) for example in _EXAMPLES.finditer(text)])
    return list(sentences(text))
