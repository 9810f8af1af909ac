"""A row of history: where an asset was at a moment, and what it has done since its row before.

Whole numbers pack into half the room. `spent_ms` is 0 in the first row after a silence or a change of floor,
and no line leads to such a row.
"""

import polars as pl

SCHEMA = pl.Schema(
    {
        "asset": pl.String(),
        "kind": pl.String(),
        "floor": pl.String(),
        "time_ms": pl.Int64(),
        "x_cm": pl.Int64(),
        "y_cm": pl.Int64(),
        "radius_cm": pl.Int64(),  # 0 where the source does not say
        "spent_ms": pl.Int64(),
        "walked_cm": pl.Int64(),
        "positions": pl.Int64(),  # how many recorded rows it stands for
    }
)
SUMMED = ("spent_ms", "walked_cm", "positions")

STEPS_S = (0.5, 10.0, 60.0, 600.0)
"""History is kept at each of these levels of detail. The first has every row that was recorded."""
FINEST_S = STEPS_S[0]
GAP_S, GAP_IN_PERIODS, LONGEST_SILENCE_S = 60.0, 2.5, 5400.0
"""A silence is a gap if it is longer than the first, and than so many times the one before, or the last."""
STILL_S = 60.0
"""An asset that stands still gets a row this often."""

STARTS = pl.col("spent_ms") == 0


def bucket(step_s: float) -> pl.Expr:
    """Rows look back, so one on the full minute belongs to the minute that it ends."""
    return (pl.col("time_ms") - 1) // round(1000 * step_s)


def coarsened(rows: pl.DataFrame, step_s: float) -> pl.DataFrame:
    """By asset and time, with each asset's last row of each step. Gaps and all sums stay as they are."""
    rows = rows.sort("asset", "time_ms", maintain_order=True)
    if step_s == FINEST_S:
        return rows
    changes = [each != each.shift(-1) for each in (pl.col("asset"), bucket(step_s))]
    is_kept = pl.any_horizontal(*changes, STARTS, STARTS.shift(-1)).fill_null(True)
    totals = pl.col(SUMMED)
    kept = rows.with_columns(totals.cum_sum(), is_kept=is_kept).filter("is_kept").drop("is_kept")
    return kept.with_columns(totals - totals.shift(fill_value=0))
