"""Variables whose braces are wrong in a way that lets the template render."""

from collections.abc import Iterator

from promptassay.prompt.formats import copilot, github_models
from promptassay.prompt.model import Prompt
from promptassay.prompt.syntax.placeholders import NAME, Placeholders
from promptassay.protocol.evaluation import Severity
from promptassay.rules.rule import Context, Hit
from promptassay.rules.support.fixes import change
from promptassay.rules.support.nearby import before
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit, Span
from promptassay.text.stretches import line_matches

_SPACED = lazy(rf"\{{\{{(?<!\$..)(?=[ \t]|[\w.-]++[ \t])[ \t]*+((?>{NAME}))[ \t]*+\}}\}}")
_SINGLE = lazy(rf"\{{(?<![{{\\]\{{) ?((?>{NAME})) ?(\}}\}}?+)")
_UNOPENED = lazy(r"%(?<!\{%)-? ?(?:if|elif|else|endif|for|endfor)\b[^%{\r\n]{0,200}+%\}")


def brace_faults(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    if prompt.syntax is github_models.EXACT_BRACES:
        for found in _SPACED.finditer(prompt.unmarked):
            message = "GitHub Models fills a variable only without spaces."
            yield _rewritten(prompt, Span(*found.span()), found[1], message, "error")
    if prompt.syntax is github_models.EXACT_BRACES or prompt.syntax is copilot.VARIABLES:
        yield from _broken_in_code(context, prompt.syntax)
    if prompt.syntax.spelling.startswith("{{"):
        yield from _single(context)
    if prompt.syntax.spelling == "{{ %s }}":
        for found in line_matches(_UNOPENED, context.prose):
            fix = change(prompt, "Add the `{`", Edit.insert(found.start(), "{"))
            yield Hit(Span(*found.span()), "This statement lacks its opening `{`.", fix)


def _broken_in_code(context: Context, syntax: Placeholders) -> Iterator[Hit]:
    """These formats fill variables in code too. The parser reports those in prose."""
    text = context.prompt.unmarked
    if syntax.unclosed and syntax.spelling[:2] in text:
        for found in line_matches(syntax.unclosed, text):
            if found["name"] and context.prose[found.start()].isspace():
                span = Span(found.start(), found.start() + len(found[0].rstrip()))
                yield Hit(span, "This variable lacks its closing brace.", None, "warning")


def _single(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    known = {*(prompt.header.inputs or ()), *context.given}
    for found in line_matches(_SINGLE, prompt.unmarked):
        root, lead = found[1].partition(".")[0], before(prompt.unmarked, found.start())
        if lead.count("{") > lead.count("}"):
            continue  # it is part of a tag, or of some JSON
        span = Span(found.start() - lead.endswith("$"), found.end())
        in_prose, used = context.prose[found.start()] == "{", root in prompt.variables
        if found[2] == "}}":
            if not (in_prose and isinstance(prompt.syntax, Placeholders)):  # the parser's
                yield _rewritten(prompt, span, found[1], "This lacks a brace.", "warning")
        elif in_prose and (root in known or (used and " " not in found[0])):
            # Beside a proper use, it may be a slot in the layout of the reply.
            severity: Severity = "info" if used else "warning"
            yield _rewritten(prompt, span, found[1], "This is sent as it stands.", severity)


def _rewritten(prompt: Prompt, span: Span, name: str, why: str, severity: Severity) -> Hit:
    wanted = prompt.syntax.spelling % name
    fix = change(prompt, f"Change to `{wanted}`", Edit(span, wanted))
    return Hit(span, f"{why} Write it as `{wanted}`.", fix, severity)
