"""Reading and filling whole tables, a few rows at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql

from twin.store.database import Database

Row = dict[str, Any]

BATCH_ROWS, BATCH_BYTES = 1_000, 8 * 2**20


def engine_of(database: Database) -> sql.Engine:
    with database.write() as connection:
        return connection.engine


@contextmanager
def one_moment(database: Database) -> Iterator[sql.Connection]:
    """Every read through this sees the site as the first one did. SQLite's transactions always do."""
    with engine_of(database).connect() as connection:
        if connection.dialect.name != "sqlite":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def rows_of(connection: sql.Connection, table: sql.Table) -> Iterator[Row]:
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=4)  # a row may be a model
    for row in connection.execute(query):
        yield row._asdict()


def insert_rows(connection: sql.Connection, table: sql.Table, rows: Iterable[Row]) -> int:
    """Returns how many there were."""
    batch: list[Row] = []
    count = size_bytes = 0
    for row in rows:
        batch.append(row)
        count += 1
        size_bytes += len(row.get("content") or b"")
        if len(batch) >= BATCH_ROWS or size_bytes >= BATCH_BYTES:
            connection.execute(table.insert(), batch)
            batch, size_bytes = [], 0
    if batch:
        connection.execute(table.insert(), batch)
    return count


def last_ids(connection: sql.Connection, tables: sql.MetaData) -> dict[str, int]:
    """The highest id that each table has ever given."""
    query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)"
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    return {name: connection.scalar(sql.text(query), {"name": name}) or 0 for name in _numbered(tables)}


def set_last_ids(connection: sql.Connection, tables: sql.MetaData, ids: Mapping[str, int]) -> None:
    statements = ["SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"]
    if connection.dialect.name == "sqlite":
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        ]
    for name in _numbered(tables):
        for statement in statements if ids[name] else ():
            connection.execute(sql.text(statement), {"name": name, "last": ids[name]})


def _numbered(tables: sql.MetaData) -> list[str]:
    return [name for name, table in tables.tables.items() if table.autoincrement_column is not None]
