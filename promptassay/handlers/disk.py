"""Files that change, move or go outside the editor. They are read again, and no model is called."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp

from promptassay.config import WORKSPACE_FILE, user_config_file
from promptassay.errors import AssayError
from promptassay.handlers.diagnostics import recheck, recheck_all
from promptassay.prompt.cases.load import tests_beside
from promptassay.server.app import PromptServer
from promptassay.server.documents import path_of
from promptassay.server.state import PromptState

_SECONDS_BETWEEN_LOOKS = 1
_LONGEST_READING = 30  # seconds, with room for a coarse clock

Stamps = dict[Path, tuple[int, int] | None]


def register(server: PromptServer) -> None:
    every_file = [lsp.FileOperationFilter(lsp.FileOperationPattern("**/*"), "file")]

    @server.feature(
        lsp.WORKSPACE_DID_RENAME_FILES, lsp.FileOperationRegistrationOptions(every_file)
    )
    def renamed(params: lsp.RenameFilesParams) -> None:
        for file in params.files:
            if (old := path_of(file.old_uri)) and (new := path_of(file.new_uri)):
                try:
                    server.engine.history.follow_rename(old, new)
                except AssayError as error:
                    server.tell(str(error), once=True)
        recheck_all(server)

    @server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def changed(_: lsp.DidChangeWatchedFilesParams) -> None:
        recheck_all(server)


async def watch(server: PromptServer) -> None:
    """A prompt depends on a few files, and looking at those works with every client."""
    known: Stamps = {}
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        users = {path: set(_files(server, state)) for path, state in server.states.items()}
        now = await asyncio.to_thread(_stamps, set().union(*users.values()))
        changed = {file for file in now.keys() & known.keys() if known[file] != now[file]}
        if new := now.keys() - known.keys():
            changed |= await asyncio.to_thread(set, filter(_may_be_newer_than_read, new))
        for prompt in (prompt for prompt, files in users.items() if files & changed):
            recheck(server, prompt)
        known = now


def _files(server: PromptServer, state: PromptState) -> Iterator[Path]:
    prompt, root = state.subject.prompt, state.subject.files.root
    own = [*state.sources, *prompt.scan.included, *tests_beside(prompt.path)]
    yield from (file for file in own if file not in server.documents)
    if state.subject.problems:  # a file that is missing may come back
        yield prompt.path.parent
    yield from (root / WORKSPACE_FILE, server.flags.config or user_config_file())


def _may_be_newer_than_read(file: Path) -> bool:
    """For one that was not looked at before. A file that goes leaves a mark on its folder."""
    for place in (file, *file.parents):
        with suppress(OSError):
            status = os.stat(place)
            return max(status.st_mtime, status.st_ctime) > time.time() - _LONGEST_READING
    return False


def _stamps(files: set[Path]) -> Stamps:
    def stamp(file: Path) -> tuple[int, int] | None:
        try:
            return (status := os.stat(file)).st_mtime_ns, status.st_size
        except OSError:
            return None

    return {file: stamp(file) for file in files}
