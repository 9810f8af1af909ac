"""The site's plans: one for each floor, and perhaps one for all the floors that have none."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.levels import LevelName
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.radio.workbench.planning import Planner
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_path, drop_unused_files
from twin.store.records import Record, Records

EARLIER_PLANS_KEPT = 10


class StoredPlan(Record):
    file_ids: tuple[int]
    options: PlanOptions
    floor: LevelName | None = None


@dataclass(frozen=True)
class FloorPlan:
    stored: StoredPlan
    plan: Plan

    @cached_property
    def routes(self) -> RouteMap:
        return RouteMap(self.plan)

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.plan)


@dataclass(frozen=True)
class Floors:
    plans: Mapping[LevelName | None, FloorPlan]

    def at(self, floor: LevelName | None) -> FloorPlan | None:
        return self.plans.get(floor) or self.plans.get(None)

    def plan_of(self, floor: LevelName) -> Plan | None:
        floor_plan = self.at(floor)
        return floor_plan.plan if floor_plan else None

    def routes_on(self, floor: LevelName) -> RouteMap:
        if floor_plan := self.at(floor):
            return floor_plan.routes
        raise InputError("This floor has no plan to route on. Add one on the Plan page.")

    def prepare_routes(self) -> None:
        """Build and compile now what the first click would otherwise wait for."""
        for floor_plan in self.plans.values():
            with suppress(InputError):  # a plan may have no room for a robot
                start, goal = floor_plan.routes.random_points(np.random.default_rng(0), 2).tolist()
                floor_plan.routes.route(tuple(start), tuple(goal))


def load_floors(database: Database) -> Floors:
    records = Records(database, schema.plans, StoredPlan)
    plans: dict[LevelName | None, FloorPlan] = {}
    for stored in records.latest():
        if stored.floor not in plans:
            plans[stored.floor] = FloorPlan(stored, plan_from_bytes(records.content(stored.id)))
    return Floors(plans)


def store_plan(database: Database, stored: StoredPlan, content: bytes) -> None:
    """Lay a plan, as `plan_to_bytes` gives it, over its floor's earlier ones."""
    records = Records(database, schema.plans, StoredPlan)
    with database.write():
        earlier = [old for old in records.latest() if old.floor == stored.floor]
        records.add(stored, content)
        for old in earlier[EARLIER_PLANS_KEPT:]:
            remove_plan(database, old)


def remove_plan(database: Database, stored: StoredPlan) -> None:
    with database.write():
        Records(database, schema.plans, StoredPlan).remove(stored.id)
        drop_unused_files(database, stored.file_ids)


def add_plan_file(
    database: Database, path: Path, plan: Plan, options: PlanOptions, floor: LevelName | None = None
) -> None:
    """Store a plan together with the file that it was read from."""
    stored = StoredPlan(file_ids=(add_path(database, path),), options=options, floor=floor)
    store_plan(database, stored, plan_to_bytes(plan))
