"""A workspace's files as they were in a git revision. Nothing is checked out."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rapidfuzz.distance import Indel

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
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

    def exists(self, path: Path) -> bool:
        return Path(os.path.normpath(path)) in self.tracked

    def _below(self, base: Path, depth: int | None) -> Iterator[Path]:
        return (file for file in self.tracked if file.is_relative_to(base))

    @property
    def gone(self) -> list[Path]:
        return sorted(file for file in self.tracked if not os.path.lexists(file))

    def name_of(self, path: Path, text: str) -> Path | None:
        """What a file was called then: the same, or the most alike of those that are gone."""
        if self.exists(path):
            return path
        alike = {
            file: Indel.normalized_similarity(plain(self.text(file)).split(), plain(text).split())
            for file in self.gone
            if file.suffix == path.suffix
        }
        best = max(alike, key=lambda file: (alike[file], file.name == path.name), default=None)
        return best if best and alike[best] >= _ALIKE else None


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
    deeper = name.endswith("...") or "~" in name or "^" in name
    fetch = "--unshallow" if deeper else f"--depth=1 origin {name}:refs/remotes/origin/{name}"
    return AssayError(f"{said} This clone is shallow, so run `git fetch {fetch}` first.")
