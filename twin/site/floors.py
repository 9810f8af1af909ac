"""The site's stations, zones and plans: one for each floor, and perhaps one for all floors that have none."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.editing.edits import Edits, edited, load_edits
from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.levels import LevelName
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.plan.model import KEEP_OUT_LAYER, Bounds, Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.plan.places import Station, StationKind, Zone, ZoneKind
from twin.plan.placing import check_near, joined
from twin.plan.shapes import polygons_of
from twin.plan.sheet import Sheet
from twin.radio.workbench.planning import Planner
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_path, drop_unused_files
from twin.store.records import Record, Records

EARLIER_PLANS_KEPT = 10
MOST_DRAWINGS = 100

Slot = tuple[LevelName | None, LevelName | None]
"""A floor, or None for every floor, and a building."""


class StoredPlan(Record):
    file_ids: tuple[int, ...]
    """The user's file, and perhaps the view of its whole sheet."""
    options: PlanOptions
    floor: LevelName | None = None
    building: LevelName | None = None
    name: str = ""
    """Given by the user, in place of the file's."""
    sheet: Sheet | None = None
    """None until the file has been read by a running site."""
    size: tuple[float, float] | None = None
    """Of the building, in a drawing's own units."""
    problem: str | None = None
    """Why this version gives no plan yet. The one before it stays in use."""

    @property
    def slot(self) -> Slot:
        return self.floor, self.building


@dataclass(frozen=True)
class FloorPlan:
    stored: StoredPlan
    """The newest of the drawings that it is put together from."""
    plan: Plan
    unedited: Plan | None = None

    @property
    def drawn(self) -> Plan:
        """The plan before the operator's edits."""
        return self.unedited or self.plan

    @cached_property
    def routes(self) -> RouteMap:
        return RouteMap(self.plan)

    def routes_around(self, keep_out: Sequence[Zone]) -> RouteMap:
        """Slow, unless the routes around the same outlines are in use."""
        key = tuple(zone.area.wkb for zone in keep_out)
        routes = self._fenced[key] = self._fenced.get(key) or RouteMap(_with_fences(self.plan, keep_out))
        return routes

    @cached_property
    def _fenced(self) -> WeakValueDictionary[object, RouteMap]:
        return WeakValueDictionary()

    def reach_in(self, footprint: BaseGeometry) -> BaseGeometry:
        return main_rooms(self.routes, footprint)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.plan)


@dataclass(frozen=True)
class Floors:
    plans: Mapping[LevelName | None, FloorPlan]
    stations: tuple[Station, ...] = ()
    zones: tuple[Zone, ...] = ()
    fenced: Mapping[LevelName, RouteMap] = field(default_factory=dict)
    """The routes of the floors that have keep-out zones."""

    def marked(self, stations: Iterable[Station], zones: Iterable[Zone]) -> "Floors":
        """The same plans with other stations and zones. Slow where keep-out zones have changed."""
        floors = Floors(self.plans, tuple(stations), tuple(zones))
        fenced = {}
        for floor in {zone.floor for zone in floors.zones}:
            keep_out, floor_plan = floors.zones_on(floor, ZoneKind.KEEP_OUT), self.at(floor)
            if keep_out and floor_plan:
                fenced[floor] = floor_plan.routes_around(keep_out)
        return replace(floors, fenced=fenced)

    def at(self, floor: LevelName | None) -> FloorPlan | None:
        return self.plans.get(floor) or self.plans.get(None)

    def plan_of(self, floor: LevelName) -> Plan | None:
        floor_plan = self.at(floor)
        return floor_plan.plan if floor_plan else None

    def routes_on(self, floor: LevelName) -> RouteMap:
        if floor_plan := self.at(floor):
            return self.fenced.get(floor) or floor_plan.routes
        raise InputError("This floor has no plan to route on. Add one on the Plan page.")

    def drives_like(self, other: "Floors", floor: LevelName) -> bool:
        """Whether an order that was made for `other` still holds."""
        return self.at(floor) is other.at(floor) and all(
            self.zones_on(floor, kind) == other.zones_on(floor, kind)
            for kind in ZoneKind
            if kind != ZoneKind.AREA
        )

    def station(self, name: str) -> Station:
        for station in self.stations:
            if station.name.casefold() == name.casefold():
                return station
        raise InputError(f"“{name}” is neither a station nor a point such as 12.5, 3.")

    def stations_on(self, floor: LevelName, kind: StationKind) -> list[Station]:
        return self._stations_by_kind.get((floor, kind), [])

    @cached_property
    def _stations_by_kind(self) -> dict[tuple[LevelName, StationKind], list[Station]]:
        by_kind: dict[tuple[LevelName, StationKind], list[Station]] = {}
        for station in self.stations:
            by_kind.setdefault((station.floor, station.kind), []).append(station)
        return by_kind

    def zones_on(self, floor: LevelName, kind: ZoneKind) -> list[Zone]:
        return [zone for zone in self.zones if zone.kind == kind and zone.floor == floor]

    def prepare_routes(self) -> None:
        """Build and compile now what the first click would otherwise wait for."""
        for floor_plan in self.plans.values():
            with suppress(InputError):  # a plan may have no room for a robot
                start, goal = floor_plan.routes.random_points(np.random.default_rng(0), 2).tolist()
                floor_plan.routes.route(tuple(start), tuple(goal))


def main_rooms(routes: RouteMap, footprint: BaseGeometry) -> BaseGeometry:
    """The largest connected area in which a robot can stand, of each building in the footprint."""
    rooms, buildings = polygons_of(routes.free_space), shapely.STRtree(polygons_of(footprint))
    rooms = rooms[np.argsort(-shapely.area(rooms))]
    room, building = buildings.query(shapely.point_on_surface(rooms), "within")
    return shapely.MultiPolygon(list(rooms[np.unique(room[np.unique(building, return_index=True)[1]])]))


def _with_fences(plan: Plan, zones: Iterable[Zone]) -> Plan:
    surroundings = shapely.box(*plan.bounds).buffer(1, join_style="mitre")  # a corner may lie far away
    areas = shapely.GeometryCollection(
        list(polygons_of(np.array([zone.area & surroundings for zone in zones])))
    )
    fences = Layer(KEEP_OUT_LAYER, Role.EQUIPMENT, areas, shapely.GeometryCollection())
    return replace(plan, layers=(*plan.layers, fences))


def load_floors(database: Database) -> Floors:
    """A building's drawing for every floor stands in on those floors for which it has none."""
    records, edits = Records(database, schema.plans, StoredPlan), load_edits(database)
    live = [stored for each in versions(database).values() if (stored := in_use(each))]
    plans: dict[LevelName | None, FloorPlan] = {}
    for floor in dict.fromkeys(stored.floor for stored in live):
        own = [stored for stored in live if stored.floor == floor]
        housed = {stored.building for stored in own}
        parts = own + [stored for stored in live if stored.floor is None and stored.building not in housed]
        contents = [records.content(stored.id) for stored in parts]
        plans[floor] = _floor_plan(database, own[0], contents, edits.get(floor, ()))
    stations = Records(database, schema.stations, Station).latest()
    return Floors(plans).marked(reversed(stations), reversed(Records(database, schema.zones, Zone).latest()))


_drawn_in_use = WeakValueDictionary[object, Plan]()
_floors_in_use = WeakValueDictionary[object, FloorPlan]()


def _floor_plan(database: Database, newest: StoredPlan, contents: list[bytes], edits: Edits) -> FloorPlan:
    """Each edit loads all floors again. An unchanged one keeps its routes, and its robots their orders."""
    drawings = database, *(hashlib.sha256(content).digest() for content in contents)
    drawn = _drawn_in_use.get(drawings) or joined([plan_from_bytes(content) for content in contents])
    key = drawings, newest.model_dump_json(), edits
    floor_plan = _floors_in_use.get(key) or FloorPlan(newest, edited(drawn, edits), drawn)
    _drawn_in_use[drawings], _floors_in_use[key] = drawn, floor_plan
    return floor_plan


def versions(database: Database) -> dict[Slot, list[StoredPlan]]:
    """Newest first."""
    by_slot: dict[Slot, list[StoredPlan]] = {}
    for stored in Records(database, schema.plans, StoredPlan).latest():
        by_slot.setdefault(stored.slot, []).append(stored)
    return by_slot


def in_use(newest_first: list[StoredPlan]) -> StoredPlan | None:
    return next((stored for stored in newest_first if not stored.problem), None)


def neighbour_bounds(database: Database, slot: Slot, but: Slot | None = None) -> Bounds | None:
    """Of the other buildings that share a floor with this one."""
    records, (floor, building) = Records(database, schema.plans, StoredPlan), slot
    footprints = [
        plan_from_bytes(records.content(stored.id)).footprint
        for each in versions(database).values()
        if (stored := in_use(each)) and stored.building != building and stored.slot != but
        if floor is None or stored.floor in (floor, None)
    ]
    return shapely.GeometryCollection(footprints).bounds if footprints else None


def store_plan(database: Database, stored: StoredPlan, content: bytes) -> None:
    """Lay a plan, as `plan_to_bytes` gives it, over the earlier ones of its floor and building."""
    with database.write():
        by_slot = versions(database)
        if stored.slot not in by_slot and len(by_slot) >= MOST_DRAWINGS:
            raise InputError(f"A site holds {MOST_DRAWINGS} drawings at most. Remove one first.")
        Records(database, schema.plans, StoredPlan).add(stored, content)
        earlier = by_slot.get(stored.slot, [])
        kept = [old for old in earlier if not old.problem][:EARLIER_PLANS_KEPT]
        for old in earlier:
            if old not in kept:
                remove_plan(database, old)


def remove_plan(database: Database, stored: StoredPlan) -> None:
    with database.write():
        Records(database, schema.plans, StoredPlan).remove(stored.id)
        drop_unused_files(database, stored.file_ids)


def add_plan_file(
    database: Database,
    path: Path,
    plan: Plan,
    options: PlanOptions,
    floor: LevelName | None = None,
    building: LevelName | None = None,
) -> None:
    """Store a plan together with the file that it was read from."""
    check_near(plan.bounds, neighbour_bounds(database, (floor, building)))
    stored = StoredPlan(file_ids=(add_path(database, path),), options=options, floor=floor, building=building)
    store_plan(database, stored, plan_to_bytes(plan))
