"""How much each transmitter counts, given that one access point often sends under several addresses.

Such twins fade together, so a likelihood that takes them as independent counts one reading several times.
The sum of squared correlations is the linkage score of Bulik-Sullivan et al., LD Score Regression (2015).
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from models.locating.places import Places
from models.locating.readings import Floats
from models.locating.smoothing import Spots, smoothing_weights

TREND_NUGGET = 4.0
"""So smooth that what is left at a place is mostly its own fading."""
LEAST_OVERLAP = 0.7
"""The cosine between the places at which two twins are heard."""


def transmitter_weights(places: Places) -> Floats:
    """(transmitters,), with a mean of 1 over all readings."""
    rate = places.heard_rate
    smooth = smoothing_weights(Spots(places.xy, places.level, len(places.xy)), TREND_NUGGET)
    nearby_rate = smooth @ rate
    trend_dbm = (smooth @ (rate * places.mean_dbm)) * nearby_rate.power(-1)
    fading_db = rate * (places.mean_dbm - trend_dbm)

    together = _cosines(fading_db).maximum(0).power(2) * (_cosines(rate) > LEAST_OVERLAP)
    # Twins still average each other's noise, so n of them count as the square root of n.
    weight = together.sum(axis=0).clip(min=1) ** -0.5
    return np.asarray(weight / np.average(weight, weights=rate.sum(axis=0)))


def _cosines(columns: csr_array) -> csr_array:
    unit = columns @ diags_array(1 / (np.sqrt(columns.power(2).sum(axis=0)) + 1e-6))
    return csr_array(unit.T @ unit)
