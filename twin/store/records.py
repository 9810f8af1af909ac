"""Plans, models, missions and jobs are all stored alike: a frozen record in a row."""

from collections.abc import Collection
from typing import Any, Generic, Self, TypeVar

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict

from twin.errors import NotFound
from twin.store.database import Database

MAX_ID = 2**31 - 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    id: int = 0
    """Given by the database when the record is added."""

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


Stored = TypeVar("Stored", bound=Record)


class Records(Generic[Stored]):
    def __init__(self, database: Database, table: sql.Table, kind: type[Stored]) -> None:
        self._database, self._table, self._kind = database, table, kind

    def add(self, record: Stored, content: bytes | None = None) -> Stored:
        insert = self._table.insert().values(**_row(record), content=content).returning(self._table.c.id)
        with self._database.write() as connection:
            return record.changed(id=connection.execute(insert).scalar_one())

    def save(self, record: Stored, content: bytes | None = None) -> None:
        """Without content, it keeps what it has."""
        row = _row(record) | ({} if content is None else {"content": content})
        with self._database.write() as connection:
            connection.execute(self._table.update().where(self._has_id(record.id)).values(row))

    def remove(self, record_id: int) -> None:
        with self._database.write() as connection:
            connection.execute(self._table.delete().where(self._has_id(record_id)))

    def get(self, record_id: int) -> Stored:
        if found := self._select(self._has_id(record_id)):
            return found[0]
        raise NotFound(f"There is no {self._table.name.removesuffix('s')} {record_id}.")

    def content(self, record_id: int) -> bytes:
        [row] = self._database.read(sql.select(self._table.c.content).where(self._has_id(record_id)))
        return bytes(row.content)

    def latest(self, states: Collection[str] | None = None, limit: int | None = None) -> list[Stored]:
        """Newest first."""
        return self._select(sql.true() if states is None else self._table.c.state.in_(states), limit)

    def count(self, state: str) -> int:
        [[count]] = self._database.read(sql.select(sql.func.count()).where(self._table.c.state == state))
        return int(count)

    def _has_id(self, record_id: int) -> sql.ColumnElement[bool]:
        return self._table.c.id == record_id if 0 <= record_id <= MAX_ID else sql.false()

    def _select(self, condition: sql.ColumnElement[bool], limit: int | None = None) -> list[Stored]:
        columns = self._table.c
        query = sql.select(columns.id, columns.record).where(condition).order_by(columns.id.desc())
        rows = self._database.read(query.limit(limit))
        return [self._kind.model_validate({**row.record, "id": row.id}) for row in rows]


def _row(record: Record) -> dict[str, Any]:
    fields = record.model_dump(mode="json", exclude={"id"})
    return {"record": fields, "state": fields.get("state")}
