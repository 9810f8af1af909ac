"""A plan prepared for one size of robot, which answers every question about where that robot can go."""

import math
import threading
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from models.driving.body import RADIUS_M
from twin.errors import InputError
from twin.fleet.routes.boxes import box_tree, neighbours_together, triangle_at
from twin.fleet.routes.free_space import fits_one_cell, free_space
from twin.fleet.routes.landmarks import choose_landmarks
from twin.fleet.routes.links import CROSSINGS_IN_ADVANCE, link_in_advance, new_links
from twin.fleet.routes.mesh import NONE, areas_m2, connect, triangulate
from twin.fleet.routes.outlines import Floats, Outlines
from twin.fleet.routes.refusals import End, cannot_stand, no_route
from twin.fleet.routes.route import Point, Route
from twin.fleet.routes.search import NOT_CONNECTED, OFF_THE_MESH, new_search, shortest_path
from twin.fleet.routes.sight import new_sight
from twin.fleet.routes.smoothing import with_few_turns
from twin.plan.model import Plan

LARGEST_RADIUS_M = 1000
INSET_M = 1e-6
"""How far inside the free space a point on its edge is put, so that rounding cannot push it out."""


class RouteMap:
    """Safe to share between threads: searches take turns at the one working memory."""

    def __init__(self, plan: Plan, radius_m: float = RADIUS_M) -> None:
        if not 0 <= radius_m <= LARGEST_RADIUS_M:
            raise InputError(f"The robot's radius must be from 0 to {LARGEST_RADIUS_M} m, not {radius_m}.")
        self.plan = plan
        self.radius_m = radius_m
        self._outlines = Outlines(plan)
        self.free_space: BaseGeometry = free_space(plan, self._outlines, radius_m)
        """Where the robot's centre may be."""
        self._has_curves = not fits_one_cell(plan, radius_m)

        self._triangles = neighbours_together(triangulate(self.free_space))
        self._boxes = box_tree(self._triangles)
        self._mesh = connect(self._triangles)
        sight = new_sight(self._mesh)
        links = new_links(sight)
        link_in_advance(sight, links, CROSSINGS_IN_ADVANCE * len(self._triangles))
        landmarks = choose_landmarks(self._mesh, links)
        self._search = new_search(self._mesh)
        self._graph = (sight, links, landmarks, self._search, self._boxes, self._mesh.rooms)
        self._searches = 0
        self._lock = threading.RLock()
        # Loads the search's machine code now, so that the first click does not wait for it.
        shortest_path(*self._graph, 0, math.nan, math.nan, math.nan, math.nan)

    def route(self, start: Point, goal: Point) -> Route:
        """The shortest route, or a `RouteError` that says why there is none."""
        start, goal = (float(start[0]), float(start[1])), (float(goal[0]), float(goal[1]))
        route = self._through_mesh(start, goal)
        if route is not None and not self._has_curves:
            return route
        points = route.points if route else self._through_approaches(start, goal)
        with self._lock:
            points = tuple(with_few_turns(points, self._outlines, self.radius_m))
        return Route(points, sum(map(math.dist, points, points[1:])))

    def check_goal(self, point: Point) -> None:
        """Raises `GoalBlocked` or `OffThePlan` if the robot cannot stand there."""
        self._approach("goal", (float(point[0]), float(point[1])))

    def nearest_free(self, point: Point, within_m: float) -> Point | None:
        """The point itself if it is in the free space, else the closest that is, if one is near enough."""
        point = _finite("point", (float(point[0]), float(point[1])))
        if not within_m >= 0:
            raise InputError(f"The distance to search must be 0 m or more, not {within_m}.")
        return point if self._on_mesh(point) else next(iter(self._free_points_near(point, within_m)), None)

    def random_points(self, rng: np.random.Generator, count: int) -> Floats:
        """Shape (count, 2), spread evenly over the largest connected area."""
        if not len(self._triangles):
            raise InputError(f"A robot of radius {self.radius_m:g} m fits nowhere on {self.plan.name}.")
        triangles, shares = self._largest_room
        chosen = self._triangles[rng.choice(triangles, count, p=shares)]
        points: Floats = np.einsum("pc,pcd->pd", rng.dirichlet(np.ones(3), count), chosen)
        return points

    @cached_property
    def largest_area(self) -> BaseGeometry:
        """The largest connected part of `free_space`."""
        return max(shapely.get_parts(self.free_space), key=shapely.area, default=shapely.Polygon())

    @cached_property
    def _largest_room(self) -> tuple[NDArray[np.intp], Floats]:
        """Its triangles, and each one's share of its area."""
        areas = areas_m2(self._triangles)
        inside = np.flatnonzero(self._mesh.rooms == np.bincount(self._mesh.rooms, areas).argmax())
        return inside, areas[inside] / areas[inside].sum()

    def _through_mesh(self, start: Point, goal: Point) -> Route | None:
        """None if either end is outside the free space."""
        with self._lock:
            self._searches += 1
            count, length_m = shortest_path(*self._graph, self._searches, *start, *goal)
            if count == OFF_THE_MESH:
                return None
            if count == NOT_CONNECTED:
                raise no_route(self.radius_m)
            return Route(tuple(map(tuple, self._search.path[count - 1 :: -1].tolist())), length_m)

    def _through_approaches(self, start: Point, goal: Point) -> tuple[Point, ...]:
        first, last = self._approach("start", start), self._approach("goal", goal)
        if start == goal:
            return start, goal
        between = self._through_mesh(first, last)
        assert between is not None
        return tuple(dict.fromkeys((start, *between.points, goal)))

    def _approach(self, end: End, point: Point) -> Point:
        """The point of the free space from which the robot drives straight to this one.

        Square corners leave slivers of floor that have room for the robot but are outside the free space.
        """
        if self._on_mesh(_finite(end, point)):
            return point
        with self._lock:
            if self.plan.footprint.intersects(shapely.Point(point)):
                for near in self._free_points_near(point, self.radius_m + 10 * INSET_M):
                    if self._outlines.is_clear([point, near], self.radius_m):
                        return near
            raise cannot_stand(self.plan, self.radius_m, end, point)

    def _on_mesh(self, point: Point) -> bool:
        return bool(triangle_at(self._mesh.edges, self._boxes, *point) != NONE)

    def _free_points_near(self, point: Point, within_m: float) -> list[Point]:
        """The closest point of each triangle within reach, nearest first."""
        boxes = self._boxes[len(self._boxes) // 2 :][: len(self._triangles)]
        x, y = point
        in_reach = (boxes[:, 0] <= x + within_m) & (boxes[:, 2] >= x - within_m)
        in_reach &= (boxes[:, 1] <= y + within_m) & (boxes[:, 3] >= y - within_m)
        triangles = self._triangles[in_reach]
        ways = shapely.shortest_line(shapely.polygons(triangles), shapely.Point(point))
        closest = shapely.get_coordinates(ways)[::2]
        inward = triangles.mean(axis=1) - closest
        closest += inward * (INSET_M / (INSET_M + np.hypot(*inward.T)))[:, None]
        distances_m = np.hypot(*(closest - point).T)
        nearest_first = closest[np.argsort(distances_m)[: np.count_nonzero(distances_m <= within_m)]]
        return [near for near in map(tuple, nearest_first.tolist()) if self._on_mesh(near)]


def _finite(name: str, point: Point) -> Point:
    if not (math.isfinite(point[0]) and math.isfinite(point[1])):
        raise InputError(f"The {name} must be two finite numbers of metres, not ({point[0]}, {point[1]}).")
    return point
