"""One position from two opinions about a scan's shortlisted places: their likelihood and their kriging.

The two err differently, so their weighted mean beats either (Bates and Granger, The Combination of
Forecasts, 1969).
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.locating.likelihood import SHORTLIST, Shortlist
from models.locating.readings import Floats, Indices


class Estimates(NamedTuple):
    xy: Floats
    """(scans, 2), NaN where the shortlist is empty."""
    level: Indices
    """(scans,), -1 where the shortlist is empty."""
    spread_m: Floats
    """(scans,), how far the places that carry weight lie from `xy`, as a root mean square."""


def blend(
    best: Shortlist, kriged: Floats, xy: Floats, level: Indices, temperature: float, kriging_share: float
) -> Estimates:
    """`temperature` softens the likelihood, which treats readings as independent and so is too sure."""
    count = len(best.place)
    found = Estimates(np.full((count, 2), np.nan), np.full(count, -1), np.full(count, np.nan))
    _blend_scans(best, kriged, xy, level, temperature, kriging_share, found, np.empty(SHORTLIST))
    return found


@njit(nogil=True, cache=True, error_model="numpy")
def _blend_scans(
    best: Shortlist,
    kriged: Floats,
    xy: Floats,
    level: Indices,
    temperature: float,
    kriging_share: float,
    found: Estimates,
    weight: Floats,
) -> None:
    for scan in range(len(best.place)):
        places = best.place[scan]
        count, total = 0, 0.0
        while count < SHORTLIST and places[count] >= 0:
            # The more readings, the more of them repeat each other.
            softened = best.log_likelihood[scan, count] / (temperature * math.sqrt(best.heard[scan]))
            weight[count] = math.exp(softened)
            total += weight[count]
            count += 1
        if count == 0:
            continue

        x = y = 0.0
        for rank in range(count):
            weight[rank] = (1 - kriging_share) * weight[rank] / total + kriging_share * kriged[scan, rank]
            x += weight[rank] * xy[places[rank], 0]
            y += weight[rank] * xy[places[rank], 1]
        found.xy[scan, 0], found.xy[scan, 1] = x, y

        square_m2 = mass = most_votes = 0.0
        for rank in range(count):
            dx, dy = xy[places[rank], 0] - x, xy[places[rank], 1] - y
            square_m2 += abs(weight[rank]) * (dx * dx + dy * dy)
            mass += abs(weight[rank])
            votes = 0.0
            for other in range(count):
                votes += weight[other] * (level[places[other]] == level[places[rank]])
            if votes > most_votes:
                most_votes, found.level[scan] = votes, level[places[rank]]
        found.spread_m[scan] = math.sqrt(square_m2 / mass)
