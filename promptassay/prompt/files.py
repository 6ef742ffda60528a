"""The files that a prompt may refer to. None of them may lie outside the workspace."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice, takewhile
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.text.files import is_within, read_text
from promptassay.text.globs import matches

_MAX_FOLDERS = 2000


@dataclass(frozen=True)
class Files:
    root: Path
    unsaved: Mapping[Path, str] = field(default_factory=dict)
    """The text of the files that are open in an editor."""

    def text(self, path: Path) -> str:
        """Of a file that the user named."""
        return self.unsaved[path] if path in self.unsaved else read_text(path)

    def read(self, path: Path) -> str | None:
        """Of a file that a repository refers to. None if there is no such file."""
        if not self.exists(path):
            return None
        real = path.resolve()
        if not self.permits(real):
            raise AssayError(
                f"{path.name} leads outside the workspace or to a private file, so it is not read."
            )
        return self.text(real)

    def permits(self, real: Path) -> bool:
        return is_within(real, self.root) and not any(
            part == ".git" or ".env" in (part[:4], part[-4:])
            for part in map(str.casefold, real.parts[len(self.root.parts) :])
        )

    def exists(self, path: Path) -> bool:
        return path in self.unsaved or os.path.isfile(path)

    def matching(self, folder: Path, pattern: str) -> list[Path]:
        """The files that a name or a glob stands for."""
        named = Path(os.path.normpath(folder / pattern))
        if self.exists(named):
            return [named]
        if not named.is_relative_to(self.root) or "\0" in pattern:
            return []
        parts = named.relative_to(self.root).parts
        fixed = list(takewhile(lambda part: not glob.has_magic(part), parts))
        base, rest = self.root.joinpath(*fixed), parts[len(fixed) :]
        below = self._below(base, None if "**" in rest else len(rest)) if rest else ()
        return sorted(f for f in below if matches(f.relative_to(base).parts, rest))

    def _below(self, base: Path, depth: int | None) -> Iterator[Path]:
        """Links to folders are not followed, and the search ends after a while."""
        for parent, folders, names in islice(os.walk(base), _MAX_FOLDERS):
            deepest = len(Path(parent).relative_to(base).parts) + 1 == depth
            folders[:] = [] if deepest else sorted(set(folders) - {".git", "node_modules"})
            yield from (Path(parent, name) for name in names)

    def folders_above(self, path: Path) -> Iterator[Path]:
        """The file's folder, and each one around it up to the workspace's."""
        yield path.parent
        yield from takewhile(lambda folder: is_within(folder, self.root), path.parent.parents)

    def nearest(self, name: str, path: Path) -> Path | None:
        """The file of this name in the first of those folders that has one."""
        return next(filter(self.exists, (f / name for f in self.folders_above(path))), None)

    def folder_names(self, path: Path) -> list[str]:
        """Of the same folders, in lower case."""
        return [folder.name.lower() for folder in self.folders_above(path)]
