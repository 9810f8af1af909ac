"""A survey of the simulated hall that names its places and gives no coordinates."""

from dataclasses import replace

import numpy as np

from tests.models import hall
from twin.levels import Level

SPOTS = np.array([(3, 3), (27, 17), (15, 10), (3, 17), (27, 3)])


def survey(places=5, scans=30, seed=0):
    place = np.arange(places).repeat(scans)
    dbm = hall.measure(SPOTS[place], np.random.default_rng(seed))
    levels = tuple(Level(place=f"room {number}") for number in range(places))
    return replace(hall.survey_of(dbm, np.zeros((len(place), 2)), place), levels=levels)
