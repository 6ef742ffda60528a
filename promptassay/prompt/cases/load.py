"""Finds a prompt's tests file and reads it."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.cases.tables import csv_cases, jsonl_cases
from promptassay.prompt.cases.yaml_suite import yaml_suite
from promptassay.prompt.formats import SUFFIXES, stem
from promptassay.prompt.model import Prompt
from promptassay.prompt.render import bind
from promptassay.prompt.yaml_nodes import Unreadable
from promptassay.protocol.assessment import Problem, Source

MAX_CASES = 20_000
_SUFFIXES = (".tests.yaml", ".tests.yml", ".tests.csv", ".tests.jsonl")
_MAX_PROBLEMS = 20


def tests_beside(prompt: Path) -> list[Path]:
    """The names that a prompt's tests file may have."""
    return [prompt.with_name(stem(prompt) + suffix) for suffix in _SUFFIXES]


def prompts_beside(tests: Path) -> list[Path]:
    """The names that a tests file's prompt may have. Empty if this is not a tests file."""
    name = next((tests.name.removesuffix(s) for s in _SUFFIXES if tests.name.endswith(s)), None)
    return [tests.with_name(name + suffix) for suffix in SUFFIXES] if name else []


def parse_suite(source: Source, prompt: Prompt) -> Suite:
    """The cases, or the problems that keep them from running."""
    wanted = {"input"} if prompt.takes_input else prompt.variables
    try:
        match source.path.suffix.lower():
            case ".yaml" | ".yml":
                suite = yaml_suite(source.text)
            case ".csv":
                suite = Suite(cases=tuple(islice(csv_cases(source.text, wanted), MAX_CASES + 1)))
            case ".jsonl":
                suite = Suite(cases=tuple(islice(jsonl_cases(source.text), MAX_CASES + 1)))
            case _:
                raise AssayError(f"{source.path.name}: tests must be .yaml, .csv or .jsonl.")
        if len(suite.cases) > MAX_CASES:
            limit = f"A tests file may hold {MAX_CASES:,} cases at most."
            raise Unreadable(limit, suite.cases[MAX_CASES].span)
    except Unreadable as error:
        problem = Problem(code="invalid-tests", message=error.message, span=error.span)
        return Suite(source, problems=(problem,))
    return replace(suite, source=source, problems=tuple(_lacking(suite, prompt)[:_MAX_PROBLEMS]))


def _lacking(suite: Suite, prompt: Prompt) -> list[Problem]:
    printed = {tag.name for tag in prompt.tags if tag.kind == "variable" and not tag.nested}
    problems = []
    for case in suite.cases:
        given = bind(prompt, case.variables)
        missing = sorted(name for name in printed if not {name, name.split(".")[0]} & given.keys())
        if missing:
            message = f"This case has no `{missing[0]}`, which {prompt.path.name} prints."
        elif prompt.takes_input and case.variables and "input" not in given:
            message = f"{prompt.path.name} has no variables, so a case needs an `input` to send."
        else:
            continue
        has = ", ".join(f"`{name}`" for name in case.variables) or "no variables"
        problems.append(
            Problem(code="missing-variable", message=f"{message} It has {has}.", span=case.span)
        )
    return problems
