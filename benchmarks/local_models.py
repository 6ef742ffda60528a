"""Compares candidates for the default local model: as a target and as a judge.

Usage: python benchmarks/local_models.py [HUB_REPOSITORY ...]
"""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from promptassay.cli.host import Terminal
from promptassay.config import Config, Flags
from promptassay.errors import AssayError
from promptassay.judge.exam import Exam
from promptassay.judge.exam_papers import Skill
from promptassay.workflows.engine import Engine
from promptassay.workflows.evaluate import evaluate
from promptassay.workflows.workspace import Workspace

DATA = Path(__file__).resolve().parents[2] / "shared/data/tasks"
ROWS = 20
SKILLS: tuple[Skill, ...] = ("criteria", "pairwise")
CANDIDATES = [
    "ibm-granite/granite-3.3-2b-instruct",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "HuggingFaceTB/SmolLM3-3B",
    "HuggingFaceTB/SmolLM2-360M-Instruct",
]
# Clear instructions without examples: a target is useful if it does what a prompt says.
TASKS = {
    "banking77/six_intents": "Classify the message. Reply with exactly one of these labels and "
    "nothing else: age_limit, card_arrival, change_pin, exchange_rate, terminate_account, "
    "transaction_charged_twice.",
    "instruction_induction/sentiment": "Is the review positive or negative? Reply with that one "
    "word, in lower case, and nothing else.",
    "instruction_induction/larger_animal": "Which animal is larger? Reply with its name as it is "
    "written, and nothing else.",
    "instruction_induction/singular_to_plural": "Give the plural of the word. Reply with it, in "
    "lower case, and nothing else.",
}


async def measure(repository: str, root: Path) -> list[str]:
    workspace = Workspace(Config(root, Flags(model=f"local:{repository}")))
    async with Engine() as engine:
        with Terminal() as terminal:
            job = engine.job(workspace, terminal, engine.budget(workspace, "command"))
            cells = []
            for task, instruction in TASKS.items():
                rows = (DATA / f"{task}.jsonl").read_text().splitlines(keepends=True)
                (root / "task.tests.jsonl").write_text("".join(rows[:: len(rows) // ROWS][:ROWS]))
                (root / "task.md").write_text(f"{instruction}\n\nInput: {{{{input}}}}\n")
                result = await evaluate(job, workspace.subject(root / "task.md"), fixes=False)
                cells.append(f"{result.counts['pass']}/{result.counts.total()}")
            for skill in SKILLS:
                exam = Exam(await job.model("judge"), skill)
                try:
                    await exam.objection()
                    cells.append(str(exam.outcome))
                except AssayError:
                    cells.append("no usable reply")
    return cells


async def main(repositories: list[str]) -> None:
    columns = [task.partition("/")[2] for task in TASKS]
    print("| Model |", " | ".join([*columns, *(f"{skill} exam" for skill in SKILLS)]), "|")
    for repository in repositories:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["PROMPTASSAY_HOME"] = folder
            cells = await measure(repository, Path(folder).resolve())
        print(f"| {repository} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if not DATA.is_dir():
        sys.exit("Skipped: there is no folder `shared` with the tasks beside the checkout.")
    asyncio.run(main(sys.argv[1:] or CANDIDATES))
