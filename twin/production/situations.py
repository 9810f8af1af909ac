"""Takes the situation from the live shop, and starts jobs on it."""

import io
from collections.abc import Callable
from typing import Any

from twin.errors import InputError
from twin.jobs.jobs import Job, Jobs
from twin.production.live.machines import LiveMachines
from twin.production.situation import Situation
from twin.production.what_if.wear import ComingFailure, WornStanding
from twin.snapshot import Snapshot
from twin.store.database import Database
from twin.store.files import add_file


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
        contents = situation._replace(standing=standing).as_files()
        file_ids = tuple(add_file(self._database, "situation", io.BytesIO(each)) for each in contents)
        return self._jobs.submit(Job(kind=kind, name=name, file_ids=file_ids, options=options))
