from collections import Counter
from collections.abc import Iterator

from promptassay.prompt.formats import claude_command, copilot, plain
from promptassay.prompt.model import Prompt
from promptassay.rules.rule import Context, Hit, rule
from promptassay.rules.support.fixes import rename, respell
from promptassay.rules.support.spelling import are_siblings, bare, closest, is_swap
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span
from promptassay.text.stretches import by_stretch

_MAX_NAMES = 100
_COMMON = (
    "input stdin query question answer context content message history conversation language "
    "document summary prompt response current"
).split()
_LETTERS = {code: " " for code in range(128) if not chr(code).isalpha()}
_PART = lazy(r"[A-Z][a-z]{4,30}|[a-z]{5,30}|[A-Z]{5,30}")
_BOUND = lazy(r"(?:for|set) (\w+)")
_ARGUMENTS = lazy(r"\$(?:\{([A-Za-z]{7,12})\}|([A-Za-z]{7,12})\b|(ARGS)\b)")
_INPUT = lazy(r"\$\{(\w{4,7}(?::[ ]?|[.= ]))[\w-]+(?::[^}\r\n]{0,200})?\}")
_NO_DOLLAR = lazy(r"\{(?<![${]\{)(?=input:[\w-]+[:}])")
_EDITOR = lazy(r"\$\{(\w{4,30})\}")


@rule("misspelt-variable", "warning")
def misspelt_variable(context: Context) -> Iterator[Hit]:
    """A variable's name is almost that of another one.

    Where no header declares the inputs, a slip makes a new variable that nothing fills. Names are
    compared with each other, with those that the cases give, and with the format's own, such as
    `$ARGUMENTS`, `${input:name}` and `${selection}`. `item` and `items`, or `text1` and `text2`,
    are taken to differ on purpose. A name that swaps two letters of a word in the text is a note.

    Flagged, in `translate.md`:

        Translate this into {{language}}. Reply in {{langauge}} only.

    Accepted:

        Translate this into {{language}}. Reply in {{language}} only.

    The fix changes it to the other name.
    """
    prompt = context.prompt
    if prompt.syntax is claude_command.ARGUMENTS:
        yield from _arguments(context)
        return
    if prompt.syntax is copilot.VARIABLES:
        yield from _editor_variables(context)
    if prompt.header.inputs is None:
        yield from _lookalikes(context)


def _lookalikes(context: Context) -> Iterator[Hit]:
    prompt = context.prompt
    uses = [use for use in prompt.uses if not use.included]
    counts = Counter(use.root for use in uses)
    known = context.given | _own_names(prompt)
    ranked = [name for name, _ in counts.most_common(_MAX_NAMES)]  # equals stay in their order
    meant: dict[str, str] = {}
    for rank, name in enumerate(ranked):
        if name in known or (
            name.casefold() in map(str.casefold, known) and prompt.format != "promptfoo"
        ):
            continue
        close = closest(name, known)
        if close and (close not in counts or _is_slip(name, close)):
            if close in context.given or not are_siblings(name, close):
                meant[name] = close
        elif (close := closest(name, ranked[:rank], 1)) and _is_slip(name, close):
            # Of two that are as common, the one that the text also spells out is the right one.
            spelt = [context.ascii_lower.count(word.lower()) for word in (name, close)]
            if counts[name] == counts[close] and spelt[0] > spelt[1] and name not in close:
                name, close = close, name
            meant[name] = close
    lone = [name for name in ranked if counts[name] == 1 and name not in known]
    guessed = _respelt(context, [name for name in lone if name not in meant.values()])
    for use in uses:
        if close := meant.get(use.root) or guessed.get(use.root):
            message = f"Is `{use.root}` a misspelling of `{close}`?"
            fix = rename(prompt, use.span, close)
            yield Hit(use.span, message, fix, None if use.root in meant else "info")


def _respelt(context: Context, names: list[str]) -> dict[str, str]:
    """Names with a word that is a common one, or one of the text's, with two letters swapped."""
    found = {}
    for name in names:
        for part in _PART.finditer(name):
            word = part[0].lower()
            swaps = range(1, len(word) - 1) if _frequency(context, word) < 2 else ()
            for i in (i for i in swaps if word[i] != word[i + 1]):
                if _frequency(context, _swapped(word, i)):
                    found[name] = _swapped(name, part.start() + i)
    return found


def _frequency(context: Context, word: str) -> int:
    if word in _COMMON:
        return 2
    return sum(counts.get(word, 0) for _, counts in by_stretch(_vocabulary, context.ascii_lower))


def _vocabulary(text: str) -> Counter[str]:
    return Counter(text.translate(_LETTERS).split())


def _swapped(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _own_names(prompt: Prompt) -> set[str]:
    """Those that the format or the template itself gives a value to."""
    bound = (_BOUND.match(tag.name) for tag in prompt.tags if tag.kind == "logic")
    names = {found[1] for found in bound if found}
    return names | {"input"} if plain.is_pattern(prompt.path) else names


def _is_slip(name: str, other: str) -> bool:
    """One letter tells many short words apart, such as `date` and `data`."""
    a, b = bare(name), bare(other)
    if are_siblings(name, other) or {a[:3], b[:3]} == {"min", "max"}:
        return False
    if {a, b} in ({"context", "content"}, {"count", "county"}, {"employee", "employer"}):
        return False
    return a == b or is_swap(a, b) or max(len(a), len(b)) >= (6 if len(a) == len(b) else 5)


def _arguments(context: Context) -> Iterator[Hit]:
    text = context.prompt.unmarked
    for found in _ARGUMENTS.finditer(text):
        name, in_prose = found[found.lastindex or 0], context.prose[found.start()] == "$"
        if found[0] == "$ARGUMENTS" or not (in_prose or (name.isupper() and name != "ARGS")):
            continue
        is_close = name in ("ARGS", "ARGUMENTS") or closest(name, ["ARGUMENTS"])
        if is_close and f"{name}=" not in text:
            span = Span(*found.span())
            message = f"`{found[0]}` is never filled. The arguments are `$ARGUMENTS`."
            yield Hit(span, message, respell(span, "$ARGUMENTS"))


def _editor_variables(context: Context) -> Iterator[Hit]:
    text = context.prompt.unmarked
    for found in _INPUT.finditer(text):
        word, in_prose = found[1].rstrip(":.= "), context.prose[found.start()] == "$"
        is_close = word == "input" or closest(word, ["input"])
        if found[1] != "input:" and is_close and (in_prose or ":" in found[1]):
            span = Span(*found.span(1))
            message = "This is never filled. An input is written `${input:name}`."
            yield Hit(span, message, respell(span, "input:"))
    for found in _NO_DOLLAR.finditer(text):
        span = Span(*found.span())
        yield Hit(span, "Without a `$` this is never filled.", respell(span, "${"))
    for found in _EDITOR.finditer(text):
        name = found[1]
        close = name not in copilot.FROM_THE_EDITOR and closest(name, copilot.FROM_THE_EDITOR)
        if close and not name.isupper() and (len(close) > 4 or is_swap(name, close)):
            span = Span(*found.span(1))
            message = f"The editor has no `{name}`. Did you mean `{close}`?"
            yield Hit(span, message, respell(span, close))
