from collections.abc import Iterable

from promptassay.rules.rule import Context, Hit, rule


@rule("too-large", "error")
def too_large(context: Context) -> Iterable[Hit]:
    """A prompt file is larger than 2 MB.

    It is not read, and no other rule runs on it. Move its data into variables, or list the file
    under `exclude` if it is not a prompt.

    Flagged, in `search.md`:

        Answer from these documents: ‹3,000 kB of text›

    Accepted:

        Answer from these documents: {{documents}}
    """
    return ()  # found before the file is parsed
