"""The radius that holds the true position 9 times in 10.

Normalised split conformal prediction (Lei et al., Distribution-Free Predictive Inference for Regression,
2018): a small regression says which scans are hard, and held-out errors set the scale.
"""

from typing import NamedTuple

import numpy as np

from models.locating.readings import Floats, Indices

COVERAGE = 0.9
SMALLEST_ERROR_M = 0.01
FEW_READINGS = 4
"""Up to this many fit far more places than a shortlist holds, so each count gets a scale of its own."""
ENOUGH_SCANS = 10
"""To set such a scale from."""
USUAL_POWERS = np.array([0.8, 0.2])
"""What a survey too small to tell is assumed to have."""
USUAL_WEIGHT = 10.0


class RadiusRule(NamedTuple):
    """radius = scale × (spread + typical error)^spread_power × (mismatch + 0.05)^mismatch_power"""

    typical_error_m: float
    spread_power: float
    mismatch_power: float
    scales: tuple[float, ...]
    """For scans of 1, 2, ... readings. The last serves all larger scans."""

    def radius_m(self, spread_m: Floats, mismatch: Floats, heard: Indices) -> Floats:
        spread, unlike = _signs_of_doubt(self.typical_error_m, spread_m, mismatch)
        scale = np.array(self.scales).take(heard - 1, mode="clip")
        return np.asarray(scale * spread**self.spread_power * unlike**self.mismatch_power)


def fit_radius(
    error_m: Floats, spread_m: Floats, mismatch: Floats, heard: Indices, ordinary: Indices
) -> RadiusRule:
    """The `ordinary` scans set the rule. The others, fragments, only add to the scales for few readings."""
    error_m = np.maximum(error_m, SMALLEST_ERROR_M)
    typical_error_m = float(np.median(error_m[ordinary]))
    signs = np.log(_signs_of_doubt(typical_error_m, spread_m[ordinary], mismatch[ordinary])).T
    signs -= signs.mean(axis=0)
    # Lucky hits have huge logarithms, and would steer the fit if nothing were added.
    target = np.log(error_m[ordinary] + typical_error_m / 20)
    powers = np.linalg.solve(
        signs.T @ signs + USUAL_WEIGHT * np.eye(2), signs.T @ target + USUAL_WEIGHT * USUAL_POWERS
    )
    spread_power, mismatch_power = powers.clip(0, 2).tolist()
    unscaled = RadiusRule(typical_error_m, spread_power, mismatch_power, scales=(1.0,))
    ratio = error_m / unscaled.radius_m(spread_m, mismatch, heard)

    scales = [_covering(ratio[ordinary])]
    for readings in range(FEW_READINGS, 0, -1):
        alike = ratio[heard == readings]
        scales.insert(0, max(scales[0], _covering(alike) if len(alike) >= ENOUGH_SCANS else 0.0))
    return unscaled._replace(scales=tuple(scales))


def _signs_of_doubt(typical_error_m: float, spread_m: Floats, mismatch: Floats) -> tuple[Floats, Floats]:
    return spread_m + typical_error_m, mismatch + 0.05


def _covering(ratio: Floats) -> float:
    return float(np.quantile(ratio, COVERAGE, method="higher"))
