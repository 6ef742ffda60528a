"""Has a model propose test cases and criteria for a prompt that has none."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from promptassay.models.calls import Request, Unusable, record
from promptassay.models.model import Model
from promptassay.models.replies import answers
from promptassay.prompt.formats import skill
from promptassay.prompt.model import Prompt
from promptassay.prompt.own import as_data, own_prompt
from promptassay.text.prose import excerpt

_HERE = Path(__file__).parent
_CASES, _CASES_OF_A_SMALL_MODEL = 8, 5
_CHOOSING = (
    "This prompt is a skill, which an agent loads only for requests that fit its description. "
    "Give each case `should_trigger`: true or false. Make three of them false: requests that come "
    "close to the description and are not for this skill. Those get no `expected` or `rubric`."
)


def tests_request(prompt: Prompt, *, inputs_only: bool) -> Request:
    """A small model can make up inputs, but not say what is right."""
    names = _inputs(prompt)
    declared = prompt.header.inputs or {}
    notes = [
        f"- `{name}`: {declared[name].kind} {declared[name].description}".rstrip()
        if name in declared
        else f"- `{name}`"
        + ": the user's message, which follows the prompt" * (name not in prompt.variables)
        for name in names
    ]
    fields = ["Give each case `vars`, with a value for each of these:", "\n".join(notes)]
    case: dict[str, Any] = {"vars": dict.fromkeys(names, "...")}
    if not inputs_only:
        fields.append(own_prompt(_HERE / "test_fields.prompt.md")[0].content)
        case = {"description": "...", **case, "expected": "", "rubric": "..."}
        fields += [_CHOOSING] * (prompt.format == skill.NAME)
    sketch = {"tests": [case]} | ({} if inputs_only else {"criteria": ["..."]})
    shown = "\n\n".join(filter(None, [prompt.front_matter, prompt.template]))
    count = _CASES_OF_A_SMALL_MODEL if inputs_only else _CASES
    messages = own_prompt(
        _HERE / "tests.prompt.md",
        count=str(count),
        fields="\n\n".join(fields),
        prompt=as_data("prompt", shown),
        shape=f"Answer with one JSON object and nothing else: {json.dumps(sketch)}",
    )
    return Request(messages, schema=_schema(names, count) if inputs_only else None, room=1500)


async def write_tests(
    writer: Model, request: Request, fault_in: Callable[[str], str | None]
) -> str:
    """The text of a `.tests.yaml`. `fault_in` says why such a text could not be run."""

    def read(reply: str) -> str:
        found = (v for v in reversed(answers(reply)) if isinstance(v, dict) and "tests" in v)
        drafted = next(found, {})
        if not (isinstance(drafted.get("tests"), list) and drafted["tests"]):
            raise Unusable("it holds no JSON object with a list of `tests`")
        tests = {repr(test["vars"]): test for test in map(_test, drafted["tests"])}
        given = drafted.get("criteria")
        criteria = [{"must": c} for c in given if _is_text(c)] if isinstance(given, list) else []
        suite = ({"criteria": criteria} if criteria else {}) | {"tests": list(tests.values())}
        if '"file://' in (data := json.dumps(suite, ensure_ascii=False)):
            raise Unusable("a value must be the text itself, and not a `file://` path")
        text = (
            f"# Model-written, by {excerpt(writer.name, 60)}. Review each case: a wrong one\n"
            "# misleads every fix that is tried on it.\n"
        ) + yaml.safe_dump(
            json.loads(data.encode(errors="replace")), sort_keys=False, allow_unicode=True, width=98
        )
        if fault := fault_in(text):
            raise Unusable(fault.rstrip("."))
        return text

    return await writer.ask(request, read)


def _inputs(prompt: Prompt) -> list[str]:
    named = (use.root for use in prompt.uses if use.need != "scoped" and use.root.isidentifier())
    names = list(dict.fromkeys(named))
    return names + ["input"] * (prompt.takes_input and "ARGUMENTS" not in names)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip(" ."))


def _test(entry: Any) -> dict[str, Any]:
    if not (isinstance(entry, dict) and isinstance(entry.get("vars"), dict)):
        raise Unusable("each test needs an object of `vars`")
    test = {"description": entry["description"]} if _is_text(entry.get("description")) else {}
    test["vars"] = dict(entry["vars"])
    if isinstance(chosen := entry.get("should_trigger"), bool):
        test["vars"]["should_trigger"] = chosen
    if entry.get("expected") not in (None, ""):
        test["expected"] = entry["expected"]
    elif _is_text(entry.get("rubric")):
        test["assert"] = [{"type": "llm-rubric", "value": entry["rubric"].replace("{{", "{ {")}]
    return test


def _schema(names: list[str], count: int) -> dict[str, Any]:
    case = record({"vars": record({name: {"type": "string", "maxLength": 400} for name in names})})
    return record({"tests": {"type": "array", "items": case, "minItems": count, "maxItems": count}})
