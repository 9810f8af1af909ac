"""The Pearson filter's measure: how far a transmitter's strength follows x or y."""

import numpy as np
from scipy.sparse import csr_array

from models.locating.readings import Floats
from models.published.strengths import shift_for


def correlation_with_position(rssi_dbm: csr_array, xy: Floats) -> Floats:
    """(transmitters,), the larger size of the two correlations. Zero where nothing varies."""
    strengths = rssi_dbm.astype(np.float64, copy=True)
    strengths.data += shift_for(strengths.data)
    centred_xy = xy - xy.mean(axis=0)
    covariance = strengths.T @ centred_xy / len(xy)
    variance = strengths.power(2).mean(axis=0) - strengths.mean(axis=0) ** 2
    spread = np.sqrt(np.outer(variance.clip(min=0), centred_xy.var(axis=0)))
    correlation = np.divide(covariance, spread, out=np.zeros_like(spread), where=spread > 1e-9)
    return np.asarray(np.abs(correlation).max(axis=1))
