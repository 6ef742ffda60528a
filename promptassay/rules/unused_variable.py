import re
from collections.abc import Iterator

from promptassay.prompt.model import Input, Prompt
from promptassay.prompt.promptfoo_config import config_of
from promptassay.prompt.values import wanted
from promptassay.protocol.assessment import Fix
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import whole_lines
from promptassay.rules.support.nearby import before
from promptassay.rules.support.spelling import closest
from promptassay.rules.support.variables import only_sampled, undeclared
from promptassay.text.patterns import lazy
from promptassay.text.spans import Edit

_FOR_THE_TESTS = lazy(
    r"^_|^id$|expect|answer|reference|truth|label|category|comment|note|description|query|context",
    re.I,
)


@rule("unused-variable", "warning")
def unused_variable(context: Context) -> Iterator[Hit]:
    """An input is declared, but the prompt never uses it.

    Callers supply a value that the model never sees. Where no header declares the inputs, a
    variable that every case gives, and that neither the prompt nor an assertion uses, is a note.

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
    if (inputs := prompt.header.inputs) is None:
        yield from _unused_by_cases(context)
        return
    used = {use.root for use in prompt.uses}
    if tools := prompt.header.keys.get("tools"):  # Prompty can bind an input to a tool's parameter
        used |= {node.string() for node in tools.scalars()}
    unused = [name for name, given in inputs.items() if name not in used and given.kind != "thread"]
    strays = {use.root for use in undeclared(prompt)[:100] if use.need != "scoped"}
    misspelt = {closest(name, unused) for name in strays}
    # A sample in a file of its own may serve several prompts.
    shared = only_sampled(prompt) and bool(prompt.header.keys.string("sample"))
    misspelt |= set(re.findall(r"\{ ?(\w++) ?\}", context.prose))  # `invalid-template` reports it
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


def _unused_by_cases(context: Context) -> Iterator[Hit]:
    """A case's variable may also be there for an assertion, or only to label the case."""
    prompt, cases = context.prompt, context.suite.cases
    if not (cases and prompt.template) or prompt.input_follows or _has_other_prompts(context):
        return
    unused = {name for name in context.given if all(name in case.variables for case in cases)}
    unused -= {name for name in unused if name.casefold() in map(str.casefold, wanted(prompt))}
    unused -= {closest(name, unused) for name in sorted(prompt.variables - context.given)[:100]}
    for name in sorted(name for name in unused if not _FOR_THE_TESTS.search(name)):
        read = re.compile(rf"(?:\{{\{{[^{{}}]{{0,80}}|vars\W{{1,2}}|\{{){re.escape(name)}\b")
        if not any(read.search(source.text) for source in context.suite.sources):
            message = f"Every case gives `{name}`, but the prompt never uses it."
            yield Hit(prompt.first_line, message, None, "info" if prompt.variables else None)


def _has_other_prompts(context: Context) -> bool:
    """A promptfoo config's cases serve all of its prompts."""
    prompt = context.prompt
    config = prompt.format == "promptfoo" and config_of(prompt.path, prompt.text, context.files)
    if not config or not any(entry.pattern for entry in config.entries):
        return False
    return bool(prompt.variables) and (len(config.entries) > 1 or len(config.prompt_files()) > 1)
