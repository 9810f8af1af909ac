"""Where each tag is now: its scans are pieced together, located, and smoothed over time."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from models.locating.motion import Steps, Tracks
from models.locating.readings import Floats, Indices
from twin.levels import LevelName
from twin.radio.inbox import Inbox, Sighting
from twin.radio.model import RadioModel
from twin.radio.survey import Scan

BRIDGED_S = 60
"""`track` goes on giving rows for a silent tag this long."""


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


class Tracker:
    """Follows all the tags of a site. One thread owns it."""

    def __init__(self, model: RadioModel) -> None:
        self._model = model
        self._tracks = Tracks()
        self._inboxes: dict[str, Inbox] = {}
        self._slots: dict[str, int] = {}
        self._free_slots: list[int] = []
        self.use(model)

    def use(self, model: RadioModel) -> None:
        """Locate with `model` from now on. Tracks carry on where it has their level."""
        if model is not self._model:
            number = {level: number for number, level in enumerate(model.levels)}
            self._tracks.renumber_levels(np.array([number.get(level, -1) for level in self._model.levels]))
            for inbox in self._inboxes.values():
                inbox.allow_repeat()
        self._model = model
        self._known = frozenset(model.transmitters)
        self._widest_m = math.dist(*model.locator.corners) + model.expected.p90_m

    def forget(self, tag: str) -> None:
        if tag in self._slots:
            self._free_slots.append(self._slots.pop(tag))
            del self._inboxes[tag]

    def update(self, scans: Sequence[Scan]) -> Positions:
        """A row for each tag of the batch that has a fix. Scans with no known transmitter are left out."""
        by_tag: defaultdict[str, list[Scan]] = defaultdict(list)
        for scan in sorted((scan for scan in scans if self._is_usable(scan)), key=attrgetter("time_s")):
            by_tag[scan.tag].append(scan)

        slots: list[int] = []
        sightings: list[Sighting] = []
        for tag, own_scans in by_tag.items():
            if tag not in self._slots:
                self._admit(tag)
            for sighting in self._inboxes[tag].receive(own_scans, self._known):
                slots.append(self._slots[tag])
                sightings.append(sighting)

        if sightings:
            time_s, rssi_dbm, fresh_share, revises = zip(*sightings, strict=True)
            steps = Steps(np.array(slots), np.array(time_s, float), np.array(fresh_share), np.array(revises))
            self._tracks.advance(steps, self._model.locate_scans(rssi_dbm))
        return self.at({tag: self._inboxes[tag].time_s for tag in by_tag})

    def at(self, time_s: Mapping[str, float]) -> Positions:
        """Tags already seen, each at a time since its last scan. The radius grows with the silence."""
        slots = np.fromiter(map(self._slots.__getitem__, time_s), np.int64)
        times_s = np.fromiter(time_s.values(), float)
        xy, level, radius_m = self._tracks.estimate(slots, times_s)
        # Momentum must not carry a tag out of the surveyed area.
        xy, radius_m = xy.clip(*self._model.locator.corners), radius_m.clip(max=self._widest_m)
        fixed = level >= 0
        tags = [tag for tag, has_fix in zip(time_s, fixed.tolist(), strict=True) if has_fix]
        return Positions(tags, times_s[fixed], xy[fixed], level[fixed], radius_m[fixed])

    def _is_usable(self, scan: Scan) -> bool:
        return math.isfinite(scan.time_s) and not self._known.isdisjoint(scan.rssi_dbm)

    def _admit(self, tag: str) -> None:
        slot = self._free_slots.pop() if self._free_slots else len(self._slots)
        self._tracks.clear(slot)
        self._slots[tag], self._inboxes[tag] = slot, Inbox()


def track(model: RadioModel, scans: Sequence[Scan]) -> Iterator[TrackRow]:
    """A row for each tag and whole second, from the readings up to that second only."""
    by_second: defaultdict[int, list[Scan]] = defaultdict(list)
    for scan in scans:
        by_second[math.ceil(scan.time_s)].append(scan)
    seconds = sorted(by_second)
    seconds += [last + 1 for last in seconds[-1:]]  # where the rows end

    tracker = Tracker(model)
    last_heard: dict[str, int] = {}
    for heard, next_heard in pairwise(seconds):
        last_heard |= dict.fromkeys(tracker.update(by_second[heard]).tags, heard)
        for second in range(heard, min(next_heard, heard + BRIDGED_S + 1)):
            last_heard = {tag: last for tag, last in last_heard.items() if second - last <= BRIDGED_S}
            now = tracker.at(dict.fromkeys(sorted(last_heard), second))
            rows = zip(now.tags, now.xy.tolist(), now.level.tolist(), now.radius_m.tolist(), strict=True)
            for tag, (x, y), level, radius_m in rows:
                yield TrackRow(second, tag, x, y, model.levels[level].floor, radius_m)
