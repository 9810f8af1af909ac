"""Every way that a running site's plans change: an upload, other roles, or a removal."""

from collections.abc import Callable, Sequence
from typing import IO

from twin.floors import FloorPlan, StoredPlan, remove_plan, store_plan
from twin.jobs import Job, JobKind, Jobs
from twin.levels import LevelName
from twin.plan.model import Role
from twin.plan.options import PlanOptions
from twin.store.database import Database
from twin.store.files import add_file
from twin.uploads import read_drawing

KIND = "plan"


class Drawings:
    """`changed` is called whenever the stored plans have, so that the twin can load them."""

    def __init__(self, database: Database, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._database, self._jobs, self._changed = database, jobs, changed
        jobs.register(KIND, JobKind(read_drawing, self._store, changed))

    def upload(self, name: str, stream: IO[bytes], options: PlanOptions, floor: LevelName | None) -> Job:
        return self._read(name, (add_file(self._database, name, stream),), options, floor)

    def change_roles(self, floor_plan: FloorPlan, roles: Sequence[Role]) -> Job:
        """Read a plan's file again with these roles, one for each of its layers."""
        stored, layers = floor_plan.stored, floor_plan.plan.layers
        changes = {layer.name: role for layer, role in zip(layers, roles, strict=True) if role != layer.role}
        options = stored.options.model_copy(update={"roles": stored.options.roles | changes})
        return self._read(floor_plan.plan.name, stored.file_ids, options, stored.floor)

    def remove(self, floor_plan: FloorPlan) -> None:
        """The plan that it replaced, if any, comes back."""
        remove_plan(self._database, floor_plan.stored)
        self._changed()

    def _read(self, name: str, file_ids: tuple[int], options: PlanOptions, floor: LevelName | None) -> Job:
        job_options = {"plan": options.model_dump(mode="json"), "floor": floor}
        return self._jobs.submit(Job(kind=KIND, name=name, file_ids=file_ids, options=job_options))

    def _store(self, job: Job, content: bytes) -> str:
        stored = StoredPlan(
            file_ids=(job.file_ids[0],), options=job.options["plan"], floor=job.options["floor"]
        )
        store_plan(self._database, stored, content)
        return f"{job.name} is the plan now."
