"""Walls, doorways and obstacles: the edits that change the plan itself, and what forbids one."""

from collections.abc import Callable, Sequence

import shapely

from twin.editing.edits import Edit, Edits, body_of, edited, load_edits
from twin.editing.picking import doorway_at, wall_at
from twin.editing.things import WORDS, Change, Kind, Thing
from twin.errors import InputError
from twin.fleet.routes import ROBOT_RADIUS_M
from twin.levels import LevelName
from twin.messages import Point
from twin.plan.model import Plan, Role
from twin.plan.shapes import single_parts
from twin.site.floors import FloorPlan
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.database import Database
from twin.store.restorable import RestorableRecords

MAX_EDITS = 2_000
FARTHEST_M = 200.0
"""From the drawing. A slip of the keyboard must not make the plan miles wide."""
SMALLEST_OBSTACLE_M2 = 0.01
DOORWAY_REACH_M = 0.5
DEMO_KEEPS_WALLS = (
    "The demo's simulated robots would still meet that wall, so it stays. "
    "Walls that you draw can be cut, moved and removed."
)


class Structure:
    def __init__(
        self, database: Database, snapshot: Callable[[], Snapshot], load_plans: Callable[[], None]
    ) -> None:
        self._database, self._snapshot, self._load_plans = database, snapshot, load_plans
        self._records = RestorableRecords(database, schema.edits, Edit)

    def on(self, floor: LevelName) -> Edits:
        edits = load_edits(self._database).get(None if self._shares_plan(floor) else floor, ())
        return tuple(each.but(floor=floor) for each in edits)

    def drawing_wall_at(self, floor: LevelName, point: Point, within_m: float) -> Thing:
        return wall_at(self._drawing_with(floor, Kind.GAP), point, within_m).but(floor=floor)

    def fitted(self, doorway: Thing) -> Thing:
        return doorway_at(self._drawing_with(doorway.floor, Kind.GAP, Kind.WALL), doorway, DOORWAY_REACH_M)

    def check(self, changes: Sequence[Change]) -> None:
        floor = changes[0].thing.floor
        floor_plan, gone = self._floor_plan(floor), {each.was.id for each in changes if each.was}
        new = [each.now for each in changes if each.now]
        if len(new) > len(gone) and len(self._records.latest()) >= MAX_EDITS:
            raise InputError(f"A site holds at most {MAX_EDITS:,} drawn walls, doorways and obstacles.")
        reshaped = [each.now for each in changes if each.now and _reshapes(each)]
        for thing in reshaped:
            _check_body(thing, floor_plan.drawn)
            if thing.kind in (Kind.DOORWAY, Kind.GAP):
                self._check_cut(thing)
        after = edited(floor_plan.drawn, (*(each for each in self.on(floor) if each.id not in gone), *new))
        self._check_room(
            floor_plan, after, [thing for each in changes for thing in (each.was, each.now) if thing]
        )

    def store(self, changes: Sequence[Change], along: Callable[[], None] = lambda: None) -> list[Change]:
        """All or nothing, with what `along` writes. Returns once routes follow, with new things' ids."""
        with self._database.write():
            made = [self._store(change) for change in changes]
            along()
        if any(map(_reshapes, changes)):
            self._load_plans()
        return made

    def _store(self, change: Change) -> Change:
        was, now = change.was, change.now
        if now is None:
            self._records.remove(change.thing.id)
        elif was:
            self._records.save(self._records.get(was.id).changed(thing=now))
        else:
            edit = Edit(id=now.id, thing=now, every_floor=self._shares_plan(now.floor))
            now = now.but(id=(self._records.restore if now.id else self._records.add)(edit).id)
        return Change(was=was, now=now)

    def _check_cut(self, cut: Thing) -> None:
        body = body_of(cut)
        if self._database.setting("simulated") and _meets_wall(body, self._floor_plan(cut.floor).drawn):
            raise InputError(DEMO_KEEPS_WALLS)
        if cut.id:  # it is being moved or brought back, perhaps ahead of its wall
            return
        standing = self._drawing_with(cut.floor, Kind.GAP, *[Kind.WALL] * (cut.kind == Kind.DOORWAY))
        if not _meets_wall(shapely.LineString(cut.points).centroid.buffer(cut.thickness_m), standing):
            raise InputError("There is no wall there, or no longer.")

    def _check_room(self, floor_plan: FloorPlan, after: Plan, touched: Sequence[Thing]) -> None:
        now = self._snapshot()
        bodies = shapely.union_all([body_of(each) for each in touched])
        standing = [(each.name, each.floor, each.position, "Move it first") for each in now.floors.stations]
        standing += [
            (name, robot.report.floor, robot.report.position, "Send it away first")
            for name, robot in now.fleet.robots.items()
            if robot.connected and robot.report.position
        ]
        for name, floor, position, advice in standing:
            spot = shapely.Point(position)
            is_near = now.floors.at(floor) is floor_plan and bodies.dwithin(spot, ROBOT_RADIUS_M)
            if is_near and _room_m(after, spot) < _room_m(floor_plan.plan, spot) - 1e-6:
                raise InputError(
                    f"That would bury {name}: a robot needs {ROBOT_RADIUS_M:g} m around it. {advice}."
                )

    def _drawing_with(self, floor: LevelName, *kinds: Kind) -> Plan:
        edits = tuple(each for each in self.on(floor) if each.kind in kinds)
        return edited(self._floor_plan(floor).drawn, edits)

    def _floor_plan(self, floor: LevelName) -> FloorPlan:
        if floor_plan := self._snapshot().floors.at(floor):
            return floor_plan
        raise InputError("This floor has no plan. Start an empty one, or upload a drawing on the Plan page.")

    def _shares_plan(self, floor: LevelName) -> bool:
        return floor not in self._snapshot().floors.plans


def _reshapes(change: Change) -> bool:
    return not (change.was and change.now and change.was.but(name=change.now.name) == change.now)


def _check_body(thing: Thing, drawn: Plan) -> None:
    word, corners = WORDS[thing.kind].lower(), shapely.points(thing.points + thing.outline)
    if not shapely.dwithin(shapely.box(*drawn.bounds), corners, FARTHEST_M).all():
        raise InputError(f"The {word} reaches more than {FARTHEST_M:g} m from the plan. Are those metres?")
    if thing.kind == Kind.OBSTACLE and body_of(thing).convex_hull.area < SMALLEST_OBSTACLE_M2:
        raise InputError("The outline's corners enclose no area.")
    if not body_of(thing).is_valid:
        raise InputError("The outline crosses itself. Give its corners in order.")


def _meets_wall(area: shapely.Geometry, plan: Plan) -> bool:
    return bool(shapely.intersects(area, single_parts(plan.shapes(Role.WALL))).any())


def _room_m(plan: Plan, spot: shapely.Point) -> float:
    return float(shapely.distance(single_parts(plan.obstacles), spot).min(initial=ROBOT_RADIUS_M))
