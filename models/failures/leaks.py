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
        return len(starts) >= 5 and _correlation(values[starts], length[starts]) > EXACT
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
