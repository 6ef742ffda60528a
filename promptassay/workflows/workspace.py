"""A workspace's files as the user sees them, and the prompt and cases that they hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from promptassay.config import Config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import parse_suite, prompts_beside, tests_beside
from promptassay.prompt.cases.model import Suite
from promptassay.prompt.formats import SUFFIXES, is_partial, looks_like_prompt, parse
from promptassay.prompt.model import Prompt
from promptassay.protocol.assessment import Problem, Source
from promptassay.text.files import read_text


@dataclass(frozen=True)
class Subject:
    """A prompt and its cases, frozen at one moment."""

    prompt: Prompt
    suite: Suite

    @property
    def source(self) -> Source:
        return Source(path=self.prompt.path, text=self.prompt.text)

    @property
    def problems(self) -> list[tuple[Source, Problem]]:
        tests = self.suite.source
        own = [(self.source, problem) for problem in self.prompt.problems]
        return own + [(tests, problem) for problem in self.suite.problems if tests]


@dataclass(frozen=True)
class Workspace:
    config: Config
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    """The text of the files that are open in an editor."""

    def text(self, path: Path) -> str:
        """Of a file that the user named."""
        return self.unsaved[path] if path in self.unsaved else read_text(path)

    def read(self, path: Path) -> str | None:
        """Of a file that a repository refers to, which may not lead out of the workspace."""
        real, root = path.resolve(), self.config.root
        if not self._exists(real):
            return None
        inside = real.relative_to(root).parts if real.is_relative_to(root) else None
        if inside is None or any(part == ".git" or part.startswith(".env") for part in inside):
            raise AssayError(
                f"{path.name} leads outside the workspace or to a private file, so it is not read."
            )
        return self.text(real)

    def is_prompt(self, path: Path) -> bool:
        if self.config.excludes(path) or is_partial(path) or prompts_beside(path):
            return False
        if self.config.includes(path):
            return True
        if not path.name.lower().endswith(SUFFIXES):
            return False
        return any(map(self._exists, tests_beside(path))) or looks_like_prompt(
            path, self.text(path)
        )

    def prompts_of(self, path: Path) -> list[Path]:
        """The prompts that a file is, or is the tests file of."""
        return [p for p in prompts_beside(path) or [path] if self._exists(p) and self.is_prompt(p)]

    def prompt(self, path: Path) -> Prompt:
        linked = self.read(path) if path not in self.unsaved and path.is_symlink() else None
        return parse(path, linked or self.text(path), self.read)

    def tests(self, path: Path) -> Source | None:
        """The tests file beside a prompt."""
        found = [file for file in tests_beside(path) if self._exists(file)]
        if len(found) > 1:
            raise AssayError(
                f"Both {found[0].name} and {found[1].name} hold tests for {path.name}. Keep one."
            )
        return Source(path=found[0], text=self.read(found[0]) or "") if found else None

    def subject(self, path: Path, tests: Path | None = None) -> Subject:
        prompt = self.prompt(path)
        source = Source(path=tests, text=self.text(tests)) if tests else self.tests(path)
        return Subject(prompt, parse_suite(source, prompt) if source else Suite())

    def _exists(self, path: Path) -> bool:
        return path in self.unsaved or path.is_file()
