"""Where a robot is, from its wheels, its late radio scans and, if it has one, its scanner."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from models.driving.body import RADIUS_M
from models.driving.clearance import Clearance, Floats, away_from_walls, dot, room_at
from models.driving.pose_guesses import (
    Fix,
    blur,
    hear_fix,
    mark_losers,
    new_guesses,
    renew_bias,
    roll,
    spread,
)
from models.driving.pose_matching import keep_out_of_walls, match_echoes, search, thinned, weigh_echoes
from models.driving.pose_radio import LEAST_BIAS, RadioSlopes
from models.driving.pose_wheels import Wheels

RADIUS_IN_DEVIATIONS = 2.146
"""Of the circle that holds a position 9 times in 10."""
HEADINGS, MOST_SEEDS = 16, 24
LOCATOR_BIAS = 0.6
BIAS_LASTS_M, BIAS_LASTS_S = 2.5, 1800.0
SLOPES_WITHIN_M = 1.0
"""With more doubt than this, the radio map's slopes would be read at the wrong place."""
FIRST_NOISE_DB, LEAST_NOISE_DB, NOISE_MEMORY = 5.0, 2.0, 30
LONGEST_PERIOD_S, PERIOD_MEMORY = 8.0, 5
ASTRAY_RADII, ASTRAY_MEMORY = 1.3, 4
"""Fixes that keep lying this far to one side mean that the robot was carried off."""
MISFIT, MISFIT_MEMORY = 0.3, 4
FEWEST_ECHOES = 8
SEARCHED_M = (3.0, 8.0)
SEARCH_AGAIN_S = 1.5
NEW_VIEW_M = 0.5
"""Echoes tell guesses apart once for each such move, however long the robot looks."""
JOLT_M, JOLT_RAD, JOLT_S = 0.03, 0.02, 0.01
"""Deviations after a metre of driving, or after 1 / JOLT_S seconds, that a scanner is left room to mend."""
LEAST_DOUBT_M = 0.02
BUMP_M = 0.1
NO_BIAS = np.zeros((2, 2))


class Pose(NamedTuple):
    x: float
    y: float
    heading_rad: float
    doubt_m: float
    """One deviation, along the worst axis."""
    doubt_rad: float


class Heard(NamedTuple):
    """A radio scan, and the locator's fix of it."""

    age_s: float
    at: complex
    radius_m: float
    dbm: Floats
    """By the model's transmitters, NaN where unheard."""
    fresh_share: float = 1.0


class PoseFilter:
    """For each step call `move`, then `hear` for any scans, then `settle`."""

    def __init__(self) -> None:
        self.wheels = Wheels()
        self.scans_heard, self.scan_period_s = 0, 1.0
        self._noise_db2 = FIRST_NOISE_DB**2
        self.start_afresh()

    def start_afresh(self) -> None:
        self.pose: Pose | None = None
        self._guesses = new_guesses(np.empty((0, 3)), 0, 0)
        self._last_heard: Heard | None = None
        self._astray = 0j
        self._bias_m2, self._bias_kept = NO_BIAS, 1.0
        self._misfit = self._novelty = 0.0
        self._heard_s = self._matched_s = self._searched_s = -math.inf

    @property
    def unconfirmed_s(self) -> float:
        """How long the pose has rested on the wheels alone."""
        return self.wheels.clock_s - max(self._heard_s, self._matched_s)

    @property
    def is_matched(self) -> bool:
        """Whether the latest echoes were laid on the plan."""
        return self._matched_s == self.wheels.clock_s

    @property
    def is_contradicted(self) -> bool:
        return self._misfit > MISFIT or abs(self._astray) > ASTRAY_RADII

    def move(
        self, time_s: float, odometry: tuple[float, float, float], speed_m_s: float, turn_rad_s: float
    ) -> None:
        self._step = step = self.wheels.read(time_s, odometry, speed_m_s, turn_rad_s)
        self._bias_kept *= math.exp(-step.new_m / BIAS_LASTS_M - step.elapsed_s / BIAS_LASTS_S)
        roll(self._guesses, step.moved.real, step.moved.imag, step.turn_rad)
        self._novelty = min(self._novelty + abs(step.moved) / NEW_VIEW_M, 1.0)
        if step.is_guessed and step.elapsed_s > 1:
            self.start_afresh()
        elif step.is_guessed:
            self.doubt(0.3 * step.elapsed_s, 0.3 * step.elapsed_s)

    def doubt(self, deviation_m: float, deviation_rad: float) -> None:
        blur(self._guesses, deviation_m**2, deviation_rad**2)

    def bump(self, solids: Clearance, forward: bool) -> None:
        """The wheels are held. If a wall could be the cause, the robot touches it; if not, it may be lost."""
        if self.pose is None:
            return
        at, facing = (
            complex(self.pose.x, self.pose.y),
            cmath.rect(1 if forward else -1, self.pose.heading_rad),
        )
        outward = away_from_walls(solids, at + facing * RADIUS_M) or -facing
        gap_m = room_at(solids, at) - RADIUS_M
        if gap_m < 4 * self.pose.doubt_m + BUMP_M and dot(outward, facing) < self.pose.doubt_rad:
            self.doubt(BUMP_M, BUMP_M / 2)
            normal, touching = np.array([outward.real, outward.imag]), at - outward * gap_m
            hear_fix(
                self._guesses,
                Fix(touching.real, touching.imag, np.outer(normal, normal) / BUMP_M, NO_BIAS),
                0.0,
                0.0,
                False,
            )
        else:
            self.doubt(4 * BUMP_M, 2 * BUMP_M)

    def hear(self, heard: Heard, slopes: RadioSlopes) -> None:
        self.scans_heard += 1
        if (gap_s := self.wheels.clock_s - heard.age_s - self._heard_s) < math.inf:
            self.scan_period_s += (
                min(max(gap_s, 0.0), LONGEST_PERIOD_S) - self.scan_period_s
            ) / PERIOD_MEMORY
        back = self.wheels.back(heard.age_s)
        if self.pose and not self.is_contradicted:
            x, y, heading_rad = self._guesses["mean"][self._guesses["score"].argmax(), :3].tolist()
            then = complex(x, y) + back * cmath.rect(1, heading_rad)
            fix = self._fix(heard, then, self.pose.doubt_m, slopes)
            self._renew_bias(fix.bias_m2)
            hear_fix(self._guesses, fix, back.real, back.imag, True)
            radii = (heard.at - then) / (heard.radius_m + self.pose.doubt_m)
            radii /= max(abs(radii) / (2 * ASTRAY_RADII), 1)
            self._astray += (radii - self._astray) * heard.fresh_share / ASTRAY_MEMORY
        self._last_heard = heard._replace(radius_m=heard.radius_m + abs(back))
        self._heard_s = max(self._heard_s, self.wheels.clock_s - heard.age_s)

    def settle(self, ranges_m: Floats | None, solids: Clearance, floor: Clearance) -> Pose | None:
        """`ranges_m` has inf for no echo. `solids` is what a scanner sees, and `floor` where a robot can be.

        There is no pose before the first radio fix.
        """
        now_s, heard = self.wheels.clock_s, self._last_heard
        if heard and (not self.pose or (self.is_contradicted and now_s - self._searched_s > SEARCH_AGAIN_S)):
            self._seed(heard, ranges_m, solids)
        self._last_heard = None
        if not len(self._guesses):
            return None
        if ranges_m is None:
            self._misfit = 0.0
        else:
            self._match(ranges_m, solids)
        if not self.is_matched:
            keep_out_of_walls(self._guesses, floor)
        best = mark_losers(self._guesses)
        x, y, heading_rad = self._guesses["mean"][best, :3].tolist()
        doubt_m, doubt_rad = spread(self._guesses, best)
        self.pose = Pose(x, y, math.remainder(heading_rad, math.tau), max(doubt_m, LEAST_DOUBT_M), doubt_rad)
        if len(self._guesses) > 1:
            self._guesses = self._guesses[self._guesses["score"] > -math.inf]
        return self.pose

    def draw(self, count: int) -> Floats:
        """(count, x y heading_rad): poses, each as often as it is likely."""
        rng, chances = np.random.default_rng(self.scans_heard), np.exp(self._guesses["score"])
        chosen = rng.choice(len(chances), count, p=chances / chances.sum())
        roots = np.linalg.cholesky(self._guesses["covariance"][:, :3, :3] + 1e-9 * np.eye(3))
        errors = (roots[chosen] @ rng.standard_normal((count, 3, 1)))[..., 0]
        return np.asarray(self._guesses["mean"][chosen, :3] + errors)

    def _fix(self, heard: Heard, then: complex, doubt_m: float, slopes: RadioSlopes) -> Fix:
        noise_db = max(math.sqrt(self._noise_db2), LEAST_NOISE_DB)
        if doubt_m < SLOPES_WITHIN_M and (read := slopes.fix(heard.dbm, then.real, then.imag, noise_db)):
            fix, unexplained_db2 = read
            self._noise_db2 += (unexplained_db2 - self._noise_db2) / NOISE_MEMORY
        else:
            bias = LOCATOR_BIAS if doubt_m < SLOPES_WITHIN_M else LEAST_BIAS
            # The locator errs far more often by twice its radius than a Gaussian would.
            deviation_m = max(heard.radius_m, abs(heard.at - then) - 2 * doubt_m) / RADIUS_IN_DEVIATIONS
            fix = Fix(
                heard.at.real,
                heard.at.imag,
                np.eye(2) / deviation_m,
                np.eye(2) * (bias * heard.radius_m / RADIUS_IN_DEVIATIONS) ** 2,
            )
        return fix._replace(sharpness=fix.sharpness * math.sqrt(heard.fresh_share))

    def _renew_bias(self, usual_m2: Floats) -> None:
        """Forget some of the bias for the ground covered, and allow for as much as is usual here."""
        self._bias_m2 = self._bias_m2 * self._bias_kept**2
        variances_m2, axes = np.linalg.eigh(usual_m2 - self._bias_m2)
        fresh_m2 = (axes * variances_m2.clip(min=0)) @ axes.T
        renew_bias(self._guesses, self._bias_kept, fresh_m2)
        self._bias_m2, self._bias_kept = self._bias_m2 + fresh_m2, 1.0

    def _match(self, ranges_m: Floats, solids: Clearance) -> None:
        driven = abs(self._step.moved) + abs(self._step.turn_rad) + JOLT_S * min(self._step.elapsed_s, 1.0)
        blur(self._guesses, JOLT_M**2 * driven, JOLT_RAD**2 * driven)
        laid = match_echoes(self._guesses, ranges_m, solids)
        spent = min(self._novelty, 0.2)
        self._novelty -= spent
        misfit = weigh_echoes(self._guesses, thinned(ranges_m), solids, spent)
        self._misfit += (misfit - self._misfit) / MISFIT_MEMORY
        if laid >= FEWEST_ECHOES and self._misfit <= MISFIT:
            self._matched_s = self.wheels.clock_s

    def _seed(self, heard: Heard, ranges_m: Floats | None, solids: Clearance) -> None:
        """Guess anew around a fix. Where echoes can judge, the best of the old guesses competes too."""
        self._searched_s, self._astray, self._novelty = self.wheels.clock_s, 0j, 1.0
        self._bias_m2 = NO_BIAS
        deviation_m = 1.3 * heard.radius_m / RADIUS_IN_DEVIATIONS
        found = np.empty((0, 4))
        if ranges_m is not None and np.isfinite(ranges_m).mean() > 0.1:
            within_m = float(np.clip(1.5 * heard.radius_m, *SEARCHED_M))
            found = search(thinned(ranges_m), solids, heard.at.real, heard.at.imag, within_m)
        if not len(found):
            poses = [(heard.at.real, heard.at.imag, math.tau * turn / HEADINGS) for turn in range(HEADINGS)]
            self._guesses = new_guesses(np.array(poses), deviation_m, math.pi / HEADINGS)
            return

        def by_radio(poses: Floats) -> Floats:
            squares = ((poses[:, :2] - (heard.at.real, heard.at.imag)) ** 2).sum(axis=1) / deviation_m**2
            return np.asarray(-3 * np.log1p(squares / 4))  # Student's t

        seeds = _distinct(found[np.argsort(-found[:, 3] - by_radio(found))])
        incumbent = self._guesses[np.argsort(-self._guesses["score"])[:1]]
        self._guesses = np.concatenate([incumbent, new_guesses(seeds, 0.3, 0.1)])
        self._guesses["score"] = by_radio(self._guesses["mean"])


def _distinct(ranked: Floats) -> Floats:
    """The first poses that are not close to an earlier one."""
    seeds = []
    while len(ranked) and len(seeds) < MOST_SEEDS:
        seeds.append(seed := ranked[0, :3])
        is_near = np.hypot(*(ranked[:, :2] - seed[:2]).T) < 0.7
        ranked = ranked[~is_near | (np.cos(ranked[:, 2] - seed[2]) < 0.9)]
    return np.array(seeds)
