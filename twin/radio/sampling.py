"""Surveying on the map: a tag stands on a spot, and its scans are recorded as a sample of that spot."""

import csv
import io
import re
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from pydantic import Field

from twin.access.acting import changing, did
from twin.errors import InputError
from twin.levels import LevelName
from twin.messages import Floor, Message, Name, Point
from twin.radio.survey import Scan
from twin.store import schema
from twin.store.database import Database
from twin.store.files import rewrite_files
from twin.store.records import Record, Records

HEADER = b"time,tag,receiver,rssi,snr,x,y,floor,building\r\n"
MOST_TAGS_OFFERED = 200
MOST_SCANS = 5_000
DURATIONS_S = (10, 30, 60)
SOME_TAG = "a tag"
"""Stands for the tag in a survey, as it may be a person's, and surveys outlast an erasure."""
FILE_NAMES = "recorded-on-the-map.csv", "recorded-without-a-plan.csv"
"""Of the surveys that are made of samples."""


class SampleRequest(Message):
    tag: Name
    spot: Point
    floor: Floor = 0
    building: Floor | None = None
    duration_s: float = Field(default=DURATIONS_S[0], gt=0, le=max(DURATIONS_S))
    on_plan: bool = True


class Sample(Record):
    tag: str
    spot: tuple[float, float]
    floor: LevelName
    readings: int
    trained: bool = False
    """A model has been made with it."""
    on_plan: bool = True
    """Otherwise its floor had no plan, and its spot is in the survey's coordinates."""


@dataclass(frozen=True)
class Recording:
    request: SampleRequest
    ends_s: float
    heard: list[tuple[float, Scan]] = field(default_factory=list)
    """Each with its time of arrival."""


class Sampling:
    """Samples are kept apart from models, so that no failed or cancelled training can lose one."""

    def __init__(self, database: Database) -> None:
        self._database, self.records = database, Records(database, schema.samples, Sample)
        self._lock, self._storing = threading.Lock(), threading.Lock()
        self._tags: OrderedDict[str, None] = OrderedDict()
        self.recording: Recording | None = None
        self.silent_tag: str | None = None
        """Set when the last recording heard nothing."""
        self.untrained = bool(self.current(()))
        """The samples have changed since they were last given to a training."""

    def recent_tags(self) -> list[str]:
        """Those that sent scans lately, whether or not they could be located."""
        with self._lock:
            return sorted(self._tags)

    def hear(self, scans: Sequence[Scan], now_s: float) -> None:
        with self._lock:
            for scan in scans[-MOST_TAGS_OFFERED:]:
                self._tags[scan.tag] = None
                self._tags.move_to_end(scan.tag)
            while len(self._tags) > MOST_TAGS_OFFERED:
                self._tags.popitem(last=False)
            if (recording := self.recording) and len(recording.heard) < MOST_SCANS:
                recording.heard.extend((now_s, scan) for scan in scans if scan.tag == recording.request.tag)

    def record(self, request: SampleRequest, now_s: float) -> None:
        with changing(), self._lock:
            if self.recording:
                raise InputError("A sample is being recorded. Wait, or cancel that.")
            self.recording, self.silent_tag = Recording(request, now_s + request.duration_s), None

    def cancel(self) -> None:
        with changing():
            self.recording = None
        did("cancelled the recording of a sample")

    def step(self, now_s: float) -> None:
        with self._storing:
            if (recording := self.recording) and now_s >= recording.ends_s:
                self._store(recording)

    def erase(self, tag: str) -> None:
        """Its samples stay, and no longer tell who took them."""
        with self._storing, self._lock:
            self._tags.pop(tag, None)
            if self.recording and self.recording.request.tag == tag:
                self.recording = None
            if self.silent_tag == tag:
                self.silent_tag = None
        with self._database.write():
            for sample in self.records.latest():
                if sample.tag == tag:  # earlier releases wrote it into each row too
                    rows = _nameless(self.records.content(sample.id), tag)
                    self.records.save(sample.changed(tag=SOME_TAG), rows)
            rewrite_files(self._database, FILE_NAMES, lambda survey: _nameless(survey, tag))

    def _store(self, recording: Recording) -> None:
        with self._lock:
            rows, request = _rows(recording), recording.request
        if rows:
            sample = Sample(
                tag=request.tag,
                spot=request.spot,
                floor=request.floor,
                readings=len(rows),
                on_plan=request.on_plan,
            )
            self.records.add(sample, as_csv(rows))
            self.untrained = True
        self.recording, self.silent_tag = None, None if rows else request.tag

    def remove(self, sample_id: int) -> None:
        self.records.remove(sample_id)
        did(f"removed sample {sample_id}")
        self.untrained = True

    def current(self, in_live_model: Collection[int]) -> tuple[int, ...]:
        """The ids of those to train on. A sample that went out with its survey stays out."""
        samples = reversed(self.records.latest())
        return tuple(sample.id for sample in samples if sample.id in in_live_model or not sample.trained)

    def mark_trained(self, sample_ids: Collection[int]) -> None:
        for sample in self.records.latest():
            if sample.id in sample_ids and not sample.trained:
                self.records.save(sample.changed(trained=True))

    def as_survey(self, sample_ids: Sequence[int]) -> bytes:
        """One long table."""
        return HEADER + b"".join(map(self.records.content, sample_ids))


def as_csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _nameless(table: bytes, tag: str) -> bytes:
    """The tag is the cell after each row's time."""
    cell = as_csv([["", tag, ""]]).rstrip()
    return re.sub(rb"(?m)^([\d.]+)" + re.escape(cell), rb"\1,%s," % SOME_TAG.encode(), table)


def _rows(recording: Recording) -> list[tuple[object, ...]]:
    request = recording.request
    where = *request.spot, request.floor, request.building
    if not recording.heard:
        return []
    # A scanner that was cut off sends its backlog, which was measured somewhere else.
    clock_ahead_s = max(scan.time_s - arrived_s for arrived_s, scan in recording.heard)
    began_s = recording.ends_s - request.duration_s
    return [
        (scan.time_s - clock_ahead_s, SOME_TAG, name, dbm, (scan.snr_db or {}).get(name), *where)
        for _, scan in recording.heard
        if scan.time_s - clock_ahead_s >= began_s
        for name, dbm in scan.rssi_dbm.items()
    ]
