"""The Roads page's compact view of the traffic. `assets/roads/state.js` reads it."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import orjson

from app.frames.packing import origin_near, packed
from twin.traffic.state import LIGHT_COLOURS, VEHICLE_KINDS, Fixture, Point, RoadMap, Traffic

SLOW_PERCENT, JAMMED_PERCENT = 40, 75
"""Of a lane, filled with slow traffic."""


@lru_cache(maxsize=1)
def state(traffic: Traffic) -> dict[str, Any]:
    rows = traffic.vehicles
    x, y = origin = origin_near(rows["x"], rows["y"])
    columns = [rows["x"] - x, rows["y"] - y, rows["heading_rad"], rows["length_m"], rows["kind"]]
    congested = np.flatnonzero(traffic.congestion >= SLOW_PERCENT)
    jammed = traffic.congestion[congested] >= JAMMED_PERCENT
    return {
        "status": traffic.status,
        "timeS": traffic.time_s,
        "speed": traffic.speed,
        "origin": origin,
        "serials": packed(rows["serial"], "<u4"),
        "columns": packed(columns),
        "lights": packed(traffic.lights, "u1"),
        "sensors": packed(traffic.sensors, "u1"),
        "slow": packed(congested[~jammed], "<u4"),
        "jammed": packed(congested[jammed], "<u4"),
        "measures": [each._asdict() for each in traffic.measures],
    }


@lru_cache(maxsize=1)
def layout(road_map: RoadMap) -> dict[str, Any]:
    """What does not move, sent to a viewer only when its `key` has changed: not at a restart."""
    lanes, areas = road_map.lanes, road_map.areas
    shapes: list[Sequence[Point]] = [
        *(lane.shape for lane in lanes),
        *road_map.junctions,
        *(area.outline for area in areas),
    ]
    xy = np.fromiter(chain.from_iterable(chain.from_iterable(shapes)), float).reshape(-1, 2)
    origin = origin_near(xy[:, 0], xy[:, 1])
    content = {
        "origin": origin,
        "corners": packed(xy - origin),
        "counts": packed([len(shape) for shape in shapes], "<u4"),
        "lanes": [
            (lane.id, lane.road, "" if lane.name == lane.road else lane.name, lane.width_m, lane.use)
            for lane in lanes
        ],
        "junctions": len(road_map.junctions),
        "areas": [(area.label, area.kind) for area in areas],
        "lights": _fixtures(road_map.lights),
        "sensors": _fixtures(road_map.sensors),
        "kinds": VEHICLE_KINDS,
        "colours": LIGHT_COLOURS,
    }
    return content | {"key": hashlib.sha256(orjson.dumps(content)).hexdigest()}


def _fixtures(fixtures: Sequence[Fixture]) -> list[tuple[str, float, float, float]]:
    return [(each.lane, round(each.x, 2), round(each.y, 2), round(each.heading_rad, 3)) for each in fixtures]
