"""The part of the guard that keeps what a prompt demands."""

import re
from collections.abc import Iterator, Sequence

from promptassay.checks.derived import derive
from promptassay.checks.instructions import example_turns
from promptassay.prompt.model import Prompt
from promptassay.text.patterns import lazy
from promptassay.text.prose import blank, code_blocks, content_words, excerpt, sentences, words
from promptassay.text.spans import Span

_FORBIDS = lazy(
    r"\b(?:never|not|no|cannot|avoid|forbidden|refuse|jamais|nunca|niemals)\b|n['’]t\b|不要|不得|禁止|切勿",
    re.I,
)
_BINDS = lazy(
    r"\b(?:never|must|always|required?|forbidden|cannot|avoid|shall|only|(?:do|may|should) not)\b"
    r"|\b(?:don|can|shouldn|mustn)['’]t\b|^no\b"
    r"|\b(?:jamais|toujours|nunca|siempre|sempre|niemals|immer|muss)\b|不要|不得|禁止|切勿|必须|务必",
    re.I,
)
_LOOSENS = frozenset("unless except if when may might can try usually ideally prefer but".split())
_SCHEMA_KEY = lazy(r'"([\w$-]+)"\s*:')


def lost_requirements(
    old: Prompt, new: Prompt, named: Sequence[Span], musts: Sequence[str]
) -> Iterator[str]:
    """What `new` drops or weakens. The passages that findings have `named` are free to change."""

    def protected(span: Span) -> bool:
        return not any(span.overlaps(passage) for passage in named)

    for block in code_blocks(old.unmarked):
        if protected(block) and old.say(block).strip() not in new.template:
            yield "it changes a code block"
    kept = set(words(new.unmarked))
    for key in _SCHEMA_KEY.finditer(old.unmarked):
        if protected(Span(*key.span())) and not kept.issuperset(words(key[1])):
            yield f"it drops the field `{key[1]}`"

    before, after = _said(old), _said(new)
    remaining = set(after.values())
    changed = {s: text for s, text in before.items() if text not in remaining and protected(s)}
    if not changed:
        return
    reworded, checks = remaining - set(before.values()), derive(new)
    derived: dict[Span, bool] = {}
    for check in derive(old):
        derived[check.span] = derived.get(check.span, True) and check in checks
    for span, rule in changed.items():
        if span in derived:
            lost = not derived[span]
        else:
            lost = _binds(rule, musts) and not any(_says_as_much(text, rule) for text in reworded)
        if lost:
            yield f"it drops or changes the requirement “{excerpt(rule, 80)}”"


def requirements(prompt: Prompt, musts: Sequence[str]) -> dict[Span, str]:
    """The sentences that may not be dropped or weakened."""
    derived = {check.span for check in derive(prompt)}
    return {s: rule for s, rule in _said(prompt).items() if s in derived or _binds(rule, musts)}


def _binds(sentence: str, musts: Sequence[str]) -> bool:
    return bool(_BINDS.search(sentence)) or any(_is_about(sentence, must) for must in musts)


def _said(prompt: Prompt) -> dict[Span, str]:
    """Every sentence that the model is sent as the author's own."""
    logic = [tag.span for tag in prompt.tags if tag.kind == "logic"]
    text = blank(prompt.unmarked, [*example_turns(prompt), *logic])
    return {span: " ".join(span.of(text).split()) for span in sentences(text)}


def _gist(sentence: str) -> set[str]:
    """Its words, less those that bind, and less plural endings."""
    bare = _FORBIDS.sub(" ", _BINDS.sub(" ", sentence))
    return {word.removesuffix("s") for word in content_words(bare)}


def _is_about(sentence: str, criterion: str) -> bool:
    wanted = _gist(criterion)
    return bool(wanted) and 3 * len(wanted & _gist(sentence)) >= 2 * len(wanted)


def _says_as_much(sentence: str, rule: str) -> bool:
    if _LOOSENS.intersection(words(sentence)) - set(words(rule)):
        return False
    if rule.rstrip(".!。") in sentence and sentence.startswith(rule[:10]):
        return True  # it was only added to
    same_sense = len(_FORBIDS.findall(sentence)) == len(_FORBIDS.findall(rule))
    as_binding = _BINDS.search(sentence) or not _BINDS.search(rule)
    return same_sense and bool(as_binding) and _gist(rule) <= _gist(sentence)
