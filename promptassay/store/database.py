"""One SQLite file, with a format version. A damaged file is replaced, and a newer one refused."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from promptassay.errors import AssayError

FORMAT = 1

_COMPANIONS = ("", "-wal", "-shm")
_WAIT_SECONDS = 30


class StoreFailed(AssayError):
    """The disk is full, or the file cannot be read or written. It may work later."""


class Database:
    """Opened on first use. Each statement is its own transaction, safe across processes."""

    def __init__(self, path: Path, schema: str, *, precious: bool) -> None:
        """A `precious` file that is damaged is set aside. Any other is deleted."""
        self._path, self._schema, self._precious = path, schema, precious
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self.notices: list[str] = []
        """What the user has yet to be told."""

    def run(self, statement: str, *values: Any) -> list[Any]:
        with self._failures():
            try:
                return self._connected().execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._replace()
                return self._connected().execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on the disk when it ends."""
        self.run("PRAGMA synchronous = FULL")
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            with self._failures():
                self._connected().commit()
        finally:
            with suppress(sqlite3.Error):
                if self._connection:
                    self._connection.rollback()
                    self._connection.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise StoreFailed(f"Cannot use {self._path}: {error}.") from None

    def _connected(self) -> sqlite3.Connection:
        """The user, or another process, may have replaced the file since it was opened."""
        if self._connection and self._inode != self._current_inode():
            self.close()
        self._connection = self._connection or self._open()
        return self._connection

    def _current_inode(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock

        with FileLock(self._path.with_suffix(".lock")):
            yield

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        if not self._path.exists():
            with self._alone():
                if not self._path.exists():  # a log that outlived its file must not be replayed
                    self._clear_away()
                    self._path.touch(mode=0o600)
        self._inode = self._current_inode()
        connection = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)
        try:
            (found,) = connection.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise AssayError(
                    f"{self._path} was written by a newer promptassay. Upgrade to use it."
                )
            if found < FORMAT:
                with self._alone():  # changing the journal mode does not wait for other processes
                    connection.executescript(
                        f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {self._schema}"
                        f"PRAGMA user_version = {FORMAT}; COMMIT;"
                    )
            connection.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            connection.close()
            raise
        return connection

    def _replace(self) -> None:
        with self._alone():
            is_ours = self._inode == self._current_inode()  # else another process was first
            aside = self._clear_away() if is_ours else None
            self.close()
        if aside:
            self.notices.append(
                f"{self._path} was damaged. It is kept as {aside.name}, and what could be read of "
                f"it ({_salvage(aside, self._connected()):,} rows) is in a new one."
            )
        elif is_ours:
            self.notices.append(f"{self._path} was damaged, and is being rebuilt.")

    def _clear_away(self) -> Path | None:
        """Where the file went, if it is kept. Its log goes first, so no new file can meet it."""
        aside = self._path.with_stem(
            f"{self._path.stem}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        )
        for suffix in reversed(_COMPANIONS):
            file = Path(f"{self._path}{suffix}")
            if not self._precious:
                file.unlink(missing_ok=True)
            elif file.exists():
                file.rename(f"{aside}{suffix}")
        return aside if self._precious else None


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    said = ("no such table", "no such column", "Could not decode", "unsupported file format")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(said)


def _salvage(damaged: Path, new: sqlite3.Connection) -> int:
    """Copies each table's rows from both ends, up to the damage. Returns how many there were."""
    tables = new.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
    before, address = new.total_changes, f"{damaged.as_uri()}?mode=ro"
    new.execute("BEGIN IMMEDIATE")
    with new, suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as old:
        for table, order in ((name, order) for (name,) in tables for order in ("ASC", "DESC")):
            with suppress(sqlite3.Error):
                for row in old.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                    marks = ", ".join("?" * len(row))
                    new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
    return new.total_changes - before
