"""The operator's rules about zones and assets, and who breaks them now."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field
from scipy.spatial import KDTree

from twin.errors import InputError
from twin.messages import Kind, Name
from twin.plan.places import Zone
from twin.store.assets import FORGET_AFTER_S, KINDS, Assets
from twin.store.records import Record
from twin.units import DAY_S, HOUR_S
from twin.watch.alarm import Priority, Report, Watch

LOST_S = 300.0
"""A person who has been silent for so long has gone. Things stay where they were last heard."""
Delay = Annotated[float, Field(ge=0, le=HOUR_S)]


class RuleKind(StrEnum):
    FORBIDDEN = "forbidden"
    TOO_MANY = "too-many"
    TOO_LONG = "too-long"
    NEAR_ROBOT = "near-robot"
    SILENT = "silent"


class Usual(NamedTuple):
    title: str
    priority: Priority
    on_delay_s: float
    off_delay_s: float
    limits: tuple[float, float] | None
    unit: str = ""
    needs_zone: bool = True


USUAL = {
    RuleKind.FORBIDDEN: Usual("Entry forbidden", Priority.HIGH, 0, 10, None),
    RuleKind.TOO_MANY: Usual("Too many", Priority.MEDIUM, 10, 30, (0, 50_000), "assets"),
    RuleKind.TOO_LONG: Usual("Too long", Priority.LOW, 0, 10, (1, 365 * DAY_S), "s"),
    RuleKind.NEAR_ROBOT: Usual("Person near a robot", Priority.HIGH, 2, 15, (0.1, 50), "m", needs_zone=False),
    RuleKind.SILENT: Usual(
        "Tag gone silent", Priority.LOW, 0, 10, (5, FORGET_AFTER_S / 2), "s", needs_zone=False
    ),
}


class Rule(Record):
    """What is left out of priority and delays is as usual for its kind."""

    model_config = ConfigDict(extra="forbid")

    kind: RuleKind
    zone_id: int | None = None
    asset_kind: Kind | None = None
    group: Name | None = None
    limit: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """The most assets, seconds inside, metres apart or seconds of silence."""
    priority: Priority | None = None
    on_delay_s: Delay | None = None
    off_delay_s: Delay | None = None

    @property
    def key(self) -> str:
        return f"rule-{self.id}"

    @property
    def subject_kind(self) -> Kind | None:
        is_for_people = self.kind == RuleKind.NEAR_ROBOT and not self.group
        return self.asset_kind or ("person" if is_for_people else None)

    def completed(self) -> "Rule":
        """Checked, and with nothing left out."""
        usual = USUAL[self.kind]
        if usual.needs_zone and self.zone_id is None:
            raise InputError(f"“{usual.title}” needs a zone.")
        if usual.limits and (self.limit is None or not usual.limits[0] <= self.limit <= usual.limits[1]):
            least, most = (f"{each:,.10g}" for each in usual.limits)
            raise InputError(f"“{usual.title}” needs a limit from {least} to {most} {usual.unit}.")
        if self.kind == RuleKind.TOO_MANY and (self.limit or 0) % 1:
            raise InputError("The most that may be inside is a whole number.")
        if self.kind == RuleKind.NEAR_ROBOT and self.asset_kind == "robot":
            raise InputError(f"“{usual.title}” is for people or tags. Robots keep apart by themselves.")
        left_out = [name for name in ("priority", "on_delay_s", "off_delay_s") if getattr(self, name) is None]
        limit = self.limit if usual.limits else None
        return self.changed(limit=limit, **{name: getattr(usual, name) for name in left_out})

    def words(self, zone: Zone | None) -> str:
        """What is wrong when it is broken."""
        limit, where = self.limit or 0.0, f" in {zone.name}" if zone else ""
        return {
            RuleKind.FORBIDDEN: f"Not allowed{where}",
            RuleKind.TOO_MANY: f"More than {limit:,.0f}{where}",
            RuleKind.TOO_LONG: f"Longer than {_duration(limit)}{where}",
            RuleKind.NEAR_ROBOT: f"Within {limit:g} m of a robot{where}",
            RuleKind.SILENT: f"Silent for {_duration(limit)}{where}",
        }[self.kind]

    def watch(self) -> Watch:
        usual, link = USUAL[self.kind], f"/zones?zone={self.zone_id}" if self.zone_id else "/tags"
        delays_s = self.on_delay_s or 0.0, self.off_delay_s or 0.0
        of_assets = self.kind != RuleKind.TOO_MANY
        return Watch(
            self.key, usual.title, self.priority or usual.priority, *delays_s, link, "assets", of_assets
        )


@dataclass(frozen=True)
class Scene:
    """What the rules are held against at one moment."""

    now_s: float
    started_s: float
    assets: Assets
    row_of: Mapping[str, int]
    groups: NDArray[Any]
    """Of each asset."""
    entered_s: Mapping[int, Mapping[str, float]]
    """By zone and asset."""

    def report(self, rule: Rule, zone: Zone | None) -> Report:
        watch, limit, words = rule.watch(), rule.limit or 0.0, rule.words(zone)
        if rule.zone_id and zone is None:
            return Report(watch, {})
        inside = self.entered_s.get(zone.id, {}) if zone else {}
        if rule.kind == RuleKind.TOO_LONG:
            inside = {asset_id: s for asset_id, s in inside.items() if self.now_s - s > limit}
        if zone and not inside:
            return Report(watch, {})
        rows = self._subjects(rule, inside if zone else None)
        unsure = rows[:0]
        if zone and rule.kind == RuleKind.TOO_MANY:
            return Report(watch, {zone.name: words} if len(rows) > limit else {})
        if rule.kind == RuleKind.SILENT:
            # The twin's own absence is no tag's silence.
            heard_s = self.assets.rows["heard_s"][rows]
            unsure = rows[heard_s < self.started_s]
            rows = rows[self.now_s - np.maximum(heard_s, self.started_s) > limit]
        elif rule.kind == RuleKind.NEAR_ROBOT:
            if self.now_s - self.started_s < LOST_S:
                unheard = self.assets.rows["heard_s"] < self.started_s
                unsure = rows if (unheard & self._is("robot")).any() else rows[unheard[rows]]
            rows = rows[self._robot_distances_m[rows] < limit]
        return Report(watch, dict.fromkeys(self._ids(rows), words), self._ids(unsure))

    def _subjects(self, rule: Rule, among: Iterable[str] | None) -> NDArray[np.intp]:
        every = np.arange(len(self.assets.ids)) if among is None else [self.row_of[each] for each in among]
        rows = np.asarray(every, np.intp)
        if kind := rule.subject_kind:
            rows = rows[self.assets.rows["kind"][rows] == KINDS.index(kind)]
        return rows[self.groups[rows] == rule.group] if rule.group else rows

    @cached_property
    def _robot_distances_m(self) -> NDArray[np.float64]:
        """From each other asset to the nearest robot on its floor, where both have lately been heard."""
        rows, is_robot = self.assets.rows, self._is("robot")
        xy, distances_m = np.column_stack([rows["x"], rows["y"]]), np.full(len(rows), np.inf)
        for floor in {self.assets.levels[code].floor for code in np.unique(rows["level"][is_robot])}:
            here = self.assets.on_floor(floor) & self.assets.seen(self.now_s)
            if (here & is_robot).any():
                distances_m[here & ~is_robot] = KDTree(xy[here & is_robot]).query(xy[here & ~is_robot])[0]
        return distances_m

    def _is(self, kind: Kind) -> NDArray[np.bool_]:
        return np.asarray(self.assets.rows["kind"] == KINDS.index(kind))

    def _ids(self, rows: NDArray[np.intp]) -> list[str]:
        return [self.assets.ids[row] for row in rows.tolist()]


def _duration(seconds: float) -> str:
    for size_s, unit in ((HOUR_S, "h"), (60, "min")):
        if seconds % size_s == 0:
            return f"{seconds / size_s:,.0f} {unit}"
    return f"{seconds:,.10g} s"
