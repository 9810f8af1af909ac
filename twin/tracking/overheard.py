"""Fixed receivers hear every phone that passes. Only adopted tags get past here; the rest wait in memory."""

import statistics
import threading
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from twin.access.acting import Role, require
from twin.loop import Clock
from twin.messages import Message, Name, ScanMessage
from twin.radio.inbox import WINDOW_S
from twin.radio.names import heard_readings, transmitter_key
from twin.tracking.tags import MAX_TAGS, Tags

MAX_STRANGERS = 2_000
MAX_RECEIVERS = 1_000
MAX_RECEIVERS_A_TAG = 50
EXPIRES_S = 120.0
STANDS_PERIODS = 1.5
"""As in a survey file, a round of the receivers may run over, since their clocks jitter."""

Entry = TypeVar("Entry")
tag_key = transmitter_key.__wrapped__
"""One spelling for a MAC address, without the cache that would remember passers-by."""


class ReceiverStatus(Message):
    name: Name
    online: bool


class Receiver(NamedTuple):
    name: str
    online: bool | None = None
    """None unless it says so itself."""
    heard_s: float | None = None


class Stranger(NamedTuple):
    id: str
    heard_s: float
    rssi: dict[str, float]
    """In dBm by receiver, strongest first."""


class _Reading(NamedTuple):
    time_s: float
    dbm: float
    period_s: float | None
    """Since the same receiver's last."""


@dataclass(slots=True)
class _Heard:
    id: str
    heard_s: float = 0.0
    passed_s: float = 0.0
    readings: OrderedDict[str, _Reading] = field(default_factory=OrderedDict)

    def add(self, receiver: str, dbm: float, time_s: float) -> None:
        last = self.readings.get(receiver)
        reading = _Reading(time_s, dbm, time_s - last.time_s if last else None)
        _put_last(self.readings, receiver, reading, MAX_RECEIVERS_A_TAG)
        self.heard_s = time_s

    def since(self, time_s: float) -> dict[str, float]:
        return {name: each.dbm for name, each in self.readings.items() if each.time_s >= time_s}

    def next_scan(self, receiver: str) -> dict[str, float]:
        """The tracker pieces quick readings together itself, as for `floortwin track`.

        Slow ones, as of a still tag, would leave its window before the next came. They go on in whole rounds.
        """
        recent = (each for each in self.readings.values() if self.heard_s - each.time_s <= EXPIRES_S)
        periods_s = [each.period_s for each in recent if each.period_s is not None]
        period_s = statistics.median(periods_s or [0.0])
        if STANDS_PERIODS * period_s <= WINDOW_S:
            return {receiver: self.readings[receiver].dbm}
        if self.heard_s - self.passed_s < period_s / 2:
            return {}
        self.passed_s = self.heard_s
        return self.since(self.heard_s - STANDS_PERIODS * period_s)


class Overheard:
    """Every method may be called from any thread."""

    def __init__(self, tags: Tags, clock: Clock) -> None:
        self._tags, self._clock, self._lock = tags, clock, threading.Lock()
        self._strangers, self._own = OrderedDict[str, _Heard](), OrderedDict[str, _Heard]()
        self._receivers = OrderedDict[str, Receiver]()

    def sift(self, messages: Iterable[ScanMessage]) -> list[ScanMessage]:
        """The scans of adopted tags. Receivers' clocks differ, so times must be those of arrival."""
        now_s, adopted = self._clock(), self._tags.naming.adopted
        scans = []
        with self._lock:
            for message in messages:
                key, time_s = tag_key(message.tag), message.time or now_s
                among, most = (self._own, MAX_TAGS) if key in adopted else (self._strangers, MAX_STRANGERS)
                for receiver, dbm in heard_readings(message.rssi).items():
                    self._note(receiver, heard_s=now_s)
                    heard = among.get(key) or _Heard(message.tag)
                    heard.add(receiver, dbm, time_s)
                    _put_last(among, key, heard, most)
                    if key in adopted and (rssi := heard.next_scan(receiver)):
                        scans.append(ScanMessage(tag=adopted[key], rssi=dict(rssi), time=time_s))
        return scans

    def tell(self, statuses: Sequence[ReceiverStatus]) -> None:
        with self._lock:
            for status in statuses:
                self._note(transmitter_key(status.name), online=status.online)

    def expire(self) -> None:
        oldest_s = self._clock() - EXPIRES_S
        with self._lock:
            for among in (self._strangers, self._own):
                while among and next(iter(among.values())).heard_s < oldest_s:
                    among.popitem(last=False)

    def strangers(self) -> list[Stranger]:
        """Strongest first, so that a tag held against a receiver comes to the top."""
        require(Role.OPERATOR)
        found = [
            Stranger(each.id, each.heard_s, dict(sorted(rssi.items(), key=lambda pair: -pair[1])))
            for each, rssi in self._waiting()
        ]
        return sorted(found, key=lambda each: -max(each.rssi.values()))

    def count(self) -> int:
        """Of the strangers."""
        adopted = self._tags.naming.adopted
        with self._lock:
            return sum(key not in adopted for key in self._strangers)

    def receivers(self) -> list[Receiver]:
        with self._lock:
            return sorted(self._receivers.values(), key=lambda each: each.name)

    def _waiting(self) -> list[tuple[_Heard, dict[str, float]]]:
        adopted = self._tags.naming.adopted
        with self._lock:
            waiting = [each for key, each in self._strangers.items() if key not in adopted]
            return [(each, each.since(each.heard_s - EXPIRES_S / 4)) for each in waiting]

    def _note(self, name: str, heard_s: float | None = None, online: bool | None = None) -> None:
        known = self._receivers.get(name) or Receiver(name)
        now = Receiver(name, known.online if online is None else online, heard_s or known.heard_s)
        _put_last(self._receivers, name, now, MAX_RECEIVERS)


def _put_last(entries: OrderedDict[str, Entry], key: str, entry: Entry, most: int) -> None:
    entries[key] = entry
    entries.move_to_end(key)
    if len(entries) > most:
        entries.popitem(last=False)
