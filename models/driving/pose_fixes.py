"""How one robot's radio scans correct its guesses, and how far they can be trusted."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from models.driving.pose_guesses import BIAS_X, Fix, Guesses, hear_fix
from models.driving.pose_radio import LEAST_BIAS, RadioSlopes
from models.driving.pose_seeds import Area
from models.driving.pose_wheels import Step
from models.locating.readings import Floats

RADIUS_IN_DEVIATIONS = 2.146
"""Of the circle that holds a position 9 times in 10."""
FIRST_FIX_DEVIATIONS = 1.3
LOCATOR_BIAS, SHARED_MEMORY = 0.6, 10
BIAS_LASTS_M, BIAS_LASTS_S = 2.5, 1800.0
SLOPES_WITHIN_M = 1.2
"""With more doubt than this, the radio map's slopes would be read at the wrong place."""
FIRST_NOISE_DB, LEAST_NOISE_DB, NOISE_MEMORY = 5.0, 2.0, 30
ASTRAY_RADII, ASTRAY_MEMORY = 1.3, 4
"""Fixes that keep lying this far to one side mean that the robot was carried off."""
ELSEWHERE_M, ASTRAY_EVIDENCE, DISTRUST, MOST_FREEDOM = 1.0, 8.0, 0.3, 12
"""So does this much log-likelihood for the place of the fixes, after taking `DISTRUST` from each scan."""


class Heard(NamedTuple):
    """A radio scan, and the locator's fix of it."""

    age_s: float
    at: complex
    radius_m: float
    dbm: Floats
    """By the model's transmitters, NaN where unheard."""
    fresh_share: float = 1.0

    def area(self, driven_m: float) -> Area:
        return Area(self.at, FIRST_FIX_DEVIATIONS * (self.radius_m + driven_m) / RADIUS_IN_DEVIATIONS)


class RadioCorrector:
    """For one set of guesses, from when they are made."""

    def __init__(self) -> None:
        self._noise_db2 = FIRST_NOISE_DB**2
        self._bias_m2, self._bias_kept = np.zeros((2, 2)), 1.0
        self.forgive()
        self.shared = LEAST_BIAS**2
        """The variance of the bias over that of one scan."""

    @property
    def are_astray(self) -> bool:
        return abs(self._astray) > ASTRAY_RADII or self._evidence > ASTRAY_EVIDENCE

    @property
    def _noise_db(self) -> float:
        return max(math.sqrt(self._noise_db2), LEAST_NOISE_DB)

    def forgive(self) -> None:
        self._astray, self._offset, self._evidence = 0j, 0j, 0.0

    def move(self, step: Step) -> None:
        self._bias_kept *= math.exp(-step.new_m / BIAS_LASTS_M - step.elapsed_s / BIAS_LASTS_S)

    def correct(
        self, guesses: Guesses, doubt_m: float, heard: Heard, back: complex, slopes: RadioSlopes
    ) -> None:
        """`back` is where the scan was taken, as the robot sees it now."""
        x, y, heading_rad = guesses["mean"][guesses["score"].argmax(), :3].tolist()
        then = complex(x, y) + back * cmath.rect(1, heading_rad)
        fix = self._fix(heard, then, doubt_m, slopes)
        self._renew_bias(guesses, fix.bias_m2)
        self.shared += (
            np.trace(fix.sharpness @ fix.bias_m2 @ fix.sharpness) / 2 - self.shared
        ) / SHARED_MEMORY
        fix = fix._replace(sharpness=fix.sharpness * math.sqrt(heard.fresh_share))
        hear_fix(guesses, fix, back.real, back.imag, True)
        self._watch(heard, then, doubt_m, slopes)

    def adopt(self, rivals: Guesses) -> None:
        rivals["covariance"][:, BIAS_X:, BIAS_X:] = self._bias_m2

    def _watch(self, heard: Heard, then: complex, doubt_m: float, slopes: RadioSlopes) -> None:
        """Slopes can hold a pose at a wrong place that sounds alike, so the locator's place is tried too."""
        elsewhere, evidence = then + self._offset, -self._evidence
        if abs(self._offset) > ELSEWHERE_M + doubt_m:
            reads = [slopes.fix(heard.dbm, at.real, at.imag, self._noise_db) for at in (then, elsewhere)]
            if reads[0] and reads[1]:
                freedom = min(np.isfinite(heard.dbm).sum() - 1, MOST_FREEDOM)
                evidence = heard.fresh_share * freedom * math.log((reads[0][1] + 1) / (reads[1][1] + 1)) / 2
        self._evidence = max(self._evidence + max(evidence, -ASTRAY_EVIDENCE / 4) - DISTRUST, 0.0)
        self._offset += (heard.at - then - self._offset) * heard.fresh_share / ASTRAY_MEMORY
        radii = (heard.at - then) / (heard.radius_m + doubt_m)
        radii /= max(abs(radii) / (2 * ASTRAY_RADII), 1)
        self._astray += (radii - self._astray) * heard.fresh_share / ASTRAY_MEMORY

    def _fix(self, heard: Heard, then: complex, doubt_m: float, slopes: RadioSlopes) -> Fix:
        if doubt_m < SLOPES_WITHIN_M and (
            read := slopes.fix(heard.dbm, then.real, then.imag, self._noise_db)
        ):
            fix, unexplained_db2 = read
            self._noise_db2 += (unexplained_db2 - self._noise_db2) / NOISE_MEMORY
            return fix
        # The bias of the few fixes that only lead up to the slopes must not outlast them.
        bias = LOCATOR_BIAS if doubt_m < SLOPES_WITHIN_M else LEAST_BIAS
        bias_m = bias * heard.radius_m / RADIUS_IN_DEVIATIONS
        # The locator errs far more often by twice its radius than a Gaussian would.
        deviation_m = max(heard.radius_m, abs(heard.at - then) - 2 * doubt_m) / RADIUS_IN_DEVIATIONS
        return Fix(heard.at.real, heard.at.imag, np.eye(2) / deviation_m, np.eye(2) * bias_m**2)

    def _renew_bias(self, guesses: Guesses, usual_m2: Floats) -> None:
        """Forget some of the bias for the ground covered, and allow for as much as is usual here."""
        kept, covariance = self._bias_kept, guesses["covariance"]
        variances_m2, axes = np.linalg.eigh(usual_m2 - self._bias_m2 * kept**2)
        fresh_m2 = (axes * variances_m2.clip(min=0)) @ axes.T
        guesses["mean"][:, BIAS_X:] *= kept
        covariance[:, BIAS_X:] *= kept
        covariance[:, :, BIAS_X:] *= kept
        covariance[:, BIAS_X:, BIAS_X:] += fresh_m2
        self._bias_m2, self._bias_kept = self._bias_m2 * kept**2 + fresh_m2, 1.0
