"""Smooth each tag's fixes as much as its way of moving allows.

Blom and Bar-Shalom, The Interacting Multiple Model Algorithm (1988): a Kalman filter for each gait, mixed
by how well each predicts the fixes. Velocity fades as an Ornstein-Uhlenbeck process. Both axes share one
covariance, so no matrices are needed.

Only part of a fix's error averages out. The rest belongs to the spot and the device, and stays in the radius.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from models.locating.locator import Fixes
from models.locating.readings import Floats, Indices

SPEEDS_M_S = (0.01, 0.3, 0.9, 2.5)
"""Along each axis, when still, strolling, walking and driving."""
USUAL_SHARES = (0.15, 0.4, 0.42, 0.03)
GAITS = len(SPEEDS_M_S)
GAIT_LASTS_S = 80.0
HEADING_LASTS_S = 8.0
STOPPING_S = 0.1
LONGEST_STRIDE_S = 3.0
"""A gap is crossed in strides, since a tag that is still at its end may have walked for most of it."""

RADIUS_IN_SIGMAS = 2.146
"""The circle that holds 90% of a round Gaussian."""
USUAL_JITTER = 0.5
"""The share of a fix's variance that changes from one fix to the next. Each tag goes on to learn its own."""
JITTER_MEMORY = 20.0
"""In fixes."""
LEAST_JITTER, MOST_JITTER = 0.01, 3.0
FIX_VAR_MEMORY_S = 2.0
JITTER_MARGIN = 1.3
"""Jitter is measured between neighbouring fixes, which misses the part of it that changes more slowly."""
LEAST_LASTING = (0.38, 0.28, 0.2, 0.2)
"""For each gait, the share of a fix's variance that never averages out. Moving on sheds a spot's error."""

TAIL_DEGREES = 8.0
"""Gaits are judged by Student's t, so that one wild fix is weak evidence of a change."""
FAR_IN_SIGMAS = 4.0
FULL_TRUST = 3.0
"""This many fixes in a row on another level, or far away, move a settled track there."""
TRUST_FADES_S = 10.0
"""Each silence this long counts as one such fix."""
LOST_AFTER_S = 120.0

GAIT = np.dtype([(name, float) for name in ("chance", "x", "y", "vx", "vy", "var_p", "cov_pv", "var_v")])
TRACK = np.dtype(
    [
        ("level", np.int64),
        ("trust", float),  # zero for a track that has not started
        ("time_s", float),
        ("fix_var", float),  # a running mean, along each axis
        ("jitter", float),
        ("fixes", float),
        ("last_x", float),  # the last fix, and the step that led to it
        ("last_y", float),
        ("step_x", float),
        ("step_y", float),
        ("step_s", float),
    ]
)
Records = NDArray[Any]
Record = Any


class Steps(NamedTuple):
    """Fixes to apply, each tag's in order of time."""

    slot: Indices
    time_s: Floats
    fresh_share: Floats
    revises: NDArray[np.bool_]
    """The fix replaces the slot's last one."""


class Tracks:
    """A slot for each tag. Column 0 is its state now, and column 1 that before its last fix."""

    def __init__(self) -> None:
        self._tracks = np.zeros((0, 2), TRACK)
        self._gaits = np.zeros((0, 2, GAITS), GAIT)

    def clear(self, slot: int) -> None:
        """Make `slot` ready for a new tag."""
        if slot >= len(self._tracks):
            self._tracks = np.concatenate([self._tracks, np.zeros((slot + 1, 2), TRACK)])
            self._gaits = np.concatenate([self._gaits, np.zeros((slot + 1, 2, GAITS), GAIT)])
        self._tracks["trust"][slot] = 0

    def renumber_levels(self, new_number: Indices) -> None:
        """A track whose level becomes -1 ends. Any other now yields to the first fix that contradicts it."""
        started = self._tracks["trust"] > 0
        self._tracks["level"][started] = new_number[self._tracks["level"][started]]
        self._tracks["trust"] = started & (self._tracks["level"] >= 0)

    def advance(self, steps: Steps, fixes: Fixes) -> None:
        _advance(self._tracks, self._gaits, steps, fixes, np.zeros(1, GAIT))

    def estimate(self, slots: Indices, time_s: Floats) -> Fixes:
        """After its last fix a tag stays put, since it may have turned or stopped, and its radius grows."""
        track, gaits = self._tracks[slots, 0], self._gaits[slots, 0]
        chance = gaits["chance"]
        x, y = (chance * gaits["x"]).sum(axis=1), (chance * gaits["y"]).sum(axis=1)
        disagreement = ((gaits["x"] - x[:, None]) ** 2 + (gaits["y"] - y[:, None]) ** 2) / 2
        variance = (chance * (gaits["var_p"] + disagreement)).sum(axis=1)
        variance += track["fix_var"] * np.maximum(1 - JITTER_MARGIN * track["jitter"], chance @ LEAST_LASTING)

        age_s = (time_s - track["time_s"]).clip(0, LOST_AFTER_S)
        same_gait = np.exp(-age_s / GAIT_LASTS_S)[:, None]
        speed_squared = (same_gait * chance + (1 - same_gait) * USUAL_SHARES) @ np.square(SPEEDS_M_S)
        variance += speed_squared * age_s**2 / (1 + age_s / (2 * HEADING_LASTS_S))

        started = track["trust"] > 0
        return Fixes(
            np.where(started[:, None], np.column_stack([x, y]), np.nan),
            np.where(started, track["level"], -1),
            np.where(started, RADIUS_IN_SIGMAS * np.sqrt(variance), np.nan),
        )


@njit(nogil=True, cache=True, error_model="numpy")
def _advance(tracks: Records, all_gaits: Records, steps: Steps, fixes: Fixes, scratch: Records) -> None:
    """A fix that agrees with its track adds trust and any other takes some. At none, it starts anew."""
    for step in range(len(steps.slot)):
        slot = steps.slot[step]
        source = 1 if steps.revises[step] else 0
        tracks[slot, 1 - source] = tracks[slot, source]
        for number in range(GAITS):
            all_gaits[slot, 1 - source, number] = all_gaits[slot, source, number]
        if fixes.level[step] < 0:
            continue

        track, gaits = tracks[slot, 0], all_gaits[slot, 0]
        x, y, level = fixes.xy[step, 0], fixes.xy[step, 1], fixes.level[step]
        fix_var = (fixes.radius_m[step] / RADIUS_IN_SIGMAS) ** 2
        elapsed_s = steps.time_s[step] - track.time_s
        track.time_s = steps.time_s[step]

        if track.trust > 0 and 0 <= elapsed_s <= LOST_AFTER_S:
            strides = 1 + int(elapsed_s / LONGEST_STRIDE_S)
            for _ in range(strides):
                _mix(gaits, elapsed_s / strides, scratch[0])
                _predict(gaits, elapsed_s / strides)
            is_near = _is_near(gaits, x, y, fix_var)
            if is_near and level == track.level:
                track.trust = min(track.trust + 1, FULL_TRUST)
            else:
                track.trust -= 1 + elapsed_s // TRUST_FADES_S
            if is_near:
                _learn_noise(track, x, y, fix_var, elapsed_s)
                _correct(gaits, x, y, JITTER_MARGIN * track.jitter * fix_var / steps.fresh_share[step])
            if track.trust > 0:
                continue
        track.level = level
        _start(track, gaits, x, y, fix_var)


@njit(nogil=True, cache=True, error_model="numpy")
def _start(track: Record, gaits: Records, x: float, y: float, fix_var: float) -> None:
    track.trust = track.fixes = 1.0
    track.fix_var, track.jitter = fix_var, USUAL_JITTER
    track.last_x, track.last_y, track.step_s = x, y, 0.0
    for number in range(GAITS):
        gait = gaits[number]
        gait.chance, gait.x, gait.y = USUAL_SHARES[number], x, y
        gait.vx = gait.vy = gait.cov_pv = 0.0
        gait.var_p = JITTER_MARGIN * USUAL_JITTER * fix_var
        gait.var_v = SPEEDS_M_S[number] * SPEEDS_M_S[number]


@njit(nogil=True, cache=True, error_model="numpy")
def _mix(gaits: Records, elapsed_s: float, mean: Record) -> None:
    """The tag may have changed its gait, so each filter takes in a share of the mean of all."""
    mean.x = mean.y = mean.vx = mean.vy = mean.var_p = mean.cov_pv = mean.var_v = mean.chance = 0.0
    for number in range(GAITS):
        _absorb(mean, gaits[number], gaits[number].chance)
    changed = 1 - math.exp(-elapsed_s / GAIT_LASTS_S)
    for number in range(GAITS):
        gaits[number].chance *= 1 - changed
        _absorb(gaits[number], mean, changed * USUAL_SHARES[number])


@njit(nogil=True, cache=True, error_model="numpy")
def _absorb(gait: Record, other: Record, chance: float) -> None:
    """Make `gait` the Gaussian with the mean and covariance of itself and `chance` of `other`."""
    gait.chance += chance
    share = chance / (gait.chance + 1e-300)
    dx, dy, dvx, dvy = other.x - gait.x, other.y - gait.y, other.vx - gait.vx, other.vy - gait.vy
    gait.x += share * dx
    gait.y += share * dy
    gait.vx += share * dvx
    gait.vy += share * dvy
    apart = (1 - share) / 2
    gait.var_p += share * (other.var_p - gait.var_p + apart * (dx * dx + dy * dy))
    gait.cov_pv += share * (other.cov_pv - gait.cov_pv + apart * (dx * dvx + dy * dvy))
    gait.var_v += share * (other.var_v - gait.var_v + apart * (dvx * dvx + dvy * dvy))


@njit(nogil=True, cache=True, error_model="numpy")
def _predict(gaits: Records, elapsed_s: float) -> None:
    for number in range(GAITS):
        gait = gaits[number]
        lasts_s = HEADING_LASTS_S if number > 0 else STOPPING_S
        kept = math.exp(-elapsed_s / lasts_s)
        coast_s = lasts_s * (1 - kept)
        speed_squared = SPEEDS_M_S[number] * SPEEDS_M_S[number]
        wander_s2 = max(2 * lasts_s * (elapsed_s - coast_s) - coast_s * coast_s, 0.0)

        gait.x += coast_s * gait.vx
        gait.y += coast_s * gait.vy
        gait.vx *= kept
        gait.vy *= kept
        gait.var_p += coast_s * (2 * gait.cov_pv + coast_s * gait.var_v) + speed_squared * wander_s2
        gait.cov_pv = kept * (gait.cov_pv + coast_s * gait.var_v) + speed_squared * coast_s * (1 - kept)
        gait.var_v = kept * kept * gait.var_v + speed_squared * (1 - kept * kept)


@njit(nogil=True, cache=True, error_model="numpy")
def _is_near(gaits: Records, x: float, y: float, fix_var: float) -> bool:
    for number in range(GAITS):
        dx, dy = x - gaits[number].x, y - gaits[number].y
        if dx * dx + dy * dy < FAR_IN_SIGMAS * FAR_IN_SIGMAS * (gaits[number].var_p + fix_var):
            return True
    return False


@njit(nogil=True, cache=True, error_model="numpy")
def _learn_noise(track: Record, x: float, y: float, fix_var: float, elapsed_s: float) -> None:
    """Jitter is how far the middle of three fixes lies from the line through the other two."""
    track.fixes = min(track.fixes + 1, JITTER_MEMORY)
    step_x, step_y = x - track.last_x, y - track.last_y
    span_s = track.step_s + elapsed_s
    if track.step_s > 0 and span_s < HEADING_LASTS_S:
        early, late = track.step_s / span_s, elapsed_s / span_s
        off_x, off_y = late * track.step_x - early * step_x, late * track.step_y - early * step_y
        variance = (off_x * off_x + off_y * off_y) / (2 * (1 + early * early + late * late))
        jitter = LEAST_JITTER + min(variance / track.fix_var, MOST_JITTER)
        track.jitter += (jitter - track.jitter) / track.fixes
    track.fix_var += (fix_var - track.fix_var) * (1 - math.exp(-elapsed_s / FIX_VAR_MEMORY_S))
    track.last_x, track.last_y, track.step_x, track.step_y, track.step_s = x, y, step_x, step_y, elapsed_s


@njit(nogil=True, cache=True, error_model="numpy")
def _correct(gaits: Records, x: float, y: float, noise_var: float) -> None:
    total = 0.0
    for number in range(GAITS):
        gait = gaits[number]
        dx, dy, variance = x - gait.x, y - gait.y, gait.var_p + noise_var
        surprise = 1 + (dx * dx + dy * dy) / (TAIL_DEGREES * variance)
        gait.chance /= variance * surprise ** (TAIL_DEGREES / 2 + 1)
        total += gait.chance

        position_gain, velocity_gain = gait.var_p / variance, gait.cov_pv / variance
        gait.x += position_gain * dx
        gait.y += position_gain * dy
        gait.vx += velocity_gain * dx
        gait.vy += velocity_gain * dy
        gait.var_v -= velocity_gain * gait.cov_pv
        gait.cov_pv *= 1 - position_gain
        gait.var_p *= 1 - position_gain
    for number in range(GAITS):
        gaits[number].chance /= total
