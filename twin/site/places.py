"""Adding, changing and removing stations and zones."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

import shapely

from twin.access.acting import did
from twin.errors import InputError
from twin.fleet.routes import ROBOT_RADIUS_M, RouteError
from twin.fleet.state import RobotStatus
from twin.messages import parse_point
from twin.plan.places import Station, StationKind, Zone, ZoneKind
from twin.site.floors import Floors
from twin.store import schema
from twin.store.database import Database
from twin.store.restorable import RestorableRecords

MAX_STATIONS, MAX_ZONES = 1_000, 200
SMALLEST_ZONE_M2 = 0.01
BERTHS_APART_M = 1.0
"""Robots stay on chargers and parking places, and must not block each other there."""

Place = TypeVar("Place", Station, Zone)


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
        self._stations = RestorableRecords(database, schema.stations, Station)
        self._zones = RestorableRecords(database, schema.zones, Zone)
        self._floors, self._robots, self._show, self._editing = floors, robots, show, editing

    def add_station(self, station: Station, keep_id: bool = False) -> Station:
        """`keep_id` brings a removed one back."""
        with self._editing:
            floors = self._floors()
            _check_station(station, floors.stations, floors)
            station = self._stations.restore(station) if keep_id else self._stations.add(station)
            self._show(floors.marked(_with(floors.stations, station), floors.zones))
        did(f"added the station {station.name}")
        return station

    def change_station(self, station: Station) -> Station:
        """Moves or renames the one with this id. Missions that were sent there go to where it was."""
        with self._editing:
            former, floors = self._stations.get(station.id), self._floors()
            _check_station(station, _without(floors.stations, station), floors)
            self._stations.save(station)
            self._show(floors.marked(_with(floors.stations, station), floors.zones))
        did(f"changed the station {_names(former, station)}")
        return station

    def remove_station(self, station_id: int) -> Station:
        """Missions that were sent there still go to the place."""
        with self._editing:
            station, floors = self._stations.get(station_id), self._floors()
            self._stations.remove(station_id)
            self._show(floors.marked(_without(floors.stations, station), floors.zones))
        did(f"removed the station {station.name}")
        return station

    def add_zone(self, zone: Zone, keep_id: bool = False) -> Zone:
        """`keep_id` brings a removed one back, and so its rules."""
        with self._editing:
            floors = self._floors()
            if len(floors.zones) >= MAX_ZONES:
                raise InputError(f"A site has at most {MAX_ZONES} zones.")
            _check_zone(zone, floors, self._robots())
            zone = self._zones.restore(zone) if keep_id else self._zones.add(zone)
            self._show(floors.marked(floors.stations, _with(floors.zones, zone)))
        did(f"added the zone {zone.name}")
        return zone

    def change_zone(self, zone: Zone) -> Zone:
        """Moves, reshapes or renames the one with this id."""
        with self._editing:
            former, floors = self._zones.get(zone.id), self._floors()
            _check_zone(zone, floors, self._robots())
            self._zones.save(zone)
            self._show(floors.marked(floors.stations, _with(floors.zones, zone)))
        did(f"changed the zone {_names(former, zone)}")
        return zone

    def remove_zone(self, zone_id: int) -> Zone:
        with self._editing:
            zone, floors = self._zones.get(zone_id), self._floors()
            self._zones.remove(zone_id)
            self._show(floors.marked(floors.stations, _without(floors.zones, zone)))
        did(f"removed the zone {zone.name}")
        return zone


def _without(places: Iterable[Place], place: Place) -> list[Place]:
    return [each for each in places if each.id != place.id]


def _with(places: Iterable[Place], place: Place) -> list[Place]:
    """In the order that they are loaded in."""
    by_id = {each.id: each for each in places} | {place.id: place}
    return [by_id[place_id] for place_id in sorted(by_id)]


def _names(former: Place, place: Place) -> str:
    return place.name if former.name == place.name else f"{former.name}, now {place.name}"


def _check_station(station: Station, others: Sequence[Station], floors: Floors) -> None:
    if len(others) >= MAX_STATIONS:
        raise InputError(f"A site has at most {MAX_STATIONS:,} stations.")
    if _reads_as_point(station.name):
        raise InputError(f"“{station.name}” would be taken for a point. Give the station another name.")
    for other in others:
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
