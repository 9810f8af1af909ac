"""One position from two opinions about a scan: the likelihood of the spots, and the kriging of the places.

The two err differently, so their weighted mean beats either (Bates and Granger, The Combination of
Forecasts, 1969).
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from models.locating.likelihood import ANYWHERE, SHORTLIST, SURVEYED, Shortlist
from models.locating.readings import Floats, Indices
from models.locating.smoothing import Spots


class Estimates(NamedTuple):
    xy: Floats
    """(scans, 2), NaN where the shortlist is empty."""
    level: Indices
    """(scans,), -1 where the shortlist is empty."""
    spread_m: Floats
    """(scans,), how far the spots that carry weight lie from `xy`, as a root mean square."""


def blend(
    best: Shortlist, kriged: Floats, spots: Spots, temperature: float, kriging_share: float
) -> Estimates:
    """`temperature` softens the likelihood, which treats readings as independent and so is too sure."""
    count = len(best.spot)
    found = Estimates(np.full((count, 2), np.nan), np.full(count, -1), np.full(count, np.nan))
    chosen, weight = np.empty(2 * SHORTLIST, np.int64), np.empty(2 * SHORTLIST)
    _blend_scans(best, kriged, spots, temperature, kriging_share, found, chosen, weight)
    return found


@njit(nogil=True, cache=True, error_model="numpy")
def _blend_scans(
    best: Shortlist,
    kriged: Floats,
    spots: Spots,
    temperature: float,
    kriging_share: float,
    found: Estimates,
    chosen: Indices,
    weight: Floats,
) -> None:
    xy, level = spots.xy, spots.level
    for scan in range(len(best.spot)):
        # The more readings, the more of them repeat each other.
        softening = temperature * math.sqrt(best.heard[scan])
        count, total = 0, 0.0
        while count < SHORTLIST and best.spot[scan, ANYWHERE, count] >= 0:
            chosen[count] = best.spot[scan, ANYWHERE, count]
            weight[count] = math.exp(best.log_likelihood[scan, ANYWHERE, count] / softening)
            total += weight[count]
            count += 1
        if count == 0:
            continue
        for rank in range(count):
            weight[rank] *= (1 - kriging_share) / total
        for rank in range(SHORTLIST):
            chosen[count], weight[count] = best.spot[scan, SURVEYED, rank], kriging_share * kriged[scan, rank]
            count += chosen[count] >= 0

        x = y = 0.0
        for rank in range(count):
            x += weight[rank] * xy[chosen[rank], 0]
            y += weight[rank] * xy[chosen[rank], 1]
        found.xy[scan, 0], found.xy[scan, 1] = x, y

        square_m2 = mass = most_votes = 0.0
        for rank in range(count):
            dx, dy = xy[chosen[rank], 0] - x, xy[chosen[rank], 1] - y
            square_m2 += abs(weight[rank]) * (dx * dx + dy * dy)
            mass += abs(weight[rank])
            if level[chosen[rank]] != found.level[scan]:
                votes = 0.0
                for other in range(count):
                    votes += weight[other] * (level[chosen[other]] == level[chosen[rank]])
                if votes > most_votes:
                    most_votes, found.level[scan] = votes, level[chosen[rank]]
        found.spread_m[scan] = math.sqrt(square_m2 / mass)
