"""The site's forecasters, and what they say of each machine now."""

import math
import threading
from pathlib import Path
from typing import IO, Any, get_args

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job, JobKind, Jobs, Progress
from twin.loop import Clock
from twin.production.forecasts import sampling
from twin.production.forecasts.files import plain
from twin.production.forecasts.forecaster import Forecaster, Summary
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.outlook import LiveForecast, Status
from twin.production.forecasts.watching import Watched, look_back_s, watch
from twin.production.live.archive import EventArchive
from twin.production.live.machines import LiveMachines
from twin.production.tables.shelf import ShopTables
from twin.production.what_if.wear import ComingFailure
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, drop_unused_files
from twin.store.records import Record, Records

FORECASTER_JOB = "forecaster"
MOST_FORECASTERS = 10
MOST_HISTORY_BYTES = 256 * 2**20
LONGEST_NAME = 200
LEAST_REST_S, LONGEST_REST_S = 5.0, 600.0
ROWS_A_SECOND = 10_000
"""The more rows a round goes through, the longer the rest after it, so that its share stays small."""
CLOCK_SLACK_S = 60
"""A reading from further in the future would never go stale."""


class StoredForecaster(Record):
    """Its content is the forecaster's file."""

    name: str
    file_ids: tuple[int, ...]
    options: HistoryOptions
    summary: Summary
    learnt_s: float


class Forecasts:
    def __init__(
        self,
        database: Database,
        jobs: Jobs,
        tables: ShopTables,
        archive: EventArchive,
        machines: LiveMachines,
        clock: Clock,
    ) -> None:
        self._database, self._jobs, self._clock = database, jobs, clock
        self._tables, self._archive, self._machines = tables, archive, machines
        self._records = Records(database, schema.forecasters, StoredForecaster)
        self.stored = {each.id: each for each in self._records.latest()}
        """Newest first. Replaced whole under the jobs' lock, so reading needs none."""
        self.revision = 0
        self._stepping = threading.Lock()
        self._loaded: dict[int, Forecaster] = {}
        self._said: dict[str, list[LiveForecast]] = {}
        self._seen: object = None
        self._rested_s = self._lapses_s = math.inf
        jobs.register(FORECASTER_JOB, JobKind(_learn, self._store, self._reload, lane="forecasters"))

    def upload(self, name: str, stream: IO[bytes], options: HistoryOptions) -> Job:
        """Learn a forecaster from a sensor history."""
        self._check_room(len(self._jobs.unfinished(FORECASTER_JOB)))
        file_id = add_file(self._database, name, stream, MOST_HISTORY_BYTES)
        job = Job(
            kind=FORECASTER_JOB, name=name[:LONGEST_NAME], file_ids=(file_id,), options=options.model_dump()
        )
        job = self._jobs.submit(job)
        did(f"uploaded the sensor history “{job.name}”")
        return job

    def get(self, forecaster_id: int) -> StoredForecaster:
        if found := self.stored.get(forecaster_id):
            return found
        raise NotFound(f"There is no forecaster {forecaster_id}.")

    def file(self, forecaster_id: int) -> bytes:
        """For `floortwin forecast run`."""
        with self._jobs.lock:
            return self._records.content(self.get(forecaster_id).id)

    def remove(self, forecaster_id: int) -> None:
        with self._jobs.lock:
            stored = self.get(forecaster_id)
            with self._database.write():
                self._records.remove(stored.id)
                drop_unused_files(self._database, stored.file_ids)
            self._reload()
        did(f"removed the forecaster “{stored.name}”")

    def by_machine(self) -> dict[str, list[LiveForecast]]:
        """What each forecaster says of every machine, the most telling first."""
        stored = self.stored
        kept = {
            name: [each for each in said if each.forecaster in stored] for name, said in self._said.items()
        }
        return {name: said for name, said in kept.items() if said}

    def now(self) -> dict[str, LiveForecast]:
        """The most telling of each machine that sends any of that forecaster's inputs."""
        return {name: first for name, (first, *_) in self.by_machine().items() if first.status != "foreign"}

    def failures(self) -> dict[str, ComingFailure]:
        now_s = self._clock()
        return {name: failure for name, each in self.now().items() if (failure := each.coming_failure(now_s))}

    def step(self) -> None:
        """Forecast anew if forecasters or events have come, or a forecast lapses."""
        with self._stepping:
            now_s, stored = self._clock(), self.stored
            if not stored:
                self._loaded, self._said = {}, {}
                return
            seen = self._archive.revision, tuple(self._machines.now())
            is_due = (seen != self._seen and now_s >= self._rested_s) or now_s >= self._lapses_s
            if is_due or stored.keys() != self._loaded.keys():
                self._seen, self._rested_s, self._lapses_s = seen, now_s + LEAST_REST_S, math.inf
                self._load()
                self._forecast(now_s)

    def _load(self) -> None:
        with self._jobs.lock:
            self._loaded = {
                each.id: self._loaded.get(each.id) or Forecaster.from_bytes(self.file(each.id), each.name)
                for each in self.stored.values()
            }

    def _forecast(self, now_s: float) -> None:
        since_s = max(now_s - max(map(look_back_s, self._loaded.values()), default=0.0), 0.0)
        readings = self._archive.readings(since_s)
        streams = sampling.streams_by_machine(readings.filter(readings["time"] <= now_s + CLOCK_SLACK_S))
        events = self._archive.for_period(since_s, now_s)
        mended_s = sampling.mended_s(events, self._tables.shop, now_s)
        said = {}
        for name, live in self._machines.now().items():
            own = streams.get(name, {})
            is_stopped = live.state in sampling.STOPPED or mended_s.get(name, 0.0) > now_s
            machine = Watched(name, {*own, *map(plain, live.sensors)}, own, mended_s.get(name), is_stopped)
            said[name] = sorted((watch(*each, machine, now_s) for each in self._loaded.items()), key=_rank)
        self._said = said
        rest_s = (len(readings) + len(events.rows)) / ROWS_A_SECOND
        self._rested_s = now_s + min(max(rest_s, LEAST_REST_S), LONGEST_REST_S)
        lapses_s = [each.stale_s for forecasts in said.values() for each in forecasts if each.stale_s]
        self._lapses_s = min([*lapses_s, *(each for each in mended_s.values() if each > now_s), math.inf])

    def _check_room(self, coming: int = 0) -> None:
        if len(self.stored) + coming >= MOST_FORECASTERS:
            raise InputError(f"A site holds at most {MOST_FORECASTERS} forecasters. Remove one first.")

    def _store(self, job: Job, learnt: tuple[Summary, bytes]) -> str:
        self._check_room()
        summary, content = learnt
        stored = StoredForecaster(
            name=job.name,
            file_ids=job.file_ids,
            options=HistoryOptions(**job.options),
            summary=summary,
            learnt_s=self._clock(),
        )
        self._records.add(stored, content)
        return f"Learnt {'remaining life' if summary.kind == 'life' else 'failure risk'} from {job.name}."

    def _reload(self) -> None:
        self.stored = {each.id: each for each in self._records.latest()}
        self.revision += 1


def _rank(forecast: LiveForecast) -> tuple[object, ...]:
    """What needs attention, then any forecast, a life before a risk. Of equals, the newest stays first."""
    return not forecast.needs_attention, get_args(Status).index(forecast.status), forecast.kind != "life"


def _learn(paths: list[Path], options: dict[str, Any], progress: Progress) -> tuple[Summary, bytes]:
    from twin.production.forecasts.history import read_history
    from twin.production.forecasts.training import train

    progress(0.0, "Reading the history")
    forecaster = train(read_history(paths[0], HistoryOptions(**options)), progress)
    return forecaster.summary, forecaster.to_bytes()
