"""Where a robot is, from its wheels, its late radio scans and, if it has one, its scanner."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from models.driving.body import RADIUS_M, clip
from models.driving.clearance import Clearance, Floats, away_from_walls, dot, room_at
from models.driving.pose_fixes import BIAS_LASTS_M, Heard, RadioCorrector
from models.driving.pose_guesses import Fix, blur, hear_fix, mark_losers, new_guesses, roll, spread
from models.driving.pose_matching import keep_out_of_walls, match_echoes, thinned, weigh_echoes
from models.driving.pose_radio import RadioSlopes
from models.driving.pose_seeds import Area, every_heading, joined, rivals_of
from models.driving.pose_wheels import Step, Wheels

LONGEST_PERIOD_S, PERIOD_MEMORY = 8.0, 5
SUSPECT_MISFIT, MISFIT, MISFIT_MEMORY = 0.09, 0.3, 4
SUSPECT_DOUBT_M = 0.25
SEARCH_AGAIN_S = 2.5
FEWEST_ECHOES = 8
BETTER_BY = 0.8
"""In log-likelihood: about what a passer-by who is taken for a wall can gain."""
NEW_VIEW_M, NOVELTY_A_STEP = 0.5, 0.2
"""Echoes tell guesses apart once for each such move, however long the robot looks."""
JOLT_M, JOLT_RAD, JOLT_M_S = 0.03, 0.02, 0.01
"""Deviations after a metre that a scanner is left room to mend. Standing counts as driving this fast."""
LOST_COUNT_S, LOST_COUNT_M_S = 1.0, 0.3
LEAST_DOUBT_M = 0.02
BUMP_M = 0.1


class Pose(NamedTuple):
    x: float
    y: float
    heading_rad: float
    doubt_m: float
    """One deviation, along the worst axis."""
    doubt_rad: float


class PoseFilter:
    """For each step call `move`, then `hear` for any scans, then `settle`."""

    def __init__(self) -> None:
        self.wheels = Wheels()
        self.scans_heard, self.scan_period_s = 0, 1.0
        self._step = Step(0j, 0.0, 0.0)
        self.start_afresh()

    def start_afresh(self) -> None:
        self.pose: Pose | None = None
        self._guesses, self._radio = new_guesses(np.empty((0, 3)), 0, 0), RadioCorrector()
        self._just_heard: Area | None = None
        self._misfit, self._novelty = 0.0, 1.0
        self._heard_s = self._matched_s = self._searched_s = -math.inf

    @property
    def unconfirmed_s(self) -> float:
        """How long the pose has rested on the wheels alone."""
        return self.wheels.clock_s - max(self._heard_s, self._matched_s)

    @property
    def is_contradicted(self) -> bool:
        """By the scanner, which does not see what the plan has here."""
        return self._misfit > MISFIT

    @property
    def unhurried_m_s(self) -> float:
        """Driving slower than this would hardly sharpen the pose, as the map's own error would remain."""
        return float(BIAS_LASTS_M / 2 * self._radio.shared / max(self.scan_period_s, 1.0))

    def move(
        self, time_s: float, odometry: tuple[float, float, float], speed_m_s: float, turn_rad_s: float
    ) -> None:
        self._step = step = self.wheels.read(time_s, odometry, speed_m_s, turn_rad_s)
        self._radio.move(step)
        roll(self._guesses, step.moved.real, step.moved.imag, step.turn_rad)
        self._novelty = min(self._novelty + abs(step.moved) / NEW_VIEW_M, 1.0)
        if step.is_guessed and step.elapsed_s > LOST_COUNT_S:
            self.start_afresh()
        elif step.is_guessed:
            blur(
                self._guesses, (LOST_COUNT_M_S * step.elapsed_s) ** 2, (LOST_COUNT_M_S * step.elapsed_s) ** 2
            )

    def hear(self, heard: Heard, slopes: RadioSlopes) -> None:
        taken_s, back = self.wheels.clock_s - heard.age_s, self.wheels.back(heard.age_s)
        if self.pose:
            self._radio.correct(self._guesses, self.pose.doubt_m, heard, back, slopes)
            period_s = clip(taken_s - self._heard_s, 0.0, LONGEST_PERIOD_S)
            self.scan_period_s += (period_s - self.scan_period_s) / PERIOD_MEMORY
        if self._radio.are_astray and self._matched_s < self.wheels.clock_s - SEARCH_AGAIN_S:
            self.start_afresh()
        self.scans_heard += 1
        self._just_heard, self._heard_s = heard.area(abs(back)), max(self._heard_s, taken_s)

    def settle(self, ranges_m: Floats | None, solids: Clearance, floor: Clearance) -> Pose | None:
        """`ranges_m` has inf for no echo. `solids` is what a scanner sees, and `floor` where a robot can be.

        There is no pose before the first radio fix.
        """
        area, self._just_heard = self._just_heard, None
        if self.pose is None:
            if area is None:
                return None
            self._guesses = every_heading(area)
        if ranges_m is None:
            self._misfit = 0.0
        else:
            self._match(ranges_m, area, solids)
        if self._matched_s < self.wheels.clock_s:
            keep_out_of_walls(self._guesses, floor)
        best = mark_losers(self._guesses)
        x, y, heading_rad = self._guesses["mean"][best, :3].tolist()
        doubt_m, doubt_rad = spread(self._guesses, best)
        self.pose = Pose(x, y, math.remainder(heading_rad, math.tau), max(doubt_m, LEAST_DOUBT_M), doubt_rad)
        if len(self._guesses) > 1:
            self._guesses = self._guesses[self._guesses["score"] > -math.inf]
        return self.pose

    def bump(self, floor: Clearance, forward: bool) -> None:
        """The wheels are held. If a wall could be the cause, the robot touches it; if not, it may be lost."""
        if (pose := self.pose) is None:
            return
        at, onward = complex(pose.x, pose.y), cmath.rect(1 if forward else -1, pose.heading_rad)
        outward = away_from_walls(floor, at + onward * RADIUS_M) or -onward
        gap_m = room_at(floor, at) - RADIUS_M
        if gap_m < 4 * pose.doubt_m + BUMP_M and dot(outward, onward) < pose.doubt_rad:
            blur(self._guesses, BUMP_M**2, (BUMP_M / 2) ** 2)
            normal, touching = np.array([outward.real, outward.imag]), at - outward * gap_m
            fix = Fix(touching.real, touching.imag, np.outer(normal, normal) / BUMP_M, np.zeros((2, 2)))
            hear_fix(self._guesses, fix, 0.0, 0.0, False)
        else:
            blur(self._guesses, (4 * BUMP_M) ** 2, (2 * BUMP_M) ** 2)

    def draw(self, count: int) -> Floats:
        """(count, x y heading_rad): poses, each as often as it is likely."""
        rng, chances = np.random.default_rng(self.scans_heard), np.exp(self._guesses["score"])
        chosen = rng.choice(len(chances), count, p=chances / chances.sum())
        roots = np.linalg.cholesky(self._guesses["covariance"][:, :3, :3] + 1e-9 * np.eye(3))
        errors = (roots[chosen] @ rng.standard_normal((count, 3, 1)))[..., 0]
        return np.asarray(self._guesses["mean"][chosen, :3] + errors)

    def _match(self, ranges_m: Floats, area: Area | None, solids: Clearance) -> None:
        step, seen_m, now_s = self._step, thinned(ranges_m), self.wheels.clock_s
        is_suspect = not self.pose or self._misfit > SUSPECT_MISFIT or self.pose.doubt_m > SUSPECT_DOUBT_M
        is_astray = self._radio.are_astray
        if area and (is_suspect or is_astray) and now_s - self._searched_s > SEARCH_AGAIN_S:
            self._searched_s = now_s
            # Where the radio disagrees, a place that looks just the same is rival enough.
            better_by = -BETTER_BY if is_astray else BETTER_BY
            if is_astray:
                self._radio.forgive()
            if len(rivals := rivals_of(self._guesses, area, ranges_m, solids, better_by)):
                self._radio.adopt(rivals)
                self._guesses, self._novelty = joined(self._guesses, rivals), 1.0
        driven = abs(step.moved) + abs(step.turn_rad) + JOLT_M_S * min(step.elapsed_s, 1.0)
        blur(self._guesses, JOLT_M**2 * driven, JOLT_RAD**2 * driven)
        laid = match_echoes(self._guesses, ranges_m, solids)
        spent = min(self._novelty, NOVELTY_A_STEP)
        self._novelty -= spent
        self._misfit += (weigh_echoes(self._guesses, seen_m, solids, spent) - self._misfit) / MISFIT_MEMORY
        if laid >= FEWEST_ECHOES and not self.is_contradicted:
            self._matched_s = now_s
