"""One SQLite file, with a format version. A damaged file is replaced, and a newer one refused."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from promptassay.errors import AssayError

T = TypeVar("T")

FORMAT = 1

_COMPANIONS = ("", "-wal", "-shm")
_WAIT_SECONDS = 10


class StoreFailed(AssayError):
    """The disk is full, or the file cannot be read or written. It may work later."""


class Database:
    """Opened on first use. Each statement is its own transaction, safe across processes."""

    def __init__(self, path: Path, schema: str, *, precious: bool) -> None:
        """A `precious` file that is damaged is set aside. Any other is deleted."""
        self._path, self._schema, self._precious = path, schema, precious
        self._connection: sqlite3.Connection | None = None
        self._pinned: sqlite3.Connection | None = None
        self._inode: int | None = None
        self.notices: list[str] = []
        """What the user has yet to be told."""

    def run(self, statement: str, *values: Any) -> list[Any]:
        if self._pinned:
            return self._pinned.execute(statement, values).fetchall()
        return self._recovering(lambda connection: connection.execute(statement, values).fetchall())

    def atomically(self, work: Callable[[], T]) -> T:
        """The statements that `work` runs take effect together, and reach the disk at once."""

        def in_transaction(connection: sqlite3.Connection) -> T:
            connection.execute("PRAGMA synchronous = FULL")
            try:
                self._pinned = connection
                with connection:
                    connection.execute("BEGIN IMMEDIATE")
                    result = work()
            finally:
                self._pinned = None
                connection.execute("PRAGMA synchronous = NORMAL")
            if self._inode != self._current_inode():
                raise OSError("it was replaced during a change")
            return result

        return self._recovering(in_transaction)

    def _recovering(self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            try:
                return work(self._connected())
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise
                self._replace()
                return work(self._connected())
        except (sqlite3.Error, OSError, UnicodeError) as error:
            advice = "It and its -wal and -shm files must be writable; PROMPTASSAY_HOME moves them."
            denied = isinstance(error, PermissionError) or "readonly" in str(error)
            raise StoreFailed(
                f"Cannot use {self._path}: {error}." + f" {advice}" * denied
            ) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> sqlite3.Connection:
        """The user, or another process, may have replaced the file since it was opened."""
        if self._connection and self._inode != self._current_inode():
            self.close()
        self._connection = self._connection or self._open()
        self._format(self._connection)  # a newer release may have migrated it in the meantime
        return self._connection

    def _format(self, connection: sqlite3.Connection) -> int:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            fix = "Upgrade to use it" + ", or delete it" * (not self._precious)
            raise AssayError(f"{self._path} was written by a newer promptassay. {fix}.")
        return int(found)

    def _create(self, connection: sqlite3.Connection) -> None:
        connection.executescript(
            f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {self._schema}"
            f"PRAGMA user_version = {FORMAT}; COMMIT;"
        )

    def _current_inode(self) -> int | None:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock

        with FileLock(self._path.with_suffix(".lock"), timeout=_WAIT_SECONDS):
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
            if self._format(connection) < FORMAT:
                with self._alone():  # changing the journal mode does not wait for other processes
                    self._create(connection)
            connection.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            connection.close()
            raise
        return connection

    def _replace(self) -> None:
        """The new file is complete before any other process can see it."""
        with self._alone():
            if self._inode == self._current_inode():  # else another process was first
                (fresh := self._path.with_suffix(".new")).unlink(missing_ok=True)
                fresh.touch(mode=0o600)
                with closing(sqlite3.connect(fresh, isolation_level=None)) as connection:
                    self._create(connection)
                    saved = _salvage(self._path, connection) if self._precious else 0
                aside = self._clear_away()
                fresh.replace(self._path)
                kept = aside and f"It is kept as {aside.name}; {saved:,} rows of it could be read."
                self.notices.append(f"{self._path} was damaged. {kept or 'It is being rebuilt.'}")
            self.close()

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
        old.execute("PRAGMA writable_schema = ON")  # so that a file which lost its end still opens
        for table, order in ((name, order) for (name,) in tables for order in ("ASC", "DESC")):
            with suppress(sqlite3.Error):
                for row in old.execute(f"SELECT * FROM {table} ORDER BY rowid {order}"):
                    marks = ", ".join("?" * len(row))
                    new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)
    return new.total_changes - before
