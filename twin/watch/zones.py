"""Who is in which zone, and the rules about that."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.access.acting import did
from twin.errors import InputError, NotFound, Unavailable
from twin.loop import Clock
from twin.messages import Kind
from twin.plan.places import Zone
from twin.snapshot import Snapshot
from twin.store import schema
from twin.store.ageing import Ageing
from twin.store.assets import FORGET_AFTER_S, KINDS, Assets
from twin.store.database import Database
from twin.store.records import Records
from twin.tracking.tags import Tags
from twin.units import DAY_S
from twin.watch.alarms import Alarms
from twin.watch.membership import Membership, Stay
from twin.watch.rules import LOST_S, USUAL, Rule, Scene
from twin.watch.visits import VISIT_DAYS, Dwell, Visits

MAX_RULES = 500
PRUNE_S, DWELL_KEPT_S = 60.0, 10.0
ABSENCE_S = 120.0
"""A longer time between two steps is a jump of the clock, or a machine that slept."""


class Occupant(NamedTuple):
    id: str
    """The public one."""
    name: str
    kind: Kind
    entered_s: float
    heard_s: float


class Occupancy(NamedTuple):
    zone: Zone
    inside: int
    first_entered_s: float | None
    """Of those who are inside."""
    dwell: Dwell


class ZoneWatch:
    """Every method may be called from any thread."""

    def __init__(
        self, database: Database, snapshot: Callable[[], Snapshot], tags: Tags, alarms: Alarms, clock: Clock
    ) -> None:
        self._snapshot, self._tags = snapshot, tags
        self._alarms, self._clock, self._lock = alarms, clock, threading.Lock()
        self._records, self._visits = Records(database, schema.rules, Rule), Visits(database)
        self.rules: Mapping[int, Rule] = {rule.id: rule for rule in reversed(self._records.latest())}
        """Replaced whole, so reading needs no lock."""
        under_way = self._visits.under_way()
        self._membership = Membership(under_way)
        self._entered_s: dict[int, dict[str, float]] = {}
        for (asset_id, zone_id), entered_s in under_way.items():
            self._entered_s.setdefault(zone_id, {})[asset_id] = entered_s
        self._started_s = self._stepped_s = clock()
        self._ageing, self._pruned_s, self._failed_s = Ageing(database, clock), -math.inf, -math.inf
        self._ids: tuple[str, ...] | None = None
        self._grouped: tuple[object, ...] = ()
        self._groups = np.zeros(0, object)
        self._dwell: dict[float, tuple[float, dict[int, Dwell]]] = {}
        self.revision = 0

    def occupancy(self, period_s: float = DAY_S) -> list[Occupancy]:
        if not 0 < period_s <= VISIT_DAYS * DAY_S:
            raise InputError(f"Visits are kept for {VISIT_DAYS} days. Ask for a period within that.")
        dwell, zones = self._dwell_over(period_s), self._snapshot().floors.zones
        with self._lock:
            entries_s = [self._entered_s.get(zone.id, {}).values() for zone in zones]
            return [
                Occupancy(zone, len(entered_s), min(entered_s, default=None), dwell.get(zone.id, Dwell()))
                for zone, entered_s in zip(zones, entries_s, strict=True)
            ]

    def occupants(self, zone_id: int) -> list[Occupant]:
        """The longest there first."""
        assets, tags = self._snapshot().assets, self._tags
        with self._lock:
            entered_s = dict(self._entered_s.get(self.zone(zone_id).id, {}))
        rows = assets.rows[["kind", "heard_s"]]
        facts = {each: rows[at].item() for at, each in enumerate(assets.ids) if each in entered_s}
        inside = [
            Occupant(tags.public_id(each), tags.label(each), KINDS[kind], entered_s[each], heard_s)
            for each, (kind, heard_s) in facts.items()
        ]
        return sorted(inside, key=lambda occupant: occupant.entered_s)

    def zone(self, zone_id: int) -> Zone:
        for zone in self._snapshot().floors.zones:
            if zone.id == zone_id:
                return zone
        raise NotFound(f"There is no zone {zone_id}.")

    # Rules

    def rule(self, rule_id: int) -> Rule:
        return self._records.get(rule_id)

    def add_rule(self, rule: Rule) -> Rule:
        with self._lock:
            if len(self.rules) >= MAX_RULES:
                raise InputError(f"A site has at most {MAX_RULES} rules.")
            rule = self._records.add(self._checked(rule.changed(id=0)))
            self._use({**self.rules, rule.id: rule}, f"added {_mention(rule)}")
            return rule

    def change_rule(self, rule_id: int, rule: Rule) -> Rule:
        with self._lock:
            before, rule = self._records.get(rule_id), self._checked(rule.changed(id=rule_id))
            if (rule.kind, rule.zone_id) != (before.kind, before.zone_id):
                self._alarms.end(rule.key)
            self._records.save(rule)
            self._use({**self.rules, rule.id: rule}, f"changed {_mention(rule)}")
            return rule

    def remove_rule(self, rule_id: int) -> Rule:
        with self._lock:
            rule = self._records.get(rule_id)
            self._alarms.end(rule.key)
            self._records.remove(rule_id)
            others = {key: each for key, each in self.rules.items() if key != rule_id}
            self._use(others, f"removed {_mention(rule)}")
            return rule

    def _checked(self, rule: Rule) -> Rule:
        rule = rule.completed()
        if rule.zone_id is not None:
            self.zone(rule.zone_id)
        if any(other.id != rule.id and other.changed(id=rule.id) == rule for other in self.rules.values()):
            raise InputError("There is such a rule already.")
        return rule

    def _use(self, rules: Mapping[int, Rule], deed: str) -> None:
        self.rules = rules
        self.revision += 1
        did(deed)

    # Watching

    def step(self) -> None:
        with self._lock:
            snapshot, now_s = self._snapshot(), self._clock()
            if abs(now_s - self._stepped_s) > ABSENCE_S:
                self._started_s = now_s
            self._stepped_s = now_s
            assets, zones = snapshot.assets, {zone.id: zone for zone in snapshot.floors.zones}
            if zones or self.rules or self._entered_s:
                self._follow_assets(snapshot, now_s)
            if self.rules:
                groups, row_of = self._groups_of(assets), self._membership.row_of
                scene = Scene(now_s, self._started_s, assets, row_of, groups, self._entered_s)
                self._alarms.update(
                    scene.report(rule, zones.get(rule.zone_id or 0)) for rule in self.rules.values()
                )
            if abs(now_s - self._failed_s) >= Unavailable.retry_s:
                self._store_visits(now_s)

    def erase(self, asset_id: str) -> None:
        with self._lock:
            self._visits.erase(asset_id)
            zone_ids = [zone_id for zone_id, inside in self._entered_s.items() if asset_id in inside]
            self._cross([Stay(asset_id, zone_id) for zone_id in zone_ids], self._clock())
            self._dwell = {}
            self.revision += 1

    def _follow_assets(self, snapshot: Snapshot, now_s: float) -> None:
        assets, zones = snapshot.assets, snapshot.floors.zones
        is_gone = (assets.rows["kind"] == KINDS.index("person")) & (now_s - assets.rows["heard_s"] > LOST_S)
        crossed = self._membership.crossings(assets, zones, ignored=is_gone)
        begun = [stay for stay in crossed if stay.asset_id not in self._entered_s.get(stay.zone_id, ())]
        ended_s = dict.fromkeys(set(crossed).difference(begun), now_s)
        ended_s |= self._lapsed(snapshot, is_gone & (now_s - self._started_s > LOST_S), now_s)
        ended_s = {  # the clock may have been set back
            stay: max(left_s, self._entered_s[stay.zone_id][stay.asset_id])
            for stay, left_s in ended_s.items()
        }
        self._visits.note(begun, now_s, ended_s)
        self._cross([*begun, *ended_s], now_s)

    def _store_visits(self, now_s: float) -> None:
        """The rules are held against what is in memory, so they go on while this fails."""
        try:
            self._visits.save()
            if abs(now_s - self._pruned_s) >= PRUNE_S:
                self._visits.prune(self._ageing.now_s())
                self._pruned_s = now_s
        except Unavailable:
            self._failed_s = now_s

    def _lapsed(self, snapshot: Snapshot, is_gone: NDArray[np.bool_], now_s: float) -> dict[Stay, float]:
        """Stays whose zone or asset is no more, and when each ended."""
        assets, row_of = snapshot.assets, self._membership.row_of
        zone_ids = {zone.id for zone in snapshot.floors.zones}
        forgotten = set[str]()
        if assets.ids is not self._ids:
            self._ids, forgotten = assets.ids, set[str]().union(*self._entered_s.values()).difference(row_of)
        left_s = {
            assets.ids[row]: float(assets.rows["heard_s"][row]) for row in np.flatnonzero(is_gone).tolist()
        }
        left_s |= dict.fromkeys(forgotten, now_s - FORGET_AFTER_S)
        return {
            Stay(asset_id, zone_id): left_s.get(asset_id, now_s)
            for zone_id, inside in self._entered_s.items()
            for asset_id in (inside.keys() & left_s.keys() if zone_id in zone_ids else inside)
        }

    def _cross(self, stays: list[Stay], now_s: float) -> None:
        self._membership.cross(stays)
        for asset_id, zone_id in stays:
            inside = self._entered_s.setdefault(zone_id, {})
            if inside.pop(asset_id, None) is None:
                inside[asset_id] = now_s
            elif not inside:
                del self._entered_s[zone_id]

    def _groups_of(self, assets: Assets) -> NDArray[np.object_]:
        if (grouped := (assets.ids, self._tags.revision)) != self._grouped:
            self._groups = np.array(list(map(self._tags.group_of, assets.ids)), object)
            self._grouped = grouped
        return self._groups

    def _dwell_over(self, period_s: float) -> dict[int, Dwell]:
        """Kept for a little while, as every viewer's page asks at each pulse."""
        now_s = self._clock()
        kept = {key: each for key, each in self._dwell.items() if abs(now_s - each[0]) < DWELL_KEPT_S}
        if period_s not in kept:
            kept[period_s] = now_s, self._visits.dwell(now_s - period_s)
        self._dwell = dict(kept)
        return kept[period_s][1]


def _mention(rule: Rule) -> str:
    return f"rule {rule.id} ({USUAL[rule.kind].title.lower()})"
