"""The order in which events count, whatever order they came in and however often."""

import polars as pl

from twin.production.events import SCHEMA
from twin.production.kpis.counts import COUNTERS, HAS_COUNT

IS_FIRST = pl.col("machine").ne_missing(pl.col("machine").shift())
"""Of its machine, among rows that are `in_order`."""


def in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """By machine and time, without repeats. Counts come first in a moment: their work ends there."""
    told = [name for name in SCHEMA if name not in ("machine", "time") and rows[name].count()]
    differs = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("time", *told))
    counters_first = sorted(told, key=lambda name: name not in COUNTERS)
    return rows.sort("machine", "time", ~HAS_COUNT, *counters_first).filter(IS_FIRST | differs)
