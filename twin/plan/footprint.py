"""Finds the inside of a building from its walls, whose outer ring may have gaps.

Doorways are closed first, by growing the walls until they meet and shrinking them again. A wider gap
leaves a pocket, which may be a hall or a yard. It is indoors if it widens behind its mouth, if it is a
corridor with doorways along it, or if bare walls surround it. A yard lies between finished rooms.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.plan.shapes import (
    Shapes,
    extents,
    largest,
    polygons_of,
    segments,
    share_along,
    touch_any,
    without_holes,
)

DOORWAY_M = 2.6
WIDE_GAPS_M = (4.0, 6.0, 9.0, 14.0, 24.0, 48.0, np.inf)
WIDEST_CORRIDOR_M = 6.0
ALONG_M = 0.05
THICKEST_WALL_M = 1.0
HAIR_M = 0.001
FIRST_WALLS = 300
MOST_POCKETS = 30
SMALLEST_POCKET_M2 = 1.0
LEAST_CORRIDOR_DOORWAYS_M = 1.2
MOST_OPEN_SHARE = 0.3
"""Of the border of an indoor pocket."""
LEAST_BARE_SHARE = 0.15
LEAST_NEIGHBOUR_SHARE = 0.1
"""Of the main building's area. A smaller one that stands well apart is a stray."""
SMALLEST_ANNEX_M2 = 8.0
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
    shell = _with_doorways_closed(shapely.Polygon(), largest(walls, FIRST_WALLS))
    if len(walls) > FIRST_WALLS:
        # The longest walls usually enclose the rest, which then need no work.
        shapely.prepare(shell)
        shell = _with_doorways_closed(shell, walls[~shapely.covers(shell, walls)])
    # The surer sign goes first: until a hall is known, the yard beside it has bare walls too.
    for signs in (_widens, partial(_is_corridor_or_bare, walls=shapely.STRtree(walls))):
        for gap_m in WIDE_GAPS_M:
            shell = _with_indoor_pockets(shell, gap_m, signs)
    return _rooms(shell)


def _with_doorways_closed(shell: BaseGeometry, walls: Shapes) -> BaseGeometry:
    ends, _ = segments(shapely.simplify(walls, 0.005))
    lines = shapely.buffer(shapely.linestrings(ends), HAIR_M, cap_style="square")
    drawn = without_holes(shapely.union_all([shell, *lines]))
    return without_holes(drawn.union(_closed(drawn, DOORWAY_M)))


@np.errstate(divide="ignore", invalid="ignore")  # GEOS meets, and copes with, mitres of parallel edges.
def _grown(geometry: BaseGeometry, distance_m: float) -> BaseGeometry:
    """Mitred, so that growing and shrinking give corners back as they were."""
    if distance_m < 0:
        return geometry.buffer(distance_m, join_style="mitre")
    return shapely.union_all(shapely.buffer(shapely.get_parts(geometry), distance_m, join_style="mitre"))


def _closed(shell: BaseGeometry, gap_m: float) -> BaseGeometry:
    if np.isinf(gap_m):
        return shell.convex_hull
    closed = _grown(without_holes(_grown(shell, gap_m / 2)), -gap_m / 2)
    return shapely.make_valid(closed).intersection(shell.convex_hull)


def _rooms(shell: BaseGeometry) -> Shapes:
    """The parts that are wider than a wall, which leaves out lines that stick out or stand alone."""
    wide = _grown(_grown(shell, -THICKEST_WALL_M / 2), THICKEST_WALL_M / 2 - HAIR_M)
    return polygons_of(shapely.make_valid(wide).intersection(shell))


def _with_indoor_pockets(
    shell: BaseGeometry, gap_m: float, is_indoors: Callable[[shapely.Polygon, BaseGeometry], bool]
) -> BaseGeometry:
    if shell.convex_hull.area - shell.area < SMALLEST_POCKET_M2:
        return shell
    pockets = polygons_of(_grown(_closed(shell, gap_m).difference(shell), -5 * HAIR_M))
    pockets = largest(pockets[shapely.area(pockets) >= SMALLEST_POCKET_M2], MOST_POCKETS)
    open_shares = np.array([1 - _share_along(pocket, shell) for pocket in pockets])
    # The best enclosed goes first, since it may turn the bare walls of its neighbour into rooms.
    for index in np.argsort(open_shares):
        if open_shares[index] <= MOST_OPEN_SHARE and is_indoors(pockets[index], shell):
            shell = without_holes(shell.union(_grown(pockets[index], 6 * HAIR_M)))
    return shell


def _share_along(pocket: shapely.Polygon, solid: BaseGeometry) -> float:
    return share_along(pocket.exterior, shapely.STRtree(shapely.get_parts(solid)), ALONG_M)


def _width_m(pocket: shapely.Polygon) -> float:
    return float(2 * shapely.maximum_inscribed_circle(shapely.Polygon(pocket.exterior), 0.1).length)


def _widens(pocket: shapely.Polygon, shell: BaseGeometry) -> bool:
    mouths = shapely.get_parts(
        shapely.line_merge(pocket.exterior.difference(shell.buffer(ALONG_M, quad_segs=1)))
    )
    return bool(shapely.length(mouths).max(initial=0) < 0.7 * _width_m(pocket))


def _is_corridor_or_bare(pocket: shapely.Polygon, shell: BaseGeometry, walls: shapely.STRtree) -> bool:
    enclosed = _share_along(pocket, shell)
    doorways_m = (enclosed - share_along(pocket.exterior, walls, 2 * ALONG_M)) * pocket.exterior.length
    if doorways_m > LEAST_CORRIDOR_DOORWAYS_M and _width_m(pocket) <= WIDEST_CORRIDOR_M:
        return True
    return enclosed - _share_along(pocket, shapely.MultiPolygon(list(_rooms(shell)))) >= LEAST_BARE_SHARE


def _buildings(rooms: Shapes) -> Shapes:
    areas = shapely.area(rooms)
    main = rooms[areas.argmax()]
    distances_m = shapely.distance(rooms, main)
    is_neighbour = (distances_m <= extents(rooms)[areas.argmax()]) & (
        areas >= LEAST_NEIGHBOUR_SHARE * main.area
    )
    is_annex = (distances_m <= PORCH_DEPTH_M) & (areas >= SMALLEST_ANNEX_M2)
    buildings: Shapes = rooms[is_neighbour | is_annex]
    return buildings


def _holds_most(rooms: Shapes, walls: Shapes) -> bool:
    """False for an open floor, where all that closes is a column or a booth."""
    held = touch_any(walls, rooms, THICKEST_WALL_M)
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
    return shapely.union_all([footprint, *columns[shapely.intersects(footprint.boundary, columns)]])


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
