"""A site's database: opened by one process, migrated, and written by one thread at a time."""

import logging
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sql

from twin.access.acting import changing
from twin.errors import Busy, InputError, Unavailable
from twin.store import formats, schema
from twin.store.backend import Backend, SiteInUse
from twin.store.sqlite import Sqlite

__all__ = ["Database", "SiteInUse"]

log = logging.getLogger(__name__)


@dataclass
class _Write:
    connection: sql.Connection
    undos: list[Callable[[], None]]
    thread: int = field(default_factory=threading.get_ident)
    has_changed: bool = False
    failure: BaseException | None = None

    def check_whole(self) -> None:
        """A failed statement ends a transaction, even if its error is caught. The rest must not be kept."""
        if self.failure:
            raise self.failure


class Database:
    """`site` is a file, made if it is missing, or a PostgreSQL URL.

    With `read_only` it may be open in another Floortwin, and stays in the format that it has.
    A full disk or a lost database raises `Unavailable`, and all works again once that has passed.
    """

    def __init__(self, site: str | Path, read_only: bool = False) -> None:
        self._backend = backend = backend_of(str(site), must_exist=read_only)
        self.name, self.backup_folder = backend.name, backend.backup_folder
        self.trouble = ""
        """Why the last write failed, until something has been stored again."""
        self._read_only = read_only
        self._writer = threading.RLock()
        self._open: _Write | None = None
        sql.event.listen(backend.writing, "before_cursor_execute", self._check_writer)
        sql.event.listen(backend.writing, "after_cursor_execute", self._note_change)
        for engine in (backend.writing, backend.reading):
            sql.event.listen(engine, "handle_error", self._explain)
        with ExitStack() as unfit:
            unfit.callback(backend.close)
            try:
                self.format = self._found_format() if read_only else self._take_over()
            except (sql.exc.SQLAlchemyError, OSError) as error:
                cause = getattr(error, "orig", error)
                raise InputError(f"{self.name} cannot be opened as a site: {cause}.") from None
            unfit.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._backend.close()

    @property
    def ousted(self) -> str:
        """Why nothing will ever be written again, if another Floortwin has had the site meanwhile."""
        return self._backend.ousted

    @contextmanager
    def write(self) -> Iterator[sql.Connection]:
        """A transaction that is on disk when the block ends. Nested blocks join the outer one."""
        assert not self._read_only
        with self._writer:
            if self._open:
                yield self._open.connection
                return
            undos: list[Callable[[], None]] = []
            try:
                with self._backend.writing.begin() as connection:
                    self._open = write = _Write(connection, undos)
                    yield connection
                    write.check_whole()
            except BaseException as error:
                was_the_database = self._open is None or error is self._open.failure
                self._open = None
                if isinstance(error, Unavailable) and was_the_database:
                    self._report(str(error))
                for undo in reversed(undos):
                    undo()
                raise
            self._open = None
            if write.has_changed:  # one that changes nothing succeeds on a full disk too
                self._report("")
                self._backend.after_write()

    def on_rollback(self, undo: Callable[[], None]) -> None:
        """If the write that this thread has open fails after all, `undo` puts memory back, the last first."""
        if (write := self._open) and write.thread == threading.get_ident():
            write.undos.append(undo)

    def read(self, query: sql.Executable) -> Sequence[Any]:
        """The rows as last committed."""
        with self._reader() as connection:
            return connection.execute(query).all()

    @contextmanager
    def one_moment(self) -> Iterator[sql.Connection]:
        """Every read through this sees the site as the first one did. It holds no writer up."""
        with self._reader() as connection:
            self._backend.hold_still(connection)
            yield connection

    def check_room(self, size_bytes: int) -> None:
        """Before something bulky is stored, so that it does not take the room that all else needs."""
        if not self._backend.has_room(size_bytes):
            raise Unavailable(f"The disk of {self.name} is too full for this file. Free some space.")

    def scrub(self) -> None:
        """Make what has been deleted leave the disk too. Call it outside any `write`.

        The whole site is written anew, and other writes wait for that.
        """
        with changing(), self._writer:
            self._backend.scrub()

    def upsert(self, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        insert = self._backend.insert(table)
        statement = insert.on_conflict_do_update(
            index_elements=list(table.primary_key), set_=dict(insert.excluded)
        )
        with self.write() as connection:
            connection.execute(statement, rows)

    def setting(self, key: str) -> Any:
        rows = self.read(sql.select(schema.settings.c.value).where(schema.settings.c.key == key))
        return rows[0].value if rows else None

    def set_setting(self, key: str, value: object) -> None:
        self.upsert(schema.settings, [{"key": key, "value": value}])

    def last_ids(self, connection: sql.Connection, tables: Iterable[sql.Table]) -> dict[str, int]:
        """The highest that each of the numbered tables has ever given."""
        numbered = (table.name for table in tables if table.autoincrement_column is not None)
        return {name: self._backend.last_id(connection, name) for name in numbered}

    def set_last_ids(self, ids: Mapping[str, int]) -> None:
        with self.write() as connection:
            for name, last in ids.items():
                self._backend.set_last_id(connection, name, last)

    def _take_over(self) -> str:
        self._backend.claim()
        with self._backend.writing.begin() as connection:
            if formats.format_of(connection, self.name) != formats.LATEST:
                formats.migrate(connection)
            self._backend.sign(connection)
        return formats.LATEST

    def _found_format(self) -> str:
        with self._reader() as connection:
            if found := formats.format_of(connection, self.name):
                return found
        raise InputError(f"{self.name} holds no site.")

    def _reader(self) -> sql.Connection:
        try:
            return self._backend.reading.connect()
        except sql.exc.TimeoutError:
            raise Busy(f"{self.name} is busy with other readers.") from None

    def _report(self, trouble: str) -> None:
        if bool(trouble) != bool(self.trouble):
            log.warning(trouble or f"{self.name} can be written again.")
        self.trouble = trouble

    def _check_writer(self, _: object, __: object, statement: str, *___: object) -> None:
        """By the statement, as a reader too may open a `write`, to keep others from changing things."""
        if self._open:
            self._open.check_whole()
            if not statement.startswith("SELECT"):
                with changing():
                    pass

    def _note_change(self, _: object, cursor: Any, statement: str, *__: object) -> None:
        if self._open and not statement.startswith("SELECT"):
            self._open.has_changed |= cursor.rowcount > 0 or statement.startswith("INSERT")

    def _explain(self, context: sql.engine.ExceptionContext) -> InputError | None:
        if context.is_pre_ping:
            return None
        refusal = self._backend.refusal(context.original_exception)
        if (write := self._open) and context.connection is write.connection:
            write.failure = refusal or write.failure or context.sqlalchemy_exception
        return refusal


def backend_of(site: str, must_exist: bool) -> Backend:
    if re.match(r"postgres(ql)?(\+\w+)?:", site):
        from twin.store.postgresql import Postgresql  # its driver is slow to load

        return Postgresql(site)
    file = re.sub(r"^sqlite(\+\w+)?:///?", "", site)
    if "://" in file or "password=" in file:  # which must not become a file's name
        raise InputError("A site is a file, or a URL like postgresql://user:password@host:5432/name.")
    if file in ("", ":memory:"):
        raise InputError("A site needs a file to be kept in. Give its name.")
    if must_exist and not Path(file).exists():
        raise InputError(f"There is no site {file}.")
    return Sqlite(Path(file))
