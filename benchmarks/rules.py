"""Measures the offline rules on the shared corpus of real prompt files.

Usage: python -m benchmarks.rules [--alone] [SEEDS.jsonl]

Without seeds it lists every finding, and how long the rules take on each file. With `--alone`, each
file is checked in an empty repository of its own. With seeds it reports how many are found.

A seed is a line of JSON: `file` (its name in the corpus), `kind`, `note`, `edits` and `creates`. An
edit has `start` and `end` in the decoded file, and either `text` (repeated `times`) or `copy`, a
range of the file. `creates` maps paths from the repository's root to their content. A seed is found
if its edits bring a finding of a fitting rule, in any prompt of its repository.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from promptassay.cli.finding import find_prompts
from promptassay.config import Flags
from promptassay.prompt.promptfoo_config import is_config
from promptassay.protocol.assessment import Problem, Source
from promptassay.rules import RULES
from promptassay.rules.rule import Context
from promptassay.text.lines import LineIndex
from promptassay.text.spans import Edit, Span, apply
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.corpus import Staged, stage

VARIABLES = {"undefined-variable", "misspelt-variable", "missing-variable"}
# The rules that fit a kind of seed, besides the one of the same name.
FITTING = {
    "undefined-variable": VARIABLES,
    "misspelt-variable": VARIABLES,
    "case-lacks-variable": {"missing-variable"},
    "broken-template": {"invalid-template"},
    "broken-front-matter": {"invalid-header"},
    "broken-schema": {"invalid-schema"},
    "missing-partial-or-file": {"missing-file"},
}


def prompts(root: Path) -> dict[Path, Workspace]:
    return find_prompts([root], Flags(), to_check=True)


def findings(found: dict[Path, Workspace]) -> list[tuple[Source, Problem]]:
    checked = (check(workspace, workspace.subject(path)) for path, workspace in found.items())
    return list({(s.path, p.id): (s, p) for pairs in checked for s, p in pairs}.values())


def milliseconds(path: Path, workspace: Workspace) -> float:
    """Of all rules together, without parsing: the best of five runs."""
    times = []
    for _ in range(5):
        subject = workspace.subject(path)
        context = Context(subject.prompt, subject.suite, workspace.files, workspace.config)
        start = time.process_time()
        for rule in RULES.values():
            list(rule.check(context))
        times.append(time.process_time() - start)
    return 1000 * min(times)


def alone(corpus: dict[str, Staged], folder: Path) -> Iterator[Path]:
    for number, staged in enumerate(s for s in corpus.values() if s.format != "companion"):
        root = folder / str(number)
        (root / ".git").mkdir(parents=True)
        (copy := root / staged.path.relative_to(staged.root)).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copyfile(staged.path, copy)
        yield root


def survey(roots: list[Path]) -> None:
    totals, times = Counter[tuple[str, str]](), []
    for root in roots:
        found = prompts(root)
        for source, problem in findings(found):
            line = LineIndex(source.text).position(problem.span.start)[0] + 1
            place = f"{source.path.relative_to(root)}:{line}"
            print(f"{problem.severity:8}{problem.code:22}{place}  {problem.message}")
            totals[problem.code, problem.severity] += 1
        times += [(path.stat().st_size, milliseconds(path, w), path) for path, w in found.items()]
    print()
    for size, spent, path in sorted(times):
        print(f"{size:9,} bytes {spent:6.1f} ms  {path.parent.name}/{path.name}")
    print()
    for (code, severity), count in sorted(totals.items()):
        print(f"{count:4} {code} ({severity})")
    median = statistics.median(spent for _, spent, _ in times)
    print(f"{len(times)} prompts, a median of {median:.1f} ms each")


def seeded(text: str, edits: list[dict]) -> str:
    def content(edit: dict) -> str:
        if "copy" in edit:
            return Span(*edit["copy"]).of(text) * edit.get("times", 1)
        return edit["text"] * edit.get("times", 1)

    return apply(text, [Edit(Span(edit["start"], edit["end"]), content(edit)) for edit in edits])


def new_findings(seed: dict, staged: Staged, folder: Path) -> set[str]:
    """The rules that find more once the seed's edits are made. What it creates is there before."""
    root = Path(shutil.copytree(staged.root, folder / staged.root.name))
    path = root / staged.path.relative_to(staged.root)
    for name, content in (seed.get("creates") or {}).items():
        if not (root / name).resolve().is_relative_to(root):
            raise SystemExit(f"{name} lies outside the repository")
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode())

    def tally() -> Counter[tuple[Path, str, str]]:
        found = prompts(root)
        own = {path: found[path]} if path in found and not is_config(path) else found
        # Numbers, of lines or of characters, change with any edit.
        return Counter(
            (s.path, p.code, "".join(c for c in p.message if not c.isdigit()))
            for s, p in findings(own)
        )

    before = tally()
    path.write_bytes(seeded(path.read_bytes().decode(), seed["edits"]).encode())
    new = tally() - before
    shutil.rmtree(root)
    return {code for _, code, _ in new}


def recall(seeds: Path, corpus: dict[str, Staged], folder: Path) -> None:
    found, total = Counter[str](), Counter[str]()
    for number, line in enumerate(seeds.read_text().strip().split("\n"), 1):
        seed = json.loads(line)
        kind = seed["kind"]
        if not (fitting := RULES.keys() & {kind, *FITTING.get(kind, ())}):
            print(f"skipped {number}: no rule fits {kind}")
            continue
        new = new_findings(seed, corpus[seed["file"]], folder)
        total[kind] += 1
        if new & fitting:
            found[kind] += 1
        else:
            print(f"missed {number} {kind} {seed['file']}: {seed['note']} {sorted(new) or ''}")
    print()
    for kind in sorted(total):
        print(f"{found[kind]:4}/{total[kind]:<4} {kind}")
    print(f"{found.total():4}/{total.total():<4} {found.total() / total.total():.1%}")


def main(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        corpus = stage(folder / "corpus")
        if arguments == ["--alone"]:
            survey(list(alone(corpus, folder / "alone")))
        elif arguments:
            recall(Path(arguments[0]), corpus, folder / "seeded")
        else:
            survey(sorted({staged.root for staged in corpus.values()}))


if __name__ == "__main__":
    main(sys.argv[1:])
