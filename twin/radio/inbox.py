"""One tag's scans, put in order and pieced together into fingerprints that are worth locating."""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from twin.radio.names import is_snr, snr_readings
from twin.radio.survey import Scan

WINDOW_S = 4.0
"""A receiver's reading stands this long, if it sends no newer one."""
LATE_BATCHES = 3
"""This many batches in a row from the past, moving forward, mean that the device's clock was set back."""
LATE_SPAN_S = 2.0
"""They must cover this much time, or they may be one slow receiver catching up."""


class Fix(NamedTuple):
    """Where a locator worker has placed a scan."""

    model_digest: str
    x: float
    y: float
    level: int
    radius_m: float


@dataclass(frozen=True, slots=True)
class LocatedScan(Scan):
    fix: Fix | None = None


class Sighting(NamedTuple):
    time_s: float
    rssi_dbm: Mapping[str, float]
    fresh_share: float
    """The share of its readings that no earlier sighting held."""
    revises: bool
    """It replaces the last sighting, which was made from the first readings of the same second."""
    fix: Fix | None = None


@dataclass(slots=True)
class _Heard:
    """What one receiver reported in the latest second that it did."""

    second: int
    latest_s: float
    latest_dbm: float
    total_dbm: float
    readings: int


def _readings(scan: Scan) -> Mapping[str, float]:
    return scan.rssi_dbm | snr_readings(scan.snr_db) if scan.snr_db else scan.rssi_dbm


class Inbox:
    """Holds one mean a receiver at most, however many arrive."""

    __slots__ = ("_last_whole", "_late_batches", "_late_since_s", "_open_second", "_window", "time_s")

    def __init__(self) -> None:
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.time_s = -math.inf
        """Of the newest scan, by the device's clock."""
        self._last_whole: int | None = None
        """The hash of its readings."""
        self._window: dict[str, _Heard] = {}
        self._open_second: int | None = None
        self._late_batches = 0
        self._late_since_s = 0.0

    def receive(self, scans: list[Scan], known: Container[str]) -> list[Sighting]:
        """`scans` are in order of time. Repeated and late ones give no sighting."""
        if self._clock_was_set_back(scans[-1].time_s):
            self._start_afresh()

        sightings: list[Sighting] = []
        unreported = False
        for scan in scans:
            is_piece = self._is_piece(scan)
            if scan.time_s < self.time_s - (WINDOW_S if is_piece else 0.0):
                continue
            if unreported and not (is_piece and scan.time_s <= math.ceil(self.time_s)):
                sightings.append(self._report_window())
                unreported = False
            self.time_s = max(self.time_s, scan.time_s)
            if is_piece:
                unreported |= self._merge(scan, known)
            # Android repeats its last scan when it may not make one.
            elif (whole := hash(frozenset(scan.rssi_dbm.items()))) != self._last_whole:
                self._last_whole, self._open_second = whole, None
                self._window.clear()
                fix = scan.fix if isinstance(scan, LocatedScan) else None
                sightings.append(Sighting(scan.time_s, _readings(scan), 1.0, False, fix))
        if unreported:
            sightings.append(self._report_window())
        return sightings

    def allow_repeat(self) -> None:
        """A new model may place the last scan elsewhere, so it is worth locating once more."""
        self._last_whole = None

    def close_second(self) -> None:
        """Something else has built on the last sighting, so no later one may replace it."""
        self._open_second = None

    def _receivers(self) -> int:
        return len(self._window) - sum(map(is_snr, self._window))

    def _clock_was_set_back(self, newest_s: float) -> bool:
        if newest_s >= self.time_s:
            self._late_batches = 0
            return False
        if self._late_batches == 0 or newest_s < self._late_since_s:
            self._late_batches, self._late_since_s = 0, newest_s
        self._late_batches += 1
        return self._late_batches >= LATE_BATCHES and newest_s - self._late_since_s >= LATE_SPAN_S

    def _is_piece(self, scan: Scan) -> bool:
        """Amid single readings, a few that share a timestamp are not a whole scan either."""
        size = len(scan.rssi_dbm)
        if size == 1 or not self._window or size >= self._receivers():
            return size == 1
        return scan.time_s - self.time_s <= WINDOW_S

    def _merge(self, scan: Scan, known: Container[str]) -> bool:
        """Says whether the scan held anything new."""
        second, is_news = math.ceil(self.time_s), False
        for receiver, dbm in _readings(scan).items():
            heard = self._window.get(receiver)
            if receiver not in known or (heard and self._repeats(heard, scan.time_s, dbm)):
                continue
            if heard and heard.second == second:
                heard.latest_s, heard.latest_dbm = scan.time_s, dbm
                heard.total_dbm += dbm
                heard.readings += 1
            else:
                self._window[receiver] = _Heard(second, scan.time_s, dbm, total_dbm=dbm, readings=1)
            is_news = True
        self._last_whole = None
        return is_news

    def _repeats(self, heard: _Heard, time_s: float, dbm: float) -> bool:
        """A reading that is overtaken or sent twice, or a repeated scan that heard only one transmitter."""
        if time_s < heard.latest_s:
            return True
        return dbm == heard.latest_dbm and (time_s == heard.latest_s or self._receivers() == 1)

    def _report_window(self) -> Sighting:
        second = math.ceil(self.time_s)
        oldest_s = self.time_s - WINDOW_S
        self._window = {name: heard for name, heard in self._window.items() if heard.latest_s >= oldest_s}
        rssi_dbm = {name: heard.total_dbm / heard.readings for name, heard in self._window.items()}
        fresh = sum(heard.second == second for heard in self._window.values())
        revises, self._open_second = self._open_second == second, second
        return Sighting(self.time_s, rssi_dbm, max(fresh, 1) / max(len(rssi_dbm), 1), revises)
