"""Public tasks as a user would bring them: a vague one-line prompt, and a few dozen cases."""

import json
import random
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from promptassay.cli.host import Terminal
from promptassay.config import Config, Flags
from promptassay.protocol.evaluation import CaseResult
from promptassay.workflows.engine import Engine, Job
from promptassay.workflows.evaluate import evaluate
from promptassay.workflows.workspace import Subject, Workspace

DATA = Path(__file__).resolve().parents[2] / "shared/data/tasks"
GIVEN, UNSEEN = 48, 106

Row = dict[str, str]


@dataclass(frozen=True)
class Task:
    file: str
    instruction: str

    @property
    def name(self) -> str:
        return self.file.partition("/")[2]

    @property
    def prompt(self) -> str:
        return f"{self.instruction}\n\n{{{{input}}}}\n"

    @property
    def rows(self) -> tuple[list[Row], list[Row]]:
        """Those that an optimiser is given, and those that it never sees."""
        if not DATA.is_dir():
            sys.exit("Skipped: there is no folder `shared` with the tasks beside the checkout.")
        lines = (DATA / f"{self.file}.jsonl").read_text().splitlines()
        rows = list({row["input"]: row for row in map(json.loads, lines)}.values())
        random.Random(0).shuffle(rows)
        return rows[:GIVEN], rows[GIVEN : GIVEN + UNSEEN]


TASKS = {
    task.name: task
    for task in [
        Task("banking77/six_intents", "Work out what the customer wants."),
        Task("instruction_induction/larger_animal", "Which is bigger?"),
        Task("instruction_induction/antonyms", "Think of the opposite."),
        Task("instruction_induction/first_word_letter", "How does this word begin?"),
        Task("instruction_induction/sentiment", "What does the reviewer think?"),
        Task("instruction_induction/singular_to_plural", "Give only the plural, in lower case."),
    ]
}


@dataclass(frozen=True)
class Lab:
    """The embedded model and an empty workspace. Replies are stored under PROMPTASSAY_HOME."""

    engine: Engine
    workspace: Workspace

    def job(self) -> Job:
        budget = self.engine.budget(self.workspace, "command")
        return self.engine.job(self.workspace, Terminal(), budget)

    def subject(self, name: str, text: str, rows: Sequence[Row]) -> Subject:
        root = self.workspace.config.root
        (root / f"{name}.tests.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
        (root / f"{name}.prompt").write_text(text)
        return replace(self.workspace).subject(root / f"{name}.prompt")

    async def results(self, text: str, rows: Sequence[Row]) -> list[CaseResult]:
        subject = self.subject("unseen", text, rows)
        return (await evaluate(self.job(), subject, fixes=False, verdict=False)).cases


@asynccontextmanager
async def lab() -> AsyncIterator[Lab]:
    with TemporaryDirectory() as folder:
        async with Engine() as engine:
            yield Lab(engine, Workspace(Config(Path(folder).resolve(), Flags(model="local"))))
