"""Columns that give the answer away, told by how they behave. Values are NaN where a cell is empty.

A sensor is noisy and reads something on healthy machines too. What was written down after the failure is
silent until then, or exact.
"""

import numpy as np

from models.failures.series import Flags
from models.locating.readings import Floats, Indices

EXACT = 0.998
"""A correlation that wear does not reach, as machines wear at different rates."""
FEWEST_TO_LEARN_FROM = 10
FEWEST_LIVES = 5
EARLIEST_DATE = 30_000
"""A spreadsheet's day in 1982. Epoch times and numbers such as 20260131 are larger."""


def numbers_the_rows(values: Floats) -> bool:
    """Whole numbers that never repeat, and run one way or lie too close to all differ by chance."""
    if len(np.unique(values)) < len(values) or (values != values.round()).any():
        return False
    steps = np.diff(values)
    repeats_by_chance = len(values) ** 2 / (2 * np.ptp(values))
    return bool((steps > 0).all() or (steps < 0).all() or repeats_by_chance > 20)


def marks_failures(values: Floats, failed: Flags) -> bool:
    """It rests at one value on healthy rows, and nearly always means a failure when it leaves it."""
    if not (stirs := _stirs(values, failed)).any():
        return False
    return bool(stirs[~failed].mean() < 0.1 and failed[stirs].mean() >= 0.9 and failed[stirs].sum() >= 3)


def misses_no_failure(values: Floats, failed: Flags) -> bool:
    """A flag that seldom leaves its usual value, be that "OK" or 0, but does so at every failure."""
    if len(np.unique(values)) != 2 or failed.sum() < FEWEST_TO_LEARN_FROM:
        return False
    stirs = _stirs(values, failed)
    return bool(stirs[failed].mean() >= 0.98 and stirs[~failed].mean() < 0.1 <= failed[stirs].mean())


def runs_out_at_failures(values: Floats, failed: Flags) -> bool:
    """The time left, in rows of any order: failures have the least, and from 0 up each is as common."""
    known = ~np.isnan(values)
    order = np.argsort(values[known], kind="stable")
    ranked, failed = values[known][order], failed[known][order]
    lowest = ranked[: int(0.3 * len(ranked))]
    if failed.sum() < FEWEST_LIVES or len(np.unique(lowest)) < FEWEST_LIVES:
        return False
    is_even = _correlation(lowest, np.arange(len(lowest), dtype=np.float64)) > 0.98
    is_least = ranked[failed] <= ranked[failed.sum() - 1]
    return bool(is_even and abs(lowest[0]) <= 0.15 * lowest[-1] and is_least.mean() >= 0.98)


def dates_failures(values: Floats, time: Floats, failed: Flags) -> bool:
    """A date as a number, or a count of the time, that rows share until a failure comes when it says."""
    known = ~np.isnan(values)
    values, time, failed = values[known], time[known], failed[known]
    order = np.lexsort((failed, time, values))
    last = order[np.diff(values[order], append=np.inf) != 0]
    ends = last[failed[last]]
    if len(ends) < max(FEWEST_LIVES, len(last) / 2) or len(last) > len(values) / 3 or failed.mean() > 0.3:
        return False
    if np.isclose(values[ends], time[ends]).mean() >= 0.9:
        return True
    is_in_runs = np.count_nonzero(np.diff(values)) < 2 * len(last)
    return bool(values.min() >= EARLIEST_DATE and (is_in_runs or (np.diff(time[ends]) >= 0).mean() >= 0.9))


def follows_failures(values: Floats, failed: Flags) -> bool:
    """Most failures share a value that healthy rows lack, or all lie across a gulf from the healthy."""
    filled = np.nan_to_num(values, nan=np.inf)
    same = filled == _commonest(filled[failed])
    if same[failed].mean() >= 0.8 and failed[same].mean() >= 0.95:
        return True
    known = ~np.isnan(values)
    bad, good = values[failed & known], values[~failed & known]
    if not len(bad) or not len(good):
        return False
    return bool(max(bad.min() - good.max(), good.min() - bad.max()) > 2 * np.ptp(good))


def counts_down(values: Floats, time: Floats, begins: Flags) -> bool:
    """Within each life it falls exactly as time passes, once it has left any cap."""
    falls, passed = -np.diff(values)[~begins[1:]], np.diff(time)[~begins[1:]]
    in_step = np.isclose(falls, passed) & (passed > 0)
    return bool(in_step.any() and in_step.mean() > 0.1 and (in_step | (falls == 0)).mean() > 0.98)


def is_stray_flag(values: Floats, failed: Flags) -> bool:
    """A flag that is rarer than failure, and set on too few failures to learn from."""
    if len(np.unique(values)) != 2:
        return False
    stirs = _stirs(values, failed)
    return bool(stirs.sum() < failed.sum() and failed[stirs].sum() < FEWEST_TO_LEARN_FROM)


def knows_the_end(values: Floats, life: Indices, age: Floats, remaining: Floats) -> bool:
    """On lives that ended: it is the time left, capped or in classes, the share used, or the length."""
    known = ~np.isnan(values)
    values, life, age, remaining = values[known], life[known], age[known], remaining[known]
    _, starts, which = np.unique(life, return_index=True, return_inverse=True)
    if len(starts) < 3 or np.ptp(values) == 0:
        return False
    length = age + remaining
    if (values == values[starts][which]).all():
        return len(starts) >= FEWEST_LIVES and _correlation(values[starts], length[starts]) > EXACT
    if _correlation(values, age) > EXACT:  # lives of one length make age look like a countdown
        return False
    near = remaining <= np.quantile(remaining, 0.3)
    return (
        _correlation(values[near], remaining[near]) > EXACT
        or _correlation(values, age / np.maximum(length, 1e-9)) > 1 - (1 - EXACT) / 20
        or _is_fixed_by(values, remaining)
    )


def _is_fixed_by(values: Floats, remaining: Floats) -> bool:
    """Whether, in order of the time left, the values run one way only, or are classes that never return."""
    steps = np.diff(values[np.argsort(remaining, kind="stable")])
    classes = len(np.unique(values))
    are_classes = np.count_nonzero(steps) < classes <= len(values) / FEWEST_TO_LEARN_FROM
    return bool((steps >= 0).all() or (steps <= 0).all() or are_classes)


def _stirs(values: Floats, failed: Flags) -> Flags:
    filled = np.nan_to_num(values, nan=np.inf)
    stirs: Flags = filled != _commonest(filled[~failed])
    return stirs


def _commonest(values: Floats) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


def _correlation(a: Floats, b: Floats) -> float:
    return abs(float(np.corrcoef(a, b)[0, 1])) if np.ptp(a) > 0 and np.ptp(b) > 0 else 0.0
