"""Edits of the plan and of what stands on it. Each goes to the part of the twin that keeps that thing."""

import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twin.access.acting import did
from twin.editing import marks
from twin.editing.blank import BlankFloor, store_blank
from twin.editing.concerns import cut_off, left_behind
from twin.editing.footprints import Footprints
from twin.editing.machines import Machines
from twin.editing.structure import Structure
from twin.editing.things import STATIONS, STRUCTURE, WORDS, ZONES, Change, Kind, Thing, unused_name
from twin.errors import InputError, NotFound
from twin.levels import LevelName
from twin.messages import Point
from twin.production.tables.shelf import ShopTables
from twin.radio.retraining import Retraining
from twin.radio.siting import Siting
from twin.site.places import Places
from twin.snapshot import Snapshot
from twin.store.database import Database

STEPS_KEPT = 500
ALIKE = (STATIONS, ZONES, (Kind.DRAWING_WALL, Kind.WALL))
"""A thing can become another kind only within these."""


@dataclass(frozen=True)
class Step:
    """One edit as it was made. Undoing it is a step too, and undoing that one redoes it."""

    id: str
    words: str
    changes: tuple[Change, ...]


class Editor:
    def __init__(
        self,
        database: Database,
        snapshot: Callable[[], Snapshot],
        places: Places,
        siting: Siting,
        tables: ShopTables,
        training: Retraining,
        load_plans: Callable[[], None],
    ) -> None:
        self._database, self._snapshot, self._load_plans = database, snapshot, load_plans
        self._places, self._siting, self._tables, self._training = places, siting, tables, training
        self._structure = Structure(database, snapshot, load_plans)
        self._footprints = Footprints(database, tables, self._structure)
        self._machines = Machines(tables, self._structure, self._footprints, snapshot)
        self._lock = threading.Lock()
        self._steps: dict[str, Step] = {}
        self._edits_made = 0

    @property
    def revision(self) -> int:
        return self._edits_made + self._siting.revision

    def things_on(self, floor: LevelName) -> list[Thing]:
        floors = self._snapshot().floors
        marked = marks.things_of([*floors.zones, *floors.stations, *self._siting.points()])
        built = self._machines.among(floor, self._structure.on(floor))
        return [*built, *(each for each in marked if each.floor == floor)]

    def drawing_wall_at(self, floor: LevelName, point: Point, within_m: float) -> Thing:
        return self._structure.drawing_wall_at(floor, point, within_m)

    def concerns(self, floor: LevelName) -> list[str]:
        now = self._snapshot()
        return cut_off(now, floor) + left_behind(now, floor)

    @property
    def prediction_is_stale(self) -> bool:
        return self._training.prediction_is_stale

    def start_floor(self, blank: BlankFloor) -> None:
        with self._lock:
            if blank.floor in self._snapshot().floors.plans:
                raise InputError(f"Floor {blank.floor} has a plan already. Remove it on the Plan page first.")
            if self._database.setting("simulated") and blank.floor == 0:
                raise InputError("The demo's simulated robots drive on floor 0. Choose another floor.")
            store_blank(self._database, blank)
            self._load_plans()
        did(f"started an empty plan on floor {blank.floor}")

    def follow_tables(self) -> None:
        with self._lock:
            self._edits_made += self._footprints.follow()

    def apply(self, change: Change) -> Step:
        with self._lock:
            was, now = change.was, change.now
            if was and now:
                _check_alike(was, now)
            if now and now.kind == Kind.MACHINE and not was:
                was = self._unplaced(now)
            if was and was.kind == Kind.DRAWING_WALL:
                was.check_shape()
                changes = [Change(now=was.but(kind=Kind.GAP, id=0, name=""))]
                changes += [Change(now=self._completed(now.but(kind=Kind.WALL, id=0)))] if now else []
                return self._make(changes, change.words)
            change = Change(was=was, now=self._completed(now.but(id=was.id if was else 0)) if now else None)
            return self._make([change], change.words)

    def undo(self, step_id: str) -> Step:
        """Refused if what the step left has been changed since."""
        with self._lock:
            if (step := self._steps.get(step_id)) is None:
                raise NotFound("That edit can no longer be undone: it has been, or it is too long ago.")
            changes = [change.reversed() for change in reversed(step.changes)]
            undid = step.words.removeprefix("undid: ")
            made = self._make(changes, f"undid: {undid}" if undid == step.words else undid, undoing=True)
            self._steps.pop(step_id, None)
            return made

    def _unplaced(self, machine: Thing) -> Thing | None:
        bare = Thing(kind=Kind.MACHINE, name=machine.name, floor=machine.floor)
        return bare if bare in self.things_on(machine.floor) else None

    def _completed(self, thing: Thing) -> Thing:
        if thing.kind == Kind.DRAWING_WALL:
            raise InputError("A wall of the drawing can be moved or removed. A new one has the kind “wall”.")
        if thing.kind == Kind.DOORWAY and thing.points and (len(thing.points) == 1 or not thing.id):
            thing = self._structure.fitted(thing)
        if thing.kind == Kind.MACHINE and thing.outline and not thing.points:
            thing = self._machines.with_front(thing)
        thing.check_shape()
        if thing.name or thing.kind == Kind.GAP:
            return thing
        if thing.kind == Kind.ACCESS_POINT:
            raise InputError("Give the access point the name that scans report it by.")
        floors = self._snapshot().floors
        named = [*marks.things_of([*floors.stations, *floors.zones]), *self._structure.on(thing.floor)]
        names = [*self._tables.shop.machine_named, *(each.name for each in named)]
        return thing.but(name=unused_name(thing.kind, names))

    def _make(self, changes: Sequence[Change], words: str, undoing: bool = False) -> Step:
        thing = changes[0].thing
        self._edits_made += self._footprints.follow()
        present = self._structure.on(thing.floor) if thing.kind in STRUCTURE else self.things_on(thing.floor)
        for change in changes:
            if change.was and change.was not in present:
                raise InputError(
                    f"Someone has changed or removed {change.was.title} meanwhile, so that stays."
                )
        if thing.kind in STRUCTURE:
            self._structure.check(changes)
            changes = self._structure.store(changes)
            did(f"{words} on floor {thing.floor}")
        else:
            changes = [Change(was=change.was, now=self._hand_over(change, undoing)) for change in changes]
        step = Step(secrets.token_hex(8), words, tuple(changes))  # a count would begin again at a restart
        self._steps = dict(list(self._steps.items())[1 - STEPS_KEPT :]) | {step.id: step}
        self._edits_made += 1
        return step

    def _hand_over(self, change: Change, undoing: bool) -> Thing | None:
        """Returns the thing as its keeper now has it."""
        if change.thing.kind in STATIONS:
            return marks.change_station(self._places, change)
        if change.thing.kind in ZONES:
            return marks.change_zone(self._places, change)
        if change.thing.kind == Kind.ACCESS_POINT:
            return marks.change_access_point(self._siting, change)
        self._machines.change(change, undoing)
        did(f"{change.words} on floor {change.thing.floor}")
        machines = (each for each in self.things_on(change.thing.floor) if each.kind == Kind.MACHINE)
        return next((each for each in machines if change.now and each.name == change.now.name), None)


def _check_alike(was: Thing, now: Thing) -> None:
    if was.floor != now.floor:
        raise InputError("A thing stays on its floor. Remove it here, and add it there.")
    if was.kind != now.kind and not any(was.kind in kinds and now.kind in kinds for kinds in ALIKE):
        raise InputError(f"The {WORDS[was.kind].lower()} cannot become a thing of the kind “{now.kind}”.")
