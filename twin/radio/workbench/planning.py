"""Where to put access points so that tags are located best, from the plan alone.

Points are added greedily, then each in turn is moved to its best spot given the others: the exchange
algorithm of Fedorov, Theory of Optimal Experiments (1972).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from models.locating.readings import Floats, Indices
from twin.plan.model import Plan, Role
from twin.radio.model import RadioModel
from twin.radio.workbench.confusion import Confusion, Contrast
from twin.radio.workbench.grid import Grid, RadioMap, clear_of
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.propagation import SHADOWING_DB, TYPICAL_LAW, WEAKEST_DBM, law_terms
from twin.radio.workbench.walls import MOUNT_M, wall_faces

Point = tuple[float, float]

CELLS, RIVALS = 3000, 96
SEARCH_CELLS, SEARCH_RIVALS = 180, 96
"""The search judges thousands of layouts, so it looks at a sample of the floor."""
MOUNTS, NEAR_MOUNTS = 400, 50
GREEDY_STRIDE = 5
EXCHANGE_ROUNDS, MOST_EXCHANGES = 4, 80
NEEDED_FOR_A_FIX = 3


@dataclass(frozen=True)
class Forecast:
    strongest: RadioMap
    """In dBm, with NaN where nothing is heard."""
    heard: RadioMap
    error: RadioMap
    """In metres, of a single scan, once the site has been surveyed."""
    covered_share: float
    """Of the floor, where three or more access points are heard."""
    mean_error_m: float

    def scaled(self, factor: float) -> "Forecast":
        """With its errors multiplied, as to match a site whose real error is known."""
        error = replace(self.error, values=self.error.values * np.float32(factor))
        return replace(self, error=error, mean_error_m=self.mean_error_m * factor)


class Planner:
    """Never changes once made, so any number of threads may use it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._faces = wall_faces(plan)
        self._grid = Grid.over(plan.footprint, CELLS)
        cells = np.arange(len(self._grid.points))
        self._whole = Confusion(self._grid, cells, RIVALS, SHADOWING_DB)
        sample = KDTree(self._grid.points).query(Grid.over(plan.footprint, SEARCH_CELLS).points)[1]
        self._sample = Confusion(self._grid, sample, SEARCH_RIVALS, SHADOWING_DB)

    def predict(self, points: Sequence[Point]) -> Forecast:
        margin_db = self._margin_db(points)
        heard = np.sum(margin_db > 0, axis=0)
        strongest_dbm = np.where(heard > 0, WEAKEST_DBM + margin_db.max(axis=0, initial=0), np.nan)
        error_m = self._whole.error_m(self._whole.contrast(margin_db)).astype(float)
        return Forecast(
            strongest=self._grid.map_of(strongest_dbm),
            heard=self._grid.map_of(heard),
            error=self._grid.map_of(error_m, no_fix=heard == 0),
            covered_share=float(np.mean(heard >= NEEDED_FOR_A_FIX)),
            mean_error_m=float(error_m.mean()),
        )

    def weigh(
        self, points: Sequence[Point], placed: Sequence[AccessPoint], model: RadioModel | None
    ) -> tuple[Forecast, float | None]:
        """The forecast for `points`, and the mean error of the access points as they are placed.

        Real sites are noisier than the law. Where a model of the placed ones tells how much, both follow.
        """
        forecast = self.predict(points)
        if not placed:
            return forecast, None
        placed_m = self.predict([(point.x, point.y) for point in placed]).mean_error_m
        if model and not model.names_places:
            shared = {point.name for point in placed}.intersection(model.radios)
            if len(shared) >= max(len(placed), len(model.radios)) / 2:
                return forecast.scaled(model.expected.mean_m / placed_m), model.expected.mean_m
        return forecast, placed_m

    def propose(self, existing: Sequence[Point], count: int) -> list[Point]:
        """`count` more access points. The existing ones stay where they are."""
        mounts, offers = self._mounts
        total = self._sample.contrast(self._margin_db(existing))
        chosen: list[int] = []

        def add_best_of(tried: Indices, total: Contrast) -> Contrast:
            tried = np.setdiff1d(tried, chosen)
            error_m = self._sample.error_m(total.plus(offers.take(tried))).mean(axis=1)
            chosen.append(int(tried[error_m.argmin()]))
            return total.plus(offers.take(chosen[-1]))

        # A rough first choice will do, as the exchanges refine it.
        stride = GREEDY_STRIDE if count * GREEDY_STRIDE < len(mounts) else 1
        for step in range(min(count, len(mounts))):
            total = add_best_of(np.arange(step % stride, len(mounts), stride), total)
        for _ in range(min(EXCHANGE_ROUNDS * len(chosen), MOST_EXCHANGES)):
            lifted = chosen.pop(0)
            near = np.argsort(np.hypot(*(mounts - mounts[lifted]).T))[:NEAR_MOUNTS]
            total = add_best_of(near, total.plus(offers.take(lifted), sign=-1))
        return [(x, y) for x, y in mounts[chosen].round(2).tolist()]

    @cached_property
    def _mounts(self) -> tuple[Floats, Contrast]:
        """Where an access point could go, and what it would add there."""
        mounts = Grid.over(self._plan.footprint, MOUNTS).points
        mounts = mounts[clear_of(self._plan.shapes(Role.WALL), mounts, MOUNT_M)]
        return mounts, self._sample.contrasts(self._margin_db(mounts))

    def _margin_db(self, sources: Sequence[Point] | Floats) -> Floats:
        """(sources, cells), above the weakest signal that can be heard."""
        terms = law_terms(self._faces, np.array(sources, float).reshape(-1, 2), self._grid.points)
        return np.asarray((terms @ TYPICAL_LAW - WEAKEST_DBM).T)
