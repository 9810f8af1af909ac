"""The machine logs that were uploaded to the site.

Each keeps its events. The archive holds those that no newer log tells, so that removing one uncovers the
older ones again.
"""

import io
from typing import IO

import polars as pl

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs
from twin.loop import Clock
from twin.production.calendar import Span
from twin.production.events import Events
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.overlap import covered_by, outside
from twin.production.kpis.logs.work import Outcome, Remembered, Survey, Task, look_and_read
from twin.production.live.archive import EventArchive
from twin.production.tables.shelf import ShopTables
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files
from twin.store.records import Record, Records
from twin.units import DAY_S
from twin.wording import listed

KIND = "log"
MOST_LOGS = 500
MOST_BYTES = 200 * 2**20


class StoredLog(Record):
    """Its content is its events, as Parquet. Without a span it is a draft, which waits to be mapped."""

    name: str
    file_ids: tuple[int, ...]
    digest: str
    survey: Survey
    span_s: Span | None = None
    machines: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def overlaps(self, span_s: Span) -> bool:
        return self.span_s is not None and self.span_s[0] <= span_s[1] and span_s[0] <= self.span_s[1]

    def is_redone_by(self, later: "StoredLog") -> bool:
        """The same file, unless another of its sheets is read now."""
        same_sheet = self.survey.options.sheet == later.survey.options.sheet
        return self.digest == later.digest and (same_sheet or not self.span_s)


class Logs:
    """Changed under the jobs' lock. `stored` is replaced whole, so reading it needs none."""

    def __init__(
        self, database: Database, jobs: Jobs, tables: ShopTables, archive: EventArchive, clock: Clock
    ) -> None:
        self._database, self._jobs, self._tables = database, jobs, tables
        self._archive, self._clock = archive, clock
        self._records = Records(database, schema.machine_logs, StoredLog)
        self.stored = self._records.latest()
        """The newest first."""
        self.revision = 0
        jobs.register(KIND, JobKind(look_and_read, self._store, self._show))

    @property
    def imported(self) -> list[StoredLog]:
        return [each for each in self.stored if each.span_s]

    @property
    def draft(self) -> StoredLog | None:
        """There is at most one: the next upload for review replaces it."""
        return next((each for each in self.stored if not each.span_s), None)

    def get(self, log_id: int) -> StoredLog:
        if found := next((each for each in self.stored if each.id == log_id), None):
            return found
        raise NotFound(f"There is no log {log_id}.")

    def upload(self, name: str, stream: IO[bytes], options: LogOptions, review: bool = False) -> Job:
        """With `review`, the log becomes the draft. Otherwise it is imported, or the job says why not."""
        self._check_room()
        newest = {frozenset(_column_names(each)): each for each in reversed(self.imported)}
        remembered = [
            Remembered(log=each.name, columns=_column_names(each), options=each.survey.options)
            for each in newest.values()
        ]
        task = Task(options=options, imports=not review, remembered=tuple(remembered))
        return self._submit(name, add_file(self._database, name, stream, MOST_BYTES), task)

    def import_draft(self, log_id: int, options: LogOptions) -> Job:
        """The draft stays until this succeeds."""
        with self._jobs.lock:
            draft = self.get(log_id)
            running = [job for job in self._jobs.unfinished(KIND) if job.file_ids[0] == draft.file_ids[0]]
            if running:
                return running[0]
            if draft.span_s:
                raise InputError(f"{draft.name} is imported already. To map it anew, upload it again.")
            return self._submit(draft.name, draft.file_ids[0], Task(options=options, imports=True))

    def imports_draft(self, job: Job) -> bool:
        draft = self.draft
        return draft is not None and job.name == draft.name and bool(job.options["task"]["imports"])

    def remove(self, log_id: int) -> None:
        with self._jobs.lock:
            log = self.get(log_id)
            for job in self._jobs.unfinished(KIND):
                if job.file_ids[0] == log.file_ids[0]:
                    self._jobs.cancel(job.id)
            with self._database.write():
                self._drop([log])
                if log.span_s:
                    self._lay([each for each in self.imported if each is not log], [log.span_s], {})
            self._show()
        did(f"removed the machine log “{log.name}”")

    def _check_room(self) -> None:
        if len(self.imported) >= MOST_LOGS:
            raise InputError(f"A site holds at most {MOST_LOGS} logs. Remove one first.")

    def _submit(self, name: str, file_id: int, task: Task) -> Job:
        shop = io.BytesIO(self._tables.shop.model_dump_json().encode())
        file_ids = file_id, add_file(self._database, "shop.json", shop)
        options = {"task": task.model_dump(mode="json"), "now_s": self._clock()}
        job = self._jobs.submit(Job(kind=KIND, name=name, file_ids=file_ids, options=options))
        did(f"{'imported' if task.imports else 'uploaded'} the machine log “{name}”")
        return job

    def _store(self, job: Job, outcome: Outcome) -> str:
        log = StoredLog(
            name=job.name, file_ids=job.file_ids[:1], digest=outcome.digest, survey=outcome.survey
        )
        if outcome.events is not None:
            return self._import(log, outcome.events, outcome.notes)
        self._records.add(log)
        self._drop([self.draft] if self.draft else [])
        return f"{job.name} has been looked into. Check its mapping, and import it."

    def _import(self, log: StoredLog, events: Events, notes: list[str]) -> str:
        self._check_room()
        span_s, machines = events.span_s, tuple(events.rows["machine"].unique().sort())
        same = [each for each in self.stored if each.is_redone_by(log)]
        others = [each for each in self.imported if each not in same]
        live = self._archive.live(span_s[0] - DAY_S, span_s[1] + DAY_S)
        kept = outside(events, [covered_by(live, across_silences=False)])
        told = [f"{log.name} is imported: {log.survey.contents.rows:,} rows."]
        if any(each.span_s for each in same):
            told.append("It replaces the same file's earlier import.")
        if names := [
            each.name for each in others if each.overlaps(span_s) and {*each.machines} & {*machines}
        ]:
            told.append(f"Where it tells the same as {listed(names, 3)}, it alone counts.")
        if repeats := len(events.rows) - len(kept.rows):
            told.append(f"{repeats:,} rows are left out, as the machines reported that time live.")
        content = io.BytesIO()
        kept.rows.write_parquet(content)
        log = log.changed(span_s=span_s, machines=machines, notes=(*told[1:], *notes))
        log = self._records.add(log, content.getvalue())
        self._drop(same)
        changed_s = [span_s, *(each.span_s for each in same if each.span_s)]
        self._lay([log, *others], changed_s, {log.id: kept})
        return " ".join(told)

    def _lay(self, logs: list[StoredLog], changed_s: list[Span], known: dict[int, Events]) -> None:
        """Put into the archive anew those of the logs, newest first, that touch the changed spans."""
        laid = [each for each in logs if any(map(each.overlaps, changed_s))]
        covers: list[pl.DataFrame] = []
        for log in logs:
            if any(log.overlaps(each.span_s) for each in laid if each.span_s):
                events = known.get(log.id) or self._events(log)
                if log in laid:
                    self._archive.remove_log(log.id)
                    if len((shown := outside(events, covers)).rows):
                        self._archive.add(shown, log.id)
                covers.append(covered_by(events.rows, across_silences=True))

    def _events(self, log: StoredLog) -> Events:
        return Events.from_columns(pl.read_parquet(self._records.content(log.id)))

    def _drop(self, logs: list[StoredLog]) -> None:
        for log in logs:
            self._records.remove(log.id)
            if log.span_s:
                self._archive.remove_log(log.id)
            drop_unused_files(self._database, log.file_ids)

    def _show(self) -> None:
        self.stored = self._records.latest()
        self.revision += 1
        # The archive told of the change within the transaction, when a report could not yet see it.
        self._archive.note_change(in_past=True)


def _column_names(log: StoredLog) -> list[str]:
    return [each.name for each in log.survey.contents.columns]
