"""From changes to what a prompt says to one patch of its file."""

from collections.abc import Sequence

from promptassay.prompt.editing import written
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Finding, Patch
from promptassay.protocol.evaluation import Op
from promptassay.text.lines import line_end, line_start
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span, apply


def make_patch(
    prompt: Prompt, changes: list[Edit], title: str, finding: Finding, quoted: Span | None = None
) -> Patch:
    """`quoted` is the passage that the changes were asked for at. Raises if they cannot be made."""
    text, body, edits = prompt.text, prompt.body, written(prompt, changes)
    first, last = min(e.span.start for e in edits), max(e.span.end for e in edits)
    before = quoted or trimmed(text, Span(max(line_start(text, first), body.start), first))
    op: Op = "insert"
    if first == last == before.end and before.start < first:
        anchor, new = before, "".join(edit.text for edit in edits)
    else:
        # An anchor is never empty, so that it can be found again after an edit.
        end = last if quoted and last > first else max(last, min(line_end(text, last), body.end))
        anchor = Span(first, end)
        new = apply(anchor.of(text), [Edit(e.span.shifted(-first), e.text) for e in edits])
        op = "replace" if new else "delete"
    return Patch(anchor=anchor, op=op, new_text=new, instruction=title, finding_id=finding.id)


def joined(text: str, patches: Sequence[Patch], title: str) -> Patch:
    """Patches that do not clash, as one."""
    anchor = Span(min(p.anchor.start for p in patches), max(p.anchor.end for p in patches))
    edits = [Edit(patch.edit.span.shifted(-anchor.start), patch.edit.text) for patch in patches]
    return Patch(
        anchor=anchor,
        op="replace",
        new_text=apply(anchor.of(text), edits),
        instruction=title,
        finding_id=patches[0].finding_id,
        joined=tuple(patch.finding_id for patch in patches),
        copies_tests=any(patch.copies_tests for patch in patches),
    )
