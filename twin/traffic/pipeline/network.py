"""Reads what does not move through SUMO's own calls, so that it needs no files."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sumolib.geomhelper import polyLength, positionAtShapeOffset

from twin.traffic.pipeline.getters import ON_LANE, ON_LOOP, Ask
from twin.traffic.state import KMH_PER_M_S, Area, Fixture, Lane, RoadMap
from twin.traffic.sumo import Sumo

MAX_LANE_SENSORS = 200
MAX_AREAS = 5000
ROAD_CLASSES = frozenset({"passenger", "truck", "bus", "delivery", "taxi", "bicycle"})
RAIL_CLASSES = frozenset({"rail", "rail_urban", "rail_electric", "rail_fast", "tram", "subway"})
AREA_WORDS: dict[Literal["building", "water", "green", "yard"], set[str]] = {
    "building": {"building"},
    "water": {"water", "waterway", "basin", "reservoir"},
    "yard": {"yard", "parking", "industrial", "commercial", "railway", "port"},
    "green": {"green", "forest", "wood", "grass", "park", "meadow", "scrub", "garden", "farmland"},
}


@dataclass(frozen=True)
class Network:
    map: RoadMap
    lanes: dict[str, Lane]
    barred: dict[str, frozenset[str]]
    """By lane, the vehicle classes that may not use it."""
    signals: dict[str, list[tuple[int, int]]]
    """By signal, for each of its lights, the index in the map and the place in the signal's state."""
    sensing: Ask
    """Counts the vehicles on each of the map's sensors."""


def read_network(sumo: Sumo) -> Network:
    barred = {lane: frozenset(sumo.lane.getDisallowed(lane)) for lane in sumo.lane.getIDList()}
    lanes = {lane: _lane(sumo, lane, barred[lane]) for lane in barred}
    lights, signals = _lights(sumo, lanes)
    sensors, sensing = _sensors(sumo, lanes, {light.lane for light in lights})
    shapes = (sumo.junction.getShape(each) for each in sumo.junction.getIDList() if each[0] != ":")
    junctions = tuple(tuple(shape) for shape in shapes if len(shape) > 2)
    road_map = RoadMap(tuple(lanes.values()), junctions, lights, sensors, _areas(sumo))
    return Network(road_map, lanes, barred, signals, sensing)


def _lane(sumo: Sumo, lane: str, barred: frozenset[str]) -> Lane:
    edge = sumo.lane.getEdgeID(lane)
    road = "" if edge[0] == ":" else edge
    name = road and (sumo.edge.getStreetName(road) or road)
    shape, limit_kmh = tuple(sumo.lane.getShape(lane)), sumo.lane.getMaxSpeed(lane) * KMH_PER_M_S
    return Lane(lane, road, name, shape, sumo.lane.getWidth(lane), limit_kmh, _use(barred))


def _use(barred: frozenset[str]) -> Literal["road", "footway", "rail", "water"]:
    if ROAD_CLASSES - barred:
        return "road"
    if RAIL_CLASSES - barred:
        return "rail"
    if "ship" not in barred:
        return "water"
    return "road" if "pedestrian" in barred else "footway"


def _fixture(name: str, lane: Lane, share: float) -> Fixture:
    """At a share of the way along the lane. A lane's shape may be longer or shorter than the lane."""
    length_m = polyLength(lane.shape)
    at_m = share * length_m
    (x0, y0), (x, y), (x1, y1) = (
        positionAtShapeOffset(lane.shape, min(max(at_m + ahead_m, 0), length_m)) for ahead_m in (-1, 0, 1)
    )
    return Fixture(name, lane.id, x, y, math.atan2(y1 - y0, x1 - x0))


def _lights(
    sumo: Sumo, lanes: dict[str, Lane]
) -> tuple[tuple[Fixture, ...], dict[str, list[tuple[int, int]]]]:
    lights: list[Fixture] = []
    signals: dict[str, list[tuple[int, int]]] = {}
    for signal in sumo.trafficlight.getIDList():
        for place, links in enumerate(sumo.trafficlight.getControlledLinks(signal)):
            if links:
                before, after = lanes[links[0][0]], lanes[links[0][1]]
                # A crossing is entered from a walking area, which has no stop line.
                lane, share = (before, 1) if before.road else (after, 0)
                signals.setdefault(signal, []).append((len(lights), place))
                lights.append(_fixture(f"{signal}/{place}", lane, share))
    return tuple(lights), signals


def _sensors(
    sumo: Sumo, lanes: dict[str, Lane], signalled: Collection[str]
) -> tuple[tuple[Fixture, ...], Ask]:
    if loops := sumo.inductionloop.getIDList():
        sensors = []
        for loop in loops:
            lane = sumo.inductionloop.getLaneID(loop)
            share = sumo.inductionloop.getPosition(loop) / sumo.lane.getLength(lane)
            sensors.append(_fixture(loop, lanes[lane], share))
        return tuple(sensors), (ON_LOOP, loops)
    # Loops cannot be added to a SUMO that already runs, so whole lanes are watched instead.
    roads = [lane for lane in lanes.values() if lane.road and lane.use == "road"]
    roads.sort(key=lambda lane: -polyLength(lane.shape))
    watched = ([lane for lane in roads if lane.id in signalled] or roads)[:MAX_LANE_SENSORS]
    return tuple(_fixture(lane.id, lane, 0.5) for lane in watched), (ON_LANE, [lane.id for lane in watched])


def _areas(sumo: Sumo) -> tuple[Area, ...]:
    areas = []
    for polygon in sumo.polygon.getIDList():
        words = set(sumo.polygon.getType(polygon).split("."))
        kind = next((kind for kind, known in AREA_WORDS.items() if known & words), None)
        if kind and len(outline := tuple(sumo.polygon.getShape(polygon))) > 2:
            # A river's centre line is a polygon too, but neither filled nor closed.
            is_line = outline[0] != outline[-1] and not sumo.polygon.getFilled(polygon)
            areas += [] if is_line else [Area(sumo.polygon.getParameter(polygon, "name"), kind, outline)]
        if len(areas) == MAX_AREAS:
            break
    return tuple(sorted(areas, key=lambda area: area.kind == "building"))
