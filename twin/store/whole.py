"""Reading and filling whole tables, a few rows at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import sqlalchemy as sql

Row = dict[str, Any]

BATCH_ROWS, BATCH_BYTES = 1_000, 8 * 2**20


def rows_of(connection: sql.Connection, table: sql.Table) -> Iterator[Row]:
    at_once = 4 if "content" in table.c else BATCH_ROWS  # a row may be a model
    query = table.select().order_by(*table.primary_key).execution_options(yield_per=at_once)
    with connection.execute(query) as rows:
        for row in rows:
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
