"""Simulated Wi-Fi: log-distance path loss, walls, correlated shadowing, fading and missed readings.

After Rappaport, Wireless Communications (2002), chapter 4, with Gudmundson's correlated shadowing.
"""

import csv
import io
import math

import numpy as np
import shapely
from scipy.cluster.vq import kmeans2

from models.locating.readings import Floats
from twin.plan.model import Plan
from twin.radio.workbench.walls import WallsAround, wall_faces

DBM_AT_1_M = -38.0
PATH_LOSS_EXPONENT = 2.7
MOUNTED_ABOVE_M = 1.5
WALL_LOSS_DB = 4.0
SHADOWING_DB = 3.5
SHADOWING_LENGTH_M = 2.5
FADING_DB = 4.0
DEVICE_OFFSET_DB = 3.0
MISSED_SHARE = 0.08
WEAKEST_DBM = -92.0

AREA_PER_ACCESS_POINT_M2 = 90.0
FEWEST_ACCESS_POINTS, MOST_ACCESS_POINTS = 8, 60
QUICK_SPACING_M, MOST_QUICK_PLACES = 1.6, 800
SHADOWING_WAVES = 48


class RadioField:
    """The same plan always gets the same access points and the same shadows."""

    def __init__(self, plan: Plan, access_points: Floats | None = None, seed: int = 1) -> None:
        rng = np.random.default_rng(seed)
        self._plan = plan
        self._quick_places = int(min(max(plan.footprint.area / QUICK_SPACING_M**2, 30), MOST_QUICK_PLACES))
        self.access_points = self._spread_out(rng) if access_points is None else access_points
        count = len(self.access_points)
        self.names = [f"ap{number:02}" for number in range(1, count + 1)]

        # A sum of random waves is a smooth Gaussian field that can be read at any point.
        self._wave_numbers = rng.normal(0, 1 / SHADOWING_LENGTH_M, (2, SHADOWING_WAVES))
        self._wave_heights_db = rng.normal(
            0, SHADOWING_DB / SHADOWING_WAVES**0.5, (2 * SHADOWING_WAVES, count)
        )

        self._walls = WallsAround(wall_faces(plan), self.access_points)

    def grid(self, count: int) -> Floats:
        """About `count` evenly spread points inside the building."""
        spacing_m = math.sqrt(self._plan.footprint.area / count)
        least_x, least_y, greatest_x, greatest_y = self._plan.bounds
        x, y = np.meshgrid(
            np.arange(least_x + spacing_m / 2, greatest_x, spacing_m),
            np.arange(least_y + spacing_m / 2, greatest_y, spacing_m),
        )
        inside = shapely.contains_xy(self._plan.footprint, x, y)
        return np.column_stack([x[inside], y[inside]])

    def mean_dbm(self, points: Floats) -> Floats:
        """(points, access points)"""
        towards = self.access_points - points[:, None]
        distance_m = np.hypot(np.linalg.norm(towards, axis=2), MOUNTED_ABOVE_M)
        phases = (points - self._plan.bounds[:2]) @ self._wave_numbers
        shadowing_db = np.hstack([np.cos(phases), np.sin(phases)]) @ self._wave_heights_db
        walls_db = WALL_LOSS_DB * self._walls.count(points)
        return np.asarray(
            DBM_AT_1_M - 10 * PATH_LOSS_EXPONENT * np.log10(distance_m) + shadowing_db - walls_db
        )

    def measure(self, mean_dbm: Floats, offsets_db: Floats, rng: np.random.Generator) -> Floats:
        """One scan for each row, in whole dBm, with NaN for what was not heard."""
        dbm = np.round(mean_dbm + offsets_db[:, None] + rng.normal(0, FADING_DB, mean_dbm.shape))
        return np.where((dbm < WEAKEST_DBM) | (rng.random(dbm.shape) < MISSED_SHARE), np.nan, dbm)

    def quick_survey(self) -> bytes:
        return self._survey_csv(self._quick_places, scans_per_place=3, seed=2)

    def sample_survey(self) -> bytes:
        """A more thorough survey than the quick one that the demo starts with."""
        return self._survey_csv(3 * self._quick_places, scans_per_place=6, seed=3)

    def _spread_out(self, rng: np.random.Generator) -> Floats:
        count = round(self._plan.footprint.area / AREA_PER_ACCESS_POINT_M2)
        count = min(max(count, FEWEST_ACCESS_POINTS), MOST_ACCESS_POINTS)
        return np.asarray(kmeans2(self.grid(40 * count), count, minit="++", rng=rng)[0])

    def _survey_csv(self, places: int, scans_per_place: int, seed: int) -> bytes:
        """A survey walked with three phones, wherever there is room to stand."""
        rng = np.random.default_rng(seed)
        points = self.grid(places).round(2)
        blocked = shapely.STRtree(shapely.get_parts(self._plan.obstacles)).query(
            shapely.points(points), "within"
        )
        points = np.delete(points, blocked[0], axis=0)
        place = np.repeat(np.arange(len(points)), scans_per_place)
        phone = np.arange(len(place)) % 3
        scans = self.measure(self.mean_dbm(points)[place], rng.normal(0, DEVICE_OFFSET_DB, 3)[phone], rng)

        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["x", "y", "device", *self.names])
        for point, number, scan in zip(points[place].tolist(), phone.tolist(), scans.tolist(), strict=True):
            readings = ("" if math.isnan(dbm) else int(dbm) for dbm in scan)
            writer.writerow([*point, f"simulated phone {number + 1}", *readings])
        return text.getvalue().encode()
