"""Where measuring next helps most: the spots that bring the most floor closer to a measured place.

The greedy k-median of Kuehn and Hamburger, A Heuristic Program for Locating Warehouses (1963). Floor counts
for more where the expected error is high, and a place behind a wall counts as farther away.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from models.locating.readings import Floats
from twin.levels import LevelName
from twin.plan.model import Plan
from twin.radio.maps import error_map, places_on
from twin.radio.model import RadioModel
from twin.radio.workbench.grid import Grid, clear_of
from twin.radio.workbench.surveyed import SurveyedPlaces
from twin.radio.workbench.walls import WallsAround, wall_faces

SPOTS = 600
WALL_DETOUR_M = 3.0
SAME_SPOT_M = 0.5  # training averages the scans in each half-metre square
ELBOW_ROOM_M = 0.3


def next_spots(
    model: RadioModel | None, floor: LevelName, plan: Plan | None, measured_xy: Floats, count: int = 3
) -> list[tuple[float, float]]:
    """The best first. `measured_xy` is (places, 2): all that was really measured on this floor.

    The model's own places do not count as measured, as they may be predicted. Without a plan, the spots
    stay beside known places, since only there is it known that a person can stand.
    """
    measured = np.unique(np.reshape(measured_xy, (-1, 2)), axis=0)
    known = np.vstack([measured, model.places.xy[places_on(model, floor)]]) if model else measured
    spots = _spots(plan, known)
    if len(spots) == 0:
        return []

    faces = wall_faces(plan) if plan else np.empty((0, 2, 2))
    walls = WallsAround(faces, spots)

    def remoteness_m(points: Floats) -> Floats:
        return np.asarray(cdist(points, spots) + WALL_DETOUR_M * walls.count(points))

    between_m = remoteness_m(spots)
    gap_m = np.full(len(spots), between_m.max() + 2 * SAME_SPOT_M)
    if len(measured):
        nearby = np.unique(KDTree(measured).query(spots, k=min(4, len(measured)))[1])
        gap_m = remoteness_m(measured[nearby]).min(axis=0)

    need = _need(model, floor, plan, spots)
    chosen: list[int] = []
    while len(chosen) < count and (gap_m > SAME_SPOT_M).any():
        gain = (gap_m - between_m).clip(min=0) @ need
        chosen.append(int(np.argmax(gain * (gap_m > SAME_SPOT_M))))
        gap_m = np.minimum(gap_m, between_m[chosen[-1]])
    return [(x, y) for x, y in spots[chosen].round(2).tolist()]


def _spots(plan: Plan | None, known: Floats) -> Floats:
    if plan is not None:
        points = Grid.over(plan.footprint, SPOTS).points
        return points[clear_of(plan.obstacles, points, ELBOW_ROOM_M)]
    if len(known) == 0:
        return known
    places = SurveyedPlaces(np.unique(known, axis=0))
    return Grid.over(places.surroundings(places.spacing_m), SPOTS).points


def _need(model: RadioModel | None, floor: LevelName, plan: Plan | None, spots: Floats) -> Floats:
    error = error_map(model, floor, plan) if model else None
    if error is None:
        return np.ones(len(spots))
    row, column = np.nonzero(np.isfinite(error.values))
    nearest = KDTree(np.column_stack([error.x[column], error.y[row]])).query(spots)[1]
    return np.asarray(error.values[row, column][nearest], float)
