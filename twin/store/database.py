"""A site's database: opened by one process, migrated, and written by one thread at a time."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import filelock
import sqlalchemy as sql
from sqlalchemy.dialects import postgresql, sqlite

from twin.access.acting import changing
from twin.errors import InputError
from twin.store import schema


class SiteInUse(InputError):
    pass


class Database:
    """`site` is a file, made if it is missing, or a database URL."""

    def __init__(self, site: str | Path) -> None:
        self._writer = threading.RLock()
        self._open_write = threading.local()
        self.name = "The database" if "://" in str(site) else Path(site).name
        with ExitStack() as opened:
            try:
                self._engine = self._connect(str(site), opened)
                self._migrate()
            except (sql.exc.SQLAlchemyError, OSError, ImportError, ValueError) as error:
                cause = getattr(error, "orig", error)
                raise InputError(f"{self.name} cannot be opened as a site: {cause}.") from None
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @contextmanager
    def write(self) -> Iterator[sql.Connection]:
        """A transaction that is on disk when the block ends. Nested blocks join the outer one."""
        with self._writer:
            if joined := getattr(self._open_write, "connection", None):
                yield joined
                return
            try:
                with self._engine.begin() as self._open_write.connection:
                    yield self._open_write.connection
            finally:
                self._open_write.connection = None

    def read(self, query: sql.Executable) -> Sequence[Any]:
        """The rows as last committed."""
        with self._engine.connect() as connection:
            return connection.execute(query).all()

    def scrub(self) -> None:
        """Make what has been deleted leave the file and its log too. Call it outside any `write`.

        The whole file is written anew, and other writes wait for that.
        """
        if self._engine.name != "sqlite":
            return
        with changing(), self._writer, closing(self._engine.raw_connection()) as connection:
            cursor = connection.cursor()
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchall()[0][0]:
                raise InputError("It is deleted, but a long read keeps old bytes in the file. Erase again.")

    def upsert(self, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
        insert = (sqlite if self._engine.name == "sqlite" else postgresql).insert(table)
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

    def _connect(self, site: str, opened: ExitStack) -> sql.Engine:
        url = sql.make_url(site) if "://" in site else sql.URL.create("sqlite", database=site)
        engine = sql.create_engine(url, hide_parameters=True)  # or an error would log passwords
        if engine.name == "sqlite":
            if url.database in (None, "", ":memory:"):
                raise InputError("A site needs a file to be kept in. Give its name.")
            path = Path(str(url.database)).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                opened.enter_context(filelock.FileLock(f"{path}.lock", timeout=0, thread_local=False))
            except filelock.Timeout:
                raise SiteInUse(
                    f"{path.name} is open in another Floortwin. Use that one's pages, or stop it first."
                ) from None
            path.touch(mode=0o600)  # it will hold where people are
            sql.event.listen(engine, "connect", _make_durable)
            # Python's driver would leave schema changes outside the transaction.
            sql.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        sql.event.listen(engine, "before_cursor_execute", self._check_writer)
        opened.callback(engine.dispose)
        return engine

    def _check_writer(self, connection: sql.Connection, _: object, statement: str, *__: object) -> None:
        """By the statement, as a reader too may open a `write`, to keep others from changing things."""
        if connection is getattr(self._open_write, "connection", None) and not statement.startswith("SELECT"):
            with changing():
                pass

    def _migrate(self) -> None:
        import alembic.command  # here, as each job's child imports this file and opens no site
        import alembic.config
        import alembic.util

        config = alembic.config.Config()
        config.set_main_option("script_location", "twin.store:migrations")
        with self.write() as connection:
            tables = sql.inspect(connection).get_table_names()
            if tables and "alembic_version" not in tables:
                raise InputError(f"{self.name} holds another program's data. Name a new site.")
            config.attributes["connection"] = connection
            try:
                alembic.command.upgrade(config, "head")
            except alembic.util.CommandError:
                raise InputError(f"{self.name} was made by a newer Floortwin. Upgrade this one.") from None


def _make_durable(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
