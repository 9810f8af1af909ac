"""Finds the wall that a click means, in drawings that hold only loose lines and outlines."""

import numpy as np
import shapely

from twin.editing.things import SHORTEST_M, THICKEST_M, Kind, Thing
from twin.errors import InputError, NotFound
from twin.messages import Point
from twin.plan.model import Plan, Role
from twin.plan.shapes import polygons_of, single_parts
from twin.radio.workbench.walls import DETAIL_M, THICKEST_WALL_M, wall_faces

THIN_M = 0.05
"""The thickness of a wall that is drawn as one line."""
USUAL_DOORWAY_M = 1.2


def wall_at(plan: Plan, point: Point, within_m: float) -> Thing:
    """The nearest straight face, as far as the wall's other face runs along it."""
    faces = wall_faces(plan)
    lines = np.asarray(shapely.linestrings(faces))
    away_m = np.where(
        shapely.length(lines) >= SHORTEST_M, shapely.distance(lines, shapely.Point(point)), np.inf
    )
    none_here = NotFound(f"There is no wall at {point[0]:.2f}, {point[1]:.2f}.")
    if away_m.min(initial=np.inf) > within_m + THICKEST_M / 2:
        raise none_here

    # Every face as seen from the nearest, with that one along the real axis.
    ends = faces @ np.array([1, 1j])
    start, end = ends[away_m.argmin()]
    length_m = abs(end - start)
    heading = (end - start) / length_m
    seen, click = (ends - start) / heading, (complex(*point) - start) / heading
    first_m, last_m, beside_m = seen.real.min(axis=1), seen.real.max(axis=1), seen.imag.mean(axis=1)
    along_m = np.clip(click.real, SHORTEST_M / 2, length_m - SHORTEST_M / 2)
    is_parallel = np.abs(seen[:, 1].imag - seen[:, 0].imag) < 0.05 * (last_m - first_m)
    is_near = (np.abs(beside_m) > 0.01) & (np.abs(beside_m) <= THICKEST_WALL_M)
    others = np.flatnonzero(is_parallel & is_near & (first_m < along_m) & (last_m > along_m))

    from_m, to_m, across_m = 0.0, length_m, 0.0
    if len(others):
        other = others[np.abs(beside_m[others]).argmax()]  # lines between the faces are the wall's layers
        from_m, to_m, across_m = max(first_m[other], 0), min(last_m[other], length_m), beside_m[other]
    else:
        across_m = _filled_m(plan, start + heading * along_m, heading * 1j)
    if away_m.min() > within_m and abs(click - complex(along_m, across_m / 2)) > abs(across_m) / 2:
        raise none_here
    middle = [start + heading * complex(reach_m, across_m / 2) for reach_m in (from_m, to_m)]
    thickness_m = max(round(abs(float(across_m)), 3), THIN_M)
    return Thing(kind=Kind.DRAWING_WALL, points=_points(middle), thickness_m=thickness_m)


def _filled_m(plan: Plan, face: complex, across: complex) -> float:
    """How far a solid wall reaches from one face, along `across` or, if negative, against it."""
    ends = _points([face - across * (THICKEST_M + 1), face + across * (THICKEST_M + 1)])
    solids, ray = polygons_of(plan.shapes(Role.WALL)), shapely.LineString(ends)
    pieces = single_parts(
        shapely.intersection(shapely.make_valid(solids[shapely.intersects(ray, solids)]), ray)
    )
    pieces = pieces[shapely.dwithin(pieces, shapely.Point(face.real, face.imag), 2 * DETAIL_M)]
    reaches_m = ((shapely.get_coordinates(pieces) @ np.array([1, 1j]) - face) / across).real
    farthest_m = float(max(reaches_m, key=abs, default=0))
    if abs(farthest_m) > THICKEST_M:
        raise InputError(f"That is a solid block more than {THICKEST_M:g} m thick, and no wall.")
    return farthest_m


def doorway_at(plan: Plan, doorway: Thing, within_m: float) -> Thing:
    """As deep as the wall that it is in. One that was given as a point is laid along that wall."""
    middle = shapely.MultiPoint(doorway.points).centroid
    wall = wall_at(plan, (middle.x, middle.y), within_m)
    if len(doorway.points) > 1:
        through_m = wall.thickness_m + 2 * shapely.LineString(wall.points).distance(middle)
        return doorway.but(thickness_m=float(np.clip(round(through_m, 3), doorway.thickness_m, THICKEST_M)))
    start, end = (complex(*each) for each in wall.points)
    heading, half_m = (end - start) / abs(end - start), USUAL_DOORWAY_M / 2
    along_m = ((complex(*doorway.points[0]) - start) / heading).real
    if abs(end - start) >= USUAL_DOORWAY_M:
        along_m = min(max(along_m, half_m), abs(end - start) - half_m)
    jambs = [start + heading * (along_m + side_m) for side_m in (-half_m, half_m)]
    return doorway.but(points=_points(jambs), thickness_m=max(wall.thickness_m, doorway.thickness_m))


def _points(spots: list[complex]) -> tuple[Point, ...]:
    return tuple((round(float(spot.real), 3), round(float(spot.imag), 3)) for spot in spots)
