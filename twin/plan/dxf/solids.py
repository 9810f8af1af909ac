"""Fills in what is solid: the bodies of walls, columns and machines, but never a room. In metres."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Label
from twin.plan.shapes import Mask, Shapes, bounded_areas, extents, faces, outlines, share_along

THICKEST_BODY_M = 1.05
WIDEST_COLUMN_M = 1.6
SMALLEST_ROOM_M2 = 3.0
LARGEST_HATCHED_BODY_M2 = 50.0
LARGEST_MACHINE_M2 = 600.0
WIDEST_DOORWAY_M = 3.0
TRACING_M = 0.02


def rooms_among_walls(shapes: Shapes, contents: Shapes, labels: tuple[Label, ...]) -> Mask:
    """Floor hatches and room outlines, which would seal the doorways that they run across."""
    areas = bounded_areas(shapes)
    is_wide = _is_room_sized(areas)
    is_fill = shapely.area(shapes) > 0
    lines = shapely.STRtree(shapes[~(is_wide & is_fill)])
    held = shapely.STRtree([*contents, *shapes[~is_wide], *(shapely.Point(t.x, t.y) for t in labels)])
    is_room = np.zeros(len(shapes), dtype=bool)
    for row in np.flatnonzero(is_wide & is_fill):
        walled = share_along(areas[row].boundary, lines, TRACING_M)
        is_occupied = len(held.query(areas[row], "contains_properly")) > 0
        is_room[row] = walled > 0.6 and (
            walled < 1 or is_occupied or areas[row].area > LARGEST_HATCHED_BODY_M2
        )
    # An outline and the wall trace each other. The room is the smaller, so it goes first.
    tree = shapely.STRtree(outlines(shapes))
    rows = np.flatnonzero(is_wide & ~is_fill)
    for row in rows[np.argsort(shapely.area(areas[rows]))]:
        near = tree.query(shapes[row], "dwithin", distance=TRACING_M)
        is_room[row] = _adds_only_doorways(shapes[row], tree.geometries[near[(near != row) & ~is_room[near]]])
    return is_room


def _adds_only_doorways(outline: BaseGeometry, walls: Shapes) -> bool:
    if share_along(outline, shapely.STRtree(walls), TRACING_M) < 0.7:
        return False
    bare = outline.difference(shapely.union_all(shapely.buffer(walls, TRACING_M, quad_segs=1)))
    pieces = shapely.get_parts(shapely.line_merge(bare))
    # What runs from corner to corner is a wall of the room's own.
    corners = shapely.extract_unique_points(outline.simplify(TRACING_M))
    first, last = (shapely.dwithin(corners, shapely.get_point(pieces, end), 2 * TRACING_M) for end in (0, -1))
    return bool(((shapely.length(pieces) <= WIDEST_DOORWAY_M) & ~(first & last)).all())


def rooms_among_equipment(shapes: Shapes, walls: Shapes, footprint: BaseGeometry) -> Mask:
    areas = bounded_areas(shapes)
    tree = shapely.STRtree(walls)
    is_room = np.zeros(len(shapes), dtype=bool)
    for row in np.flatnonzero(_is_room_sized(areas)):
        is_room[row] = (
            areas[row].area > 0.8 * footprint.area or share_along(areas[row].boundary, tree, 0.2) > 0.85
        )
    return is_room


def wall_bodies(shapes: Shapes) -> Shapes:
    """The space between the two lines of a wall, the inside of a column, and hatches."""
    enclosed, areas = faces(shapes), bounded_areas(shapes)
    is_column = (extents(shapes) <= WIDEST_COLUMN_M) & (shapely.area(areas) > 0)
    thin = shapely.is_empty(shapely.buffer(enclosed, -THICKEST_BODY_M / 2))
    return np.concatenate([enclosed[thin], areas[is_column | (shapely.area(shapes) > 0)]])


def equipment_bodies(shapes: Shapes, footprint: BaseGeometry) -> Shapes:
    """All that the outlines enclose, short of floor that is fenced in by them."""
    enclosed = faces(shapes)
    is_floor = shapely.area(enclosed) > min(LARGEST_MACHINE_M2, footprint.area / 2)
    return np.concatenate([enclosed[~is_floor], shapes[shapely.area(shapes) > 0]])


def covered_by(solids: Shapes, shapes: Shapes) -> Mask:
    _, covered = shapely.STRtree(shapes).query(shapely.buffer(solids, 0.002, quad_segs=1), "covers")
    return np.isin(np.arange(len(shapes)), covered)


def inner_detail(solids: Shapes, covered: Shapes) -> Shapes:
    """The lines that were drawn on the solids, without those that only trace their edges."""
    lines = outlines(covered)
    detail: Shapes = lines[~covered_by(shapely.boundary(solids), lines)]
    return detail


def _is_room_sized(areas: Shapes) -> Mask:
    is_wide: Mask = shapely.area(areas) >= SMALLEST_ROOM_M2
    is_wide[is_wide] = ~shapely.is_empty(shapely.buffer(areas[is_wide], -0.7))
    return is_wide
