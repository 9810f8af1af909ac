"""Whose way is planned next, and what is tried for it. A step does a bounded amount, and the next goes on."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from twin.errors import InputError
from twin.fleet.right_of_way.clearing import Attempt, Clearing
from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.right_of_way.wayfinder import Errand, Wayfinder
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import Records

WORK_PER_STEP = 3_000
"""In the wayfinder's units. No new search begins after this much."""
RETRY_S = 1.0
LONGEST_RETRY_S = 8.0
IMPROVE_EVERY_S = 5.0
WORTH_CHANGING_S = 2.0
OVERTAKE_M = 20.0
"""A robot that is this much nearer to a shared goal has its turn there first."""
STARVING_S = 120.0
"""After this long without a way, no later robot is given a goal on the route that it needs."""
LONGEST_STOP_S = 60.0
"""Nobody holds others back for the sake of a route that a robot has stood on for longer."""


class Planner:
    def __init__(self, finder: Wayfinder, timetable: Timetable, spacing_m: float) -> None:
        self._finder, self._timetable, self._spacing_m = finder, timetable, spacing_m
        self._task: Iterator[None] | None = None
        self._involved: set[Robot] = set()
        self._clearing: Clearing | None = None
        self._claim: tuple[Robot, Spots] | None = None
        self._now_s = 0.0

    def work(self, now_s: float) -> None:
        self._now_s = now_s
        queue = sorted(filter(self._is_due, self._timetable.robots.values()), key=_urgency, reverse=True)
        while self._finder.work < WORK_PER_STEP and (self._task or queue):
            if self._task is None:
                if self._is_due(robot := queue.pop()):
                    self._task, self._involved = self._plan(robot), {robot}
            elif next(self._task, True):
                self._task, self._involved, self._clearing = None, set(), None

    def counts_on(self, robot: Robot) -> bool:
        return robot in self._involved or (self._clearing is not None and robot in self._clearing.involved)

    def interrupt(self, robot: Robot) -> None:
        """Gives up any work in hand that counts on this robot. To be called before its way is touched."""
        if self.counts_on(robot):
            if self._clearing:
                self._clearing.take_back()
            self._task, self._involved, self._clearing = None, set(), None
        if self._claim and self._claim[0] is robot:
            self._claim = None

    def _is_due(self, robot: Robot) -> bool:
        if robot.is_broken:
            return True
        if robot.told.goal is None or not robot.can_move:
            return False
        if robot.is_bound:
            is_troubled = robot.is_held_up or robot.is_diverted
            return is_troubled and robot.due_s <= self._now_s and robot.released < robot.confirmed
        if robot.blocker and robot.blocker.standing != robot.blocker_standing:
            robot.due_s = -math.inf
        return robot.due_s <= self._now_s

    def _plan(self, robot: Robot) -> Iterator[None]:
        goal = robot.told.goal
        if goal is not None and robot.can_move:
            try:
                if robot.is_bound and not robot.is_broken:
                    self._improve(robot, goal)
                elif (yield from self._set_off(robot, goal)):
                    robot.plan_afresh()
                    robot.due_s = self._now_s + RETRY_S
            except InputError as refusal:
                robot.refusal, robot.blocker, robot.due_s = str(refusal), None, self._now_s + LONGEST_RETRY_S
        if robot.is_broken:
            self._timetable.drop_horizon(robot)

    def _improve(self, robot: Robot, goal: Point) -> None:
        """The present horizon stays unless a better one is found, so this never sets a robot back."""
        robot.due_s, robot.is_held_up = self._now_s + IMPROVE_EVERY_S, False
        robot.planned_arrival_s = self._timetable.arrival_s(robot, robot.confirmed)
        errand = Errand(robot, robot.released, robot.failures)
        route = self._finder.shortest_route(errand, goal)
        moves = self._finder.direct(errand, route)
        if moves is None and (survey := self._finder.survey(errand, route)) and not survey.in_the_way:
            moves = self._finder.search(survey)
        robot.failures = (robot.failures + 1) % 4 if moves is None else 0
        if moves is None:
            if robot.is_diverted and not robot.failures:
                robot.is_broken = True
        elif robot.is_diverted or moves["leave_s"][-1] < robot.planned_arrival_s - WORTH_CHANGING_S:
            self._adopt(robot, moves)

    def _set_off(self, robot: Robot, goal: Point) -> Attempt:
        """Looks for a way to the goal, and failing that for a place to wait."""
        robot.refusal = None
        if self._claim and self._claim[0] is robot:
            self._claim = None
        holder = self._holder(robot, goal)
        if holder and self._may_overtake(robot, holder, goal):
            self._involved.add(holder)
            if (yield from self._draw_near(holder, holder.points[-1])):
                holder.wait_for(robot, self._now_s + LONGEST_RETRY_S)
            holder = self._holder(robot, goal)
        if holder is None:
            failures = robot.failures
            holder = yield from self._find_way(robot, goal)
            if robot.is_bound and not robot.is_broken:
                return True
            robot.failures = failures + 1
            robot.has_waiting_place &= robot.blocker in (None, holder)
        if robot.is_broken or (holder and not robot.has_waiting_place):
            yield from self._draw_near(robot, goal)
        is_goal_taken = (
            holder and abs(holder.end - complex(*goal)) < self._spacing_m and not holder.can_give_way
        )
        retry_s = RETRY_S * robot.failures if holder else RETRY_S * (robot.failures - 1)
        robot.wait_for(
            holder, self._now_s + (LONGEST_RETRY_S if is_goal_taken else min(retry_s, LONGEST_RETRY_S))
        )
        return False

    def _find_way(self, robot: Robot, goal: Point) -> Generator[None, None, Robot | None]:
        """Gives the robot a way to its goal, or returns who prevents that, if anyone does."""
        errand = Errand(robot, robot.released, robot.failures)
        route = self._finder.shortest_route(errand, goal)
        moves = self._finder.direct(errand, route)
        if moves is None and (survey := self._finder.survey(errand, route)):
            if survey.in_the_way:
                return (yield from self._clear(robot, goal, survey.in_the_way, survey.route))
            moves = self._finder.search(survey)
        if moves is not None:
            self._adopt(robot, moves)
        return None

    def _clear(
        self, robot: Robot, goal: Point, in_the_way: list[Robot], route: Spots
    ) -> Generator[None, None, Robot | None]:
        if fixed := [other for other in in_the_way if not other.can_give_way]:
            will_pass = all(self._now_s - other.moved_s < LONGEST_STOP_S for other in fixed)
            is_first = self._claim is None or robot.rank < self._claim[0].rank
            if will_pass and is_first and self._now_s - robot.asked_s > STARVING_S:
                self._claim = robot, route
            yield
            return fixed[0]
        yield
        if robot.is_broken:
            self._timetable.drop_horizon(robot)
        clearing = self._clearing = Clearing(robot, self._finder, self._timetable, self._spacing_m)
        robot.is_held_up = yield from clearing.run(goal)
        return clearing.obstacle or in_the_way[0]

    def _holder(self, robot: Robot, goal: Point) -> Robot | None:
        """Who has the goal and cannot be asked to give it up, or has an older claim to pass over it."""
        spot = complex(*goal)
        if math.dist(robot.points[robot.released - 1], goal) < 1e-3:
            return None
        for other in self._timetable.robots.values():
            if abs(other.end - spot) < self._spacing_m and other is not robot and not other.can_give_way:
                return other
        if self._claim and not robot.is_bound:
            claimant, route = self._claim
            if claimant.rank < robot.rank and np.abs(route - spot).min() < self._spacing_m + 0.25:
                return claimant
        return None

    def _may_overtake(self, robot: Robot, holder: Robot, goal: Point) -> bool:
        if not (holder.is_bound and holder.can_move) or holder.told.priority > robot.told.priority:
            return False
        lead_m = holder.along_m[-1] - holder.along_m[holder.released - 1] - OVERTAKE_M
        if lead_m < math.dist(robot.points[robot.released - 1], goal):
            return False
        own, others = (
            self._finder.shortest_route(Errand(each, each.released), goal) for each in (robot, holder)
        )
        return bool(np.abs(np.diff(own)).sum() + OVERTAKE_M < np.abs(np.diff(others)).sum())

    def _draw_near(self, robot: Robot, goal: Point) -> Attempt:
        """Sends it to wait near its goal."""
        errand = Errand(robot, robot.released)
        survey = self._finder.survey(errand, self._finder.shortest_route(errand, goal))
        yield
        place = survey and self._finder.place_to_wait(Errand(robot, robot.released), goal, survey.remaining_m)
        yield
        moves = None
        if place is not None and (survey := self._finder.survey(Errand(robot, robot.released, 1), place)):
            is_there = len(survey.route) <= 3 and robot.released == len(robot.points)
            robot.has_waiting_place = is_there
            moves = None if is_there or survey.in_the_way else self._finder.search(survey)
        if moves is not None:
            self._adopt(robot, moves)
            robot.has_waiting_place = True
        yield
        return moves is not None

    def _adopt(self, robot: Robot, moves: Records) -> None:
        self._timetable.shorten(robot, robot.released)
        self._timetable.extend(robot, moves)
        self._timetable.confirm([robot])
        robot.is_broken = robot.is_diverted = False


def _urgency(robot: Robot) -> tuple[bool, float, tuple[float, int]]:
    """Broken horizons, then new goals and ended waits by rank, then second tries in turn."""
    return not robot.is_broken, -math.inf if robot.is_broken else robot.due_s, robot.rank
