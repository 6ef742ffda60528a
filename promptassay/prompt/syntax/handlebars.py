"""Handlebars, and Mustache, which is a part of it."""

import re
from dataclasses import dataclass

from promptassay.prompt.syntax.scan import Include, Need, Scan, Tag, Use
from promptassay.text.lines import line_end
from promptassay.text.patterns import lazy
from promptassay.text.spans import Span

BUILT_IN = frozenset(
    "if unless each with lookup log else inline "
    "role history media section json ifEquals unlessEquals".split()
)
_KEEPS_CONTEXT = ("if", "unless", "ifEquals", "unlessEquals", "role", "section")
_ROLES = ("system", "user", "model", "tool")
_OPENING = lazy(r"\{\{(?<!(?<!\\)\\\{\{)")
_TAG = lazy(
    r"""\{\{\{\{raw\}\}\}\}.*?\{\{\{\{/raw\}\}\}\}
      | \{\{~?(?P<comment>!--.*?--|!(?!--).*?)~?\}\}
      | \{\{~?\{(?P<raw>(?:(?!\{\{).)*?)\}~?\}\}
      | \{\{~?(?P<inner>(?:(?!\{\{).)*?)~?\}\}""",
    re.S | re.X,
)
_ROLE = lazy(r"""\#?role\s+["'](\w+)["']""")
_PATH = lazy(r"(?P<up>(?:\.\./)+|@root\.|this\.)?(?P<name>[^\W\d][\w-]*(?:\.[\w-]+)*)")
_TOKEN = lazy(r""""[^"]*"|'[^']*'|as\s+\|[^|]*\||[^\s()="']+=?|[()"']""")
_SIGIL = lazy(r"\s*(?:\#>|\#\*|else\s|[\#^/>&])?\s*")
_LITERALS = ("true", "false", "null", "undefined", "else", "this")


@dataclass(frozen=True)
class _Handlebars:
    spelling: str = "{{%s}}"

    def scan(self, text: str, within: Span) -> Scan:
        return _Reader(text).read(within)


HANDLEBARS = _Handlebars()


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._scan = text, Scan()
        self._open: list[tuple[str, Span]] = []
        self._inline: set[str] = set()

    def read(self, within: Span) -> Scan:
        text, scan, at = self._text, self._scan, within.start
        while opening := _OPENING.search(text, at, within.end):
            found = _TAG.match(text, opening.start(), within.end)
            if not found or re.search(r"\}[^}]*[\r\n]", found["inner"] or ""):
                rest = Span(opening.start(), min(line_end(text, opening.start()), within.end))
                scan.complain("This tag is never closed. End it with `}}`.", rest)
                return scan
            span, at = Span(*found.span()), found.end()
            if found["comment"]:
                scan.tags.append(Tag("comment", "", span))
            elif found.lastgroup:
                self._tag(span, Span(*found.span(found.lastgroup)))
        for name, span in self._open:
            scan.complain(f"This block is never closed. End it with `{{{{/{name}}}}}`.", span)
        scan.includes = [tag for tag in scan.includes if tag.name not in self._inline]
        return scan

    def _tag(self, span: Span, inner: Span) -> None:
        text, scan = self._text, self._scan
        lead = _SIGIL.match(text, inner.start, inner.end)
        assert lead
        sigil, said = lead[0].strip(), " ".join(inner.of(text).split()).removeprefix("&").strip()
        tokens = list(_TOKEN.finditer(text, lead.end(), inner.end))
        words = [token[0] for token in tokens]
        if role := _ROLE.fullmatch(said):
            scan.tags.append(Tag("role", role[1], span))
            if role[1] not in _ROLES:
                scan.complain(f"`{role[1]}` is not a role. Use system, user or model.", span)
        elif _PATH.fullmatch(said) and said.split(".")[0] not in (*_LITERALS, "history"):
            scan.tags.append(Tag("variable", said, span))
        else:
            scan.tags.append(Tag("logic", said, span))

        if not tokens:
            if sigil != "^":
                scan.complain("This tag is empty. Name a variable in it.", span)
        elif words.count("(") != words.count(")") or {'"', "'"} & set(words):
            scan.complain("A quote or a parenthesis in this tag is not closed.", span)
        elif sigil == "/":
            self._close(words[0], span)
        else:
            self._call(sigil, tokens, span)
            if sigil.startswith(("#", "^")):
                self._open.append((words[0], span))

    def _call(self, sigil: str, tokens: list[re.Match[str]], span: Span) -> None:
        scan, words = self._scan, [token[0] for token in tokens]
        scoped = any(name not in _KEEPS_CONTEXT for name, _ in self._conditions)
        need: Need = "scoped" if scoped else "optional" if self._conditions else "printed"
        if sigil == "#*":
            self._inline.add(words[-1].strip("\"'"))
        elif ">" in sigil and words[0] != "(" and not words[0].startswith("@"):
            own_context = len(words) > 1 and not words[1].endswith("=")
            bound = frozenset(word[:-1] for word in words if word.endswith("="))
            scan.includes.append(
                Include(
                    words[0].strip("\"'"),
                    span,
                    "scoped" if own_context else need,
                    bound,
                    "#" in sigil,
                )
            )
        elif words == ["else"] and not self._open:
            scan.complain("This `else` stands outside any block.", span)
        elif sigil == "#" and len(words) == 1 and words[0] in ("if", "unless", "each", "with"):
            scan.complain(f"`{words[0]}` needs a variable after it.", span)

        need = "optional" if sigil not in ("", "&") and need == "printed" else need
        for index, token in enumerate(tokens):
            called = words[index - 1] == "(" if index else len(words) > 1 or words[0] in BUILT_IN
            if index == 0 and (">" in sigil or words == ["history"]):
                continue
            if called and (index or sigil or len(words) > 1):
                scan.helpers |= {token[0]} - BUILT_IN
            elif token[0] == "@root" or (token[0] in ("this", ".") and not scoped):
                scan.uses_everything = True
            elif (path := _PATH.fullmatch(token[0])) and path["name"] not in _LITERALS:
                start = token.start() + path.start("name")
                root = Span(start, start + len(path["name"].partition(".")[0]))
                outer = path["up"] not in (None, "this.")
                scan.uses.append(Use(path["name"], root, "optional" if outer else need))

    @property
    def _conditions(self) -> list[tuple[str, Span]]:
        return [block for block in self._open if block[0] != "role"]

    def _close(self, name: str, span: Span) -> None:
        if not self._open:
            self._scan.complain("This closes a block that was never opened.", span)
            return
        opened, start = self._open.pop()
        if opened != "role":
            self._scan.blocks.append(Span(start.start, span.end))
        if opened != name:
            message = f"The open block is `{opened}`. End it with `{{{{/{opened}}}}}`."
            self._scan.complain(message, span)
