"""The one guard before every patch and every rewrite."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptassay.checks.answers import quoted_cases, varying_values
from promptassay.checks.derived import derive
from promptassay.checks.instructions import instructions
from promptassay.prompt.cases.model import Case
from promptassay.prompt.formats import parse
from promptassay.prompt.model import Prompt, Reader
from promptassay.protocol.assessment import Finding
from promptassay.text.diff import diff
from promptassay.text.language import changes_language
from promptassay.text.lines import plain
from promptassay.text.prose import (
    code_blocks,
    content_words,
    excerpt,
    is_unspaced,
    sentences,
    without_code,
    words,
)
from promptassay.text.spans import Span

_FORBIDS = re.compile(
    r"\b(?:never|not|no|cannot|avoid|without|forbidden)\b|n['’]t\b|不要|不得|禁止|切勿", re.I
)
_BINDS = re.compile(
    r"\b(?:never|must|always|required?|forbidden|do not|don['’]t|may not|should not|shall)\b"
    r"|\b(?:jamais|toujours|nunca|siempre|sempre|niemals|immer|muss)\b|不要|不得|禁止|切勿|必须|务必",
    re.I,
)
_OPENING_REMARK = re.compile(
    r"\W*(?:(?:sure|certainly|of course|okay|absolutely)\b[!,.]"
    r"|here(?:['’]s| is) .{0,40}\b(?:prompt|version|rewrite)"
    r"|(?:the )?(?:revised|improved|rewritten|updated|new) (?:prompt|version)\W*$"
    r"|I(?:['’]ve| have) (?:re|up|ad|ma|ch)|以下是.{0,12}提示)",
    re.I,
)
_CLOSING_REMARK = re.compile(
    r"^\W*(?:(?:key |summary of |main )?(?:changes|improvements)(?: made)?\W*:"
    r"|what (?:I )?changed|let me know|I hope"
    r"|I(?:['’]ve| have)? (?:added|changed|kept|made|revised|rewrote|updated)"
    r"|this (?:revised |new )?(?:version|revision|rewrite))",
    re.I | re.M,
)
_SCHEMA_KEY = re.compile(r'"([\w$-]+)"\s*:')
_VARIABLE = re.compile(r"\{\{.*?\}\}")
_LEAKED_WORDS = 6


@dataclass(frozen=True)
class Guard:
    prompt: Prompt
    cases: Sequence[Case]
    read: Reader

    def refusal(
        self, text: str, fixing: Sequence[Finding], *, from_failures: bool = False
    ) -> str | None:
        """Why `text` may not replace the prompt, if it may not.

        A patch `from_failures` was put together by code. It brings labels and examples from the
        tests on purpose, so their language, length and source are not held against it.
        """
        old, new = self.prompt, parse(self.prompt.path, text, self.read)
        named = [finding.span for finding in fixing if finding.names_passage]
        reasons = [_template(old, new), _requirements(old, new, named)]
        if not from_failures:
            reasons += [_manner(old, new, len(fixing)), self._leaks(new)]
        return next((reason for group in reasons for reason in group), None)

    def _leaks(self, new: Prompt) -> Iterator[str]:
        known, added = words(self.prompt.template), words(new.template)
        size = _LEAKED_WORDS * (2 if is_unspaced(new.template) else 1)
        fresh = _runs(added, size) - _runs(known, size)
        numbers = {word for word in set(added) - set(known) if sum(map(str.isdigit, word)) >= 5}
        whole = quoted_cases(new, self.cases) - quoted_cases(self.prompt, self.cases)
        for index, values in enumerate(varying_values(self.cases)):
            case = self.cases[index]
            said = words(" ".join([*values, case.answer if isinstance(case.answer, str) else ""]))
            if index in whole or fresh & _runs(said, size) or numbers.intersection(said):
                yield f"it copies test data from {case.name}"


def _runs(said: list[str], size: int) -> set[tuple[str, ...]]:
    return {tuple(said[at : at + size]) for at in range(len(said) - size + 1)}


def _template(old: Prompt, new: Prompt) -> Iterator[str]:
    if old.front_matter != new.front_matter:
        yield "it changes the front matter"
    for name in sorted(old.variables - new.variables):
        yield f"it loses the variable `{name}`"
    for name in sorted(new.variables - old.variables):
        yield f"it adds the variable `{name}`, which nothing fills"
    for problem in new.problems:
        yield f"it breaks the template: {problem.message.rstrip('.')}"
    if not new.template:
        yield "it is empty"

    def names(prompt: Prompt, kind: str) -> list[str]:
        return [tag.name for tag in prompt.tags if tag.kind == kind]

    before, after = Counter(names(old, "logic")), Counter(names(new, "logic"))
    for tag in (before - after) + (after - before):
        yield f"it changes the template's logic at `{{{{{tag}}}}}`"
    remaining = iter(names(new, "role"))
    for role in names(old, "role"):
        if role not in remaining:
            yield f"it drops or moves the `{role}` role marker"
    if not old.has_roles and new.text.count("{{") - len(new.tags) > old.text.count("{{") - len(
        old.tags
    ):
        yield "it adds template syntax that this format does not have"


def _requirements(old: Prompt, new: Prompt, named: list[Span]) -> Iterator[str]:
    def protected(span: Span) -> bool:
        return not any(span.overlaps(passage) for passage in named)

    body = new.template
    for block in code_blocks(old.unmarked):
        if protected(block) and plain(block.of(old.text)).strip() not in body:
            yield "it changes a code block"
    kept = set(words(body))
    for key in _SCHEMA_KEY.finditer(old.text, old.body.start):
        if protected(Span(*key.span())) and not kept.issuperset(words(key[1])):
            yield f"it drops the field `{key[1]}`"

    said = [span.of(new.text) for span in sentences(new.unmarked)]
    checks, derived = derive(new), derive(old)
    for check in derived:
        sentence = check.span.of(old.text)
        if protected(check.span) and check not in checks and plain(sentence) not in body:
            yield f"it drops or changes the requirement “{excerpt(sentence, 80)}”"
    for span in instructions(old):
        rule = span.of(old.text)
        gone = _BINDS.search(rule) and protected(span) and plain(rule) not in body
        if gone and not any(_says_the_same(rule, sentence) for sentence in said):
            yield f"it drops or changes the requirement “{excerpt(rule, 80)}”"


def _says_the_same(rule: str, sentence: str) -> bool:
    needed = content_words(_BINDS.sub(" ", _FORBIDS.sub(" ", rule))) - {"do", "don"}
    same_sense = bool(_FORBIDS.search(rule)) == bool(_FORBIDS.search(sentence))
    return same_sense and needed <= set(words(sentence))


def _manner(old: Prompt, new: Prompt, findings: int) -> Iterator[str]:
    before, after = old.template, new.template
    opening = after.partition("\n")[0]
    if opening not in before and _OPENING_REMARK.match(opening):
        yield "it wraps the prompt in commentary"
    if len(_CLOSING_REMARK.findall(after)) > len(_CLOSING_REMARK.findall(before)):
        yield "it wraps the prompt in commentary"

    def prose(text: str) -> str:
        return re.sub(r'"[^"\n]*"|\w+_\w+', " ", _VARIABLE.sub(" ", without_code(text)))

    added = "\n".join(edit.text for edit in diff(prose(before), prose(after)))
    if changes_language(prose(before), added):
        yield "it changes the prompt's language"
    # A template that keeps its variables is still a prompt, so a short one may be all new words.
    theirs = content_words(prose(before))
    if (len(theirs) > 40 or not old.variables) and 2 * len(theirs & content_words(after)) < len(
        theirs
    ):
        yield "it answers the prompt, or replaces it, instead of revising it"
    if len(after) > 1.25 * len(before) + 300 + 400 * findings:
        yield "it grows far more than the findings call for"
