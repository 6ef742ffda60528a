from collections.abc import Iterator

from promptassay.checks.contradictions import contradictions
from promptassay.rules.rule import Context, Hit, rule


@rule("contradictory-limits", "warning")
def contradictory_limits(context: Context) -> Iterator[Hit]:
    """Two instructions cannot both be obeyed.

    The model has to break one, and which one varies from reply to reply. This covers lengths and
    counts, formats, languages, case, required and forbidden words, and a length that the file's own
    token limit cannot hold. Limits on different parts, or under a condition, do not contradict.

    Flagged, in `summary.md`:

        Summarise {{report}}. Keep your reply under 50 words. Write at least 200 words.

    Accepted:

        Summarise {{report}}. Keep the title under 8 words. Write at least 200 words.

    There is no fix, as only you know which one is meant.
    """
    for variant in context.prompt.variants:
        yield from (Hit(*found) for found in contradictions(variant))
