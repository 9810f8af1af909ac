"""A folder of tool output as fingerprints, a survey or a recording."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from statistics import fmean

import numpy as np
from scipy.sparse import csr_array

from twin.radio.names import transmitter_key
from twin.radio.reading.options import SurveyOptions
from twin.radio.reading.raw.folder import Folder, listed
from twin.radio.reading.raw.index import read_index
from twin.radio.reading.raw.naming import Spot, spots_from_names
from twin.radio.reading.raw.output import split_scans
from twin.radio.scanner import Heard
from twin.radio.survey import Fingerprints, Survey, count_report


@dataclass(frozen=True)
class RawScan:
    file: PurePosixPath
    heard: list[Heard]

    def rssi_dbm(self) -> dict[str, float]:
        """A hidden network is listed twice, with and without its name."""
        readings: dict[str, list[float]] = {}
        for each in self.heard:
            if each.dbm is not None:
                readings.setdefault(transmitter_key(each.bssid), []).append(each.dbm)
        return {key: fmean(values) for key, values in readings.items()}


def raw_scans(folder: Folder) -> tuple[list[RawScan], list[str]]:
    """Every scan in the order of the files, with those that heard nothing, and notes for the user."""
    if not any(map(str.strip, folder.outputs.values())):
        raise folder.source.error(
            "it holds no output of iwlist, iw or nmcli. Give a table as a file of its own, not zipped. "
            "For text that is not UTF-8, set the option encoding."
        )
    scans, unusable, estimated = [], [], []
    for file, text in folder.outputs.items():
        try:
            found = split_scans(text)
        except ValueError as error:
            place = f"in {str(file)!r}, " if folder.own_name else ""
            raise folder.source.error(f"{place}{error}") from None
        scans += [RawScan(file, heard) for heard in found]
        unusable += [f"{file}, line {each.line}" for heard in found for each in heard if each.dbm is None]
        estimated += [file] * any(each.is_estimate for heard in found for each in heard)
    notes = [f"Read {len(scans):,} scans from {len(folder.outputs):,} files of iwlist, iw or nmcli output."]
    if estimated:
        notes.append(f"Converted percentages to dBm in {listed(estimated)}; they stop at -40 dBm.")
    if unusable:
        notes.append(f"Left out {listed(unusable)}: no signal strength.")
    if folder.strays:
        notes.append(f"Left out {listed(folder.strays)}: not scans.")
    return scans, notes


def raw_fingerprints(scans: list[RawScan]) -> Fingerprints:
    rows = [scan.rssi_dbm() for scan in scans]
    transmitters = tuple(sorted({key for row in rows for key in row}))
    column_of = {key: column for column, key in enumerate(transmitters)}
    entries = (
        np.array([dbm for row in rows for dbm in row.values()], np.float32),
        np.array([column_of[key] for row in rows for key in row], np.int32),
        np.cumsum([0, *map(len, rows)], dtype=np.int32),
    )
    ssid_of = {transmitter_key(each.bssid): each.ssid for scan in scans for each in scan.heard if each.ssid}
    rssi_dbm = csr_array(entries, (len(rows), len(transmitters))).sorted_indices()
    return Fingerprints(transmitters, rssi_dbm, ssids=tuple(map(ssid_of.get, transmitters)))


def raw_survey(folder: Folder, options: SurveyOptions) -> Survey:
    everything, notes = raw_scans(folder)
    is_heard = [any(each.dbm is not None for each in scan.heard) for scan in everything]
    scans = [scan for scan, heard in zip(everything, is_heard, strict=True) if heard]
    if not scans:
        raise folder.source.error("no scan in it heard anything.")
    if silent := [scan.file for scan, heard in zip(everything, is_heard, strict=True) if not heard]:
        notes.append(f"Left out a scan in {listed(silent)}: nothing was heard.")

    files = list(dict.fromkeys(scan.file for scan in scans))
    index = read_index(folder, options)
    spots = index.spots or dict(zip(files, spots_from_names(folder, files, options), strict=True))
    if unlisted := [file for file in files if file not in spots]:
        notes.append(f"Left out {listed(unlisted)}: not in the index table.")
    if unused := [table for table in folder.tables if table not in index.tables]:
        notes.append(f"Left out {listed(unused)}: no column names the scan files.")
    scans = [scan for scan in scans if scan.file in spots]
    if not scans:
        raise folder.source.error("none of the files that its index table lists heard anything.")
    placed = [spots[scan.file] for scan in scans]
    notes += index.notes or _naming_notes(spots)

    levels = tuple(dict.fromkeys(spot.level for spot in placed))
    number_of = {level: number for number, level in enumerate(levels)}
    level = np.array([number_of[spot.level] for spot in placed], np.int32)
    fingerprints, xy = raw_fingerprints(scans), np.array([spot.xy for spot in placed])
    report = count_report(fingerprints, xy, level, levels, len(everything), tuple(notes))
    return Survey(fingerprints, xy, level, levels, report, names_floors=placed[0].names_floor)


def _naming_notes(spots: dict[PurePosixPath, Spot]) -> list[str]:
    file, ((x, y), level, _) = next(reversed(spots.items()))
    where = f"x = {x:g} m, y = {y:g} m" if level.place is None else f"the place {level.place!r}"
    notes = [f"The names tell where each file was scanned: {str(file)!r} is at {where}, floor {level.floor}."]
    folder_of: dict[Spot, PurePosixPath] = {}
    for file, spot in spots.items():
        if (other := folder_of.setdefault(spot, file.parent)) != file.parent:
            advice = "If they are different floors, name them as floor1 and floor2."
            return [*notes, f"{listed([other, file.parent])} hold scans of the same places. {advice}"]
    return notes
