"""Every way that a running site's drawings change: an upload, other options, a new name, or a removal."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import sqlalchemy as sql

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.messages import Floor, Message, Name
from twin.plan.archive import plan_from_bytes
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.placing import check_near
from twin.plan.reading import Reading, Request, read_drawing
from twin.site.floors import Slot, StoredPlan, in_use, neighbour_bounds, remove_plan, store_plan, versions
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, file_content
from twin.store.records import Records

KIND = "plan"
LONGEST_READING_S = 900


class Title(Message):
    """What a drawing is called and what it shows. Only what is given changes."""

    name: Name | None = None
    floor: Floor | None = None
    building: Floor | None = None


@dataclass(frozen=True)
class Drawing:
    versions: list[StoredPlan]
    """Newest first."""
    file_name: str

    @property
    def stored(self) -> StoredPlan:
        return self.versions[0]

    @property
    def name(self) -> str:
        return self.stored.name or self.file_name


def slot_words(slot: Slot) -> str:
    floor, building = slot
    on_floor = "every floor" if floor is None else f"floor {floor}"
    return on_floor if building is None else f"building {building}, {on_floor}"


class Drawings:
    """`changed` is called whenever the stored plans have, so that the twin can load them."""

    def __init__(self, database: Database, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._database, self._jobs, self._changed = database, jobs, changed
        self._records = Records(database, schema.plans, StoredPlan)
        jobs.register(KIND, JobKind(read_drawing, self._store, changed, self._keep, most_s=LONGEST_READING_S))

    def all(self) -> list[Drawing]:
        """The one that changed last comes first."""
        with self._jobs.lock:
            by_slot, files = versions(self._database), schema.files.c
            used = [each[0].file_ids[0] for each in by_slot.values()]
            rows = self._database.read(sql.select(files.id, files.name).where(files.id.in_(used)))
        names = {row.id: row.name for row in rows}
        return [Drawing(each, names[each[0].file_ids[0]]) for each in by_slot.values()]

    def get(self, drawing_id: int) -> Drawing:
        """By the id of any of its versions."""
        if drawing := self._find(drawing_id):
            return drawing
        raise NotFound(f"There is no drawing {drawing_id}.")

    def plan(self, drawing: Drawing) -> Plan | None:
        """The version in use, on its own and without edits."""
        stored = in_use(drawing.versions)
        return plan_from_bytes(self._records.content(stored.id)) if stored else None

    def view(self, drawing: Drawing) -> Plan | None:
        """The whole sheet, in its own coordinates."""
        views = drawing.stored.file_ids[1:]
        return plan_from_bytes(file_content(self._database, views[0])) if views else None

    def upload(self, name: str, stream: IO[bytes], options: PlanOptions, slot: Slot, revises: int = 0) -> Job:
        """A revision keeps what was set. Any other file is read afresh, whatever its name."""
        earlier = self.get(revises) if revises else None
        slot = earlier.stored.slot if earlier else slot
        job = self._read(name, add_file(self._database, name, stream), options, slot, earlier)
        did(f"uploaded {name} as the plan of {slot_words(slot)}")
        return job

    def read_again(self, drawing: Drawing, changes: PlanOptions, slot: Slot | None = None) -> Job:
        """With another `slot`, the drawing stays as it is and its file gives one more."""
        stored = drawing.stored
        if any(job.options.get("revises") == stored.id for job in self._jobs.unfinished(KIND)):
            raise InputError(
                f"{drawing.name} is still being read. Wait for that, or one change would be lost."
            )
        slot, corner = slot or stored.slot, None
        if slot != stored.slot:
            self._check_free(slot)
            if slot[1] == stored.building and "shift_m" not in changes.model_fields_set:
                below = self.plan(drawing)
                corner = below.bounds[:2] if below else None
        job = self._read(drawing.file_name, stored.file_ids[0], changes, slot, drawing, corner)
        what = ", ".join(sorted(changes.model_fields_set)) or "nothing"
        did(f"read {drawing.name} again for {slot_words(slot)}, changing {what}")
        return job

    def retitle(self, drawing_id: int, title: Title) -> Drawing:
        changes = title.model_dump(exclude_unset=True)
        if "name" in changes:
            changes["name"] = title.name or ""
        with self._jobs.lock, self._database.write():
            drawing = self.get(drawing_id)
            slot = drawing.stored.changed(**changes).slot
            if slot != drawing.stored.slot:
                self._check_free(slot)
                if plan := self.plan(drawing):
                    check_near(plan.bounds, neighbour_bounds(self._database, slot, but=drawing.stored.slot))
            for stored in drawing.versions:
                self._records.save(stored.changed(**changes))
        if slot != drawing.stored.slot:
            self._changed()
        after = self.get(drawing_id)
        did(f"made {drawing.name} the plan of {slot_words(slot)}, named {after.name}")
        return after

    def remove(self, *removed: StoredPlan) -> None:
        """The newest version that is left, if any, comes back."""
        with self._jobs.lock, self._database.write():
            for stored in removed:
                remove_plan(self._database, stored)
        self._changed()
        did(f"removed a plan of {slot_words(removed[0].slot)}")

    def _find(self, drawing_id: int | None) -> Drawing | None:
        return next((each for each in self.all() if drawing_id in [old.id for old in each.versions]), None)

    def _check_free(self, slot: Slot) -> None:
        for other in self.all():
            if other.stored.slot == slot:
                raise InputError(
                    f"{other.name} is the drawing of {slot_words(slot)} already. "
                    "Remove it, or name another floor or building."
                )

    def _read(
        self,
        name: str,
        file_id: int,
        options: PlanOptions,
        slot: Slot,
        earlier: Drawing | None,
        corner: tuple[float, float] | None = None,
    ) -> Job:
        request = Request(given=options.model_dump(mode="json", exclude_unset=True), corner=corner)
        request.neighbours = neighbour_bounds(self._database, slot)
        if earlier:
            request.earlier, request.earlier_sheet = earlier.stored.options, earlier.stored.sheet
        revises = earlier.stored.id if earlier and earlier.stored.slot == slot else None
        job = {"request": request.model_dump(mode="json"), "floor": slot[0], "building": slot[1]}
        return self._jobs.submit(
            Job(kind=KIND, name=name, file_ids=(file_id,), options=job | {"revises": revises})
        )

    def _store(self, job: Job, reading: Reading) -> str:
        self._keep(job, reading)
        return f"{job.name} is the plan now."

    def _keep(self, job: Job, reading: Reading) -> None:
        earlier = self._find(job.options.get("revises"))  # it may have been renamed or moved meanwhile
        floor, building = (
            earlier.stored.slot if earlier else (job.options["floor"], job.options.get("building"))
        )
        with self._database.write():
            views = [add_file(self._database, "sheet", io.BytesIO(reading.view))] if reading.view else []
            stored = StoredPlan(
                file_ids=(job.file_ids[0], *views),
                options=reading.options,
                floor=floor,
                building=building,
                name=earlier.stored.name if earlier else "",
                sheet=reading.sheet,
                size=reading.size,
                problem=reading.problem,
            )
            store_plan(self._database, stored, reading.plan)
