"""A skill's tests: `evals/evals.json`, and whether its description gets it chosen."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.cases.model import Assertion, Case, Suite
from promptassay.prompt.files import Files
from promptassay.prompt.header import split_header
from promptassay.prompt.model import Prompt
from promptassay.prompt.rendered import as_text
from promptassay.prompt.yaml_nodes import Node, Unreadable, parse_document
from promptassay.protocol.assessment import Source
from promptassay.text.patterns import lazy

_NAMES = ("evals.json", "trigger_evals.json", "trigger_eval_set.json", "eval_queries.json")
_MAX_RIVALS = 20
_TRIGGER_KEYS = ("should_trigger", "shouldTrigger")
_ABOUT_CHOOSING = lazy(
    r"\bskill\b.{0,30}\b(?:trigger|invoke|activate|load)(?:ed|d|s)?\b|\bread SKILL\.md", re.I
)
_NOT_CHOSEN = lazy(r"\bskill\b.{0,12}(?:\bnot|n't) (?:be )?(?:trigger|invok|activat|load)", re.I)
_AN_ACTION = lazy(
    r"""\b(?:tools?|scripts?|sub-?agents?|commands?|search|API|MCP)\b.{0,40}
            \b(?:called|invoked|run|ran|executed|used|uses)\b
      | \b(?:calls?|called|invokes?|invoked|runs?|ran|executes?|executed|uses?|used|via)\b.{0,40}
            (?:\b(?:tools?|scripts?|sub-?agents?)\b|\w\.(?:py|sh|js|ts)\b)
      | \b(?:was|were|is|are)\ (?:read|saved|written\ to|created|delegated|downloaded|uploaded
            |installed|committed|deleted|executed|called)\b
      | \b(?:saves?|saved|creates?|created|writes?|wrote|reads?|opens?|produces?|generates?)\b
            .{0,40}(?:\b(?:files?|folder|directory)\b|\w\.[a-z]{2,4}\b)
      | \b(?:files?|folder|directory)\b.{0,30}\bexists?\b""",
    re.I | re.X,
)
_ABOUT_THE_REPLY = lazy(
    r"(?:the )?(?:final )?(?:response|reply|answer|output|summary|message|explanation)\b"
    r"|(?:does not |doesn't )?(?:mentions?|explains?|says?|includes?|contains?|asks?|lists?)\b",
    re.I,
)


def evals_beside(skill: Path) -> list[Path]:
    return [skill.parent / "evals" / name for name in _NAMES] if skill.name == "SKILL.md" else []


def skill_of(evals: Path) -> Path | None:
    skill = evals.parent.parent / "SKILL.md"
    return skill if evals in evals_beside(skill) else None


def skill_suite(source: Source) -> Suite:
    """Raises `Unreadable`. A layout that is not known gives no cases."""
    root = parse_document(source.text)
    listed = root if isinstance(root.value, list) else root.get("evals") or root.get("queries")
    entries = listed.items("`evals`") if listed else []
    return Suite(cases=tuple(_case(entry, source.path) for entry in entries))


def _case(entry: Node, file: Path) -> Case:
    entry.mapping("An eval")
    if not (request := entry.get("prompt") or entry.get("query")):
        raise Unreadable("An eval needs a `prompt`.", entry.span, "missing-variable")
    listed = entry.get("expectations") or entry.get("assertions")
    checks = [
        c.string() or c.string("text") for c in (listed.items("Its checks") if listed else [])
    ]
    outcome = entry.string("expected_output")
    stated = next(filter(None, map(entry.string, _TRIGGER_KEYS)), None)
    wanted = stated == "true" if stated else not any(map(_NOT_CHOSEN.search, [outcome, *checks]))
    # A case of its own tests the choice, and a skill that is not chosen is not read.
    checks = [check for check in checks or [outcome] if check and not _ABOUT_CHOOSING.search(check)]
    acts = any(map(_AN_ACTION.search, checks))

    def assertion(check: str) -> Assertion:
        by_tools = _AN_ACTION.search(check) or (acts and not _ABOUT_THE_REPLY.match(check))
        why = "it needs an agent's tools" if by_tools else ""
        why = why if wanted else "it is about what an agent does without the skill"
        return Assertion("llm-rubric", check, obstacle=why)

    attached = entry.get("files")
    return Case(
        f"eval {entry.string('id')}" if entry.string("id") else "",
        {"input": request.text("`prompt`"), _TRIGGER_KEYS[0]: wanted},
        tuple(map(assertion, checks)),
        request.head,
        file,
        imported=True,
        obstacle="its `files` need an agent's tools" if attached and attached.value else "",
    )


def with_choices(cases: Iterable[Case], prompt: Prompt, files: Files) -> Iterator[Case]:
    """A case that has `should_trigger` tests the description, besides anything it asserts."""
    rivals = tuple(_rivals(prompt.path, files))
    for case in cases:
        given = {name: v for name, v in case.variables.items() if name not in _TRIGGER_KEYS}
        stated = next(filter(None, (as_text(case.variables.get(k)) for k in _TRIGGER_KEYS)), "")
        if case.assertions or not stated:
            yield replace(case, variables=given)
        if stated:
            wanted = stated.lower() in ("true", "yes", "1")
            choice = Assertion("chooses", identity(prompt)[0], negated=not wanted)
            name = f"{case.name}, choice"
            yield Case(name, given, (choice,), case.span, case.file, imported=True, rivals=rivals)


def identity(skill: Prompt) -> tuple[str, str]:
    """Its name and description: all that an agent sees of it before choosing."""
    return _identity(skill.path, skill.header.keys)


def _identity(path: Path, keys: Node) -> tuple[str, str]:
    return keys.string("name") or path.parent.name, " ".join(keys.string("description").split())


def _rivals(skill: Path, files: Files) -> Iterator[tuple[str, str]]:
    others = [path for path in files.matching(skill.parent.parent, "*/SKILL.md") if path != skill]
    for path in others[:_MAX_RIVALS]:
        with suppress(AssayError):
            yield _identity(path, split_header(files.read(path) or "")[0].keys)
