"""Every published model by name: how it is fitted, how it is loaded, and what a grid search may try."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

from models.published.arrays import Arrays
from models.published.bayes import NaiveBayes
from models.published.classifier import PlaceClassifier, Scorer
from models.published.forest import Forest
from models.published.neighbours import EUCLIDEAN, MANHATTAN, Neighbours, Power
from models.published.predictor import Predictor

Settings = Mapping[str, float]
Grid = Mapping[str, tuple[float, ...]]


class Method(NamedTuple):
    fit: Callable[..., Predictor]
    """Takes `Examples`, a `FitLog` and one value for each name of the grid."""
    from_arrays: Callable[[Arrays, int, int], Predictor]
    """Takes the numbers of transmitters and levels too."""
    grid: Grid
    """The usual value of each setting comes first."""
    most_folds: int = 5
    """Each fold that is held out costs another fit."""

    @property
    def candidates(self) -> list[Settings]:
        """The usual settings come first."""
        return [dict(zip(self.grid, values, strict=True)) for values in product(*self.grid.values())]


def _neighbours(power: Power, weighted: bool) -> Method:
    return Method(
        partial(Neighbours.fit, power=power, weighted=weighted),
        partial(Neighbours.from_arrays, power=power, weighted=weighted),
        {"k": (5, 1, 3, 9, 15)},
    )


def _classifier(
    fit: Callable[..., Scorer], load: Callable[[Arrays, int, int], Scorer], grid: Grid, most_folds: int = 5
) -> Method:
    return Method(
        partial(PlaceClassifier.fit, fit), partial(PlaceClassifier.from_arrays, load), grid, most_folds
    )


METHODS: dict[str, Method] = {
    "knn-euclidean": _neighbours(EUCLIDEAN, weighted=False),
    "knn-manhattan": _neighbours(MANHATTAN, weighted=False),
    "mknn": _neighbours(MANHATTAN, weighted=True),
    "bayes": _classifier(NaiveBayes.fit, NaiveBayes.from_arrays, {"smoothing": (0.01, 1e-9, 0.001, 0.1, 1)}),
    "tree": _classifier(Forest.fit_tree, Forest.from_arrays, {"leaf_scans": (1, 3, 8)}),
    "forest": _classifier(Forest.fit, Forest.from_arrays, {"leaf_scans": (1, 3), "split_share": (0, 0.2)}),
}
