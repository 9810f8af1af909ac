"""Guesses the role of layers whose names say nothing, from what is drawn on them. Lengths are in metres."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.dxf.strokes import Strokes
from twin.plan.footprint import building_footprint
from twin.plan.model import Role
from twin.plan.shapes import (
    Shapes,
    bounded_areas,
    double_line_share,
    extents,
    faces,
    share_along,
    touch_any,
)

SMALLEST_ROOM_M2 = 3.0
LARGEST_MACHINE_M2 = 150.0
FURNITURE_M = 2.5
WALL_REACH_M = 0.3


def outer_wall_layer(strokes: Strokes, candidates: list[str]) -> str | None:
    """The layer that encloses the most floor. Room outlines come close, but walls have more lines."""
    drawn = {name: strokes.shapes[strokes.on([name])] for name in candidates}
    lengths_m = {name: shapely.length(shapes).sum() for name, shapes in drawn.items() if len(shapes)}
    longest = sorted(lengths_m, key=lengths_m.__getitem__, reverse=True)[:8]
    if len(longest) < 2:
        return next(iter(longest), None)
    areas_m2 = {name: building_footprint(_long(drawn[name])).area for name in longest}
    return next(name for name in longest if areas_m2[name] >= 0.9 * max(areas_m2.values()))


def role_from_shapes(shapes: Shapes, walls: Shapes, equipment: Shapes, footprint: BaseGeometry) -> Role:
    """`walls`, `equipment` and `footprint` come from the layers whose roles are known."""
    lengths_m = shapely.length(shapes)

    def mostly(chosen: np.ndarray) -> bool:
        return bool(lengths_m[chosen].sum() > lengths_m.sum() / 2)

    is_long = extents(shapes) > FURNITURE_M
    if not len(shapes) or mostly(_are_rooms(shapes, walls, equipment)):
        return Role.DRAWING
    if mostly(is_long) and touch_any(shapes, walls, WALL_REACH_M).any():
        open_lines = shapely.get_num_points(shapes) * ~shapely.is_closed(shapes) > 0
        ends_on_wall = open_lines & touch_any(shapely.boundary(shapes), walls, 0.02)
        if double_line_share(shapes) > 0.7 or mostly(
            ends_on_wall & shapely.covers(footprint, shapely.centroid(shapes))
        ):
            return Role.WALL
    if not mostly(shapely.intersects(footprint, shapes)):
        return Role.DRAWING
    bodies = faces(shapes[is_long])
    bodies = bodies[shapely.area(bodies) <= LARGEST_MACHINE_M2]
    on_a_body = touch_any(shapely.point_on_surface(shapes), bodies, 0.01)
    return Role.EQUIPMENT if mostly(~is_long | on_a_body) else Role.DRAWING


def _long(shapes: Shapes) -> Shapes:
    """Small detail costs time and seldom changes what a layer encloses."""
    longest: Shapes = shapes[np.argsort(-extents(shapes))[:2000]]
    return longest


def _are_rooms(shapes: Shapes, walls: Shapes, equipment: Shapes) -> np.ndarray:
    """Outlines that follow the walls, or that lie around columns and machines."""
    areas = bounded_areas(shapes)
    wall_tree, standing = shapely.STRtree(walls), shapely.STRtree(np.concatenate([walls, equipment]))
    is_room = np.zeros(len(shapes), dtype=bool)
    for row in np.flatnonzero(shapely.area(areas) >= SMALLEST_ROOM_M2):
        if not areas[row].buffer(-0.4).is_empty:
            follows_walls = share_along(areas[row].boundary, wall_tree, WALL_REACH_M) > 0.6
            is_room[row] = follows_walls or len(standing.query(areas[row], "contains")) > 0
    return is_room
