"""How many walls stand between a source and a point, for the multi-wall model of COST 231 (1999).

Each source casts a fan of rays once. A point then costs one binary search along its nearest ray.
"""

import numpy as np
import shapely

from models.locating.readings import Floats, Indices
from twin.plan.model import Plan, Role
from twin.plan.shapes import segments, single_parts

RAYS = 720
RAY_ANGLE = 2 * np.pi / RAYS
THICKEST_WALL_M = 0.6
"""Lines closer than this along a ray are the faces of one wall."""
MOUNT_M = 0.3
"""A source this close to a wall hangs on it, and a click cannot tell on which side."""
MOST_WALLS = 5
"""Past this many, the signal comes round by the corridors."""
DETAIL_M = 0.05
RAY_LENGTH_M = 1e5
"""Longer than any site, so that all the rays can be laid end to end and searched as one."""


def wall_faces(plan: Plan) -> Floats:
    """(faces, 2 ends, xy)"""
    parts = single_parts(plan.shapes(Role.WALL))
    lines = np.concatenate([parts[shapely.get_dimensions(parts) == 1], shapely.get_rings(parts)])
    return segments(shapely.simplify(lines, DETAIL_M))[0]


class WallsAround:
    """The walls as each of some fixed sources sees them."""

    def __init__(self, faces: Floats, sources: Floats) -> None:
        self._sources = sources
        self._first_ray = RAYS * np.arange(len(sources))
        fans = [
            _crossings_m(faces - source) + first * RAY_LENGTH_M
            for source, first in zip(sources, self._first_ray, strict=True)
        ]
        self._crossings_m = np.concatenate([np.empty(0), *fans])
        self._before_ray = np.searchsorted(self._crossings_m, np.arange(RAYS * len(sources)) * RAY_LENGTH_M)

    def count(self, points: Floats) -> Indices:
        """(points, sources)"""
        dx, dy = (points[:, axis] - self._sources[:, [axis]] for axis in (0, 1))
        ray = np.floor(np.arctan2(dy, dx) / RAY_ANGLE).astype(np.int64) % RAYS + self._first_ray[:, None]
        passed = np.searchsorted(self._crossings_m, ray * RAY_LENGTH_M + np.hypot(dx, dy))
        return np.asarray(np.minimum(passed - self._before_ray[ray], MOST_WALLS).T)


def _crossings_m(faces: Floats) -> Floats:
    """Where the rays from the origin enter a wall, in order along the rays laid end to end."""
    start, along = faces[:, 0], faces[:, 1] - faces[:, 0]
    bearings = np.arctan2(faces[..., 1], faces[..., 0])
    sweep = (bearings[:, 1] - bearings[:, 0] + np.pi) % (2 * np.pi) - np.pi
    least = bearings[:, 0] + sweep.clip(max=0)
    first, last = np.round(np.array([least, least + np.abs(sweep)]) / RAY_ANGLE).astype(np.int64)

    rays = last - first
    face = np.repeat(np.arange(len(faces)), rays)
    ray = np.arange(len(face)) + (first - np.cumsum(rays) + rays)[face]
    angle = (ray + 0.5) * RAY_ANGLE
    moment = start[:, 0] * along[:, 1] - start[:, 1] * along[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        range_m = moment[face] / (np.cos(angle) * along[face, 1] - np.sin(angle) * along[face, 0])

    crossings_m = np.sort(
        (ray % RAYS * RAY_LENGTH_M + range_m)[(range_m > MOUNT_M) & (range_m < RAY_LENGTH_M)]
    )
    return np.asarray(crossings_m[np.diff(crossings_m, prepend=-np.inf) > THICKEST_WALL_M])
