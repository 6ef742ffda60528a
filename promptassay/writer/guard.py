"""The one guard before every patch and every rewrite."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from promptassay.checks.answers import leaked_cases, quoted_cases
from promptassay.prompt.cases.model import Case, Suite
from promptassay.prompt.files import Files
from promptassay.prompt.formats import parse, python_format, revised
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Finding, Patch
from promptassay.text.diff import diff
from promptassay.text.language import changes_language
from promptassay.text.patterns import lazy
from promptassay.text.prose import (
    blank,
    content_words,
    excerpt,
    sentences,
    tokens,
    without_code,
)
from promptassay.text.spans import Span, apply
from promptassay.writer.requirements import lost_requirements, requirements

_OPENING_REMARK = lazy(
    r"\W*(?:(?:sure|certainly|of course|okay|absolutely)\b[!,.]"
    r"|here(?:['’]s| is) .{0,40}\b(?:prompt|version|rewrite)"
    r"|(?:the )?(?:revised|improved|rewritten|updated|new) (?:prompt|version)\W*$"
    r"|I(?:['’]ve| have) (?:re|up|ad|ma|ch)|以下是.{0,12}提示)",
    re.I,
)
_CLOSING_REMARK = lazy(
    r"^\W*(?:(?:key |summary of |main )?(?:changes|improvements)(?: made)?\W*:"
    r"|what (?:I )?changed|let me know|I hope"
    r"|I(?:['’]ve| have)? (?:added|changed|kept|made|revised|rewrote|updated)"
    r"|this (?:revised |new )?(?:version|revision|rewrite))",
    re.I | re.M,
)
_HIDDEN = "it repeats the words of a test that it was not shown"
_VARIABLE = lazy(r"\{\{.*?\}\}")


@dataclass(frozen=True)
class Guard:
    prompt: Prompt
    suite: Suite
    files: Files
    hidden: Sequence[Case] = ()
    """Further cases, which the writer may neither see nor be told of."""
    shortening: bool = False

    def refusal(
        self, text: str, fixing: Sequence[Finding], *, from_failures: bool = False
    ) -> str | None:
        """Why `text` may not replace the prompt, if it may not.

        A patch `from_failures` was put together by code. It brings labels and examples from the
        tests on purpose, so their language, length and source are not held against it.
        """
        old, new = self.prompt, revised(self.prompt, text, self.files)
        named = [finding.span for finding in fixing if finding.names_passage]
        saved = parse(old.path, text, self.files)
        reasons = [
            _template(old, new),
            _logic(old, new, named),
            _as_saved(new, saved),
            lost_requirements(old, new, named, self._musts),
            self._gives_away(new),
        ]
        if not from_failures:
            reasons += [_manner(old, new, len(fixing), self.shortening), self._leaks(new)]
        return next((reason for group in reasons for reason in group), None)

    @property
    def requirements(self) -> dict[Span, str]:
        return requirements(self.prompt, self._musts)

    @property
    def _musts(self) -> list[str]:
        return [criterion for priority, criterion in self.suite.criteria if priority == "must"]

    def combine(self, patches: Sequence[Patch], findings: Sequence[Finding]) -> list[Patch]:
        """Those that are still safe when applied together. Of two that clash, the earlier stays."""
        kept: list[Patch] = []
        for patch in patches:
            if any(patch.clashes_with(other) for other in kept):
                continue
            text = apply(self.prompt.text, [p.edit for p in (*kept, patch)])
            if not (kept and self.refusal(text, findings, from_failures=True)):
                kept.append(patch)
        return kept

    def _leaks(self, new: Prompt) -> Iterator[str]:
        for case in leaked_cases(self.prompt, new, [*self.suite.cases, *self.hidden]):
            yield f"it copies test data from {case.name}" if case in self.suite.cases else _HIDDEN

    def _gives_away(self, new: Prompt) -> Iterator[str]:
        if quoted_cases(new, self.hidden) - quoted_cases(self.prompt, self.hidden):
            yield _HIDDEN


def _template(old: Prompt, new: Prompt) -> Iterator[str]:
    if old.front_matter != new.front_matter:
        yield "it changes the front matter"
    for problem in new.problems:
        yield f"it breaks the template: {problem.message.rstrip('.')}"
    had, has = ({u.name for u in prompt.uses if not u.name.isdigit()} for prompt in (old, new))
    for name in sorted(had - has):
        yield f"it loses the variable `{name}`"
    for name in sorted(has - had):
        yield f"it adds the variable `{name}`, which nothing fills"
    if not new.template:
        yield "it is empty"

    def names(prompt: Prompt, kind: str) -> list[str]:
        return [tag.name for tag in prompt.tags if tag.kind == kind]

    before, after = Counter(names(old, "logic")), Counter(names(new, "logic"))
    for tag in (before - after) + (after - before):
        yield f"it changes the template's logic at `{tag}`"
    remaining = iter(names(new, "role"))
    for role in names(old, "role"):
        if role not in remaining:
            yield f"it drops or moves the `{role}` role marker"
    if old.syntax.spelling == "{{%s}}" and _stray_braces(new) > _stray_braces(old):
        yield "it adds template syntax that this format does not have"
    if python_format.doubles_braces(old) and not python_format.doubles_braces(new):
        yield "it adds a brace that is not doubled"


def _as_saved(new: Prompt, saved: Prompt) -> Iterator[str]:
    """Once it is saved, its format is told afresh."""
    for name in sorted(saved.variables ^ new.variables):
        yield f"it has the file read as {saved.format}, where `{name}` means something else"


def _logic(old: Prompt, new: Prompt, named: Sequence[Span]) -> Iterator[str]:
    """A sentence that moves into or out of a condition holds for other inputs than before."""

    def places(prompt: Prompt, but: Sequence[Span]) -> set[tuple[str, bool]]:
        text = blank(prompt.unmarked, [tag.span for tag in prompt.tags if tag.kind == "logic"])
        return {
            (span.of(text), any(block.contains(span) for block in prompt.conditionals))
            for span in sentences(text)
            if not any(map(span.overlaps, but))
        }

    before, after = (places(old, named), places(new, ())) if old.conditionals else (set(), set())
    for sentence, inside in sorted(before - after):
        if (sentence, not inside) in after - before:
            yield f"it moves “{excerpt(sentence, 60)}” {'out of' if inside else 'into'} a condition"


def _stray_braces(prompt: Prompt) -> int:
    return 0 if prompt.role_marker else prompt.template.count("{{") - len(prompt.tags)


def _manner(old: Prompt, new: Prompt, findings: int, shortening: bool) -> Iterator[str]:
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
    theirs, ours = content_words(prose(before)), content_words(after)
    due = min(len(theirs), len(ours)) if shortening else len(theirs)
    if (len(theirs) > 40 or not old.variables) and 2 * len(theirs & ours) < due:
        yield "it answers the prompt, or replaces it, instead of revising it"
    if shortening and after != before and tokens(after) >= tokens(before):
        yield "it is no shorter than before"
    if len(after) > 1.25 * len(before) + 300 + 400 * findings:
        yield "it grows far more than the findings call for"
