"""The spots at which a scan is most likely, whatever the gain of the device that took it.

Youssef and Agrawala, The Horus WLAN Location Determination System (2005), with an offset fitted for each
spot and the bounded loss of Geman and McClure (1987), so that one moved access point cannot veto a spot.
The map is indexed by transmitter, so a scan touches only the spots that hear what it heard.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.locating.radio_map import NOISE_DB, RadioMap, Singles
from models.locating.readings import Floats, Indices, Readings

# Single precision and unsigned indices let the compiler score eight spots with one instruction.
Single = np.float32

SHORTLIST = 16
WORST_MISFIT = Single(14.0)
"""The most log-likelihood that one reading can cost."""
USUAL_SHARPNESS = Single(1 / (2 * NOISE_DB**2))
UNEXPECTED_WEIGHT = Single(0.6)
"""A transmitter heard where the survey lacks it may be new there, which excuses part of its misfit."""
LIKE_DEVICE = Single(4.0)
"""The belief that a device reads as the survey's did, counted in readings."""
UNLIKE_DEVICE = Single(0.2)
"""The same for a device of another make."""
UNLIKE_COST = Single(2.0)
"""Log-odds against a device being of another make."""

ANYWHERE, SURVEYED = range(2)


class Shortlist(NamedTuple):
    """For each scan two lists, best first: of spots `ANYWHERE`, and of those that were `SURVEYED`."""

    spot: Indices
    """(scans, 2, SHORTLIST). A list ends in -1 if too few hear anything that the scan heard."""
    log_likelihood: Floats
    """Relative to the first of its list."""
    offset_db: Floats
    """How much stronger than the survey the device reads, if it is at that spot."""
    heard: Indices
    """(scans,), the number of readings that the map knows."""


def shortlist(scans: Readings, radio_map: RadioMap) -> Shortlist:
    shape = (len(scans.starts) - 1, 2, SHORTLIST)
    best = Shortlist(np.full(shape, -1), np.zeros(shape), np.zeros(shape), np.zeros(shape[0], np.int64))
    _rank_spots(scans, radio_map, best, np.empty((4, len(radio_map.silence_cost)), Single))
    return best


@njit(nogil=True, cache=True, error_model="numpy")
def _rank_spots(scans: Readings, radio_map: RadioMap, best: Shortlist, scratch: Singles) -> None:
    """Two passes over the tiles of what a scan heard: one fits each spot's offset, one scores it."""
    shared, excess_db, offset_db, score = scratch[0], scratch[1], scratch[2], scratch[3]
    starts, first, heard_rate, mean_dbm, sharpness, heard_evidence, silence_cost = radio_map[:7]
    for scan in range(len(scans.starts) - 1):
        for spot in range(len(score)):
            shared[spot] = excess_db[spot] = 0.0

        for reading in range(scans.starts[scan], scans.starts[scan + 1]):
            transmitter, dbm = scans.transmitter[reading], Single(scans.dbm[reading])
            weight = radio_map.weight[transmitter]
            best.heard[scan] += starts[transmitter + 1] > starts[transmitter]
            for row in range(starts[transmitter], starts[transmitter + 1]):
                tile = first[row]
                for lane in range(heard_rate.shape[1]):
                    at, rate = np.uint64(tile + lane), weight * heard_rate[row, lane]
                    shared[at] += rate
                    excess_db[at] += rate * (dbm - mean_dbm[row, lane])

        for spot in range(len(score)):
            offset_db[spot], cost = _fit_offset(excess_db[spot], shared[spot])
            score[spot] = -cost - silence_cost[spot]

        for reading in range(scans.starts[scan], scans.starts[scan + 1]):
            transmitter, dbm = scans.transmitter[reading], Single(scans.dbm[reading])
            weight = radio_map.weight[transmitter]
            # Spots without an entry expect the floor. Crediting the others with that cost skips them.
            above_db = Single(max(scans.dbm[reading] - radio_map.floor_dbm, 0.0))
            unexpected = UNEXPECTED_WEIGHT * _misfit(above_db, USUAL_SHARPNESS)
            for row in range(starts[transmitter], starts[transmitter + 1]):
                tile = first[row]
                for lane in range(heard_rate.shape[1]):
                    at = np.uint64(tile + lane)
                    misfit = _misfit(dbm - offset_db[at] - mean_dbm[row, lane], sharpness[row, lane])
                    credit = unexpected * Single(sharpness[row, lane] > 0)
                    score[at] += weight * (heard_evidence[row, lane] + credit - misfit)

        for kind in (ANYWHERE, SURVEYED):
            spots = best.spot[scan, kind]
            among = radio_map.places if kind == SURVEYED else len(score)
            for rank in range(_select_best(score, shared, among, spots)):
                best.log_likelihood[scan, kind, rank] = score[spots[rank]] - score[spots[0]]
                best.offset_db[scan, kind, rank] = offset_db[spots[rank]]


@njit(nogil=True, cache=True, error_model="numpy")
def _misfit(residual_db: Single, sharpness: Single) -> Single:
    """Gaussian near zero, levelling off at `WORST_MISFIT`."""
    gaussian = residual_db * residual_db * sharpness
    return WORST_MISFIT * gaussian / (WORST_MISFIT + gaussian)


@njit(nogil=True, cache=True, error_model="numpy")
def _fit_offset(excess_db: Single, readings: Single) -> tuple[Single, Single]:
    """The offset, and what believing it costs, for the likelier of a like and an unlike device."""
    like_db = excess_db / (readings + LIKE_DEVICE)
    unlike_db = excess_db / (readings + UNLIKE_DEVICE)
    if excess_db * (unlike_db - like_db) * USUAL_SHARPNESS > UNLIKE_COST:
        return unlike_db, UNLIKE_DEVICE * unlike_db * unlike_db * USUAL_SHARPNESS + UNLIKE_COST
    return like_db, LIKE_DEVICE * like_db * like_db * USUAL_SHARPNESS


@njit(nogil=True, cache=True)
def _select_best(score: Singles, shared: Singles, among: int, spots: Indices) -> int:
    """Insertion-sort into `spots` the best of the first `among` that share a reading, and count them."""
    count, to_beat = 0, Single(-np.inf)
    for spot in range(among):
        if score[spot] <= to_beat or shared[spot] == 0:
            continue
        count += count < len(spots)
        rank = count - 1
        while rank > 0 and score[spot] > score[spots[rank - 1]]:
            spots[rank] = spots[rank - 1]
            rank -= 1
        spots[rank] = spot
        if count == len(spots):
            to_beat = score[spots[-1]]
    return count
