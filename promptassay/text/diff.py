"""What changed between two texts, and where a passage of the old one went."""

from itertools import accumulate

from rapidfuzz.distance import Indel, Postfix, Prefix

from promptassay.text.lines import BOM, line_end, line_start, plain, split_lines, with_line_ends_of
from promptassay.text.spans import Edit, Span, apply, occurrences


def diff(old: str, new: str) -> list[Edit]:
    """Small edits, in order, that turn `old` into `new`."""
    return [shrink(old, hunk) for hunk in _hunks(old, new)]


def changed_lines(text: str, other: str) -> list[Edit]:
    """Edits that turn `text` into `other`, each on whole lines of which one has words in it.

    The other text's line ends and byte-order mark do not count.
    """
    other = BOM * text.startswith(BOM) + with_line_ends_of(text, plain(other))
    groups: list[tuple[Span, list[Edit]]] = []
    for hunk in _hunks(text, other):
        start, end, members = hunk.span.start, hunk.span.end, [hunk]
        if not hunk.span.of(text).strip():  # take in the line before, or else the line after
            if before := text[:start].rstrip():
                start = line_start(text, len(before))
            else:
                end = line_end(text, len(text) - len(text[end:].lstrip()))
        while groups and groups[-1][0].end > start:
            span, earlier = groups.pop()
            start, end, members = min(start, span.start), max(end, span.end), earlier + members
        groups.append((Span(start, end), members))
    return [
        Edit(span, apply(span.of(text), [Edit(h.span.shifted(-span.start), h.text) for h in hunks]))
        for span, hunks in groups
    ]


def merged(base: str, one: str, other: str) -> str | None:
    """With the changes of both. None if they change the same place in different ways."""
    ours, theirs = diff(base, one), diff(base, other)
    if any(a != b and a.span.touches(b.span) for a in ours for b in theirs):
        return None
    return apply(base, dict.fromkeys([*ours, *theirs]))


def only_adds(old: str, new: str) -> bool:
    return all(edit.span.start == edit.span.end for edit in diff(old, new))


def shrink(text: str, edit: Edit) -> Edit:
    """The same change, without what it leaves as it was. A CRLF is never cut in two."""
    before, after = edit.span.of(text), edit.text
    head = Prefix.similarity(before, after)
    head -= before[:head].endswith("\r")
    tail = Postfix.similarity(before[head:], after[head:])
    tail -= (
        tail > 0
        and before[-tail] == "\n"
        and "\r" in (before[-tail - 1 :][:1], after[-tail - 1 :][:1])
    )
    span = Span(edit.span.start + head, edit.span.end - tail)
    return Edit(span, after[head : len(after) - tail])


def _hunks(old: str, new: str) -> list[Edit]:
    """Runs of whole lines that differ."""
    if old == new:
        return []
    head = old.rfind("\n", 0, Prefix.similarity(old, new)) + 1
    shared_end = Postfix.similarity(old[head:], new[head:])
    tail = len(old) - (old.find("\n", len(old) - shared_end) + 1 or len(old))
    before, after = (split_lines(text[head : len(text) - tail]) for text in (old, new))
    offsets = [*accumulate(map(len, before), initial=head)]
    hunks, i, j = [], 0, 0
    for same in Indel.opcodes(before, after).as_matching_blocks():
        if (i, j) != (same.a, same.b):
            hunks.append(Edit(Span(offsets[i], offsets[same.a]), "".join(after[j : same.b])))
        i, j = same.a + same.size, same.b + same.size
    return hunks


class Drift:
    """Follows passages from one text into a later one.

    It compares the two texts and keeps no record of keystrokes, so an undo brings a passage back,
    and a result that arrives late lands in the right place.
    """

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        self._hunks = _hunks(old, new)

    @property
    def changed(self) -> bool:
        return bool(self._hunks)

    def follow(self, span: Span) -> Span | None:
        """Where the passage is now, or None if it was reworded or removed."""
        hit = [hunk for hunk in self._hunks if hunk.span.overlaps(span)]
        shift = _growth([h for h in self._hunks if h.span.end <= span.start])
        if not hit:
            return span.shifted(shift)
        region = Span(min(span.start, hit[0].span.start), max(span.end, hit[-1].span.end))
        now = Span(region.start + shift, region.end + shift + _growth(hit))
        passage = span.of(self._old)
        was, found = occurrences(self._old, passage, region), occurrences(self._new, passage, now)
        if not found and len(occurrences(self._old, passage)) == 1:  # its lines were moved
            found = occurrences(self._new, passage)
        return found[was.index(span)] if found and len(found) == len(was) else None


def _growth(edits: list[Edit]) -> int:
    return sum(len(edit.text) - (edit.span.end - edit.span.start) for edit in edits)
