"""Which assets are in which zones, with hysteresis that grows with each position's uncertainty.

A fix on the other side of a zone's edge is evidence of a crossing, by how many standard deviations it lies
beyond a margin. Evidence adds up over time, as in Page's CUSUM test, and a fix back on the old side wipes it.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from twin.plan.places import Zone
from twin.store.assets import Assets

RADIUS_SIGMAS = math.sqrt(-2 * math.log(0.1))
"""A round Gaussian holds 9 in 10 within so many standard deviations."""
UNSTATED_RADIUS_M, LEAST_RADIUS_M = 0.3, 0.05
MARGIN_SIGMAS = 0.6
ENOUGH_SIGMA_S = 1.0
LONGEST_FIX_S = 10.0
"""A fix counts for the time since the one before, up to this."""
FIRST_FIX_S = 1.0
"""An asset's first is its worst, as it has no track yet."""
NARROW_SHARE = 0.3
"""The margin for entering is at most this share of a zone's depth. That for leaving grows to make up."""
SETTLING_SHARE = 0.04
"""A fix within the margin counts this little for entering, so what stays just inside counts in the end."""
OTHER_FLOOR_SIGMAS = 2.0


class Stay(NamedTuple):
    asset_id: str
    zone_id: int


class Membership:
    """For one thread. `crossings` only proposes, and `cross` makes them so, with any that have lapsed."""

    def __init__(self, inside: Iterable[Stay] = ()) -> None:
        self._inside = set(inside)
        self._evidence: dict[Stay, float] = {}
        self._ids: tuple[str, ...] = ()
        self._zones: Sequence[Zone] = ()
        self.row_of: dict[str, int] = {}
        self._column_of: dict[int, int] = {}
        self._judged_s = np.zeros(0)
        self._edges, self._depths_m = np.zeros(0, object), np.zeros(0)
        self._is_inside = np.zeros((0, 0), bool)

    def crossings(self, assets: Assets, zones: Sequence[Zone], ignored: NDArray[np.bool_]) -> list[Stay]:
        """The stays that begin or end, by the fixes that have come since the last call."""
        self._follow(assets, zones)
        times_s = assets.rows["time_s"]
        is_fresh = (times_s != self._judged_s) & ~ignored
        weights_s = np.fmin(np.abs(times_s - self._judged_s), LONGEST_FIX_S)
        self._judged_s = times_s.copy()

        rows, columns, sigmas = self._disputes(assets, is_fresh)
        earlier, row_of = self._evidence, self.row_of
        self._evidence = {stay: each for stay, each in earlier.items() if not is_fresh[row_of[stay.asset_id]]}
        crossed = []
        for row, column, gain in zip(
            rows.tolist(), columns.tolist(), (sigmas * weights_s[rows]).tolist(), strict=True
        ):
            stay = Stay(assets.ids[row], zones[column].id)
            if (evidence := earlier.get(stay, 0.0) + gain) >= ENOUGH_SIGMA_S:
                crossed.append(stay)
            elif evidence > 0:
                self._evidence[stay] = evidence
        return crossed

    def cross(self, stays: Iterable[Stay]) -> None:
        for stay in stays:
            self._inside ^= {stay}
            self._mark(stay)

    def _disputes(
        self, assets: Assets, is_fresh: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
        """The row and column of each fix that is on the other side, and how far beyond the margin."""
        fresh = np.flatnonzero(is_fresh)
        fresh = fresh[np.argsort(assets.rows["x"][fresh])]
        x, y = assets.rows["x"][fresh], assets.rows["y"][fresh]
        on_floor = {floor: assets.on_floor(floor)[fresh] for floor in {zone.floor for zone in self._zones}}
        disputed = self._is_inside[fresh]
        for column, zone in enumerate(self._zones):
            least_x, _, greatest_x, _ = zone.area.bounds
            band = slice(*np.searchsorted(x, (least_x, greatest_x)))
            disputed[band, column] ^= (
                shapely.contains_xy(zone.area, x[band], y[band]) & on_floor[zone.floor][band]
            )
        at, columns = np.divmod(np.flatnonzero(disputed), len(self._zones) or 1)
        rows = fresh[at]

        radii_m = np.nan_to_num(assets.rows["radius_m"][rows], nan=UNSTATED_RADIUS_M)
        sigmas_m = np.maximum(radii_m, LEAST_RADIUS_M) / RADIUS_SIGMAS
        beyond = shapely.distance(self._edges[columns], shapely.points(x[at], y[at])) / sigmas_m
        to_enter = np.minimum(MARGIN_SIGMAS, NARROW_SHARE * self._depths_m[columns] / sigmas_m)
        entering = np.maximum(beyond - to_enter, SETTLING_SHARE * beyond)
        beyond = np.where(self._is_inside[rows, columns], beyond - 2 * MARGIN_SIGMAS + to_enter, entering)
        floors = [self._zones[column].floor for column in columns.tolist()]
        is_here = [on_floor[floor][each] for floor, each in zip(floors, at.tolist(), strict=True)]
        return rows, columns, np.where(is_here, beyond, OTHER_FLOOR_SIGMAS)

    def _follow(self, assets: Assets, zones: Sequence[Zone]) -> None:
        ids = assets.ids
        if ids is self._ids and zones is self._zones:
            return
        judged_s = dict(zip(self._ids, self._judged_s.tolist(), strict=True))
        if zones is not self._zones:
            areas = np.array([zone.area for zone in zones], object)
            self._edges = shapely.boundary(areas)
            self._depths_m = shapely.length(shapely.maximum_inscribed_circle(areas))
            self._column_of = {zone.id: column for column, zone in enumerate(zones)}
            # A new zone counts those who were there before it.
            judged_s, self._evidence = dict.fromkeys(judged_s, math.nan), {}
        self._ids, self._zones = ids, zones
        self.row_of = {asset_id: row for row, asset_id in enumerate(ids)}
        first_s = assets.rows["time_s"] - FIRST_FIX_S
        self._judged_s = np.array([judged_s.get(*each) for each in zip(ids, first_s.tolist(), strict=True)])
        self._evidence = {stay: each for stay, each in self._evidence.items() if stay.asset_id in self.row_of}
        self._is_inside = np.zeros((len(ids), len(zones)), bool)
        for stay in self._inside:
            self._mark(stay)

    def _mark(self, stay: Stay) -> None:
        if stay.asset_id in self.row_of and stay.zone_id in self._column_of:
            self._is_inside[self.row_of[stay.asset_id], self._column_of[stay.zone_id]] = stay in self._inside
