"""The last position of each asset, as the database keeps it for a restart."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
import sqlalchemy as sql
from numpy.typing import NDArray

from twin.levels import Level, level_name
from twin.store import schema
from twin.store.assets import KINDS, Assets, AssetTable
from twin.store.database import Database

ROWS_A_STATEMENT = 1_024
STORED = "id", "kind", "x", "y", "floor", "building", "place", "radius_m", "time_s", "heard_s"

Item = TypeVar("Item")


def load_assets(database: Database) -> AssetTable:
    table = AssetTable()
    stored = database.read(sql.select(schema.assets).order_by(schema.assets.c.heard_s.desc()))
    for index, row in zip(table.indices([row.id for row in stored]), stored, strict=True):
        level = Level(row.building and level_name(row.building), level_name(row.floor), row.place)
        radius_m = math.nan if row.radius_m is None else row.radius_m
        codes = table.level_code(level), KINDS.index(row.kind)
        table.rows[index] = (row.x, row.y, radius_m, math.nan, row.time_s, row.heard_s, 0, 0, *codes)
    return table


def save_assets(database: Database, assets: Assets, saved: Assets) -> None:
    """Make the database, which holds `saved`, hold `assets`."""
    saved_row_of, rows_before = dict[str, int](), np.arange(len(assets.ids))
    if assets.ids[: len(saved.ids)] != saved.ids:
        saved_row_of = {asset_id: row for row, asset_id in enumerate(saved.ids)}
        rows_before = np.array([saved_row_of.pop(each, len(saved.ids)) for each in assets.ids], np.intp)
    gone, changed = list(saved_row_of), rows_before >= len(saved.ids)
    stayed = np.flatnonzero(~changed)
    for name in ("heard_s", "x", "y"):
        changed[stayed] |= assets.rows[name][stayed] != saved.rows[name][rows_before[stayed]]
    if not (gone or changed.any()):
        return
    rows = _stored_rows(assets, np.flatnonzero(changed))
    with database.write() as connection:
        for part in _parts(rows):
            _upsert(connection, part)
        for ids in _parts(gone):
            connection.execute(schema.assets.delete().where(schema.assets.c.id.in_(ids)))


def _parts(items: list[Item]) -> Iterator[list[Item]]:
    """In powers of two, because the driver keeps a compiled statement for each size."""
    start = 0
    while left := len(items) - start:
        size = min(2 ** (left.bit_length() - 1), ROWS_A_STATEMENT)
        yield items[start : start + size]
        start += size


def _stored_rows(assets: Assets, chosen: NDArray[np.intp]) -> list[tuple[object, ...]]:
    levels = [
        (str(floor), None if building is None else str(building), place)
        for building, floor, place in assets.levels
    ]
    columns = "kind", "x", "y", "level", "radius_m", "time_s", "heard_s"
    return [
        (
            assets.ids[row],
            KINDS[kind],
            x,
            y,
            *levels[level],
            None if math.isnan(radius) else radius,
            at,
            heard,
        )
        for row, kind, x, y, level, radius, at, heard in zip(
            chosen.tolist(), *(assets.rows[name][chosen].tolist() for name in columns), strict=True
        )
    ]


def _upsert(connection: sql.Connection, rows: Sequence[tuple[object, ...]]) -> None:
    """In one statement. Row by row, the driver would queue for the interpreter's lock again after each."""
    mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
    values = ",".join([f"({','.join([mark] * len(STORED))})"] * len(rows))
    updates = ",".join(f"{name}=excluded.{name}" for name in STORED[1:])
    connection.exec_driver_sql(
        f"INSERT INTO assets ({','.join(STORED)}) VALUES {values} ON CONFLICT (id) DO UPDATE SET {updates}",
        tuple(chain.from_iterable(rows)),
    )
