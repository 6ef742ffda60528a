from collections.abc import Iterator

from promptassay.config import DEFAULT
from promptassay.models.catalogue import Listing, listings
from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Context, Hit, rule
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank

_FITS_ANY_MODEL = 4096
_MARGIN = 1.25
# Files still name these, but the catalogue drops a model once it is retired.
_OLDER_CLAUDE = lazy(r"anthropic/claude-(?:3|(?:sonnet|opus)-4(?:-[01]|-2025|$))")


@rule("too-long-for-model", "warning")
def too_long_for_model(context: Context) -> Iterator[Hit]:
    """The prompt is longer than its model can read, or asks for a longer reply than it can write.

    The provider refuses the call. The model is the one that an evaluation would use, and the rule
    is silent where none is chosen or its sizes are unknown. Tokens are estimated as a quarter of
    the bytes outside conditions and loops, so an excess of less than a quarter is only a note.

    Flagged, in `manual.prompt`:

        ---
        model: openai/gpt-4
        ---
        Answer from this manual: ‹100 kB of text›

    Accepted:

        ---
        model: openai/gpt-4o
        ---
        Answer from this manual: ‹100 kB of text›

    There is no fix: shorten the prompt, lower the limit or choose a larger model.
    """
    for prompt in context.prompt.variants:
        header = prompt.header
        reply = header.parameters.get("max_tokens", 0)
        if max(prompt.body.end - prompt.body.start, reply) <= _FITS_ANY_MODEL:
            continue  # a character is one token at most, by the estimate
        choice = context.config.choice("model", prompt.path, header.model)
        if choice is DEFAULT or max(tokens := _tokens(prompt), reply) <= _FITS_ANY_MODEL:
            continue
        if not (listing := _listing(context, choice.name)):
            continue
        # The name of an Azure deployment only suggests the model behind it.
        sure = not choice.name.startswith("azure/")
        if listing.context and tokens > listing.context:
            message = (
                f"This is about {tokens:,} tokens, and {choice.name} reads {listing.context:,}."
            )
            certain = sure and tokens > listing.context * _MARGIN
            yield Hit(
                header.model_span or prompt.first_line, message, None, None if certain else "info"
            )
        if listing.longest_reply and reply > listing.longest_reply:
            message = (
                f"{choice.name} writes {listing.longest_reply:,} tokens at most, not {reply:,}."
            )
            yield Hit(
                header.token_limit or prompt.first_line, message, None, None if sure else "info"
            )


def _tokens(prompt: Prompt) -> int:
    text = prompt.template if prompt.scalars else blank(prompt.unmarked, prompt.conditionals, "")
    return len(text.strip().encode(errors="replace")) // 4


def _listing(context: Context, name: str) -> Listing | None:
    from promptassay.models.endpoints import with_provider
    from promptassay.models.local.embedded import CONTEXT

    alias = context.config.user.models.get(name)
    if alias and alias.base_url:
        return None
    name = (alias and alias.name) or name
    if name.partition(":")[0] == "local":
        return Listing(None, CONTEXT, None)
    name = with_provider(name.replace("vertexai/", "googleai/"))
    listing = listings().get(name) or listings().get(name.replace("azure/", "openai/"))
    return listing or (Listing(None, 200_000, None) if _OLDER_CLAUDE.match(name) else None)
