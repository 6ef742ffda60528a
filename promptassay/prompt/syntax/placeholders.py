"""Templates without logic: a name in some kind of brackets is replaced by its value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from promptassay.prompt.rendered import as_text, check_rendered_size
from promptassay.prompt.syntax.scan import Need, Scan, Tag, Use
from promptassay.text.patterns import lazy
from promptassay.text.prose import code_blocks, without_code
from promptassay.text.spans import Regions, Span

NAME = r"[^\W\d][\w-]*(?:\.[\w-]+)*"
ABSENT: Any = object()


@dataclass(frozen=True)
class Placeholders:
    spelling: str
    pattern: re.Pattern[str]
    """Its last group to match is a variable's name, unless that is `literal`: an escaped text."""
    unclosed: re.Pattern[str] | None = None
    optional: Callable[[str], Callable[[re.Match[str]], bool]] | None = None
    """Given a text, tells the placeholders in it that stay as they are if they have no value."""
    shown: Callable[[str, Any], str] | None = None
    """From a placeholder and its value to the text, where the placeholder has a say in that."""

    def scan(self, text: str, within: Span) -> Scan:
        scan = Scan()
        found = list(self.pattern.finditer(text, within.start, within.end))
        is_optional = self.optional(text) if found and self.optional else lambda _: False
        for use in found:
            if (group := use.lastgroup or 0) != "literal":
                need: Need = "optional" if is_optional(use) else "printed"
                start = use.start(group)
                root = Span(start, start + len(use[group].partition(".")[0]))
                scan.tags.append(Tag("variable", use[group], Span(*use.span())))
                scan.uses.append(Use(use[group], root, need))
        if self.unclosed and self.unclosed.search(text, within.start, within.end):
            for broken in self.unclosed.finditer(without_code(text), within.start, within.end):
                whole = self.spelling % (broken["name"] or broken["unopened"])
                span = Span(broken.start(), broken.start() + len(broken[0].rstrip()))
                scan.complain(f"This variable lacks a brace. Write it as `{whole}`.", span)
        return scan

    def fill(self, template: str, values: Mapping[str, Any]) -> str:
        """In one pass, so that brackets in a value stay text. A name without a value stays."""
        size = len(template)

        def substitute(use: re.Match[str]) -> str:
            nonlocal size
            if (group := use.lastgroup or 0) == "literal":
                return use[group]
            if (value := look_up(values, use[group])) is ABSENT:
                return use[0]
            text = self.shown(use[0], value) if self.shown else as_text(value)
            check_rendered_size(size := size + len(text))
            return text

        return self.pattern.sub(substitute, template)


def look_up(values: Mapping[str, Any], name: str) -> Any:
    value: Any = values
    for step in [name] if name in values else name.split("."):
        if not isinstance(value, Mapping) or step not in value:
            return ABSENT
        value = value[step]
    return value


_SPACE = r"[^\S\r\n]*+"
_FOREIGN = lazy(r"\{\{ (?=[^{}\r\n]*[?(=|+])[^{}\r\n]+ \}\}")
_HAS_BRACES_OF_ITS_OWN = lazy(
    r"[`~]+ *(?:html|vue|[jt]sx?|svelte|astro"
    r"|handlebars|hbs|mustache|jinja2?|liquid|twig|go|ya?ml)\b"
)


def _samples_of_another_language(text: str) -> Callable[[re.Match[str]], bool]:
    blocks = Regions(b for b in code_blocks(text) if _HAS_BRACES_OF_ITS_OWN.match(text, b.start))
    mixed = _FOREIGN.search(text) is not None
    return lambda use: (mixed and use[0][2] == " ") or bool(blocks.around(Span(*use.span())))


# Each begins with a literal and only then looks behind it, which is many times faster.
UNCLOSED_BRACES = lazy(
    rf"\{{(?<![\\$=]\{{)\{{{_SPACE}(?P<name>(?>{NAME})){_SPACE}\}}?+(?!(?:[^\r\n{{]*\}})|[:(])"
    rf"|\{{(?<![{{$\w]\{{)(?P<unopened>(?>{NAME}))\}}\}}"
)
DOUBLE_BRACES = Placeholders(
    "{{%s}}",
    lazy(
        rf"\\(?P<literal>\{{\{{(?={_SPACE}{NAME}{_SPACE}\}}\}}))"
        rf"|\{{\{{{_SPACE}(?P<name>{NAME}){_SPACE}\}}\}}"
    ),
    UNCLOSED_BRACES,
    _samples_of_another_language,
)
NO_VARIABLES = Placeholders("", lazy(r"\A(?!)"))
