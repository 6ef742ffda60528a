import re
from collections.abc import Iterator

from promptassay.prompt.formats import github_models, plain, prompty
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.handlebars import BUILT_IN, HANDLEBARS
from promptassay.prompt.syntax.jinja import JINJA, NUNJUCKS
from promptassay.prompt.syntax.placeholders import DOUBLE_BRACES
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.braces import brace_faults
from promptassay.rules.support.fixes import change, rename, respell
from promptassay.rules.support.spelling import closest, is_swap
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span
from promptassay.text.stretches import line_matches

_JINJA = (
    r"\{%-?[ ]*+(?:if|for|set|include)\b[^%\r\n]{1,200}%\}"
    r"|\{\{[ ]*+[\w.]++[ ]*+\|[ ]?\w[^{}]{0,80}\}\}"
)
_HANDLEBARS = r"\{\{~?(?:\#(?:if|unless|each|with)\b|>|role[ ])[^{}\r\n]{1,200}\}\}"
_ANY_LOGIC = lazy(f"{_JINJA}|{_HANDLEBARS}")
_JINJA_LOGIC = lazy(_JINJA)
_STRING = lazy(r""""[^"]*"|'[^']*'""")
_OPERATOR = lazy(r"\s(?:[=!<>]=+|[<>]|&&|\|\||and|or|not)\s")
_LABEL = lazy(r"^[ \t]*+(?:#[ \t]*+)?([A-Za-z]{3,10})([ \t]*+[:;]?)[ \t]*+\r?$", re.M)
_ROLES = ("system", "user", "assistant", "developer")


@rule("invalid-template", "error")
def invalid_template(context: Context) -> Iterator[Hit]:
    """The template cannot be rendered, or not as it was meant.

    A tag or a block is not closed, or the syntax is not the format's own: `{{ name }}` with spaces
    in GitHub Models, `{name}` among double braces, or logic in a format that has none. A misspelt
    built-in helper, filter or Prompty role line is reported too. Rendering then fails, or the model
    reads the syntax itself.

    Flagged, in `reply.prompt`:

        {{#if urgent}}Reply at once.

    Accepted:

        {{#if urgent}}Reply at once.{{/if}}

    The fix corrects a misspelling or a variable's braces.
    """
    prompt = context.prompt
    yield from brace_faults(context)
    yield from _foreign_logic(context)
    if prompt.syntax in (HANDLEBARS, JINJA, NUNJUCKS):
        yield from _misspelt_helpers(prompt)
    if prompt.format == prompty.NAME:
        yield from _misspelt_roles(context)


def _foreign_logic(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    if prompt.syntax is HANDLEBARS:
        for found in _JINJA_LOGIC.finditer(context.prose):
            message = "This is Jinja's syntax, but the template is Handlebars."
            yield Hit(Span(*found.span()), message)
        for tag in prompt.tags:
            if tag.kind == "logic" and _OPERATOR.search(_STRING.sub("", tag.name)):
                yield Hit(tag.span, "Handlebars has no operators. Use a helper such as `ifEquals`.")
    elif prompt.syntax is github_models.EXACT_BRACES:
        for found in _ANY_LOGIC.finditer(context.prose):
            yield Hit(Span(*found.span()), "GitHub Models has no logic, and sends this as text.")
    elif prompt.syntax is DOUBLE_BRACES and (logic := _ANY_LOGIC.search(context.prose)):
        # The application behind a plain file may have an engine that its name does not tell of.
        message = "A plain prompt has no logic, and this is sent as text."
        sure = plain.is_pattern(prompt.path)
        yield Hit(Span(*logic.span()), message, None, "warning" if sure else "info")


def _misspelt_helpers(prompt: Prompt) -> Iterator[Hit]:
    suspects, built_in = set(prompt.scan.helpers), set(BUILT_IN)
    if prompt.syntax is HANDLEBARS:
        words = ("else", "history")
        names = {use.root for use in prompt.uses} - set(prompt.header.inputs or ())
        suspects |= {name for name in names if any(is_swap(name, word) for word in words)}
    elif suspects:
        from jinja2.filters import FILTERS
        from jinja2.tests import TESTS

        built_in = {*FILTERS, *TESTS, "dump", "load", "range"}
    for name in sorted(suspects - built_in)[:50]:
        if close := closest(name, built_in, 1):
            pattern = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
            spans = (pattern.search(prompt.text, t.span.start, t.span.end) for t in prompt.tags)
            places = [Span(*found.span()) for found in spans if found]
            fix = change(prompt, f"Change to `{close}`", *(Edit(span, close) for span in places))
            for span in places[:1]:
                yield Hit(
                    span, f"`{name}` is not built in. Did you mean `{close}`?", fix, "warning"
                )


def _misspelt_roles(context: Context) -> Iterator[Hit]:
    for line in line_matches(_LABEL, context.prose):
        word, span = line[1], Span(*line.span(1))
        if word in _ROLES and ":" not in line[2] and "#" not in line[0]:
            span = Span(span.start, line.start(2) + len(line[2].rstrip()))
            message = f"Without a colon, `{word}` opens no message."
            yield Hit(span, message, respell(span, f"{word}:"), "warning")
        elif ":" in line[2] and (role := closest(word.lower(), _ROLES, 1)):
            is_word = word.lower() in ("use", "uses", "used", f"{role}s")
            if word.islower() or not is_word:
                message = f"`{word}:` opens no message. Did you mean `{role}:`?"
                yield Hit(span, message, rename(context.prompt, span, role), "warning")
