"""A simulated hall of 30 x 20 m with twelve access points on each floor."""

import numpy as np
from scipy.sparse import csr_array

from twin.levels import Level
from twin.radio.survey import Fingerprints, Survey, SurveyReport

SIZE_M = np.array([30.0, 20.0])
ACCESS_POINTS = np.array([(x, y, floor) for floor in (0, 1) for x in (1, 10, 20, 29) for y in (1, 10, 19)])
NAMES = tuple(f"ap{number}" for number in range(len(ACCESS_POINTS)))
WAVE_NUMBERS = np.random.default_rng(1).normal(0, 1.0, (2, 30))
WAVE_HEIGHTS_DB = np.random.default_rng(2).normal(0, 0.8, (30, len(NAMES)))


def measure(xy, random, floor=0, fading_db=4.0):
    """(points, access points) in dBm, with 0 for not heard."""
    xy = np.atleast_2d(xy)
    distance_m = np.hypot(np.linalg.norm(xy[:, None] - ACCESS_POINTS[:, :2], axis=2), 2.0)
    floor_loss_db = 18 * (np.reshape(floor, (-1, 1)) != ACCESS_POINTS[:, 2])
    dbm = -40 - 28 * np.log10(distance_m) - floor_loss_db + np.cos(xy @ WAVE_NUMBERS) @ WAVE_HEIGHTS_DB
    dbm = dbm + random.normal(0, fading_db, dbm.shape)
    return np.where(dbm > -90, dbm, 0.0)


def fingerprints(dbm, names=NAMES):
    return Fingerprints(names, csr_array(np.asarray(dbm, np.float32)))


def as_dicts(dbm):
    return [
        {name: value for name, value in zip(NAMES, row, strict=True) if value < 0} for row in dbm.tolist()
    ]


def survey_of(dbm, xy, level=0, names=NAMES):
    level = np.broadcast_to(level, len(xy)).astype(np.int32)
    levels = tuple(Level("hall", floor) for floor in range(level.max(initial=0) + 1))
    return Survey(
        fingerprints(dbm, names), np.array(xy, float), level, levels, SurveyReport(0, 0, 0, 0, 0, ())
    )


def survey(floors=2):
    """Five scans at each of 200 scattered places a floor."""
    random = np.random.default_rng(0)
    xy = (random.random((200 * floors, 2)) * SIZE_M).repeat(5, axis=0)
    level = np.arange(floors).repeat(1000)
    return survey_of(measure(xy, random, level), xy, level)


def walk(speed_m_s, seconds, random):
    """A position a second, in straight lines between random points."""
    corners = random.random((seconds, 2)) * SIZE_M
    along_m = np.concatenate([[0], np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()])
    return np.column_stack([np.interp(speed_m_s * np.arange(seconds), along_m, axis) for axis in corners.T])


def errors_m(found_xy, true_xy):
    return np.linalg.norm(found_xy - true_xy, axis=-1)
