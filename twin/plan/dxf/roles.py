"""Guesses the role of layers whose names say nothing, from what is drawn on them. Lengths are in metres."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.dxf.solids import SMALLEST_ROOM_M2
from twin.plan.dxf.strokes import Strokes
from twin.plan.footprint import building_footprint
from twin.plan.model import Role
from twin.plan.shapes import (
    Mask,
    Shapes,
    bounded_areas,
    double_line_share,
    extents,
    faces,
    largest,
    polygons_of,
    share_along,
    touch_any,
)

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
    areas_m2 = {name: building_footprint(largest(drawn[name], 2000)).area for name in longest}
    return next(name for name in longest if areas_m2[name] >= 0.9 * max(areas_m2.values()))


def role_from_shapes(shapes: Shapes, walls: Shapes, equipment: Shapes, footprint: BaseGeometry) -> Role:
    """`walls`, `equipment` and `footprint` come from the layers whose roles are known."""
    # A frame or a car park on the same layer has no say in what stands indoors.
    indoors = shapes[shapely.intersects(footprint, shapes)]
    if not len(indoors) or _mostly(indoors, _are_rooms(indoors, walls, equipment)):
        return Role.DRAWING
    is_long = extents(indoors) > FURNITURE_M
    if _mostly(indoors, is_long) and _are_walls(indoors, walls, footprint):
        return Role.WALL
    # A network of aisles has loops too, but they join up and lie around walls.
    bodies = polygons_of(shapely.union_all(faces(indoors[is_long])))
    bodies = bodies[
        (shapely.area(bodies) <= LARGEST_MACHINE_M2)
        & ~touch_any(shapely.buffer(bodies, -WALL_REACH_M), walls, 0)
    ]
    on_a_body = touch_any(shapely.point_on_surface(indoors), bodies, 0.01)
    return Role.EQUIPMENT if _mostly(indoors, ~is_long | on_a_body) else Role.DRAWING


def _mostly(shapes: Shapes, chosen: Mask) -> bool:
    return bool(shapely.length(shapes[chosen]).sum() > shapely.length(shapes).sum() / 2)


def _are_walls(shapes: Shapes, walls: Shapes, footprint: BaseGeometry) -> bool:
    """Double lines that join the known walls, or single ones that start from them."""
    if touch_any(shapes, walls, WALL_REACH_M).any() and double_line_share(shapes) > 0.7:
        return True
    starts_on_wall = (shapely.area(shapes) == 0) & touch_any(shapely.boundary(shapes), walls, 0.02)
    return _mostly(shapes, starts_on_wall & shapely.covers(footprint, shapely.centroid(shapes)))


def _are_rooms(shapes: Shapes, walls: Shapes, equipment: Shapes) -> Mask:
    """Outlines that follow the walls, or that lie around columns and machines."""
    areas = bounded_areas(shapes)
    wall_tree, standing = shapely.STRtree(walls), shapely.STRtree(np.concatenate([walls, equipment]))
    is_room = np.zeros(len(shapes), dtype=bool)
    for row in np.flatnonzero(shapely.area(areas) >= SMALLEST_ROOM_M2):
        if not areas[row].buffer(-0.4).is_empty:
            follows_walls = share_along(areas[row].boundary, wall_tree, WALL_REACH_M) > 0.6
            is_room[row] = follows_walls or len(standing.query(areas[row], "contains")) > 0
    return is_room
