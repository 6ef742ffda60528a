"""The writer's first hand: a model, which proposes patches or a whole draft."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError
from promptassay.models.calls import Request, Unusable
from promptassay.models.model import Model
from promptassay.models.replies import after_reasoning, answers
from promptassay.prompt.editing import with_template
from promptassay.prompt.formats import python_format
from promptassay.prompt.model import Prompt
from promptassay.prompt.own import as_data, own_prompt
from promptassay.protocol.assessment import Finding, Patch
from promptassay.text.lines import plain, with_line_ends_of
from promptassay.text.patterns import lazy
from promptassay.text.prose import excerpt
from promptassay.text.spans import Edit, Span, apply
from promptassay.writer.guard import Guard
from promptassay.writer.patches import make_patch

_HERE = Path(__file__).parent
_WRAPPER = lazy(r"(`{3,})[\w-]*\n(?P<fenced>.*)\n\1|<(prompt[\w-]*)>(?P<tagged>.*)</\3>", re.S)


def _request(name: str, prompt: Prompt, briefing: str) -> Request:
    [rules] = own_prompt(_HERE / "rules.prompt.md", syntax=_syntax(prompt))
    shown = as_data("prompt", prompt.template)
    if header := prompt.front_matter:
        aside = "The file's front matter, which is not yours to change or repeat:"
        shown = f"{aside}\n{as_data('front-matter', header)}\n\n{shown}"
    file = _HERE / f"{name}.prompt.md"
    messages = own_prompt(file, rules=rules.content, prompt=shown, brief=briefing)
    return Request(messages, room=400 if name == "patches" else len(prompt.template.encode()) // 3)


def _syntax(prompt: Prompt) -> str:
    said = []
    if prompt.variables:
        said.append(f"A variable is written as {prompt.syntax.spelling % min(prompt.variables)}.")
    if prompt.format == python_format.NAME:
        said.append("A brace that is meant as text is doubled.")
    if prompt.role_marker:
        said.append(f"Turns begin at markers such as `{prompt.role_marker % 'user'}`.")
    if len(prompt.scalars) > 1:
        said.append("Keep each line that names a message in square brackets, and add none.")
    return " ".join(said)


def patches_request(prompt: Prompt, brief: str) -> Request:
    return _request("patches", prompt, brief)


def draft_request(prompt: Prompt, brief: str) -> Request:
    return _request("rewrite", prompt, brief)


def shorten_request(guard: Guard, setbacks: str) -> Request:
    kept = "\n".join(f"- {rule}" for rule in dict.fromkeys(guard.requirements.values()))
    return _request("shorten", guard.prompt, as_data("requirements", kept or "None.") + setbacks)


def merge_request(prompt: Prompt, other: Prompt, strength: str) -> Request:
    """`strength` is the criterion in which the other version does better."""
    shown = as_data("other-version", other.template), as_data("criterion", strength)
    return _request("merge", prompt, "\n\n".join(shown))


async def write_patches(
    writer: Model, request: Request, guard: Guard, findings: Sequence[Finding]
) -> list[Patch]:
    """Those that match one place and pass the guard. If none does, the writer is told why."""

    def read(reply: str) -> list[Patch]:
        lists = [
            v.get("patches", v.get("patchPlan")) if isinstance(v, dict) else v
            for v in answers(reply)
        ]
        entries = next((found for found in reversed(lists) if isinstance(found, list)), None)
        if entries is None:
            raise Unusable("it holds no JSON object with a list of `patches`")
        patches, refusals = [], []
        for entry in entries[: len(findings) + 2]:
            try:
                patches.append(_patch(entry, guard, findings))
            except Unusable as refusal:
                refusals.append(refusal)
        if refusals and not patches:
            raise refusals[0]
        return patches

    return await writer.ask(request, read)


def _patch(entry: Any, guard: Guard, findings: Sequence[Finding]) -> Patch:
    prompt = guard.prompt
    fields = entry if isinstance(entry, dict) else {}
    op, old, title = fields.get("op"), fields.get("oldText"), fields.get("instruction")
    new = "" if op == "delete" else fields.get("newText")
    if op not in ("insert", "replace", "delete") or not (
        isinstance(old, str) and isinstance(new, str) and isinstance(title, str)
    ):
        raise Unusable("a patch needs `op`, `oldText`, `newText` and `instruction`")
    numbered = {str(number): finding for number, finding in enumerate(findings, 1)}
    finding = findings[0] if len(findings) == 1 else numbered.get(str(fields.get("finding")))
    if finding is None:
        raise Unusable("a patch must give the number of its `finding`")

    places = prompt.find(with_line_ends_of(prompt.text, old))
    if isinstance(nth := fields.get("occurrence"), int) and nth > 0:
        places = places[nth - 1 : nth]
    if len(places) != 1:
        raise Unusable(f"“{excerpt(old, 60)}” stands in the prompt {len(places)} times, not once")
    if op == "insert" and new[:1].isalpha() and new[:1].isupper() and not old[-1:].isspace():
        new = f" {new}"  # a new sentence, without the space before it
    place = Span(places[0].end, places[0].end) if op == "insert" else places[0]
    title = excerpt(title.encode(errors="replace").decode(), 100).rstrip(".")
    change = Edit(place, new.encode(errors="replace").decode())
    try:
        patch = make_patch(prompt, [change], title, finding, places[0])
    except AssayError as error:
        raise Unusable(str(error).rstrip(".")) from None
    text = apply(prompt.text, [patch.edit])
    if refusal := "it changes nothing" if text == prompt.text else guard.refusal(text, [finding]):
        raise Unusable(refusal)
    return patch


async def write_draft(
    writer: Model, request: Request, guard: Guard, findings: Sequence[Finding]
) -> str:
    """The whole file, with a new body that has passed the guard."""
    prompt = guard.prompt

    def read(reply: str) -> str:
        body = plain(reply if "</think" in prompt.text else after_reasoning(reply)).strip()
        if (wrapper := _WRAPPER.fullmatch(body)) and not _WRAPPER.fullmatch(prompt.template):
            body = (wrapper["fenced"] or wrapper["tagged"] or "").strip()
        body = body.removeprefix(prompt.front_matter).strip()
        if body.startswith("---") and not prompt.template.startswith("---"):
            raise Unusable("it changes the front matter")
        try:
            text = with_template(prompt, body)
        except AssayError as error:
            raise Unusable(str(error).rstrip(".")) from None
        if refusal := guard.refusal(text, findings):
            raise Unusable(refusal)
        return prompt.text if body == prompt.template else text

    return await writer.ask(request, read)
