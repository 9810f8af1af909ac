"""Keeps the timetable true to what the robots report: who comes and goes, drives on, stalls or is moved."""

import math
from collections.abc import Callable, Sequence
from itertools import count

import shapely

from twin.fleet.right_of_way.planner import Planner
from twin.fleet.right_of_way.roadmap import GAP_M
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.rulings import Blockage, Traveller
from twin.fleet.right_of_way.timetable import Timetable

STALLED_S = 10.0
"""A robot that could have come to a point for this long, and has not, is planned round."""
DRIFT_M = 0.15
JUMP_M = 0.6
"""A standing robot has moved if its reports are this far off: the first on average, the second even once."""
SMOOTHING = 0.1


class Roster:
    def __init__(self, timetable: Timetable, planner: Planner, is_preparing: Callable[[], bool]) -> None:
        self._timetable, self._planner, self._is_preparing = timetable, planner, is_preparing
        self._numbers = count()
        self.robots: dict[str, Robot] = {}

    def strays(self, radius_m: float) -> list[Blockage]:
        """Robots that have stalled away from their ways, where the timetable does not expect them."""
        return [
            Blockage(robot.told.position, radius_m + GAP_M)
            for robot in self.robots.values()
            if robot.is_stalled and len(self.robots) > 1 and _off_its_way_m(robot) > GAP_M
        ]

    def hear(self, travellers: Sequence[Traveller], now_s: float) -> None:
        for told in travellers:
            if robot := self.robots.get(told.id):
                self._follow(robot, told, now_s)
            else:
                robot = self.robots[told.id] = Robot(next(self._numbers), told, moved_s=now_s, asked_s=now_s)
                self._timetable.stand(robot, told.position)
                robot.plan_afresh()
        for gone in self.robots.keys() - {told.id for told in travellers}:
            robot = self.robots.pop(gone)
            self._planner.interrupt(robot)
            self._timetable.remove(robot)
            robot.has_left = True

    def _follow(self, robot: Robot, told: Traveller, now_s: float) -> None:
        before, robot.told = robot.told, told
        if told.goal != before.goal or told.movable != before.movable:
            self._planner.interrupt(robot)
            robot.plan_afresh()
            robot.moved_s = now_s
        if told.goal != before.goal:
            robot.asked_s = now_s
            # A robot that had no goal is making way for another, who counts on that.
            is_obsolete = before.goal is not None and not robot.is_bound
            robot.is_broken |= is_obsolete and robot.released < robot.confirmed
        if robot.way is None:
            self._follow_standing(robot, now_s)
        elif told.way_id == robot.way.id:
            self._follow_driving(robot, now_s)
        else:
            self._planner.interrupt(robot)
            end = robot.points[robot.released - 1]
            has_arrived = math.dist(told.position, end) < JUMP_M and robot.released == robot.confirmed
            self._timetable.stand(robot, end if has_arrived else told.position)
            robot.mean_position, robot.moved_s, robot.due_s = complex(*told.position), now_s, -math.inf
            robot.has_waiting_place &= has_arrived
            self._follow_standing(robot, now_s)

    def _follow_standing(self, robot: Robot, now_s: float) -> None:
        if robot.can_move:
            robot.moved_s = now_s
        position = robot.told.position
        if position == robot.points[0]:
            return
        spot, stand = complex(*position), complex(*robot.points[0])
        robot.mean_position += SMOOTHING * (spot - robot.mean_position)
        # Its way is to begin where it says it is, as long as that troubles nobody.
        is_setting_off = robot.due_s == -math.inf and robot.told.goal is not None and robot.can_move
        if abs(spot - stand) > JUMP_M or (is_setting_off and self._is_quiet(robot, spot)):
            moved_to = position
        elif abs(robot.mean_position - stand) > DRIFT_M:
            moved_to = robot.mean_position.real, robot.mean_position.imag
        else:
            return
        self._planner.interrupt(robot)
        self._timetable.stand(robot, moved_to)

    def _is_quiet(self, robot: Robot, spot: complex) -> bool:
        if len(self.robots) == 1:
            return True
        return not (
            self._planner.counts_on(robot)
            or self._is_preparing()
            or len(self._timetable.legs_near(robot, spot))
        )

    def _follow_driving(self, robot: Robot, now_s: float) -> None:
        told = robot.told
        passed = min(told.points_reached, robot.released) - 1
        if passed > robot.passed:
            self._timetable.advance(robot, passed)
        elif not told.movable or robot.passed < robot.released - 1:
            if not robot.is_stalled and now_s - robot.moved_s > STALLED_S:
                self._planner.interrupt(robot)
                self._timetable.drop_horizon(robot)
                robot.is_stalled, self._timetable.retimed_s = True, -math.inf
            return
        robot.moved_s = now_s
        if robot.is_stalled:
            robot.is_stalled, self._timetable.retimed_s = False, -math.inf
            robot.plan_afresh()


def _off_its_way_m(robot: Robot) -> float:
    released = shapely.linestrings([*robot.stands_on, robot.points[-1]])
    return float(shapely.distance(released, shapely.points(robot.told.position)))
