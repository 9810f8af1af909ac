"""The three things that a table of readings can be: a survey, scans to locate, or a recording."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from twin.radio.names import transmitter_key
from twin.radio.reading.grouping import group_rows
from twin.radio.reading.layout import Layout, find_layout
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.positions import find_positions
from twin.radio.reading.readings import Readings, find_readings
from twin.radio.reading.signals import quoted
from twin.radio.reading.vocabulary import familiarity
from twin.radio.survey import Fingerprints, Scan, Survey, SurveyReport
from twin.tables import Settings, epoch_seconds, read_table

DEFAULT_TAG = "tag"
_NO_OPTIONS = SurveyOptions()


@dataclass(frozen=True)
class Recording:
    scans: list[Scan]
    """In time order."""
    notes: tuple[str, ...]


def read_survey(path: Path | str, options: SurveyOptions = _NO_OPTIONS) -> Survey:
    """Scans at known positions. Those that lack a position or heard nothing are left out, with a note."""
    layout = _read_layout(path, options)
    table = layout.table
    positions = find_positions(layout, options.unit)
    readings = find_readings(layout, options, is_survey=True)
    notes = [*table.notes, *readings.notes, *positions.notes]
    scan = np.arange(len(table))
    if layout.is_long:
        grouping = group_rows(layout, readings, options, positions.xy, positions.level)
        scan = grouping.scan
        notes.append(grouping.note)
    first_row = np.unique(scan, return_index=True)[1]
    rssi_dbm = _mean_by_scan(readings, scan)

    known, silent = positions.known[first_row], np.diff(rssi_dbm.indptr) == 0
    keep = known & ~silent
    if not keep.any():
        raise table.source.error("no row has both a position and a signal that was heard.")
    notes += _unused_columns(layout, "x", "y", "floor", "building", "device", "tag")
    if not known.all():
        notes.append(f"Left out {table.mention(table.lines[~positions.known])}: no position or no floor.")
    if (known & silent).any():
        notes.append(f"Left out {table.mention(table.lines[first_row[known & silent]])}: nothing was heard.")

    rows = first_row[keep]
    xy = _mean_position(positions.xy, scan, first_row)[keep]
    used_levels, level = np.unique(positions.level[rows], return_inverse=True)
    device = layout.column("device", "tag")
    report = SurveyReport(
        rows=len(table),
        scans=len(rows),
        places=len(np.unique(np.column_stack([xy, level]), axis=0)),
        floors=len(used_levels),
        transmitters=len(readings.transmitters),
        notes=tuple(notes),
    )
    return Survey(
        Fingerprints(readings.transmitters, rssi_dbm[keep]),
        xy,
        level.astype(np.int32),
        tuple(positions.levels[at] for at in used_levels),
        report,
        None if device is None else device.labels()[1][rows],
    )


def read_fingerprints(path: Path | str, options: SurveyOptions = _NO_OPTIONS) -> Fingerprints:
    """A row for every scan of the file, in order, even if it heard nothing."""
    layout = _read_layout(path, options)
    readings = find_readings(layout, options, is_survey=False)
    if layout.is_long:
        return Fingerprints(
            readings.transmitters, _mean_by_scan(readings, group_rows(layout, readings, options).scan)
        )
    return Fingerprints(readings.transmitters, _wide_scans(layout, readings))


def read_recording(path: Path | str, options: SurveyOptions = _NO_OPTIONS) -> Recording:
    """A scan for each reading of a long table, or for each row of a wide one."""
    layout = _read_layout(path, options)
    table = layout.table
    readings = find_readings(layout, options, is_survey=False)
    rssi_dbm = _mean_by_scan(readings, np.arange(len(table)))
    wanted = np.diff(rssi_dbm.indptr) > 0 if layout.is_long else np.ones(len(table), bool)
    time_s, time_note = _row_times(layout, readings, options)
    notes = [*table.notes, *readings.notes, time_note]
    if (untimed := wanted & np.isnan(time_s)).any():
        notes.append(f"Left out {table.mention(table.lines[untimed])}: no time.")
    rows = np.flatnonzero(wanted & ~untimed)
    rows = rows[np.argsort(time_s[rows], kind="stable")]

    tag_column = layout.column("tag", "device")
    names, tag = ([""], np.zeros(len(table), np.int32)) if tag_column is None else tag_column.labels()
    heard = rssi_dbm[rows]
    keys = [readings.transmitters[at] for at in heard.indices.tolist()]
    values = heard.data.astype(np.float64).round(4).tolist()  # -74.7, not its float32 neighbour
    scans = [
        Scan(names[who] or DEFAULT_TAG, at_s, dict(zip(keys[start:end], values[start:end], strict=True)))
        for who, at_s, (start, end) in zip(
            tag[rows].tolist(), time_s[rows].tolist(), pairwise(heard.indptr.tolist()), strict=True
        )
    ]
    return Recording(scans, tuple(notes))


def _read_layout(path: Path | str, options: SurveyOptions) -> Layout:
    settings = Settings(
        familiarity=familiarity,
        cell_units=("dBm", "dB", "m"),
        sheet=options.sheet,
        encoding=options.encoding,
        decimal=options.decimal,
    )
    table = read_table(Path(path), settings)
    if not len(table) and not len(table.hollow_lines):
        raise table.source.error("it has column names but no rows below them.")
    return find_layout(table, options)


def _mean_by_scan(readings: Readings, scan_of_row: NDArray[np.int64], scans: int | None = None) -> csr_array:
    heard = ~np.isnan(readings.dbm)
    cells = scan_of_row[readings.row[heard]].astype(np.int32), readings.transmitter[heard]
    shape = scans or int(scan_of_row.max(initial=-1)) + 1, len(readings.transmitters)
    sums = csr_array((readings.dbm[heard].astype(np.float64), cells), shape)
    if sums.nnz < heard.sum():
        sums.data /= csr_array((np.ones(heard.sum()), cells), shape).data
    return sums.astype(np.float32)


def _wide_scans(layout: Layout, readings: Readings) -> csr_array:
    """A line of bare separators is a scan that heard nothing, if scans are all that the table holds."""
    table = layout.table
    lines = table.lines
    transmitters = set(readings.transmitters)
    if all(transmitter_key(c.name) in transmitters or c.is_missing().all() for c in table.columns):
        lines = np.union1d(lines, table.hollow_lines)
    return _mean_by_scan(readings, np.searchsorted(lines, table.lines), len(lines))


def _mean_position(
    xy: NDArray[np.float64], scan: NDArray[np.int64], first_row: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Averaged as offsets from the first reading, so that a place that stood still stays exact."""
    offsets = xy - xy[first_row][scan]
    mean = np.column_stack([np.bincount(scan, axis) for axis in offsets.T]) / np.bincount(scan)[:, None]
    position: NDArray[np.float64] = xy[first_row] + mean
    return position


def _row_times(layout: Layout, readings: Readings, options: SurveyOptions) -> tuple[NDArray[np.float64], str]:
    time = layout.column("time", "date")
    if time is None or time.is_missing().all():
        scan = group_rows(layout, readings, options).scan if layout.is_long else np.arange(len(layout.table))
        return scan.astype(np.float64), "With no times, the scans are one second apart."
    note = f"Times are {time.name!r}; any that names no zone is taken as UTC."
    return epoch_seconds(time, layout.column("date"), options.date_order), note


def _unused_columns(layout: Layout, *used: str) -> list[str]:
    if layout.is_long:
        used += ("receiver", "rssi", "time", "date", "scan", "place")
    unused = layout.unused + [
        c for role, columns in layout.roles.items() if role not in used for c in columns
    ]
    return [f"Left out {quoted(unused)}: not needed for a survey."] if unused else []
