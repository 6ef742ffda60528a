"""Markdown or plain text with `{{variables}}`: one message, and no logic."""

import re
from collections.abc import Mapping
from pathlib import Path

from promptassay.prompt.files import Files
from promptassay.prompt.formats import dotprompt
from promptassay.prompt.header import opens_with_template, split_header, whole
from promptassay.prompt.model import Header, Prompt
from promptassay.prompt.syntax.placeholders import DOUBLE_BRACES
from promptassay.prompt.syntax.scan import Syntax
from promptassay.text.language import language
from promptassay.text.patterns import lazy
from promptassay.text.prose import without_code

NAME = "plain"
KEYS: Mapping[str, str] = dotprompt.KEYS

_SITE_GENERATOR = lazy(r"\{%|\{\{[<%]|\{\{\s*(?:site|page|cookiecutter)\.|\$\{\{")
_PAGE_OR_LETTER = lazy(
    r"\A\W*(?:<(?:!doctype|html|div|\?xml)\b|(?:hi|hello|dear) \{\{[^{}]*\}\},?[ \t]*[\r\n]"
    r"|\{%-? extends\b[^%]*\.html"
    r"|---(?:[^\r\n]*+[\r\n]++){1,12}?(?:layout|permalink|sidebar_\w+):)",
    re.I,
)
_OTHER_KIND_OF_FILE = lazy(r"\.(?!(?:md|txt|prompt|[a-z]{2}_[A-Z]{2})\.)\w+\.j(?:2|inja2?)$")
_TO_A_MODEL = lazy(
    r"""\b(?:you\ are\ an?|your\ (?:task|job|role|goal)\ is|sub-?agents|assistant|LLM)\b
      | (?:^|[.:]\ )\W{0,4}(?:please\ )?
        (?:summari[sz]e|sum\ up|classify|categori[sz]e|translate|extract|rewrite|rephrase|answer
          |reply|respond|write|draft|generate|explain|describe|analy[sz]e|review|evaluate|rate
          |grade|decide|identify|route|sort|label|suggest|given|act\ as|tell\ me)\ """,
    re.I | re.M | re.X,
)
_MODEL_IN_HEADER = lazy(r"\W?---[\r\n]++(?:(?!---)[^\r\n]++[\r\n]++)*?model: ")
_DATA_MARK = lazy(r'[\d"$:\[\],=/]')
_OPENING = 1500  # characters, in which a text shows what it is


def claims(path: Path, text: str, files: Files) -> bool:
    return True


def is_pattern(path: Path) -> bool:
    """One of Fabric's."""
    return path.name == "system.md" and path.parent.parent.name == "patterns"


def is_for_people(path: Path, text: str) -> bool:
    """The template of a web page, a letter or a config file."""
    if "ISSUE_TEMPLATE" in path.parts:
        return True
    return ".prompt." not in path.name and bool(
        _OTHER_KIND_OF_FILE.search(path.name) or _PAGE_OR_LETTER.match(text[:2000])
    )


def is_prose(text: str) -> bool:
    """Not data, or what a build has generated."""
    opening = text[:_OPENING]
    return len(opening) < 200 or len(_DATA_MARK.findall(opening)) < len(opening) / 4


def addresses_a_model(text: str) -> bool:
    """The cues are English, so a text in another language gets the benefit of the doubt."""
    opening = text[:_OPENING]
    return bool(_TO_A_MODEL.search(opening)) or language(opening) not in (None, "en")


def names_a_model(text: str) -> bool:
    return bool(_MODEL_IN_HEADER.match(text[:_OPENING]))


def has_variables(text: str) -> bool:
    return any(use.lastgroup == "name" for use in DOUBLE_BRACES.pattern.finditer(text))


def is_template(text: str) -> bool:
    """Whether it has a variable of its own: not in a code sample, and not a web site's."""
    prose = without_code(text) if "{{" in text else ""
    return has_variables(prose) and not _SITE_GENERATOR.search(prose)


def parse(path: Path, text: str, files: Files) -> Prompt:
    return parse_text(path, text, NAME, DOUBLE_BRACES)


def parse_text(path: Path, text: str, name: str, syntax: Syntax) -> Prompt:
    """For any format that is a text with optional front matter."""
    header, body, problems = (
        (Header(), whole(text), [])
        if opens_with_template(text)
        else split_header(text, dotprompt.understand)
    )
    scan = syntax.scan(text, body)
    scan.problems[:0] = problems
    return Prompt(path, text, name, syntax, body, header, scan, input_follows=is_pattern(path))
