"""Rows of events or readings in the site, as Parquet. A block never changes, and starts within one day."""

import io
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sql

from twin.production.events import END_S
from twin.store.blocks import BlockTable
from twin.store.database import Database
from twin.store.schema import event_blocks
from twin.units import DAY_S

LIVE, READINGS, DIGEST = None, -1, -2
"""What a block holds is told by its `log_id`: one of these, or an uploaded log's own."""

_COLUMNS = event_blocks.c
HOLDS_EVENTS = _COLUMNS.log_id.is_(LIVE) | (_COLUMNS.log_id >= 0)


class Block(NamedTuple):
    id: int
    log_id: int | None
    first_s: float
    size: int

    @property
    def day_s(self) -> float:
        """When its day starts, in UTC."""
        return self.first_s // DAY_S * DAY_S

    @property
    def holds_events(self) -> bool:
        return self.log_id not in (READINGS, DIGEST)


def packed(rows: pl.DataFrame, log_id: int | None) -> Iterator[dict[str, Any]]:
    """What `Blocks.replace` takes, for each day."""
    times_s = rows["time"].to_numpy()
    if not len(times_s):
        return
    is_one_day = times_s.min() // DAY_S == times_s.max() // DAY_S
    days = [rows] if is_one_day else (day for _, day in rows.group_by(pl.col("time") // DAY_S))
    for day in days:
        content = io.BytesIO()
        day.write_parquet(content, statistics=False)
        last_s = day["time"].max() if log_id == READINGS else day.select(END_S.max()).item()
        yield {
            "log_id": log_id,
            "first_s": day["time"].min(),
            "last_s": last_s,
            "events": len(day),
            "content": content.getvalue(),
        }


class Blocks(BlockTable):
    def __init__(self, database: Database) -> None:
        super().__init__(database, event_blocks)

    def listed(self, *conditions: sql.ColumnElement[bool]) -> list[Block]:
        """By their start."""
        query = sql.select(_COLUMNS.id, _COLUMNS.log_id, _COLUMNS.first_s, _COLUMNS.events).where(*conditions)
        return [Block(*row) for row in self._database.read(query.order_by(_COLUMNS.first_s, _COLUMNS.id))]

    def span_s(self) -> tuple[float, float] | None:
        query = sql.select(sql.func.min(_COLUMNS.first_s), sql.func.max(_COLUMNS.last_s))
        [(first_s, last_s)] = self._database.read(query.where(HOLDS_EVENTS))
        return None if first_s is None else (first_s, last_s)

    def has_log_within(self, since_s: float, until_s: float) -> bool:
        touches = _COLUMNS.log_id >= 0, _COLUMNS.first_s <= until_s, _COLUMNS.last_s >= since_s
        return bool(self._database.read(sql.select(_COLUMNS.id).where(*touches).limit(1)))

    def read(self, choose: Callable[[list[Block]], list[Block]]) -> list[tuple[Block, bytes]]:
        """Takes no lock, so it chooses again if a block is replaced meanwhile."""
        while True:
            chosen = choose(self.listed())
            contents = self.contents(chosen)
            if len(contents) == len(chosen):
                return [(block, contents[block.id]) for block in chosen]

    def digests_of(self, days_s: Collection[float]) -> list[Block]:
        among = _COLUMNS.first_s >= min(days_s), _COLUMNS.first_s < max(days_s) + DAY_S
        return [each for each in self.listed(_COLUMNS.log_id == DIGEST, *among) if each.day_s in days_s]
