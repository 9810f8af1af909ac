"""The schedules that a site keeps: the best of each search, and at most one that is adopted."""

from typing import Literal, NamedTuple

from twin.errors import NotFound
from twin.production.schedules.plan import Goal, Status
from twin.production.schedules.proposal import Figures, Proposal
from twin.production.shop import Part
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records
from twin.wording import counted

MOST_KEPT = 20
MOST_CURVE_POINTS = 200


class Breakdown(Part):
    machine: str
    reason: str
    operations: int
    """That the adopted schedule still had for it."""


class Point(NamedTuple):
    seconds: float
    """Since the search began."""
    value: float


class Found(NamedTuple):
    """What a search sends each time that it does better."""

    point: Point
    status: Status
    bound: float
    figures: Figures
    operations: int
    proposal: bytes
    """As JSON, which the server reads only if someone looks."""


class StoredSchedule(Record):
    """Its content is a `Proposal` as JSON."""

    state: Literal["proposed", "adopted", "earlier"] = "proposed"
    job: int
    goal: Goal
    seconds: float
    from_s: float
    breakdowns: tuple[Breakdown, ...] = ()
    """If the twin searched by itself, why."""
    adopted_s: float | None = None
    status: Status
    bound: float
    operations: int
    figures: Figures
    first_come: Figures
    curve: tuple[Point, ...]

    @property
    def why(self) -> str:
        return " ".join(
            f"{each.machine} went down{f' ({each.reason})' if each.reason else ''} with "
            f"{counted(each.operations, 'operation')} of the adopted schedule ahead."
            for each in self.breakdowns
        )

    def bettered(self, found: Found) -> "StoredSchedule":
        curve = self.curve if len(self.curve) < MOST_CURVE_POINTS else self.curve[::2]
        return self.changed(
            status=found.status, bound=found.bound, figures=found.figures, curve=(*curve, found.point)
        )


class ScheduleStore:
    """Change it under the jobs' lock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._records = Records(database, schema.schedules, StoredSchedule)
        self.kept = self._records.latest()
        """Newest first. Replaced whole, so reading needs no lock."""
        self.revision = 0

    @property
    def adopted(self) -> StoredSchedule | None:
        return next((each for each in self.kept if each.state == "adopted"), None)

    def of_job(self, job_id: int) -> StoredSchedule | None:
        return next((each for each in self.kept if each.job == job_id), None)

    def get(self, schedule_id: int) -> StoredSchedule:
        for each in self.kept:
            if each.id == schedule_id:
                return each
        raise NotFound(f"There is no schedule {schedule_id}. A site keeps the last {MOST_KEPT}.")

    def proposal(self, schedule_id: int) -> Proposal:
        return Proposal.model_validate_json(self._records.content(self.get(schedule_id).id))

    def add(self, stored: StoredSchedule, proposal: bytes) -> None:
        with self._database.write():
            self._records.add(stored, proposal)
            for old in [each for each in self.kept if each.state != "adopted"][MOST_KEPT - 1 :]:
                self._records.remove(old.id)
        self._reread()

    def replace(self, stored: StoredSchedule, proposal: bytes) -> None:
        self._records.save(stored, proposal)
        self._reread()

    def adopt(self, stored: StoredSchedule | None, now_s: float) -> None:
        with self._database.write():
            if self.adopted:
                self._records.save(self.adopted.changed(state="earlier"))
            if stored:
                self._records.save(stored.changed(state="adopted", adopted_s=now_s))
        self._reread()

    def remove(self, schedule_id: int) -> None:
        self._records.remove(schedule_id)
        self._reread()

    def _reread(self) -> None:
        self.kept = self._records.latest()
        self.revision += 1
