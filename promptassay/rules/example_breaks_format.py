from collections.abc import Iterator

from promptassay.checks.examples import broken_examples
from promptassay.rules.rule import Context, Hit, rule


@rule("example-breaks-format", "warning")
def example_breaks_format(context: Context) -> Iterator[Hit]:
    """An example of a reply breaks the prompt's own instructions.

    Models follow an example more closely than a rule. This covers JSON that does not parse, a key
    or label that the prompt does not list, a value that breaks the schema or skeleton, a number off
    the scale, a wrong prefix, commit type or date format, and a broken limit. A sketch with `...`
    or with type names is no example, nor is one that is marked as bad.

    Flagged, in `route.md`:

        Answer with one of: billing, shipping.

        Example output: refunds

        Route this message: {{message}}

    Accepted:

        Answer with one of: billing, shipping.

        Example output: billing

        Route this message: {{message}}

    There is no fix, as either the example or the instruction may be at fault.
    """
    for variant in context.prompt.variants:
        yield from (Hit(*found) for found in broken_examples(variant))
