"""Weights for a scan's shortlisted places, by ordinary kriging in signal space.

The covariance is the Sørensen similarity of squared signal strengths, which Torres-Sospedra et al. found
best for nearest neighbours (Comprehensive Analysis of Distance and Similarity Measures for Wi-Fi
Fingerprinting Indoor Positioning Systems, 2015). Unlike a neighbour average, kriging discounts places that
repeat each other, so it is not drawn towards wherever the survey is densest.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.locating.likelihood import SHORTLIST, SURVEYED, Shortlist
from models.locating.places import Places
from models.locating.readings import Floats, Indices, Readings

BELOW_FLOOR_DB = 5.0
"""Strength is measured from this far under the floor."""
STRONGEST_DBM = -20.0
"""Anything stronger is a glitch or a touch of the antenna, and squared it would drown the other readings."""
UNHEARD_WEIGHT = 0.4
"""A transmitter that the scan lacks may be switched off, so it counts for less than one that was heard."""
NUGGET = 0.2
"""The noise of a place's signature, in units of the scan's distance from its nearest signature."""
DOUBT = 0.1
"""How much that noise grows for each unit of log-likelihood by which a place trails the best."""
OFFSET_PLACES = 5
"""The device's offset is the mean of that at the best few places."""


class Signatures(NamedTuple):
    """Indexed by place: entries `starts[p]:starts[p + 1]` are what was heard at `p`."""

    starts: Indices
    transmitter: Indices
    strength: Floats
    weight: Floats
    """(transmitters,), already part of `strength`."""
    zero_dbm: float


def signatures_of(places: Places, weight: Floats, floor_dbm: float) -> Signatures:
    zero_dbm = floor_dbm - BELOW_FLOOR_DB
    starts, transmitter, dbm = Readings.from_matrix(places.mean_dbm)
    strength = places.heard_rate.data * (dbm.clip(max=STRONGEST_DBM) - zero_dbm).clip(min=1.0) ** 2
    return Signatures(starts, transmitter, weight[transmitter] * strength, weight, zero_dbm)


def kriging_weights(scans: Readings, signatures: Signatures, best: Shortlist) -> tuple[Floats, Floats]:
    """Weights for the shortlisted places, and each scan's Sørensen distance from its nearest signature."""
    weights, mismatch = np.zeros((len(best.spot), SHORTLIST)), np.ones(len(best.spot))
    row_of = np.empty(len(signatures.weight), np.int64)
    table = np.empty((len(signatures.weight), SHORTLIST + 1))
    system = np.empty((SHORTLIST + 1, SHORTLIST + 2))
    _krige_scans(scans, signatures, best, weights, mismatch, row_of, table, system)
    return weights, mismatch


@njit(nogil=True, cache=True, error_model="numpy")
def _krige_scans(
    scans: Readings,
    signatures: Signatures,
    best: Shortlist,
    weights: Floats,
    mismatch: Floats,
    row_of: Indices,
    table: Floats,
    system: Floats,
) -> None:
    for scan in range(len(best.spot)):
        count, offset_db = 0, 0.0
        while count < SHORTLIST and best.spot[scan, SURVEYED, count] >= 0:
            if count < OFFSET_PLACES:
                offset_db += (best.offset_db[scan, SURVEYED, count] - offset_db) / (count + 1)
            count += 1

        places = best.spot[scan, SURVEYED]
        rows = _tabulate(scans, scan, offset_db, signatures, places, count, row_of, table)
        _similarities(table, rows, count + 1, system)
        for rank in range(count):
            mismatch[scan] = min(mismatch[scan], 1 - system[rank, count])
        for rank in range(count):
            doubt = 1 - DOUBT * best.log_likelihood[scan, SURVEYED, rank]
            system[rank, rank] += NUGGET * mismatch[scan] * doubt + 1e-6
            system[rank, count + 1] = 1.0
        _solve_kriging(system, count, weights[scan])


@njit(nogil=True, cache=True)
def _tabulate(
    scans: Readings,
    scan: int,
    offset_db: float,
    signatures: Signatures,
    places: Indices,
    count: int,
    row_of: Indices,
    table: Floats,
) -> int:
    """Fill `table` with a row for each transmitter involved: a column a place, then one for the scan."""
    for transmitter in range(len(row_of)):
        row_of[transmitter] = -1
    rows = 0
    for reading in range(scans.starts[scan], scans.starts[scan + 1]):
        if row_of[scans.transmitter[reading]] < 0:
            row_of[scans.transmitter[reading]] = rows
            for column in range(count):
                table[rows, column] = 0.0
            above_db = max(min(scans.dbm[reading] - offset_db, STRONGEST_DBM) - signatures.zero_dbm, 1.0)
            table[rows, count] = signatures.weight[scans.transmitter[reading]] * above_db * above_db
            rows += 1

    heard = rows
    for rank in range(count):
        for entry in range(signatures.starts[places[rank]], signatures.starts[places[rank] + 1]):
            transmitter = signatures.transmitter[entry]
            if row_of[transmitter] < 0:
                row_of[transmitter] = rows
                for column in range(count + 1):
                    table[rows, column] = 0.0
                rows += 1
            row = row_of[transmitter]
            table[row, rank] = signatures.strength[entry] * (1.0 if row < heard else UNHEARD_WEIGHT)
    return rows


@njit(nogil=True, cache=True, error_model="numpy")
def _similarities(table: Floats, rows: int, columns: int, similarity: Floats) -> None:
    """The upper triangle of Sørensen similarities between columns: 1 - Σ|a - b| / Σ(a + b)."""
    for first in range(columns):
        similarity[first, first] = 1.0
        for second in range(first + 1, columns):
            differing, total = 0.0, 1e-12
            for row in range(rows):
                differing += abs(table[row, first] - table[row, second])
                total += table[row, first] + table[row, second]
            similarity[first, second] = 1 - differing / total


@njit(nogil=True, cache=True, error_model="numpy")
def _solve_kriging(system: Floats, count: int, weights: Floats) -> None:
    """Weights that sum to 1, from the upper triangle of [covariance | covariance with the scan | ones].

    The covariance is positive definite, so elimination needs no pivoting. Numba's `np.linalg.solve` would
    take seconds to compile.
    """
    for pivot in range(count):
        for row in range(pivot + 1, count):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, count + 2):
                system[row, column] -= factor * system[pivot, column]

    simple_sum = mean_sum = 0.0
    for row in range(count - 1, -1, -1):
        for side in range(count, count + 2):
            for column in range(row + 1, count):
                system[row, side] -= system[row, column] * system[column, side]
            system[row, side] /= system[row, row]
        simple_sum += system[row, count]
        mean_sum += system[row, count + 1]
    for row in range(count):
        weights[row] = system[row, count] + system[row, count + 1] * (1 - simple_sum) / mean_sum
