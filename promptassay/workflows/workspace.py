"""A workspace's files as the user sees them, and the prompt and cases that they hold."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from promptassay.config import Config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import load_suite, prompts_beside, still_holds, tests_beside
from promptassay.prompt.cases.model import Case, Suite
from promptassay.prompt.cases.skill_evals import skill_of
from promptassay.prompt.files import Files
from promptassay.prompt.formats import (
    could_be_prompt,
    is_partial,
    looks_like_prompt,
    parse,
    revised,
)
from promptassay.prompt.model import Prompt
from promptassay.prompt.promptfoo_config import config_of, configs_near, is_config
from promptassay.prompt.yaml_nodes import Unreadable
from promptassay.protocol.assessment import Problem, Source
from promptassay.text.prose import printable

_DATA = (".csv", ".tsv", ".jsonl", ".json", ".yaml", ".yml")


@dataclass(frozen=True)
class Subject:
    """A prompt and its cases, frozen at one moment."""

    prompt: Prompt
    suite: Suite
    files: Files
    """Where its partials are read from."""

    @property
    def source(self) -> Source:
        return Source(path=self.prompt.path, text=self.prompt.text)

    @property
    def problems(self) -> list[tuple[Source, Problem]]:
        """What keeps it from running."""
        return [*((self.source, problem) for problem in self.prompt.problems), *self.suite.problems]

    def version(self, text: str, included: Mapping[Path, str] | None = None) -> "Subject":
        """Another text of the prompt on the same cases. `included` are the partials that it had."""
        files = replace(self.files, unsaved={**self.files.unsaved, **(included or {})})
        return replace(self, prompt=revised(self.prompt, text, files), files=files)

    def on(self, cases: Sequence[Case]) -> "Subject":
        return replace(self, suite=replace(self.suite, cases=tuple(cases)))

    def require_runnable(self) -> None:
        if printable(name := str(self.prompt.path)) != name:
            raise AssayError(f"{printable(name)} has a name that is not plain UTF-8. Rename it.")
        for source, problem in self.problems:
            raise AssayError(f"{source.path.name}: {problem.message}")
        if not self.prompt.template:
            raise AssayError(f"{self.prompt.path.name} has no text to evaluate yet.")


@dataclass(frozen=True)
class Workspace:
    config: Config
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    """The text of the files that are open in an editor."""

    @cached_property
    def files(self) -> Files:
        return Files(self.config.root, self.unsaved)

    def text(self, path: Path) -> str:
        """Of a prompt. A link may not lead out of the workspace."""
        if path in self.unsaved or not path.is_symlink():
            return self.files.text(path)
        if (text := self.files.read(path)) is None:
            raise AssayError(f"{path.name} is a link that leads to no file.")
        return text

    def is_prompt(self, path: Path) -> bool:
        if self.config.excludes(path) or is_partial(path) or prompts_beside(path):
            return False
        if self.config.includes(path):
            return True
        if not could_be_prompt(path):
            return False
        if is_config(path):
            return bool((prompt := self.prompt(path)).template or prompt.problems)
        has_tests = path.suffix not in _DATA and any(map(self.files.exists, tests_beside(path)))
        return has_tests or looks_like_prompt(path, self.text(path), self.files)

    def is_checked(self, path: Path) -> bool:
        """The rules also read what is never run itself: a partial, and any promptfoo config."""
        also = is_partial(path) or is_config(path)
        return not self.config.excludes(path) if also else self.is_prompt(path)

    def prompts_of(self, path: Path) -> list[Path]:
        """The prompts that a file is, or holds the tests of."""
        skill = skill_of(path)
        found = [*prompts_beside(path), *([skill] if skill else []), path]
        prompts = [p for p in found if self.files.exists(p) and self.is_prompt(p)]
        if is_config(path) and (config := config_of(path, self.text(path), self.files)):
            with suppress(Unreadable):  # the config itself is then among them, with its fault
                prompts += [p for p in config.prompt_files() if not self.config.excludes(p)]
        elif not prompts and path.suffix in _DATA:
            near = (c.source.path for c in configs_near(path, self.files))
            named = [prompt for config in near for prompt in self.prompts_of(config)]
            prompts = [p for p in named if path in (s.path for s in self.subject(p).suite.sources)]
        return prompts

    def prompt(self, path: Path) -> Prompt:
        return parse(path, self.text(path), self.files)

    def subject(self, path: Path, tests: Path | None = None) -> Subject:
        prompt = self.prompt(path)
        only = Source(path=tests, text=self.files.text(tests)) if tests else None
        return Subject(prompt, load_suite(prompt, self.files, only), self.files)

    def reread(self, earlier: Subject) -> Subject:
        """After typing in a prompt, its cases are seldom read again: there may be thousands."""
        before, after = earlier.prompt, self.prompt(earlier.prompt.path)
        kept = after.text != before.text and still_holds(earlier.suite, before, after, self.files)
        return Subject(after, earlier.suite if kept else load_suite(after, self.files), self.files)
