"""What can be computed again: replies, exam results and recent evaluations. Safe to delete."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from promptassay.protocol.assessment import Assessment, digest
from promptassay.store.database import Database, StoreFailed
from promptassay.text.lines import plain

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, created REAL NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS assessments (
    path TEXT, text_hash TEXT, partials_hash TEXT, fingerprint TEXT NOT NULL, created REAL NOT NULL,
    value TEXT NOT NULL, PRIMARY KEY (path, text_hash, partials_hash));
"""
_ASSESSMENTS_KEPT = 5
_UNWRITTEN_BYTES = 50_000_000


class Cache:
    def __init__(self, folder: Path) -> None:
        self._db = Database(folder / "cache.sqlite", _SCHEMA, precious=False)
        self.notices = self._db.notices
        self.limit: float | None = None
        """In bytes."""
        self._until_check, self._unwritten_bytes = 0.0, 0
        self._unwritten: dict[str, str] = {}
        """What was paid for while the disk was full lasts as long as the process."""

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> str | None:
        rows = self._run("SELECT value FROM entries WHERE key = ?", key)
        return self._unwritten.get(key) or (rows[0][0] if rows else None)

    def put(self, key: str, value: str) -> None:
        self._unwritten.pop(key, None)
        statement = "REPLACE INTO entries VALUES (?, ?, ?) RETURNING 1"
        if self._run(statement, key, time.time(), value):
            self._make_room(len(key) + len(value))
        elif self._unwritten_bytes < _UNWRITTEN_BYTES:
            self._unwritten_bytes += len(value)
            self._unwritten[key] = value

    def _run(self, statement: str, *values: object) -> list[Any]:
        """No work fails for want of a cache."""
        try:
            return self._db.run(statement, *values)
        except StoreFailed as failure:
            if (notice := f"{failure} Results are not being kept.") not in self.notices:
                self.notices.append(notice)
            return []

    def _make_room(self, written: int) -> None:
        """The oldest go. Their pages are used again, so the file stops growing."""
        self._until_check -= written
        if self._until_check > 0 or not self.limit:
            return
        self._until_check = self.limit / 50
        while self._size(free=False) > 0.9 * self.limit and self._drop_oldest():
            pass
        if self._size(free=True) > 1.5 * self.limit:  # the limit was lowered
            self._run("VACUUM")

    def _drop_oldest(self) -> bool:
        statement = (
            "DELETE FROM {0} WHERE rowid IN (SELECT rowid FROM {0} ORDER BY rowid"
            " LIMIT (SELECT count(*) / 10 + 1 FROM {0})) RETURNING 1"
        )
        dropped = [self._run(statement.format(table)) for table in ("entries", "assessments")]
        return any(dropped)

    def _size(self, *, free: bool) -> int:
        rows = self._run(
            "SELECT (page_count - freelist_count * ?) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
            not free,
        )
        return rows[0][0] if rows else 0

    def assessment(
        self, path: Path, text: str, fingerprint: str | None = None
    ) -> Assessment | None:
        """The last one of this exact text. With a fingerprint, only one made under the same."""
        query = (
            "SELECT value FROM assessments"
            " WHERE path = ? AND text_hash = ? AND fingerprint = coalesce(?, fingerprint)"
            " ORDER BY created DESC LIMIT 1"
        )
        return self._read(query, str(path), digest(text), fingerprint)

    def latest(self, path: Path) -> Assessment | None:
        query = "SELECT value FROM assessments WHERE path = ? ORDER BY created DESC LIMIT 1"
        return self._read(query, str(path))

    def previous(self, path: Path, text: str, included: Mapping[Path, str]) -> Assessment | None:
        """The last one of another text, or with other partials, that has a score."""
        query = (
            "SELECT value FROM assessments"
            " WHERE path = ? AND (text_hash, partials_hash) != (?, ?) ORDER BY created DESC"
        )
        for (value,) in self._run(query, str(path), digest(text), _hash(included)):
            found = _parsed(value)
            if not (found and found.version and found.cases):
                continue
            if (plain(found.prompt.text), found.included) != (plain(text), included):
                return found
        return None

    def _read(self, query: str, *values: str | None) -> Assessment | None:
        rows = self._run(query, *values)
        return _parsed(rows[0][0]) if rows else None

    def keep(self, assessment: Assessment, fingerprint: str) -> None:
        path, text = str(assessment.prompt.path), assessment.prompt.text
        key = (path, digest(text), _hash(assessment.included))
        row = (*key, fingerprint, time.time(), assessment.model_dump_json())
        self._run("REPLACE INTO assessments VALUES (?, ?, ?, ?, ?, ?)", *row)
        self._run(
            "DELETE FROM assessments WHERE path = ?1 AND rowid NOT IN"
            " (SELECT rowid FROM assessments WHERE path = ?1 ORDER BY created DESC LIMIT ?2)",
            *(path, _ASSESSMENTS_KEPT),
        )
        self._make_room(len(row[-1]))


def _hash(included: Mapping[Path, str]) -> str:
    return digest(sorted((str(path), text) for path, text in included.items()))


def _parsed(value: str) -> Assessment | None:
    try:
        return Assessment.model_validate_json(value)
    except ValidationError:
        return None  # another release's shape; the next save replaces it
