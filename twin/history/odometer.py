"""Distance walked, without the jitter of the positions that it is told from.

The smoothed position is paced off in strides that grow with its uncertainty. An asset at rest must leave by
several strides before any count, and then they all do.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

STRIDE_IN_RADII, SHORTEST_STRIDE_M = 0.45, 0.25
STRIDES_TO_LEAVE, RESTS_AFTER_S = 2.5, 15.0
SMOOTHING_S_PER_M = 0.6
"""Of the stride, so that exact positions keep their corners."""
DRIFT_S = 120.0
"""Wandering slower than a stride in this time is the radio's."""
JITTER_WITHIN_S, JITTER_SAMPLES, MOST_JITTER_M = 2.5, 20, 1.5
"""Between positions this close in time, what a steady pace does not explain is jitter."""

GAIT = np.dtype(
    [(name, complex) for name in ("at", "velocity", "smoothed", "anchor")]
    + [(name, float) for name in ("jitter_m", "samples", "unmoved_s")]
)
Gaits = NDArray[Any]


def standing_at(at: NDArray[np.complex128]) -> Gaits:
    gaits = np.zeros(len(at), GAIT)
    gaits["at"] = gaits["smoothed"] = gaits["anchor"] = at
    gaits["velocity"], gaits["unmoved_s"] = np.nan, np.inf
    return gaits


def is_resting(gaits: Gaits) -> NDArray[np.bool_]:
    return np.asarray(gaits["unmoved_s"] > RESTS_AFTER_S)


def advance(gaits: Gaits, at: NDArray[np.complex128], radius_m: Floats, elapsed_s: Floats) -> Floats:
    """Changes `gaits`, and returns the metres that each has newly walked."""
    _measure_jitter(gaits, at, elapsed_s)
    stride_m = np.maximum(STRIDE_IN_RADII * radius_m, gaits["jitter_m"]).clip(min=SHORTEST_STRIDE_M)
    gaits["smoothed"] += (at - gaits["smoothed"]) * _share(elapsed_s, SMOOTHING_S_PER_M * stride_m)
    gaits["unmoved_s"] += elapsed_s
    away = gaits["smoothed"] - gaits["anchor"]
    strides = abs(away) > stride_m * np.where(is_resting(gaits), STRIDES_TO_LEAVE, 1)
    gaits["anchor"] += away * np.where(strides, 1, _share(elapsed_s, DRIFT_S))
    gaits["unmoved_s"][strides] = 0
    return np.asarray(abs(away) * strides)


def _measure_jitter(gaits: Gaits, at: NDArray[np.complex128], elapsed_s: Floats) -> None:
    step, is_soon = at - gaits["at"], elapsed_s <= JITTER_WITHIN_S
    missed_m = abs(step - gaits["velocity"] * elapsed_s)
    tells = is_soon & ~np.isnan(missed_m)
    gaits["samples"] += tells
    weight = 1 / gaits["samples"].clip(1, JITTER_SAMPLES)
    jitter_m = gaits["jitter_m"] + np.where(tells, missed_m - gaits["jitter_m"], 0) * weight
    gaits["jitter_m"] = jitter_m.clip(max=MOST_JITTER_M)
    gaits["at"], gaits["velocity"] = at, np.where(is_soon, step / elapsed_s, np.nan)


def _share(elapsed_s: Floats, lag_s: Floats | float) -> Floats:
    return np.asarray(1 - np.exp(-elapsed_s / lag_s))
