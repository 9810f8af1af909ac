"""What a model's survey says about one floor, spread out from its places."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from models.locating.readings import Floats
from twin.radio.model import RadioModel

NEIGHBOURS = 8
LEAST_SPACING_M = 0.5
UNHEARD_DBM = -100.0


def mean_dbm(model: RadioModel) -> NDArray[np.float32]:
    """(places, radios), with NaN where the survey never heard the radio."""
    return np.array([model.radio_map(name) for name in model.radios], np.float32).T


class SurveyedPlaces:
    def __init__(self, xy: Floats) -> None:
        self.xy = xy
        self._tree = KDTree(xy)
        gaps_m = self._tree.query(xy, k=[min(3, len(xy))])[0]
        self.spacing_m = max(float(np.median(gaps_m)), LEAST_SPACING_M)
        self.reach_m = 2 * self.spacing_m
        """A place says nothing about points farther away than this."""

    def surroundings(self, reach_m: float) -> BaseGeometry:
        # One place a cell is as good, and keeps the union quick on a survey taken on the move.
        kept = np.unique(np.round(2 * self.xy / reach_m), axis=0, return_index=True)[1]
        return shapely.union_all(shapely.buffer(shapely.points(self.xy[kept]), reach_m, quad_segs=4))

    def gap_m(self, points: Floats) -> Floats:
        """The distance to the nearest place."""
        return np.asarray(self._tree.query(points)[0])

    def blend(self, points: Floats) -> csr_array:
        """(points, places): Gaussian weights that sum to one, to interpolate any value of the places."""
        distance_m, nearest = self._tree.query(points, k=range(1, min(NEIGHBOURS, len(self.xy)) + 1))
        weight = np.exp(-2 * (distance_m**2 - distance_m[:, :1] ** 2) / self.spacing_m**2)
        weight /= weight.sum(axis=1, keepdims=True)
        starts = nearest.shape[1] * np.arange(len(points) + 1)
        return csr_array((weight.ravel(), nearest.ravel(), starts), (len(points), len(self.xy)))
