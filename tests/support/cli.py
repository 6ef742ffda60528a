"""Runs the command line in this process."""

import json
from dataclasses import dataclass

from click.testing import CliRunner

from promptassay.cli import main


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def report(self):
        [report] = json.loads(self.out)
        return report

    @property
    def statuses(self):
        return [case["status"] for case in self.report["cases"]]


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return Result(result.exit_code, result.stdout, result.stderr)


def run_json(*arguments):
    return run(*arguments, "--format", "json")


def measure(path, *arguments):
    return run_json("eval", path, "--no-fixes", *arguments)


def write(folder, prompt, tests=None, name="a.md", kind="yaml"):
    """A prompt file, and its tests beside it."""
    (folder / name).write_bytes(prompt.encode())
    if tests is not None:
        (folder / f"{name.split('.')[0]}.tests.{kind}").write_bytes(tests.encode())
    return folder / name


def tree(folder, files):
    """Writes the files, and gives the path of the first."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder / next(iter(files))
