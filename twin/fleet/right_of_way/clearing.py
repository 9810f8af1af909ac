"""Clears one robot's route of those that stand on it, as in Push and Swap (Luna and Bekris 2011).

Each robot in the way is sent to a place off the route, which may push others in turn. In a dead end that
includes the robot that began it, which backs out and comes in again. All these moves are on trial until the
last is found, so a clearing that fails moves nobody.
"""

from collections import Counter

from twin.errors import InputError
from twin.fleet.right_of_way.errands import Errand
from twin.fleet.right_of_way.graph import would_bar
from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.places import place_aside
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.wayfinder import Survey, Wayfinder, Work
from twin.fleet.routes import Point

Needs = dict[Robot, Spots]
"""The route that each pushing robot needs cleared."""

MOST_PUSHES = 40
MOST_PUSHES_OF_ONE = 8


class Clearing:
    def __init__(self, leader: Robot, finder: Wayfinder) -> None:
        self._leader, self._finder, self._timetable = leader, finder, finder.timetable
        self._pushes: Counter[Robot] = Counter()
        self.involved = {leader}
        self.obstacle: Robot | None = None
        """The last robot that was in the way."""

    def run(self, goal: Point) -> Work[bool]:
        if succeeded := (yield from self._drive(self._leader, goal, {})):
            self._timetable.confirm(robot for robot in self.involved if len(robot.points) > robot.confirmed)
        self.take_back()
        return succeeded

    def take_back(self) -> None:
        for robot in self.involved:
            self._timetable.shorten(robot, robot.confirmed)
        self.involved = {self._leader}

    def _drive(self, robot: Robot, target: Point | int, needs: Needs) -> Work[bool]:
        while (survey := (yield from self._survey(robot, target, needs))) and survey.in_the_way:
            fixed = [other for other in survey.in_the_way if not other.can_give_way]
            blocker = (fixed or survey.in_the_way)[0]
            if blocker is not self._leader:
                self.obstacle = blocker
            if fixed or self._pushes.total() >= MOST_PUSHES or self._pushes[blocker] >= MOST_PUSHES_OF_ONE:
                return False
            self.involved.add(blocker)
            if not (yield from self._give_way(blocker, needs | {robot: survey.route})):
                return False
        return self._extend(robot, survey)

    def _give_way(self, robot: Robot, needs: Needs) -> Work[bool]:
        routes = [route for pusher, route in needs.items() if pusher is not robot]
        self._pushes[robot] += 1
        goal = self._goal_clear_of(robot, routes)
        if goal and self._extend(robot, (yield from self._survey(robot, goal, needs))):
            return True
        # Two robots that push each other along an aisle go twice as far each time, and soon reach its end.
        at_least_m = 2.0 ** self._pushes[robot] - 2
        yield
        place = yield from place_aside(self._finder, self._errand(robot, needs), routes, at_least_m)
        return place is not None and (yield from self._drive(robot, place, needs))

    def _goal_clear_of(self, robot: Robot, routes: list[Spots]) -> Point | None:
        """A robot cannot be pushed on from its own goal, so every other try leaves this out."""
        if robot.told.goal is None or robot is self._leader or robot.blocker or self._leader.failures % 2:
            return None
        goal, spacing_m = robot.told.goal, self._timetable.scale.spacing_m
        return None if any(would_bar(goal, route, spacing_m) for route in routes) else goal

    def _errand(self, robot: Robot, needs: Needs) -> Errand:
        return Errand(robot, len(robot.points), self._leader.failures, needs)

    def _survey(self, robot: Robot, target: Point | int, needs: Needs) -> Work[Survey | None]:
        yield
        errand = self._errand(robot, needs)
        try:
            route = target if isinstance(target, int) else self._finder.shortest_route(errand, target)
        except InputError:
            return None
        return (yield from self._finder.survey(errand, route))

    def _extend(self, robot: Robot, survey: Survey | None) -> bool:
        moves = self._finder.search(survey)
        if moves is not None:
            self._timetable.extend(robot, moves)
        return moves is not None
