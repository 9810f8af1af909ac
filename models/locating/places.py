"""A survey boiled down to what is heard at each place. Everything else in a locator derives from this."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models.locating.readings import Floats, Indices

PLACE_SIZE_M = 0.5
"""Scans this close share a place, so that a survey taken on the move does not make a place of each scan."""
CELLS_ACROSS = 50
"""A table-top survey gets smaller places: at least this many fit across it."""
BLOCK_PLACES = 4
"""Places a step apart were measured moments apart, so squares this many places wide leave together."""


@dataclass(frozen=True)
class Places:
    xy: Floats
    """(places, 2)"""
    level: Indices
    """(places,)"""
    mean_dbm: csr_array
    """(places, transmitters), over the scans that heard the transmitter."""
    heard_rate: csr_array
    """The share of the place's scans that heard it, stored at the same entries as `mean_dbm`."""

    def take(self, rows: Indices) -> "Places":
        return Places(self.xy[rows], self.level[rows], self.mean_dbm[rows], self.heard_rate[rows])


def cell_numbers(xy: Floats, level: Indices, size_m: float) -> Indices:
    """Numbers from 0, equal for points in the same square of the same level."""
    cell = np.round((xy - xy.min(axis=0)) / size_m)
    return np.unique(np.column_stack([level, cell]), axis=0, return_inverse=True)[1]


def place_size_m(xy: Floats) -> float:
    return min(PLACE_SIZE_M, float(np.ptp(xy, axis=0).max()) / CELLS_ACROSS) or PLACE_SIZE_M


def summarise(rssi_dbm: csr_array, xy: Floats, level: Indices, place: Indices) -> Places:
    """Average the scans by `place`, which numbers them from 0 without gaps."""
    _, first, scans = np.unique(place, return_index=True, return_counts=True)
    average = csr_array((1 / scans[place], (place, np.arange(len(place)))))
    heard_rate = (average @ (rssi_dbm < 0)).sorted_indices()
    mean_dbm = (average @ rssi_dbm).sorted_indices()
    mean_dbm.data /= heard_rate.data
    heard_rate.data = heard_rate.data.clip(max=1.0)
    # Averaged as steps from the first scan, so that a place surveyed at one point keeps its coordinates.
    centre = xy[first] + average @ (xy - xy[first][place])
    return Places(centre, level[first], mean_dbm, heard_rate)


def shuffled_blocks(xy: Floats, level: Indices, random: np.random.Generator) -> Indices:
    """The square that each row is held out with. Squares are numbered from zero, in random order."""
    block = cell_numbers(xy, level, BLOCK_PLACES * place_size_m(xy))
    return np.asarray(random.permutation(block.max() + 1)[block])
