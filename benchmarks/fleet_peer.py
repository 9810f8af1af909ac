"""The peer: a robot sets off only when it can lock its whole route, which nobody else may then come near.

It is as good as that rule allows. A lock is given up metre by metre behind the robot, routes go round what is
locked and are pulled straight, every waiting robot is tried, and one that stands in the way is moved aside.
Its work in a step is not bounded.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from twin.fleet.right_of_way import Blockage, RightOfWay, Rulings, Traveller, Way
from twin.fleet.right_of_way.roadmap import PIECE_M, Roadmap, Scale
from twin.fleet.routes import Point, RouteMap
from twin.fleet.trips import route_from_robot

DETOUR_M = 25.0
"""A longer way round locks more floor than it gains."""
RETRY_S = 2.0
LINKS = 6

Mask = NDArray[np.bool_]


@dataclass
class Lock:
    points: tuple[Point, ...]
    edges: list[NDArray[np.intp]]
    """Of the roadmap, near each piece."""
    way: Way | None = None
    passed: int = 0


class WholeRouteLocks(RightOfWay):
    """It shares only the interface."""

    def __init__(self, routes: RouteMap, way_ids: Iterator[int]) -> None:
        self._routes, self._way_ids, scale = routes, way_ids, Scale(routes)
        self._spacing_m, self._space = scale.spacing_m, routes.free_space.buffer(1e-6, join_style="mitre")
        shapely.prepare(self._space)
        spots = Roadmap(routes, scale).points
        self._nodes = KDTree(np.column_stack([spots.real, spots.imag]))
        pairs = self._nodes.query_pairs(scale.longest_m, output_type="ndarray")
        lines = shapely.linestrings(self._nodes.data[pairs])
        clear = shapely.covers(self._space, lines)
        self._pairs, self._edges, self._lengths_m = (
            pairs[clear],
            shapely.STRtree(lines[clear]),
            shapely.length(lines[clear]),
        )
        self._locks: dict[str, Lock] = {}
        self._by_driving, self._by_standing = np.zeros((2, len(self._pairs)), int)
        self._waits: dict[str, float] = {}
        """When to try each waiting robot again, the longest waiting first."""

    def prepare(self) -> None:
        """Everything is built already."""

    def step(self, travellers: Sequence[Traveller], blockages: Sequence[Blockage], now_s: float) -> Rulings:
        self._told = {told.id: told for told in travellers}
        for told in travellers:
            self._keep_up(told)
        waiting = dict.fromkeys(
            told.id for told in travellers if told.goal and told.way_id is None and told.movable
        )
        self._waits = {
            name: self._waits.get(name, now_s) for name in self._waits | waiting if name in waiting
        }
        rooms = self._rooms()
        for name, due_s in self._waits.items():
            start, goal = self._told[name].position, self._told[name].goal
            if goal is None or due_s > now_s or self._locks[name].way:
                continue
            around_start, around_goal = rooms[self._nodes.query([start, goal], LINKS)[1]].tolist()
            if set(around_start) & set(around_goal):
                self._waits[name] = now_s + RETRY_S
                rooms = self._rooms() if self._set_off(name, start, goal) else rooms
        return Rulings({name: lock.way for name, lock in self._locks.items() if lock.way}, {}, {})

    def _keep_up(self, told: Traveller) -> None:
        lock = self._locks.get(told.id)
        if lock is None or (told.way_id is None and (lock.way or lock.points[0] != told.position)):
            self._lock(told.id, (told.position, told.position), is_driving=False)
        elif lock.way:
            self._free(lock, min(told.points_reached, len(lock.edges)) - 1)

    def _lock(self, name: str, points: tuple[Point, ...], *, is_driving: bool) -> None:
        if old := self._locks.get(name):
            self._free(old, len(old.edges))
        pieces = [shapely.MultiPoint(ends).convex_hull for ends in pairwise(points)]
        lock = self._locks[name] = Lock(
            points, [self._edges.query(each, "dwithin", self._spacing_m) for each in pieces]
        )
        if is_driving:
            goal = self._told[name].goal
            lock.way = Way(next(self._way_ids), points, len(points), goal if points[-1] == goal else None)
        for edges in lock.edges:
            (self._by_driving if is_driving else self._by_standing)[edges] += 1

    def _free(self, lock: Lock, passed: int) -> None:
        for edges in lock.edges[lock.passed : max(passed, 0)]:
            (self._by_driving if lock.way else self._by_standing)[edges] -= 1
        lock.passed = max(passed, lock.passed)

    def _rooms(self) -> NDArray[np.int32]:
        """Numbers the parts that the locked routes cut the floor into."""
        return np.asarray(connected_components(self._graph(self._by_driving == 0), directed=False)[1])

    def _graph(self, is_open: Mask) -> csr_array:
        return csr_array((self._lengths_m[is_open], self._pairs[is_open].T), (self._nodes.n, self._nodes.n))

    def _set_off(self, name: str, start: Point, goal: Point) -> bool:
        shortest = route_from_robot(self._routes, start, goal)
        others = self._locked(name, standing_too=True)
        points = [start, *shortest.points[1:]]
        if not shapely.dwithin(others, shapely.MultiLineString(list(pairwise(points))), self._spacing_m):
            return self._drive(name, points, others)
        longest_m = shortest.length_m + DETOUR_M
        if found := self._route(start, self._links(goal, others), self._open_to(name), others, longest_m):
            return self._drive(name, [*found, goal], others)
        driving = self._locked(name, standing_too=False)
        found = self._route(start, self._links(goal, driving), self._by_driving == 0, driving, longest_m)
        return bool(found) and self._clear(name, shapely.LineString([*found, goal]))

    def _clear(self, name: str, route: shapely.LineString) -> bool:
        """Moves aside one robot that stands on the route, or failing that the robot itself."""
        aside = np.flatnonzero(
            ~shapely.dwithin(shapely.points(self._nodes.data), route, 1.5 * self._spacing_m)
        )
        standing = [told for told in self._told.values() if told.movable and not self._locks[told.id].way]
        for told in sorted(standing, key=lambda each: each.id == name):
            if route.dwithin(shapely.Point(told.position), self._spacing_m):
                others = self._locked(told.id, standing_too=True)
                if found := self._route(told.position, aside, self._open_to(told.id), others, DETOUR_M):
                    return self._drive(told.id, found, others)
        return False

    def _locked(self, name: str, *, standing_too: bool) -> shapely.Geometry:
        locks = [lock for other, lock in self._locks.items() if other != name and (lock.way or standing_too)]
        parts = [shapely.LineString(lock.points[lock.passed :]) for lock in locks]
        locked = shapely.GeometryCollection([part if part.length else part.centroid for part in parts])
        shapely.prepare(locked)
        return locked

    def _open_to(self, name: str) -> Mask:
        locks = self._by_driving + self._by_standing
        locks[self._locks[name].edges[0]] -= 1
        return np.asarray(locks == 0)

    def _are_clear(self, point: Point, ends: NDArray[np.float64], others: shapely.Geometry) -> Mask:
        lines = shapely.linestrings(np.stack([np.broadcast_to(point, ends.shape), ends], axis=1))
        return np.asarray(
            shapely.covers(self._space, lines) & ~shapely.dwithin(others, lines, self._spacing_m)
        )

    def _links(self, point: Point, others: shapely.Geometry) -> NDArray[np.intp]:
        nodes = self._nodes.query(point, LINKS)[1]
        return np.asarray(nodes[self._are_clear(point, self._nodes.data[nodes], others)])

    def _route(
        self, start: Point, ends: NDArray[np.intp], is_open: Mask, others: shapely.Geometry, longest_m: float
    ) -> list[Point]:
        """To the nearest of these nodes, or no points."""
        if not len(ends) or not len(starts := self._links(start, others)):
            return []
        graph = self._graph(is_open)
        costs_m, before, _ = dijkstra(
            graph, False, starts, return_predecessors=True, limit=longest_m, min_only=True
        )
        nodes = [ends[costs_m[ends].argmin()]]
        if costs_m[nodes[0]] == math.inf:
            return []
        while before[nodes[-1]] >= 0:
            nodes.append(before[nodes[-1]])
        return [start, *map(tuple, self._nodes.data[nodes[::-1]].tolist())]

    def _drive(self, name: str, points: list[Point], others: shapely.Geometry) -> bool:
        corners, index = [points[0]], 0
        while index < len(points) - 1:
            in_sight = self._are_clear(points[index], np.array(points[index + 1 :]), others)
            index += 1 + int(np.flatnonzero(in_sight).max(initial=0))
            corners.append(points[index])
        line = shapely.LineString(corners)
        pieces = (
            map(tuple, shapely.get_coordinates(line.segmentize(PIECE_M)).tolist()) if line.length else corners
        )
        self._lock(name, tuple(pieces), is_driving=True)
        return True
