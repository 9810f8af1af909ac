"""Clears one robot's route of those that stand on it, as in Push and Swap (Luna and Bekris 2011).

Each robot in the way is sent to a place off the route, which may push others in turn. In a dead end that
includes the robot that began it, which backs out and comes in again. All these moves are on trial until the
last is found, so a clearing that fails moves nobody.
"""

from collections import Counter
from collections.abc import Generator

import numpy as np

from twin.errors import InputError
from twin.fleet.right_of_way.graph import DISC, first_approach
from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.right_of_way.wayfinder import Errand, Survey, Wayfinder
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import NONE

Attempt = Generator[None, None, bool]
"""Pauses wherever the work may be left for the next step, and returns whether it succeeded."""
Needs = dict[Robot, Spots]
"""The route that each pushing robot needs cleared."""

MOST_PUSHES = 40


class Clearing:
    def __init__(self, leader: Robot, finder: Wayfinder, timetable: Timetable, spacing_m: float) -> None:
        self._leader, self._finder, self._timetable, self._spacing_m = leader, finder, timetable, spacing_m
        self._pushes: Counter[Robot] = Counter()
        self.involved = {leader}
        self.obstacle: Robot | None = None
        """The last robot that was in the way."""

    def run(self, goal: Point) -> Attempt:
        if succeeded := (yield from self._drive(self._leader, goal, {})):
            self._timetable.confirm(robot for robot in self.involved if len(robot.points) > robot.confirmed)
        self.take_back()
        return succeeded

    def take_back(self) -> None:
        for robot in self.involved:
            self._timetable.shorten(robot, robot.confirmed)
        self.involved = {self._leader}

    def _drive(self, robot: Robot, target: Point | int, needs: Needs) -> Attempt:
        while (survey := self._survey(robot, target, needs)) and survey.in_the_way:
            fixed = [other for other in survey.in_the_way if not other.can_give_way]
            blocker = (fixed or survey.in_the_way)[0]
            if blocker is not self._leader:
                self.obstacle = blocker
            if fixed or self._pushes.total() >= MOST_PUSHES:
                return False
            self.involved.add(blocker)
            yield
            if not (yield from self._give_way(blocker, needs | {robot: survey.route})):
                return False
        return (yield from self._extend(survey))

    def _give_way(self, robot: Robot, needs: Needs) -> Attempt:
        routes = [route for pusher, route in needs.items() if pusher is not robot]
        self._pushes[robot] += 1
        if self._may_go_to_goal(robot, routes) and robot.told.goal:
            survey = self._survey(robot, robot.told.goal, needs)
            if (yield from self._extend(survey if survey and not survey.in_the_way else None)):
                return True
        # Two robots that push each other along an aisle go twice as far each time, and soon reach its end.
        at_least_m = 2.0 ** self._pushes[robot] - 2
        place = self._finder.place_aside(self._errand(robot, needs), routes, at_least_m)
        yield
        return place is not None and (yield from self._drive(robot, place, needs))

    def _may_go_to_goal(self, robot: Robot, routes: list[Spots]) -> bool:
        """It could not be pushed again from there, so after a failure this is left out once."""
        if robot.told.goal is None or robot is self._leader or robot.blocker or self._leader.failures % 2:
            return False
        goal = np.array([(complex(*robot.told.goal), self._spacing_m, 0)], DISC)
        return all(first_approach(route, goal)[0] == NONE for route in routes)

    def _errand(self, robot: Robot, needs: Needs) -> Errand:
        return Errand(robot, len(robot.points), self._leader.failures, needs)

    def _survey(self, robot: Robot, target: Point | int, needs: Needs) -> Survey | None:
        errand = self._errand(robot, needs)
        try:
            route = target if isinstance(target, int) else self._finder.shortest_route(errand, target)
        except InputError:
            return None
        return self._finder.survey(errand, route)

    def _extend(self, survey: Survey | None) -> Attempt:
        moves = self._finder.search(survey) if survey else None
        if survey and moves is not None:
            self._timetable.extend(survey.errand.robot, moves)
        yield
        return moves is not None
