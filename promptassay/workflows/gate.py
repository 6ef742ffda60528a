"""What a branch changed in a prompt and its tests, for a pull request's gate."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from promptassay.checks.weakening import weakenings
from promptassay.config import Config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import load_suite
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.formats import could_be_prompt, parse
from promptassay.prompt.model import Prompt
from promptassay.text.lines import plain
from promptassay.workflows.comparing.revision import Revision
from promptassay.workflows.comparing.slots import as_it_was
from promptassay.workflows.workspace import Subject


@dataclass(frozen=True)
class Change:
    was: Path | None
    """Its name then. None if it is new."""
    prompt: bool
    """Its text, a partial or its model changed."""
    tests: bool
    weakened: list[str]


def change_since(subject: Subject, config: Config, then: Revision) -> Change:
    if not (old := as_it_was(subject, then)):
        return Change(None, True, True, [])
    before, now, suite = old.prompt, subject.prompt, load_suite(old.prompt, then)
    differs = _essence(before, then.config(config)) != _essence(now, config)
    texts = [sorted(plain(source.text) for source in s.sources) for s in (suite, subject.suite)]
    # Which file an include names may only show when it is run.
    unknown = now.scan.uses_everything and any(
        then.text(file) != subject.files.text(file)
        for file in then.tracked
        if file.suffix == now.path.suffix
        and file.is_relative_to(now.path.parent)
        and file.is_file()
    )
    weakened = [] if subject.suite.problems else weakenings(suite, subject.suite)
    return Change(before.path, differs or unknown, texts[0] != texts[1], weakened)


def _essence(prompt: Prompt, config: Config) -> object:
    model = config.choice("model", prompt.path, prompt.header.model).name
    return plain(prompt.text), prompt.partials, prompt.header.parameters, model


def removed_with_tests(
    folder: Path, config: Config, then: Revision, renamed: Collection[Path | None]
) -> Iterator[tuple[Path, Suite]]:
    """The prompts under a folder that had cases, and are gone or newly excluded."""
    before = then.config(config)
    hidden = {path for path in then.tracked if config.excludes(path)} if before != config else set()
    for path in sorted(p for p in {*then.gone, *hidden} if not before.excludes(p)):
        if (
            path.is_relative_to(folder)
            and could_be_prompt(path)
            and path not in renamed
            and ".tests." not in path.name
        ):
            try:
                suite = load_suite(parse(path, then.text(path), then), then)
            except AssayError:
                continue  # it could not be run then either
            if suite.cases:
                yield path, suite
