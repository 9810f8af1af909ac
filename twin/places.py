"""Adding and removing stations and zones."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

import shapely

from twin.errors import InputError
from twin.fleet.routes import ROBOT_RADIUS_M, RouteError
from twin.fleet.state import RobotStatus
from twin.floors import Floors
from twin.messages import parse_point
from twin.plan.places import Station, StationKind, Zone, ZoneKind
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records

MAX_STATIONS, MAX_ZONES = 1_000, 200
SMALLEST_ZONE_M2 = 0.01
BERTHS_APART_M = 1.0
"""Robots stay on chargers and parking places, and must not block each other there."""


class Places:
    """`editing` is held by whoever changes the floors."""

    def __init__(
        self,
        database: Database,
        floors: Callable[[], Floors],
        robots: Callable[[], Mapping[str, RobotStatus]],
        show: Callable[[Floors], None],
        editing: AbstractContextManager[object],
    ) -> None:
        self._stations = Records(database, schema.stations, Station)
        self._zones = Records(database, schema.zones, Zone)
        self._floors, self._robots, self._show, self._editing = floors, robots, show, editing

    def add_station(self, station: Station) -> Station:
        with self._editing:
            floors = self._floors()
            _check_station(station, floors)
            station = self._stations.add(station)
            self._show(floors.marked((*floors.stations, station), floors.zones))
            return station

    def remove_station(self, station_id: int) -> Station:
        """Missions that were sent there still go to the place."""
        with self._editing:
            station, floors = self._stations.get(station_id), self._floors()
            self._stations.remove(station_id)
            self._show(
                floors.marked((each for each in floors.stations if each.id != station_id), floors.zones)
            )
            return station

    def add_zone(self, zone: Zone) -> Zone:
        with self._editing:
            floors = self._floors()
            _check_zone(zone, floors, self._robots())
            zone = self._zones.add(zone)
            self._show(floors.marked(floors.stations, (*floors.zones, zone)))
            return zone

    def remove_zone(self, zone_id: int) -> Zone:
        with self._editing:
            zone, floors = self._zones.get(zone_id), self._floors()
            self._zones.remove(zone_id)
            self._show(floors.marked(floors.stations, (each for each in floors.zones if each.id != zone_id)))
            return zone


def _check_station(station: Station, floors: Floors) -> None:
    if len(floors.stations) >= MAX_STATIONS:
        raise InputError(f"A site has at most {MAX_STATIONS:,} stations.")
    if _reads_as_point(station.name):
        raise InputError(f"“{station.name}” would be taken for a point. Give the station another name.")
    for other in floors.stations:
        if other.name.casefold() == station.name.casefold():
            raise InputError(f"There is a station called “{other.name}” already.")
        berths = StationKind.STOP not in (station.kind, other.kind) and other.floor == station.floor
        if berths and math.dist(other.position, station.position) < BERTHS_APART_M:
            raise InputError(
                f"{other.name} is too near. Keep chargers and parking places {BERTHS_APART_M:g} m apart."
            )
    try:
        floors.routes_on(station.floor).check_goal(station.position)
    except RouteError as refusal:
        raise InputError(str(refusal).replace("The goal", "The station")) from None


def _reads_as_point(text: str) -> bool:
    try:
        parse_point(text)
    except InputError:
        return False
    return True


def _check_zone(zone: Zone, floors: Floors, robots: Mapping[str, RobotStatus]) -> None:
    if len(floors.zones) >= MAX_ZONES:
        raise InputError(f"A site has at most {MAX_ZONES} zones.")
    if zone.area.convex_hull.area < SMALLEST_ZONE_M2:
        raise InputError("The zone's corners enclose no area.")
    if not zone.area.is_valid:
        raise InputError("The zone's outline crosses itself. Give its corners in order.")
    if not zone.area.intersects(floors.routes_on(zone.floor).plan.footprint):
        raise InputError("The zone is outside the building.")
    if zone.kind != ZoneKind.KEEP_OUT:
        return
    for station in floors.stations:
        if station.floor == zone.floor and zone.area.dwithin(shapely.Point(station.position), ROBOT_RADIUS_M):
            raise InputError(f"The zone would cover the station {station.name}. Remove that first.")
    for name, robot in robots.items():
        here = robot.connected and robot.report.floor == zone.floor and robot.report.position
        if here and zone.area.intersects(shapely.Point(here)):
            raise InputError(f"{name} is inside the zone, and could not leave it. Send it out first.")
