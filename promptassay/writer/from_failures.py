"""The writer's second hand: the patches that the failures spell out. No model is needed."""

import json
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from promptassay.checks.answers import labels_of
from promptassay.errors import AssayError
from promptassay.prompt.cases.model import Case
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Assessment, Finding, Patch
from promptassay.text.files import read_text
from promptassay.text.language import language
from promptassay.text.prose import count, without_code, words
from promptassay.text.spans import Edit, apply
from promptassay.writer import examples, json_shape
from promptassay.writer.guard import Guard
from promptassay.writer.layout import Layout
from promptassay.writer.patches import make_patch

_SHOWN_BY_EXAMPLE = (
    "unlisted-label",
    "wrong-label",
    "not-json",
    "wrong-fields",
    "extra-text",
    "wrong-answer",
    "token-limit",
)


@cache
def _phrasebook() -> dict[str, dict[str, str]]:
    return tomllib.loads(read_text(Path(__file__).with_name("phrases.toml")))


def spelled_out(
    guard: Guard, assessment: Assessment, schema: dict[str, Any] | None, *, more: bool = False
) -> list[Patch]:
    """Untried patches for the assessment's findings. `more` adds one with many examples."""
    prompt, findings = guard.prompt, {finding.id: finding for finding in assessment.findings}
    patches: list[Patch] = []
    for number, variant in enumerate(prompt.variants):
        with suppress(AssayError):  # its file has no room for them
            patches += _Speller(variant, number, guard, assessment, schema).patches(more)
    return [
        patch
        for patch in patches
        if not guard.refusal(
            apply(prompt.text, [patch.edit]), [findings[patch.finding_id]], from_failures=True
        )
    ]


class _Speller:
    def __init__(
        self,
        prompt: Prompt,
        variant: int,
        guard: Guard,
        assessment: Assessment,
        schema: dict[str, Any] | None,
    ) -> None:
        self._prompt, self._assessment, self._schema = prompt, assessment, schema
        self._cases = cases = guard.suite.cases
        self._own = {i for i, c in enumerate(cases) if c.variant == variant and c.rivals is None}
        self._layout = Layout(prompt, [cases[index] for index in sorted(self._own)])
        # Whether answers recur is a fact of the whole suite. Each label has a case that is shown.
        self._labels, self._labels_from_tests = labels_of([*cases, *guard.hidden], schema)
        prose = without_code(prompt.unmarked)
        code = language(prose) or ("en" if prose.isascii() else "")
        self._say = _phrasebook().get(code, _phrasebook()["neutral"])

    def patches(self, more: bool) -> Iterator[Patch]:
        findings = [f for f in self._assessment.findings if self._own.issuperset(f.reasons)]
        said: list[tuple[str, Edit]] = []
        for finding in findings:
            if finding.code in ("wrong-length", "broken-instruction") and finding.names_passage:
                limit = " ".join(self._prompt.say(finding.span).split())
                what = "limit" if finding.code == "wrong-length" else "instruction"
                yield self._patch(
                    f"Restate the {what} where it is read last",
                    finding,
                    [self._layout.append(limit)],
                )
            elif (stated := self._statement(finding)) and all(
                stated[0] != title for title, _ in said
            ):
                said.append((stated[0], self._layout.instruct(stated[1])))
                yield self._patch(stated[0], finding, [said[-1][1]])

        # Examples work best beside the rule that they show, so this patch brings that rule along.
        taught = [finding for finding in findings if finding.code in _SHOWN_BY_EXAMPLE]
        for shown in filter(None, self._examples(taught, more) if taught else []):
            edit = self._layout.demonstrate(shown)
            action = f"{said[0][0]}, and show" if said else "Show"
            title = f"{action} {count(len(shown), 'example')} copied from your tests"
            patch = self._patch(title, taught[0], [*(rule for _, rule in said[:1]), edit])
            yield patch.model_copy(update={"copies_tests": True})

    def _statement(self, finding: Finding) -> tuple[str, str] | None:
        """A title, and the instruction that this finding lacks."""
        say, labels = self._say, self._labels
        if finding.code == "unlisted-label" and labels and not finding.names_passage:
            source = "seen in your tests" if self._labels_from_tests else "in the schema"
            title, text = (
                f"Name the {len(labels)} labels {source}",
                say["labels"].format(", ".join(labels)),
            )
        elif finding.code in ("unlisted-label", "extra-text") or self._is_wordy(finding):
            title, text = "Forbid words around the answer", say["bare"]
        elif finding.code in ("not-json", "wrong-fields"):
            title, text = self._json_statement()
        else:
            return None
        return (title, text) if text and text not in self._prompt.template else None

    def _is_wordy(self, finding: Finding) -> bool:
        """Most of its replies are sentences, where a word or two was expected."""
        results = [self._assessment.cases[index] for index in finding.reasons]
        sizes = [(len(words(r.output or "")), len(words(r.expected or ""))) for r in results]
        wordy = sum(0 < 3 * expected < said for said, expected in sizes)
        return finding.code in ("wrong-answer", "token-limit") and 2 * wordy > len(results)

    def _json_statement(self) -> tuple[str, str]:
        say, title = self._say, "State the JSON format"
        if schema := self._schema or json_shape.asserted_schema(self._cases):
            return title, f"{say['json']} {say['schema']}\n{json.dumps(schema, ensure_ascii=False)}"
        if not (fields := json_shape.fields(self._cases)):
            return title, say["json"]
        if any(kinds[0].startswith('"') for kinds in fields.values()):
            title += ", with the values seen in your tests"
        listed = (f'- "{key}": {" | ".join(kinds)}' for key, kinds in fields.items())
        return title, "\n".join([f"{say['json']} {say['keys']}".rstrip(), *listed])

    def _examples(self, findings: list[Finding], more: bool) -> list[list[Case]]:
        results = self._assessment.cases
        failed = sorted({index for finding in findings for index in finding.reasons})
        confused = Counter(self._cases[i].answer for i in failed if self._labels)
        confused.update((results[i].output or "").strip() for i in failed if self._labels)
        wanted = [label for label, _ in confused.most_common() if label in self._labels]
        usable = [index for index in sorted(self._own) if not results[index].quoted]
        few = examples.choose(self._cases, failed, usable, wanted)
        many = examples.spread(self._cases, failed, usable) if more else []
        return [few, many if len(many) > len(few) else []]

    def _patch(self, title: str, finding: Finding, edits: list[Edit]) -> Patch:
        return make_patch(self._prompt, edits, title, finding)
