"""The position error that a radio map allows: how far away the spots are that sound like this one.

After the pairwise error probabilities of Kaemarungsi and Krishnamurthy, Modeling of Indoor Positioning
Systems Based on Location Fingerprinting (2004). Unlike the Cramér-Rao bound, this sees the step at a wall,
and the mirror image on the other side of a row of access points.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.locating.readings import Floats, Indices
from twin.radio.workbench.grid import Grid
from twin.radio.workbench.propagation import shadowing_correlation

Singles = NDArray[np.float32]

GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
NOISE_DB = 5.0
"""Of a scan against the map: its own fading, and what the survey left in the map."""
DEVICE_OFFSET_DB = 4.0
OWN_CELL_DISTANCE = 0.38
"""The mean distance from the centre of a unit square."""


class Contrast(NamedTuple):
    """How each cell differs from each of its rivals, summed over access points. (..., cells, rivals)"""

    total_db: Singles
    squares_db2: Singles
    heard: Singles
    """How many access points are heard at the cell. (..., cells, 1)"""

    def take(self, rows: Indices | int) -> "Contrast":
        return Contrast(*(part[rows] for part in self))

    def plus(self, other: "Contrast", sign: int = 1) -> "Contrast":
        return Contrast(*(ours + sign * theirs for ours, theirs in zip(self, other, strict=True)))


class Confusion:
    """Weighs each of some cells against rivals on a spiral: all that are near, and a few for the far ones."""

    def __init__(self, grid: Grid, cells: Indices, rivals: int, shadowing_db: float = 0.0) -> None:
        """`shadowing_db` is detail that the given maps lack, and that a survey will add."""
        radius = np.geomspace(0.3, max(grid.inside.shape), rivals)
        angle = GOLDEN_ANGLE * np.arange(rivals)
        spiral = np.round(radius * [np.sin(angle), np.cos(angle)]).astype(np.int64)
        steps, merged = np.unique(spiral.T, axis=0, return_inverse=True)
        distance = np.hypot(*steps.T)
        area = np.where(distance > 0, np.bincount(merged, 2 * np.pi * radius * np.gradient(radius)), 1.0)

        number = np.full(np.add(grid.inside.shape, 2), -1)
        number[1:-1, 1:-1][grid.inside] = np.arange(len(grid.points))
        at = (np.argwhere(grid.inside)[cells, None] + steps + 1).clip(0, np.subtract(number.shape, 1))
        self._cells, self._rivals = cells, number[at[..., 0], at[..., 1]]
        self._area = (area * (self._rivals >= 0)).astype(np.float32)
        self._distance_m = (grid.cell_m * distance.clip(min=OWN_CELL_DISTANCE)).astype(np.float32)

        # Unknown shadowing blurs the contrast that is predicted, and adds some of its own.
        shadows_db2 = shadowing_db**2 * (1 - shadowing_correlation(grid.cell_m * distance))
        self._noise_db2 = (NOISE_DB**2 + shadows_db2).astype(np.float32)
        self._told_by_shadows = np.log(self._noise_db2 / NOISE_DB**2) / 2

    def contrasts(self, margin_db: Floats) -> Contrast:
        """One for each row of (access points, all cells): the dB above the weakest that can be heard."""
        audible_db = margin_db.clip(min=0).astype(np.float32)
        here_db = audible_db[:, self._cells, None]
        step_db = audible_db.take(self._rivals, axis=1) - here_db
        return Contrast(step_db, step_db**2, (here_db > 0).astype(np.float32))

    def contrast(self, margin_db: Floats) -> Contrast:
        """The sum of `contrasts`, which is never held in memory whole."""
        total = self.contrasts(np.zeros((1, margin_db.shape[1]))).take(0)
        for row in margin_db:
            for so_far, part in zip(total, self.contrasts(row[None]), strict=True):
                so_far += part[0]
        return total

    def error_m(self, contrast: Contrast) -> Singles:
        """(..., cells), of a single scan."""
        # A step that all access points share could as well be a device that reads high or low.
        shared_db2 = contrast.total_db**2 / (contrast.heard + (NOISE_DB / DEVICE_OFFSET_DB) ** 2)
        told_apart = (contrast.squares_db2 - shared_db2).clip(min=0) / (4 * self._noise_db2)
        told_apart += contrast.heard * self._told_by_shadows
        weight = self._area * np.exp(-told_apart.clip(max=50))
        return np.asarray(weight @ self._distance_m / weight.sum(axis=-1) / np.float32(np.sqrt(2)))
