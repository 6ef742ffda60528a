"""Options that several commands share."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from promptassay.config import Flags
from promptassay.prompt.cases.model import SlotSpec
from promptassay.text.files import canonical

Command = Callable[..., None]


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        return path.resolve() if path.is_dir() else canonical(path)


class _Dollars(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(amount := super().convert(value, param, ctx)):
            self.fail("give a number of dollars.", param, ctx)
        return amount


FILE = _File(exists=True, dir_okay=False)
FILE_OR_FOLDER = _File(exists=True)
ANY_FILE = _File(dir_okay=False)


def _format(*names: str) -> Callable[[Command], Command]:
    kind = click.Choice(["text", "json", *names])
    return click.option(
        "--format", "output", type=kind, default="text", help="How to print the result."
    )


output_format = _format()
report_format = _format("sarif", "junit", "github", "markdown", "html")
tests = click.option("--tests", type=FILE, help="Cases to use in place of those beside the prompt.")
_focus = click.option(
    "--focus", metavar="TEXT", help="A concern of yours for the judge to look into."
)
config = click.option("--config", type=FILE, help="A file to use in place of your config.toml.")
against = click.option(
    "--against",
    multiple=True,
    metavar="OTHER",
    callback=lambda _, __, given: [SlotSpec.parse(text) for text in given],
    help="A file, a version such as v3, a git revision, model:NAME, v3,model:NAME or replica.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Print the estimate and call nothing.")

_MODEL_OPTIONS = [
    click.option("--model", metavar="NAME", help="The model that runs the prompt."),
    click.option("--judge", metavar="NAME", help="The model that grades. Default: the same."),
    click.option(
        "--writer", metavar="NAME", help="The model that writes fixes. Default: the same."
    ),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible server for these models."),
    config,
    click.option("--max-cost", type=_Dollars(0), metavar="USD", help="Spend at most this."),
    click.option("--max-calls", type=click.IntRange(0), metavar="N", help="Make at most N calls."),
    click.option(
        "--jobs", type=click.IntRange(1), metavar="N", help="Calls in flight to one server."
    ),
    click.option("--no-cache", is_flag=True, help="Ask again, even where a reply is stored."),
    click.option(
        "--repeat", type=click.IntRange(1, 100), metavar="N", help="Run each case N times, afresh."
    ),
    click.option("--trust-judge", is_flag=True, help="Skip the judge's exam."),
]


@dataclass(frozen=True)
class Shared:
    """What every command that runs prompts takes."""

    tests: Path | None
    focus: str | None
    dry_run: bool
    output: str
    flags: Flags


def _bundle(name: str, kind: type, *options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Adds these options, and passes their values as one dataclass."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**given: Any) -> None:
            bundle = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
            command(**given, **{name: bundle})

        decorated: Command = bundled
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


model_flags = _bundle("flags", Flags, *_MODEL_OPTIONS)
shared = _bundle("shared", Shared, tests, _focus, _dry_run, report_format, model_flags)
