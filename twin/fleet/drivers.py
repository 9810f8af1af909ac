"""Which policy drives the site's piloted robots, and the job that trains a better one."""

import io
import secrets
from collections.abc import Callable
from typing import Literal

from models.driving.policy import Policy, shipped_policy
from twin.access.acting import did
from twin.errors import InputError
from twin.fleet.driving_school import Course, CurvePoint, Graduation, Marks, run_course
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.messages import parse
from twin.plan.archive import plan_to_bytes
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file
from twin.store.records import Record, Records

DRIVER_JOB = "driver"
LIVE_SETTING = "driver"


class Training(Record):
    """Stored once it has been examined. An adopted one has its policy as content."""

    job_id: int
    state: Literal["training", "stopped", "adopted", "rejected"] = "training"
    curve: tuple[CurvePoint, ...] = ()
    before: Marks | None = None
    after: Marks | None = None


class Drivers:
    def __init__(self, database: Database, jobs: Jobs, snapshot: Callable[[], Snapshot]) -> None:
        self._database, self._jobs, self._snapshot = database, jobs, snapshot
        self._records = Records(database, schema.drivers, Training)
        self._latest = next(iter(self._records.latest(limit=1)), None)
        live_id = database.setting(LIVE_SETTING)
        self._site_policy = Policy.from_bytes(self._records.content(live_id)) if live_id else None
        cancelled = "Cancelled. The driver is unchanged."
        jobs.register(
            DRIVER_JOB,
            JobKind(run_course, self._outcome, store_part=self._keep, lane=DRIVER_JOB, cancelled=cancelled),
        )

    @property
    def live(self) -> Policy:
        return self._site_policy or shipped_policy()

    @property
    def site_trained(self) -> bool:
        return self._site_policy is not None

    def latest(self) -> Training | None:
        latest = self._latest
        if latest and latest.state == "training" and self._jobs.get(latest.job_id).ended:
            return latest.changed(state="stopped")
        return latest

    def train(self, minutes: float | None = None, **options: object) -> Job:
        """Takes the fields of a `Course`."""
        course = parse(Course, options if minutes is None else options | {"minutes": minutes})
        if self._jobs.busy(DRIVER_JOB):
            raise InputError("The driver is being trained already. Cancel that, or wait.")
        now = self._snapshot()
        plan = now.floors.routes_on(now.busiest_floor() if course.floor is None else course.floor).plan
        contents = {"plan": plan_to_bytes(plan), "policy": self.live.to_bytes()}
        file_ids = tuple(add_file(self._database, name, io.BytesIO(each)) for name, each in contents.items())
        seed = secrets.randbits(32) if course.seed is None else course.seed
        job = Job(
            kind=DRIVER_JOB,
            name="The driver",
            file_ids=file_ids,
            options=course.model_dump() | {"seed": seed},
        )
        job = self._jobs.submit(job)
        self._latest = Training(job_id=job.id)
        did("started to train the driver")
        return job

    def use_shipped(self) -> None:
        self._database.set_setting(LIVE_SETTING, 0)
        self._site_policy = None
        did("went back to the shipped driver")

    def _keep(self, job: Job, part: CurvePoint | Graduation) -> None:
        training = self._latest if self._latest and self._latest.job_id == job.id else Training(job_id=job.id)
        if isinstance(part, CurvePoint):
            self._latest = training.changed(curve=(*training.curve, part))
            return
        state = "adopted" if part.policy else "rejected"
        with self._database.write():
            live_id = self._database.setting(LIVE_SETTING)
            for earlier in self._records.latest():  # only the latest and the live one are ever read
                if part.policy or earlier.id != live_id:
                    self._records.remove(earlier.id)
            training = self._records.add(
                training.changed(state=state, before=part.before, after=part.after), part.policy
            )
            if part.policy:
                self._database.set_setting(LIVE_SETTING, training.id)
        self._latest = training
        if part.policy:
            self._site_policy = Policy.from_bytes(part.policy)

    def _outcome(self, job: Job, _: None) -> str:
        if self._latest and self._latest.state == "adopted":
            return "The new driver did better on held-out trips, and was adopted."
        return "The new driver was less safe or not clearly better, so the present one stays."
