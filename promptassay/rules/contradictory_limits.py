from collections.abc import Iterator

from promptassay.checks.contradictions import clashing_counts, contradictions
from promptassay.rules.rule import Context, Hit, rule


@rule("contradictory-limits", "warning")
def contradictory_limits(context: Context) -> Iterator[Hit]:
    """Two instructions cannot both be obeyed.

    The model has to break one, and which one varies from reply to reply. This covers lengths and
    counts, formats, languages, case, required and forbidden words, and a length that the file's own
    token limit cannot hold. Limits on different parts, or under a condition, do not contradict.
    Any counted noun or named quantity is compared, such as sources, retries or coverage. Two
    different maxima, or limits that only seem to be on the same thing, are reported as information.

    Flagged, in `summary.md`:

        Summarise {{report}}. Keep your reply under 50 words. Write at least 200 words.

    Accepted:

        Summarise {{report}}. Keep the title under 8 words. Write at least 200 words.

    There is no fix, as only you know which one is meant.
    """
    for variant in context.prompt.variants:
        found = dict(contradictions(variant))
        yield from (Hit(span, message) for span, message in found.items())
        for span, message, is_certain in clashing_counts(variant):
            if span not in found:
                yield Hit(span, message, severity=None if is_certain else "info")
