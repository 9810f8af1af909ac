"""Finding people, robots and things left lying about in a scanner's echoes.

Echoes that the plan does not explain are covered with discs, nearest first. Each disc is then followed by
a constant-velocity Kalman filter, which coasts while its disc is hidden.
"""

import cmath
import math
from collections import deque

import numpy as np
from numba import njit

from models.driving.clearance import Clearance, Floats, Points, dot, length, room_at, shift_onto_plan, unit
from models.driving.scanner import RANGE_M, echoes_of
from models.driving.situation import DOUBT, RADIUS, VX, VY, X, Y

DISC_M = 0.3
"""The radius of every disc. Larger things get several."""
RIM_M = 0.1
"""How far from a disc's rim its echoes may lie."""
WALL_M, WALL_SHARE = 0.15, 0.03
"""An echo this near the plan is a wall. The share of its range allows for an error of heading."""
STILL_SCANS, STILL_M, STILL_SHARE = 5, 0.07, 0.75
"""Something is still if, in that many scans, this share of its echoes has stayed this near."""
MOST_BEAMS = 360
MOST_TRACKS = 64
COAST_S = 1.6
SWERVE_M2_S3 = 0.35
"""The spectral density of a walker's acceleration."""
FIRST_SPEED_M_S = 1.1
"""One sigma of the velocity of something just seen."""
DOUBT_AHEAD_S = 0.2
"""The doubt is that of this much later, so that it also tells of an unknown velocity."""
OWN_ACCELERATION_M_S2 = 2.0
"""A pose that changes faster has jumped."""

PLACE_VARIANCE, COVARIANCE, SPEED_VARIANCE, UNSEEN_S, SIGHTINGS = range(4, 9)
"""The columns of a track, after x, y, vx and vy. Both axes share one covariance."""


class Lookout:
    """One for each robot."""

    def __init__(self) -> None:
        self._tracks = no_tracks()
        self._scans: deque[Points] = deque(maxlen=STILL_SCANS)
        self._time_s = -math.inf
        self._at = 0j
        self._velocity: complex | None = None

    def update(
        self, time_s: float, x: float, y: float, heading_rad: float, ranges_m: Floats, clearance: Clearance
    ) -> Floats:
        """Returns (M, x y vx vy radius_m doubt_m). `clearance` is of solids, without keep-out zones."""
        at, elapsed_s = complex(x, y), time_s - self._time_s
        if not 0 <= elapsed_s < COAST_S:
            self._tracks, self._velocity, elapsed_s = no_tracks(), None, 0.0
        elif elapsed_s > 0 and (jump := self._jump(at, elapsed_s)):
            self._tracks[:, :2] += jump.real, jump.imag
        self._time_s, self._at = time_s, at
        ranges_m = np.ascontiguousarray(ranges_m, np.float64)
        self._tracks = watch(self._tracks, float(elapsed_s), at, float(heading_rad), ranges_m, clearance)
        self._scans.append(echoes_of(at, float(heading_rad), ranges_m))
        if len(self._scans) == STILL_SCANS:
            _halt_still(self._tracks, self._scans[-1], self._scans[STILL_SCANS // 2], self._scans[0])
        return movers_of(self._tracks)

    def _jump(self, at: complex, elapsed_s: float) -> complex:
        """The part of the pose's change that the wheels cannot have made. It must not look like walking."""
        velocity = (at - self._at) / elapsed_s
        change = 0j if self._velocity is None else velocity - self._velocity
        excess = change * max(0.0, 1 - OWN_ACCELERATION_M_S2 * elapsed_s / max(abs(change), 1e-9))
        self._velocity = velocity - excess
        return excess * elapsed_s


@njit(nogil=True, cache=True)
def no_tracks() -> Floats:
    return np.empty((0, SIGHTINGS + 1))


@njit(nogil=True, cache=True)
def watch(
    tracks: Floats, elapsed_s: float, at: complex, heading_rad: float, ranges_m: Floats, clearance: Clearance
) -> Floats:
    """The tracks after one more scan."""
    strays = _unexplained(echoes_of(at, heading_rad, ranges_m), at, clearance, len(ranges_m))
    centres, errors_m = _cover(strays, at)
    for row in range(len(tracks)):
        predict(tracks[row], elapsed_s)
    taken = _match(tracks, centres, errors_m)

    kept, count = np.empty((MOST_TRACKS, tracks.shape[1])), 0
    for row in range(len(tracks)):
        if not _is_gone(tracks[row], at, heading_rad, ranges_m):
            for column in range(tracks.shape[1]):
                kept[count, column] = tracks[row, column]
            count += 1
    for disc in range(len(centres)):
        if not taken[disc] and count < MOST_TRACKS:
            begin(kept[count], centres[disc], errors_m[disc])
            count += 1
    return kept[:count]


@njit(nogil=True, cache=True)
def movers_of(tracks: Floats) -> Floats:
    movers = np.empty((len(tracks), 6))
    for row in range(len(tracks)):
        for column in (X, Y, VX, VY):
            movers[row, column] = tracks[row, column]
        movers[row, RADIUS] = DISC_M
        variance = tracks[row, PLACE_VARIANCE] + tracks[row, SPEED_VARIANCE] * DOUBT_AHEAD_S**2
        movers[row, DOUBT] = math.sqrt(variance)
    return movers


@njit(nogil=True, cache=True)
def begin(track: Floats, at: complex, error_m: float) -> None:
    track[:] = 0.0
    track[X], track[Y], track[SIGHTINGS] = at.real, at.imag, 1
    track[PLACE_VARIANCE], track[SPEED_VARIANCE] = error_m**2, FIRST_SPEED_M_S**2


@njit(nogil=True, cache=True)
def predict(track: Floats, elapsed_s: float) -> None:
    track[X] += track[VX] * elapsed_s
    track[Y] += track[VY] * elapsed_s
    swerve = SWERVE_M2_S3 * elapsed_s
    track[PLACE_VARIANCE] += elapsed_s * (
        2 * track[COVARIANCE] + elapsed_s * (track[SPEED_VARIANCE] + swerve / 3)
    )
    track[COVARIANCE] += elapsed_s * (track[SPEED_VARIANCE] + swerve / 2)
    track[SPEED_VARIANCE] += swerve
    track[UNSEEN_S] += elapsed_s


@njit(nogil=True, cache=True)
def correct(track: Floats, at: complex, error_m: float) -> None:
    variance = track[PLACE_VARIANCE] + error_m**2
    place_gain, speed_gain = track[PLACE_VARIANCE] / variance, track[COVARIANCE] / variance
    miss = at - complex(track[X], track[Y])
    track[X] += place_gain * miss.real
    track[Y] += place_gain * miss.imag
    track[VX] += speed_gain * miss.real
    track[VY] += speed_gain * miss.imag
    track[SPEED_VARIANCE] -= speed_gain * track[COVARIANCE]
    track[COVARIANCE] *= 1 - place_gain
    track[PLACE_VARIANCE] *= 1 - place_gain
    track[UNSEEN_S] = 0.0
    track[SIGHTINGS] += 1


@njit(nogil=True, cache=True)
def _halt_still(tracks: Floats, echoes: Points, recent: Points, old: Points) -> None:
    """Discs slide along a flat side as the robot passes it. Their echoes do not."""
    for row in range(len(tracks)):
        centre, own, stayed = complex(tracks[row, X], tracks[row, Y]), 0, 0
        for echo in echoes[:: 1 + len(echoes) // (MOST_BEAMS + 1)]:
            if dot(echo - centre, echo - centre) < (DISC_M + RIM_M) ** 2:
                own += 1
                stayed += _has_near(old, echo) and _has_near(recent, echo)
        if own >= 3 and stayed >= STILL_SHARE * own:
            tracks[row, VX] = tracks[row, VY] = 0.0


@njit(nogil=True, cache=True)
def _has_near(echoes: Points, point: complex) -> bool:
    least_m2 = math.inf
    for echo in echoes:
        least_m2 = min(least_m2, dot(echo - point, echo - point))
    return least_m2 < STILL_M**2


@njit(nogil=True, cache=True)
def _unexplained(echoes: Points, at: complex, clearance: Clearance, beams: int) -> Points:
    shift = shift_onto_plan(clearance, echoes)
    strays, count = np.empty(len(echoes), np.complex128), 0
    for index in range(0, len(echoes), max(beams // MOST_BEAMS, 1)):
        if room_at(clearance, echoes[index] + shift) > WALL_M + WALL_SHARE * length(echoes[index] - at):
            strays[count] = echoes[index]
            count += 1
    return strays[:count]


@njit(nogil=True, cache=True)
def _cover(strays: Points, at: complex) -> tuple[Points, Floats]:
    """The centres of discs that account for the echoes, and one sigma of each. Reorders `strays`."""
    centres, errors_m = np.empty(MOST_TRACKS, np.complex128), np.empty(MOST_TRACKS)
    count, left = 0, len(strays)
    while left > 0 and count < MOST_TRACKS:
        nearest = strays[0]
        for echo in strays[:left]:
            if dot(echo - at, echo - at) < dot(nearest - at, nearest - at):
                nearest = echo
        centres[count], errors_m[count] = _fit_disc(strays[:left], nearest + DISC_M * unit(nearest - at))
        before, left = left, 0
        for echo in strays[:before]:
            if echo != nearest and length(echo - centres[count]) > DISC_M + RIM_M:
                strays[left] = echo
                left += 1
        count += 1
    return centres[:count], errors_m[:count]


@njit(nogil=True, cache=True)
def _fit_disc(echoes: Points, centre: complex) -> tuple[complex, float]:
    """Damped Gauss-Newton on the echoes near the rim. A short arc leaves the centre in doubt."""
    damping, weakest = 0.1, 0.0
    for _ in range(4):
        xx, xy, yy, pull = damping, 0.0, damping, 0j
        for echo in echoes:
            if dot(echo - centre, echo - centre) < (DISC_M + RIM_M) ** 2:
                out = unit(echo - centre)
                xx, xy, yy = xx + out.real**2, xy + out.real * out.imag, yy + out.imag**2
                pull += out * (length(echo - centre) - DISC_M)
        determinant = xx * yy - xy * xy
        centre += complex(yy * pull.real - xy * pull.imag, xx * pull.imag - xy * pull.real) * (
            1 / determinant
        )
        weakest = determinant / (xx + yy)
    return centre, 0.015 + 0.015 / weakest


@njit(nogil=True, cache=True)
def _match(tracks: Floats, centres: Points, errors_m: Floats) -> np.ndarray:
    """Correct each track with a disc, likeliest pair first. Returns which discs were taken."""
    taken, served = np.zeros(len(centres), np.bool_), np.zeros(len(tracks), np.bool_)
    while True:
        best, best_row, best_disc = math.inf, -1, -1
        for row in range(len(tracks)):
            for disc in range(0 if served[row] else len(centres)):
                miss = centres[disc] - complex(tracks[row, X], tracks[row, Y])
                variance = tracks[row, PLACE_VARIANCE] + errors_m[disc] ** 2 + RIM_M**2
                if not taken[disc] and dot(miss, miss) < min(12 * variance, 1.5):
                    cost = dot(miss, miss) / variance + 2 * math.log(variance)
                    if cost < best:
                        best, best_row, best_disc = cost, row, disc
        if best_row < 0:
            return taken
        correct(tracks[best_row], centres[best_disc], errors_m[best_disc])
        served[best_row], taken[best_disc] = True, True


@njit(nogil=True, cache=True)
def _is_gone(track: Floats, at: complex, heading_rad: float, ranges_m: Floats) -> bool:
    """Whether it has been unseen for too long, or the scanner sees through the place where it should be."""
    if track[UNSEEN_S] == 0:
        return False
    if track[UNSEEN_S] > min(COAST_S, 0.15 * (track[SIGHTINGS] - 1)) or len(ranges_m) == 0:
        return True
    offset = complex(track[X], track[Y]) - at
    beam = round((cmath.phase(offset) - heading_rad) / (2 * math.pi) * len(ranges_m)) % len(ranges_m)
    return bool(track[UNSEEN_S] > 0.35 and min(ranges_m[beam], RANGE_M) > length(offset))
