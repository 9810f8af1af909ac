"""Finds the inside of a building from its walls, whose outer ring may have gaps.

Doorways are closed first, by growing the walls until they meet and shrinking them again. A wider gap
leaves a pocket. The pocket is indoors if bare walls surround it, and a yard if finished rooms do.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.shapes import Shapes, extents, polygons_of, segments, without_holes

DOORWAY_M = 2.6
WIDE_GAPS_M = (6.0, 12.0, 24.0, 48.0)
THICKEST_WALL_M = 1.0
HAIR_M = 0.001
MOST_OPEN_SHARE = 0.3
"""Of the border of an indoor pocket."""
LEAST_BARE_SHARE = 0.15
LEAST_ANNEX_SHARE = 0.1
"""Of the main building's area. A smaller one that stands apart is a stray."""
PORCH_DEPTH_M = 5.0
COLUMN_M = (0.08, 1.6)


def building_footprint(walls: Shapes, *, with_porches: bool = False) -> BaseGeometry:
    """`with_porches` takes in columns that stand just outside the walls."""
    if not len(walls):
        return shapely.Polygon()
    rooms = enclosed_rooms(walls)
    if not len(rooms) or not _holds_most(rooms, walls):
        return hull_without_strays(walls)
    footprint = shapely.union_all(_buildings(rooms))
    footprint = _with_piers(footprint, walls)
    if with_porches:
        footprint = _with_porches(footprint, walls)
    # The margin that joined the walls is not quite undone at every corner, and rounding removes the rest.
    footprint = shapely.set_precision(without_holes(footprint), HAIR_M / 10).simplify(HAIR_M / 10)
    shapely.prepare(footprint)
    return footprint


def enclosed_rooms(walls: Shapes) -> Shapes:
    """A polygon for each building or booth that stands apart, with its walls."""
    ends, _ = segments(shapely.simplify(walls, 0.005))
    lines = shapely.linestrings(ends)
    drawn = without_holes(shapely.union_all(shapely.buffer(lines, HAIR_M, cap_style="square")))
    shell = without_holes(drawn.union(_closed(drawn, DOORWAY_M)))
    for gap_m in WIDE_GAPS_M:
        shell = _with_indoor_pockets(shell, _closed(shell, gap_m))
    return _rooms(_with_indoor_pockets(shell, shell.convex_hull))


@np.errstate(divide="ignore", invalid="ignore")  # GEOS meets, and copes with, mitres of parallel edges.
def _grown(geometry: BaseGeometry, distance_m: float) -> BaseGeometry:
    """Mitred, so that growing and shrinking give corners back as they were."""
    if distance_m < 0:
        return geometry.buffer(distance_m, join_style="mitre")
    return shapely.union_all(shapely.buffer(shapely.get_parts(geometry), distance_m, join_style="mitre"))


def _closed(shell: BaseGeometry, gap_m: float) -> BaseGeometry:
    closed = _grown(without_holes(_grown(shell, gap_m / 2)), -gap_m / 2)
    return shapely.make_valid(closed).intersection(shell.convex_hull)


def _rooms(shell: BaseGeometry) -> Shapes:
    """The parts that are wider than a wall, which leaves out lines that stick out or stand alone."""
    wide = _grown(_grown(shell, -THICKEST_WALL_M / 2), THICKEST_WALL_M / 2 - HAIR_M)
    return polygons_of(shapely.make_valid(wide).intersection(shell))


def _with_indoor_pockets(shell: BaseGeometry, closed: BaseGeometry) -> BaseGeometry:
    pockets = polygons_of(_grown(closed.difference(shell), -5 * HAIR_M))
    pockets = pockets[shapely.area(pockets) > 1]
    borders = shapely.get_exterior_ring(pockets)
    open_shares = 1 - shapely.length(shapely.intersection(borders, shell.buffer(0.05))) / shapely.length(
        borders
    )
    # The best enclosed goes first, since it may turn the bare walls of its neighbour into rooms.
    for index in np.argsort(open_shares):
        if open_shares[index] > MOST_OPEN_SHARE:
            break
        beside_rooms = borders[index].intersection(shapely.union_all(_rooms(shell)).buffer(0.05))
        if 1 - open_shares[index] - beside_rooms.length / borders[index].length >= LEAST_BARE_SHARE:
            shell = without_holes(shell.union(_grown(pockets[index], 6 * HAIR_M)))
    return shell


def _buildings(rooms: Shapes) -> Shapes:
    areas = shapely.area(rooms)
    main = rooms[areas.argmax()]
    near = shapely.distance(rooms, main) <= extents(rooms)[areas.argmax()]
    buildings: Shapes = rooms[near & (areas >= LEAST_ANNEX_SHARE * main.area)]
    return buildings


def _holds_most(rooms: Shapes, walls: Shapes) -> bool:
    """False for an open floor, where all that closes is a column or a booth."""
    held = shapely.dwithin(shapely.union_all(rooms), walls, THICKEST_WALL_M)
    return bool(held.mean() >= 0.5 or shapely.length(walls[held]).sum() >= 0.5 * shapely.length(walls).sum())


def hull_without_strays(walls: Shapes) -> BaseGeometry:
    centres = shapely.get_coordinates(shapely.centroid(walls))
    distances = np.linalg.norm(centres - np.median(centres, axis=0), axis=1)
    near = distances <= 5 * max(np.median(distances), np.median(extents(walls)))
    return shapely.GeometryCollection(list(walls[near])).convex_hull


def _columns(walls: Shapes) -> Shapes:
    sizes = extents(walls)
    closed = shapely.is_closed(walls) | (shapely.area(walls) > 0)
    columns = shapely.convex_hull(walls[closed & (sizes >= COLUMN_M[0]) & (sizes <= COLUMN_M[1])])
    # Slivers and arrowheads are no columns.
    stout: Shapes = columns[shapely.area(columns) > 0.3 * extents(columns) ** 2]
    return stout


def _with_piers(footprint: BaseGeometry, walls: Shapes) -> BaseGeometry:
    """Columns in the outer wall may be too slim to count as rooms, yet they are part of its size."""
    columns = _columns(walls)
    return shapely.union_all([footprint, *columns[shapely.intersects(footprint, columns)]])


def _with_porches(footprint: BaseGeometry, walls: Shapes) -> BaseGeometry:
    columns = _columns(walls)
    outside = columns[
        shapely.dwithin(footprint, columns, PORCH_DEPTH_M) & shapely.disjoint(footprint, columns)
    ]
    porches = []
    for reach in polygons_of(shapely.union_all(shapely.buffer(outside, PORCH_DEPTH_M / 2))):
        row = shapely.union_all(outside[shapely.intersects(reach, outside)])
        distance_m = row.distance(footprint)
        # One lone square is as likely a symbol as a post.
        if len(polygons_of(row)) > 1 or distance_m < DOORWAY_M:
            wall = footprint.intersection(_grown(row, distance_m + 0.1))
            porches.append(row.union(wall).convex_hull)
    return shapely.union_all([footprint, *porches])
