"""Reopens the gaps that a round robot fits through but square corners would close.

A gap runs from a sharp corner to the nearest point of another edge, with nothing closer to its middle: a
saddle of the distance to the obstacles. Each gets a lane of floor, square to it and as wide as
the robot's play.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes.facing import TOUCHING_M, facing_points
from twin.fleet.routes.mesh import unit
from twin.fleet.routes.outlines import Floats, Outlines, Shapes

SHARP_RAD = 0.15
"""The tip of a gentler corner juts out by under 0.3% of the radius."""
WIDEST_GAP = 3.5
"""In radii. Even two of the sharpest tips cannot meet across more."""
LANE_REACH = 2.0
"""In radii, to each side of the gap: far enough to pass any tip."""
SIDES_PER_QUARTER = 6


def lanes(outlines: Outlines, free: BaseGeometry, growth_m: float) -> Shapes:
    """Pieces of floor to add to `free`, each at least `growth_m` from every outline."""
    gaps = _gaps(outlines, growth_m)
    middles, across = gaps.mean(axis=1), gaps[:, 1] - gaps[:, 0]
    along = unit(across)[:, ::-1] * (-1, 1) * LANE_REACH * growth_m
    play = across / 2 - unit(across) * growth_m

    shapely.prepare(free)
    throats = shapely.linestrings(
        np.stack([middles - along / LANE_REACH, middles + along / LANE_REACH], axis=1)
    )
    needed = ~shapely.contains_properly(free, throats)
    outline = np.stack([-along - play, -along + play, along + play, along - play], axis=1)
    return _trimmed(shapely.polygons((middles[:, None] + outline)[needed]), outlines, growth_m)


def _sharp_corners(outlines: Outlines) -> Floats:
    """Shape (corners, 3, 2): each corner, end or dot, and the unit vectors along its two edges."""
    points, chain = shapely.get_coordinates(outlines.chains, return_index=True)
    steps = np.diff(points, axis=0)[chain[:-1] == chain[1:]]
    forward, backward = np.zeros_like(points), np.zeros_like(points)
    forward[:-1][chain[:-1] == chain[1:]] = unit(steps)
    backward[1:][chain[:-1] == chain[1:]] = -unit(steps)
    sharp = (np.hypot(*(forward + backward).T) > SHARP_RAD) | (np.bincount(chain)[chain] == 1)
    return np.asarray(np.stack([points, forward, backward], axis=1)[sharp])


def _gaps(outlines: Outlines, growth_m: float) -> Floats:
    """Shape (gaps, 2 ends, 2)."""
    gaps = facing_points(_sharp_corners(outlines), outlines.segments, 2 * growth_m, WIDEST_GAP * growth_m)
    gaps = gaps[np.unique(gaps.mean(axis=1).round(6), axis=0, return_index=True)[1]]
    middles = shapely.points(gaps.mean(axis=1))
    room_m = np.hypot(*(gaps[:, 1] - gaps[:, 0]).T) / 2 - TOUCHING_M
    crowded = outlines.tree.query(middles, predicate="dwithin", distance=room_m)[0]
    buried = shapely.STRtree(middles).query(outlines.shapes, predicate="contains")[1]
    return np.delete(gaps, np.concatenate([crowded, buried]), axis=0)


def _trimmed(rectangles: Shapes, outlines: Outlines, growth_m: float) -> Shapes:
    """Takes from each lane whatever is too near some third thing."""
    lane, segment = outlines.tree.query(rectangles, predicate="dwithin", distance=growth_m * (1 - 1e-4))
    # A buffer's points lie on the circle and its sides inside it, so draw it larger.
    round_m = growth_m / np.cos(np.pi / 4 / SIDES_PER_QUARTER)
    margins = shapely.buffer(outlines.tree.geometries[segment], round_m, quad_segs=SIDES_PER_QUARTER)
    for index, margin in zip(lane, margins, strict=True):
        rectangles[index] = rectangles[index].difference(margin)
    return rectangles
