"""How far a robot has come along its order, and what is left to drive."""

import math
from bisect import bisect_right

import numpy as np
from numba import njit

from models.driving.body import RADIUS_M, TOP_SPEED_M_S, clip
from models.driving.clearance import (
    Clearance,
    Floats,
    Points,
    away_from_walls,
    dot,
    keeps_clear,
    length,
    room_at,
)
from twin.fleet.orders import Order
from twin.fleet.routes import RouteError, RouteMap

SLIP_BACK_M, SLIP_ON_M = 0.3, 1.0
"""How far the robot's place on the way may move in one step, so that it never skips a loop."""
SLOWING_M_S2 = 0.6
SLOW_EARLY_M = 0.2
SLOWS_WITHIN_M = SLOW_EARLY_M + TOP_SPEED_M_S**2 / (2 * SLOWING_M_S2)
ASTRAY_M, IN_SIGHT_M = 0.4, 0.22
HAIRPIN_RAD = 2.4
"""A driver would cut off a sharper turn altogether."""
REJOIN_AHEAD_M = 1.0
FARTHEST_FROM_FLOOR_M = 2.0
EASING_STEP_M = 0.02


def speed_before(speed_m_s: float, distance_m: float) -> float:
    """The most from which the robot gently slows to `speed_m_s` within the distance."""
    return math.sqrt(speed_m_s**2 + 2 * SLOWING_M_S2 * max(distance_m - SLOW_EARLY_M, 0.0))


class Course:
    def __init__(self, order: Order) -> None:
        self.points_reached = 0
        self.along_m = self._turned_at_m = 0.0
        self._lay_out(order)

    @property
    def is_done(self) -> bool:
        """With all that is released."""
        return self.points_reached >= self.order.released

    @property
    def end(self) -> complex:
        """Where the robot must next rest: the last released point, or one where the way turns back."""
        return complex(self._points[-1])

    @property
    def ends_at_the_goal(self) -> bool:
        return len(self._points) == len(self.order.points)

    @property
    def left_m(self) -> float:
        return self._marks_m[-1] - self.along_m

    def renew(self, order: Order) -> None:
        if order is not self.order:
            self._lay_out(order)

    def follow(self, at: complex) -> None:
        """A point is passed once the robot is abreast of it. The `end` takes `arrive`."""
        self.along_m = _nearest_along(self._points, self._marks, at, self.along_m, self._turned_at_m)
        passed = min(bisect_right(self._marks_m, self.along_m), len(self._points) - 1)
        self.points_reached = max(self.points_reached, passed)

    def arrive(self) -> None:
        self.points_reached, self.along_m = len(self._points), self._marks_m[-1]
        self._turned_at_m = self.along_m
        self._lay_out(self.order)

    def point_ahead(self, distance_m: float) -> complex:
        return complex(np.interp(self.along_m + distance_m, self._marks, self._points))

    def speed_limit_m_s(self, doubt_m: float) -> float:
        first = min(bisect_right(self._marks_m, self.along_m - doubt_m), len(self._marks_m) - 1)
        limit_m_s = self.order.speeds_m_s[max(first, 1) if len(self._marks_m) > 1 else 0]
        for index in range(first + 1, len(self._marks_m)):
            distance_m = self._marks_m[index - 1] - self.along_m - doubt_m
            if speed_before(0.0, distance_m) > limit_m_s:
                break
            limit_m_s = min(limit_m_s, speed_before(self.order.speeds_m_s[index], distance_m))
        return limit_m_s

    def way(self, at: complex, rest: complex, floor: Clearance, routes: RouteMap) -> Points:
        """From near the robot to `rest`. It leads back round whatever has come between robot and order."""
        foot, ahead_m = self.point_ahead(0.0), 0.0
        start = [foot]
        is_cut_off = abs(foot - at) > ASTRAY_M and not keeps_clear(floor, at, foot, IN_SIGHT_M)
        if is_cut_off and (way_back := _route(routes, at, self.point_ahead(REJOIN_AHEAD_M))):
            start, ahead_m = way_back, REJOIN_AHEAD_M
        between = self._points[bisect_right(self._marks_m, self.along_m + ahead_m) : -1]
        return np.concatenate([start, between, [rest]])

    def _lay_out(self, order: Order) -> None:
        self.order = order
        points = np.array([complex(*point) for point in order.points[: max(order.released, 1)]])
        starts = np.flatnonzero(strides := np.diff(points))
        is_hairpin = np.abs(np.angle(strides[starts[1:]] / strides[starts[:-1]])) > HAIRPIN_RAD
        hairpins = starts[1:][is_hairpin & (starts[1:] >= self.points_reached)]
        self._points = points[: hairpins[0] + 1] if len(hairpins) else points
        self._marks = np.concatenate([[0.0], np.abs(np.diff(self._points)).cumsum()])
        self._marks_m: list[float] = self._marks.tolist()
        if order.released == 1 < len(order.points):
            self.points_reached = 1


def _route(routes: RouteMap, start: complex, goal: complex) -> list[complex]:
    first, last = (routes.nearest_free((end.real, end.imag), FARTHEST_FROM_FLOOR_M) for end in (start, goal))
    try:
        return [complex(*point) for point in routes.route(first, last).points] if first and last else []
    except RouteError:
        return []


@njit(nogil=True, cache=True)
def _nearest_along(
    points: Points, marks_m: Floats, at: complex, last_m: float, least_along_m: float
) -> float:
    best_m, least_m = last_m, math.inf
    from_m, to_m = max(last_m - SLIP_BACK_M, least_along_m), last_m + SLIP_ON_M
    for index in range(1, len(points)):
        start_m, span_m = marks_m[index - 1], marks_m[index] - marks_m[index - 1]
        if span_m > 0 and start_m < to_m and marks_m[index] > from_m:
            direction = (points[index] - points[index - 1]) / span_m
            along_m = clip(start_m + dot(at - points[index - 1], direction), start_m, marks_m[index])
            along_m = clip(along_m, from_m, to_m)
            off_m = length(points[index - 1] + direction * (along_m - start_m) - at)
            if off_m < least_m:
                best_m, least_m = along_m, off_m
    return best_m


@njit(nogil=True, cache=True)
def place_to_rest(floor: Clearance, point: complex, gap_m: float) -> complex:
    """The point, moved by up to about `gap_m` so as to leave the robot that gap to every wall."""
    for _ in range(int(1.5 * gap_m / EASING_STEP_M) + 2):
        if room_at(floor, point) >= RADIUS_M + gap_m:
            break
        point += away_from_walls(floor, point) * EASING_STEP_M
    return point
