"""Positions as a table, for programs and for spreadsheets."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from twin.history import views
from twin.history.history import History
from twin.history.rows import STARTS
from twin.history.selection import Selection
from twin.levels import level_name

POSITION_COLUMNS = (
    *("time", "local_time", "id", "name", "kind"),
    *("x", "y", "floor", "radius_m", "walked_m", "after_gap"),
)
ROWS_AT_ONCE = 5_000


def position_rows(
    history: History, selection: Selection, step_s: float, time_zone: str
) -> Iterator[list[tuple[Any, ...]]]:
    """A few thousand at a time, with the cells of POSITION_COLUMNS."""
    moment = pl.col("time_ms").cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(time_zone)
    in_metres = {"x": "x_cm", "y": "y_cm", "walked_m": "walked_cm", "radius_m": "radius_cm"}
    for piece in views.positions(history, selection, step_s):
        floors = {text: level_name(text) for text in piece["floor"].unique()}  # or -1 would be text
        for part in piece.iter_slices(ROWS_AT_ONCE):
            table = part.with_columns(
                **{name: (pl.col(column) / 100).round(2) for name, column in in_metres.items()},
                time=(pl.col("time_ms") / 1000).round(3),
                local_time=moment.dt.strftime("%Y-%m-%d %H:%M:%S"),
                after_gap=STARTS,
            )
            yield [
                (*before, floors[floor], radius_m or None, walked_m, after_gap)
                for *before, floor, radius_m, walked_m, after_gap in table.select(
                    POSITION_COLUMNS
                ).iter_rows()
            ]
