"""Parts of a survey, and several surveys as one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from twin.errors import InputError
from twin.levels import Level, LevelName
from twin.radio.survey import Fingerprints, Survey, count_report


def take(survey: Survey, rows: ArrayLike) -> Survey:
    """The scans that an index or a mask picks. Transmitters, levels and devices keep their numbers."""
    picked = np.arange(len(survey.level))[np.asarray(rows) if np.size(rows) else slice(0)]
    whole = survey.fingerprints
    fingerprints = replace(
        whole, rssi_dbm=whole.rssi_dbm[picked], snr_db=None if whole.snr_db is None else whole.snr_db[picked]
    )
    xy, level = survey.xy[picked], survey.level[picked]
    return replace(
        survey,
        fingerprints=fingerprints,
        xy=xy,
        level=level,
        report=count_report(fingerprints, xy, level, survey.levels, len(picked), survey.report.notes),
        device=None if survey.device is None else survey.device[picked],
        time_s=None if survey.time_s is None else survey.time_s[picked],
    )


def merge(surveys: Sequence[Survey]) -> Survey:
    """All the scans, in order. Transmitters, levels and devices are matched by name."""
    if not surveys:
        raise InputError("There is no survey yet. Upload one.")
    if len(surveys) == 1:
        return surveys[0]
    if len({survey.names_places for survey in surveys}) > 1:
        raise InputError(
            "One survey names its places and another gives coordinates, so they cannot be joined. "
            "Give both the columns x and y, or replace the survey instead of adding to it."
        )
    notes = [note for survey in surveys for note in survey.report.notes]
    notes += _assumed_floor(surveys)
    fingerprints = _merged_fingerprints([survey.fingerprints for survey in surveys])
    xy = np.concatenate([survey.xy for survey in surveys])
    levels, level = _merged_levels(surveys)
    device_names, device = _merged_devices(surveys)
    rows = sum(survey.report.rows for survey in surveys)
    return Survey(
        fingerprints,
        xy,
        level,
        levels,
        count_report(fingerprints, xy, level, levels, rows, tuple(dict.fromkeys(notes))),
        device,
        device_names,
        _merged_times(surveys),
        names_floors=any(survey.names_floors for survey in surveys),
    )


def _renumbering(names: Iterable[Hashable], number_of: dict[Hashable, int]) -> NDArray[np.int32]:
    """The number of each name. A new one is entered in `number_of` with the next that is free."""
    return np.array([number_of.setdefault(name, len(number_of)) for name in names], np.int32)


def _merged_fingerprints(parts: list[Fingerprints]) -> Fingerprints:
    column_of: dict[Hashable, int] = {}
    columns = np.concatenate([_renumbering(p.transmitters, column_of)[p.rssi_dbm.indices] for p in parts])
    transmitters = tuple(map(str, column_of))
    heard = np.concatenate([np.diff(part.rssi_dbm.indptr) for part in parts])
    starts = np.concatenate([[0], np.cumsum(heard)]).astype(np.int32)

    def matrix(values: list[NDArray[np.float32]]) -> csr_array:
        entries = np.concatenate(values, dtype=np.float32), columns, starts
        return csr_array(entries, (len(heard), len(transmitters))).sorted_indices()

    snr_db = None
    if any(part.snr_db is not None for part in parts):
        snr_db = matrix([p.rssi_dbm.data * np.nan if p.snr_db is None else p.snr_db.data for p in parts])
    ssid_of = {
        name: ssid
        for part in parts
        for name, ssid in zip(part.transmitters, part.ssids or (), strict=False)
        if ssid
    }
    ssids = tuple(map(ssid_of.get, transmitters)) if ssid_of else None
    return Fingerprints(transmitters, matrix([part.rssi_dbm.data for part in parts]), snr_db, ssids)


def _merged_levels(surveys: Sequence[Survey]) -> tuple[tuple[Level, ...], NDArray[np.int32]]:
    building = _assumed_building([level for survey in surveys for level in survey.levels])
    named = [
        [level._replace(building=building) if level.building is None else level for level in survey.levels]
        for survey in surveys
    ]
    number_of: dict[Hashable, int] = {}
    level = np.concatenate(
        [_renumbering(map(_caseless, own), number_of)[s.level] for s, own in zip(surveys, named, strict=True)]
    )
    first_spelling = {_caseless(each): each for own in reversed(named) for each in own}
    return tuple(first_spelling[key] for key in number_of), level


def _caseless(level: Level) -> Hashable:
    return tuple(name.casefold() if isinstance(name, str) else name for name in level)


def _assumed_building(levels: list[Level]) -> LevelName | None:
    """A survey that names no building is of the only building that the others name."""
    buildings = list(dict.fromkeys(level.building for level in levels if level.building is not None))
    if len(buildings) > 1 and any(level.building is None for level in levels):
        raise InputError(
            f"One survey names no building, and the others cover {', '.join(map(str, buildings))}. "
            "Give it a column building, or replace the survey instead of adding to it."
        )
    return buildings[0] if buildings else None


def _assumed_floor(surveys: Sequence[Survey]) -> list[str]:
    """A survey that names no floor stays on floor 0, unless the others show a site that has none."""
    floors = list(dict.fromkeys(level.floor for s in surveys if s.names_floors for level in s.levels))
    if all(survey.names_floors for survey in surveys) or floors in ([], [0]):
        return []
    named = ", ".join(map(str, floors))
    if len(floors) > 1 and 0 not in floors:
        raise InputError(
            f"One survey names no floor, and the others cover the floors {named}. "
            "Give it a column floor, or replace the survey instead of adding to it."
        )
    return [f"A survey that names no floor was put on floor 0, where others name {named}."]


def _merged_devices(surveys: Sequence[Survey]) -> tuple[tuple[str, ...], NDArray[np.int32] | None]:
    if all(survey.device is None for survey in surveys):
        return (), None
    number_of: dict[Hashable, int] = {}
    devices = []
    for survey in surveys:
        if survey.device is None:
            devices.append(_renumbering([""], number_of).repeat(len(survey.level)))
        else:
            names = survey.device_names or map(str, range(survey.device.max(initial=0) + 1))
            devices.append(_renumbering(names, number_of)[survey.device])
    return tuple(map(str, number_of)), np.concatenate(devices)


def _merged_times(surveys: Sequence[Survey]) -> NDArray[np.float64] | None:
    if all(survey.time_s is None for survey in surveys):
        return None
    return np.concatenate([np.full(len(s.level), np.nan) if s.time_s is None else s.time_s for s in surveys])
