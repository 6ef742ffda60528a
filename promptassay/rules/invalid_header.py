import re
from collections.abc import Iterator

from promptassay.prompt.formats import FORMATS
from promptassay.prompt.header import front_matter, whole
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import change
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span

_UNOPENED = lazy(
    r"(?P<rule>(?:[-–—]{1,2}|-{4,}) *+[\r\n]++)?(?P<key>[\w-]++):[^\r\n]*+[\r\n]++"
    r"(?:(?:[ \t-]|[\w-]++:)(?<!^-(?=--))[^\r\n]*+[\r\n]++){0,200}+---[ \t]*+(?![^\r\n])",
    re.M,
)


@rule("invalid-header", "error")
def invalid_header(context: Context) -> Iterator[Hit]:
    """The header cannot be read.

    Its YAML is malformed, a `---` is missing, or a value is of the wrong kind. Tools then refuse
    the file, or send the header to the model as text. Cursor's headers only look like YAML, and are
    read line by line.

    Flagged, in `summary.prompt`:

        ---
        description: Summary: short
        ---
        Sum up the text.

    Accepted:

        ---
        description: "Summary: short"
        ---
        Sum up the text.

    Where the opening `---` is missing or malformed, the fix writes it.
    """
    prompt = context.prompt
    if prompt.format in ("github-models", "promptfoo") or front_matter(prompt.text):
        return
    found = _UNOPENED.match(prompt.text, start := whole(prompt.text).start)
    if found and found["key"] in (*FORMATS[prompt.format].KEYS, "mode"):
        fix = change(prompt, "Begin with `---`", Edit(Span(start, found.start("key")), "---\n"))
        message = "This header is read as text. Begin it with a line of `---`."
        yield Hit(Span(start, found.end("key")), message, fix)
