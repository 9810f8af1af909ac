"""Where each tag is now: its scans are pieced together, located, and smoothed over time."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from models.locating.gaits import Records
from models.locating.markers import Markers
from models.locating.motion import STEP, Tracks, radius_after
from models.locating.readings import Floats, Indices
from models.locating.walls import OpenFloor
from twin.levels import Level, LevelName
from twin.plan.model import Plan
from twin.radio.inbox import Fix, Inbox, Sighting
from twin.radio.model import RadioModel
from twin.radio.odometer import NO_MILEAGE, Mileage, Odometer, has_odometry
from twin.radio.on_all_cores import locate_on_all_cores
from twin.radio.open_floor import Ground, ground_of
from twin.radio.survey import Scan

PlanOf = Callable[[LevelName], Plan | None]

BRIDGED_S = 60
"""`track` goes on giving rows for a silent tag this long."""
FARTHEST_M = 1e9


@dataclass(frozen=True, slots=True)
class Placed:
    """A ready-made position, as from UWB or an RFID gate, by the same clock as the tag's scans."""

    tag: str
    time_s: float
    x: float
    y: float
    level: Level
    radius_m: float
    """Holds the true position 9 times in 10."""


@dataclass(frozen=True)
class Positions:
    tags: list[str]
    time_s: Floats
    """By each tag's own clock."""
    xy: Floats
    level: Indices
    """An index into the levels of the tracker's model."""
    radius_m: Floats


class TrackRow(NamedTuple):
    time_s: int
    tag: str
    x: float
    y: float
    floor: LevelName
    radius_m: float
    place: str | None


class Tracker:
    """Follows all the tags of a site. One thread owns it."""

    def __init__(self, model: RadioModel) -> None:
        self._tracks, self._markers = Tracks(), Markers()
        self._inboxes: dict[str, Inbox] = {}
        self._odometers: dict[str, Odometer] = {}
        self._slots: dict[str, int] = {}
        self._free_slots: list[int] = []
        self._plan_of: PlanOf | None = None
        self._adopt(model)

    def use(self, model: RadioModel) -> None:
        """Locate with `model` from now on. Tracks carry on where it has their level."""
        if model is self._model:
            return
        old_levels = self._model.levels
        self._adopt(model)
        new_number = np.array([self._level_numbers.get(level, -1) for level in old_levels])
        self._tracks.renumber_levels(new_number)
        self._markers.renumber_levels(new_number)
        for inbox in self._inboxes.values():
            inbox.allow_repeat()
            inbox.close_second()

    def use_plans(self, plan_of: PlanOf) -> None:
        """Keep tags out of walls. `plan_of` is asked at each update, so a floor's plan may change."""
        self._plan_of = plan_of
        for number in range(len(self._model.levels)):  # now, so that a rehearsal spares the live tracker
            self._floor_of(number)

    def forget(self, tag: str) -> None:
        if tag in self._slots:
            self._free_slots.append(self._slots.pop(tag))
            del self._inboxes[tag]
            self._odometers.pop(tag, None)

    def update(self, scans: Sequence[Scan]) -> Positions:
        """A row for each tag of the batch that has a fix. Scans with nothing to go by are left out."""
        by_tag: defaultdict[str, list[Scan]] = defaultdict(list)
        for scan in sorted((scan for scan in scans if self._is_usable(scan)), key=attrgetter("time_s")):
            by_tag[scan.tag].append(scan)
            if scan.odometry and scan.tag not in self._odometers:
                self._odometers[scan.tag] = Odometer()

        slots: list[int] = []
        sightings: list[Sighting] = []
        mileages: dict[int, Mileage] = {}
        for tag, own_scans in by_tag.items():
            slot = self._slot_of(tag)
            if tag in self._odometers:
                for sighting, mileage in self._receive_with_odometry(tag, own_scans):
                    mileages[len(sightings)] = mileage
                    sightings.append(sighting)
            else:
                sightings += self._inboxes[tag].receive(own_scans, self._known)
            slots += [slot] * (len(sightings) - len(slots))

        if sightings:
            self._advance(self._radio_steps(slots, sightings, mileages))
        return self.at({tag: self._inboxes[tag].time_s for tag in by_tag})

    def place(self, placed: Sequence[Placed]) -> Positions:
        """A row for each tag of the batch. Positions on a level that the model lacks are left out."""
        usable = [one for one in placed if one.level in self._level_numbers and _is_plausible(one)]
        usable.sort(key=attrgetter("tag", "time_s"))
        if usable:
            steps = _blank_steps([self._slot_of(one.tag) for one in usable])
            steps["time_s"] = [one.time_s for one in usable]
            steps["fix"] = [complex(one.x, one.y) for one in usable]
            steps["level"] = [self._level_numbers[one.level] for one in usable]
            steps["radius_m"] = [one.radius_m for one in usable]
            steps["placed"] = True
            self._advance(steps)
        for one in usable:
            self._inboxes[one.tag].close_second()
        return self.at({one.tag: one.time_s for one in usable})

    def at(self, time_s: Mapping[str, float]) -> Positions:
        """Tags already seen, each at a time no earlier than its last news. The radius grows with silence."""
        markers = self._markers.at(np.fromiter(map(self._slots.__getitem__, time_s), np.int64))
        times_s = np.maximum(np.fromiter(time_s.values(), float), markers["time_s"])
        xy = np.column_stack([markers["position"].real, markers["position"].imag])
        radius_m = radius_after(markers, times_s).clip(
            max=np.where(markers["guided"], np.inf, self._widest_m)
        )
        fixed = markers["level"] >= 0
        tags = [tag for tag, has_fix in zip(time_s, fixed.tolist(), strict=True) if has_fix]
        return Positions(tags, times_s[fixed], xy[fixed], markers["level"][fixed], radius_m[fixed])

    def _adopt(self, model: RadioModel) -> None:
        self._model = model
        self._known = frozenset(model.transmitters)
        self._level_numbers = {level: number for number, level in enumerate(model.levels)}
        self._corners = np.array([model.places.xy.min(axis=0), model.places.xy.max(axis=0)])
        self._widest_m = math.dist(*self._corners) + model.expected.p90_m
        self._grounds: dict[int, Ground] = {}

    def _is_usable(self, scan: Scan) -> bool:
        return math.isfinite(scan.time_s) and (
            not self._known.isdisjoint(scan.rssi_dbm) or has_odometry(scan)
        )

    def _slot_of(self, tag: str) -> int:
        if tag not in self._slots:
            slot = self._free_slots.pop() if self._free_slots else len(self._slots)
            self._tracks.clear(slot)
            self._markers.clear(slot)
            self._slots[tag], self._inboxes[tag] = slot, Inbox()
        return self._slots[tag]

    def _receive_with_odometry(self, tag: str, scans: list[Scan]) -> Iterator[tuple[Sighting, Mileage]]:
        heard = [scan for scan in scans if not self._known.isdisjoint(scan.rssi_dbm)]
        sightings = self._inboxes[tag].receive(heard, self._known) if heard else []
        return self._odometers[tag].thread(scans, sightings)

    def _radio_steps(
        self, slots: list[int], sightings: list[Sighting], mileages: dict[int, Mileage]
    ) -> Records:
        steps = _blank_steps(slots)
        steps["time_s"], readings, steps["fresh_share"], steps["revises"], given = zip(
            *sightings, strict=True
        )
        wanted = steps["fresh_share"] > 0
        if ready := {row: fix for row, fix in enumerate(given) if fix and self._is_of_the_model(fix)}:
            rows, (_, x, y, level, radius_m) = list(ready), zip(*ready.values(), strict=True)
            steps["fix"][rows], wanted[rows] = np.array(x) + 1j * np.array(y), False
            steps["level"][rows], steps["radius_m"][rows] = level, radius_m
        heard = np.flatnonzero(wanted)
        if len(heard):
            fixes = locate_on_all_cores(self._model, [readings[row] for row in heard.tolist()])
            steps["fix"][heard] = fixes.xy[:, 0] + 1j * fixes.xy[:, 1]
            steps["level"][heard], steps["radius_m"][heard] = fixes.level, fixes.radius_m
        if mileages:
            rows = list(mileages)
            steps["odometry_s"][rows], steps["odometry"][rows] = zip(*mileages.values(), strict=True)
        return steps

    def _is_of_the_model(self, fix: Fix) -> bool:
        return fix.model_digest == self._model.digest and 0 <= fix.level < len(self._model.levels)

    def _advance(self, steps: Records) -> None:
        self._markers.follow(steps, self._tracks.advance(steps), self._corners, self._floor_of)

    def _floor_of(self, number: int) -> OpenFloor | None:
        level, places = self._model.levels[number], self._model.places
        plan = self._plan_of(level.floor) if self._plan_of and level.place is None else None
        if plan is None:
            return None
        if number not in self._grounds or self._grounds[number].plan is not plan:
            self._grounds[number] = ground_of(plan, places.xy[places.level == number])
        return self._grounds[number].open_floor


def _is_plausible(placed: Placed) -> bool:
    return math.isfinite(placed.time_s) and abs(placed.x) + abs(placed.y) + abs(placed.radius_m) < FARTHEST_M


def _blank_steps(slots: list[int]) -> Records:
    steps = np.zeros(len(slots), STEP)
    steps["slot"], steps["level"], steps["odometry_s"] = slots, -1, NO_MILEAGE.time_s
    return steps


def track(model: RadioModel, scans: Sequence[Scan], plan_of: PlanOf | None = None) -> Iterator[TrackRow]:
    """A row for each tag and whole second, from the readings up to that second only."""
    by_second: defaultdict[int, list[Scan]] = defaultdict(list)
    for scan in scans:
        by_second[math.ceil(scan.time_s)].append(scan)
    seconds = sorted(by_second)
    seconds += [last + 1 for last in seconds[-1:]]  # where the rows end

    tracker = Tracker(model)
    if plan_of:
        tracker.use_plans(plan_of)
    last_heard: dict[str, int] = {}
    for heard, next_heard in pairwise(seconds):
        last_heard |= dict.fromkeys(tracker.update(by_second[heard]).tags, heard)
        for second in range(heard, min(next_heard, heard + BRIDGED_S + 1)):
            last_heard = {tag: last for tag, last in last_heard.items() if second - last <= BRIDGED_S}
            now = tracker.at(dict.fromkeys(sorted(last_heard), second))
            rows = zip(now.tags, now.xy.tolist(), now.level.tolist(), now.radius_m.tolist(), strict=True)
            for tag, (x, y), level, radius_m in rows:
                _, floor, place = model.levels[level]
                yield TrackRow(second, tag, x, y, floor, radius_m, place)
