"""Where to put access points so that tags are located best, from the plan alone.

Points are added greedily, then each in turn is moved to its best spot given the others: the exchange
algorithm of Fedorov, Theory of Optimal Experiments (1972).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.locating.readings import Floats
from twin.plan.model import Plan
from twin.radio.workbench.confusion import Confusion, Contrast
from twin.radio.workbench.grid import Grid, RadioMap
from twin.radio.workbench.propagation import SHADOWING_DB, TYPICAL_LAW, WEAKEST_DBM, law_terms
from twin.radio.workbench.walls import wall_faces

Point = tuple[float, float]

CELLS, RIVALS = 3000, 96
SEARCH_CELLS, SEARCH_RIVALS = 250, 48
"""The search judges thousands of layouts, so it looks at a sample of the floor."""
MOUNTS = 300
EXCHANGE_ROUNDS = 2
MOST_EXCHANGES = 40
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


class Planner:
    """Never changes once made, so any number of threads may use it."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._faces = wall_faces(plan)
        self._grid = Grid.over(plan.footprint, CELLS)
        cells = np.arange(len(self._grid.points))
        self._whole = Confusion(self._grid, cells, RIVALS, SHADOWING_DB)
        sample = np.unique(np.linspace(0, cells[-1], SEARCH_CELLS).astype(np.int64))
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

    def propose(self, existing: Sequence[Point], count: int) -> list[Point]:
        """`count` more access points. The existing ones stay where they are."""
        mounts, offers = self._mounts
        total = self._sample.contrast(self._margin_db(existing))
        chosen: list[int] = []

        def offer(mount: int) -> Contrast:
            return Contrast(*(part[mount] for part in offers))

        count = min(count, len(mounts))
        for step in range(count + min(EXCHANGE_ROUNDS * count, MOST_EXCHANGES) * (count > 1)):
            if step >= count:
                total = total.plus(offer(chosen.pop(0)), sign=-1)
            error_m = self._sample.error_m(total.plus(offers)).mean(axis=1)
            error_m[chosen] = np.inf
            chosen.append(int(error_m.argmin()))
            total = total.plus(offer(chosen[-1]))
        return [(x, y) for x, y in mounts[chosen].round(2).tolist()]

    @cached_property
    def _mounts(self) -> tuple[Floats, Contrast]:
        """Where an access point could go, and what it would add there."""
        mounts = Grid.over(self._plan.footprint, MOUNTS).points
        return mounts, self._sample.contrasts(self._margin_db(mounts))

    def _margin_db(self, sources: Sequence[Point] | Floats) -> Floats:
        """(sources, cells), above the weakest signal that can be heard."""
        terms = law_terms(self._faces, np.array(sources, float).reshape(-1, 2), self._grid.points)
        return np.asarray((terms @ TYPICAL_LAW - WEAKEST_DBM).T)
