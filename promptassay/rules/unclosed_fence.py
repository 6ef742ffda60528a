from collections.abc import Iterator

from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fences import Fence, fences
from promptassay.rules.support.fixes import change
from promptassay.rules.support.nearby import line_above, line_below
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span

_BLANK_LINE = lazy(r"(?:\r\n|\r(?!\n)|\n)[ \t]*+[\r\n]")


@rule("unclosed-fence", "warning")
def unclosed_fence(context: Context) -> Iterator[Hit]:
    """A code block is never closed.

    The instructions after it read as part of the sample, up to the next fence or the end. A block
    inside another needs a shorter fence than the outer one, or it ends that one early: this is a
    note. A message that ends with an opening fence, for the model to continue, is accepted.

    Flagged, in `extract.md`:

        ```json
        {"name": "Ada"}

        Reply in this shape.

    Accepted:

        ```json
        {"name": "Ada"}
        ```

        Reply in this shape.

    The fix closes the block before its first blank line, or lengthens an outer fence.
    """
    prompt = context.prompt
    if "```" in prompt.text or "~~~" in prompt.text:
        for variant in prompt.variants:
            for part in [scalar.span for scalar in variant.scalars] or [variant.body]:
                yield from _faults(prompt, fences(prompt.unmarked, part), part.end)


def _faults(prompt: Prompt, found: list[Fence], end: int) -> Iterator[Hit]:
    text, at = prompt.unmarked, 0
    suspect = None  # the latest block whose closing fence is laid out like an opening one
    while at < len(found):
        opening = found[at]
        later = (i for i in range(at + 1, len(found)) if found[i].could_close(opening))
        at = next(later, len(found))
        if at < len(found) and not found[at].language:
            if opening.language or _looks_opening(text, opening):
                suspect = (opening, found[at]) if _looks_opening(text, found[at]) else None
            at += 1
        elif (outer_end := _end_of_nesting(found, opening, at)) is not None:
            longer = opening.mark[0] * (max(len(f.mark) for f in found[at : outer_end + 1]) + 1)
            edits = Edit(opening.span, longer), Edit(found[outer_end].span, longer)
            message = "A block inside this one ends it early. Give this one a longer fence."
            fix = change(prompt, "Lengthen the outer fence", *edits)
            yield Hit(opening.span, message, fix, "info")
            at = outer_end + 1
        else:
            limit = found[at].span.start if at < len(found) else end
            if suspect and not opening.language:
                yield _unclosed(prompt, suspect[0], suspect[1].span.start)
            elif at < len(found) or not _is_left_open(text, opening, end):
                yield _unclosed(prompt, opening, limit)
            suspect = None


def _looks_opening(text: str, fence: Fence) -> bool:
    above = line_above(text, fence.span.start)
    return (not above or above.endswith((":", ":**"))) and bool(line_below(text, fence.span.end))


def _is_left_open(text: str, opening: Fence, end: int) -> bool:
    """For the model to write the block's content."""
    introduced = opening.language or line_above(text, opening.span.start).endswith(":")
    return bool(introduced) and text[opening.span.end : end].strip() == opening.language


def _end_of_nesting(found: list[Fence], outer: Fence, first: int) -> int | None:
    """Which fence closes `outer`, if all of them pair up once blocks are allowed to nest."""
    alike = [i for i in range(first, len(found)) if found[i].mark.startswith(outer.mark)]
    depth = 1
    for index in alike if len(alike) % 2 else ():
        depth += 1 if found[index].language else -1
        if not depth:
            return index
    return None


def _unclosed(prompt: Prompt, opening: Fence, limit: int) -> Hit:
    text = prompt.unmarked
    gap = _BLANK_LINE.search(text, opening.span.end, limit)
    end = trimmed(text, Span(opening.span.start, gap.start() if gap else limit)).end
    indent = "" if prompt.scalars else " " * opening.indent
    fix = change(prompt, "Close the block", Edit.insert(end, f"\n{indent}{opening.mark}"))
    return Hit(
        opening.span, "This code block is never closed.", fix if end > opening.span.end else None
    )
