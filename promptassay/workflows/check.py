"""What is wrong with a prompt and its tests, as far as can be told without a model."""

import logging
from collections import Counter
from collections.abc import Iterator

from promptassay.protocol.assessment import Problem, Source, finding_id
from promptassay.rules import RULES
from promptassay.rules.rule import Context
from promptassay.text.spans import Edit, apply
from promptassay.workflows.workspace import Subject, Workspace

log = logging.getLogger("promptassay")

_MAX_OF_A_KIND = 50


def check(workspace: Workspace, subject: Subject) -> list[tuple[Source, Problem]]:
    """In the order of their places, the prompt's first."""
    config, seen = workspace.config, Counter[object]()
    levels, dismissed, found = config.rules, config.dismissed, []
    unique = {
        (s.path, p.code, p.span): (s, p) for s, p in [*_hits(workspace, subject), *subject.problems]
    }
    for source, problem in sorted(
        unique.values(), key=lambda pair: (pair[0].path != subject.prompt.path, pair[1].span)
    ):
        level = levels.get(problem.code, problem.severity)
        passage = problem.span.of(source.text)
        # Of equal passages, dismissing one leaves the others.
        alike = (config.relative(source.path), problem.code, passage)
        own_id = finding_id(alike[0], problem.code, str(seen[alike]), ascii(passage))
        seen[alike] += 1
        if level != "off" and own_id not in dismissed and seen[problem.code] < _MAX_OF_A_KIND:
            seen[problem.code] += 1
            found.append((source, problem.model_copy(update={"id": own_id, "severity": level})))
    return found


def unknown_rules(workspace: Workspace) -> list[str]:
    return [
        f"`{name}` under `rules` was ignored: there is no such rule."
        for name in workspace.config.rules
        if name not in RULES
    ]


def safely_fixed(text: str, problems: list[Problem]) -> tuple[str, int]:
    """The text with every safe fix that overlaps no earlier one, and how many there were."""
    edits: list[Edit] = []
    taken = 0
    for fix in (problem.fix for problem in problems if problem.fix and problem.fix.safe):
        if not any(new.span.overlaps(old.span) for new in fix.edits for old in edits):
            edits, taken = [*edits, *fix.edits], taken + 1
    return apply(text, edits), taken


def _hits(workspace: Workspace, subject: Subject) -> Iterator[tuple[Source, Problem]]:
    context = Context(subject.prompt, subject.suite, workspace.files, workspace.config)
    source, levels = subject.source, workspace.config.rules
    if any(problem.code == "too-large" for problem in subject.prompt.problems):
        return
    for rule in (rule for rule in RULES.values() if levels.get(rule.name) != "off"):
        try:
            for span, message, fix, severity in rule.check(context):
                level = severity or rule.severity
                yield (
                    source,
                    Problem(code=rule.name, message=message, span=span, severity=level, fix=fix),
                )
        except Exception:  # a bug in one rule must not silence the others
            log.exception("The rule %s failed on %s", rule.name, source.path)
