"""The signal to expect in a building that nobody has measured: a log-distance loss, and a loss for each wall.

Motley and Keenan, Personal Communication Radio Coverage in Buildings at 900 MHz and 1700 MHz (1988).
The simulator has constants of its own, so that nothing here is graded against its own assumptions.
"""

import numpy as np
from scipy.spatial.distance import cdist

from models.locating.readings import Floats
from twin.radio.workbench.walls import WallsAround

TYPICAL_LAW = np.array([-42.0, 2.4, 5.0])
"""dBm at 1 m, the path-loss exponent, and dB lost in a wall."""
LAW_SPREAD = np.array([8.0, 0.6, 2.0])
"""How much each differs from site to site, as a standard deviation."""
MOUNTED_ABOVE_M = 1.5
WEAKEST_DBM = -92.0
FADING_DB = 4.0
"""From scan to scan at one spot."""
SHADOWING_DB = 4.0
"""From spot to spot, by what no plan shows."""
SHADOWING_LENGTH_M = 4.0


def spreading_db(distance_m: Floats) -> Floats:
    """What each unit of the exponent adds, at a distance along the floor from a mounted source."""
    return np.asarray(-10 * np.log10(np.hypot(distance_m, MOUNTED_ABOVE_M)))


def law_terms(faces: Floats, sources: Floats, points: Floats) -> Floats:
    """(points, sources, 3). Their product with a law such as `TYPICAL_LAW` is the mean dBm."""
    spreading = spreading_db(cdist(points, sources))
    return np.stack([np.ones_like(spreading), spreading, -WallsAround(faces, sources).count(points)], axis=-1)


def shadowing_correlation(distance_m: Floats) -> Floats:
    """Gudmundson, Correlation Model for Shadow Fading in Mobile Radio Systems (1991)."""
    return np.exp(-distance_m / SHADOWING_LENGTH_M)
