"""A transmitter's signal over a floor, spread out from the surveyed places."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from twin.levels import LevelName
from twin.plan.model import Plan
from twin.radio.model import RadioModel

CELLS_ACROSS = 240
NEIGHBOURS = 8
UNHEARD_DBM = -100.0


@dataclass(frozen=True)
class RadioMap:
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    dbm: NDArray[np.float32]
    """(y, x), with NaN far from any place where the transmitter was heard."""


def places_on(model: RadioModel, floor: LevelName) -> NDArray[np.bool_]:
    return np.array([level.floor == floor for level in model.levels])[model.places.level]


def radio_map(model: RadioModel, transmitter: str, floor: LevelName, plan: Plan | None) -> RadioMap | None:
    """None where the transmitter was never heard on this floor."""
    here = places_on(model, floor)
    places, dbm = model.places.xy[here], model.radio_map(transmitter)[here]
    heard = np.isfinite(dbm)
    if not heard.any():
        return None
    tree = KDTree(places)
    gaps_m = tree.query(places, k=[min(3, len(places))])[0]
    spacing_m = max(float(np.median(gaps_m)), 0.5)
    reach_m = 2 * spacing_m
    least, greatest = places[heard].min(axis=0) - reach_m, places[heard].max(axis=0) + reach_m
    x, y = (np.arange(least[axis], greatest[axis], max(greatest - least) / CELLS_ACROSS) for axis in (0, 1))
    cells = np.stack(np.meshgrid(x, y), axis=-1)

    distance_m, nearest = tree.query(cells, k=range(1, min(NEIGHBOURS, len(places)) + 1))
    weight = np.exp(-2 * (distance_m**2 - distance_m[..., :1] ** 2) / spacing_m**2)
    smooth_dbm = np.average(np.where(heard, dbm, UNHEARD_DBM)[nearest], axis=-1, weights=weight)
    shown = np.any(heard[nearest] & (distance_m <= reach_m), axis=-1)
    if plan is not None:
        shown &= shapely.contains_xy(plan.footprint, cells[..., 0], cells[..., 1])
    return RadioMap(x, y, np.where(shown, smooth_dbm, np.nan).astype(np.float32))
