"""New guesses at a pose: the first ones, and rivals for when those explain the echoes badly."""

import math
from typing import NamedTuple

import numpy as np

from models.driving.clearance import Clearance, Floats
from models.driving.pose_guesses import Guesses, new_guesses
from models.driving.pose_matching import match_echoes, search, thinned, weigh_echoes

HEADINGS, MOST_SEEDS, MOST_GUESSES = 16, 24, 48
SEARCHED_DEVIATIONS, SEARCHED_M = 2.5, (3.0, 8.0)
SEED_RAD = 0.1
APART_M, APART_COSINE = 0.7, 0.9


class Area(NamedTuple):
    """Where the radio puts the robot."""

    at: complex
    deviation_m: float

    def score(self, poses: Floats) -> Floats:
        """Student's t, since fixes are sometimes far out."""
        distances_m = np.hypot(poses[:, 0] - self.at.real, poses[:, 1] - self.at.imag)
        return np.asarray(-3 * np.log1p((distances_m / self.deviation_m) ** 2 / 4))


def every_heading(area: Area) -> Guesses:
    poses = [(area.at.real, area.at.imag, math.tau * turn / HEADINGS) for turn in range(HEADINGS)]
    return new_guesses(np.array(poses), area.deviation_m, math.pi / HEADINGS)


def rivals_of(guesses: Guesses, area: Area, ranges_m: Floats, solids: Clearance, better_by: float) -> Guesses:
    """The poses in the area that explain a scan better than the best guess, by this log-likelihood."""
    seen_m = thinned(ranges_m)
    best = guesses[[guesses["score"].argmax()]]
    head_start = best["score"][0] - area.score(best["mean"])[0]
    best["score"] = 0.0
    weigh_echoes(best, seen_m, solids, 1.0)
    if best["score"][0] > -better_by:
        return guesses[:0]
    within_m = float(np.clip(SEARCHED_DEVIATIONS * area.deviation_m, *SEARCHED_M))
    found = search(seen_m, solids, area.at.real, area.at.imag, within_m)
    seeds = _distinct(found[np.argsort(-found[:, 3] - area.score(found))])
    # As broad as the area, for the echoes may fix a seed one way only.
    rivals = new_guesses(seeds, area.deviation_m, SEED_RAD)
    tried = rivals.copy()
    match_echoes(tried, ranges_m, solids)
    weigh_echoes(tried, seen_m, solids, 1.0)
    rivals["mean"][:, :3], rivals["score"] = tried["mean"][:, :3], head_start + area.score(seeds)
    return np.asarray(rivals[tried["score"] > best["score"][0] + better_by])


def joined(guesses: Guesses, rivals: Guesses) -> Guesses:
    return np.concatenate([guesses[np.argsort(-guesses["score"])[: MOST_GUESSES - len(rivals)]], rivals])


def _distinct(ranked: Floats) -> Floats:
    """The first poses that are not close to an earlier one."""
    seeds: list[Floats] = []
    while len(ranked) and len(seeds) < MOST_SEEDS:
        seeds.append(seed := ranked[0, :3])
        is_near = np.hypot(*(ranked[:, :2] - seed[:2]).T) < APART_M
        ranked = ranked[~is_near | (np.cos(ranked[:, 2] - seed[2]) < APART_COSINE)]
    return np.reshape(seeds, (-1, 3))
