"""The position that is shown for each tag. It follows the filter's estimate on foot, and round walls.

Held back by a wall, a marker gathers doubt as in Page, Continuous Inspection Schemes (1954). Doubt buys ever
longer ways round, and in the end a jump. The filter never hears of walls, so a wrong plan cannot mislead it.
"""

import math
from collections.abc import Callable

import numpy as np
from numba import njit

from models.locating.gaits import Records
from models.locating.kalman import Record
from models.locating.motion import ESTIMATE, RADIUS_IN_SIGMAS
from models.locating.readings import Floats, Indices
from models.locating.walls import OpenFloor, Wave, away_from_walls, in_sight, nearest_open, way_round

BRISK_M_S = 2.0
CATCHING_UP = 2.5
"""A marker keeps to a brisk walk, or to this many times the pace that the filter has found."""
DETOUR_M = 2.0
DETOUR_S = 4.0
DETOUR_PER_DOUBT_M = 4.0
"""A way round may be longer than the direct one by the sum of these."""
ROOM_SIGMAS = 2.0
"""Walls this near to an estimate push it away."""
HARMLESS_SIGMAS = 0.3
"""An estimate no farther than this beyond a wall raises no doubt."""
MOST_DOUBT = 5.0
"""In sigmas beyond a wall, times seconds."""
SURE_SIGMAS = 3.0
"""A guided estimate this far out of sight is shown all the same."""
UNSEEN_S = 5.0

MARKER = np.dtype([*((name, ESTIMATE[name]) for name in ESTIMATE.names or ()), ("doubt", float)], align=True)


class Markers:
    """A slot for each tag, with the same two columns as `Tracks`."""

    def __init__(self) -> None:
        self._markers = np.zeros((0, 2), MARKER)
        self._wave = Wave.empty()

    def clear(self, slot: int) -> None:
        if slot >= len(self._markers):
            self._markers = np.concatenate([self._markers, np.zeros((slot + 1, 2), MARKER)])
        self._markers["level"][slot] = -1

    def renumber_levels(self, new_number: Indices) -> None:
        self._markers["level"] = np.append(new_number, -1)[self._markers["level"].clip(max=len(new_number))]

    def at(self, slots: Indices) -> Records:
        return np.asarray(self._markers[slots, 0])

    def follow(
        self, steps: Records, estimates: Records, corners: Floats, floor_of: Callable[[int], OpenFloor | None]
    ) -> None:
        """`corners` bound the survey: momentum must not carry a tag that only radio locates out of it."""
        position, unguided = estimates["position"], ~estimates["guided"]
        for axis, (least, most) in zip((position.real, position.imag), corners.T, strict=True):
            axis[unguided] = axis[unguided].clip(least, most)

        # One floor's walls at a time, in passes that keep each tag's steps in order.
        slot, level = steps["slot"], estimates["level"]
        changes = np.concatenate([[0], (np.diff(level) != 0).cumsum()])
        first_of_tag = np.maximum.accumulate(np.arange(len(slot)) * (np.diff(slot, prepend=-1) != 0))
        passes = changes - changes[first_of_tag]
        order = np.lexsort((level, passes))
        for rows in np.split(order, 1 + np.flatnonzero(np.diff(level[order]))):
            number = int(level[rows[0]])
            floor = floor_of(number) if number >= 0 else None
            _follow(self._markers, rows, steps, estimates, floor, self._wave)


@njit(nogil=True, cache=True, error_model="numpy")
def _follow(
    markers: Records, rows: Indices, steps: Records, estimates: Records, floor: OpenFloor | None, wave: Wave
) -> None:
    for row in rows:
        step, estimate = steps[row], estimates[row]
        if step.fresh_share > 0 and not step.placed:
            source = 1 if step.revises else 0
            markers[step.slot, 1 - source] = markers[step.slot, source]
        marker = markers[step.slot, 0]
        if marker.level != estimate.level or marker.started_s != estimate.started_s:
            marker.position, marker.time_s, marker.doubt = estimate.position, estimate.time_s, 0.0

        elapsed_s = estimate.time_s - marker.time_s
        stride_m = max(BRISK_M_S, CATCHING_UP * _pace_m_s(estimate)) * elapsed_s
        goal = estimate.position
        if floor is not None:
            goal = _next_corner(marker, estimate, elapsed_s, floor, wave)
        distance_m = abs(goal - marker.position)
        if distance_m > stride_m and not estimate.guided:
            goal = marker.position + (goal - marker.position) * (stride_m / distance_m)

        behind = abs(goal - estimate.position) / RADIUS_IN_SIGMAS
        marker.position, marker.variance = goal, estimate.variance + behind * behind
        marker.time_s, marker.started_s, marker.level = estimate.time_s, estimate.started_s, estimate.level
        marker.speed_var, marker.guided = estimate.speed_var, estimate.guided


@njit(nogil=True, cache=True)
def _pace_m_s(estimate: Record) -> float:
    """At a turn the filter's speed dips, but its gait does not."""
    return float(max(estimate.speed_m_s, math.sqrt(2 * estimate.speed_var)))


@njit(nogil=True, cache=True, error_model="numpy")
def _next_corner(marker: Record, estimate: Record, elapsed_s: float, floor: OpenFloor, wave: Wave) -> complex:
    """Where to head in a straight line. A marker that is in a wall, or gives up, is first moved."""
    cells_per_m = 1 / floor.cell_m
    sigma = math.sqrt(estimate.variance) * cells_per_m
    wanted = (estimate.position - floor.corner) * cells_per_m
    goal = nearest_open(floor, wanted)
    if estimate.guided and abs(goal - wanted) > RADIUS_IN_SIGMAS * sigma:
        return complex(estimate.position)  # it really is outside, or closer to a wall than the grid can tell

    nudge = away_from_walls(floor.is_open, goal, ROOM_SIGMAS * sigma) - goal
    wanted, goal = wanted + nudge, goal + nudge
    start = nearest_open(floor, (marker.position - floor.corner) * cells_per_m)
    corner = end = goal
    if not in_sight(floor.is_open, start, goal):
        detour_m = DETOUR_M + DETOUR_PER_DOUBT_M * marker.doubt + _pace_m_s(estimate) * (elapsed_s + DETOUR_S)
        corner, end = way_round(floor.is_open, start, goal, detour_m * cells_per_m, wave)
    beyond = (abs(end - wanted) - abs(goal - wanted)) / sigma
    marker.doubt = max(marker.doubt + (beyond - HARMLESS_SIGMAS) * elapsed_s, 0.0)
    # A sure position needs no second opinion, and after a silence the tag may well have gone round.
    if marker.doubt > MOST_DOUBT or (estimate.guided and abs(corner - goal) > SURE_SIGMAS * sigma):
        start, corner, marker.doubt = goal, goal, 0.0
    elif elapsed_s > UNSEEN_S:
        start = corner = end
    marker.position = floor.corner + start * floor.cell_m
    return floor.corner + corner * floor.cell_m
