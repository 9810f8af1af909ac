"""What is read from the history. Assets leave this file by their public ids and labels only.

Each view reads the finest level that is quick enough. Sums are the same at every level, but for a period's
ends, which fall on that level's steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from twin.errors import InputError
from twin.history.history import History
from twin.history.rows import FINEST_S, GAP_S, LONGEST_SILENCE_S, STARTS, STEPS_S, STILL_S, bucket
from twin.history.selection import Selection
from twin.messages import Kind
from twin.units import DAY_S

MOST_SUMMED, MOST_REPLAYED, MOST_DRAWN, MOST_SEARCHED = 1_000_000, 100_000, 50_000, 20_000_000
FEW_ASSETS, FEW_ARE_QUICKER = 10, 4
SMALLEST_CELL_CM, MOST_CELLS = 50, 12_000
MOST_STRETCHES, SHORTEST_STRETCH = 12, 40
MOST_BARS = 120
LONGEST_REPLAYED_S = DAY_S


class Distance(NamedTuple):
    id: str
    name: str
    kind: Kind
    group: str
    walked_m: float
    tracked_s: float


@dataclass(frozen=True)
class Activity:
    walked_m: list[float | None]
    """In each of some equal parts of the period. None where nothing was heard."""
    first_s: float | None


@dataclass(frozen=True)
class Heat:
    cell_m: float
    cells: pl.DataFrame
    """x and y of the lower left corner, and spent_s."""


@dataclass(frozen=True)
class Tracks:
    rows: pl.DataFrame
    """As `positions` gives them, by id and time. `joined` tells whether a line leads to a row."""
    step_s: float
    share: float = 1.0
    """Of the selection's positions."""


def distances(history: History, selection: Selection) -> list[Distance]:
    """The farthest first."""
    sums = pl.col("kind").last(), pl.col("walked_cm", "spent_ms").sum()
    parts = [piece.group_by("asset").agg(sums).collect() for piece in _summable(history, selection)]
    tags = history.tags
    found = [
        Distance(tags.public_id(asset), tags.label(asset), kind, tags.group_of(asset), cm / 100, ms / 1000)
        for asset, kind, cm, ms in pl.concat(parts).group_by("asset").agg(sums).iter_rows()
    ]
    return sorted(found, key=lambda each: (-each.walked_m, each.name))


def activity(history: History, selection: Selection) -> Activity:
    length_s = max(selection.until_s - selection.since_s, 1)
    shortest_s = max(STILL_S, _summing_step_s(history, selection))
    count = int(min(max(length_s // shortest_s, 1), MOST_BARS))
    share = (pl.col("time_ms") / 1000 - selection.since_s) / length_s
    bar = (share * count).cast(pl.Int64).clip(0, count - 1).alias("bar")
    sums = pl.col("walked_cm").sum(), pl.col("time_ms").min()
    parts = [piece.group_by(bar).agg(sums).collect() for piece in _summable(history, selection)]
    bars = pl.concat(parts).group_by("bar").agg(sums).rows()
    walked_m = {index: cm / 100 for index, cm, _ in bars}
    first_s = min((ms / 1000 for *_, ms in bars), default=None)
    return Activity([walked_m.get(index) for index in range(count)], first_s)


def heat(history: History, selection: Selection) -> Heat:
    """Time spent in each square, by all selected assets together."""

    def squares(rows: pl.LazyFrame, side_cm: int) -> pl.DataFrame:
        corner = pl.col("x_cm", "y_cm") // side_cm * side_cm
        return rows.with_columns(corner).group_by("x_cm", "y_cm").agg(pl.col("spent_ms").sum()).collect()

    side_cm = SMALLEST_CELL_CM
    step_s = history.finest_step_s(selection, MOST_SEARCHED if _is_few(selection) else MOST_SUMMED)
    parts = [squares(piece.filter(~STARTS), side_cm) for piece in history.pieces(selection, step_s)]
    cells = pl.concat(parts)
    while len(cells := squares(cells.lazy(), side_cm)) > MOST_CELLS:
        side_cm *= 2
    in_metres = {"x": pl.col("x_cm") / 100, "y": pl.col("y_cm") / 100, "spent_s": pl.col("spent_ms") / 1000}
    return Heat(side_cm / 100, cells.select(**in_metres))


def paths(history: History, selection: Selection) -> Tracks:
    """A spaghetti diagram. Of too many it takes evenly spread stretches, as thinned lines cross walls."""
    step_s = _summing_step_s(history, selection)
    counts = pl.col("positions").sum(), pl.col("asset").n_unique()
    parts = [
        each.group_by(bucket(step_s)).agg(counts).collect() for each in history.pieces(selection, step_s)
    ]
    steps, sizes, assets = pl.concat(parts).group_by("time_ms").sum().sort("time_ms").to_numpy().T
    share = min(1, MOST_DRAWN / max(sizes.sum(), 1), MOST_SEARCHED / max(history.size(selection), 1))
    stretches = [selection]
    if share < 1 and len(steps):
        count = int(np.clip(share * sizes.sum() / assets.max() / SHORTEST_STRETCH, 1, MOST_STRETCHES))
        ends = (np.arange(count)[:, None] + [(1 - share) / 2, (1 + share) / 2]) / count * sizes.sum()
        so_far = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()]).ravel()
        times_s = (np.column_stack([steps, steps + 1]).ravel() * step_s).clip(
            selection.since_s, selection.until_s
        )
        stretches = [selection.during(*each) for each in np.interp(ends, so_far, times_s).tolist()]
    rows = pl.concat([piece.collect() for each in stretches for piece in history.pieces(each, FINEST_S)])
    return Tracks(_as_tracks(history, rows), FINEST_S, float(share))


def replay(history: History, selection: Selection) -> Tracks:
    """With each asset's row before and after the period, so that every moment of it can be drawn."""
    step_s = history.finest_step_s(selection, MOST_SUMMED if _is_few(selection) else MOST_REPLAYED)
    if step_s == STEPS_S[-1] and selection.until_s - selection.since_s > LONGEST_REPLAYED_S:
        raise InputError("That is too much to replay at once. Ask for a day or less.")
    margin_s = step_s + STILL_S + GAP_S
    wider = selection.during(selection.since_s - margin_s, selection.until_s + margin_s)
    pieces = [*history.pieces(wider, step_s), *_slow_reports_around(history, wider, step_s)]
    rows = pl.concat([piece.collect() for piece in pieces]).sort("asset", "time_ms")
    time_s = pl.col("time_ms") / 1000
    is_needed = (time_s.shift(-1).over("asset") > selection.since_s).fill_null(True) & (
        time_s.shift(1).over("asset") <= selection.until_s
    ).fill_null(True)
    return Tracks(_as_tracks(history, rows.filter(is_needed)), step_s)


def positions(history: History, selection: Selection, step_s: float) -> Iterator[pl.DataFrame]:
    """A piece at a time, so that any period fits in memory."""
    for piece in history.pieces(selection, step_s):
        yield _published(history, piece.collect()).sort("time_ms", "id")


def _slow_reports_around(history: History, selection: Selection, step_s: float) -> Iterator[pl.LazyFrame]:
    """Before and after a period. Those of a device that reports seldom are all in the level of a minute."""
    since_s, until_s = selection.since_s, selection.until_s
    is_slow = STARTS | (pl.col("spent_ms") > 1000 * GAP_S)
    for span_s in (since_s - LONGEST_SILENCE_S, since_s), (until_s, until_s + LONGEST_SILENCE_S):
        for piece in history.pieces(selection.during(*span_s), max(step_s, GAP_S)):
            yield piece.filter(is_slow)


def _is_few(selection: Selection) -> bool:
    return selection.assets is not None and len(selection.assets) <= FEW_ASSETS


def _summing_step_s(history: History, selection: Selection) -> float:
    return history.finest_step_s(selection, MOST_SUMMED * (FEW_ARE_QUICKER if _is_few(selection) else 1))


def _summable(history: History, selection: Selection) -> Iterator[pl.LazyFrame]:
    return history.pieces(selection, _summing_step_s(history, selection))


def _published(history: History, rows: pl.DataFrame) -> pl.DataFrame:
    """With `id` and `name` for `asset`."""
    assets, tags = rows["asset"].unique().to_list(), history.tags
    outside = {
        column: pl.col("asset").replace(assets, [word(each) for each in assets])
        for column, word in (("id", tags.public_id), ("name", tags.label))
    }
    return rows.with_columns(**outside).drop("asset")


def _as_tracks(history: History, rows: pl.DataFrame) -> pl.DataFrame:
    follows = (pl.col("id") == pl.col("id").shift()) & (pl.col("time_ms").diff() <= pl.col("spent_ms"))
    return (
        _published(history, rows)
        .sort("id", "time_ms")
        .with_columns(joined=(follows & ~STARTS).fill_null(False))
    )
