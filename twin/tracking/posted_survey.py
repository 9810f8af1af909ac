"""A survey that a scanner posts as it walks: each scan comes with the label of the place where it stands.

A label's scans are kept together. Once they stop coming, and the label gives coordinates, they are a sample.
"""

import io
import threading
from collections.abc import Callable

import numpy as np
import shapely
import sqlalchemy as sql

from twin.access.acting import did
from twin.errors import InputError, NotFound
from twin.jobs.jobs import Job
from twin.messages import Message, parse, parse_point
from twin.radio.reading.options import SurveyOptions
from twin.radio.retraining import Retraining
from twin.radio.sampling import Sample, SampleRequest, as_csv
from twin.radio.survey import Scan
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.database import Database

KEY = "posted_survey:"
SCANNER = "FIND3 scanner"
"""Stands for the device, which may be a person's: surveys are kept when a person is erased."""
MAX_LABELS, MAX_READINGS_A_LABEL, MAX_SAMPLES = 200, 5_000, 5_000
QUIET_S = 45.0
"""Android scans only about every 30 s."""


class Stay(Message):
    label: str
    heard_s: float
    scans: tuple[tuple[float, dict[str, float]], ...] = ()
    """Each with its time."""


class PostedSurvey:
    """Every method may be called from any thread."""

    def __init__(self, database: Database, training: Retraining, snapshot: Callable[[], Snapshot]) -> None:
        self._database, self._training, self._snapshot = database, training, snapshot
        self._lock = threading.Lock()
        rows = database.read(sql.select(schema.settings).where(schema.settings.c.key.startswith(KEY)))
        self._stays = {stay.label: stay for stay in (Stay.model_validate(row.value) for row in rows)}

    def stays(self) -> list[Stay]:
        with self._lock:
            return sorted(self._stays.values(), key=lambda stay: stay.label)

    def hear(self, label: str, scan: Scan, now_s: float) -> None:
        label, now = label.casefold(), self._snapshot()
        if (where := self.where(label)) and _is_outside(where, now):
            raise InputError(f"The place “{label}” is outside the building. Give x,y in metres.")
        with self._lock:
            stay = self._stays.get(label) or self._new_stay(label, now_s)
            is_repeat = stay.scans and stay.scans[-1][1] == scan.rssi_dbm  # Android's, when it may not scan
            is_full = sum(len(rssi) for _, rssi in stay.scans) >= MAX_READINGS_A_LABEL
            if is_repeat or is_full or not scan.rssi_dbm:
                if stay.scans:
                    self._stays[label] = stay.model_copy(update={"heard_s": now_s})
                return
            stay = Stay(label=label, heard_s=now_s, scans=(*stay.scans, (now_s, scan.rssi_dbm)))
            self._database.set_setting(KEY + label, stay.model_dump(mode="json"))
            self._stays[label] = stay

    def where(self, label: str) -> SampleRequest | None:
        """A station's name, or "x,y", or "x,y@floor"."""
        now = self._snapshot()
        named = [each for each in now.floors.stations if each.name.casefold() == label]
        if named:
            return SampleRequest(tag=SCANNER, spot=named[0].position, floor=named[0].floor)
        point, _, floor = label.partition("@")
        floors = {str(name).casefold(): name for name in now.floor_names()}
        try:
            on = floors.get(floor.strip(), floor) if floor else now.busiest_floor()
            return parse(SampleRequest, {"tag": SCANNER, "spot": parse_point(point), "floor": on})
        except InputError:
            return None

    def step(self) -> None:
        now = self._snapshot()
        if now.model and now.model.names_places:
            return  # samples with coordinates cannot be added to it
        for stay in self.stays():
            if abs(now.now_s - stay.heard_s) >= QUIET_S and (where := self.where(stay.label)):
                self._make_sample(stay.label, where, now)

    def learn_places(self) -> Job:
        """Train a model that tells which label a tag is at, as FIND3 does. The scans stay, to be added to."""
        model, stays = self._snapshot().model, self.stays()
        if model and not model.names_places:
            raise InputError("The live model gives coordinates. Add a station for each label instead.")
        if len(stays) < 2:
            raise InputError("Record at least two places first.")
        rows = [
            (time_s, SCANNER, name, dbm, stay.label)
            for stay in stays
            for time_s, rssi in stay.scans
            for name, dbm in rssi.items()
        ]
        table = io.BytesIO(as_csv([("time", "tag", "receiver", "rssi", "place"), *rows]))
        job = self._training.upload("find3-places.csv", table, SurveyOptions())
        did(f"trained on {len(stays)} places that FIND3 scanners recorded")
        return job

    def discard(self, label: str) -> None:
        with self._lock:
            if label not in self._stays:
                raise NotFound(f"No scans wait under “{label}”.")
            self._delete(label)
            del self._stays[label]
        did(f"discarded the scans labelled {label}")

    def _new_stay(self, label: str, now_s: float) -> Stay:
        if len(self._stays) >= MAX_LABELS:
            raise InputError(f"{MAX_LABELS} labels wait already. Place or discard some on the Devices page.")
        [[samples]] = self._database.read(sql.select(sql.func.count()).select_from(schema.samples))
        if samples >= MAX_SAMPLES:
            raise InputError(f"A site holds at most {MAX_SAMPLES:,} samples. Delete some on the Radio page.")
        return Stay(label=label, heard_s=now_s)

    def _make_sample(self, label: str, where: SampleRequest, now: Snapshot) -> None:
        building = None
        if model := now.model:
            nearest = np.hypot(*(model.places.xy - where.spot).T).argmin()
            building = model.levels[model.places.level[nearest]].building
        sampling = self._training.sampling
        with self._lock:
            if not (stay := self._stays.get(label)):
                return
            rows = [
                (time_s, SCANNER, name, dbm, None, *where.spot, where.floor, building)
                for time_s, rssi in stay.scans
                for name, dbm in rssi.items()
            ]
            with self._database.write():
                sample = Sample(tag=SCANNER, spot=where.spot, floor=where.floor, readings=len(rows))
                sampling.records.add(sample, as_csv(rows))
                self._delete(label)
            del self._stays[label]
        sampling.untrained = True

    def _delete(self, label: str) -> None:
        with self._database.write() as connection:
            connection.execute(schema.settings.delete().where(schema.settings.c.key == KEY + label))


def _is_outside(where: SampleRequest, now: Snapshot) -> bool:
    plan = now.floors.plan_of(where.floor)
    return plan is not None and not shapely.intersects_xy(plan.footprint, *where.spot)
