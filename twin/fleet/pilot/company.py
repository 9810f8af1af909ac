"""Who is near a robot, as the twin knows it: people by their tags, and other robots by their reports."""

import math
from typing import NamedTuple

import numpy as np

from models.driving.body import RADIUS_M, TOP_SPEED_M_S
from models.driving.clearance import Floats
from models.driving.pose import Pose
from models.driving.pose_fixes import RADIUS_IN_DEVIATIONS
from twin.levels import LevelName
from twin.snapshot import Snapshot
from twin.store.assets import FRESH_S, KINDS

NEAR_M = 6.0
MOST_PEOPLE = 32
PERSON, PERSON_RADIUS_M = KINDS.index("person"), 0.3
UNSTATED_RADIUS_M = 0.3
WANDER_M_S, WANDER_S = 0.2, 3.0
"""A person's doubt grows this fast since their last fix, for this long."""
PACE_OVER_S = 0.5
SAME_BODY_M = 0.5


class Neighbour(NamedTuple):
    name: str
    at: complex
    velocity: complex
    radius_m: float
    doubt_m: float


def people_near(at: complex, floor: LevelName, snapshot: Snapshot, now_s: float) -> list[Neighbour]:
    assets = snapshot.assets
    rows = assets.rows
    distance_m = np.hypot(rows["x"] - at.real, rows["y"] - at.imag)
    near = np.flatnonzero(
        (distance_m < NEAR_M) & (rows["kind"] == PERSON) & (rows["heard_s"] >= now_s - FRESH_S)
    )
    near = near[distance_m[near].argsort()]
    people = []
    for index, (x, y, radius_m, _, _, heard_s, *_, level, _) in zip(
        near.tolist(), rows[near].tolist(), strict=True
    ):
        if (assets.levels[level].floor, assets.levels[level].place) == (floor, None):
            doubt_m = (UNSTATED_RADIUS_M if math.isnan(radius_m) else radius_m) / RADIUS_IN_DEVIATIONS
            doubt_m += WANDER_M_S * min(max(now_s - heard_s, 0.0), WANDER_S)
            name = assets.naming.label(assets.ids[index])
            people.append(Neighbour(name, complex(x, y), 0j, PERSON_RADIUS_M, doubt_m))
    return people[:MOST_PEOPLE]


class OtherRobots:
    """Tells their velocities from how their reports change."""

    def __init__(self, own_id: str) -> None:
        self._own_id = own_id
        self._paces: dict[str, tuple[float, complex, complex]] = {}

    def near(self, at: complex, floor: LevelName, snapshot: Snapshot, now_s: float) -> list[Neighbour]:
        robots, paces = [], {}
        for name, status in snapshot.fleet.robots.items():
            report = status.report
            if name == self._own_id or report.x is None or report.y is None or report.floor != floor:
                continue
            if abs((there := complex(report.x, report.y)) - at) < NEAR_M:
                since_s, then, velocity = self._paces.get(name, (now_s, there, 0j))
                if now_s - since_s >= PACE_OVER_S:
                    velocity = (there - then) / (now_s - since_s)
                    since_s, then, velocity = now_s, there, velocity / max(abs(velocity) / TOP_SPEED_M_S, 1)
                paces[name] = since_s, then, velocity
                doubt_m = (report.radius_m or UNSTATED_RADIUS_M) / RADIUS_IN_DEVIATIONS
                robots.append(Neighbour(name, there, velocity, RADIUS_M, doubt_m))
        self._paces = paces
        return robots


def with_neighbours(seen: Floats, neighbours: list[Neighbour], pose: Pose) -> Floats:
    """The movers that a scanner has `seen`, and the neighbours that are not among them."""
    spots = [complex(x, y) for x, y in seen[:, :2].tolist()] if neighbours else []
    unseen = [
        (at.real, at.imag, velocity.real, velocity.imag, radius_m, math.hypot(doubt_m, pose.doubt_m))
        for _, at, velocity, radius_m, doubt_m in neighbours
        if all(abs(spot - at) > SAME_BODY_M + doubt_m for spot in spots)
    ]
    return np.concatenate([seen, unseen]) if unseen else seen


def name_at(spot: complex, neighbours: list[Neighbour]) -> str | None:
    """Who most likely stands there, if anybody could."""
    chances = [
        ((abs(each.at - spot) / width_m) ** 2 + 4 * math.log(width_m), each.name)
        for each in neighbours
        if abs(each.at - spot) < 2.5 * (width_m := each.doubt_m + SAME_BODY_M / 2)
    ]
    return min(chances)[1] if chances else None
