"""A reply's punctuation, case, language and frame."""

import re

from promptassay.checks.structured import NotJson, parse_json
from promptassay.text.language import NAMES, other_language
from promptassay.text.patterns import lazy
from promptassay.text.prose import without_code

_MARKS = {
    "comma": lazy(r"[，،]|(?<!\d),|,(?!\d)"),
    "semicolon": lazy("[;；]"),
    "exclamation mark": lazy(r"[!！](?!\[)"),
    "em dash": lazy("—"),
    "emoji": lazy("[\U0001f1e6-\U0001f1ff\U0001f300-\U0001faff✅❌✨⭐⚡]|[\u2600-\u27bf]\ufe0f"),
}
_ADDRESS = lazy(r"https?://\S+")
_FENCED = lazy(r"```\w*+(.*)```", re.S)


def _prose(output: str) -> str:
    """Code and web addresses have a spelling of their own."""
    return _ADDRESS.sub(" ", without_code(output))


def no_mark(value: tuple[str], output: str) -> str | None:
    found = _MARKS[value[0]].search(_prose(output))
    return f"has the {value[0]} “{found[0]}”" if found else None


def case(value: tuple[str], output: str) -> str | None:
    is_wrong = str.isupper if value[0] == "lower" else str.islower
    word = next((word for word in _prose(output).split() if any(map(is_wrong, word))), None)
    return f"“{word[:40]}” is not in {value[0]} case" if word else None


def language(value: tuple[str], output: str) -> str | None:
    other = other_language(_prose(output), value[0])
    return f"is in {NAMES[other]}" if other else None


def quoted(_: tuple[()], output: str) -> str | None:
    text = output.strip()
    wrapped = len(text) > 1 and text[0] in '"“„«' and text[-1] in '"”“»'
    return None if wrapped else "is not wrapped in double quotation marks"


def title(_: tuple[()], output: str) -> str | None:
    return None if re.search(r"<<\s?[^<>\s][^<>\n]*>>", output) else "has no title in << and >>"


def postscript(value: tuple[str], output: str) -> str | None:
    letters = r"\.? ?".join(filter(str.isalpha, value[0]))
    found = re.search(rf"(?<![\w.]){letters}\b", output, re.I)
    return None if found else f"has no {value[0]}"


def json_block(_: tuple[()], output: str) -> str | None:
    fenced = _FENCED.fullmatch(output.strip())
    try:
        parse_json(fenced[1] if fenced else output)
    except NotJson as error:
        return str(error)
    return None
