"""Listing and restoring stored versions."""

from contextlib import closing

from promptassay.config import store_folder
from promptassay.protocol.assessment import Source
from promptassay.protocol.commands import Version
from promptassay.store.history import History
from promptassay.text.lines import BOM, plain, with_line_ends_of


def list_versions(history: History, current: Source) -> list[Version]:
    return [
        Version(
            version=v.number,
            created=v.created,
            origin=v.origin,
            summary=v.summary,
            current=v.holds(current.text),
        )
        for v in history.versions(current.path)
    ]


def keep_both(current: Source, text: str, summary: str) -> list[str]:
    """Before a file is fixed without an evaluation. Returns what there is to say of the store."""
    with closing(History(store_folder())) as history:
        history.record(current.path, current.text, "before fix")
        history.record(current.path, text, "fix", summary)
        return history.notices


def restore(history: History, current: Source, name: int | str) -> tuple[int, str]:
    """A version's number and its text for this file. The current text is stored first."""
    version = history.version(current.path, name)
    if version.holds(current.text):
        return version.number, current.text
    if current.text:
        history.record(current.path, current.text, "before restore")
    return version.number, _saved_like(current.text, version.text)


def _saved_like(current: str, text: str) -> str:
    """An editor holds a file's line ends and byte-order mark apart from its text."""
    if not current:
        return text
    if ("\r" in current) != ("\r" in text):
        text = with_line_ends_of(current, plain(text))
    return BOM * current.startswith(BOM) + text.removeprefix(BOM)
