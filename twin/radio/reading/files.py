"""The three things that a file or folder of readings can be: a survey, scans to locate, or a recording."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from twin.errors import InputError
from twin.radio.merging import take
from twin.radio.names import transmitter_key
from twin.radio.reading.averaging import mean_by_scan
from twin.radio.reading.grouping import group_rows
from twin.radio.reading.layout import Layout, find_layout, table_settings
from twin.radio.reading.options import NO_OPTIONS, SurveyOptions
from twin.radio.reading.places import with_place_column
from twin.radio.reading.positions import find_positions
from twin.radio.reading.raw.folder import open_folder
from twin.radio.reading.raw.scans import raw_fingerprints, raw_scans, raw_survey
from twin.radio.reading.readings import Readings, find_readings
from twin.radio.reading.signals import quoted
from twin.radio.reading.vocabulary import is_ssid
from twin.radio.survey import Fingerprints, Scan, Survey, SurveyReport
from twin.tables import epoch_seconds, read_table

DEFAULT_TAG = "tag"
_NO_TIMES = "With no times, the scans are one second apart."


@dataclass(frozen=True)
class Recording:
    scans: list[Scan]
    """In time order."""
    notes: tuple[str, ...]


def read_survey(path: Path | str, options: SurveyOptions = NO_OPTIONS) -> Survey:
    """Scans at known positions. Those that lack a position or heard nothing are left out, with a note."""
    if folder := open_folder(Path(path), options.encoding):
        return raw_survey(folder, options)
    layout = with_place_column(_read_layout(path, options), options)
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
    fingerprints = mean_by_scan(readings, scan)

    known, silent = positions.known[first_row], np.diff(fingerprints.rssi_dbm.indptr) == 0
    keep = known & ~silent
    if not keep.any():
        raise table.source.error("no row has both a position and a signal that was heard.")
    notes += _unused_columns(layout, positions.levels[0].place is not None)
    if not known.all():
        notes.append(f"Left out {table.mention(table.lines[~positions.known])}: no position or no floor.")
    if (known & silent).any():
        notes.append(f"Left out {table.mention(table.lines[first_row[known & silent]])}: nothing was heard.")
    time_s, time_notes = _survey_times(layout, options)

    device_column = layout.column("device", "tag")
    device_names, device = ([], None) if device_column is None else device_column.labels()
    everything = Survey(
        fingerprints,
        _mean_position(positions.xy, scan, first_row),
        positions.level[first_row],
        positions.levels,
        SurveyReport(0, 0, 0, 0, 0, (*notes, *time_notes)),
        None if device is None else device[first_row],
        tuple(device_names),
        None if time_s is None else time_s[first_row],
        positions.names_floors,
    )
    survey = take(everything, keep)
    used_levels, level = np.unique(survey.level, return_inverse=True)
    return replace(
        survey,
        level=level.astype(np.int32),
        levels=tuple(survey.levels[at] for at in used_levels),
        report=replace(survey.report, rows=len(table)),
    )


def read_fingerprints(path: Path | str, options: SurveyOptions = NO_OPTIONS) -> Fingerprints:
    """A row for every scan of the file, in order, even if it heard nothing."""
    if folder := open_folder(Path(path), options.encoding):
        return raw_fingerprints(raw_scans(folder)[0])
    layout = _read_layout(path, options)
    readings = find_readings(layout, options, is_survey=False)
    if layout.is_long:
        return mean_by_scan(readings, group_rows(layout, readings, options).scan)
    return _wide_scans(layout, readings)


def read_recording(path: Path | str, options: SurveyOptions = NO_OPTIONS) -> Recording:
    """A scan for each reading of a long table, or for each row of a wide one."""
    if folder := open_folder(Path(path), options.encoding):
        found, notes = raw_scans(folder)
        in_turn = [Scan(DEFAULT_TAG, float(at_s), scan.rssi_dbm()) for at_s, scan in enumerate(found)]
        return Recording(in_turn, (*notes, _NO_TIMES))
    layout = _read_layout(path, options)
    table = layout.table
    readings = find_readings(layout, options, is_survey=False)
    fingerprints = mean_by_scan(readings, np.arange(len(table)))
    rssi_dbm = fingerprints.rssi_dbm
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
    if fingerprints.snr_db is not None:
        ratios = iter(fingerprints.snr_db[rows].data.astype(np.float64).round(4).tolist())
        scans = [_with_snr(scan, ratios) for scan in scans]
    return Recording(scans, tuple(notes))


def _with_snr(scan: Scan, ratios: Iterator[float]) -> Scan:
    """Takes one of `ratios` for each reading."""
    snr_db = {key: db for key, db in zip(scan.rssi_dbm, ratios, strict=False) if not math.isnan(db)}
    return replace(scan, snr_db=snr_db or None)


def _read_layout(path: Path | str, options: SurveyOptions) -> Layout:
    table = read_table(Path(path), table_settings(options))
    if not len(table) and not len(table.hollow_lines):
        raise table.source.error("it has column names but no rows below them.")
    return find_layout(table, options)


def _wide_scans(layout: Layout, readings: Readings) -> Fingerprints:
    """A line of bare separators is a scan that heard nothing, if scans are all that the table holds."""
    table = layout.table
    lines = table.lines
    transmitters = set(readings.transmitters)
    columns = [column for column in table.columns if column not in layout.snr]
    if all(transmitter_key(c.name) in transmitters or c.is_missing().all() for c in columns):
        lines = np.union1d(lines, table.hollow_lines)
    return mean_by_scan(readings, np.searchsorted(lines, table.lines), len(lines))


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
        return scan.astype(np.float64), _NO_TIMES
    note = f"Times are {time.name!r}; any that names no zone is taken as UTC."
    return epoch_seconds(time, layout.column("date"), options.date_order), note


def _survey_times(layout: Layout, options: SurveyOptions) -> tuple[NDArray[np.float64] | None, list[str]]:
    """A survey can do without its times, so a fault in them is only noted."""
    try:
        time = layout.column("time", "date")
        if time is None or time.is_missing().all():
            return None, []
        return epoch_seconds(time, layout.column("date"), options.date_order), []
    except InputError as error:
        return None, [f"Left out the times. {error}"]


def _unused_columns(layout: Layout, names_places: bool) -> list[str]:
    used = ["x", "y", "floor", "building", "device", "tag", "time", "date", *["place"] * names_places]
    if layout.is_long:
        used += ["receiver", "rssi", "scan", "place"]
    unused = layout.unused + [
        c for role, columns in layout.roles.items() if role not in used for c in columns
    ]
    unused = [column for column in unused if not (layout.is_long and is_ssid(column.name))]
    return [f"Left out {quoted(unused)}: not needed for a survey."] if unused else []
