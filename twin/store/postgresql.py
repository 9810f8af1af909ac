"""A site in a PostgreSQL database.

The one connection that writes holds an advisory lock, so nothing is ever written without it. An outage
frees that lock, so each owner also signs the site, and one who finds another's signature writes no more.
"""

import re
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import platformdirs
import psycopg
import sqlalchemy as sql
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.types.string import StrDumperUnknown, TextLoader
from sqlalchemy.dialects import postgresql

from twin.errors import InputError, Unavailable
from twin.loop import Repeater
from twin.store import escaping, schema
from twin.store.backend import LONG_READ, SiteInUse, new_engine, out_of_range

_Connection = psycopg.Connection[Any]

LOCK = int.from_bytes(b"floortwn")
READERS, READ_WAIT_S = 8, 10.0
RETRY_S = 1.0
"""After a failed connection, all are refused at once for this long, or each would wait its turn to fail."""

# Each side notices within 15 s that the other has vanished. A URL may set others.
_DEFAULTS = {
    "application_name": "floortwin",
    "connect_timeout": 3,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}
_OUSTED = "has been opened by another Floortwin meanwhile, so this one is out of date. Start it again."
_SIGNED = "alembic_version"
"""The signature is this table's comment, which no export or import touches."""
_WRITER_SETTINGS = (
    "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; "
    "SET lock_timeout = '2s'"
)


class Postgresql:
    def __init__(self, url: str) -> None:
        self._address: dict[str, Any] = _DEFAULTS | _parsed(url) | {"client_encoding": "utf8"}
        self._refused: tuple[float, str] = (0.0, "")
        self._signature = self.ousted = ""
        place = "-".join(str(self._address.get(part, "")) for part in ("host", "port", "dbname"))
        folder = re.sub(r"[^\w.-]", "_", place)
        self.name = "The database"
        self.backup_folder = platformdirs.user_data_path("floortwin") / f"{folder}.backups"
        self.insert: Callable[[sql.Table], Any] = postgresql.insert
        engine = partial(new_engine, "postgresql+psycopg://", max_overflow=0, pool_pre_ping=True)
        self.reading = engine(pool_size=READERS, pool_timeout=READ_WAIT_S, isolation_level="AUTOCOMMIT")
        self.writing = engine(pool_size=1)
        sql.event.listen(self.reading, "do_connect", partial(self._connect, False))
        sql.event.listen(self.writing, "do_connect", partial(self._connect, True))
        self._connections, self._waiting = set[_Connection](), set[_Connection]()
        self._threads = (
            Repeater("keeping of the database's lock", self._keep_lock, RETRY_S),
            Repeater("watch over the database", self._cut_if_frozen, RETRY_S),
        )

    def claim(self) -> None:
        self.writing.connect().close()
        for thread in self._threads:
            thread.start()

    def sign(self, connection: sql.Connection) -> None:
        self._signature = f"Opened by Floortwin {secrets.token_hex(8)}"
        connection.exec_driver_sql(f"COMMENT ON TABLE {_SIGNED} IS '{self._signature}'")

    def close(self) -> None:
        for thread in self._threads:
            thread.stop()
        self.reading.dispose()
        self.writing.dispose()

    def hold_still(self, reader: sql.Connection) -> None:
        reader.execution_options(isolation_level="REPEATABLE READ")

    def after_write(self) -> None:
        """The server looks after its own log."""

    def has_room(self, size_bytes: int) -> bool:
        """The server does not tell, until a write fails."""
        return True

    def scrub(self) -> None:
        """The server's own log and backups are out of reach."""
        with self.writing.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            try:
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(schema.metadata.tables)}")
            except Unavailable as refusal:
                if isinstance(refusal.__cause__, psycopg.errors.LockNotAvailable):
                    raise InputError(LONG_READ) from None
                raise

    def refusal(self, error: BaseException) -> InputError | None:
        errors = psycopg.errors
        if isinstance(error, errors.NumericValueOutOfRange):
            return out_of_range()
        if isinstance(error, errors.DiskFull):
            return Unavailable(f"{self.name} cannot be written, as its disk is full. Free some space.")
        if isinstance(error, errors.DataCorrupted | errors.IndexCorrupted):
            return Unavailable(f"{self.name} is damaged: {_cause(error)}. Import a backup into a new site.")
        denied = errors.ReadOnlySqlTransaction | errors.InsufficientPrivilege
        if isinstance(error, psycopg.OperationalError | denied | errors.InternalError_):  # the last: a quota
            return Unavailable(f"{self.name} cannot be used: {_cause(error)}.")
        return None

    def last_id(self, connection: sql.Connection, table: str) -> int:
        given = f"SELECT last_value FROM {table}_id_seq WHERE is_called"
        query = f"SELECT greatest(0, ({given}), max(id)) FROM {table}"  # a row may bring its own id
        return int(connection.exec_driver_sql(query).scalar_one())

    def set_last_id(self, connection: sql.Connection, table: str, last: int) -> None:
        connection.exec_driver_sql(f"ALTER SEQUENCE {table}_id_seq RESTART")  # or no rollback undoes setval
        if last:
            connection.exec_driver_sql(f"SELECT setval('{table}_id_seq', %s)", (last,))

    def _connect(self, to_write: bool, *event: Any) -> _Connection:
        if to_write and self.ousted:
            raise Unavailable(self.ousted)
        until_s, why = self._refused
        if time.monotonic() < until_s:
            raise Unavailable(why)
        try:
            connection = psycopg.connect(**event[-1], **self._address)
        except psycopg.Error as error:
            self._refuse_for_now(why := f"{self.name} cannot be reached: {_cause(error)}.")
            raise Unavailable(why) from None
        self._connections.add(connection)
        connection.adapters.register_dumper(str, _TextOut)
        connection.adapters.register_loader("text", _TextIn)
        with ExitStack() as unfit:
            unfit.callback(connection.close)
            if connection.info.parameter_status("server_encoding") != "UTF8":
                raise InputError(f"{self.name} must be in UTF-8. Make it with: createdb -E UTF8 -T template0")
            if to_write:
                self._lock(connection)
            unfit.pop_all()
        return connection

    def _lock(self, connection: _Connection) -> None:
        """It waits a little, as the server takes a moment to notice that the last holder has gone."""
        connection.execute(_WRITER_SETTINGS)
        self._check_signature(connection)  # the other may still be there
        try:
            connection.execute("SELECT pg_advisory_lock(%s)", [LOCK])
        except psycopg.errors.LockNotAvailable:
            self._refuse_for_now(str(refusal := SiteInUse(self.name)))
            raise refusal from None
        self._check_signature(connection)
        connection.commit()

    def _check_signature(self, connection: _Connection) -> None:
        [[found]] = connection.execute("SELECT obj_description(to_regclass(%s), 'pg_class')", [_SIGNED])
        if self._signature and found != self._signature:
            self.ousted = f"{self.name} {_OUSTED}"
            raise Unavailable(self.ousted)

    def _keep_lock(self) -> None:
        """A restart of the database frees it, and a quiet site would not notice."""
        with suppress(Unavailable, sql.exc.TimeoutError):
            self.writing.connect().close()

    def _cut_if_frozen(self) -> None:
        """A slow statement is left alone. One whose server answers nobody would wait for ever."""
        self._connections -= {each for each in self._connections.copy() if each.closed}
        before, live = self._waiting, self._connections.copy()
        self._waiting = {each for each in live if each.pgconn.transaction_status == TransactionStatus.ACTIVE}
        if not before & self._waiting:
            return
        with suppress(psycopg.OperationalError):  # a refusal is an answer
            try:
                psycopg.connect(**self._address).close()
            except psycopg.errors.ConnectionTimeout:
                self._refuse_for_now(f"{self.name} does not answer.")
                for each in live:
                    _cut(each)

    def _refuse_for_now(self, why: str) -> None:
        self._refused = time.monotonic() + RETRY_S, why


class _TextOut(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return escaping.escaped(obj).encode()


class _TextIn(TextLoader):
    def load(self, data: Buffer) -> str:
        return escaping.restored(str(data, "utf-8"))


def _cut(connection: _Connection) -> None:
    """Whoever waits on it then gets an error."""
    with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(connection.fileno())) as line:
        line.shutdown(socket.SHUT_RDWR)


def _parsed(url: str) -> dict[str, Any]:
    """As PostgreSQL's own programs read it. No refusal quotes it, as any part might be of the password."""
    with suppress(psycopg.Error, ValueError):
        parts = conninfo_to_dict(re.sub(r"^\w+(\+\w+)?", "postgresql", url))
        place = f"{parts.get('host')} {parts.get('dbname')}"
        if "@" not in place and re.fullmatch(r"[\d,]*", str(parts.get("port", ""))):
            return parts
    raise InputError(
        "The database's URL cannot be read. Write postgresql://user:password@host:5432/name, "
        "with %40 for @, %2F for / and %25 for % in the password."
    )


def _cause(error: psycopg.Error) -> str:
    """Without the details, which may quote what was being stored."""
    first_line = (error.diag.message_primary or str(error)).partition("\n")[0]
    return " ".join(first_line.removeprefix("connection failed: ").split()).rstrip(".")
