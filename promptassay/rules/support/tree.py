"""The workspace's folders, listed from the root down, so that nothing outside it is touched."""

import os
from contextlib import suppress
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.rules.support.spelling import are_siblings, closest
from promptassay.text.files import is_within

Listing = dict[str, str]
"""For each name, `file`, `folder` or `link`."""


class Tree:
    def __init__(self, files: Files) -> None:
        self.root, self._files = files.root, files
        self._listings: dict[Path, Listing] = {}

    def locate(self, folder: Path, name: str) -> Path | None:
        """None if it would lie outside the workspace, or be private."""
        path = Path(os.path.normpath(folder / name))
        return path if self._files.permits(path) else None

    def listing(self, folder: Path) -> Listing:
        """Empty for anything but a folder of the workspace. Links are not followed."""
        if folder not in self._listings:
            inside = is_within(folder, self.root)
            is_folder = folder == self.root or (
                inside and self.listing(folder.parent).get(folder.name) == "folder"
            )
            self._listings[folder] = self._list(folder) if is_folder else {}
        return self._listings[folder]

    def has(self, path: Path) -> bool:
        """Whatever lies behind a link is taken to be there."""
        folder = self.root
        for name in path.parts[len(folder.parts) :]:
            if (kind := self.listing(folder).get(name)) in (None, "link"):
                return kind == "link"
            folder /= name
        return True

    def close_to(self, path: Path) -> str | None:
        """The name of a sibling that it may be a misspelling of."""
        names = self.listing(path.parent)
        same_kind = {os.path.splitext(n)[0]: n for n in names if n.endswith(path.suffix)}
        stem = closest(path.stem, same_kind)
        if stem and not (are_siblings(path.stem, stem) and any(map(str.isdigit, stem))):
            return same_kind[stem]
        other_kinds = (n for n in sorted(names) if n.rpartition(".")[0] == path.stem)
        return next(other_kinds, None) if path.suffix else None

    def text(self, path: Path) -> str | None:
        if self.listing(path.parent).get(path.name) == "file":
            with suppress(AssayError):
                return self._files.read(path)
        return None

    def _list(self, folder: Path) -> Listing:
        found = {}
        for path in self._files.unsaved:
            if is_within(path, folder) and (steps := path.parts[len(folder.parts) :]):
                found[steps[0]] = "folder" if steps[1:] else "file"
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                is_link = entry.is_symlink()
                found[entry.name] = "link" if is_link else "folder" if entry.is_dir() else "file"
        return found
