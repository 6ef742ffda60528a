"""Follows `file://` from one tests file to another, and knows which file a fault is in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from promptassay.errors import AssayError
from promptassay.prompt.files import Files
from promptassay.prompt.promptfoo_config import CODE
from promptassay.prompt.yaml_nodes import Node, Unreadable
from promptassay.protocol.assessment import Source

_MAX_STEPS = 250_000
_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".mp3", ".wav", ".mp4", ".xlsx")


class NotRun(Exception):
    """Part of a suite needs something that is never done here. The message says what."""


class Faulty(Exception):
    """An `Unreadable`, with the file that it is about."""

    def __init__(self, source: Source, error: Unreadable) -> None:
        self.source, self.problem = source, error.problem("invalid-tests")


class References:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.sources: dict[Path, Source] = {}
        self._open: list[Source] = []
        self._steps = 0

    def step(self, node: Node, cost: int = 1) -> None:
        """References can multiply, so all the work on one suite is counted."""
        self._steps += cost
        if self._steps > _MAX_STEPS:
            raise Unreadable(
                "These tests expand to more checks and files than can be run.", node.span
            )

    @property
    def current(self) -> Source:
        return self._open[-1]

    @contextmanager
    def reading(self, source: Source) -> Iterator[None]:
        self.sources[source.path] = source
        self._open.append(source)
        try:
            yield
        except Unreadable as error:
            raise Faulty(source, error) from None
        finally:
            self._open.pop()

    def follow(self, node: Node) -> list[Source]:
        """What a path or a glob names, from the outermost file or else from this one."""
        name = node.text("A file's name").removeprefix("file://")
        if CODE.search(name):
            raise NotRun(f"{os.path.basename(name)} is code, which is never run")
        if name.lower().endswith(_MEDIA) or "://" in name:
            raise NotRun(f"{name} is not a text file in the workspace")
        try:
            folders = (self._open[0].path.parent, self.current.path.parent)
            paths = next(filter(None, (self.files.matching(f, name) for f in folders)), [])
            found = [Source(path=path, text=self.files.read(path) or "") for path in paths]
        except AssayError as error:
            raise Unreadable(str(error), node.span, "missing-file") from None
        self.step(node, 5 * len(found))
        if not found:
            raise Unreadable(f"There is no {name}.", node.span, "missing-file")
        if any(source in self._open for source in found):
            raise Unreadable(f"{name} refers back to itself.", node.span)
        self.sources |= {source.path: source for source in found}
        return found


def refers_to_file(node: Node) -> bool:
    return node.string().startswith("file://")
