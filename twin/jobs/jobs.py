"""Heavy work on stored files, done in a child process that can report, be cancelled or crash."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from twin.access.acting import did
from twin.errors import Busy, InputError, Unavailable
from twin.jobs.children import Child, ChildDied, Send
from twin.jobs.job import Job, JobKind, JobState, Progress, Work
from twin.loop import Repeater, Result
from twin.store import schema
from twin.store.database import Database
from twin.store.files import drop_unused_files, file_on_disk
from twin.store.records import Records

__all__ = ["Job", "JobKind", "JobState", "Jobs", "Progress", "Work"]

MOST_IN_A_LANE = 20
KEPT_A_KIND = 200
POLL_S, CLOSES_WITHIN_S, STOPPING_S = 0.1, 1.0, 3.0
STORING_TRIES = 60

log = logging.getLogger(__name__)


class _Closing(BaseException):
    """Leaves a job as it is, for the next start."""


class Jobs:
    """Runs one job at a time in each lane, oldest first. Jobs that a crash cut short start again."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._kinds: dict[str, JobKind] = {}
        self._records = Records(database, schema.jobs, Job)
        self.lock = threading.RLock()
        """While it is held, no job stores anything or ends."""
        # A running job is stored as queued, which is what it is after a restart.
        self._unfinished = {job.id: job for job in reversed(self._records.latest([JobState.QUEUED]))}
        self._closing = threading.Event()
        self._runners: dict[str, threading.Thread] = {}
        self.revision = 0
        self.thread = Repeater("job runner", self._fill_lanes, POLL_S)
        drop_unused_files(database)

    def register(self, name: str, kind: JobKind) -> None:
        self._kinds[name] = kind

    def submit(self, job: Job) -> Job:
        with self.lock:
            lanes = [self._lane(each) for each in self._unfinished.values()]
            try:
                if lanes.count(self._lane(job)) >= MOST_IN_A_LANE:
                    raise Busy(f"{MOST_IN_A_LANE} jobs are waiting already. Cancel some, or wait.")
                job = self._records.add(job)
            except Unavailable:
                with suppress(Unavailable):  # then they go at the next start
                    drop_unused_files(self._database, job.file_ids)
                raise
            self._database.on_rollback(partial(self._forget, job))
            self._show(job)
            return job

    def get(self, job_id: int) -> Job:
        with self.lock:
            return self._unfinished.get(job_id) or self._records.get(job_id)

    def unfinished(self, *kinds: str) -> list[Job]:
        """Of these kinds, or else of all."""
        with self.lock:
            return [job for job in self._unfinished.values() if job.kind in kinds or not kinds]

    def busy(self, kind: str) -> bool:
        return bool(self.unfinished(kind))

    def recent(self, kind: str) -> list[Job]:
        """The unfinished jobs of a kind, or else the last that ended."""
        with self.lock:
            unfinished = self.unfinished(kind)
            return unfinished or [job for job in self._records.latest(limit=50) if job.kind == kind][:1]

    def cancel(self, job_id: int, why: str | None = None) -> Job:
        job = self.get(job_id)
        self._end(job, JobState.CANCELLED, why or self._kinds[job.kind].cancelled)
        if why is None and not job.ended:
            did(f"cancelled the {job.kind} job “{job.name}”")
        return self.get(job_id)

    def close(self) -> None:
        self._closing.set()
        self.thread.stop()
        until_s = time.monotonic() + CLOSES_WITHIN_S
        for runner in self._runners.values():
            runner.join(max(until_s - time.monotonic(), 0))

    def run_next(self) -> None:
        """Run the oldest job on the caller's thread, for those who have not started `thread`."""
        with self.lock:
            job = next(iter(self._unfinished.values()), None)
        if job:
            self._run(job)

    def _fill_lanes(self) -> None:
        with self.lock:
            for job in self._unfinished.values():
                lane = self._lane(job)
                if lane not in self._runners or not self._runners[lane].is_alive():
                    self._runners[lane] = threading.Thread(target=self._run, args=(job,), daemon=True)
                    self._runners[lane].start()

    def _lane(self, job: Job) -> str:
        return self._kinds[job.kind].lane

    def _run(self, job: Job) -> None:
        log.info("Job %d (%s) has started.", job.id, job.kind)
        self._report(job, message="Starting")
        with suppress(_Closing):
            if failure := self._attempt(job):
                self._patiently(job, partial(self._end, job, JobState.FAILED, failure), tries=None)

    def _attempt(self, job: Job) -> str | None:
        """Says why it failed, if it did."""
        paths: list[Path] = []
        try:
            with ExitStack() as copies:

                def copy(file_id: int) -> Path:
                    return copies.enter_context(file_on_disk(self._database, file_id))

                paths = [self._patiently(job, partial(copy, each)) for each in job.file_ids]
                self._follow_child(job, paths)
        except ChildDied as death:
            # A service manager stops the server and its children at once, and the job is not to blame.
            if death.was_terminated and self._closing.wait(STOPPING_S):
                return None
            return f"The work on {job.name} stopped. {death}"
        except InputError as error:
            reason = str(error)
            for path in paths:
                reason = reason.replace(str(path), path.name)
            return reason
        except OSError as error:
            return f"{job.name} could not be handled: {error.strerror or error}."
        except Exception:
            if job.id in self._unfinished:  # a cancelled job's files may have gone from under it
                log.exception("The work on %r failed.", job.name)
            return f"{job.name} could not be handled. The server's log says why."
        return None

    def _follow_child(self, job: Job, paths: list[Path]) -> None:
        kind, began_s = self._kinds[job.kind], time.monotonic()
        with Child(_work_in_child, kind.work, paths, job.options) as child:
            while job.id in self._unfinished and not self._closing.is_set():
                if time.monotonic() - began_s > kind.most_s:
                    most_min = kind.most_s / 60
                    raise InputError(f"{job.name} took over the limit of {most_min:g} min. Simplify it.")
                match child.receive(POLL_S):
                    case ("progress", share, doing):
                        self._report(job, progress=share, message=doing)
                    case ("part", part):
                        self._patiently(job, partial(self._keep_part, job, part))
                    case ("result", result):
                        self._patiently(job, partial(self._finish, job, result))

    def _patiently(self, job: Job, step: Callable[[], Result], tries: int | None = STORING_TRIES) -> Result:
        """While the site cannot be read or written, the job waits with what it has, and says so."""
        for attempt in itertools.count(1):
            if self._closing.is_set():
                break
            try:
                return step()
            except Unavailable as error:
                if attempt == tries:
                    raise
                self._report(job, state=JobState.QUEUED, message=f"Waiting. {error}")
                self._closing.wait(error.retry_s)
        raise _Closing

    def _keep_part(self, job: Job, part: Any) -> None:
        with self.lock:
            if job.id in self._unfinished:
                self._kinds[job.kind].store_part(job, part)
                self.revision += 1

    def _finish(self, job: Job, result: Any) -> None:
        kind = self._kinds[job.kind]
        with self.lock:  # until the result is live, nobody hears that the job is done
            if job.id in self._unfinished:
                with self._database.write():
                    self._end(job, JobState.DONE, outcome := kind.store(job, result))
                _log_end(job, JobState.DONE, outcome)
            elif self._records.get(job.id).state != JobState.DONE:
                return
            kind.apply()

    def _report(self, job: Job, state: JobState = JobState.RUNNING, **news: object) -> None:
        with self.lock:
            if shown := self._unfinished.get(job.id):
                self._show(shown.changed(state=state, **news))

    def _end(self, job: Job, state: JobState, message: str) -> None:
        with self.lock:
            if job.id in self._unfinished:
                progress = 1.0 if state == JobState.DONE else self._unfinished[job.id].progress
                ended = job.changed(state=state, message=message, progress=progress, file_ids=())
                with self._database.write():
                    self._records.save(ended)
                    drop_unused_files(self._database, job.file_ids)
                    self._drop_oldest(job.kind)
                self._database.on_rollback(partial(self._show, self._unfinished[job.id]))
                self._forget(job)
                if state != JobState.DONE:  # which is yet to be committed
                    _log_end(job, state, message)

    def _drop_oldest(self, kind: str) -> None:
        columns = schema.jobs.c
        ended = columns.record["kind"].as_string() == kind, columns.state != JobState.QUEUED
        newest = sql.select(columns.id).where(*ended).order_by(columns.id.desc()).limit(KEPT_A_KIND)
        named = [sql.select(each).where(each.is_not(None)) for each in schema.USE_JOBS]
        unneeded = (columns.id.not_in(kept) for kept in (newest, *named))
        with self._database.write() as connection:
            connection.execute(schema.jobs.delete().where(*ended, *unneeded))

    def _show(self, job: Job) -> None:
        self._unfinished = dict(sorted((self._unfinished | {job.id: job}).items()))
        self.revision += 1

    def _forget(self, job: Job) -> None:
        self._unfinished = {key: each for key, each in self._unfinished.items() if key != job.id}
        self.revision += 1


def _log_end(job: Job, state: JobState, message: str) -> None:
    level = logging.WARNING if state == JobState.FAILED else logging.INFO
    log.log(level, "Job %d (%s) has ended as %s: %s", job.id, job.kind, state, message)


def _work_in_child(send: Send, work: Work, paths: list[Path], options: dict[str, Any]) -> None:
    result = work(paths, options, lambda share, doing: send(("progress", share, doing)))
    if isinstance(result, Generator):
        for part in result:
            send(("part", part))
        result = None
    send(("result", result))
