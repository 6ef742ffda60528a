"""How the time and memory of checking grow with ten times the text, in shapes that could hurt.

Usage: python -m benchmarks.growth [KILOBYTES [SHAPE ...]]

Each is read, checked and has its checks derived, in a new process that has seen none of its text.
The time is the processor's, and the memory is the peak of what Python allocates.
"""

import multiprocessing
import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.documents import joined
from benchmarks.rig import heading, row
from promptassay.checks.derived import derive
from promptassay.config import Config
from promptassay.tuning import tune_process
from promptassay.workflows.check import check
from promptassay.workflows.workspace import Workspace
from tests.support.corpus import CORPUS

ROOT = Path("/nowhere")
_YAML = "messages:\n- role: user\n  content: |\n"
# A file's name, how it begins, and what is repeated with a new number for each `@`.
SHAPES = {
    "One long line": ("a.md", "", "Be exact about item @, and say `so` in {{x}}. "),
    "One long sentence": ("a.md", "", "the word @ of {{x}} <b> and "),
    "Wrapped lines": ("a.md", "", "say a word about item @ and\n"),
    "Lines that end in CR": (
        "a.md",
        "",
        "# Part @\r- Never promise day @.\r- Never promise day @.\r",
    ),
    "Headings": ("a.md", "", "## Part @\nUse at most @ words.\n"),
    "Nested lists": ("a.md", "", '- If @:\n  - Reply in French.\n    - Never say "w@".\n'),
    "Placeholders": ("a.md", "", "Mind {{name@}} and {other@}.\n"),
    "Placeholders in samples": ("a.md", "", "```html\n<p>{{name@}}</p>\n```\n"),
    "Undeclared inputs": ("a.prompt", "---\ninput:\n  schema:\n    a: string\n---\n", "{{b@.c}}\n"),
    "Conditions": (
        "a.prompt",
        "",
        "{{#if a@}}Keep it under 9 words.{{/if}}\nKeep it short, then.\n",
    ),
    "Jinja": ("a.j2", "", "{% set v@ = 1 %}{% if v@ %}{{ w@ | trim }}{% endif %}\n"),
    "Turns": ("a.prompty", "Reply in JSON.\n", 'user:\nQuestion @\nassistant:\n{"a": @}\n'),
    "Constraints": (
        "a.md",
        "",
        'Write at least @ words. Never use the word "w@". Cite @ sources.\n',
    ),
    "Examples": ("a.md", "Answer with one of: a, b.\n", "\nExample input: @\nExample output: c@\n"),
    "Open tags": ("a.md", "", "<section@>\nText @.\n</other@>\n"),
    "Open fences": ("a.md", "", "```json\n{@}\n\n"),
    "Findings": ("a.md", "", "TODO: fix @ re\u200bfund [INSERT @ HERE] {{a@} \n"),
    "References": ("AGENTS.md", "", "Read `docs/f@.md`, [it](g@.md) and run `make t@`.\n"),
    "One YAML string": (
        "a.prompt.yml",
        _YAML,
        "    Never say {{ w@ }}.\n    Never say {{ w@ }}.\n",
    ),
    "YAML messages": (
        "a.prompt.yml",
        "messages:\n",
        "- role: user\n  content: Use @ words on {{x}}.\n",
    ),
}


def text_of(shape: str, size: int) -> tuple[str, str]:
    if shape not in SHAPES:
        return joined("agents", size)
    name, text, unit = SHAPES[shape]
    parts, numbers = [text], count(1000)
    while len(parts) * (len(unit) + 3 * unit.count("@")) < size:
        parts.append(unit.replace("@", str(next(numbers))))
    return name, "".join(parts)


def examine(name: str, text: str) -> None:
    workspace = Workspace(Config(ROOT), {ROOT / name: text})
    check(workspace, subject := workspace.subject(ROOT / name))
    derive(subject.prompt)


def seconds(name: str, text: str) -> float:
    started = time.process_time()
    examine(name, text)
    return time.process_time() - started


def megabytes(name: str, text: str) -> float:
    tracemalloc.start()
    examine(name, text)
    return tracemalloc.get_traced_memory()[1] / 2**20


def apart(measure: Callable[[str, str], float], name: str, text: str) -> float:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(measure, (name, text))


def main(kilobytes: int, shapes: list[str]) -> None:
    tune_process()
    real = ["Real prompts, joined"] * CORPUS.is_dir()
    heading("Shape", f"{kilobytes} KB", f"{10 * kilobytes:,} KB", "Time", "Memory")
    for shape in shapes or [*real, *SHAPES]:
        examine(*text_of(shape, 2000))  # so that imports and compiling are not counted
        small, large = (text_of(shape, size * kilobytes) for size in (1000, 10_000))
        times = [min(apart(seconds, *small) for _ in range(3)), apart(seconds, *large)]
        memory = apart(megabytes, *large) / apart(megabytes, *small)
        cells = [f"{1000 * taken:,.0f} ms" for taken in times]
        row(shape, *cells, f"{times[1] / times[0]:.1f}x", f"{memory:.1f}x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20, sys.argv[2:])
