"""What cannot be computed again: versions, attempts, the user's choices, and each day's spend."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from promptassay.config import Cap
from promptassay.errors import AssayError
from promptassay.protocol.comparison import SlotRole
from promptassay.store.database import Database, StoreFailed
from promptassay.text.lines import plain

_SCHEMA = """
CREATE TABLE IF NOT EXISTS versions (
    path TEXT, number INTEGER, created TEXT NOT NULL, origin TEXT NOT NULL,
    summary TEXT NOT NULL, text TEXT NOT NULL, partials TEXT, PRIMARY KEY (path, number));
CREATE TABLE IF NOT EXISTS answers (
    workspace TEXT, question TEXT, answer TEXT NOT NULL, PRIMARY KEY (workspace, question));
CREATE TABLE IF NOT EXISTS roles (
    path TEXT, slot TEXT, role TEXT NOT NULL, signature TEXT NOT NULL, workspace TEXT NOT NULL,
    PRIMARY KEY (path, slot));
CREATE TABLE IF NOT EXISTS attempts (
    path TEXT, conditions TEXT, text TEXT, created TEXT NOT NULL, status TEXT NOT NULL,
    quality REAL NOT NULL, length_cost REAL NOT NULL, PRIMARY KEY (path, conditions, text));
CREATE TABLE IF NOT EXISTS spend (day TEXT PRIMARY KEY, calls INTEGER NOT NULL, cost REAL NOT NULL);
"""
_COLUMNS = "number, created, origin, summary, text, partials"


@dataclass(frozen=True)
class Version:
    number: int
    created: str
    origin: str
    summary: str
    text: str
    partials: str | None
    """As JSON. None until it is evaluated."""

    @property
    def included(self) -> dict[Path, str]:
        return {Path(path): text for path, text in json.loads(self.partials or "{}").items()}

    def holds(self, text: str) -> bool:
        """Line ends and byte-order marks do not count: editors and the disk disagree on them."""
        return plain(self.text) == plain(text)


@dataclass(frozen=True)
class ManualRole:
    slot: str
    role: SlotRole
    signature: str
    workspace: str
    """A digest of the workspace's text when the role was chosen or confirmed."""


@dataclass(frozen=True)
class Attempt:
    text: str
    status: Literal["best", "rejected"]
    quality: float
    length_cost: float


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class History:
    def __init__(self, folder: Path) -> None:
        self._db = Database(folder / "history.sqlite", _SCHEMA, precious=True)
        self.notices = self._db.notices

    def close(self) -> None:
        self._db.close()

    def record(
        self,
        path: Path,
        text: str,
        origin: str,
        summary: str = "",
        included: Mapping[Path, str] | None = None,
    ) -> int:
        """The number of the version with this text and partials, added unless it is recent."""
        return self._db.atomically(lambda: self._record(path, text, origin, summary, included))

    def _record(
        self, path: Path, text: str, origin: str, summary: str, included: Mapping[Path, str] | None
    ) -> int:
        by_name = {str(file): content for file, content in (included or {}).items()}
        partials = None if included is None else json.dumps(by_name, sort_keys=True)
        recent = f"SELECT {_COLUMNS} FROM versions WHERE path = ? ORDER BY number DESC LIMIT 5"
        for version in (Version(*row) for row in self._db.run(recent, str(path))):
            known = partials or version.partials
            if version.holds(text) and version.partials in (None, known):
                self._db.run(
                    "UPDATE versions SET summary = ?, partials = ? WHERE path = ? AND number = ?",
                    *(summary or version.summary, known, str(path), version.number),
                )
                return version.number
        [(number,)] = self._db.run(
            "INSERT INTO versions SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3, ?4, ?5, ?6"
            " FROM versions WHERE path = ?1 RETURNING number",
            *(str(path), _now(), origin, summary, text, partials),
        )
        return int(number)

    def follow_rename(self, old: Path, new: Path) -> None:
        """Of a file or a folder. Versions that the new name already has keep their numbers."""

        def move_all() -> None:
            for (name,) in self._db.run("SELECT DISTINCT path FROM versions"):
                if Path(name).is_relative_to(old) and old != new:
                    self._move(name, str(new / Path(name).relative_to(old)))

        self._db.atomically(move_all)

    def _move(self, old: str, new: str) -> None:
        [(last,)] = self._db.run(
            "SELECT coalesce(max(number), 0) FROM versions WHERE path = ?", new
        )
        statement = "UPDATE versions SET path = ?, number = number + ? WHERE path = ?"
        self._db.run(statement, new, last, old)
        for table in ("roles", "attempts"):
            self._db.run(f"UPDATE OR REPLACE {table} SET path = ? WHERE path = ?", new, old)

    def versions(self, path: Path) -> list[Version]:
        """Newest first."""
        query = f"SELECT {_COLUMNS} FROM versions WHERE path = ? ORDER BY number DESC"
        return [Version(*row) for row in self._db.run(query, str(path))]

    def version(self, path: Path, name: int | str) -> Version:
        """By its number, or a name such as `v3`."""
        query = f"SELECT {_COLUMNS} FROM versions WHERE path = ? AND number = ?"
        if rows := self._db.run(query, str(path), str(name).removeprefix("v")):
            return Version(*rows[0])
        raise AssayError(f"{path.name} has no version {name}. Its history lists those it has.")

    def roles(self, path: Path) -> list[ManualRole]:
        query = "SELECT slot, role, signature, workspace FROM roles WHERE path = ?"
        return [ManualRole(*row) for row in self._db.run(query, str(path))]

    def set_role(self, path: Path, role: ManualRole) -> None:
        self._db.run("REPLACE INTO roles VALUES (?, ?, ?, ?, ?)", str(path), *astuple(role))

    def clear_role(self, path: Path, slot: str) -> None:
        self._db.run("DELETE FROM roles WHERE path = ? AND slot = ?", str(path), slot)

    def attempts(self, path: Path, conditions: str) -> list[Attempt]:
        """`conditions` stands for the model and the tests that they were ranked under."""
        query = (
            "SELECT text, status, quality, length_cost FROM attempts"
            " WHERE path = ? AND conditions = ?"
        )
        return [Attempt(*row) for row in self._db.run(query, str(path), conditions)]

    def keep_attempt(self, path: Path, conditions: str, attempt: Attempt) -> None:
        text, *rest = astuple(attempt)
        statement = "REPLACE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._db.run(statement, str(path), conditions, plain(text), _now(), *rest)

    def answer(self, workspace: Path, question: str) -> str | None:
        query = "SELECT answer FROM answers WHERE workspace = ? AND question = ?"
        return next((row[0] for row in self._db.run(query, str(workspace), question)), None)

    def remember(self, workspace: Path, question: str, answer: str) -> None:
        self._db.run("REPLACE INTO answers VALUES (?, ?, ?)", str(workspace), question, answer)

    def forget(self, workspace: Path) -> int:
        return len(
            self._db.run("DELETE FROM answers WHERE workspace = ? RETURNING 1", str(workspace))
        )

    def spent(self, day: str) -> tuple[int, float]:
        rows = self._db.run("SELECT calls, cost FROM spend WHERE day = ?", day)
        return (rows[0][0], rows[0][1]) if rows else (0, 0.0)

    def reserve(self, day: str, cost: float, cap: Cap) -> bool:
        """Count one call and its worst cost, unless that would pass the cap."""
        self._db.run("INSERT OR IGNORE INTO spend VALUES (?, 0, 0)", day)
        statement = (
            "UPDATE spend SET calls = calls + 1, cost = cost + ?2"
            " WHERE day = ?1 AND calls < ?3 AND (?2 = 0 OR cost + ?2 <= ?4) RETURNING 1"
        )
        return bool(self._db.run(statement, day, cost, cap.calls, cap.cost))

    def settle(self, day: str, correction: float) -> None:
        with suppress(StoreFailed):  # the worst case then stands
            self._db.run("UPDATE spend SET cost = max(cost + ?, 0) WHERE day = ?", correction, day)
