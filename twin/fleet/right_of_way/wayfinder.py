"""Questions about one robot, with all others as they are: who is in its way, how to drive, where to wait."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from twin.fleet.right_of_way.graph import DISC, Graph, charge, first_approach, spread, surcharge, trace
from twin.fleet.right_of_way.nearness import Spots, in_pieces
from twin.fleet.right_of_way.precedence import RELEASED
from twin.fleet.right_of_way.roadmap import PIECE_M, Roadmap, Scale
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.rulings import Blockage
from twin.fleet.right_of_way.search import MOVE, PACE_S_M, Aim, find_moves, follow, straighten
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.routes import Point, RouteMap
from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats
from twin.fleet.trips import POSE_SLACK_M, route_from_robot

# The detour that is worth making to avoid each of these.
IDLE_TOLL_M = 5.0
BUSY_TOLL_M = 20.0
HIGHEST_TOLL_M = 1e3
BLOCKAGE_TOLL_M = 1e6
BOTTLENECK_M = 25.0
CROWDING_M = 4.0

SLACK_M = 25.0
"""How much longer than the shortest a way through traffic may be, at the first try."""
GREED = 1.25
DIRECT_WAIT_S = 2.0
"""A robot keeps to its shortest route if that means waiting no longer."""
CANDIDATES = 12

# Rough microseconds. Counting work, not time, keeps every run the same.
CALL_WORK = 300
NODE_WORK = 0.2
TRY_WORK = 0.8
PIECE_WORK = 4


@dataclass(frozen=True)
class Errand:
    robot: Robot
    kept: int
    """It sets off from the last of this many points of its way."""
    failures: int = 0
    """Each makes the search wider and greedier, and robots in the way dearer."""
    pushers: Collection[Robot] = ()
    """Those that it makes way for, and should not push back if it can help it."""

    @property
    def start(self) -> Point:
        return self.robot.points[self.kept - 1]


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


class Wayfinder:
    def __init__(
        self, routes: RouteMap, scale: Scale, timetable: Timetable, roadmap: Callable[[], Roadmap]
    ) -> None:
        self._routes, self._scale, self._timetable, self._roadmap = routes, scale, timetable, roadmap
        self._charged: tuple[Graph, Records] | None = None
        self._rng = np.random.default_rng(0)
        self.begin_step((), 0.0)

    def begin_step(self, blockages: Sequence[Blockage], now_s: float) -> None:
        discs = [
            (complex(*each.centre), each.radius_m + self._routes.radius_m, BLOCKAGE_TOLL_M)
            for each in blockages
        ]
        self._blockages, self._now_s, self.work = np.array(discs, DISC), now_s, 0.0

    def shortest_route(self, errand: Errand, goal: Point) -> Spots:
        """In pieces, from the errand's start. Raises the `InputError` that says why there is none."""
        points = route_from_robot(self._routes, errand.start, goal).points
        points = (errand.start, *points[math.dist(errand.start, points[0]) < 1e-3 : -1], goal)
        line = shapely.linestrings(points)
        route = in_pieces(line, PIECE_M)[0] if line.length else np.full(2, complex(*goal))
        self.work += CALL_WORK + PIECE_WORK * len(route)
        return route

    def direct(self, errand: Errand, route: Spots) -> Records | None:
        """Moves along this very route, if nothing is much in its way. A lone robot needs no kernel for it."""
        moves = np.empty(len(route), MOVE)
        moves[:1] = self._timetable.origin(errand.robot, errand.kept, self._now_s)
        if len(self._blockages) and (first_approach(route, self._blockages) != NONE).any():
            return None
        if len(self._timetable.robots) == 1:
            times_s = moves["leave_s"][0] + PACE_S_M * np.cumsum(np.abs(np.diff(route, prepend=route[0])))
            moves["end"], moves["enter_s"][1:], moves["leave_s"] = route, times_s[:-1], times_s
            return moves
        if not follow(self._timetable.traffic(errand.robot), moves, route[1:], math.inf):
            return None
        return moves if (moves["enter_s"][1:] - moves["leave_s"][:-1]).sum() <= DIRECT_WAIT_S else None

    def survey(self, errand: Errand, target: Spots | int) -> Survey | None:
        """The target is a shortest route to a goal, or a node of the roadmap."""
        graph = self._graph(self._footing(errand) if isinstance(target, int) else target)
        start, goal = len(graph.xs), target if isinstance(target, int) else len(graph.points) - 1
        robots, discs = self._standing(errand, graph.points[goal])
        shunned = self._blockages
        while True:
            self._charge(graph, np.concatenate([discs, shunned]) if len(shunned) else discs)
            remaining_m, toward, visited = spread(graph, goal, True, start, SLACK_M * (1 + errand.failures))
            self.work += CALL_WORK + NODE_WORK * visited
            if remaining_m[start] == math.inf:
                return None
            route = trace(graph.points, toward, start)
            if (
                remaining_m[start] < BLOCKAGE_TOLL_M
                or (avoided := first_approach(route, shunned) == NONE).all()
            ):
                break
            shunned = shunned[avoided]
        met = first_approach(route, discs)
        in_the_way = dict.fromkeys(robots[disc] for disc in np.argsort(met)[np.count_nonzero(met == NONE) :])
        return Survey(errand, graph, goal, remaining_m, route, list(in_the_way), shunned)

    def search(self, survey: Survey) -> Records | None:
        errand, graph = survey.errand, survey.graph
        free_s, greed = (
            self._free_s(errand.robot, graph.points[survey.goal]),
            GREED * (1 + min(errand.failures, 8)),
        )
        aim = Aim(len(graph.xs), survey.goal, survey.remaining_m, free_s, greed, BLOCKAGE_TOLL_M)
        traffic = self._timetable.traffic(errand.robot)
        moves, tries = find_moves(
            graph, traffic, aim, self._timetable.origin(errand.robot, errand.kept, self._now_s)
        )
        self.work += CALL_WORK + TRY_WORK * tries + PIECE_WORK * len(moves)
        return straighten(traffic, self._roadmap().walls, survey.shunned, moves) if len(moves) else None

    def place_aside(self, errand: Errand, routes: Sequence[Spots], at_least_m: float) -> int | None:
        """The handiest node that is clear of these routes."""
        graph, costs_m = self._costs_from(errand)
        scores_m = costs_m + self._rng.uniform(0, errand.failures, len(costs_m))
        if at_least_m:
            scores_m[np.abs(self._roadmap().points - complex(*errand.start)) < at_least_m] += HIGHEST_TOLL_M
        for route in routes:
            surcharge(graph, scores_m, route[:-1], route[1:], self._scale.spacing_m, math.inf)
        return self._best_place(errand, graph, scores_m, costs_m)

    def place_to_wait(self, errand: Errand, goal: Point, remaining_m: Floats) -> int | None:
        """A node as near the goal as the robot can get without troubling anybody."""
        graph, costs_m = self._costs_from(errand, HIGHEST_TOLL_M)
        scores_m = np.where(costs_m < HIGHEST_TOLL_M, remaining_m[: len(costs_m)] + 0.3 * costs_m, math.inf)
        spot = np.array([complex(*goal)])
        surcharge(graph, scores_m, spot, spot, 2.5 * self._scale.spacing_m, math.inf)
        return self._best_place(errand, graph, scores_m, costs_m)

    def _costs_from(self, errand: Errand, least_toll_m: float = 0.0) -> tuple[Graph, Floats]:
        graph = self._graph(self._footing(errand))
        discs = np.concatenate([self._standing(errand, None)[1], self._blockages])
        discs["toll_m"] = np.maximum(discs["toll_m"], least_toll_m)
        self._charge(graph, discs)
        costs_m, _, visited = spread(graph, len(graph.xs), False, len(graph.xs), math.inf)
        self.work += 2 * CALL_WORK + NODE_WORK * visited
        return graph, costs_m[: len(graph.xs)]

    def _best_place(self, errand: Errand, graph: Graph, scores_m: Floats, costs_m: Floats) -> int | None:
        """Places are worse in bottlenecks, in huddles that would wall someone in, and where traffic is due."""
        ends = np.array(
            [each.end for each in self._timetable.robots.values() if each is not errand.robot], complex
        )
        surcharge(graph, scores_m, ends, ends, self._scale.spacing_m, math.inf)
        surcharge(graph, scores_m, ends, ends, 2.2 * self._scale.spacing_m, CROWDING_M)
        scores_m += BOTTLENECK_M * self._roadmap().is_bottleneck
        usable = np.flatnonzero(scores_m < math.inf)
        if len(usable) > CANDIDATES:
            usable = usable[np.argpartition(scores_m[usable], CANDIDATES)[:CANDIDATES]]

        def score_m(node: int) -> float:
            free_m = (self._free_s(errand.robot, graph.points[node]) - self._now_s) / PACE_S_M
            return float(scores_m[node] + max(free_m - costs_m[node], 0))

        return min(usable.tolist(), key=score_m, default=None)

    def _free_s(self, robot: Robot, point: complex) -> float:
        """When the last of the others has passed."""
        return float(self._timetable.legs_near(robot, point)["leave_s"].max(initial=RELEASED))

    def _footing(self, errand: Errand) -> Spots:
        """The start and, if that is off the free space, the way onto it."""
        start = errand.start
        free = self._routes.nearest_free(start, POSE_SLACK_M) or start
        return np.array([complex(*point) for point in (start, free)[: 1 + (math.dist(start, free) > 1e-3)]])

    def _standing(self, errand: Errand, goal: complex | None) -> tuple[list[Robot], Records]:
        """Where the others will stand, leaving out at first those that this robot should be well ahead of."""
        robots, discs, start, spacing_m = [], [], complex(*errand.start), self._scale.spacing_m
        sets_off_s = max(self._timetable.arrival_s(errand.robot, errand.kept), self._now_s)
        for other in self._timetable.robots.values():
            if other is errand.robot:
                continue
            end = other.end
            if not other.can_move:
                toll_m = BUSY_TOLL_M + self._now_s - other.moved_s
            elif other in errand.pushers:
                toll_m = HIGHEST_TOLL_M
            else:
                toll_m = BUSY_TOLL_M if other.is_bound else IDLE_TOLL_M
                if not errand.failures and goal is not None and abs(end - goal) > spacing_m:
                    passed_s = sets_off_s + 10 + 1.5 * PACE_S_M * abs(end - start)
                    if self._timetable.arrival_s(other, len(other.points)) > passed_s:
                        continue
            toll_m = min(toll_m * (1 + errand.failures) ** 2, HIGHEST_TOLL_M)
            for point in other.points[other.passed :] if other.is_stalled else other.points[-1:]:
                robots.append(other)
                discs.append((complex(*point), spacing_m, toll_m))
        return robots, np.array(discs, DISC)

    def _graph(self, route: Spots) -> Graph:
        self._charge_nothing()
        return self._roadmap().with_route(route)

    def _charge(self, graph: Graph, discs: Records) -> None:
        self._charge_nothing()
        charge(graph, discs, 1.0)
        self._charged = graph, discs

    def _charge_nothing(self) -> None:
        if self._charged:
            charge(*self._charged, 0.0)
        self._charged = None
