"""A site in one file, with its log of recent writes beside it while it is open."""

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sql
from sqlalchemy.dialects import sqlite

from twin.errors import InputError, Unavailable
from twin.store.backend import LONG_READ, SiteInUse, new_engine, out_of_range

RESERVE_BYTES = 32 * 2**20
"""Uploads leave this much of the disk free, as even deleting one takes room."""
LONG_LOG_BYTES = 16 * 2**20
TRIM_EVERY_S, TRIM_WAIT_MS, WAIT_MS = 2.0, 100, 5_000

_DAMAGED = "is damaged: {error}. Import a backup into a new site."
_TROUBLES = {
    sqlite3.SQLITE_FULL: "cannot be written, as its disk is full. Free some space.",
    sqlite3.SQLITE_IOERR: "cannot be used, as its disk is full, over a quota or failing: {error}.",
    sqlite3.SQLITE_READONLY: "cannot be written, as it or its disk is read-only.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: {error}.",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: "cannot be opened as a site: {error}. It is of another kind, or damaged.",
}


class Sqlite:
    ousted = ""

    def __init__(self, path: Path, journal: str = "WAL") -> None:
        self._path = path.resolve()
        self._log = Path(f"{self._path}-wal")
        self._lock = filelock.FileLock(f"{self._path}.lock", timeout=0, thread_local=False)
        self._trim_due_s = 0.0
        self.name, self.backup_folder = path.name, Path(f"{path}.backups").resolve()
        self.insert: Callable[[sql.Table], Any] = sqlite.insert
        url = sql.URL.create("sqlite", database=str(self._path))
        self.reading = _engine(url, ["query_only=ON"], max_overflow=-1)
        durable = [f"journal_mode={journal}", "synchronous=FULL", "foreign_keys=ON"]
        # Some builds overwrite all that is deleted, which takes as much room in the log again.
        self.writing = _engine(url, [*durable, "secure_delete=FAST"], pool_size=1, max_overflow=0)
        # Python's driver would leave schema changes outside the transaction.
        sql.event.listen(self.writing, "begin", self.hold_still)

    def claim(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise SiteInUse(self.name) from None
        self._path.touch(mode=0o600)  # it will hold where people are

    def sign(self, connection: sql.Connection) -> None:
        """The claim on a file is never lost."""

    def close(self) -> None:
        self.reading.dispose()
        self.writing.dispose()
        self._lock.release()

    def hold_still(self, reader: sql.Connection) -> None:
        reader.exec_driver_sql("BEGIN")

    def after_write(self) -> None:
        """SQLite starts its log anew only at a moment without readers, which a busy site may never have."""
        with suppress(OSError, sqlite3.Error):  # the write itself is safe
            if time.monotonic() >= self._trim_due_s and self._log.stat().st_size > LONG_LOG_BYTES:
                self._trim_due_s = time.monotonic() + TRIM_EVERY_S
                if self._empty_log(TRIM_WAIT_MS):
                    self._trim_due_s = 0.0

    def has_room(self, size_bytes: int) -> bool:
        if (short_bytes := size_bytes + RESERVE_BYTES - shutil.disk_usage(self._path).free) <= 0:
            return True
        unused = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
        with self.reading.connect() as connection:
            return bool(connection.scalar(sql.text(unused)) >= short_bytes)

    def scrub(self) -> None:
        try:
            with closing(self.writing.raw_connection()) as connection:
                connection.cursor().execute("VACUUM")
            if not self._empty_log(WAIT_MS):
                raise InputError(LONG_READ)
        except sqlite3.Error as error:
            raise self.refusal(error) or error from None

    def refusal(self, error: BaseException) -> InputError | None:
        if isinstance(error, OverflowError | UnicodeEncodeError):
            return out_of_range()
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        trouble = _DAMAGED if str(error) == "malformed JSON" else _TROUBLES.get(code)
        return Unavailable(f"{self.name} {trouble.format(error=error)}") if trouble else None

    def last_id(self, connection: sql.Connection, table: str) -> int:
        query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
        return connection.exec_driver_sql(query, (table,)).scalar() or 0

    def set_last_id(self, connection: sql.Connection, table: str, last: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))

    def _empty_log(self, wait_ms: int) -> bool:
        """Whether the readers let it."""
        with closing(self.writing.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute(f"PRAGMA busy_timeout={wait_ms}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                return not cursor.fetchall()[0][0]
            finally:
                cursor.execute(f"PRAGMA busy_timeout={WAIT_MS}")


def _engine(url: sql.URL, pragmas: list[str], **pool: int) -> sql.Engine:
    engine = new_engine(url, connect_args={"isolation_level": None}, **pool)

    @sql.event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, _: object) -> None:
        for pragma in pragmas:
            connection.execute(f"PRAGMA {pragma}")

    return engine
