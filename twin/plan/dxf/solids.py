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


def rooms_among_walls(shapes: Shapes, contents: Shapes, labels: tuple[Label, ...]) -> Mask:
    """Floor hatches and room outlines, which would seal the doorways that they run across."""
    areas = bounded_areas(shapes)
    is_wide = _is_room_sized(areas)
    is_fill = shapely.area(shapes) > 0
    walls = shapely.STRtree(shapes[~is_wide])
    lines = shapely.STRtree(shapes[~(is_wide & is_fill)])
    texts = [shapely.Point(label.x, label.y) for label in labels]
    held = shapely.STRtree([*contents, *shapes[~is_wide], *texts])
    is_room = np.zeros(len(shapes), dtype=bool)
    for row in np.flatnonzero(is_wide):
        border = areas[row].boundary
        if is_fill[row]:
            is_room[row] = (
                areas[row].area > LARGEST_HATCHED_BODY_M2
                or 0.6 < share_along(border, lines, 0.02) < 1
                or len(held.query(areas[row], "contains_properly")) > 0
            )
        elif share_along(border, walls, 0.02) > 0.7:
            beside = shapely.buffer(walls.geometries[walls.query(border, "dwithin", distance=0.02)], 0.02)
            bare = shapely.get_parts(shapely.line_merge(border.difference(shapely.union_all(beside))))
            is_room[row] = (shapely.length(bare) <= WIDEST_DOORWAY_M).all()
    return is_room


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


def merged(shapes: Shapes, bodies: Shapes) -> tuple[Shapes, Shapes]:
    """The obstacles, as solids and the lines that stick out of them, and the detail drawn on the solids."""
    solids = shapely.get_parts(shapely.union_all(bodies))
    _, covered = shapely.STRtree(shapes).query(shapely.buffer(solids, 0.002, join_style="bevel"), "covers")
    is_covered = np.isin(np.arange(len(shapes)), covered)
    inner = outlines(shapes[is_covered])
    _, on_edge = shapely.STRtree(inner).query(
        shapely.buffer(shapely.boundary(solids), 0.002, quad_segs=1), "covers"
    )
    return np.concatenate([solids, shapes[~is_covered]]), np.delete(inner, on_edge)


def _is_room_sized(areas: Shapes) -> Mask:
    is_wide: Mask = shapely.area(areas) >= SMALLEST_ROOM_M2
    is_wide[is_wide] = ~shapely.is_empty(shapely.buffer(areas[is_wide], -0.7))
    return is_wide
