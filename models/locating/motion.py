"""A track for each tag: when it starts, which fixes it believes, and how noisy it finds them.

Only part of a radio fix's error averages out. The rest belongs to the spot and the device, and stays in the
radius until odometry or a ready-made position reveals it.
"""

import math

import numpy as np
from numba import njit

from models.locating import gaits as imm
from models.locating import kalman
from models.locating.gaits import GAITS, Records
from models.locating.kalman import BIAS, FILTER, FRAME, POSITION, VELOCITY, Record
from models.locating.readings import Floats, Indices

RADIUS_IN_SIGMAS = 2.146
"""The circle that holds 90% of a round Gaussian."""
SMALLEST_RADIUS_M = 0.001
USUAL_JITTER = 0.6
"""The share of a fix's variance that changes from one fix to the next. Each tag goes on to learn its own."""
JITTER_MEMORY = 30.0
"""In fixes."""
LEAST_JITTER = 0.01
MOST_JITTER = 3.0
FIX_VAR_MEMORY_S = 2.0
JITTER_MARGIN = 1.3
"""Jitter is measured between neighbouring fixes, which misses the part of it that changes more slowly."""
LEAST_BIAS = 0.25
"""The share of a fix's variance that never averages out."""
SETTLED_SHARE = 0.55
"""The filter allows for sharper turns than tags mostly make, so once settled it errs less than it thinks."""
SETTLING = 0.8

FULL_TRUST = 3.0
"""This many fixes in a row on another level, or far away, move a settled track there."""
TRUST_FADES_S = 10.0
"""Each silence this long counts as one such fix."""
LOST_AFTER_S = 120.0
LATE_S = 4.0
LATE_SPEED_M_S = 1.0
"""A fix that is no later than that still counts, blurred by how far the tag may have gone since."""
GUIDED_S = 30.0
VAGUEST_GUIDE = 3.0
"""A placed position outranks the radio unless its variance is this many times that of a radio fix."""

ODOMETRY_STANDS_S = 2.0
FASTEST_M_S = 8.0
"""Odometry that leaps faster was reset."""

STEP = np.dtype(
    [
        ("slot", np.int64),
        ("time_s", float),
        ("fix", complex),
        ("level", np.int64),  # -1 for no fix
        ("radius_m", float),
        ("fresh_share", float),  # of the fix's readings, those that no earlier fix used
        ("odometry_s", float),  # the tag's latest odometry, which may be old news
        ("odometry", complex),
        ("revises", bool),  # the step replaces the slot's last radio fix, and any odometry since
        ("placed", bool),  # the fix is a ready-made position, free of the radio's bias
    ],
    align=True,
)
ESTIMATE = np.dtype(
    [
        ("time_s", float),
        ("position", complex),
        ("level", np.int64),  # -1 before the first fix
        ("variance", float),
        ("speed_m_s", float),
        ("speed_var", float),  # along each axis, of the gaits that the tag may be in
        ("started_s", float),
        ("guided", bool),  # lately helped by odometry or a ready-made position
    ],
    align=True,
)
TRACK = np.dtype(
    [
        ("level", np.int64),
        ("trust", float),  # zero for a track that has not started
        *((name, float) for name in ("started_s", "time_s", "fix_s", "radio_s", "guided_s", "odometry_s")),
        ("odometry", complex),  # NaN once the track has moved on without it
        ("fix_var", float),  # a running mean, along each axis
        ("jitter", float),
        ("fixes", float),  # by radio
        ("last_fix", complex),
        ("step", complex),  # that led to the last fix
        ("step_s", float),
    ]
)


class Tracks:
    """A slot for each tag. Column 0 is its state now, and column 1 that before its last radio fix."""

    def __init__(self) -> None:
        self._tracks = np.zeros((0, 2), TRACK)
        self._gaits = np.zeros((0, 2, GAITS), FILTER)

    def clear(self, slot: int) -> None:
        """Make `slot` ready for a new tag."""
        if slot >= len(self._tracks):
            self._tracks = np.concatenate([self._tracks, np.zeros((slot + 1, 2), TRACK)])
            self._gaits = np.concatenate([self._gaits, np.zeros((slot + 1, 2, GAITS), FILTER)])
        self._tracks["trust"][slot] = 0

    def renumber_levels(self, new_number: Indices) -> None:
        """A track whose level becomes -1 ends. Any other now yields to the first fix that contradicts it."""
        started = self._tracks["trust"] > 0
        self._tracks["level"][started] = new_number[self._tracks["level"][started]]
        self._tracks["trust"] = started & (self._tracks["level"] >= 0)

    def advance(self, steps: Records) -> Records:
        """Apply `STEP`s, each tag's in order of time, and give the `ESTIMATE` after each."""
        estimates = np.zeros(len(steps), ESTIMATE)
        _advance(self._tracks, self._gaits, steps, estimates, np.zeros(1, FILTER))
        return estimates


def radius_after(estimates: Records, time_s: Floats) -> Floats:
    """After its last step a tag stays put, since it may have turned or stopped, and its radius grows."""
    age_s = (time_s - estimates["time_s"]).clip(0, LOST_AFTER_S)
    same_gait = np.exp(-age_s / imm.GAIT_LASTS_S)
    usual = np.dot(imm.USUAL_SHARES, np.square(imm.SPEEDS_M_S))
    speed_var = same_gait * estimates["speed_var"] + (1 - same_gait) * usual
    wander_m2 = speed_var * age_s**2 / (1 + age_s / (2 * imm.HEADING_LASTS_S))
    return np.asarray(RADIUS_IN_SIGMAS * np.sqrt(estimates["variance"] + wander_m2))


@njit(nogil=True, cache=True, error_model="numpy")
def _advance(tracks: Records, all_gaits: Records, steps: Records, found: Records, scratch: Records) -> None:
    for row in range(len(steps)):
        step, slot = steps[row], steps[row].slot
        if step.fresh_share > 0 and not step.placed:
            source = 1 if step.revises else 0
            tracks[slot, 1 - source] = tracks[slot, source]
            for number in range(GAITS):
                all_gaits[slot, 1 - source, number] = all_gaits[slot, source, number]

        track, gaits, has_fix = tracks[slot, 0], all_gaits[slot, 0], step.level >= 0
        elapsed_s = step.time_s - track.time_s
        if track.trust > 0 and -LATE_S <= elapsed_s <= LOST_AFTER_S:
            _predict(track, gaits, step, max(elapsed_s, 0.0), scratch[0])
            if has_fix:
                _weigh(track, gaits, step, scratch[0])
        elif has_fix and not _was_overtaken(track, step):
            track.trust = 0.0
        if has_fix and track.trust <= 0:
            _start(track, gaits, step)
        found[row].level = -1
        if track.trust > 0:
            _report(track, gaits, found[row], scratch[0])


@njit(nogil=True, cache=True)
def _was_overtaken(track: Record, step: Record) -> bool:
    """By another source, or another placed position. Radio only runs backwards when its clock is reset."""
    return bool(
        0 < track.time_s - step.time_s <= LOST_AFTER_S and (step.placed or step.time_s >= track.radio_s)
    )


@njit(nogil=True, cache=True, error_model="numpy")
def _start(track: Record, gaits: Records, step: Record) -> None:
    track.level, track.trust = step.level, FULL_TRUST if step.placed else 1.0
    track.started_s = track.time_s = track.fix_s = step.time_s
    track.guided_s = step.time_s if step.placed else -math.inf
    track.odometry, track.odometry_s, track.radio_s = complex(math.nan), -math.inf, -math.inf
    if _has_new_odometry(track, step):
        track.odometry, track.odometry_s = step.odometry, step.odometry_s
    track.fix_var, track.jitter, track.fixes = 0.0, USUAL_JITTER, 0.0
    if not step.placed:
        _learn_noise(track, step)
    biased = 0.0 if step.placed else 1.0
    imm.start(gaits, step.fix, _variance(step) - _bias_var(track), _bias_var(track), biased)


@njit(nogil=True, cache=True, error_model="numpy")
def _predict(track: Record, gaits: Records, step: Record, elapsed_s: float, scratch: Record) -> None:
    """By odometry while it keeps coming, and otherwise by the gaits."""
    track.time_s += elapsed_s
    if _has_new_odometry(track, step):
        rolled, rolled_s = step.odometry - track.odometry, step.odometry_s - track.odometry_s
        track.odometry, track.odometry_s = step.odometry, step.odometry_s
        if abs(rolled) <= FASTEST_M_S * (rolled_s + 0.1):  # never true of NaN
            imm.roll(gaits, rolled, rolled_s, _bias_var(track))
            track.guided_s = track.time_s
            return
    elif track.time_s - track.odometry_s <= ODOMETRY_STANDS_S:
        return
    else:
        track.odometry = complex(math.nan)

    strides = 1 + int(elapsed_s / imm.LONGEST_STRIDE_S)
    for _ in range(strides):
        imm.mix(gaits, elapsed_s / strides, scratch)
        imm.coast(gaits, elapsed_s / strides)
    imm.forget(gaits, FRAME, imm.UNKNOWN_FRAME)  # odometry that resumes may count from a new heading
    # Radio alone cannot tell a change of bias from motion, so then the bias only ever returns to nothing.
    imm.shed_bias(gaits, elapsed_s, _bias_var(track) if track.time_s - track.guided_s <= GUIDED_S else 0.0)


@njit(nogil=True, cache=True)
def _has_new_odometry(track: Record, step: Record) -> bool:
    return bool(
        step.odometry_s > track.odometry_s and abs(step.time_s - step.odometry_s) <= ODOMETRY_STANDS_S
    )


@njit(nogil=True, cache=True, error_model="numpy")
def _weigh(track: Record, gaits: Records, step: Record, scratch: Record) -> None:
    """A fix that agrees with its track adds trust and any other takes some. A sharp placed one rules."""
    fix_var, biased = _variance(step), 0.0 if step.placed else 1.0
    late_m = LATE_SPEED_M_S * (track.time_s - step.time_s)
    late_var = late_m * late_m
    if track.fixes == 0 and not step.placed:  # the first word from the radio on a track that was placed
        imm.forget(gaits, BIAS, fix_var)
    is_near = imm.is_near(gaits, step.fix, fix_var + late_var, biased)
    agrees = is_near and step.level == track.level

    if step.placed and (track.fixes == 0 or fix_var < VAGUEST_GUIDE * track.fix_var):
        track.trust, track.guided_s = FULL_TRUST if agrees else 0.0, track.time_s
    else:
        doubt = 1 + (track.time_s - track.fix_s) // TRUST_FADES_S
        track.trust = min(track.trust + 1, FULL_TRUST) if agrees else track.trust - doubt
    track.fix_s = track.time_s
    if is_near:
        if not step.placed:
            _learn_noise(track, step)
            fix_var *= JITTER_MARGIN * track.jitter / step.fresh_share
        imm.correct(gaits, step.fix, fix_var + late_var, biased, scratch)


@njit(nogil=True, cache=True, error_model="numpy")
def _learn_noise(track: Record, step: Record) -> None:
    """Jitter is how far the middle of three fixes lies from the line through the other two."""
    elapsed_s, moved = max(step.time_s - track.radio_s, 0.0), step.fix - track.last_fix
    if track.fixes == 0:
        track.fix_var, track.step_s, elapsed_s = _variance(step), 0.0, 0.0
    track.fixes = min(track.fixes + 1, JITTER_MEMORY)
    span_s = track.step_s + elapsed_s
    if track.step_s > 0 and span_s < imm.HEADING_LASTS_S:
        early, late = track.step_s / span_s, elapsed_s / span_s
        off_m = abs(late * track.step - early * moved)
        variance = off_m * off_m / (2 * (1 + early * early + late * late))
        jitter = LEAST_JITTER + min(variance / track.fix_var, MOST_JITTER)
        track.jitter += (jitter - track.jitter) / track.fixes
    track.fix_var += (_variance(step) - track.fix_var) * (1 - math.exp(-elapsed_s / FIX_VAR_MEMORY_S))
    track.last_fix, track.step, track.step_s = step.fix, moved, elapsed_s
    track.radio_s = step.time_s


@njit(nogil=True, cache=True, error_model="numpy")
def _report(track: Record, gaits: Records, estimate: Record, overall: Record) -> None:
    imm.merge(gaits, overall)
    estimate.time_s, estimate.started_s, estimate.level = track.time_s, track.started_s, track.level
    estimate.position, estimate.speed_m_s = overall.mean[POSITION], abs(overall.mean[VELOCITY])
    estimate.guided = track.time_s - track.guided_s <= GUIDED_S
    # Radio alone cannot reveal its own bias, so then the latest opinion of its size counts in full.
    if estimate.guided:
        estimate.variance = kalman.predict_fix(overall, 0.0)[1]
    else:
        share = max(SETTLING ** max(track.fixes - 1, 0.0), SETTLED_SHARE)
        estimate.variance = share * kalman.predict_fix(overall, 1.0)[1] + _bias_var(track)
    for number in range(GAITS):
        estimate.speed_var += gaits[number].chance * imm.SPEEDS_M_S[number] * imm.SPEEDS_M_S[number]


@njit(nogil=True, cache=True, error_model="numpy")
def _variance(step: Record) -> float:
    sigma_m = (step.radius_m if step.radius_m > SMALLEST_RADIUS_M else SMALLEST_RADIUS_M) / RADIUS_IN_SIGMAS
    return float(sigma_m * sigma_m)


@njit(nogil=True, cache=True)
def _bias_var(track: Record) -> float:
    return float(track.fix_var * max(1 - JITTER_MARGIN * track.jitter, LEAST_BIAS))
