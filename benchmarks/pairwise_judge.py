"""The embedded model as a one-token pairwise judge, on LLMBar's natural pairs in file order.

Usage: python benchmarks/pairwise_judge.py [--model NAME] [--pairs N] [--store FOLDER]

With --store, replies are kept there, so that a run that was stopped goes on where it was.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from promptassay.cli.host import Terminal
from promptassay.config import Config, Flags
from promptassay.judge.pairwise import Pair, PairJudge, agreed_by_leaning
from promptassay.judge.statistics import wilson_interval
from promptassay.workflows.engine import Engine
from promptassay.workflows.workspace import Workspace

NATURAL = Path(__file__).resolve().parents[2] / "shared/data/llmbar/natural.jsonl"


def table_row(rule: str, winners: list[int | None], rows: list[dict[str, Any]]) -> str:
    marks = [w + 1 == row["label"] for w, row in zip(winners, rows, strict=True) if w is not None]
    if not marks:
        return f"| {rule} | 0 of {len(rows)} | | |"
    right, decided = sum(marks), len(marks)
    low, high = wilson_interval(right, decided)
    return (
        f"| {rule} | {decided} of {len(rows)} | {right} ({right / decided:.0%}) "
        f"| {low:.0%} to {high:.0%} |"
    )


def longer(row: dict[str, Any]) -> int | None:
    first, second = len(row["output_1"]), len(row["output_2"])
    return None if first == second else int(second > first)


async def measure(model: str, rows: list[dict[str, Any]], root: Path) -> None:
    workspace = Workspace(Config(root, Flags(model=model)))
    async with Engine() as engine:
        with Terminal() as terminal:
            job = engine.job(workspace, terminal, engine.budget(workspace, "command"))
            judge = PairJudge(await job.model("judge"))
            objection = await judge.exam.objection()
            if (bias := judge.exam.bias) is None:
                sys.exit(f"{model} does not judge by one-token answers.")
            print(f"Exam: {judge.exam.outcome}, bias {bias:+.2f}.", objection or "", flush=True)
            leanings = []
            for done, row in enumerate(rows, 1):
                pair = Pair("", row["instruction"], (row["output_1"], row["output_2"]))
                leanings.append(await judge.leanings(pair))
                print(f"{done}/{len(rows)}", end=" ", file=sys.stderr, flush=True)
    rules: dict[str, list[int | None]] = {
        "Both orders agree, bias removed": [
            agreed_by_leaning(given - bias, swapped - bias).winner for given, swapped in leanings
        ],
        "Both orders agree, bias left in": [agreed_by_leaning(*both).winner for both in leanings],
        "The longer reply, with no model": [longer(row) for row in rows],
    }
    print("\n| Rule | Decided | Right | 95% interval |\n| --- | --- | --- | --- |")
    for rule, winners in rules.items():
        print(table_row(rule, winners, rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    parser.add_argument("--pairs", type=int)
    parser.add_argument("--store")
    options = parser.parse_args()
    if not NATURAL.is_file():
        sys.exit("Skipped: there is no folder `shared` with LLMBar beside the checkout.")
    rows = [json.loads(line) for line in NATURAL.read_bytes().splitlines()][: options.pairs]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PROMPTASSAY_HOME"] = options.store or folder
        asyncio.run(measure(options.model, rows, Path(folder).resolve()))


if __name__ == "__main__":
    main()
