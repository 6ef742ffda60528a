"""Runs promptfoo's own examples through both tools, on one loopback endpoint, and compares.

Usage: python -m benchmarks.promptfoo_parity

promptfoo is fetched into .tools/ and run without a network.
"""

import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from benchmarks import promptfoo
from tests.support.corpus import CORPUS, stage
from tests.support.endpoint import Call, Endpoint
from tests.support.tools import COMMAND

PHRASES = [
    "Bonjour le monde",
    "dónde está la biblioteca",
    "faim",
    "Ahoy",
    "grub",
    "arrr",
    "algorithm",
    "quantum",
    "temperature",
    "echo",
    "darkness",
]
RULES = """\
prompts: ['Repeat: {{x}}']
providers: [echo]
defaultTest: {vars: {x: ['a b', 'A', "yes\\n\\n", 'So: {"a": 1}', '{"b": 2}', kitten]}}
tests:
- assert: [{type: contains-all, value: [a, b]}]
- assert: [{type: not-icontains-any, value: 'A, kit'}]
- assert: [{type: starts-with, value: a}]
- assert: [{type: regex, value: '^(yes|A)$'}]
- assert: [{type: levenshtein, value: sitting, threshold: 3}]
- assert: [{type: contains-json, value: {required: [a]}}]
- assert: [{type: not-is-json}]
- assert: [{type: equals, value: {b: 2}}]
- assert: [{type: icontains, value: a}, {type: equals, value: b, weight: 0}]
- {threshold: 0.7, assert: [{type: icontains, value: a, weight: 3}, {type: contains, value: b}]}
- assert:
  - type: assert-set
    threshold: 0.5
    assert: [{type: contains, value: a}, {type: contains, value: k}]
- {options: {prefix: <, suffix: '>'}, assert: [{type: equals, value: '<a b>'}]}
"""


def reply(call: Call) -> object:
    """It depends on every byte of the request, so a case that is rendered otherwise shows."""
    said = call.text
    if "grading" in said[:200]:
        return grade(call)
    if "Repeat: " in said or said.startswith("Translate the following text to French"):
        return said.replace("Repeat: ", "")
    bits = zlib.crc32(repr(call.messages).encode())
    chosen = [phrase for n, phrase in enumerate(PHRASES) if bits >> n & 1]
    return f"[{'sound' if bits >> 20 & 1 else 'flawed'}] {', '.join(chosen)}"


def grade(call: Call) -> object:
    return {"reason": "As marked.", "pass": (sound := "[sound]" in call.last), "score": int(sound)}


def theirs(home: Path, config: Path, url: str) -> Counter[tuple[str, bool]]:
    model, results = "openai:chat:gpt-4o-mini", config.with_name("results.json")
    flags = ["-c", config.name, "-r", model, "--grader", model, "--no-cache", "-o", results.name]
    environment = os.environ | promptfoo.environment(url, home)
    subprocess.run(
        [promptfoo.PROMPTFOO, "eval", *flags],
        cwd=config.parent,
        env=environment,
        capture_output=True,
    )
    rows = json.loads(results.read_text())["results"]["results"]
    return Counter((row.get("response", {}).get("output"), row["success"]) for row in rows)


def ours(config: Path, url: str) -> list[dict[str, str]]:
    flags = ["--model", "m", "--base-url", url, "--trust-judge", "--no-fixes", "--format", "json"]
    printed = subprocess.run([COMMAND, "eval", config, *flags], capture_output=True).stdout
    return [case for report in json.loads(printed) for case in report.get("cases", [])]


def main(folder: Path) -> None:
    os.environ["PROMPTASSAY_HOME"] = str(folder)
    endpoint = Endpoint(target=reply, criteria=grade)
    configs = [
        file.path for file in stage(folder, "promptfoo/").values() if file.format == "promptfoo"
    ]
    (own := folder / "weights-and-thresholds").mkdir()
    (own / "promptfooconfig.yaml").write_text(RULES)
    print("| Example | Cases | Pass | Fail | Not run | Same reply and status |")
    for config in [*configs, own / "promptfooconfig.yaml"]:
        cases = ours(config, endpoint.url)
        scored = Counter(
            (c["output"], c["status"] == "pass") for c in cases if c["status"] in ("pass", "fail")
        )
        differing = scored - theirs(folder, config, endpoint.url) if scored else scored
        same = scored.total() - differing.total()
        counts = Counter(case["status"] for case in cases)
        cells = [
            len(cases),
            counts["pass"],
            counts["fail"],
            counts["unscored"],
            f"{same} of {scored.total()}",
        ]
        print(f"| {config.parent.name} | {' | '.join(map(str, cells))} |", flush=True)
        for output, passed in differing:
            print(f"  only here: {output!r} {'passes' if passed else 'fails'}")


if __name__ == "__main__":
    if not CORPUS.is_dir():
        sys.exit("Skipped: there is no folder `shared` with the examples beside the checkout.")
    promptfoo.go_offline()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve())
