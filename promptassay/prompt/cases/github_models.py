"""The `testData` and `evaluators` of a GitHub Models prompt."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from promptassay.prompt.cases.assertions import number
from promptassay.prompt.cases.model import Assertion, Case, Suite
from promptassay.prompt.formats.github_models import EXACT_BRACES
from promptassay.prompt.model import Prompt
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.text.lines import line_end
from promptassay.text.prose import trimmed
from promptassay.text.spans import Span

# In the order in which they count.
_STRING = {
    "equals": "equals",
    "contains": "icontains",
    "startsWith": "istarts-with",
    "endsWith": "iends-with",
}
# GitHub grades these from 1 to 5, and passes a 2.
_BUILT_IN = {
    "github/similarity": "Is at least partly similar in meaning to this answer: {{expected}}",
    "github/coherence": "Is at least partly coherent: its sentences are not a mere jumble",
    "github/fluency": "Is at least partly fluent: its grammar does not keep it from being read",
    "github/relevance": "Is at least partly relevant to the input",
    "github/groundedness": "Is at least partly supported by the input or by this: {{expected}}",
}


class Evaluator(NamedTuple):
    """A grader with a prompt of the author's own."""

    name: str
    system: str
    prompt: str
    choices: tuple[tuple[str, float], ...]
    row: Mapping[str, Any]


def github_suite(prompt: Prompt) -> Suite:
    """Raises `Unreadable`."""
    rows, listed = prompt.header.keys.get("testData"), prompt.header.keys.get("evaluators")
    evaluators = listed.items("`evaluators`") if listed else []
    cases = []
    for node in rows.items("`testData`") if rows else []:
        row = {name: value.data(as_written=True) for name, value in node.mapping("A row").items()}
        span = trimmed(prompt.text, Span(node.span.start, line_end(prompt.text, node.span.start)))
        assertions = tuple(_assertion(evaluator, row, span) for evaluator in evaluators)
        answers = {u for e in evaluators for u in _names(e)} | {"expected"}
        given = {k: v for k, v in row.items() if k in prompt.variables or k not in answers}
        cases.append(Case("", given, assertions, span, prompt.path, imported=bool(evaluators)))
    return Suite(cases=tuple(cases))


def _names(node: Node) -> list[str]:
    return [m["name"] for n in node.scalars() for m in EXACT_BRACES.pattern.finditer(n.string())]


def _assertion(evaluator: Node, row: Mapping[str, Any], span: Span) -> Assertion:
    evaluator.mapping("An evaluator")
    name = evaluator.string("name") or "evaluator"

    def filled(text: str) -> str:
        if lacking := [n for n in _names(Node(text, span)) if n not in row]:
            message = f"This row has no `{lacking[0]}`, which `{name}` needs."
            raise Unreadable(message, span, "missing-variable")
        return EXACT_BRACES.fill(text, row)

    for key, kind in _STRING.items():
        if value := evaluator.string("string", key):
            return Assertion(kind, filled(value))
    if llm := evaluator.get("llm"):
        listed = llm.get("choices")
        choices = tuple(
            (choice.string("choice"), number(choice.get("score"), "`score`") or 0)
            for choice in (listed.items("`choices`") if listed else [])
        )
        if not (choices and llm.string("prompt")):
            raise Unreadable("An `llm` evaluator needs a `prompt` and `choices`.", llm.head)
        own = Evaluator(name, llm.string("systemPrompt"), llm.string("prompt"), choices, row)
        return Assertion("llm-choice", own)
    if uses := evaluator.string("uses"):
        if uses not in _BUILT_IN:
            return Assertion(uses, obstacle=f"promptassay has no `{uses}` evaluator")
        criterion = _BUILT_IN[uses]
        optional = "expected" not in row and " or by this" in criterion
        return Assertion(
            "llm-rubric", filled(criterion.partition(" or by")[0] if optional else criterion)
        )
    raise Unreadable(
        "An evaluator needs `llm`, `uses`, or a `string` with `equals`, `contains`, `startsWith` "
        "or `endsWith`.",
        (evaluator.get("name") or evaluator).head,
    )
