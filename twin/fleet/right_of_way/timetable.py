"""The legs of every robot's way, in one array that the kernels read.

A robot's legs lie side by side. The first is the point that it last came to, and it keeps the end of the last
for ever, so every way can be driven to its end whatever is planned later.
"""

import math
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from twin.fleet.right_of_way.nearness import empty, new_buckets
from twin.fleet.right_of_way.precedence import LEG, RELEASED, Traffic, legs_near, list_legs, retime
from twin.fleet.right_of_way.roadmap import Scale
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.search import FAR_OFF_S, MOVE
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import NONE, Records

LEAST_ROOM = 1024
USUAL_PAUSE_S = 3.0
"""A robot that has come to no point for longer is expected to stand for as long again."""


class Timetable:
    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self.robots: dict[int, Robot] = {}
        self.new_ends: set[int] = set()
        """Robots that were made to stay somewhere without asking who else comes there."""
        self.retimed_s = -math.inf
        self._count = self._listed = 0
        """Of the legs in use, and of those among them that are in the buckets."""
        self._hold(np.empty(0, LEG), LEAST_ROOM)

    def traffic(self, robot: Robot) -> Traffic:
        if self._listed < self._count:
            list_legs(self._legs, self._buckets, self._listed, self._count)
            self._listed = self._count
        return Traffic(self._legs, self._buckets, robot.number)

    def legs_near(self, robot: Robot, point: complex) -> Records:
        return self._legs[legs_near(self.traffic(robot), point)]

    def origin(self, robot: Robot, kept: int, now_s: float) -> Records:
        """The move that brings it to the last of its first `kept` points."""
        end = complex(*robot.points[kept - 1])
        drive = end - complex(*robot.points[max(kept - 2, 0)])
        index = robot.first_leg + kept - 1
        times_s = self._enter_s[index], max(self._leave_s[index], now_s)
        return np.array([(end, drive / (abs(drive) or 1), *times_s)], MOVE)

    def arrival_s(self, robot: Robot, kept: int) -> float:
        """At the last of its first `kept` points."""
        return float(self._leave_s[robot.first_leg + kept - 1])

    def planned_near(self, centre: Point, radius_m: float) -> list[Robot]:
        """Those with a horizon that may cross this disc."""
        near = np.abs(self._ends[: self._count] - complex(*centre)) < radius_m + self.scale.longest_m / 2
        owners = self._owners[: self._count][near & (self._enter_s[: self._count] > RELEASED)]
        return [self.robots[number] for number in set(owners.tolist()) - {NONE}]

    def next_wait_s(self, robot: Robot, now_s: float) -> float:
        """How long it is expected to stand at the end of what is released."""
        index = robot.first_leg + robot.released
        return float(self._enter_s[index] - max(self._leave_s[index - 1], now_s))

    def stand(self, robot: Robot, point: Point) -> None:
        """Adds a robot, or forgets its way."""
        self.remove(robot)
        spot = complex(*point)
        robot.first_leg = self._append(
            np.array([(spot, spot, RELEASED, RELEASED, math.inf, 0, robot.number)], LEG)
        )
        robot.points, robot.along_m, robot.way, robot.mean_position = [point], [0.0], None, spot
        robot.passed, robot.released, robot.confirmed = 0, 1, 1
        robot.is_broken = robot.is_diverted = robot.is_redrawn = robot.is_stalled = False
        self.robots[robot.number] = robot
        self.new_ends.add(robot.number)

    def remove(self, robot: Robot) -> None:
        self.new_ends.discard(robot.number)
        if self.robots.pop(robot.number, None):
            self._owners[robot.first_leg + robot.passed : robot.first_leg + len(robot.points)] = NONE

    def advance(self, robot: Robot, passed: int) -> None:
        index = robot.first_leg + passed
        self._owners[robot.first_leg + robot.passed : index] = NONE
        self._starts[index], self._leave_s[index] = self._ends[index], RELEASED
        robot.passed = passed

    def release_unopposed(self, robot: Robot, stop: int) -> None:
        first = robot.first_leg + robot.released
        self._enter_s[first : robot.first_leg + stop] = RELEASED
        self._until_s[first - 1 : robot.first_leg + stop - 1] = RELEASED

    def shorten(self, robot: Robot, kept: int) -> None:
        self._owners[robot.first_leg + kept : robot.first_leg + len(robot.points)] = NONE
        self._until_s[robot.first_leg + kept - 1] = math.inf
        del robot.points[kept:], robot.along_m[kept:]
        if kept < robot.confirmed:
            robot.confirmed, robot.is_redrawn = kept, True

    def drop_horizon(self, robot: Robot) -> None:
        self.shorten(robot, robot.released)
        robot.is_broken = robot.is_diverted = robot.has_waiting_place = False
        self.new_ends.add(robot.number)

    def extend(self, robot: Robot, moves: Records) -> None:
        """Adds the moves after the first, on trial."""
        old = self._legs[robot.first_leg + robot.passed : robot.first_leg + len(robot.points)]
        legs = np.empty(len(old) + len(moves) - 1, LEG)
        legs[: len(old)] = old
        new, ends = legs[len(old) :], moves["end"]
        new["start"], new["end"], new["robot"] = ends[:-1], ends[1:], robot.number
        new["enter_s"], new["leave_s"] = moves["enter_s"][1:], moves["leave_s"][1:]
        new["takes_s"] = new["leave_s"] - new["enter_s"]
        legs["until_s"][:-1], legs["until_s"][-1] = legs["enter_s"][1:], math.inf
        old["robot"] = NONE
        robot.first_leg = self._append(legs) - robot.passed
        robot.points += zip(ends.real[1:].tolist(), ends.imag[1:].tolist(), strict=True)
        robot.along_m[-1:] = accumulate(np.abs(np.diff(ends)).tolist(), initial=robot.along_m[-1])

    def confirm(self, robots: Iterable[Robot]) -> None:
        for robot in robots:
            robot.confirmed, robot.is_redrawn = len(robot.points), True
            robot.planned_arrival_s = self.arrival_s(robot, robot.confirmed)

    def retime(self, now_s: float) -> int:
        """Brings the planned times up to date with where the robots are, and counts the legs."""
        resumes_s = np.empty(self._count)
        for robot in self.robots.values():
            stood_s = 10 * FAR_OFF_S if robot.is_stalled else max(now_s - robot.moved_s - USUAL_PAUSE_S, 0)
            resumes_s[robot.first_leg + robot.passed : robot.first_leg + len(robot.points)] = now_s + stood_s
        live = np.flatnonzero(self._owners[: self._count] != NONE)
        is_released = self._enter_s[live] == RELEASED
        planned = live[~is_released]
        order = np.concatenate([live[is_released], planned[np.argsort(self._enter_s[planned])]])
        empty(self._buckets)
        retime(self._legs, self._buckets, order, resumes_s[order])
        self._listed, self.retimed_s = self._count, now_s
        return len(order)

    def _append(self, legs: Records) -> int:
        if self._count + len(legs) > len(self._legs):
            self._compact(len(legs))
        first, self._count = self._count, self._count + len(legs)
        self._legs[first : self._count] = legs
        return first

    def _compact(self, extra: int) -> None:
        live = np.flatnonzero(self._owners[: self._count] != NONE)
        for robot in self.robots.values():
            robot.first_leg = int(live.searchsorted(robot.first_leg + robot.passed)) - robot.passed
        self._hold(self._legs.take(live), 2 * (len(live) + extra))

    def _hold(self, legs: Records, room: int) -> None:
        if not len(legs) or room > len(self._legs):
            self._legs: Records = np.empty(max(LEAST_ROOM, 3 * room // 2), LEG)
            self._buckets = new_buckets(len(self._legs), self.scale.spacing_m, self.scale.longest_m)
        empty(self._buckets)
        self._legs[: len(legs)] = legs
        self._count, self._listed = len(legs), 0
        self._starts, self._ends, self._owners = (self._legs[name] for name in ("start", "end", "robot"))
        self._enter_s, self._leave_s, self._until_s = (
            self._legs[f"{name}_s"] for name in ("enter", "leave", "until")
        )
