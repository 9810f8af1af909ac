"""The places at which a scan is most likely, whatever the gain of the device that took it.

Youssef and Agrawala, The Horus WLAN Location Determination System (2005), with an offset fitted for each
place and the bounded loss of Geman and McClure (1987), so that one moved access point cannot veto a place.
The map is indexed by transmitter, so a scan touches only the places that hear what it heard.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.locating.radio_map import RadioMap
from models.locating.readings import Floats, Indices, Readings

SHORTLIST = 16
NOISE_DB = 4.0
WORST_MISFIT = 14.0
"""The most log-likelihood that one reading can cost."""
MISS_WEIGHT = 0.6
"""Misses come in groups (a short scan, a dead switch), so each counts as less than a whole observation."""
LIKE_DEVICE = 4.0
"""The belief that a device reads as the survey's did, counted in readings."""
UNLIKE_DEVICE = 0.2
"""The same for a device of another make."""
UNLIKE_COST = 2.0
"""Log-odds against a device being of another make."""


class Shortlist(NamedTuple):
    """For each scan, its best places, best first. A row ends in -1 if too few hear anything it heard."""

    place: Indices
    log_likelihood: Floats
    """Relative to the best place."""
    offset_db: Floats
    """How much stronger than the survey the device reads, if it is at that place."""
    heard: Indices
    """(scans,), the number of readings that the map knows."""


def shortlist(scans: Readings, radio_map: RadioMap) -> Shortlist:
    shape = (len(scans.starts) - 1, SHORTLIST)
    best = Shortlist(np.full(shape, -1), np.zeros(shape), np.zeros(shape), np.zeros(shape[0], np.int64))
    _rank_places(scans, radio_map, best, np.empty((4, len(radio_map.silence_cost))))
    return best


@njit(nogil=True, cache=True, error_model="numpy")
def _rank_places(scans: Readings, radio_map: RadioMap, best: Shortlist, scratch: Floats) -> None:
    """Two passes over the entries of what a scan heard: one fits each place's offset, one scores it."""
    shared, excess_db, offset_db, score = scratch[0], scratch[1], scratch[2], scratch[3]
    for scan in range(len(scans.starts) - 1):
        for place in range(len(score)):
            shared[place] = excess_db[place] = 0.0

        for reading in range(scans.starts[scan], scans.starts[scan + 1]):
            transmitter, dbm = scans.transmitter[reading], scans.dbm[reading]
            best.heard[scan] += radio_map.starts[transmitter + 1] > radio_map.starts[transmitter]
            for entry in range(radio_map.starts[transmitter], radio_map.starts[transmitter + 1]):
                place, rate = radio_map.place[entry], radio_map.heard_rate[entry]
                shared[place] += rate
                excess_db[place] += rate * (dbm - radio_map.mean_dbm[entry])

        for place in range(len(score)):
            offset_db[place], cost = _fit_offset(excess_db[place], shared[place])
            score[place] = -cost - MISS_WEIGHT * radio_map.silence_cost[place]

        for reading in range(scans.starts[scan], scans.starts[scan + 1]):
            transmitter, dbm = scans.transmitter[reading], scans.dbm[reading]
            # Places without an entry expect the floor. Crediting the others with that cost skips them.
            unexpected = _misfit(max(dbm - radio_map.floor_dbm, 0.0))
            for entry in range(radio_map.starts[transmitter], radio_map.starts[transmitter + 1]):
                place = radio_map.place[entry]
                score[place] += (
                    radio_map.heard_evidence[entry]
                    + MISS_WEIGHT * radio_map.miss_cost[entry]
                    + unexpected
                    - _misfit(dbm - offset_db[place] - radio_map.mean_dbm[entry])
                )

        places = best.place[scan]
        for rank in range(_select_best(score, shared, places)):
            best.log_likelihood[scan, rank] = score[places[rank]] - score[places[0]]
            best.offset_db[scan, rank] = offset_db[places[rank]]


@njit(nogil=True, cache=True, error_model="numpy")
def _misfit(residual_db: float) -> float:
    """Gaussian near zero, levelling off at `WORST_MISFIT`."""
    square = residual_db * residual_db
    return WORST_MISFIT * square / (2 * NOISE_DB * NOISE_DB * WORST_MISFIT + square)


@njit(nogil=True, cache=True, error_model="numpy")
def _fit_offset(excess_db: float, readings: float) -> tuple[float, float]:
    """The offset, and what believing it costs, for the likelier of a like and an unlike device."""
    like_db = excess_db / (readings + LIKE_DEVICE)
    unlike_db = excess_db / (readings + UNLIKE_DEVICE)
    per_square_db = 1 / (2 * NOISE_DB * NOISE_DB)
    if excess_db * (unlike_db - like_db) * per_square_db > UNLIKE_COST:
        return unlike_db, UNLIKE_DEVICE * unlike_db * unlike_db * per_square_db + UNLIKE_COST
    return like_db, LIKE_DEVICE * like_db * like_db * per_square_db


@njit(nogil=True, cache=True)
def _select_best(score: Floats, shared: Floats, places: Indices) -> int:
    """Insertion-sort into `places` the best of those that share a reading, and count them."""
    count = 0
    for place in range(len(score)):
        if shared[place] == 0 or (count == len(places) and score[place] <= score[places[-1]]):
            continue
        count += count < len(places)
        rank = count - 1
        while rank > 0 and score[place] > score[places[rank - 1]]:
            places[rank] = places[rank - 1]
            rank -= 1
        places[rank] = place
    return count
