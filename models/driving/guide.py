"""Turning the global route into a line that is good to drive: evenly spaced, and eased away from walls."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, clip
from models.driving.clearance import Clearance, Points, dot, keeps_clear, length, room_at, unit

SPACING_M = 0.15
MOST_POINTS = 44
AIM_M = 5.0
"""How far ahead the robot may aim."""
MARGIN_M, MARGIN_SIGMAS, WIDEST_MARGIN_M = 0.28, 1.5, 1.2
"""The gap to walls that the guide seeks. Where there is less room, it keeps to the middle."""
EASING_STEP_M = 0.025
REGAINING_SLOPE = 0.25
SHORTCUT_M = 0.15
"""How far a straight line to the aim may pass from the guide."""


class Guide(NamedTuple):
    points: Points
    left_m: np.ndarray
    """From each point to the end of the way."""
    aim: int
    """The furthest point that the robot can head straight for."""


@njit(nogil=True, cache=True)
def guide_along(way: Points, at: complex, clearance: Clearance, pose_doubt_m: float) -> Guide:
    points, beyond_m = _resample(way)
    wanted_m = RADIUS_M + min(MARGIN_M + MARGIN_SIGMAS * pose_doubt_m, WIDEST_MARGIN_M)
    eased, last = points.copy(), len(points) - 1
    for index in range(last):
        sideways = 1j * unit(points[min(index + 2, last)] - points[max(index - 2, 0)])
        # The end of the way is where the robot must stand, however near a wall it is.
        most_m = min(wanted_m - RADIUS_M, 0.6 * (beyond_m + (last - index) * SPACING_M))
        eased[index] = _ease(points[index], sideways, clearance, wanted_m, most_m)
    left_m = np.empty(len(points))
    left_m[last] = beyond_m
    for index in range(last - 1, -1, -1):
        left_m[index] = left_m[index + 1] + length(eased[index + 1] - eased[index])
    return Guide(eased, left_m, _aim(eased, at, clearance, wanted_m))


@njit(nogil=True, cache=True)
def way_ahead(way: Points, at: complex) -> Points:
    """What is left of a way, from the place in its first metres that is nearest to the robot."""
    nearest, next_index, along_m = way[0], 1, 0.0
    for index in range(1, len(way)):
        direction, span_m = unit(way[index] - way[index - 1]), length(way[index] - way[index - 1])
        reach_m = clip(dot(at - way[index - 1], direction), 0.0, min(span_m, 2.0 - along_m))
        foot = way[index - 1] + direction * reach_m
        if length(foot - at) <= length(nearest - at):
            nearest, next_index = foot, index
        along_m += span_m
        if along_m >= 2.0:
            break
    ahead = way[next_index - 1 :].copy()
    ahead[0] = nearest
    return ahead


@njit(nogil=True, cache=True)
def way_length(way: Points) -> float:
    total_m = 0.0
    for index in range(1, len(way)):
        total_m += length(way[index] - way[index - 1])
    return total_m


@njit(nogil=True, cache=True)
def _resample(way: Points) -> tuple[Points, float]:
    """The first metres in even steps, and the length of the rest."""
    points, count, along_m = np.empty(MOST_POINTS, np.complex128), 0, 0.0
    for index in range(1, len(way)):
        direction, span_m = unit(way[index] - way[index - 1]), length(way[index] - way[index - 1])
        while count < MOST_POINTS and count * SPACING_M < along_m + span_m:
            points[count] = way[index - 1] + direction * (count * SPACING_M - along_m)
            count += 1
        along_m += span_m
    if count == MOST_POINTS:
        return points, along_m - (count - 1) * SPACING_M
    points[count] = way[-1]
    return points[: count + 1], 0.0


@njit(nogil=True, cache=True)
def _ease(point: complex, sideways: complex, clearance: Clearance, wanted_m: float, most_m: float) -> complex:
    """Move sideways for as long as that gains room that is wanted."""
    room_m, step = room_at(clearance, point), sideways * EASING_STEP_M
    if room_m >= wanted_m:
        return point
    if room_at(clearance, point - step) > room_at(clearance, point + step):
        step = -step
    for _ in range(int(most_m / EASING_STEP_M)):
        further_m = room_at(clearance, point + step)
        if room_m >= wanted_m or further_m < room_m + 0.2 * EASING_STEP_M:
            break
        point, room_m = point + step, further_m
    return point


@njit(nogil=True, cache=True)
def _aim(points: Points, at: complex, clearance: Clearance, wanted_m: float) -> int:
    """A line to the aim is nowhere much tighter than the guide, and cuts none of its corners by much."""
    first = 0
    for index in range(min(len(points), 8)):
        if length(points[index] - at) < length(points[first] - at):
            first = index
    aim, astray_m = min(first + 2, len(points) - 1), length(points[first] - at)
    least_m = min(wanted_m, room_at(clearance, points[aim]))
    here_m = room_at(clearance, at)
    for index in range(aim + 1, min(len(points), math.ceil(AIM_M / SPACING_M))):
        least_m = min(least_m, room_at(clearance, points[index]))
        needed_m = least_m - 0.015 - 0.15 * max(least_m - RADIUS_M, 0.0)
        direction, span_m = unit(points[index] - at), length(points[index] - at)
        # A robot that is too near a wall now must be gaining room.
        regained = at + direction * clip((needed_m - here_m) / REGAINING_SLOPE, 0.0, span_m)
        if not (
            keeps_clear(clearance, at, regained, here_m - 0.005)
            and keeps_clear(clearance, regained, points[index], needed_m)
        ):
            break
        for between in range(first, index):
            passed = points[between]
            along_m = clip(dot(passed - at, direction), 0.0, span_m)
            # The allowance for being astray dwindles along the line, or each shortcut would permit a greater.
            allowed_m = SHORTCUT_M + astray_m * (index - between) / (index - first)
            if length(passed - at - direction * along_m) > allowed_m:
                return aim
        aim = index
    return aim
