"""Which corners a route could head for next, by triangular expansion (Bungiu et al. 2014).

A view is a wedge from the eye through one edge of a triangle. It passes from triangle to triangle, splits
at each point that it meets and ends at walls, so the work depends on what is visible, not on the plan's size.

A shortest route only ever grazes a corner. A *bend* is a corner and the way round it: bend 2c keeps corner c
on the robot's right, and bend 2c + 1 keeps it on the left.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from twin.fleet.routes.mesh import NONE, STRAIGHT_RAD, Indices, Mesh, Records

VIEW = np.dtype([("edge", "i8"), ("right_x", "f8"), ("right_y", "f8"), ("left_x", "f8"), ("left_y", "f8")])


class Sight(NamedTuple):
    """A mesh, and the working memory to look around in it."""

    edges: Records
    corners: Records
    views: Records
    """A stack of the views still to follow."""
    seen: Indices
    """The bends found by the latest look."""


def new_sight(mesh: Mesh) -> Sight:
    size = len(mesh.edges)
    return Sight(mesh.edges, mesh.corners, np.empty(size, VIEW), np.empty(size, np.int32))


@njit(cache=True, nogil=True)
def look_from_point(sight: Sight, triangle: int, x: float, y: float) -> tuple[int, int]:
    """Looks all round from inside a triangle. Returns the number of bends seen and of triangles crossed."""
    found = 0
    for side in range(3):
        edge = 3 * triangle + side
        right, left = sight.edges[edge], sight.edges[following(edge)]
        found = _note(sight.seen, found, sight.corners, right.corner, x, y)
        _aim(sight.views[side], edge, right.x - x, right.y - y, left.x - x, left.y - y)
    return _follow(sight, 3, found, x, y)


@njit(cache=True, nogil=True)
def look_from_bend(sight: Sight, bend: int) -> tuple[int, int]:
    """Looks only behind the wall that the robot came along, as no taut route leaves in another direction."""
    corner = sight.corners[bend // 2]
    wall_x, wall_y = (corner.out_x, corner.out_y) if bend % 2 else (corner.in_x, corner.in_y)
    found = pending = 0
    spoke = corner.wall
    while spoke != NONE:
        edge = following(spoke)
        right, left = sight.edges[edge], sight.edges[following(edge)]
        right_x, right_y = right.x - corner.x, right.y - corner.y
        left_x, left_y = left.x - corner.x, left.y - corner.y
        right_behind_m = right_x * wall_y - right_y * wall_x + STRAIGHT_RAD * (abs(right_x) + abs(right_y))
        left_behind_m = left_x * wall_y - left_y * wall_x + STRAIGHT_RAD * (abs(left_x) + abs(left_y))
        if right_behind_m > 0 and spoke == corner.wall:
            found = _note(sight.seen, found, sight.corners, right.corner, corner.x, corner.y)
        if left_behind_m > 0:
            found = _note(sight.seen, found, sight.corners, left.corner, corner.x, corner.y)
        if (right_behind_m > 0) != (left_behind_m > 0):
            share = right_behind_m / (right_behind_m - left_behind_m)
            cut_x, cut_y = right_x + share * (left_x - right_x), right_y + share * (left_y - right_y)
            if right_behind_m > 0:
                left_x, left_y = cut_x, cut_y
            else:
                right_x, right_y = cut_x, cut_y
        if right_behind_m > 0 or left_behind_m > 0:
            _aim(sight.views[pending], edge, right_x, right_y, left_x, left_y)
            pending += 1
        spoke = left.twin
    return _follow(sight, pending, found, corner.x, corner.y)


@njit(cache=True, nogil=True)
def in_view(edges: Records, triangle: int, x: float, y: float, target_x: float, target_y: float) -> bool:
    """Whether the straight line from a point inside a triangle reaches the target without meeting a wall."""
    ahead_x, ahead_y = target_x - x, target_y - y
    edge = 3 * triangle
    tried = 0
    while tried < 3:
        right, left = edges[edge], edges[following(edge)]
        if ahead_x * (right.y - y) <= ahead_y * (right.x - x) and ahead_x * (left.y - y) > ahead_y * (
            left.x - x
        ):
            if (right.x - target_x) * (left.y - target_y) >= (right.y - target_y) * (left.x - target_x):
                return True
            if right.twin == NONE:
                return False
            edge, tried = right.twin, 0
        edge = following(edge)
        tried += 1
    return ahead_x == 0 and ahead_y == 0


@njit(cache=True, nogil=True)
def following(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@njit(cache=True, nogil=True)
def _follow(sight: Sight, pending: int, found: int, x: float, y: float) -> tuple[int, int]:
    edges, corners, views, seen = sight
    crossed = 0
    while pending:
        pending -= 1
        view = views[pending]
        right_x, right_y, left_x, left_y = view.right_x, view.right_y, view.left_x, view.left_y
        entry = edges[view.edge].twin
        while entry != NONE:
            crossed += 1
            right_exit = following(entry)
            left_exit = following(right_exit)
            apex = edges[left_exit]
            apex_x, apex_y = apex.x - x, apex.y - y
            if right_x * apex_y <= right_y * apex_x:
                entry = apex.twin
                continue
            if left_x * apex_y < left_y * apex_x:
                found = _note(seen, found, corners, apex.corner, x, y)
                _aim(views[pending], left_exit, apex_x, apex_y, left_x, left_y)
                pending += 1
                left_x, left_y = apex_x, apex_y
            entry = edges[right_exit].twin
    return found, crossed


@njit(cache=True, nogil=True)
def _aim(view: Any, edge: int, right_x: float, right_y: float, left_x: float, left_y: float) -> None:
    view.edge = edge
    view.right_x, view.right_y, view.left_x, view.left_y = right_x, right_y, left_x, left_y


@njit(cache=True, nogil=True)
def _note(seen: Indices, found: int, corners: Records, index: int, x: float, y: float) -> int:
    """Adds a visible corner to those seen if the line from the eye grazes it. Returns the new count."""
    if index == NONE:
        return found
    corner = corners[index]
    ray_x, ray_y = corner.x - x, corner.y - y
    on_left = ray_x * (corner.in_x + corner.out_x) + ray_y * (corner.in_y + corner.out_y) < 0
    if on_left:
        ray_x, ray_y = -ray_x, -ray_y
    slack_m = STRAIGHT_RAD * (math.fabs(ray_x) + math.fabs(ray_y))
    if max(corner.in_x * ray_y - corner.in_y * ray_x, ray_x * corner.out_y - ray_y * corner.out_x) > slack_m:
        return found
    seen[found] = 2 * index + on_left
    return found + 1
