"""Measures the derived checks against IFEval's answer key, or lists those of a corpus of prompts.

Usage: python -m benchmarks.derived_checks [--tuning | --corpus]

Rows at even line index are the tuning half. `--tuning` shows that half alone, with its errors.
Of the other half only totals are ever shown.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from promptassay.checks.assertions import describe, failure
from promptassay.checks.derived import derive
from promptassay.config import Config
from promptassay.prompt.cases.model import Assertion
from promptassay.text.prose import excerpt
from promptassay.workflows.workspace import Workspace
from tests.support.corpus import CORPUS, stage
from tests.support.texts import prompt

IFEVAL = CORPUS.with_name("data") / "ifeval"

Fact = tuple[Any, ...]
"""One parameter of a demand, such as ("word", "most", 50). Checks and key are compared in these."""

ANSWERS = frozenset(f"my answer is {word}" for word in ("yes", "no", "maybe"))


def bounded(what: Any, least: int, most: int | None) -> set[Fact]:
    floor = {(what, "least", least)} if least else set()
    return floor | ({(what, "most", most)} if most is not None else set())


def related(what: Any, relation: str, number: int) -> set[Fact]:
    return bounded(what, number, None) if relation == "at least" else bounded(what, 0, number - 1)


def phrase(text: str) -> str:
    return text.lower().strip(' ."')


def keyed(kind: str, given: dict[str, Any]) -> set[Fact]:
    """What an instruction of the key demands. Empty for the kinds that are left to the judge."""
    match kind:
        case "number_words" | "number_sentences":
            unit = kind.removeprefix("number_")
            return related(unit[:-1], given["relation"], given[f"num_{unit}"])
        case "number_paragraphs":
            return bounded("paragraph", given["num_paragraphs"], given["num_paragraphs"])
        case "number_bullet_lists":
            return bounded("bullet point", given["num_bullets"], given["num_bullets"])
        case "frequency":
            return related(
                ("uses", phrase(given["keyword"])), given["relation"], given["frequency"]
            )
        case "existence":
            return {(("uses", phrase(word)), "least", 1) for word in given["keywords"]}
        case "forbidden_words":
            return {(("uses", phrase(word)), "most", 0) for word in given["forbidden_words"]}
        case "response_language":
            return {("language", given["language"])}
        case "end_checker":
            return {("closes-with", phrase(given["end_phrase"]))}
        case "postscript":
            return {("postscript", phrase(given["postscript_marker"]))}
    fixed: dict[str, Fact] = {
        "english_lowercase": ("case", "lower"),
        "english_capital": ("case", "upper"),
        "no_comma": ("no-mark", "comma"),
        "json_format": ("json",),
        "title": ("title",),
        "quotation": ("quoted",),
        "constrained_response": ("labels", ANSWERS),
    }
    return {fixed[kind]} if kind in fixed else set()


def also_keyed(kind: str, given: dict[str, Any]) -> set[Fact]:
    """What IFEval's checker demands besides. It makes a check right, but is not sought."""
    if kind == "nth_paragraph_first_word":
        opening = (
            {("opens-with", phrase(given["first_word"]))} if given["nth_paragraph"] == 1 else set()
        )
        return keyed("number_paragraphs", given) | opening
    return {("language", "en")} if kind.startswith("english_") else set()


def claimed(check: Assertion) -> set[Fact]:
    match check.type:
        case "length":
            return bounded(*check.value)
        case "uses":
            words, least, most = check.value
            return {f for word in words for f in bounded(("uses", phrase(word)), least, most)}
        case "is-json" | "json-block":
            return {("json",)}
        case "one-of" | "has-one-of":
            return {("labels", frozenset(map(phrase, check.value)))}
    return {(check.type, *map(phrase, check.value))}


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})" if whole else "none"


def measure(title: str, half: list[dict[str, Any]], *, show_errors: bool) -> None:
    derived, right, sought, found = (Counter[str]() for _ in range(4))
    for row in half:
        kinds = [name.partition(":")[2] for name in row["instruction_id_list"]]
        key = list(zip(kinds, row["kwargs"], strict=True))
        allowed = {fact for entry in key for fact in keyed(*entry) | also_keyed(*entry)}
        checks = derive(prompt(row["prompt"], "row.md"))
        agreed = {fact for check in checks if claimed(check) <= allowed for fact in claimed(check)}
        errors = [f"wrong: {describe(c)}" for c in checks if not claimed(c) <= allowed]
        derived.update(check.type for check in checks)
        right.update(check.type for check in checks if claimed(check) <= allowed)
        for kind, given in key:
            if facts := keyed(kind, given):
                sought[kind] += 1
                found[kind] += facts <= agreed
                errors += [] if facts <= agreed else [f"missed: {kind}"]
        if errors and show_errors:
            print(f"{'; '.join(errors)}\n    {row['prompt']!r}")
    print(f"\n{title}, {len(half)} prompts")
    for name, part, whole in (("precision", right, derived), ("recall", found, sought)):
        print(f"  {name}: {share(part.total(), whole.total())}")
        for kind in sorted(whole):
            print(f"    {kind:24}{share(part[kind], whole[kind])}")


def replay(half: list[dict[str, Any]], *, show_errors: bool) -> None:
    """Real replies should mostly pass."""
    passed = total = 0
    for row in half:
        for check in derive(prompt(row["prompt"], "row.md")):
            reason = failure(check, row["response"])
            passed, total = passed + (reason is None), total + 1
            if reason and show_errors:
                print(f"  {row['key']}: {describe(check)}: {reason}")
    print(f"\nChecks that GPT-4's replies pass, tuning half: {share(passed, total)}")


def list_corpus() -> None:
    checks = prompts = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, file in stage(Path(folder).resolve()).items():
            workspace = Workspace(Config(file.root))
            if not workspace.is_prompt(file.path):
                continue
            for variant in workspace.prompt(file.path).variants:
                prompts += 1
                for check in derive(variant):
                    checks += 1
                    print(f"{name}: {describe(check)}\n    {excerpt(variant.say(check.span), 200)}")
    print(f"{checks} checks from {prompts} prompts")


def main() -> None:
    if not IFEVAL.is_dir():
        sys.exit("Skipped: there is no folder `shared` with the answer key beside the checkout.")
    if "--corpus" in sys.argv:
        list_corpus()
        return
    key, tuning = rows(IFEVAL / "input_data.jsonl"), "--tuning" in sys.argv
    measure("Tuning half", key[::2], show_errors=tuning)
    if not tuning:
        measure("Held-out half", key[1::2], show_errors=False)
    replay(rows(IFEVAL / "gpt4_responses.jsonl")[::2], show_errors=tuning)


if __name__ == "__main__":
    main()
