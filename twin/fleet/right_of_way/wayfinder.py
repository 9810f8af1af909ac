"""Questions about one robot, with all others as they are: who is in its way, and how it can drive."""

import math
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import shapely

from twin.fleet.right_of_way.errands import BLOCKAGE_TOLL_M, Errand, standing
from twin.fleet.right_of_way.graph import DISC, Graph, charge, first_approach
from twin.fleet.right_of_way.nearness import Spots, in_pieces
from twin.fleet.right_of_way.precedence import RELEASED
from twin.fleet.right_of_way.roadmap import PIECE_M, Roadmap
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.rulings import Blockage
from twin.fleet.right_of_way.search import MOVE, PACE_S_M, Aim, find_moves, follow, straighten
from twin.fleet.right_of_way.sweep import SLICE_NODES, Sweep, new_sweep, spread, trace
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.routes import Point, RouteMap
from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats
from twin.fleet.trips import POSE_SLACK_M, route_from_robot

Result = TypeVar("Result")
Work = Generator[None, None, Result]
"""Pauses wherever the rest may be left for the next step."""

SLACK_M = 25.0
"""How much longer than the shortest a way through traffic may be, at the first try."""
GREED = 1.25
DIRECT_WAIT_S = 2.0
"""A robot keeps to its shortest route if that means waiting no longer."""
SAME_PLACE_M = 1e-3

# Rough microseconds. Counting work, not time, keeps every run the same.
CALL_WORK = 200
NODE_WORK = 0.2
PIECE_WORK = 4


class Survey(NamedTuple):
    """The cheapest route if traffic were still. Only the latest survey can be searched."""

    errand: Errand
    graph: Graph
    goal: int
    remaining_m: Floats
    route: Spots
    in_the_way: list[Robot]
    """Those whose ways end on the route, nearest first."""
    shunned: Records
    """The blockages that there is a way round."""


class Wayfinder:
    def __init__(self, routes: RouteMap, timetable: Timetable, roadmap: Callable[[], Roadmap]) -> None:
        self._routes, self.timetable, self.roadmap = routes, timetable, roadmap
        self._charged: tuple[Graph, Records] | None = None
        self.begin_step((), 0.0)

    def begin_step(self, blockages: Sequence[Blockage], now_s: float) -> None:
        radius_m = self._routes.radius_m
        discs = [(complex(*each.centre), each.radius_m + radius_m, BLOCKAGE_TOLL_M) for each in blockages]
        self.blockages, self.now_s, self.work = np.array(discs, DISC), now_s, 0.0

    def shortest_route(self, errand: Errand, goal: Point) -> Spots:
        """In pieces, from the errand's start. Raises the `InputError` that says why there is none."""
        start, *turns, _ = route_from_robot(self._routes, errand.start, goal).points
        onto_free_space = [start] if math.dist(errand.start, start) > SAME_PLACE_M else []
        line = shapely.linestrings([errand.start, *onto_free_space, *turns, goal])
        route = in_pieces(line, PIECE_M)[0] if line.length else np.full(2, complex(*goal))
        self.work += CALL_WORK + PIECE_WORK * len(route)
        return route

    def footing(self, errand: Errand) -> Spots:
        """The start and, if that is off the free space, the nearest point on it."""
        start = complex(*errand.start)
        free = complex(*(self._routes.nearest_free(errand.start, POSE_SLACK_M) or errand.start))
        return np.array([start, free] if abs(free - start) > SAME_PLACE_M else [start])

    def direct(self, errand: Errand, route: Spots) -> Records | None:
        """Moves along this very route, if nothing is much in its way. A lone robot needs no kernel for it."""
        moves = np.empty(len(route), MOVE)
        moves[:1] = self.timetable.origin(errand.robot, errand.kept, self.now_s)
        if len(self.blockages) and (first_approach(route, self.blockages) != NONE).any():
            return None
        if len(self.timetable.robots) == 1:
            times_s = moves["leave_s"][0] + PACE_S_M * np.cumsum(np.abs(np.diff(route, prepend=route[0])))
            moves["end"], moves["enter_s"][1:], moves["leave_s"] = route, times_s[:-1], times_s
            return moves
        traffic = self.timetable.traffic(errand.robot)
        return moves if follow(traffic, moves, route[1:], DIRECT_WAIT_S, math.inf) else None

    def survey(self, errand: Errand, target: Spots | int) -> Work[Survey | None]:
        """The target is a shortest route to a goal, or a node of the roadmap."""
        graph = self.graph(self.footing(errand) if isinstance(target, int) else target)
        start, goal = len(graph.xs), target if isinstance(target, int) else len(graph.points) - 1
        robots, discs = standing(errand, self.timetable, self.now_s, graph.points[goal])
        shunned = self.blockages
        while True:
            self.charge(graph, np.concatenate([discs, shunned]) if len(shunned) else discs)
            sweep = new_sweep(graph, goal)
            yield from self.spread(graph, sweep, True, start, SLACK_M * (1 + errand.failures))
            if sweep.costs_m[start] == math.inf:
                return None
            route = trace(graph.points, sweep.toward, start)
            avoided = first_approach(route, shunned) == NONE
            if avoided.all():
                break
            shunned = shunned[avoided]
        met = first_approach(route, discs)
        in_the_way = dict.fromkeys(robots[disc] for disc in np.argsort(met)[np.count_nonzero(met == NONE) :])
        present = [robot for robot in in_the_way if not robot.has_left]
        return Survey(errand, graph, goal, sweep.costs_m, route, present, shunned)

    def search(self, survey: Survey | None) -> Records | None:
        """Moves through the traffic as it is now. They must be taken up before the work pauses."""
        if survey is None or survey.in_the_way:
            return None
        errand, graph = survey.errand, survey.graph
        free_s = self.free_s(errand.robot, graph.points[survey.goal])
        greed = GREED * (1 + min(errand.failures, 8))
        aim = Aim(len(graph.xs), survey.goal, survey.remaining_m, free_s, greed, BLOCKAGE_TOLL_M)
        traffic = self.timetable.traffic(errand.robot)
        moves, work = find_moves(
            graph, traffic, aim, self.timetable.origin(errand.robot, errand.kept, self.now_s)
        )
        self.work += CALL_WORK + work + PIECE_WORK * len(moves)
        return straighten(traffic, self.roadmap().walls, survey.shunned, moves) if len(moves) else None

    def free_s(self, robot: Robot, point: complex) -> float:
        """When the last of the others has passed."""
        return float(self.timetable.legs_near(robot, point)["leave_s"].max(initial=RELEASED))

    def graph(self, route: Spots) -> Graph:
        self._charge_nothing()
        return self.roadmap().with_route(route)

    def charge(self, graph: Graph, discs: Records) -> None:
        self._charge_nothing()
        charge(graph, discs, 1.0)
        self._charged = graph, discs
        self.work += 2 * CALL_WORK

    def spread(self, graph: Graph, sweep: Sweep, inward: bool, target: int, slack_m: float) -> Work[None]:
        settled = SLICE_NODES
        while settled == SLICE_NODES:
            settled = spread(graph, sweep, inward, target, slack_m)
            self.work += NODE_WORK * settled
            yield

    def _charge_nothing(self) -> None:
        if self._charged:
            charge(*self._charged, 0.0)
        self._charged = None
