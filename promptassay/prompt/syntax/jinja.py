"""Jinja, and Nunjucks, which is close to it. Jinja's own parser says what is valid."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from promptassay.prompt.engines.jinja import EXTENSIONS
from promptassay.prompt.syntax.scan import Include, Need, Scan, Tag, Use
from promptassay.text.lines import LineIndex, line_end
from promptassay.text.patterns import lazy
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

if TYPE_CHECKING:
    from jinja2 import Environment

_OPENING = lazy(r"\{[{%#]")
_INSIDE = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?!\{[{%]|CLOSE).)*+"""
_TAG = lazy(
    r"(?P<raw>\{%[-+]?\s*raw\s*-?%\}.*?\{%[-+]?\s*endraw\s*-?%\})|\{\#(?P<comment>.*?)\#\}"
    rf"|\{{\{{(?P<printed>{_INSIDE.replace('CLOSE', '}}(?!})')})\}}\}}"
    rf"|\{{%(?P<statement>{_INSIDE.replace('CLOSE', '%}')})%\}}",
    re.S,
)
_TOKEN = lazy(
    r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<before>[|.]\s*|\bis\s+(?:not\s+)?|^[-+\s]*filter\s+)?
        \b(?P<name>[^\W\d]\w*(?:\.[^\W\d]\w*)*)(?P<after>\s*\(|\s*=(?!=))?""",
    re.X,
)
_KEYWORDS = frozenset(
    "and or not in is if else true false none True False None null loop self varargs kwargs".split()
)
_FUNCTIONS = ("range", "dict", "lipsum", "cycler", "joiner", "namespace", "super", "caller")
_PHRASES = lazy(r"\b(?:with(?:out)? context|ignore missing|recursive|import|as)\b")
_BINDS = lazy(
    r"for\s+(.+?)\s+in\b|set\s+([^=|]+)|(?:macro|call)\b(.*)|(?:from\s.*?)?import\s(.*)", re.S
)
_BLOCKS = ("if", "for", "macro", "call", "block", "filter", "with", "autoescape")
_CONDITIONS = ("if", "for", "macro", "call")
_INCLUDE = lazy(r"""(?:include|import|extends|from)\s+(["'])([^"']+)\1(?!\s*[~+%])""")
_GUARDED = lazy(r"\b(?:if|or|and|is)\b|\|\s*(?:default|d)\b")


@dataclass(frozen=True)
class _Jinja:
    nunjucks: bool
    spelling: str = "{{ %s }}"

    def scan(self, text: str, within: Span) -> Scan:
        scan = _Reader(text).read(within)
        if scan.tags and not scan.problems:
            _validate(self, text, within, scan)
        return scan

    def source(self, template: str) -> str:
        """As Jinja reads it. Nunjucks has a few spellings from JavaScript."""
        if not self.nunjucks:
            return template

        def respelt(tag: re.Match[str]) -> str:
            said = re.sub(r"([=!]=)=", r"\1", tag[0]).replace("elseif", "elif")
            return tag[0] if tag["raw"] else said

        return _TAG.sub(respelt, template)


JINJA, NUNJUCKS = _Jinja(nunjucks=False), _Jinja(nunjucks=True)


def _validate(dialect: _Jinja, text: str, within: Span, scan: Scan) -> None:
    if all(tag.kind == "variable" for tag in scan.tags):
        return  # most templates, which need not wait for Jinja to be imported
    from jinja2 import TemplateSyntaxError

    environment = _environment()
    scan.helpers -= {*environment.filters, *environment.tests, "load", "dump"}
    # Jinja is slow to read text, so it gets that only to tell the line of a fault.
    if _is_valid(dialect.source(" ".join(tag.span.of(text) for tag in scan.tags))):
        return
    try:
        environment.parse(dialect.source(within.of(text)))
    except TemplateSyntaxError as error:
        lines = LineIndex(within.of(text))
        line = lines.line(min(error.lineno - 1, lines.position(len(lines.text))[0]))
        place = trimmed(text, line.shifted(within.start))
        tags = [tag.span for tag in scan.tags if tag.span.overlaps(place)]
        why = (error.message or "").rstrip(".")
        scan.complain(f"Jinja cannot read this: {why}.", tags[0] if len(tags) == 1 else place)
    except (RecursionError, ValueError):
        scan.complain("This template nests too deeply to be read.", scan.tags[0].span)


@lru_cache(maxsize=4)
def _is_valid(source: str) -> bool:
    from jinja2 import TemplateSyntaxError

    try:
        _environment().parse(source)
    except (TemplateSyntaxError, RecursionError, ValueError):
        return False
    return True


@cache
def _environment() -> "Environment":
    from jinja2 import Environment

    return Environment(extensions=EXTENSIONS)


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._scan = text, Scan()
        self._open: list[tuple[str, Span, set[str]]] = []
        """Each open block, with the names that it binds."""
        self._set: set[str] = set()

    def read(self, within: Span) -> Scan:
        text, scan, at = self._text, self._scan, within.start
        while opening := _OPENING.search(text, at, within.end):
            if not (found := _TAG.match(text, opening.start(), within.end)):
                closing = {"{{": "}}", "{%": "%}", "{#": "#}"}[opening[0]]
                rest = Span(opening.start(), min(line_end(text, opening.start()), within.end))
                scan.complain(f"This tag is never closed. End it with `{closing}`.", rest)
                return scan
            span, at, kind = Span(*found.span()), found.end(), found.lastgroup or ""
            said = " ".join(found[kind].strip("-+").split())
            if kind == "comment":
                scan.tags.append(Tag("comment", "", span))
            elif kind == "printed":
                bare = re.fullmatch(r"[^\W\d]\w*(?:\.\w+)*", said)
                scan.tags.append(Tag("variable" if bare else "logic", said, span))
                printed = not (self._conditional or _GUARDED.search(said))
                self._names(Span(*found.span(kind)), "printed" if printed else "optional")
            elif kind == "statement":
                scan.tags.append(Tag("logic", said, span))
                self._statement(said, span, Span(*found.span(kind)))
        for name, span, _ in self._open:
            scan.complain(f"This block is never closed. End it with `{{% end{name} %}}`.", span)
        return scan

    @property
    def _conditional(self) -> bool:
        return any(name in _CONDITIONS for name, _, _ in self._open)

    @property
    def _scopes(self) -> list[set[str]]:
        """The names that have a value of the template's own."""
        return [self._set, *(names for _, _, names in self._open)]

    def _statement(self, said: str, span: Span, inner: Span) -> None:
        scan, keyword = self._scan, re.split(r"\W", said)[0]
        binding = _BINDS.match(said)
        names = set(re.findall(r"\w+", binding[binding.lastindex or 0])) if binding else set()
        if keyword in _BLOCKS:
            own = set(re.findall(r"(\w+)\s*=(?!=)", said)) if keyword == "with" else names
            self._open.append((keyword, span, own))
            self._set |= set(re.findall(r"^macro (\w+)", said))
        elif keyword.removeprefix("end") in _BLOCKS:
            self._close(keyword.removeprefix("end"), span)
        elif included := _INCLUDE.match(said):
            need: Need = "optional" if self._conditional or keyword != "include" else "printed"
            missing_is_fine = "ignore missing" in said
            scan.includes.append(
                Include(included[2], span, need, frozenset().union(*self._scopes), missing_is_fine)
            )
            self._set |= names
        elif keyword == "include":
            scan.uses_everything = True  # which file it is, only the run can tell
        if keyword not in ("block", "endblock"):
            after_keyword = inner.of(self._text).index(keyword) + len(keyword)
            skipped = 0 if keyword == "filter" else after_keyword
            self._names(Span(inner.start + skipped, inner.end), "optional", but=names)
        if keyword == "set":
            self._set |= names

    def _names(self, inner: Span, need: Need, but: set[str] | None = None) -> None:
        scan, scopes = self._scan, [*self._scopes, but or set()]
        for token in _TOKEN.finditer(_PHRASES.sub(lambda m: " " * len(m[0]), inner.of(self._text))):
            name, before, after = token["name"], token["before"], (token["after"] or "").strip()
            root = (name or "").partition(".")[0]
            if not name or root in _KEYWORDS or after == "=" or (before or "").startswith("."):
                continue
            is_free = not any(root in scope for scope in scopes)
            if before or (after == "(" and name == root and is_free):
                scan.helpers |= {root}.difference(_FUNCTIONS)
            elif is_free:
                start = inner.start + token.start("name")
                path = name.rpartition(".")[0] if after == "(" else name
                scan.uses.append(Use(path, Span(start, start + len(root)), need))

    def _close(self, name: str, span: Span) -> None:
        if not self._open:
            self._scan.complain("This closes a block that was never opened.", span)
            return
        opened, start, _ = self._open.pop()
        if opened in _CONDITIONS:
            self._scan.blocks.append(Span(start.start, span.end))
        if opened != name:
            message = f"The open block is `{opened}`. End it with `{{% end{opened} %}}`."
            self._scan.complain(message, span)
