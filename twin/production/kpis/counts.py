"""The parts that each of a machine's events adds, however its sources count."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.production.kpis.steps import Floats
from twin.units import DAY_S, HOUR_S

COUNTS = ("made", "good", "scrap")
COUNTERS = [f"{name}_counter" for name in COUNTS]
HAS_COUNT = pl.any_horizontal(pl.col(*COUNTS, *COUNTERS).is_not_null())
IS_OTHER_COUNTER = pl.col("counter_id").ne_missing(pl.col("counter_id").shift())
PAUSE_S = HOUR_S
"""Plain counts between a counter's readings repeat it, unless those are further apart than this."""

Mask = NDArray[np.bool_]


class Counts(NamedTuple):
    parts: dict[str, Floats]
    """Made, good and scrap, for each event. NaN where the machine does not tell."""
    resets: int
    steps_back: int


class Rises(NamedTuple):
    parts: Floats
    resets: int
    steps_back: int


def counts_of(rows: pl.DataFrame) -> Counts:
    """Of events in order, which all have a count."""
    time_s = rows["time"].to_numpy()
    plain = {name: rows[name].to_numpy() for name in COUNTS}
    is_read = {name: ~np.isnan(rows[f"{name}_counter"].to_numpy()) for name in COUNTS}
    has_reading = np.any(list(is_read.values()), axis=0)
    parts, resets, steps_back = dict(plain), 0, 0
    for name in COUNTS:
        if is_read[name].any():
            rises = counter_rises(rows.filter(is_read[name]), f"{name}_counter")
            resets, steps_back = resets + rises.resets, steps_back + rises.steps_back
            beside = np.where(has_reading, plain[name], _completed(plain)[name])
            parts[name] = _with_rises(plain[name], beside, time_s, is_read[name], rises.parts)

    is_lone = np.sum([is_read[name] | ~np.isnan(plain[name]) for name in COUNTS], axis=0) == 1
    for name in COUNTS if is_lone.any() else ():
        # Where a count comes in events of its own, or as a counter, the events between have none of it.
        apart = _around(time_s, is_lone & ~np.isnan(plain[name]), DAY_S)
        is_told = is_lone & (apart | (has_reading & _around(time_s, is_read[name], 0)))
        parts[name] = np.where(is_told, np.nan_to_num(parts[name]), parts[name])
    if output := next((name for name in ("made", "good") if not np.isnan(parts[name]).all()), None):
        is_only_scrap = np.isnan(parts["made"]) & np.isnan(parts["good"])
        parts[output] = np.where(is_only_scrap, 0, parts[output])
    return Counts(_completed(parts), resets, steps_back)


def counter_rises(rows: pl.DataFrame, counter: str) -> Rises:
    """The parts that each of the counter's readings adds. The first of another counter adds none.

    A fall to nearer 0 than the last reading, or to what two usual readings add, is a reset. A smaller fall
    is a correction or a clock that was set back, and nothing counts until the counter is past its peak.
    """
    readings, is_other = rows[counter].to_numpy(), rows.select(IS_OTHER_COUNTER).to_series().to_numpy()
    changes = np.where(is_other, 0, np.diff(readings, prepend=readings[0]))
    usual = np.median(changes[changes > 0]) if (changes > 0).any() else 0.0
    is_reset = (changes < 0) & ((readings <= -changes) | (readings <= 2 * usual))
    peaks = (
        pl.DataFrame({"reading": readings, "run": np.cumsum(is_reset | is_other)})
        .select(pl.col("reading").cum_max().over("run"))
        .to_series()
        .to_numpy()
    )
    rises = np.select([is_other, is_reset], [0, readings], np.diff(peaks, prepend=peaks[0]))
    return Rises(rises, int(is_reset.sum()), int(((changes < 0) & ~is_reset).sum()))


def _with_rises(plain: Floats, beside: Floats, time_s: Floats, is_read: Mask, rises: Floats) -> Floats:
    """Plain counts hold before, after and in a pause of the counter, which then adds what they missed."""
    ends_pause = np.r_[True, np.diff(time_s[is_read]) > PAUSE_S, True]
    next_reading = np.searchsorted(np.flatnonzero(is_read), np.arange(len(is_read)))
    holds = ends_pause[next_reading] & ~is_read
    counted = np.bincount(next_reading, np.nan_to_num(beside) * holds, len(rises) + 1)[:-1]
    parts = np.where(holds, plain, 0.0)
    parts[is_read] = np.maximum(rises - counted, 0)
    return parts


def _around(time_s: Floats, is_told: Mask, before_s: float) -> Mask:
    """From so long before the first that tells, until a day after the last."""
    told_s = time_s[is_told]
    since_s, until_s = float(told_s.min(initial=np.inf)), float(told_s.max(initial=-np.inf))
    return (time_s >= since_s - before_s) & (time_s <= until_s + DAY_S)


def _completed(told: dict[str, Floats]) -> dict[str, Floats]:
    """Any two give the third. Good parts alone are all that is known to be made."""
    made, good, scrap = (told[name] for name in COUNTS)
    return {
        "made": np.where(np.isnan(made), good + np.nan_to_num(scrap), made),
        "good": np.where(np.isnan(good), made - scrap, good),
        "scrap": np.where(np.isnan(scrap), made - good, scrap),
    }
