"""Tables whose rows are blocks of Parquet. A block never changes, and is only ever replaced."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import polars as pl
import sqlalchemy as sql

from twin.store.database import Database


class Stored(Protocol):
    @property
    def id(self) -> int: ...


class BlockTable:
    def __init__(self, database: Database, table: sql.Table) -> None:
        self._database, self._table = database, table

    def contents(self, blocks: Sequence[Stored]) -> dict[int, bytes]:
        """By id, in the order that they were written. One that has been replaced meanwhile is missing."""
        columns = self._table.c
        query = sql.select(columns.id, columns.content).where(self._is_among(blocks)).order_by(columns.id)
        return {row.id: bytes(row.content) for row in self._database.read(query)}

    def replace(self, old: Sequence[Stored], new: Sequence[Mapping[str, Any]]) -> None:
        with self._database.write() as connection:
            if old:
                connection.execute(self._table.delete().where(self._is_among(old)))
            if new:
                connection.execute(self._table.insert(), new)

    def _is_among(self, blocks: Sequence[Stored]) -> sql.ColumnElement[bool]:
        """The ids are written into the statement, as there may be more than it takes parameters."""
        ids = [block.id for block in blocks]
        return self._table.c.id.in_(sql.bindparam("ids", ids, literal_execute=True))


def unpacked(contents: Sequence[bytes], schema: pl.Schema) -> pl.DataFrame:
    if not contents:
        return schema.to_frame()
    return pl.read_parquet(list(contents), schema=schema, missing_columns="insert")
