"""Every reading that a table holds, in one form whether the table is wide or long."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from twin.radio.names import transmitter_key
from twin.radio.reading.extras import pair_snr, snr_db, ssids_of
from twin.radio.reading.layout import Layout, is_listed
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.signals import find_signals, quoted
from twin.radio.reading.strength import Scale, find_scale
from twin.radio.reading.vocabulary import is_ssid
from twin.tables import Column
from twin.tables.delimited import ENCODING_ADVICE, UNDECODABLE


@dataclass(frozen=True)
class Readings:
    """Arrays of one length. In a long table they have every row, with NaN for not heard."""

    transmitters: tuple[str, ...]
    row: NDArray[np.int32]
    transmitter: NDArray[np.int32]
    dbm: NDArray[np.float32]
    notes: tuple[str, ...]
    snr_db: NDArray[np.float32] | None = None
    ssids: tuple[str | None, ...] | None = None


def find_readings(layout: Layout, options: SurveyOptions, *, is_survey: bool) -> Readings:
    receiver, rssi = (layout.column(role) if layout.is_long else None for role in ("receiver", "rssi"))
    if receiver is not None and rssi is not None:
        scale = find_scale([rssi], options.not_heard, is_long=True, is_survey=is_survey)
        ssid = [c for c in layout.table.columns if is_ssid(c.name) and not is_listed(c, options.ignore)]
        return _with_long_extras(_long_readings(layout, receiver, rssi, scale), layout.snr, ssid)
    signals = find_signals(layout, options, is_survey=is_survey)
    scale = find_scale(signals.taken, options.not_heard, is_long=False, is_survey=is_survey)
    return _with_wide_snr(_wide_readings(signals.taken, scale, signals.notes), signals.taken, layout.snr)


def _with_long_extras(readings: Readings, snr: list[Column], ssid: list[Column]) -> Readings:
    if snr:
        note = f"Signal-to-noise ratios are {snr[0].name!r}."
        readings = replace(readings, snr_db=snr_db(snr[0]), notes=(*readings.notes, note))
    if ssid:
        ssids = ssids_of(ssid[0], readings.transmitter, ~np.isnan(readings.dbm), len(readings.transmitters))
        readings = replace(readings, ssids=ssids if any(ssids) else None)
    return readings


def _with_wide_snr(readings: Readings, signals: list[Column], snr: list[Column]) -> Readings:
    paired = pair_snr(signals, snr)
    notes = list(readings.notes)
    if unpaired := [column for column in snr if column not in paired.values()]:
        notes.append(f"Left out {quoted(unpaired)}: no transmitter goes with the name.")
    if not paired:
        return replace(readings, notes=tuple(notes))
    notes.append(f"Signal-to-noise ratios are {quoted(list(paired.values()))}.")
    ratios = np.full(len(readings.dbm), np.nan, np.float32)
    starts = np.searchsorted(readings.transmitter, np.arange(len(readings.transmitters) + 1))
    for key, start, end in zip(readings.transmitters, starts, starts[1:], strict=False):
        if key in paired:
            ratios[start:end] = snr_db(paired[key])[readings.row[start:end]]
    return replace(readings, snr_db=ratios, notes=tuple(notes))


def _wide_readings(columns: list[Column], scale: Scale, notes: list[str]) -> Readings:
    by_key = defaultdict(list)
    for column in columns:
        if UNDECODABLE in column.name:
            raise column.source.error(f"the name {column.name!r} is in another encoding. {ENCODING_ADVICE}")
        by_key[transmitter_key(column.name)].append(column)
    rows, strengths = [], []
    for spellings in by_key.values():
        dbm = _merged_dbm(spellings, scale)
        rows.append(np.flatnonzero(~np.isnan(dbm)).astype(np.int32))
        strengths.append(dbm[rows[-1]])
    if twins := [column for spellings in by_key.values() for column in spellings[1:]]:
        notes = [*notes, f"Merged {quoted(twins)} with the other spelling of the same transmitter."]
    transmitter = np.repeat(np.arange(len(rows), dtype=np.int32), [len(heard) for heard in rows])
    return Readings(
        tuple(by_key),
        np.concatenate(rows),
        transmitter,
        np.concatenate(strengths),
        ("Read as a wide table: a row a scan.", *notes, *scale.notes),
    )


def _merged_dbm(spellings: list[Column], scale: Scale) -> NDArray[np.float32]:
    first, *others = spellings
    dbm = scale.dbm(first.numbers())
    for other in others:
        more = scale.dbm(other.numbers())
        if (differ := np.abs(dbm - more) > 0).any():
            raise other.error(
                int(differ.argmax()),
                f"differs from the column {first.name!r}, which names the same transmitter. "
                "Remove or rename one of them.",
            )
        dbm = np.fmax(dbm, more)
    return dbm


def _long_readings(layout: Layout, receiver: Column, rssi: Column, scale: Scale) -> Readings:
    if rssi.unit == "%":
        raise rssi.source.error(f"the column {rssi.name!r} is in per cent. Export signal strengths in dBm.")
    names, index = receiver.labels()
    if not any(names):
        raise rssi.source.error(f"the column {receiver.name!r} is empty. Name the source of each reading.")
    keys = [transmitter_key(name) for name in names]
    transmitters = sorted(set(keys) - {""})
    number_of = {key: number for number, key in enumerate(transmitters)}
    transmitter = np.array([number_of.get(key, 0) for key in keys], np.int32)[index]

    dbm = scale.dbm(rssi.numbers())
    notes = [
        f"Read as a long table: a row is one reading, {rssi.name!r}, of {receiver.name!r}.",
        *scale.notes,
    ]
    nameless = np.array([not key for key in keys], bool)[index] & ~np.isnan(dbm)
    if nameless.any():
        dbm[nameless] = np.nan
        notes.append(f"Left out {layout.table.mention(rssi.lines[nameless])}: no {receiver.name!r}.")
    if others := [column for column in layout.others if not is_ssid(column.name)]:
        notes.append(f"Left out {quoted(others)}: only {rssi.name!r} holds signal strengths.")
    return Readings(tuple(transmitters), np.arange(len(dbm), dtype=np.int32), transmitter, dbm, tuple(notes))
