"""Whose way is planned next, and what is tried for it. A step does a bounded amount, and the next goes on."""

import math

import numpy as np

from twin.errors import InputError
from twin.fleet.right_of_way.clearing import Clearing
from twin.fleet.right_of_way.errands import Errand
from twin.fleet.right_of_way.graph import would_bar
from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.places import place_to_wait
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.wayfinder import SAME_PLACE_M, Survey, Wayfinder, Work
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import Records

WORK_PER_STEP = 3_000
"""In the wayfinder's units. No new search begins after this much."""
HEAD_START_S = 10.0
"""New goals and ended waits go before second tries, unless those are overdue by this much."""
RETRY_S = 1.0
LONGEST_RETRY_S = 8.0
IMPROVE_EVERY_S = 8.0
WORTH_CHANGING_S = 2.0
OVERTAKE_M = 20.0
"""A robot that is this much nearer to a shared goal has its turn there first."""
STARVING_S = 120.0
"""After this long without a way, no later robot is given a goal on the route that it needs."""
LONGEST_STOP_S = 60.0
"""Nobody holds others back for the sake of a route that a robot has stood on for longer."""


class Planner:
    def __init__(self, finder: Wayfinder) -> None:
        self._finder, self._timetable = finder, finder.timetable
        self._spacing_m = finder.timetable.scale.spacing_m
        self._task: Work[None] | None = None
        self.replanning: set[Robot] = set()
        """Their new horizons begin where their released points end, so no more may be released meanwhile."""
        self._clearing: Clearing | None = None
        self._claim: tuple[Robot, Spots] | None = None
        self._now_s = 0.0

    def work(self, now_s: float) -> None:
        self._now_s = now_s
        queue = sorted(filter(self._is_due, self._timetable.robots.values()), key=_urgency, reverse=True)
        while self._finder.work < WORK_PER_STEP and (self._task or queue):
            if self._task is None:
                if self._is_due(robot := queue.pop()):
                    self._task, self.replanning = self._plan(robot), {robot}
            elif next(self._task, True):
                self._task, self.replanning, self._clearing = None, set(), None

    def counts_on(self, robot: Robot) -> bool:
        return robot in self.replanning or (self._clearing is not None and robot in self._clearing.involved)

    def interrupt(self, robot: Robot) -> None:
        """Gives up any work in hand that counts on this robot. To be called before its way is touched."""
        if self.counts_on(robot):
            if self._clearing:
                self._clearing.take_back()
            self._task, self.replanning, self._clearing = None, set(), None
        if self._claim and self._claim[0] is robot:
            self._claim = None

    def _is_due(self, robot: Robot) -> bool:
        is_woken = robot.blocker and robot.blocker.standing != robot.blocker_standing
        if robot.due_s == -math.inf or (is_woken and robot.due_s > self._now_s - HEAD_START_S):
            robot.due_s = self._now_s - HEAD_START_S
        if robot.is_broken:
            return True
        if robot.told.goal is None or not robot.can_move or robot.due_s > self._now_s:
            return False
        is_troubled = (robot.is_held_up or robot.is_diverted) and robot.released < robot.confirmed
        return is_troubled or not robot.is_bound

    def _plan(self, robot: Robot) -> Work[None]:
        goal = robot.told.goal
        robot.due_s = max(robot.due_s, self._now_s - HEAD_START_S)  # if interrupted, it queues anew
        if goal is not None and robot.can_move:
            try:
                if robot.is_bound and not robot.is_broken:
                    yield from self._improve(robot, goal)
                elif (yield from self._set_off(robot, goal)):
                    robot.plan_afresh()
                    robot.due_s = self._now_s + RETRY_S
            except InputError as refusal:
                robot.refusal, robot.blocker, robot.due_s = str(refusal), None, self._now_s + LONGEST_RETRY_S
        if robot.is_broken:
            self._timetable.drop_horizon(robot)

    def _improve(self, robot: Robot, goal: Point) -> Work[None]:
        """The present horizon stays unless a better one is found, so this never sets a robot back."""
        moves, _ = yield from self._moves_to(robot, goal)
        robot.due_s, robot.is_held_up = self._now_s + IMPROVE_EVERY_S, False
        robot.planned_arrival_s = self._timetable.arrival_s(robot, robot.confirmed)
        robot.failures = (robot.failures + 1) % 4 if moves is None else 0
        if moves is None:
            robot.is_broken |= robot.is_diverted
        elif robot.is_diverted or moves["leave_s"][-1] < robot.planned_arrival_s - WORTH_CHANGING_S:
            self._adopt(robot, moves)

    def _set_off(self, robot: Robot, goal: Point) -> Work[bool]:
        """Looks for a way to the goal, and failing that for a place to wait."""
        robot.refusal = None
        if self._claim and self._claim[0] is robot:
            self._claim = None
        holder = self._holder(robot, goal)
        if holder and self._may_overtake(robot, holder, goal):
            self.replanning.add(holder)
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

    def _find_way(self, robot: Robot, goal: Point) -> Work[Robot | None]:
        """Gives the robot a way to its goal, or returns who prevents that, if anyone does."""
        moves, survey = yield from self._moves_to(robot, goal)
        if moves is not None:
            self._adopt(robot, moves)
        if survey is None or not survey.in_the_way:
            return None
        if fixed := [other for other in survey.in_the_way if not other.can_give_way]:
            will_pass = all(self._now_s - other.moved_s < LONGEST_STOP_S for other in fixed)
            is_first = self._claim is None or robot.rank < self._claim[0].rank
            if will_pass and is_first and self._now_s - robot.asked_s > STARVING_S:
                self._claim = robot, survey.route
            return fixed[0]
        if robot.is_broken:
            self._timetable.drop_horizon(robot)
        clearing = self._clearing = Clearing(robot, self._finder)
        robot.is_held_up = yield from clearing.run(goal)
        return clearing.obstacle or survey.in_the_way[0]

    def _moves_to(self, robot: Robot, goal: Point) -> Work[tuple[Records | None, Survey | None]]:
        errand = Errand(robot, robot.released, robot.failures)
        route = self._finder.shortest_route(errand, goal)
        if (moves := self._finder.direct(errand, route)) is not None:
            return moves, None
        survey = yield from self._finder.survey(errand, route)
        return self._finder.search(survey), survey

    def _holder(self, robot: Robot, goal: Point) -> Robot | None:
        """Who has the goal and cannot be asked to give it up, or has an older claim to pass over it."""
        spot = complex(*goal)
        if math.dist(robot.points[robot.released - 1], goal) < SAME_PLACE_M:
            return None
        for other in self._timetable.robots.values():
            if abs(other.end - spot) < self._spacing_m and other is not robot and not other.can_give_way:
                return other
        if self._claim and not robot.is_bound:
            claimant, route = self._claim
            if claimant.rank < robot.rank and would_bar(goal, route, self._spacing_m):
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

    def _draw_near(self, robot: Robot, goal: Point) -> Work[bool]:
        """Sends it to wait near its goal."""
        yield
        errand = Errand(robot, robot.released)
        survey = yield from self._finder.survey(errand, self._finder.shortest_route(errand, goal))
        place = (yield from place_to_wait(self._finder, survey)) if survey else None
        if place is None:
            return False
        distance_m = abs(self._finder.roadmap().points[place] - robot.end)
        if distance_m < 2 * self._spacing_m and not robot.is_broken and not robot.is_bound:
            robot.has_waiting_place = True
            return False
        moves = self._finder.search((yield from self._finder.survey(Errand(robot, robot.released, 1), place)))
        if moves is not None:
            self._adopt(robot, moves)
        robot.has_waiting_place = moves is not None
        return moves is not None

    def _adopt(self, robot: Robot, moves: Records) -> None:
        self._timetable.shorten(robot, robot.released)
        self._timetable.extend(robot, moves)
        self._timetable.confirm([robot])
        robot.is_broken = robot.is_diverted = False


def _urgency(robot: Robot) -> tuple[bool, float, tuple[float, int]]:
    return not robot.is_broken, robot.due_s, robot.rank
