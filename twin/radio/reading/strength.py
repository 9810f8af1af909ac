"""How a file writes signal strength: with or without its sign, and with what for "not heard"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twin.radio.names import BLUETOOTH_UNAVAILABLE, NOT_HEARD_MARK, WEAKEST_DBM
from twin.tables import Column

USUAL_FLOORS_DBM = (-99, -100, -105, -110, -115, -120, -125, -127, -128, -130, -140)
_FLOORS_START_DBM = -90
_NEARBY_DB = 6
_MOST_GATEWAYS = 8
"""A table with more columns than this is Wi-Fi or Bluetooth, unless its readings say otherwise."""
_PILE = 20
"""Fewer equal readings than this can be chance."""

Tally = tuple[NDArray[np.float64], NDArray[np.int64]]


@dataclass(frozen=True)
class Scale:
    marks: tuple[float, ...]
    """The numbers, as written, that mean "not heard", besides those that no radio can read."""
    unsigned_limit: float
    """Positive numbers below this are magnitudes."""
    notes: tuple[str, ...] = ()

    def dbm(self, written: NDArray[np.float64]) -> NDArray[np.float32]:
        """NaN for not heard."""
        heard = (written > WEAKEST_DBM) & (written < self.unsigned_limit) & (written != 0)
        for mark in self.marks:
            heard &= written != mark
        return np.where(heard, -np.abs(written), np.nan).astype(np.float32)


def find_scale(columns: list[Column], not_heard: float | None, *, is_long: bool, is_survey: bool) -> Scale:
    values, counts = _merged([column.tally() for column in columns])
    in_range = (np.abs(values) < -WEAKEST_DBM) & ~np.isin(values, [0, NOT_HEARD_MARK, BLUETOOTH_UNAVAILABLE])
    unsigned = counts[in_range & (values > 0)].sum() > counts[in_range & (values < 0)].sum()
    limit = -WEAKEST_DBM if unsigned else NOT_HEARD_MARK

    marks = [] if not_heard is None else [not_heard, *([-not_heard] if not_heard < 0 else [])]
    if unsigned and not _hundred_is_a_reading(values, counts):
        marks += [NOT_HEARD_MARK, BLUETOOTH_UNAVAILABLE]
    readings = ~np.isnan(Scale(tuple(marks), limit).dbm(values))
    dbm = _merged([(-np.abs(values[readings]), counts[readings])])
    if not_heard is None and readings.any():
        floor = _piled_floor(dbm, is_long)
        # A long table needs no row for silence, so there a floor must be beyond doubt.
        if floor is None and not is_long:
            has_other_marks = counts[readings].sum() < len(columns) * len(columns[0])
            floor = _lone_floor(dbm, len(columns), has_other_marks)
        if floor and is_survey:
            _require_clear_floor(floor, dbm, columns[0])
        marks += [floor, -floor] if floor else []

    scale = Scale(tuple(marks), limit)
    heard = ~np.isnan(scale.dbm(values))
    if is_survey:
        _require_dbm((np.abs(values[heard]), counts[heard]), unsigned, columns[0])
    notes = []
    if not heard.all():
        commonest = values[~heard][np.argsort(-counts[~heard], kind="stable")][:6]
        notes.append(f"Took {', '.join(f'{value:g}' for value in commonest)} to mean not heard.")
    if negated := counts[heard & (values > 0)].sum():
        notes.append(f"Gave a minus sign to the readings that had none ({negated:,}).")
    return Scale(scale.marks, limit, tuple(notes))


def _merged(tallies: list[Tally]) -> Tally:
    """One tally, in rising order."""
    values, which = np.unique(np.concatenate([values for values, _ in tallies]), return_inverse=True)
    counts = np.bincount(which, np.concatenate([counts for _, counts in tallies]), len(values))
    return values, counts.astype(np.int64)


def _hundred_is_a_reading(values: NDArray[np.float64], counts: NDArray[np.int64]) -> bool:
    """Among many LoRa magnitudes, 100 is a reading like 99 and 101."""
    beyond = (values > NOT_HEARD_MARK) & (values < -WEAKEST_DBM) & ~np.isin(-values, USUAL_FLOORS_DBM)
    near = (np.abs(values - NOT_HEARD_MARK) <= 10) & (values != NOT_HEARD_MARK)
    is_modest = counts[values == NOT_HEARD_MARK].sum() <= 3 * counts[near].max(initial=0)
    return bool(beyond.any() and is_modest and counts[near].sum() >= _PILE)


def _piled_floor(tally: Tally, is_long: bool) -> float | None:
    """Real readings thin out towards the radio's limit, whereas a floor piles up on one value."""
    dbm, counts = tally
    for at in sorted(
        np.flatnonzero((dbm <= _FLOORS_START_DBM) & (counts >= _PILE)), key=lambda at: -counts[at]
    ):
        is_usual, is_weakest = dbm[at] in USUAL_FLOORS_DBM, at == 0
        rival = counts[(np.abs(dbm - dbm[at]) <= _NEARBY_DB) & (dbm != dbm[at])].max(initial=0)
        if is_usual and is_weakest:
            is_floor = counts[at] >= (5 if is_long else 2) * rival
        else:
            is_floor = (is_usual or is_weakest) and not is_long and counts[at] >= 5 * rival
            is_floor &= is_usual or counts[at] == counts.max()
        if is_floor:
            return float(dbm[at])
    return None


def _lone_floor(tally: Tally, transmitters: int, has_other_marks: bool) -> float | None:
    """With too few cells for a pile, as in one scan, a floor is the weakest value, round and apart."""
    dbm, counts = tally
    floor, count = float(dbm[0]), counts[0]
    if floor not in USUAL_FLOORS_DBM or (count == 1 and (has_other_marks or len(dbm) == 1)):
        return None
    if len(dbm) == 1:
        return floor
    gap_db = dbm[1] - floor
    could_be_lora = dbm[1] < -105 or (transmitters <= _MOST_GATEWAYS and (dbm[1] <= -100 or dbm[-1] < -75))
    if could_be_lora:
        is_apart = gap_db >= 10 if floor <= -130 else gap_db >= 15 and count >= 2
        return floor if is_apart or count >= 3 * counts[1:].max() else None
    return floor if gap_db >= 5 or count >= 3 * counts[1] else None


def _require_clear_floor(floor: float, tally: Tally, column: Column) -> None:
    dbm, counts = tally
    if counts[dbm < floor].sum() > 0.1 * counts[dbm != floor].sum():
        raise column.source.error(
            f"{floor:g} fills {counts[dbm == floor].sum():,} cells as if it meant not heard, yet many "
            f"readings are weaker. Set the option not_heard to {floor:g} if it does, or to 0 if it does not."
        )


def _require_dbm(magnitudes: Tally, unsigned: bool, column: Column) -> None:
    """Magnitudes mostly under 25 would put every scan within arm's reach of every transmitter."""
    values, counts = magnitudes
    if counts[values < (25 if unsigned else 2)].sum() > max(counts.sum() / 2, 10):
        raise column.source.error(
            "the signal strengths are too small to be dBm. If they were shifted or scaled, as to 0–105 or "
            "0–1, export them in dBm; if they are dBm, give them their minus sign."
        )
