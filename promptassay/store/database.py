"""One SQLite file, with a format version."""

import sqlite3
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError

FORMAT = 1


class Database:
    """Opened on first use. Each statement is its own transaction, safe across processes."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path, self._schema = path, schema
        self._connection: sqlite3.Connection | None = None

    def run(self, statement: str, *values: Any) -> list[Any]:
        try:
            self._connection = self._connection or self._open()
            return self._connection.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise AssayError(f"Cannot use {self._path}: {error}.") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not self._path.exists():
            self._path.touch(mode=0o600)
        connection = sqlite3.connect(self._path, timeout=10, isolation_level=None)
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            connection.close()
            raise AssayError(f"{self._path} was written by a newer promptassay. Upgrade to use it.")
        if found < FORMAT:
            # Changing the journal mode does not wait for other processes, so they take turns.
            from filelock import FileLock

            with FileLock(self._path.with_suffix(".lock")):
                connection.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {self._schema}"
                    f"PRAGMA user_version = {FORMAT}; COMMIT;"
                )
        connection.execute("PRAGMA synchronous = NORMAL")
        return connection
