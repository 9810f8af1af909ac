"""Which rows of a long table make one scan."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.radio.reading.layout import Layout
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.readings import Readings
from twin.tables import epoch_seconds

DEFAULT_WINDOW_S = 1.0
_LONGEST_STRIDE_M = 0.2
"""Positions that usually change by less between readings are a walk, and not a series of places."""
_LONGEST_ROUND = 1.5
"""In usual intervals between one receiver's reports. Their clocks jitter, so a round may run over."""

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Grouping:
    scan: Integers
    """(rows,), numbered in the order in which the scans start in the file."""
    note: str


def group_rows(
    layout: Layout,
    readings: Readings,
    options: SurveyOptions,
    xy: NDArray[np.float64] | None = None,
    level: NDArray[np.int32] | None = None,
) -> Grouping:
    """Without `xy`, coordinates part scans only in a table that has nothing else to go by."""
    rows = len(layout.table)
    unplaced = None if xy is None else np.isnan(xy.sum(axis=1))
    stream = _combined(rows, *_labels(layout, "tag", "device", "place"), level, unplaced)
    receiver = readings.transmitter.astype(np.int64)
    time, scan_id = layout.column("time", "date"), layout.column("scan")
    spot = _combined(rows, *(xy.T if xy is not None else ()))

    if scan_id is not None and options.window_s is None:
        scan = _combined(rows, stream, spot, scan_id.labels()[1])
        if scan.max() + 1 < rows:  # otherwise it only numbers the rows
            return Grouping(_in_file_order(scan), f"A scan is the readings with one {scan_id.name!r}.")
    if time is None or time.is_missing().all():
        visit = _combined(rows, stream, *_labels(layout, "x", "y", "floor", "building"))
        note = "With no times, a scan ends where the place changes or a receiver repeats."
        return Grouping(_in_file_order(_rounds(visit, receiver, np.zeros(rows), np.inf)), note)

    if (untimed := time.is_missing() & ~np.isnan(readings.dbm)).any():
        raise time.error(int(untimed.argmax()), "is not a time. Give each reading its time.")
    # Whichever way round a date is read, the same readings fall together.
    time_s = np.nan_to_num(epoch_seconds(time, layout.column("date"), options.date_order or "either"))
    scan, note = _by_time(stream, spot, receiver, time_s, options.window_s, xy)
    return Grouping(_in_file_order(scan), note)


def _by_time(
    stream: Integers,
    spot: Integers,
    receiver: Integers,
    time_s: NDArray[np.float64],
    window_s: float | None,
    xy: NDArray[np.float64] | None,
) -> tuple[Integers, str]:
    rows = len(stream)
    stay = stream if xy is None or _is_walk(stream, time_s, xy) else _combined(rows, stream, spot)
    if window_s is None:
        stamp = _combined(rows, stay, time_s)
        if (time_s % 60 == 0).all():
            scan = _rounds(_combined(rows, stamp, spot), receiver, time_s, np.inf)
            return scan, "A scan ends where the time changes or a receiver repeats."
        stamps_apart, seconds_apart = _revisits(stay, receiver, stamp, time_s)
        if stamps_apart <= 1:
            return _combined(rows, stamp, spot), "A scan is the readings with one time."
        if seconds_apart > 1.5 * DEFAULT_WINDOW_S and np.isfinite(seconds_apart):
            note = f"A scan is one round of the receivers, which report about every {seconds_apart:.3g} s."
            return _rounds(stay, receiver, time_s, _LONGEST_ROUND * seconds_apart), note
    window_s = window_s or DEFAULT_WINDOW_S
    note = f"A scan is the mean of {window_s:g} s of readings; the option window_s changes that."
    return _combined(rows, stay, np.floor(time_s / window_s)), note


def _labels(layout: Layout, *roles: str) -> list[NDArray[np.int32]]:
    return [layout.roles[role][0].labels()[1] for role in roles if role in layout.roles]


def _combined(rows: int, *keys: NDArray[np.generic] | None) -> Integers:
    """One number for each combination of the keys, rising as they do."""
    combined = np.zeros(rows, np.int64)
    for key in keys:
        if key is not None and (key != key[:1]).any():
            combined = _rank(combined * rows + _rank(key)) if combined.any() else _rank(key)
    return combined


def _rank(key: NDArray[np.generic]) -> Integers:
    """Each value's place among the distinct values. Hashing finds these faster than sorting every row."""
    return np.searchsorted(pl.Series(key).unique().sort().to_numpy(), key)


def _in_file_order(scan: Integers) -> Integers:
    _, first_row, index = np.unique(scan, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_row))[index]


def _is_walk(stream: Integers, time_s: NDArray[np.float64], xy: NDArray[np.float64]) -> bool:
    steps_m = np.hypot(*np.diff(xy[np.lexsort((time_s, stream))], axis=0).T)
    steps_m = steps_m[steps_m > 0]
    return bool(steps_m.size and np.median(steps_m) < _LONGEST_STRIDE_M)


def _revisits(
    stay: Integers, receiver: Integers, stamp: Integers, time_s: NDArray[np.float64]
) -> tuple[float, float]:
    """How many distinct times, and how many seconds, usually pass until a receiver reports again."""
    order = np.lexsort((stamp, receiver, stay))
    again = (np.diff(stay[order]) == 0) & (np.diff(receiver[order]) == 0)
    if not again.any():
        return np.inf, np.inf
    return float(np.median(np.diff(stamp[order])[again])), float(np.median(np.diff(time_s[order])[again]))


def _rounds(visit: Integers, receiver: Integers, time_s: NDArray[np.float64], longest_s: float) -> Integers:
    """Start a scan whenever a receiver repeats, the visit changes or the scan has lasted too long."""
    order = np.lexsort((time_s, visit))
    if np.isinf(longest_s) and np.mean(np.diff(receiver[order], prepend=-1) == 0) >= 0.5:
        return _by_occurrence(visit, receiver)
    scans, seen = [], set[int]()
    scan, current, started_s = 0, -1, 0.0
    for at, who, now_s in zip(
        visit[order].tolist(), receiver[order].tolist(), time_s[order].tolist(), strict=True
    ):
        if at != current or who in seen or now_s - started_s >= longest_s:
            scan, current, started_s = scan + 1, at, now_s
            seen.clear()
        seen.add(who)
        scans.append(scan)
    return np.array(scans)[np.argsort(order)]


def _by_occurrence(visit: Integers, receiver: Integers) -> Integers:
    """For rows sorted by receiver: the second scan of a visit is each receiver's second reading."""
    pair = _combined(len(visit), visit, receiver)
    order = np.argsort(pair, kind="stable")
    occurrence = np.empty_like(pair)
    occurrence[order] = np.arange(len(pair)) - np.searchsorted(pair[order], pair[order])
    return _combined(len(visit), visit, occurrence)
