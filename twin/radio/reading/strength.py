"""How a file writes signal strength: with or without its sign, and with what for "not heard"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from twin.radio.names import NOT_HEARD_MARK, WEAKEST_DBM
from twin.tables import Column

USUAL_FLOORS_DBM = (-99, -100, -105, -110, -115, -120, -125, -127, -128, -130, -140)
_FLOORS_START_DBM = -90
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
    in_range = (np.abs(values) < -WEAKEST_DBM) & (values != 0) & (values != NOT_HEARD_MARK)
    unsigned = counts[in_range & (values > 0) & (values != 127)].sum() > counts[in_range & (values < 0)].sum()
    limit = -WEAKEST_DBM if unsigned else NOT_HEARD_MARK
    sign = -1 if unsigned else 1

    marks = [] if not_heard is None else [not_heard, -not_heard if unsigned else not_heard]
    if unsigned and not _hundred_is_a_reading(values, counts):
        marks += [NOT_HEARD_MARK, 127]
    readings = ~np.isnan(Scale(tuple(marks), limit).dbm(values))
    dbm = _merged([(-np.abs(values[readings]), counts[readings])])
    if not_heard is None and (floor := _floor(dbm, is_long)) is not None:
        if is_survey:
            _require_clear_floor(floor, dbm, columns[0])
        marks.append(sign * floor)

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
    """Among LoRa magnitudes, 100 is a reading like 99 and 101."""
    beyond = (values > NOT_HEARD_MARK) & (values < -WEAKEST_DBM) & ~np.isin(-values, USUAL_FLOORS_DBM)
    near = (np.abs(values - NOT_HEARD_MARK) <= 10) & (values != NOT_HEARD_MARK)
    return bool(beyond.any() and counts[values == NOT_HEARD_MARK].sum() <= 3 * counts[near].max(initial=1))


def _floor(tally: Tally, is_long: bool) -> float | None:
    """The weak value that stands in for "not heard", if there is one.

    Real readings thin out towards the radio's limit. A floor piles up on one value, or lies apart.
    """
    dbm, counts = tally
    weak = dbm <= _FLOORS_START_DBM
    if not weak.any():
        return None
    at = int(counts[weak].argmax())
    value, count = float(dbm[at]), counts[at]
    is_usual, is_weakest = value in USUAL_FLOORS_DBM, at == 0
    rival = counts[(np.abs(dbm - value) <= 10) & (dbm != value)].max(initial=0)
    if is_long:  # here silence needs no row, so a floor must be beyond doubt
        return value if is_usual and is_weakest and count >= _PILE and count >= 5 * rival else None
    if count >= _PILE and (is_usual or is_weakest) and count >= (2 if is_usual and is_weakest else 5) * rival:
        return value
    # Too few to pile up, as in a single scan: the weakest value must be a round one, and lie apart.
    value, count = float(dbm[0]), counts[0]
    if value not in USUAL_FLOORS_DBM:
        return None
    if len(dbm) == 1:
        return value if count > 1 else None
    gap_db = dbm[1] - value
    could_be_lora = dbm[1] <= -100 or dbm[-1] < -75
    if could_be_lora:
        return value if count >= 2 and (gap_db >= 10 or count >= 3 * counts[1:].max()) else None
    return value if gap_db >= 5 or count >= 3 * counts[1] else None


def _require_clear_floor(floor: float, tally: Tally, column: Column) -> None:
    dbm, counts = tally
    if counts[dbm < floor].sum() > 0.1 * counts[dbm != floor].sum():
        raise column.source.error(
            f"{floor:g} fills {counts[dbm == floor].sum():,} cells as if it meant not heard, yet many readings "
            f"are weaker. Set the option not_heard to {floor:g} if it does, or to 100 if it is a reading."
        )


def _require_dbm(magnitudes: Tally, unsigned: bool, column: Column) -> None:
    """Magnitudes mostly under 25 would put every scan within arm's reach of every transmitter."""
    values, counts = magnitudes
    if counts[values < (25 if unsigned else 2)].sum() > max(counts.sum() / 2, 10):
        raise column.source.error(
            "the signal strengths are too small to be dBm. If they were shifted or scaled, as to 0–105 or "
            "0–1, export them in dBm; if they are dBm, give them their minus sign."
        )
