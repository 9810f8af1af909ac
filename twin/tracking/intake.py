"""The way of scans and positions into the loop. It bounds what waits, and joins what waits together."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from operator import attrgetter
from typing import NamedTuple

from twin.access.acting import changing
from twin.errors import Busy, InputError
from twin.live_floor import LiveFloor
from twin.messages import Kind
from twin.radio.survey import Scan
from twin.store.assets import MAX_ASSETS

MAX_WAITING = 20_000
"""About a second's work."""
SCANS_A_COMMAND = 1_000
"""So that a giant batch holds up neither the robots nor the frames."""


class NoRoom(InputError):
    """Unlike any other refusal, it comes after the rest of the batch has been taken."""

    def __init__(self, ids: frozenset[str]) -> None:
        super().__init__(
            f"A site holds at most {MAX_ASSETS:,} assets, so only known ones were taken. Does a device "
            "change its name? A tag that is named on the Tags page is always taken."
        )
        self.ids = ids


class _Parcel(NamedTuple):
    scans: Sequence[Scan]
    kinds: dict[str, Kind]
    located: Future[set[str]]


class Intake:
    """Every method may be called from any thread."""

    def __init__(self, live: LiveFloor) -> None:
        self._live, self._lock, self._turn = live, threading.Lock(), threading.Lock()
        self._parcels: list[_Parcel] = []
        self._waiting = self._new_names = 0
        self.scans_taken = self.refused = 0
        """Since the twin started. `refused` are scans and positions that found it busy or full."""

    @contextmanager
    def admitting(self, ids: Sequence[str]) -> Iterator[frozenset[str]]:
        """Surrounds the taking of a batch, and gives the ids that must be left out of it.

        A new asset is on disk when this ends. Its later moves follow within a second.
        """
        new, described = self._live.presence.assets.unknown(ids), self._live.snapshot.assets.naming.tags
        strangers = [each for each in new if each not in described or described[each].is_plain]
        with changing(), self._lock:
            if self._waiting >= MAX_WAITING:
                self.refused += len(ids)
                raise Busy(f"{MAX_WAITING:,} readings are waiting. Send again in a second, and fewer.")
            room = MAX_ASSETS - len(self._live.snapshot.assets.ids) - self._new_names
            if left_out := frozenset(strangers[max(room, 0) :]):
                self.refused += sum(each in left_out for each in ids)
            coming = len(new) - len(left_out)
            self._waiting += len(ids)
            self._new_names += coming
        try:
            yield left_out
            self._live.save_if_new(ids)
        finally:
            with self._lock:
                self._waiting -= len(ids)
                self._new_names -= coming
        if left_out:
            raise NoRoom(left_out)

    def locate(self, scans: Sequence[Scan], kinds: dict[str, Kind]) -> int:
        """Returns how many tags got a fix.

        A scan alone costs ten times its share of a batch, so whoever has the turn takes all that wait.
        """
        parcel = _Parcel(scans, kinds, Future())
        with self._lock:
            self._parcels.append(parcel)
        with self._turn:
            if not parcel.located.done():
                self._locate_all()
        return len(parcel.located.result().intersection(scan.tag for scan in scans))

    def _locate_all(self) -> None:
        with self._lock:
            parcels, self._parcels = self._parcels, []
        scans = sorted((scan for parcel in parcels for scan in parcel.scans), key=attrgetter("time_s"))
        kinds = {tag: kind for parcel in parcels for tag, kind in parcel.kinds.items()}
        located = set[str]()
        try:
            for start in range(0, len(scans), SCANS_A_COMMAND):
                located.update(self._locate_in_loop(scans[start : start + SCANS_A_COMMAND], kinds))
        except Exception as error:
            for parcel in parcels:
                parcel.located.set_exception(error)
        else:
            self.scans_taken += len(scans)
            for parcel in parcels:
                parcel.located.set_result(located)

    def _locate_in_loop(self, scans: list[Scan], kinds: dict[str, Kind]) -> list[str]:
        live = self._live
        return live.loop.call(lambda: live.presence.locate(scans, kinds, live.clock()))
