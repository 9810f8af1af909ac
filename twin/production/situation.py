"""What schedules, what-ifs and suggestions start from, and how it reaches a job's child."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.jobs import Job, Jobs
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.production.live.machines import LiveMachines
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.wear import ComingFailure, WornStanding
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.store.files import add_file


class Situation(NamedTuple):
    shop: Shop
    """With the stock that is on hand now."""
    standing: Standing
    routes: RouteMap | None
    """Of the machines' floor, if they share one and it has a plan."""


class Situations:
    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        machines: LiveMachines,
        snapshot: Callable[[], Snapshot],
        failures: Callable[[], dict[str, ComingFailure]],
    ) -> None:
        self._failures = failures
        self._database, self._jobs, self._machines, self._snapshot = database, jobs, machines, snapshot

    def now(self) -> Situation:
        shop, standing = self._machines.present()
        floors, placed_on = self._snapshot().floors, {each.floor for each in shop.machines if each.position}
        has_plan = len(placed_on) == 1 and floors.at(*placed_on)
        return Situation(shop, standing, floors.routes_on(*placed_on) if has_plan else None)

    def submit(self, kind: str, name: str, options: dict[str, Any], situation: Situation) -> Job:
        """The job's work gets the situation back from `read_situation`, with the failures now forecast."""
        if not situation.shop.orders:
            raise InputError("The shop has no orders. Add some on the Tables page.")
        standing = WornStanding.model_validate(dict(situation.standing, failures=self._failures()))
        contents = [part.model_dump_json().encode() for part in (situation.shop, standing)]
        if situation.routes:
            contents.append(plan_to_bytes(situation.routes.plan))
        file_ids = tuple(add_file(self._database, "situation", io.BytesIO(each)) for each in contents)
        return self._jobs.submit(Job(kind=kind, name=name, file_ids=file_ids, options=options))


def read_situation(paths: Sequence[Path]) -> Situation:
    shop, standing, *plan = (path.read_bytes() for path in paths)
    routes = RouteMap(plan_from_bytes(*plan)) if plan else None
    return Situation(Shop.model_validate_json(shop), WornStanding.model_validate_json(standing), routes)
