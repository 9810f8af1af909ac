"""One robot's floor and pose, from its senses and the scans that the twin has heard of it."""

import weakref
from collections import deque

import numpy as np

from models.driving.clearance import Floats
from models.driving.pose import Pose, PoseFilter
from models.driving.pose_fixes import Heard
from models.driving.pose_radio import RadioSlopes
from models.locating.readings import Indices
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.levels import Level, LevelName
from twin.radio.inbox import Inbox, Sighting
from twin.radio.model import RadioModel
from twin.radio.survey import Scan
from twin.snapshot import Snapshot

MOST_SCANS_WAITING = 200
OLDEST_SCAN_S, NEWEST_SCAN_S = 6.0, -1.0
FIXES_TO_CHANGE_FLOOR = 4
LEAST_RADIUS_M = 0.3

_slopes: weakref.WeakKeyDictionary[RadioModel, dict[int, RadioSlopes]] = weakref.WeakKeyDictionary()


def slopes_of(model: RadioModel, level: int) -> RadioSlopes:
    by_level = _slopes.setdefault(model, {})
    if level not in by_level:
        on_level: Indices = np.flatnonzero(model.places.level == level)
        by_level[level] = RadioSlopes(model.places.take(on_level))
    return by_level[level]


def obstacle_to_locating(snapshot: Snapshot) -> str:
    if snapshot.model is None or snapshot.model.names_places:
        return "The site has no survey with coordinates to locate it by"
    return "The survey and the plan do not fit together" if snapshot.misfit else ""


class Bearings:
    def __init__(self) -> None:
        self.scans: deque[Scan] = deque(maxlen=MOST_SCANS_WAITING)
        """Any thread may add to these."""
        self.filter = PoseFilter()
        self._inbox = Inbox()
        self._level: Level | None = None
        self._fixes_elsewhere = 0

    @property
    def floor(self) -> LevelName:
        return self._level.floor if self._level else 0

    def why_unplaced(self, snapshot: Snapshot) -> str:
        if self._level and snapshot.floors.at(self.floor) is None:
            return "Its floor has no plan"
        return obstacle_to_locating(snapshot) or "Waiting for its first radio scan"

    def update(self, ranges_m: Floats | None, snapshot: Snapshot, time_s: float, now_s: float) -> Pose | None:
        """Once `filter` has been moved. `time_s` is by the clock of the robot's scans."""
        if snapshot.model is None or obstacle_to_locating(snapshot):
            self.filter.start_afresh()
            return None
        if self.scans:
            scans = sorted(
                (self.scans.popleft() for _ in range(len(self.scans))), key=lambda scan: scan.time_s
            )
            for sighting in self._inbox.receive(scans, set(snapshot.model.transmitters)):
                # A scan that came without a time has the twin's.
                ages_s = time_s - sighting.time_s, now_s - sighting.time_s
                age_s = next((age_s for age_s in ages_s if NEWEST_SCAN_S <= age_s <= OLDEST_SCAN_S), None)
                if age_s is not None and not sighting.revises:
                    self._hear(sighting, max(age_s, 0.0), snapshot.model)
        if plan := snapshot.floors.plan_of(self.floor):
            return self.filter.settle(ranges_m, solids_of_plan(plan), clearance_of_plan(plan))
        self.filter.start_afresh()
        return None

    def _hear(self, sighting: Sighting, age_s: float, model: RadioModel) -> None:
        fixes = model.locate_scans([sighting.rssi_dbm])
        if (level := int(fixes.level[0])) < 0:
            return
        self._fixes_elsewhere = 0 if model.levels[level] == self._level else self._fixes_elsewhere + 1
        if self._level is None or self._fixes_elsewhere >= FIXES_TO_CHANGE_FLOOR:
            self._level, self._fixes_elsewhere = model.levels[level], 0
            self.filter.start_afresh()
        if not self._fixes_elsewhere:
            dbm = np.full(len(model.transmitters), np.nan)
            dbm[: len(model.radios)] = [sighting.rssi_dbm.get(name, np.nan) for name in model.radios]
            radius_m = max(float(fixes.radius_m[0]), model.expected.mean_m, LEAST_RADIUS_M)
            heard = Heard(age_s, complex(*fixes.xy[0]), radius_m, dbm, sighting.fresh_share)
            self.filter.hear(heard, slopes_of(model, level))
