"""The shortest route through the mesh: A* (Hart, Nilsson and Raphael 1968) on the tangent graph.

Only taut turns are tried (Oh and Leong 2017): a route that turns away from a corner could be shortened.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from twin.fleet.routes.boxes import triangle_at
from twin.fleet.routes.frontier import ENTRY, drop_first, lift
from twin.fleet.routes.landmarks import Landmarks, least_to_go_m, note_last_leg
from twin.fleet.routes.links import Links, link
from twin.fleet.routes.mesh import NONE, Indices, Mesh, Records
from twin.fleet.routes.outlines import Floats
from twin.fleet.routes.sight import Sight, in_view, look_from_point

OFF_THE_MESH = -1
NOT_CONNECTED = -2
NUDGE_M = 1e-8
SLACK_RAD = 1e-3
"""Rounding picks between ways that are almost in line, so the one kept may be this far from taut."""

VISIT = np.dtype(
    [
        ("driven_m", "f8"),  # the shortest way from the start so far
        ("to_go_m", "f8"),  # at least this much remains
        ("reached_in", "i8"),  # the number of the search that `driven_m` belongs to
        ("sees_goal_in", "i8"),  # the number of the last search whose goal was visible from here
        ("bend", "i8"),
        ("parent", "i8"),  # the corner before, or NONE for the start
    ]
)


class Search(NamedTuple):
    """Working memory. Searches are numbered so that none has to clear it."""

    visits: Records
    heap: Records
    slots: Indices
    """Each reached corner's place in the heap, or NONE once it has been left."""
    path: Floats
    """The latest route's points, from the goal back to the start."""


def new_search(mesh: Mesh) -> Search:
    size = len(mesh.corners) + 2
    return Search(np.zeros(size, VISIT), np.empty(size, ENTRY), np.empty(size, np.int32), np.empty((size, 2)))


@njit(cache=True, nogil=True)
def shortest_path(
    sight: Sight,
    links: Links,
    landmarks: Landmarks,
    search: Search,
    boxes: Floats,
    rooms: Indices,
    number: int,
    start_x: float,
    start_y: float,
    goal_x: float,
    goal_y: float,
) -> tuple[int, float]:
    """Fills `search.path`. Returns its number of points, or OFF_THE_MESH or NOT_CONNECTED, and its length."""
    start_triangle = triangle_at(sight.edges, boxes, start_x, start_y)
    goal_triangle = triangle_at(sight.edges, boxes, goal_x, goal_y)
    if start_triangle == NONE or goal_triangle == NONE:
        return OFF_THE_MESH, 0.0
    if rooms[start_triangle] != rooms[goal_triangle]:
        return NOT_CONNECTED, 0.0

    from_x, from_y = _nudged(sight.edges, start_triangle, start_x, start_y)
    to_x, to_y = _nudged(sight.edges, goal_triangle, goal_x, goal_y)
    last = NONE
    if not in_view(sight.edges, start_triangle, from_x, from_y, to_x, to_y):
        for index in range(look_from_point(sight, goal_triangle, to_x, to_y)[0]):
            corner = sight.seen[index] // 2
            search.visits[corner].sees_goal_in = number
            leg_m = _length(sight.corners[corner].x - to_x, sight.corners[corner].y - to_y)
            note_last_leg(landmarks, corner, leg_m, index == 0)
        found = look_from_point(sight, start_triangle, from_x, from_y)[0]
        last = _last_corner(sight, links, landmarks, search, number, found, from_x, from_y, to_x, to_y)
        if last == NONE:
            return NOT_CONNECTED, 0.0
    return _trace_back(sight.corners, search, last, start_x, start_y, goal_x, goal_y)


@njit(cache=True, nogil=True)
def _last_corner(
    sight: Sight,
    links: Links,
    landmarks: Landmarks,
    search: Search,
    number: int,
    seen_from_start: int,
    start_x: float,
    start_y: float,
    goal_x: float,
    goal_y: float,
) -> int:
    """Runs A* from the bends in `sight.seen`. Returns the corner from which the route runs to the goal."""
    corners, visits, heap, slots = sight.corners, search.visits, search.heap, search.slots
    here, x, y, driven_m, waiting = NONE, start_x, start_y, 0.0, 0
    onward = sight.seen[:seen_from_start]
    outward_x = outward_y = 0.0  # points away from the corner, square to the way the robot came
    while True:
        for bend in onward:
            index = bend >> 1
            corner, visit = corners[index], visits[index]
            leg_x, leg_y = corner.x - x, corner.y - y
            if leg_x * outward_x + leg_y * outward_y > SLACK_RAD * (abs(leg_x) + abs(leg_y)):
                continue
            total_m = driven_m + math.sqrt(leg_x * leg_x + leg_y * leg_y)
            if visit.reached_in != number:
                visit.reached_in, slots[index] = number, waiting
                waiting += 1
                straight_m = _length(goal_x - corner.x, goal_y - corner.y)
                visit.to_go_m = least_to_go_m(landmarks.distances_m, landmarks.goal_m, index, straight_m)
            elif total_m >= visit.driven_m or slots[index] == NONE:
                continue
            visit.driven_m, visit.bend, visit.parent = total_m, bend, here
            lift(heap, slots, slots[index], index, total_m + visit.to_go_m)

        if not waiting:
            return NONE
        here = int(heap[0].corner)
        waiting -= 1
        drop_first(heap, slots, waiting)
        slots[here] = NONE
        visit = visits[here]
        if visit.sees_goal_in == number:
            return here

        x, y, driven_m = corners[here].x, corners[here].y, visit.driven_m
        came_x = x - (start_x if visit.parent == NONE else corners[visit.parent].x)
        came_y = y - (start_y if visit.parent == NONE else corners[visit.parent].y)
        scale = (-1 if visit.bend % 2 else 1) / (abs(came_x) + abs(came_y))
        outward_x, outward_y = -came_y * scale, came_x * scale
        if links.spans[visit.bend, 0] == NONE:
            link(sight, links, visit.bend)
        onward = links.targets[links.spans[visit.bend, 0] : links.spans[visit.bend, 1]]


@njit(cache=True, nogil=True)
def _trace_back(
    corners: Records, search: Search, last: int, start_x: float, start_y: float, goal_x: float, goal_y: float
) -> tuple[int, float]:
    """Writes the route out, without the corners that it passes in a straight line."""
    path, count, length_m = search.path, 1, 0.0
    path[0, 0], path[0, 1] = after_x, after_y = goal_x, goal_y
    while last != NONE:
        x, y = corners[last].x, corners[last].y
        last = search.visits[last].parent
        before_x, before_y = (start_x, start_y) if last == NONE else (corners[last].x, corners[last].y)
        twice_area_m2 = (x - before_x) * (after_y - y) - (y - before_y) * (after_x - x)
        if abs(twice_area_m2) > NUDGE_M * _length(after_x - before_x, after_y - before_y):
            length_m += _length(after_x - x, after_y - y)
            path[count, 0], path[count, 1] = after_x, after_y = x, y
            count += 1
    path[count, 0], path[count, 1] = start_x, start_y
    return count + 1, length_m + _length(after_x - start_x, after_y - start_y)


@njit(cache=True, nogil=True)
def _nudged(edges: Records, triangle: int, x: float, y: float) -> tuple[float, float]:
    """Moves a point a little towards its triangle's middle, as an eye exactly on a corner has no view."""
    a, b, c = edges[3 * triangle], edges[3 * triangle + 1], edges[3 * triangle + 2]
    inward_x, inward_y = (a.x + b.x + c.x) / 3 - x, (a.y + b.y + c.y) / 3 - y
    share = NUDGE_M / (NUDGE_M + _length(inward_x, inward_y))
    return x + share * inward_x, y + share * inward_y


@njit(cache=True, nogil=True)
def _length(x: float, y: float) -> float:
    """Several times faster than `math.hypot`, whose care for overflow a floor plan does not need."""
    return math.sqrt(x * x + y * y)
