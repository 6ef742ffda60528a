"""Where in a prompt new instructions and examples belong."""

import re
from collections.abc import Sequence

from promptassay.checks.instructions import example_turns
from promptassay.prompt.cases.model import Case
from promptassay.prompt.formats import dotprompt, python_format
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.prompt.syntax.placeholders import ABSENT, look_up
from promptassay.prompt.values import bind
from promptassay.text.lines import line_end, line_start
from promptassay.text.patterns import lazy
from promptassay.text.prose import code_blocks, trimmed
from promptassay.text.spans import Edit, Span

_OPENER = lazy(r"""<[\w-]+[^<>]*>|\"{3}|'{3}|-{3,}|\#+ .{1,30}|[^.!?]{1,60}[:：][*_]*""")
_CLOSER = lazy(r"""</[\w-]+>|\"{3}|'{3}|-{3,}""")
_INSTRUCTION = lazy(r"[\r\n][^\r\n]*\w[.!。][ \t]*[\r\n]")
_ANNOUNCEMENT = lazy(r"[ \t]*(?:#+ [^.!?\r\n]{1,30}|[^.!?\r\n]{1,30}[:：][*_]*)")
_CUE = lazy(r"\s*([^.!?\r\n]{1,20}[:：])")


class Layout:
    def __init__(self, prompt: Prompt, cases: Sequence[Case]) -> None:
        self._prompt = prompt
        self.slot = _input_slot(prompt, cases)
        """The lines that present a case's input. None where the input follows the prompt."""

    @property
    def _end(self) -> int:
        """Of the body, or the start of its last lines where those announce the input."""
        text, body = self._prompt.unmarked, self._prompt.body
        end = body.end
        while not self.slot and (said := trimmed(text, Span(body.start, end))).end > said.start:
            start = line_start(text, said.end)
            if start <= said.start or not _ANNOUNCEMENT.fullmatch(text, start, said.end):
                break
            end = start
        return end

    def instruct(self, text: str) -> Edit:
        """Add a paragraph after the last instruction that comes before the input."""
        prompt, text = self._prompt, self._as_text(text)
        before = min(
            span.start for span in [*example_turns(prompt), self.slot or Span(prompt.body.end, 0)]
        )
        system = [span.end for role, span in prompt.turns if role == "system"]
        before = _outside_blocks(prompt, min([before, *system[:1], self._end]))
        said = trimmed(prompt.unmarked, Span(prompt.body.start, before))
        if said.end > said.start:
            return Edit.insert(said.end, f"\n\n{text}")
        return Edit.insert(before, f"{text}\n\n")

    def append(self, text: str) -> Edit:
        """Add a paragraph where it is read last."""
        prompt = self._prompt
        asking = [span for role, span in prompt.turns if role != "model"] or [prompt.body]
        end = trimmed(prompt.unmarked, asking[-1]).end
        last_line = max(line_start(prompt.unmarked, end), asking[-1].start)
        if last_line > asking[-1].start and _CUE.fullmatch(prompt.unmarked, last_line, end):
            end = last_line  # a cue such as "Label:" stays last
        end = trimmed(prompt.unmarked, Span(prompt.body.start, _outside_blocks(prompt, end))).end
        return Edit.insert(end, f"\n\n{text}")

    def demonstrate(self, cases: Sequence[Case]) -> Edit:
        """Show each case and its answer the way that a real input will be shown."""
        prompt = self._prompt
        said = [(self._presented(case), as_text(case.answer)) for case in cases]
        pairs = [(self._as_text(given), self._as_text(answer)) for given, answer in said]
        at = self.slot.start if self.slot else prompt.body.end
        turn = next(((r, span) for r, span in prompt.turns if span.touches(Span(at, at))), None)
        role, rest = (
            (turn[0], Span(self.slot.end, turn[1].end)) if turn and self.slot else ("", None)
        )
        # Turns in the middle of a system message would give the rest of it to the user.
        if not prompt.role_marker or (
            role == "system" and rest and rest.of(prompt.unmarked).strip()
        ):
            cue = self.slot and _CUE.fullmatch(prompt.unmarked, self.slot.end, prompt.body.end)
            lead = f"{cue[1]} " if cue else ""
            # Without the tags, a model takes them for a series, and goes on making up more.
            shown = "".join(
                f"<example>\n{given}\n{lead}{answer}\n</example>\n\n" for given, answer in pairs
            )
            if not self.slot and self._end < at:
                return Edit.insert(self._end, shown)
            return Edit.insert(at, shown if self.slot else f"\n\n{shown.rstrip()}")
        answering = "model" if prompt.format == dotprompt.NAME else "assistant"
        user, model = prompt.role_marker % "user", prompt.role_marker % answering
        shown = "".join(f"{given}\n{model}\n{answer}\n{user}\n" for given, answer in pairs)
        if not self.slot:
            return Edit.insert(at, f"\n{user}\n{shown.rstrip().removesuffix(user).rstrip()}")
        asking = role == "user" or (not role and prompt.format == dotprompt.NAME)
        return Edit.insert(at, shown if asking else f"{user}\n{shown}")

    def _presented(self, case: Case) -> str:
        prompt, slot = self._prompt, self.slot
        values = bind(prompt, case.variables)
        if not slot:
            return as_text(values.get("input", case.input))
        tags = [tag for tag in prompt.tags if tag.span.overlaps(slot)]
        given = [look_up(values, tag.name) if tag.kind == "variable" else ABSENT for tag in tags]
        if any(value is ABSENT for value in given):
            return case.input
        starts = [slot.start, *(tag.span.end for tag in tags)]
        ends = [*(tag.span.start for tag in tags), slot.end]
        between = (prompt.say(Span(start, end)) for start, end in zip(starts, ends, strict=True))
        return "".join(a + as_text(b) for a, b in zip(between, [*given, ""], strict=True))

    def _as_text(self, text: str) -> str:
        doubled = python_format.doubles_braces(self._prompt)
        return re.sub("[{}]", r"\g<0>\g<0>", text) if doubled else text


def _input_slot(prompt: Prompt, cases: Sequence[Case]) -> Span | None:
    text, body = prompt.unmarked if prompt.scalars else prompt.text, prompt.body
    inputs = [tag for tag in prompt.tags if tag.kind in ("variable", "logic")]
    if prompt.takes_input or not inputs:
        return None
    first, *rest = [bind(prompt, case.variables) for case in cases] or [{}]
    varying = [t for t in inputs if any(other.get(t.name) != first.get(t.name) for other in rest)]
    tags = varying or inputs
    turn = next(span for _, span in reversed(prompt.turns) if span.contains(tags[-1].span))
    tags = [tag for tag in tags if turn.contains(tag.span)]
    # A whole sentence on a line between two variables is an instruction, and no part of the input.
    gaps = [
        n
        for n in range(1, len(tags))
        if _INSTRUCTION.search(text, tags[n - 1].span.end, tags[n].span.start)
    ]
    tags = tags[max(gaps, default=0) :]
    start = max(line_start(text, tags[0].span.start), turn.start)
    end = min(line_end(text, tags[-1].span.end), turn.end)
    for block in [*prompt.conditionals, *code_blocks(text)]:
        if block.overlaps(Span(start, end)):
            start, end = min(start, block.start), max(end, block.end)

    # A caption or an opening tag on the lines above belongs to the input, as its closing tag does.
    for _ in range(2):
        above = trimmed(text, Span(turn.start, start))
        line = trimmed(text, Span(max(line_start(text, above.end), above.start), above.end))
        if text[start:].startswith(("{{", "<", "```", '"""')) and _OPENER.fullmatch(line.of(text)):
            start = line.start
    below = trimmed(text, Span(end, turn.end))
    line = Span(below.start, min(line_end(text, below.start), turn.end))
    if _CLOSER.fullmatch(line.of(text).strip()):
        end = line.end
    return trimmed(text, Span(max(start, body.start), min(end, body.end)))


def _outside_blocks(prompt: Prompt, offset: int) -> int:
    return min([offset, *(b.start for b in prompt.conditionals if b.start < offset < b.end)])
