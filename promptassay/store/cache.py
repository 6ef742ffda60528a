"""What can be computed again: replies, exam results and recent evaluations. Safe to delete."""

import time
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from promptassay.protocol.assessment import Assessment, digest
from promptassay.store.database import Database
from promptassay.text.lines import plain

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, created REAL NOT NULL, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS assessments (
    path TEXT, text_hash TEXT, partials_hash TEXT, fingerprint TEXT NOT NULL, created REAL NOT NULL,
    value TEXT NOT NULL, PRIMARY KEY (path, text_hash, partials_hash));
"""
_ASSESSMENTS_KEPT = 5


class Cache:
    def __init__(self, folder: Path) -> None:
        self._db = Database(folder / "cache.sqlite", _SCHEMA)

    def close(self) -> None:
        self._db.close()

    def get(self, key: str) -> str | None:
        return next(
            (row[0] for row in self._db.run("SELECT value FROM entries WHERE key = ?", key)), None
        )

    def put(self, key: str, value: str) -> None:
        self._db.run("REPLACE INTO entries VALUES (?, ?, ?)", key, time.time(), value)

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
        for (value,) in self._db.run(query, str(path), digest(text), _hash(included)):
            found = _parsed(value)
            if not (found and found.version and found.cases):
                continue
            if (plain(found.prompt.text), found.included) != (plain(text), included):
                return found
        return None

    def _read(self, query: str, *values: str | None) -> Assessment | None:
        rows = self._db.run(query, *values)
        return _parsed(rows[0][0]) if rows else None

    def keep(self, assessment: Assessment, fingerprint: str) -> None:
        path, text = str(assessment.prompt.path), assessment.prompt.text
        key = (path, digest(text), _hash(assessment.included))
        row = (*key, fingerprint, time.time(), assessment.model_dump_json())
        self._db.run("REPLACE INTO assessments VALUES (?, ?, ?, ?, ?, ?)", *row)
        self._db.run(
            "DELETE FROM assessments WHERE path = ?1 AND rowid NOT IN"
            " (SELECT rowid FROM assessments WHERE path = ?1 ORDER BY created DESC LIMIT ?2)",
            *(path, _ASSESSMENTS_KEPT),
        )


def _hash(included: Mapping[Path, str]) -> str:
    return digest(sorted((str(path), text) for path, text in included.items()))


def _parsed(value: str) -> Assessment | None:
    try:
        return Assessment.model_validate_json(value)
    except ValidationError:
        return None  # another release's shape; the next save replaces it
