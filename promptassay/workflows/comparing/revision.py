"""A workspace's files as they were in a git revision. Nothing is checked out."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rapidfuzz.distance import Indel

from promptassay.config import WORKSPACE_FILE, Config
from promptassay.errors import AssayError
from promptassay.prompt.cases.load import prompts_beside, tests_beside
from promptassay.prompt.files import Files
from promptassay.prompt.formats import could_be_prompt
from promptassay.text.lines import plain

_ALIKE = 0.5


@dataclass(frozen=True)
class Revision(Files):
    commit: str = ""
    tracked: frozenset[Path] = field(default_factory=frozenset)

    @staticmethod
    def named(name: str, root: Path) -> "Revision":
        """`main...` is where the branch left `main`. A branch may also be only on `origin`."""
        base = name.removesuffix("...")
        found = (
            _git(root, "rev-parse", "--verify", "--end-of-options", f"{candidate}^{{commit}}")
            for candidate in (base, f"origin/{base}")
        )
        commit = next(filter(None, found), b"").decode().strip()
        if commit and base != name:
            commit = (_git(root, "merge-base", commit, "HEAD") or b"").decode().strip()
        if not commit:
            raise _unknown(name, root)
        listed = (_git(root, "ls-tree", "-r", "-z", "--name-only", commit) or b"").split(b"\0")
        return Revision(root, {}, commit, frozenset(root / os.fsdecode(n) for n in listed if n))

    def text(self, path: Path) -> str:
        inside = (Path(os.path.normpath(path)).relative_to(self.root)).as_posix()
        prefix = (_git(self.root, "rev-parse", "--show-prefix") or b"").strip()
        asked = f"{self.commit}:".encode() + prefix + os.fsencode(inside) + b"\n"
        answer = _git(self.root, "cat-file", "--batch", "--follow-symlinks", given=asked) or b""
        status, _, content = answer.partition(b"\n")
        if b" blob " not in status:
            raise AssayError(f"git cannot read {inside} at {self.commit[:8]}.")
        try:
            return content[:-1].decode()
        except UnicodeDecodeError:
            raise AssayError(f"{inside} is not UTF-8 at {self.commit[:8]}.") from None

    def config(self, now: Config) -> Config:
        """The user's own settings, with the workspace's of that time."""
        return now.with_workspace_file(self._settings)

    @cached_property
    def _settings(self) -> str | None:
        return self.read(self.root / WORKSPACE_FILE)

    def exists(self, path: Path) -> bool:
        return Path(os.path.normpath(path)) in self.tracked

    def _below(self, base: Path, depth: int | None) -> Iterator[Path]:
        return (file for file in self.tracked if file.is_relative_to(base))

    @cached_property
    def gone(self) -> list[Path]:
        return sorted(file for file in self.tracked if not os.path.lexists(file))

    def name_of(self, path: Path, now: Files) -> Path | None:
        """What a prompt was called then.

        The same, or that of one that is gone: with the same tests, or else the most alike text.
        """
        if self.exists(path):
            return path
        gone = [file for file in self.gone if could_be_prompt(file) and not prompts_beside(file)]
        words, tests = plain(now.text(path)).split(), _tests(path, now)
        alike = {
            file: Indel.normalized_similarity(plain(self.text(file)).split(), words)
            + bool(tests and tests == _tests(file, self))
            for file in gone
        }
        best = max(alike, key=lambda file: (alike[file], file.name == path.name), default=None)
        return best if best and alike[best] >= _ALIKE else None


def _tests(prompt: Path, files: Files) -> list[str]:
    return [plain(text) for text in map(files.read, tests_beside(prompt)) if text]


def _git(root: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """What it prints, or None if it fails."""
    command = ["git", "-C", str(root), "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=60)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise AssayError(f"git cannot be run: {error}.") from None
    if b"dubious ownership" in done.stderr:
        raise AssayError(done.stderr.decode(errors="replace").strip())
    return None if done.returncode else done.stdout


def _unknown(name: str, root: Path) -> AssayError:
    said = f"`{name}` is no file, stored version or git revision."
    if (_git(root, "rev-parse", "--is-shallow-repository") or b"").strip() != b"true":
        return AssayError(f"{said} For another model, write `model:NAME`.")
    branch = re.split(r"\.\.\.|[~^]", name)[0]
    fetch = "--depth=1" if branch == name else "--unshallow"
    if branch != "HEAD":
        branch = branch.removeprefix("origin/")
        fetch += f" origin {branch}:refs/remotes/origin/{branch}"
    return AssayError(f"{said} This clone is shallow, so run `git fetch {fetch}` first.")
