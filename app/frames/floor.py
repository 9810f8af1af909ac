"""The page's compact view of the live state. `assets/feed.js` reads it.

Assets and scans leave the server only through `roster`, `assets_json` and `scans_json`, which hide people.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from app.frames.packing import origin_near, packed
from layouts.production.states import LOOKS
from twin.fleet.routes import Point
from twin.fleet.state import Fleet
from twin.messages import ScanMessage
from twin.production.events import STATES, State
from twin.production.shop import Machine
from twin.snapshot import Snapshot
from twin.store.assets import FRESH_S, KINDS

UNSEEN_BEND_M = 0.02


class Line(NamedTuple):
    style: Literal["released", "horizon", "intent"]
    floor: str
    points: tuple[Point, ...]
    ends_at_goal: bool = False


def assets_json(snapshot: Snapshot, heard_since_s: float = -math.inf) -> dict[str, Any]:
    naming = snapshot.assets.naming
    return {
        "assets": [
            each._asdict()
            | {
                "id": naming.public_id(each.id),
                "name": naming.label(each.id),
                "group": naming.group_of(each.id),
            }
            for each in snapshot.assets.each(heard_since_s)
        ]
    }


def scans_json(snapshot: Snapshot, scans: Sequence[ScanMessage]) -> dict[str, Any]:
    """Take the snapshot after the twin has received the scans, which may tell of new people."""
    public_id = snapshot.assets.naming.public_id
    return {"scans": [each.model_dump(exclude_none=True) | {"tag": public_id(each.tag)} for each in scans]}


def roster(snapshot: Snapshot) -> dict[str, Any]:
    """What changes seldom, and so is sent to a viewer only when it has changed."""
    ids, naming = snapshot.assets.ids, snapshot.assets.naming
    return {
        "ids": list(map(naming.public_id, ids)),
        "names": list(map(naming.label, ids)),
        "groups": list(map(naming.group_of, ids)),
        "kinds": KINDS,
        "floors": [str(level.floor) for level in snapshot.assets.levels],
        "places": [level.place for level in snapshot.assets.levels],
        "paths": [{"floor": str(path.floor), "points": path.points} for path in snapshot.paths],
        "stations": [
            {"name": each.name, "kind": each.kind, "floor": str(each.floor), "position": each.position}
            for each in snapshot.floors.stations
        ],
        "zones": [
            {
                "name": each.name,
                "kind": each.kind,
                "floor": str(each.floor),
                "outline": each.outline,
                "middle": each.area.representative_point().coords[0],
            }
            for each in snapshot.floors.zones
        ],
        "freshS": FRESH_S,
    }


def roster_key(snapshot: Snapshot) -> object:
    assets, floors = snapshot.assets, snapshot.floors
    return assets.ids, assets.naming, assets.levels, snapshot.paths, floors.stations, floors.zones


def machine_roster(machines: Sequence[Machine]) -> dict[str, Any]:
    return {
        "machines": [
            {"name": each.name, "floor": str(each.floor), "position": each.position}
            for each in machines
            if each.position
        ],
        "looks": [{"state": state, "word": LOOKS[state].word, "icon": LOOKS[state].icon} for state in STATES],
    }


def machine_states(machines: Sequence[Machine], states: Mapping[str, State]) -> dict[str, Any]:
    """For each machine of the roster, an index into its looks."""
    return {"states": [STATES.index(states.get(each.name, "unknown")) for each in machines if each.position]}


def pulse(snapshot: Snapshot, other_revisions: int) -> dict[str, Any]:
    """What every page's frames carry."""
    fleet = snapshot.fleet
    return {"held": fleet.held, "revision": fleet.revision + snapshot.site_revision + other_revisions}


def frame(snapshot: Snapshot) -> dict[str, Any]:
    rows, fleet = snapshot.assets.rows, snapshot.fleet
    origin = origin_near(rows["x"], rows["y"])
    columns = [
        rows["x"] - origin[0],
        rows["y"] - origin[1],
        rows["radius_m"],
        rows["heading_rad"],
        snapshot.now_s - rows["heard_s"],
        rows["level"],
        rows["kind"],
    ]
    return {
        "origin": origin,
        "columns": packed(columns),
        **_packed_lines(list(_lines(fleet)), origin),
    }


def _lines(fleet: Fleet) -> Iterator[Line]:
    for name, robot in fleet.robots.items():
        if order := fleet.orders.get(name):
            way, floor = order.way_ahead(robot.report), str(order.floor)
            horizon_from = len(way) - 1 - (len(order.points) - order.released)
            has_horizon = order.released < len(order.points)
            yield Line("released", floor, way[: horizon_from + 1], ends_at_goal=not has_horizon)
            yield Line("horizon", floor, way[horizon_from:], ends_at_goal=True)
        if robot.connected:
            yield Line("intent", str(robot.report.floor), robot.report.intent)


def _packed_lines(lines: list[Line], origin: list[int]) -> dict[str, Any]:
    """All corners in one run, without the many points that an order has along a straight stretch."""
    lines = [line for line in lines if len(line.points) > 1]
    if not lines:
        return {"lines": [], "corners": ""}
    xy = np.fromiter(chain.from_iterable(chain.from_iterable(line.points for line in lines)), float)
    owners = np.repeat(np.arange(len(lines)), [len(line.points) for line in lines])
    whole = shapely.linestrings(xy.reshape(-1, 2) - origin, indices=owners)
    plain = shapely.simplify(whole, UNSEEN_BEND_M, preserve_topology=False)
    counts = zip(lines, shapely.get_num_coordinates(plain).tolist(), strict=True)
    return {
        "lines": [(line.style, line.floor, count, line.ends_at_goal) for line, count in counts],
        "corners": packed(shapely.get_coordinates(plain)),
    }
