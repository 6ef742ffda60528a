import re
from collections import Counter
from collections.abc import Iterator

from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import change
from promptassay.rules.support.nearby import after, line_below
from promptassay.rules.support.sections import VARIABLE, Mark, marks
from promptassay.rules.support.spelling import closest
from promptassay.text.lines import line_end
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Edit, Span

_SECTION = lazy(
    r"instruction|context|example|rule|guideline|constraint|document|system|task|role|format",
    re.I,
)
_ANOTHER_SLOT = lazy(r"<[^<>]*>$|#|[\w *]{1,30}:\**(?: <|$)")


@rule("unclosed-tag", "warning")
def unclosed_tag(context: Context) -> Iterator[Hit]:
    """An XML-style section is never closed, or its closing tag matches no opening one.

    The model cannot tell where the section ends, so data and instructions run together. Tags in
    code, tags that a sentence mentions, placeholders such as `<name>` and common HTML are accepted.

    Flagged, in `summary.md`:

        <document>
        {{text}}

        Sum up the text in the <document> tags.

    Accepted:

        <document>
        {{text}}
        </document>

        Sum up the text in the <document> tags.

    The fix adds the closing tag, renames a mismatched one, or removes a stray one.
    """
    prompt = context.prompt
    for variant in prompt.variants if "<" in context.prose else ():
        found = list(marks(context.prose, prompt.unmarked, variant.body))
        unclosed, stray = _unmatched(found)
        closed = {mark.name for mark in found if mark.closes and mark.place != "inline"}
        for closer, opener in stray:
            if (
                opener
                and opener in unclosed
                and (opener.place == "alone" or closest(closer.name, [opener.name]))
            ):
                del unclosed[opener]
                yield _mismatched(prompt, opener, closer)
            elif not _pairs_in_code(context, closer.name):
                fix = change(prompt, "Remove the tag", Edit(closer.span, ""))
                yield Hit(closer.span, f"`</{closer.name}>` closes nothing.", fix)
        for opener, limit in unclosed.items():
            if _is_section(prompt, opener, closed) and not _pairs_in_code(context, opener.name):
                yield _unclosed(prompt, opener, limit or variant.body.end, found)


def _unmatched(found: list[Mark]) -> tuple[dict[Mark, int], list[tuple[Mark, Mark | None]]]:
    """Opening tags with where their parent ends, and closing tags with what was open at them."""
    stack: list[Mark] = []
    unclosed, stray = {}, []
    depth, mentions = Counter[str](), dict[str, int]()
    for index, mark in enumerate(found):
        if not mark.closes and mark.place == "inline":
            mentions[mark.name] = index
        elif not mark.closes:
            stack.append(mark)
            depth[mark.name] += 1
            mentions.pop(mark.name, None)
        elif mark.name in mentions and (mark.place != "alone" or not depth[mark.name]):
            del mentions[mark.name]
        elif depth[mark.name]:
            while (top := stack.pop()).name != mark.name:
                unclosed[top] = mark.span.start
                depth[top.name] -= 1
            depth[mark.name] -= 1
        elif mark.place != "inline":
            stray.append((mark, stack[-1] if stack else None))
    return unclosed | dict.fromkeys(stack, 0), stray


def _is_section(prompt: Prompt, opener: Mark, closed: set[str]) -> bool:
    """And not a slot in the layout of a reply, or a cue for the model to go on from."""
    text = prompt.unmarked
    rest, (start, end) = after(text, opener.span.end), (opener.span.start, opener.span.end)
    following = text[end : end + 200].lstrip().partition("\n")[0].strip()
    if opener.place == "loose" or not following or _in_two_branches(prompt, opener):
        return False
    if following.startswith(VARIABLE):
        return True
    if opener.place == "edge":
        is_mentioned = rest.startswith((" tag", " and", ",", "."))
        return not is_mentioned and (opener.name in closed or _is_named_as_one(opener, rest))
    if opener.name in closed or _SECTION.search(opener.name):
        return True
    above = text[max(start - 200, 0) : start].rstrip().rpartition("\n")[2].strip()
    is_labelled = above.startswith("#") or above.endswith((":", ":**"))
    if _ANOTHER_SLOT.match(following):
        wraps = following.strip("<>") in closed or (bool(closed) and following[0] != "<")
        return wraps or (following[0] != "<" and not (is_labelled or above.endswith(">")))
    return bool(line_below(text, end)) or above.startswith("#") or not above.endswith((":", ">"))


def _is_named_as_one(opener: Mark, rest: str) -> bool:
    return _SECTION.search(opener.name) is not None and rest[:1].isalpha()


def _in_two_branches(prompt: Prompt, opener: Mark) -> bool:
    """As in `{% if a %}<doc a>{% else %}<doc b>{% endif %}`, which one tag closes."""
    blocks = (b.of(prompt.text) for b in prompt.conditionals if b.contains(opener.span))
    name = opener.name
    return any("else" in b and b.count(f"<{name}") > 1 and f"</{name}>" not in b for b in blocks)


def _pairs_in_code(context: Context, name: str) -> bool:
    """Its partner stands in what reads as a code block, where fences have gone wrong."""
    tags = re.finditer(rf"<(/?){re.escape(name)}[>\s=]", context.prompt.unmarked)
    in_blocks = [bool(tag[1]) for tag in tags if context.prose[tag.start()] == "\n"]
    closers = sum(in_blocks)
    outside = context.prose.count(f"<{name}>") - context.prose.count(f"</{name}>")
    return outside != 0 and outside == closers - (len(in_blocks) - closers)


def _mismatched(prompt: Prompt, opener: Mark, closer: Mark) -> Hit:
    wanted = f"</{opener.name}>"
    fix = change(prompt, f"Change to `{wanted}`", Edit(closer.span, wanted))
    return Hit(closer.span, f"The open section is `<{opener.name}>`, not `<{closer.name}>`.", fix)


def _unclosed(prompt: Prompt, opener: Mark, limit: int, found: list[Mark]) -> Hit:
    """The fix closes it where the next section begins, or else where its parent ends."""
    text, start, closer = prompt.unmarked, opener.span.end, f"</{opener.name}>"
    ends = [limit, *(turn.end for _, turn in prompt.turns if turn.contains(opener.span))]
    around = {block.end for block in prompt.conditionals if block.contains(opener.span)}
    ends += [tag.span.start for tag in prompt.tags if tag.span.end in around]
    if opener.place == "edge":
        ends.append(line_end(text, start))
    else:
        later = [m for m in found if start <= m.span.start and m.place == "alone"]
        has_children = later and not text[start : later[0].span.start].strip()
        ends += [m.span.start for m in later if not has_children or m.name == opener.name]
        closer = f"\n{closer}"
    end = trimmed(text, Span(opener.span.start, max(min(ends), start))).end
    fix = change(prompt, f"Add `</{opener.name}>`", Edit.insert(end, closer))
    return Hit(opener.span, f"`<{opener.name}>` is never closed.", fix)
