"""Rows of history in the site, as Parquet.

New rows are loose, a small block for each look at the floor. Tidying seals them into a block for each level
of detail, merges small blocks within their hour, and drops what is past the limits.
"""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sql

from twin.history.rows import FINEST_S, SCHEMA, STEPS_S, bucket, coarsened
from twin.history.selection import Selection
from twin.store.blocks import BlockTable, unpacked
from twin.store.database import Database
from twin.store.schema import position_blocks
from twin.units import HOUR_S

LOOSE = 0.0
FULL_BLOCK, MOST_SMALL_BLOCKS = 100_000, 8
ROW_GROUP = 20_000
"""A block is sorted by asset, so reading one asset unpacks only this many rows."""
PIECE = 1_000_000
"""About this many rows are read at a time."""
MOST_AT_ONCE = 100
"""Blocks in a transaction, which others must wait for."""

_COLUMNS = position_blocks.c


class Block(NamedTuple):
    id: int
    step_s: float
    first_s: float
    last_s: float
    size: int
    bytes: int

    @property
    def hour(self) -> int:
        return math.ceil(self.last_s / HOUR_S) - 1

    def size_within(self, selection: Selection) -> float:
        shared_s = min(self.last_s, selection.until_s) - max(self.first_s, selection.since_s)
        return self.size * (shared_s + 1) / (self.last_s - self.first_s + 1)


class Blocks(BlockTable):
    """Any thread may add and read. One at a time may seal, merge, drop or erase."""

    def __init__(self, database: Database) -> None:
        super().__init__(database, position_blocks)

    def listed(self, *conditions: sql.ColumnElement[bool]) -> list[Block]:
        """In the order that they were written."""
        facts = _COLUMNS.id, _COLUMNS.step_s, _COLUMNS.first_s, _COLUMNS.last_s, _COLUMNS.positions
        query = sql.select(*facts, sql.func.length(_COLUMNS.content)).where(*conditions)
        return sorted(Block(*row) for row in self._database.read(query))

    def totals(self) -> tuple[float | None, float | None, int | None, int | None]:
        """The first and last time and the count of all that was recorded, and the bytes of every level."""
        is_recorded, of = _COLUMNS.step_s <= FINEST_S, sql.func
        recorded = of.min(_COLUMNS.first_s), of.max(_COLUMNS.last_s), of.sum(_COLUMNS.positions)
        query = sql.select(
            *(each.filter(is_recorded) for each in recorded), of.sum(of.length(_COLUMNS.content))
        )
        [[first_s, last_s, positions, size_bytes]] = self._database.read(query)
        return first_s, last_s, positions, size_bytes

    def sizes(self, selection: Selection) -> dict[float, float]:
        """About how many rows all assets have in the period, by level."""
        sizes = dict.fromkeys(STEPS_S, 0.0)
        for block in self.listed(*_overlap(selection)):
            sizes[block.step_s or FINEST_S] += block.size_within(selection)
        return sizes

    def pieces(self, selection: Selection, step_s: float) -> Iterator[pl.LazyFrame]:
        """One stretch of time after another. Each is one query, so tidying cannot make it miss a row."""
        at_level = _COLUMNS.step_s.in_([step_s, LOOSE])
        for since_s, until_s in _stretches(self.listed(at_level, *_overlap(selection)), selection):
            part = selection.during(since_s, until_s)
            query = sql.select(_COLUMNS.step_s, _COLUMNS.content).where(at_level, *_overlap(part))
            found = defaultdict[float, list[bytes]](list)
            for row in self._database.read(query):
                found[row.step_s].append(bytes(row.content))
            loose = coarsened(unpacked(found[LOOSE], SCHEMA).filter(part.holds), step_s).lazy()
            sealed = (
                [pl.scan_parquet(found[step_s], schema=SCHEMA).filter(part.holds)] if found[step_s] else []
            )
            yield pl.concat([*sealed, loose])

    def add(self, rows: pl.DataFrame) -> None:
        """On disk when it returns."""
        if len(rows):
            self.replace([], [_packed(rows, LOOSE)])

    def seal(self) -> None:
        loose = self.listed(_COLUMNS.step_s == LOOSE)
        while batch := _filling(loose):
            self.replace(batch, list(_at_every_level(self._rows(batch))))
            loose = loose[len(batch) :]

    def merge(self, now_s: float) -> None:
        small = defaultdict[tuple[float, int], list[Block]](list)
        for block in self.listed(_COLUMNS.step_s != LOOSE, _COLUMNS.positions < FULL_BLOCK):
            small[block.step_s, block.hour].append(block)
        for (step_s, hour), own in small.items():
            batch, is_over = _filling(own), hour < now_s // HOUR_S
            if len(batch) > 1 and (is_over or len(batch) < len(own) or len(batch) >= MOST_SMALL_BLOCKS):
                self.replace(batch, [_packed(coarsened(self._rows(batch), step_s), step_s)])

    def drop(self, before_s: float, room_bytes: int) -> None:
        """What is older, and the oldest of what does not fit."""
        blocks = sorted(self.listed(), key=lambda block: -block.last_s)
        taken = accumulate(block.bytes for block in blocks)
        gone = [
            each
            for each, so_far in zip(blocks, taken, strict=True)
            if so_far > room_bytes or each.last_s < before_s
        ]
        while gone:
            self.replace(gone[-MOST_AT_ONCE:], [])
            del gone[-MOST_AT_ONCE:]

    def erase(self, asset_id: str) -> None:
        is_theirs = pl.col("asset") == asset_id
        for block in self.listed():
            [content] = self.contents([block]).values()
            if pl.scan_parquet(content).filter(is_theirs).select(pl.len()).collect().item():
                others = unpacked([content], SCHEMA).filter(~is_theirs)
                self.replace([block], [_packed(others, block.step_s)] if len(others) else [])

    def _rows(self, blocks: Sequence[Block]) -> pl.DataFrame:
        return unpacked(list(self.contents(blocks).values()), SCHEMA)


def _at_every_level(rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
    for _, hour in rows.group_by(bucket(HOUR_S), maintain_order=True):
        for step_s in STEPS_S:
            hour = coarsened(hour, step_s)
            yield _packed(hour, step_s)


def _packed(rows: pl.DataFrame, step_s: float) -> dict[str, Any]:
    content, times_s = io.BytesIO(), rows["time_ms"].to_numpy() / 1000
    rows.write_parquet(content, statistics=step_s != LOOSE, row_group_size=ROW_GROUP)
    return {
        "step_s": step_s,
        "first_s": float(times_s.min()),
        "last_s": float(times_s.max()),
        "positions": len(rows),
        "content": content.getvalue(),
    }


def _filling(blocks: list[Block]) -> list[Block]:
    """The first few, which together fill a block, or else all."""
    sizes_before = accumulate((block.size for block in blocks), initial=0)
    return [
        block
        for block, before in zip(blocks[:MOST_AT_ONCE], sizes_before, strict=False)
        if before < FULL_BLOCK
    ]


def _stretches(blocks: list[Block], selection: Selection) -> Iterator[tuple[float, float]]:
    """They end on full hours where they can, as blocks do."""
    by_hour = defaultdict[int, int](int)
    for block in blocks:
        by_hour[block.hour] += block.size
    ends_s, size = [], 0
    for hour, own in sorted(by_hour.items()):
        if size and size + own > PIECE:
            ends_s.append(float(hour * HOUR_S))
            size = 0
        parts = math.ceil(own / PIECE)
        ends_s += [HOUR_S * (hour + part / parts) for part in range(1, parts)]
        size += own
    within = [end_s for end_s in ends_s if selection.since_s < end_s < selection.until_s]
    return zip([selection.since_s, *within], [*within, selection.until_s], strict=True)


def _overlap(selection: Selection) -> tuple[sql.ColumnElement[bool], ...]:
    return _COLUMNS.last_s >= selection.since_s, _COLUMNS.first_s <= selection.until_s + 0.001
