"""Turns what devices report into where things are: scan -> tracker -> asset table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twin.errors import InputError
from twin.levels import Level, LevelName
from twin.messages import Kind, PathMessage, PositionMessage, ScanMessage
from twin.radio.inbox import Fix, LocatedScan
from twin.radio.live_error import LiveError
from twin.radio.model import RadioModel
from twin.radio.names import heard_readings, heard_snr
from twin.radio.survey import Scan
from twin.radio.tracking import Placed, PlanOf, Positions, Tracker
from twin.radio.workbench.health import Health
from twin.store.assets import FORGET_AFTER_S, FRESH_S, KINDS, MAX_LEVELS, AssetTable

PLACED_OUTRANKS_RADIO_S = 3.0
LATE_WITHIN_S = 60.0
"""A position this much older than the last one is late. Any older, and the device's clock was reset."""
CROWDED_FROM = 40_000
PASSING_KEPT_S = 300.0
"""With that many assets, one that was only passing is forgotten after this silence, to make room."""
MAX_UNLOCATED = 500
MAX_PATHS = 500
PATH_SHOWN_S = 600.0


@dataclass(frozen=True)
class ShownPath:
    robot: str
    floor: LevelName
    points: tuple[tuple[float, float], ...]
    heard_s: float


def clean_scan(message: ScanMessage, now_s: float, fix: Fix | None = None) -> Scan:
    snr_db = heard_snr(message.snr) if message.snr else None
    fields = message.tag, message.time or now_s, heard_readings(message.rssi), snr_db, message.odometry
    return LocatedScan(*fields, fix) if fix else Scan(*fields)


class Presence:
    """Changed by the twin's loop alone."""

    def __init__(self, assets: AssetTable) -> None:
        self.assets = assets
        self.paths: tuple[ShownPath, ...] = ()
        self.unlocated: Mapping[str, float] = {}
        """When each tag last sent a scan that gave no fix. Replaced whole, so any thread may read it."""
        self._tracker: Tracker | None = None
        self._levels: tuple[Level, ...] = ()
        self.live_error = LiveError()
        self.health = Health()

    def use(self, model: RadioModel, plan_of: PlanOf) -> None:
        self._tracker = self._tracker or Tracker(model)
        self._tracker.use(model)
        self._tracker.use_plans(plan_of)
        self.health.use(model)
        self._levels = model.levels
        self.live_error = LiveError()

    def locate(self, scans: Sequence[Scan], kinds: dict[str, Kind], now_s: float) -> list[str]:
        """Returns the tags that got a fix."""
        if self._tracker is None:
            self.health.hear(scans, None, now_s)
            self._note_unlocated(scans, (), now_s)
            return []
        fixes = self._tracker.update(scans)
        self.health.hear(scans, fixes, now_s)
        for tag in self.assets.unknown(self._note_unlocated(scans, fixes.tags, now_s)):
            self._tracker.forget(tag)  # only assets are counted, and so only they may take up memory
        indices = self.assets.indices(fixes.tags, now_s)
        rows = self.assets.rows
        rows["located_s"][indices] = now_s
        if kinds:
            for index, tag in zip(indices.tolist(), fixes.tags, strict=True):
                if tag in kinds:
                    rows["kind"][index] = KINDS.index(kinds[tag])

        # Where an asset also reports a better position, its radio fix tells how good the radio is.
        outranked = now_s - rows["placed_s"][indices] <= PLACED_OUTRANKS_RADIO_S
        if outranked.any() and self._levels[0].place is None:
            known = rows[["x", "y"]][indices[outranked]].tolist()
            for position, fix in zip(known, fixes.xy[outranked].tolist(), strict=True):
                self.live_error.add(position, fix, now_s)
        self._show(fixes, indices, ~outranked, now_s)
        return fixes.tags

    def place(self, positions: Sequence[PositionMessage], now_s: float, overrule: bool = False) -> None:
        """One that states its accuracy is weighed against the asset's radio fixes, unless it overrules."""
        levels = [self._level_of(position) for position in positions]
        if not self.assets.has_room_for(levels):
            raise InputError(f"A site holds at most {MAX_LEVELS:,} floors and named places.")
        level_codes = [self.assets.level_code(level) for level in levels]
        indices = self.assets.indices([position.id for position in positions], now_s)
        rows = self.assets.rows
        last_time_s, located_s, kinds = rows["time_s"], rows["located_s"], rows["kind"]
        weighed = []
        for index, position, level, code in zip(
            indices.tolist(), positions, levels, level_codes, strict=True
        ):
            if position.time and 0 < last_time_s[index] - position.time <= LATE_WITHIN_S:
                continue
            time_s, radius_m = position.time or now_s, position.radius_m
            placed_s = now_s
            if radius_m and not overrule and now_s - located_s[index] <= FRESH_S and level in self._levels:
                weighed.append(Placed(position.id, time_s, position.x, position.y, level, radius_m))
                placed_s = 0
            rows[index] = (
                position.x,
                position.y,
                math.nan if radius_m is None else radius_m,
                math.nan if position.heading_rad is None else position.heading_rad,
                time_s,
                now_s,
                placed_s,
                located_s[index],
                code,
                KINDS.index(position.kind) if position.kind else kinds[index],
            )
        if weighed and self._tracker:
            fused = self._tracker.place(weighed)
            self._show(fused, self.assets.indices(fused.tags), slice(None), now_s)

    def show_path(self, path: PathMessage, now_s: float) -> None:
        others = tuple(shown for shown in self.paths if shown.robot != path.robot)
        if len(others) >= MAX_PATHS:
            raise InputError(f"At most {MAX_PATHS} paths can be shown at once.")
        floor = self._last_level(path.robot).floor if path.floor is None else path.floor
        shown = ShownPath(path.robot, floor, tuple(path.points), now_s)
        self.paths = (*others, shown) if path.points else others

    def remove(self, asset_id: str) -> None:
        self.assets.remove(asset_id)
        self.unlocated = {tag: heard_s for tag, heard_s in self.unlocated.items() if tag != asset_id}
        self.paths = tuple(shown for shown in self.paths if shown.robot != asset_id)
        if self._tracker:
            self._tracker.forget(asset_id)

    def step(self, now_s: float) -> None:
        gone = self.assets.forget(now_s - FORGET_AFTER_S)
        if len(self.assets.rows) >= CROWDED_FROM:
            gone += self.assets.forget_passing(now_s // 10 * 10 - PASSING_KEPT_S)  # not a few at each step
        for tag in gone:
            if self._tracker:
                self._tracker.forget(tag)
        if self.paths and now_s - self.paths[0].heard_s > PATH_SHOWN_S:
            self.paths = self.paths[1:]
        self.live_error.step(now_s)

    def _note_unlocated(self, scans: Sequence[Scan], located: Sequence[str], now_s: float) -> set[str]:
        tags = {scan.tag for scan in scans}
        missed = tags.difference(located)
        if missed or not self.unlocated.keys().isdisjoint(tags):
            others = [(tag, heard_s) for tag, heard_s in self.unlocated.items() if tag not in tags]
            self.unlocated = dict([*others, *((tag, now_s) for tag in missed)][-MAX_UNLOCATED:])
        return missed

    def _show(
        self, tracked: Positions, indices: NDArray[np.intp], chosen: NDArray[np.bool_] | slice, now_s: float
    ) -> None:
        """Write the `chosen` of the tracked tags into their rows, which are at `indices`."""
        indices, rows = indices[chosen], self.assets.rows
        rows["x"][indices], rows["y"][indices] = tracked.xy[chosen].T
        rows["radius_m"][indices], rows["heading_rad"][indices] = tracked.radius_m[chosen], math.nan
        rows["time_s"][indices], rows["heard_s"][indices] = tracked.time_s[chosen], now_s
        numbers = tracked.level[chosen].tolist()
        codes = {number: self.assets.level_code(self._levels[number]) for number in set(numbers)}
        rows["level"][indices] = [codes[number] for number in numbers]

    def _level_of(self, position: PositionMessage) -> Level:
        last = self._last_level(position.id)
        building = last.building if position.building is None else position.building
        return Level(building, last.floor if position.floor is None else position.floor)

    def _last_level(self, asset_id: str) -> Level:
        """For a message that names none: the asset's own, or else the survey's first."""
        return self.assets.level_of(asset_id) or next(iter(self._levels), Level())
