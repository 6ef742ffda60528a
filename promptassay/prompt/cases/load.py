"""Finds a prompt's tests and reads them."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.cases.github_models import github_suite
from promptassay.prompt.cases.model import MAX_CASES, Case, Suite
from promptassay.prompt.cases.references import Faulty, References
from promptassay.prompt.cases.skill_evals import evals_beside, skill_suite, with_choices
from promptassay.prompt.cases.yaml_suite import yaml_suite
from promptassay.prompt.files import Files
from promptassay.prompt.formats import SUFFIXES, github_models, promptfoo, skill, stem
from promptassay.prompt.model import Prompt
from promptassay.prompt.promptfoo_config import config_of
from promptassay.prompt.values import bind, missing, wanted
from promptassay.protocol.assessment import Problem, Source

_SUFFIXES = (".tests.yaml", ".tests.yml", ".tests.csv", ".tests.tsv", ".tests.jsonl", ".tests.json")
_MAX_PROBLEMS = 20


@lru_cache(maxsize=16)
def tests_beside(prompt: Path) -> tuple[Path, ...]:
    """The names that a prompt's tests file may have."""
    name = stem(prompt)
    return tuple(prompt.with_name(name + suffix) for suffix in _SUFFIXES)


def prompts_beside(tests: Path) -> list[Path]:
    """The names that a tests file's prompt may have. Empty if this is not a tests file."""
    name = next((tests.name.removesuffix(s) for s in _SUFFIXES if tests.name.endswith(s)), None)
    return [tests.with_name(name + suffix) for suffix in ("", *SUFFIXES)] if name else []


def load_suite(prompt: Prompt, files: Files, only: Source | None = None) -> Suite:
    """The cases, or the problems that keep them from running. `only` replaces the usual files."""
    references, own = References(files), Source(path=prompt.path, text=prompt.text)
    try:
        suite = sum(_parts(prompt, own, references, only), Suite())
    except Faulty as fault:
        known = fault.source == own and any(p.span == fault.problem.span for p in prompt.problems)
        problems = () if known else ((fault.source, fault.problem),)
        return Suite(tuple(references.sources.values()), problems=problems)
    cases = [replace(c, name=c.name or f"case {n}") for n, c in enumerate(suite.cases, 1)]
    if prompt.format == skill.NAME and cases:
        cases = list(with_choices(cases, prompt, files))
    if prompt.alternatives:
        cases = [
            replace(case, name=f"{case.name}, prompt {variant + 1}", variant=variant)
            for case in cases[: MAX_CASES // len(prompt.alternatives) + 1]
            for variant in range(len(prompt.alternatives))
        ]
    suite = replace(suite, sources=tuple(references.sources.values()), cases=tuple(cases))
    faults = dict(zip(_faults(cases, prompt), range(_MAX_PROBLEMS), strict=False))
    return replace(
        suite,
        problems=tuple((references.sources[file], problem) for file, problem in faults),
        sample=_sample(prompt),
    )


def still_holds(suite: Suite, before: Prompt, after: Prompt, files: Files) -> bool:
    """Whether an edit to the prompt leaves its cases as they were. New files go unnoticed."""

    def bearing_on_cases(prompt: Prompt) -> object:
        needs = {(use.name, use.need) for use in prompt.uses}
        return prompt.format, prompt.syntax, prompt.header, needs, prompt.logic_on

    # A skill's cases depend on the skills around it.
    is_simple = not (before.alternatives or after.alternatives or after.format == skill.NAME)
    return (
        bool(is_simple and suite.cases and not suite.problems)
        and bearing_on_cases(before) == bearing_on_cases(after)
        and all(s.path != after.path and files.read(s.path) == s.text for s in suite.sources)
    )


def _parts(
    prompt: Prompt, own: Source, references: References, only: Source | None
) -> Iterator[Suite]:
    files, path = references.files, prompt.path
    if only:
        yield yaml_suite(only, prompt, references)
        return
    if prompt.format == github_models.NAME:
        with references.reading(own):
            yield github_suite(prompt)
    elif prompt.format == promptfoo.NAME and (config := config_of(path, prompt.text, files)):
        yield yaml_suite(config.source, prompt, references)
    for file in filter(files.exists, evals_beside(path)):
        with references.reading(source := Source(path=file, text=files.read(file) or "")):
            yield skill_suite(source)
    beside = list(filter(files.exists, tests_beside(path)))
    for link in () if beside else filter(Path.is_symlink, tests_beside(path)):
        if not os.path.exists(link):
            raise AssayError(f"{link.name} is a link that leads to no file.")
    if len(beside) > 1:
        raise AssayError(
            f"Both {beside[0].name} and {beside[1].name} hold tests for {path.name}. Keep one."
        )
    for file in beside:
        yield yaml_suite(Source(path=file, text=files.read(file) or ""), prompt, references)


def _sample(prompt: Prompt) -> Case | None:
    header = prompt.header
    if not (header.sample and header.sample_span) or missing(prompt, bind(prompt, header.sample)):
        return None
    return Case("sample", header.sample, (), header.sample_span, prompt.path)


def _faults(cases: list[Case], prompt: Prompt) -> Iterator[tuple[Path, Problem]]:
    if len(cases) > MAX_CASES:
        limit, case = f"A prompt may have {MAX_CASES:,} cases at most.", cases[MAX_CASES]
        yield case.file, Problem(code="invalid-tests", message=limit, span=case.span)
        return
    lacking = [
        (case, lack)
        for case in cases
        if not case.obstacle and (lack := _lack(case, prompt.variants[case.variant]))
    ]
    # Where all lack the same, there is one mistake, and it is most likely in the prompt.
    is_one = len(lacking) == len(cases) > 2 and len({lack for _, lack in lacking}) == 1
    for case, lack in lacking[:1] if is_one else lacking:
        has = ", ".join(f"`{name}`" for name in case.variables) or "no variables"
        message = f"{lack} It has {has}." + f" The other {len(cases) - 1} lack it too." * is_one
        yield case.file, Problem(code="missing-variable", message=message, span=case.span)


def _lack(case: Case, prompt: Prompt) -> str | None:
    given, name = bind(prompt, case.variables), prompt.path.name
    if case.rivals is not None:
        return None if "input" in given else "This case needs an `input`: the user's request."
    for variable in missing(prompt, given):
        return f"This case has no `{variable}`, which {name} prints."
    unused = case.variables and not case.imported and wanted(prompt).isdisjoint(given)
    if unused and prompt.takes_input:
        return f"{name} has no variables, so a case needs an `input` to send."
    return None
