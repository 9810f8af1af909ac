"""The one list of alarms."""

import math
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from twin.access.acting import current, did
from twin.errors import InputError, Unavailable
from twin.loop import Clock
from twin.store.ageing import Ageing
from twin.store.database import Database
from twin.tracking.tags import Tags
from twin.units import DAY_S
from twin.watch.alarm import Alarm, Report, State
from twin.watch.judge import FLOOD_S, Judge
from twin.watch.ledger import Ledger
from twin.watch.webhook import Webhook

LONGEST_SHELF_S = 7 * DAY_S
RETURNED_KEPT_S = DAY_S
"""After so long, one that has returned to normal is cleared without anyone's word."""
HISTORY_DAYS, MOST_IN_HISTORY = 90, 10_000
PRUNE_S = 60.0
SWITCHED_OFF = "alarms_switched_off"


class Alarms:
    """Every method may be called from any thread.

    A person's change is on disk before anyone can see it. So is a watcher's, unless the site cannot be
    written: then it shows at once, and is stored as soon as that works again.
    """

    def __init__(self, database: Database, tags: Tags, clock: Clock) -> None:
        self._database, self._tags, self._clock = database, tags, clock
        self._ledger, self._ageing = Ledger(database), Ageing(database, clock)
        self._simulated = bool(database.setting("simulated"))
        self.switched_off = frozenset[str](database.setting(SWITCHED_OFF) or ())
        self._lock = threading.RLock()
        self._judges: dict[str, Judge] = {}
        self._open = {alarm.id: alarm for alarm in self._ledger.open()}
        """Replaced whole, so reading needs no lock."""
        self._calls_s = self._ledger.calls_s(clock() - FLOOD_S)
        self._pruned_s = -math.inf
        self._changes = 0
        self.webhook = Webhook(database, clock)

    @property
    def revision(self) -> int:
        return self._changes + self.webhook.revision

    @property
    def storage_trouble(self) -> str:
        """Why the site cannot be written, if it cannot."""
        return self._database.trouble

    def close(self) -> None:
        self.webhook.close()
        with self._lock:
            self._note([])

    # Reading. Assets get the names that they have now.

    def active(self) -> list[Alarm]:
        """The most urgent first, without the shelved."""
        alarms = [alarm for alarm in self._open.values() if not alarm.shelved]
        return [self._named(alarm) for alarm in sorted(alarms, key=lambda alarm: alarm.urgency)]

    def shelved(self) -> list[Alarm]:
        return [self._named(alarm) for alarm in self._open.values() if alarm.shelved]

    def history(self, limit: int = 100) -> list[Alarm]:
        """The cleared ones, last raised first."""
        return [self._named(alarm) for alarm in self._ledger.cleared(limit)]

    def rate(self) -> int:
        """How often an alarm has called for a person in the last ten minutes."""
        now_s = self._clock()
        return sum(abs(now_s - call_s) < FLOOD_S for call_s in self._calls_s)

    # The operator's side

    def acknowledge(self, alarm_id: int) -> Alarm:
        with self._lock:
            alarm = self._open_alarm(alarm_id)
            if not alarm.acknowledged:
                [alarm] = self._store([alarm.acknowledge(_who(), self._clock())])
                did(f"acknowledged {_mention(alarm)}")
            return self._named(alarm)

    def acknowledge_all(self) -> int:
        with self._lock:
            waiting = [alarm for alarm in self._open.values() if not (alarm.acknowledged or alarm.shelved)]
            if self._store([alarm.acknowledge(_who(), self._clock()) for alarm in waiting]):
                did(f"acknowledged all alarms ({len(waiting):,})")
            return len(waiting)

    def shelve(self, alarm_id: int, for_s: float) -> Alarm:
        if not 60 <= for_s <= LONGEST_SHELF_S:
            raise InputError(f"An alarm is shelved for 1 minute to {LONGEST_SHELF_S / DAY_S:g} days.")
        with self._lock:
            [alarm] = self._store([self._open_alarm(alarm_id).shelve(_who(), self._clock() + for_s)])
        did(f"shelved {_mention(alarm)} for {for_s / 60:,.0f} min")
        return self._named(alarm)

    def unshelve(self, alarm_id: int) -> Alarm:
        with self._lock:
            alarm = self._open_alarm(alarm_id)
            if alarm.shelved:
                [alarm] = self._store([alarm.unshelved()])
                did(f"took {_mention(alarm)} off the shelf")
            return self._named(alarm)

    def erase(self, asset_id: str) -> None:
        with self._lock:
            self._ledger.erase(asset_id)
            self._open = {key: alarm for key, alarm in self._open.items() if alarm.asset != asset_id}
            self._changes += 1

    # The watchers' side

    def update(self, reports: Iterable[Report]) -> None:
        with self._lock:
            now_s = self._clock()
            if lapsed := self._lapsed(now_s):
                self._note(lapsed)
            by_watch: dict[str, dict[str, Alarm]] = {}
            for alarm in self._open.values():
                by_watch.setdefault(alarm.watch, {})[alarm.source] = alarm
            changes: list[Alarm] = []
            for report in reports:
                if report.watch.key in self.switched_off:
                    continue
                judge = self._judges.setdefault(report.watch.key, Judge())
                changes += judge.changes(report, by_watch.get(report.watch.key, {}), now_s)
            self._note([each if each.id else self._numbered(each) for each in changes])
            if abs(now_s - self._pruned_s) >= PRUNE_S:
                self._prune(now_s)

    def end(self, watch: str) -> None:
        """Clear the alarms of a watch that is no longer kept."""
        with self._lock:
            self._store([alarm.ended(self._clock()) for alarm in self._open.values() if alarm.watch == watch])
            self._judges.pop(watch, None)

    def switch(self, watch: str, on: bool) -> None:
        with self._lock:
            if not on:
                self.end(watch)
            switched_off = self.switched_off - {watch} if on else self.switched_off | {watch}
            self._database.set_setting(SWITCHED_OFF, sorted(switched_off))
            self.switched_off = switched_off
            self._changes += 1

    def _lapsed(self, now_s: float) -> list[Alarm]:
        lapsed, long_ago_s = [], self._ageing.now_s() - RETURNED_KEPT_S
        for alarm in self._open.values():
            if alarm.shelved_until_s is not None:
                if not 0 < alarm.shelved_until_s - now_s <= LONGEST_SHELF_S:  # or the clock went back
                    lapsed.append(alarm.unshelved())
            elif alarm.returned_s is not None and alarm.returned_s <= long_ago_s:
                lapsed.append(alarm.ended(now_s))
        return lapsed

    def _numbered(self, alarm: Alarm) -> Alarm:
        return alarm.changed(id=self._ledger.next_id(), simulated=self._simulated)

    def _store(self, changes: Sequence[Alarm]) -> Sequence[Alarm]:
        if changes:
            self._ledger.save(changes)
            self._show(changes)
        return changes

    def _note(self, changes: Sequence[Alarm]) -> None:
        try:
            self._ledger.save(changes)
        except Unavailable:
            self._ledger.hold(changes)
        if changes:
            self._show(changes)

    def _show(self, changes: Sequence[Alarm]) -> None:
        before, after = self._open, self._open | {alarm.id: alarm for alarm in changes}
        self._open = {key: alarm for key, alarm in after.items() if alarm.state != State.CLEARED}
        self._changes += 1
        for alarm in changes:
            self._announce(before.get(alarm.id), alarm)

    def _announce(self, before: Alarm | None, alarm: Alarm) -> None:
        """Nothing is said while it is shelved, and what has become of it is said afterwards."""
        if alarm.shelved:
            return
        if alarm.stands and (before is None or before.shelved or before.times != alarm.times):
            event = "raised"
            self._calls_s.append(self._clock())
        elif not alarm.stands and before and (before.stands or before.shelved):
            event = "cleared"
        else:
            return
        named = self._named(alarm)
        text = f"{'Simulated alarm' if alarm.simulated else 'Alarm'} {event}. {named.source}: {named.words}"
        self.webhook.send(event, alarm_json(named), text)

    def _prune(self, now_s: float) -> None:
        self._pruned_s = now_s
        self._calls_s = [call_s for call_s in self._calls_s if abs(now_s - call_s) < FLOOD_S]
        with suppress(Unavailable):
            self._ledger.prune(self._ageing.now_s() - HISTORY_DAYS * DAY_S, MOST_IN_HISTORY)

    def _open_alarm(self, alarm_id: int) -> Alarm:
        if alarm := self._open.get(alarm_id):
            return alarm
        raise InputError(f"Alarm {self._ledger.get(alarm_id).id} has been cleared meanwhile.")

    def _named(self, alarm: Alarm) -> Alarm:
        if alarm.crowd:
            return alarm.changed(source=f"Flood of {alarm.crowd:,}")
        if alarm.asset is None:
            return alarm
        public_id = self._tags.public_id(alarm.asset)
        link = f"/?{urlencode({'asset': public_id})}"
        return alarm.changed(source=self._tags.label(alarm.asset), asset=public_id, link=link)


def alarm_json(alarm: Alarm) -> dict[str, Any]:
    return alarm.model_dump(mode="json", exclude={"crowd_seen"})


def _who() -> str:
    actor = current.get()
    return actor.name if actor else "the twin"


def _mention(alarm: Alarm) -> str:
    """For the log, which must not keep the name of a person."""
    return f"alarm {alarm.id} ({alarm.title.lower()})"
