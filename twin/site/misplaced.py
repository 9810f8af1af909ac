"""What the operator has placed that a new drawing leaves in a wall or outside the building."""

from collections.abc import Iterator
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from twin.editing.edits import body_of
from twin.editing.things import STRUCTURE, WORDS
from twin.levels import LevelName
from twin.plan.model import Plan, Role
from twin.plan.shapes import single_parts
from twin.twin import Twin

IN_WALL_M = 0.05
MOUNTED_M = 0.5
"""An access point may hang on the outside of a wall, and a doorway be cut into one."""
OBSTACLE_WORDS = {Role.WALL: "in a wall", Role.EQUIPMENT: "in equipment"}


class Misplaced(NamedTuple):
    kind: str
    name: str
    floor: LevelName | None
    x: float
    y: float
    where: str


class _Thing(NamedTuple):
    kind: str
    name: str
    floor: LevelName | None
    shape: BaseGeometry
    blocked_by: tuple[Role, ...] = ()
    reach_m: float = 0.0


def misplaced(twin: Twin) -> list[Misplaced]:
    floors, found = twin.snapshot.floors, []
    trees: dict[tuple[LevelName | None, Role], shapely.STRtree] = {}

    def place_of(thing: _Thing, plan: Plan) -> str | None:
        if not shapely.dwithin(plan.footprint, thing.shape, thing.reach_m):
            return "outside the building"
        for role in thing.blocked_by:
            if (thing.floor, role) not in trees:
                trees[thing.floor, role] = shapely.STRtree(single_parts(plan.shapes(role)))
            if len(trees[thing.floor, role].query(thing.shape, "dwithin", distance=IN_WALL_M)):
                return OBSTACLE_WORDS[role]
        return None

    for thing in _things(twin):
        floor_plan = floors.at(thing.floor)
        if floor_plan and (where := place_of(thing, floor_plan.plan)):
            middle = thing.shape.centroid
            found.append(Misplaced(thing.kind, thing.name, thing.floor, middle.x, middle.y, where))
    return found


def _things(twin: Twin) -> Iterator[_Thing]:
    floors = twin.snapshot.floors
    for station in floors.stations:
        at = shapely.Point(station.position)
        yield _Thing("station", station.name, station.floor, at, (Role.WALL, Role.EQUIPMENT))
    for zone in floors.zones:
        yield _Thing("zone", zone.name, zone.floor, zone.area)
    for machine in twin.production.tables.shop.machines:
        if machine.position:
            yield _Thing(
                "machine", machine.name, machine.floor, shapely.Point(machine.position), (Role.WALL,)
            )
    for point in twin.siting.points():
        yield _Thing("access point", point.name, point.floor, shapely.Point(point.x, point.y), (), MOUNTED_M)
    for floor in {0 if each is None else each for each in floors.plans}:
        for edit in twin.editor.things_on(floor):
            if edit.kind in STRUCTURE:
                yield _Thing(WORDS[edit.kind].lower(), edit.title, floor, body_of(edit), (), MOUNTED_M)
