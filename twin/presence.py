"""Turns what devices report into where things are: scan -> tracker -> asset table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twin.errors import InputError
from twin.levels import Level, LevelName
from twin.messages import Kind, PathMessage, PositionMessage, ScanMessage
from twin.radio.live_error import LiveError
from twin.radio.model import RadioModel
from twin.radio.names import heard_dbm, transmitter_key
from twin.radio.survey import Scan
from twin.radio.tracking import Tracker
from twin.radio.workbench.health import Health
from twin.store.assets import FORGET_AFTER_S, KINDS, AssetTable

PLACED_OUTRANKS_RADIO_S = 3.0
LATE_WITHIN_S = 60.0
"""A position this much older than the last one is late. Any older, and the device's clock was reset."""
MAX_PATHS = 500
PATH_SHOWN_S = 600.0


@dataclass(frozen=True)
class ShownPath:
    robot: str
    floor: LevelName
    points: tuple[tuple[float, float], ...]
    heard_s: float


def clean_scan(message: ScanMessage, now_s: float) -> Scan:
    readings = {
        transmitter_key(name): dbm
        for name, value in message.rssi.items()
        if value is not None and (dbm := heard_dbm(value)) is not None
    }
    given_db = (message.snr or {}).items()
    snr_db = {transmitter_key(name): db for name, db in given_db if db is not None and math.isfinite(db)}
    return Scan(message.tag, message.time or now_s, readings, snr_db or None, message.odometry)


class Presence:
    """Changed by the twin's loop alone."""

    def __init__(self, assets: AssetTable) -> None:
        self.assets = assets
        self.paths: tuple[ShownPath, ...] = ()
        self._tracker: Tracker | None = None
        self._levels: tuple[Level, ...] = ()
        self.live_error = LiveError()
        self.health = Health()

    def use(self, model: RadioModel) -> None:
        self._tracker = self._tracker or Tracker(model)
        self._tracker.use(model)
        self.health.use(model)
        self._levels = model.levels
        self.live_error = LiveError()

    def locate(self, scans: Sequence[Scan], kinds: dict[str, Kind], now_s: float) -> int:
        """Returns how many tags got a fix."""
        if self._tracker is None:
            self.health.hear(scans, None, now_s)
            return 0
        self.assets.check_room([scan.tag for scan in scans])
        level_codes = np.array([self.assets.level_code(level) for level in self._levels])
        fixes = self._tracker.update(scans)
        self.health.hear(scans, fixes, now_s)
        indices = self.assets.indices(fixes.tags)
        rows = self.assets.rows[indices]

        # Where an asset also reports a better position, its radio fix tells how good the radio is.
        placed = now_s - rows["placed_s"] <= PLACED_OUTRANKS_RADIO_S
        for known, fix in zip(rows[["x", "y"]][placed].tolist(), fixes.xy[placed].tolist(), strict=True):
            self.live_error.add(known, fix, now_s)

        rows["x"], rows["y"] = fixes.xy.T
        rows["radius_m"], rows["heading_rad"] = fixes.radius_m, math.nan
        rows["time_s"], rows["heard_s"] = fixes.time_s, now_s
        rows["level"] = level_codes[fixes.level]
        for row, tag in enumerate(fixes.tags):
            if tag in kinds:
                rows["kind"][row] = KINDS.index(kinds[tag])
        self.assets.rows[indices[~placed]] = rows[~placed]
        return len(indices)

    def place(self, positions: Sequence[PositionMessage], now_s: float) -> None:
        level_codes = [self.assets.level_code(self._level_of(position)) for position in positions]
        indices = self.assets.indices([position.id for position in positions])
        rows = self.assets.rows
        last_time_s, kinds = rows["time_s"], rows["kind"]
        for index, position, level in zip(indices.tolist(), positions, level_codes, strict=True):
            if position.time and 0 < last_time_s[index] - position.time <= LATE_WITHIN_S:
                continue
            rows[index] = (
                position.x,
                position.y,
                math.nan if position.radius_m is None else position.radius_m,
                math.nan if position.heading_rad is None else position.heading_rad,
                position.time or now_s,
                now_s,
                now_s,
                rows["located_s"][index],
                level,
                KINDS.index(position.kind) if position.kind else kinds[index],
            )

    def show_path(self, path: PathMessage, now_s: float) -> None:
        others = tuple(shown for shown in self.paths if shown.robot != path.robot)
        if len(others) >= MAX_PATHS:
            raise InputError(f"At most {MAX_PATHS} paths can be shown at once.")
        floor = self._floor_of(path.robot) if path.floor is None else path.floor
        shown = ShownPath(path.robot, floor, tuple(path.points), now_s)
        self.paths = (*others, shown) if path.points else others

    def step(self, now_s: float) -> None:
        for tag in self.assets.forget(now_s - FORGET_AFTER_S):
            if self._tracker:
                self._tracker.forget(tag)
        if self.paths and now_s - self.paths[0].heard_s > PATH_SHOWN_S:
            self.paths = self.paths[1:]
        self.live_error.step(now_s)

    def _level_of(self, position: PositionMessage) -> Level:
        floor = self._floor_of(position.id) if position.floor is None else position.floor
        return Level(position.building, floor)

    def _floor_of(self, asset_id: str) -> LevelName:
        """For a message that names no floor: the asset's last one, or else the survey's first."""
        level = self.assets.level_of(asset_id) or next(iter(self._levels), Level())
        return level.floor
