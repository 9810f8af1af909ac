"""The site's schedules: searching from the live situation, adopting one, and answering breakdowns."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from twin.access.acting import Role, did, require
from twin.errors import InputError
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.loop import Clock
from twin.messages import parse
from twin.production.live.machines import LiveMachines
from twin.production.schedules import work
from twin.production.schedules.breakdowns import Breakdowns
from twin.production.schedules.drift import drift
from twin.production.schedules.following import Ahead, Follower
from twin.production.schedules.plan import Goal, Operation, Schedule
from twin.production.schedules.proposal import Proposal, Wish
from twin.production.schedules.stored import Breakdown, Found, ScheduleStore, StoredSchedule
from twin.production.situations import Situations
from twin.production.standing import Standing, lots_to_make
from twin.store.database import Database

SCHEDULE_JOB = "schedule"
RESCHEDULING_S = 5
STRUCK_SETTING = "schedule_struck"
MOST_FOLLOWED = 3
"""Besides the adopted one."""


class Review(NamedTuple):
    """A stored schedule, held against the shop as it is now."""

    stored: StoredSchedule
    proposal: Proposal
    standing: Standing
    ahead: Ahead
    drift: list[str]


class Schedules:
    def __init__(
        self, database: Database, jobs: Jobs, situations: Situations, machines: LiveMachines, clock: Clock
    ) -> None:
        self._database, self._jobs, self._situations = database, jobs, situations
        self._machines, self._clock = machines, clock
        self._store = ScheduleStore(database)
        self._breakdowns = Breakdowns(self._store.kept)
        self._lock = threading.RLock()
        """For the store and the followers. Whoever needs the jobs' lock too takes that first."""
        self._followers: dict[int, Follower] = {}
        self._saved = database.setting(STRUCK_SETTING) or {}
        stopped = "Stopped. The best schedule so far, if there was one, is kept."
        kind = JobKind(work.search, self._outcome, store_part=self._keep, lane="schedules", cancelled=stopped)
        jobs.register(SCHEDULE_JOB, kind)
        for job in jobs.unfinished(SCHEDULE_JOB):  # its situation is no longer the shop's
            jobs.cancel(
                job.id, "Cut short by a restart. The best schedule so far, if there was one, is kept."
            )

    @property
    def revision(self) -> int:
        return self._store.revision

    @property
    def kept(self) -> list[StoredSchedule]:
        """Newest first."""
        return self._store.kept

    @property
    def adopted(self) -> Schedule | None:
        with self._lock:
            stored = self._store.adopted
            return self._follower(stored.id).proposal.schedule if stored else None

    @property
    def offer(self) -> StoredSchedule | None:
        """The newest schedule, if it answers a breakdown that lasts and nothing was adopted since."""
        adopted, newest = self._store.adopted, next(iter(self.kept), None)
        if not (adopted and newest and newest.state == "proposed") or newest.from_s < (
            adopted.adopted_s or 0
        ):
            return None
        down = {name for name, machine in self._machines.now().items() if machine.state == "down"}
        return newest if any(each.machine in down for each in newest.breakdowns) else None

    def search(self, goal: Goal, seconds: float) -> Job:
        require(Role.OPERATOR)  # a search is noted in memory before it is stored
        job = self._search(parse(Wish, {"goal": goal, "seconds": seconds}), ())
        did(f"searched for the schedule with the least {goal}")
        return job

    def review(self, schedule_id: int, may_lag: bool = True) -> Review:
        with self._lock:
            shop, standing = self._machines.present(may_lag)
            stored, follower = self._store.get(schedule_id), self._follower(schedule_id)
            proposal, ahead = follower.proposal, follower.look(shop, standing)
        return Review(stored, proposal, standing, ahead, list(drift(proposal, ahead, shop, standing)))

    def review_adopted(self) -> Review | None:
        with self._lock:
            return self.review(stored.id) if (stored := self._store.adopted) else None

    def queues(self) -> dict[str, list[Operation]]:
        """The adopted schedule's work for each machine, in order, from what it works on now."""
        with self._lock:
            if not (stored := self._store.adopted):
                return {}
            return self._follower(stored.id).look(*self._machines.present(may_lag=True)).queues

    def adopt(self, schedule_id: int, anyway: bool = False) -> None:
        """Ends its search. One that the shop has moved away from is adopted only `anyway`."""
        with self._jobs.lock, self._lock:
            review = self.review(schedule_id, may_lag=False)
            if review.stored.state == "adopted":
                return
            if not review.ahead.operations:
                raise InputError(f"Nothing is left of schedule {schedule_id}. Search again.")
            if review.drift and not anyway:
                raise InputError(
                    f"The shop has moved on since schedule {schedule_id} was made. {' '.join(review.drift)} "
                    "Search again, or adopt it anyway."
                )
            self._jobs.cancel(review.stored.job, "Stopped, as its schedule was adopted.")
            self._store.adopt(review.stored, self._clock())
        did(f"adopted schedule {schedule_id}")

    def release(self) -> None:
        """Go on without an adopted schedule."""
        with self._jobs.lock, self._lock:
            self._store.adopt(None, self._clock())
        did("released the adopted schedule")

    def remove(self, schedule_id: int) -> None:
        with self._jobs.lock, self._lock:
            stored = self._store.get(schedule_id)
            if stored.state == "adopted":
                raise InputError(f"Schedule {schedule_id} is adopted. Adopt another, or release it, first.")
            self._jobs.cancel(stored.job, "Stopped, as its schedule was removed.")
            self._store.remove(schedule_id)
        did(f"removed schedule {schedule_id}")

    def step(self) -> None:
        with self._lock:
            if not (adopted := self._store.adopted):
                return
            queues = self.queues()
            struck = {"id": adopted.id, "parts": list(self._follower(adopted.id).struck)}
        if struck != self._saved:
            self._database.set_setting(STRUCK_SETTING, struck)
            self._saved = struck
        breakdowns = self._breakdowns.unanswered(self._machines.now().values(), queues, self._clock())
        if breakdowns:
            with suppress(InputError):  # a search is under way, or too many jobs wait
                self._search(Wish(goal=adopted.goal, seconds=RESCHEDULING_S), breakdowns)

    def _search(self, wish: Wish, breakdowns: Sequence[Breakdown]) -> Job:
        with self._jobs.lock:
            if self._jobs.busy(SCHEDULE_JOB):
                raise InputError("A search is under way. Stop it, or wait.")
            machines, situation = self._machines.now().values(), self._situations.now()
            if situation.shop.orders and not lots_to_make(situation.shop, situation.standing):
                raise InputError("Every order is finished. Add some on the Tables page.")
            self._breakdowns.note_search(machines, situation.standing.now_s)
            options = {
                "wish": wish.model_dump(),
                "from_s": situation.standing.now_s,
                "breakdowns": [each.model_dump() for each in breakdowns],
            }
            name = "Schedule after a breakdown" if breakdowns else f"Schedule for the least {wish.goal}"
            return self._situations.submit(SCHEDULE_JOB, name, options, situation)

    def _follower(self, schedule_id: int) -> Follower:
        if schedule_id not in self._followers:
            adopted = self._store.adopted
            others = [each for each in self._followers if not adopted or each != adopted.id]
            for old in others[:-MOST_FOLLOWED]:
                del self._followers[old]
            struck = self._saved["parts"] if self._saved.get("id") == schedule_id else ()
            self._followers[schedule_id] = Follower(self._store.proposal(schedule_id), struck)
        return self._followers[schedule_id]

    def _keep(self, job: Job, found: Found) -> None:
        with self._lock:
            if stored := self._store.of_job(job.id):
                self._store.replace(stored.bettered(found), found.proposal)
                self._followers.pop(stored.id, None)
                return
            first = StoredSchedule(
                job=job.id,
                **job.options["wish"],
                from_s=job.options["from_s"],
                breakdowns=job.options["breakdowns"],
                status=found.status,
                bound=found.bound,
                operations=found.operations,
                figures=found.figures,
                first_come=found.figures,
                curve=(found.point,),
            )
            self._store.add(first, found.proposal)

    def _outcome(self, job: Job, _: None) -> str:
        stored = self._store.of_job(job.id)
        assert stored
        if stored.status == "optimal":
            return f"Schedule {stored.id} has the least possible {stored.goal}."
        return f"Schedule {stored.id} is the best that was found in {stored.seconds:g} s."
