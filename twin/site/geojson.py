"""The plan and what is placed on it as GeoJSON.

RFC 7946 wants longitude and latitude, and allows other coordinates only by prior arrangement (section 4).
These are the site's own metres, and the collection says so. Rings are wound as section 3.1.6 asks.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import shapely
from shapely.geometry.base import BaseGeometry

from twin.errors import NotFound
from twin.levels import LevelName
from twin.plan.model import Plan
from twin.plan.places import ZoneKind
from twin.plan.shapes import single_parts
from twin.production.shop import Machine
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.floors import Floors

Feature = dict[str, Any]

COORDINATES = "Local metres, with x to the right and y up. They are not longitude and latitude."
DECIMALS = 4
MULTIPLES = {1: shapely.MultiLineString, 2: shapely.MultiPolygon}


def plan_geojson(
    floors: Floors, machines: Iterable[Machine], points: Iterable[AccessPoint], floor: LevelName | None = None
) -> dict[str, Any]:
    """Of every floor, or of one. A plan that serves every floor has the floor null."""
    placed = [
        each for each in _placed(floors, machines, points) if floor in (None, each["properties"]["floor"])
    ]
    plans = floors.plans if floor is None else {floor: floors.at(floor)}
    drawn = [each for name, own in plans.items() if own for each in _drawn(own.plan, name)]
    if floor is not None and not drawn and not placed:
        raise NotFound(f"There is nothing on floor {floor}.")
    return {"type": "FeatureCollection", "coordinate_system": COORDINATES, "features": drawn + placed}


def _drawn(plan: Plan, floor: LevelName | None) -> Iterator[Feature]:
    yield _feature(plan.footprint, "footprint", plan.name, floor)
    for layer in plan.layers:
        parts = single_parts(layer.shapes)
        for dimensions, multiple in MULTIPLES.items():  # few programs can draw a collection of both
            if alike := list(parts[shapely.get_dimensions(parts) == dimensions]):
                yield _feature(multiple(alike), "layer", layer.name, floor, role=layer.role)


def _placed(floors: Floors, machines: Iterable[Machine], points: Iterable[AccessPoint]) -> Iterator[Feature]:
    for zone in floors.zones:
        limit = {"speed_m_s": zone.speed_m_s} if zone.kind == ZoneKind.SLOW else {}
        yield _feature(zone.area, "zone", zone.name, zone.floor, kind=zone.kind, **limit)
    for station in floors.stations:
        yield _feature(
            shapely.Point(station.position), "station", station.name, station.floor, kind=station.kind
        )
    for machine in machines:
        if machine.position:
            yield _feature(shapely.Point(machine.position), "machine", machine.name, machine.floor)
    for point in points:
        yield _feature(shapely.Point(point.x, point.y), "access-point", point.name, point.floor)


def _feature(shape: BaseGeometry, what: str, name: str, floor: LevelName | None, **more: object) -> Feature:
    """Outer rings run anticlockwise, and holes clockwise."""
    wound = shapely.orient_polygons(shapely.transform(shape, lambda xy: xy.round(DECIMALS)))
    properties = {"feature": what, "name": name, "floor": floor, **more}
    return {"type": "Feature", "geometry": shapely.geometry.mapping(wound), "properties": properties}
