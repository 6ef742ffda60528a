import re
from collections.abc import Iterator

from promptassay.prompt.model import Input, Prompt
from promptassay.protocol.assessment import Fix
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import whole_lines
from promptassay.rules.support.nearby import before
from promptassay.rules.support.spelling import closest
from promptassay.rules.support.variables import declared, only_sampled, undeclared
from promptassay.text.spans import Edit


@rule("unused-variable", "warning")
def unused_variable(context: Context) -> Iterator[Hit]:
    """An input is declared, but the prompt never uses it.

    Callers supply a value that the model never sees. The rule also reports a GitHub Models or
    promptfoo prompt that uses none of its cases' variables, so that every case sends the same text.

    Flagged, in `reply.prompt`:

        ---
        input:
          schema:
            message: string
            tone: string
        ---
        Reply to {{message}}.

    Accepted:

        ---
        input:
          schema:
            message: string
            tone: string
        ---
        Reply to {{message}} in a {{tone}} tone.

    The fix removes the declaration.
    """
    prompt = context.prompt
    if prompt.scan.uses_everything or prompt.problems:  # a broken template is read only in part
        return
    if (inputs := declared(prompt)) is None:
        yield from _ignores_its_cases(context)
        return
    used = {use.root for use in prompt.uses}
    if tools := prompt.header.keys.get("tools"):  # Prompty can bind an input to a tool's parameter
        used |= {node.string() for node in tools.scalars()}
    unused = [name for name, given in inputs.items() if name not in used and given.kind != "thread"]
    strays = {use.root for use in undeclared(prompt)[:100] if use.need != "scoped"}
    misspelt = {closest(name, unused) for name in strays}
    # A sample in a file of its own may serve several prompts.
    shared = only_sampled(prompt) and bool(prompt.header.keys.string("sample"))
    for name in (name for name in unused if name not in misspelt):
        fix = _removal(prompt, name, inputs[name]) if len(inputs) > 1 and not shared else None
        message = f"The prompt never uses `{name}`."
        yield Hit(inputs[name].span, message, fix, "info" if shared else None)


def _removal(prompt: Prompt, name: str, given: Input) -> Fix | None:
    """Only where the declaration has lines of its own, and nothing else in the header names it."""
    text, lead = prompt.text, before(prompt.text, given.entry.start)
    header = prompt.header.keys.span.of(text)
    elsewhere = header.replace(given.entry.of(text), "", 1)
    if lead.strip() not in ("", "-") or re.search(rf"\b{re.escape(name)}\b", elsewhere):
        return None
    return Fix(title=f"Remove `{name}`", edits=(Edit(whole_lines(text, given.entry), ""),))


def _ignores_its_cases(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    if prompt.format not in ("github-models", "promptfoo") or len(context.suite.cases) < 2:
        return
    for variant in prompt.variants:
        if context.given and variant.template and "{{" not in variant.template and not variant.uses:
            names = ", ".join(f"`{name}`" for name in sorted(context.given)[:5])
            yield Hit(variant.first_line, f"The cases give {names}, but this prompt uses none.")
