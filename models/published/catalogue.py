"""Every published model by name: how it is fitted, how it is loaded, and what a grid search may try."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import NamedTuple

from models.arrays import Arrays
from models.published.bayes import NaiveBayes
from models.published.boosting import Boosting
from models.published.classifier import PlaceClassifier, Scorer
from models.published.cnn import fit_cnn, fit_image_cnn
from models.published.dense import DenseRegressor
from models.published.forest import Forest
from models.published.mlp import fit_mlp
from models.published.neighbours import EUCLIDEAN, MANHATTAN, Neighbours, Power
from models.published.network import Network
from models.published.predictor import Predictor
from models.published.svm import SupportVectors

Settings = Mapping[str, float]
Grid = Mapping[str, tuple[float, ...]]

SLOW_FOLDS = 2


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


def _cnn(fit: Callable[..., Network], rates: tuple[float, ...]) -> Method:
    return _classifier(fit, Network.from_arrays, {"rate": rates}, SLOW_FOLDS)


METHODS: dict[str, Method] = {
    "knn-euclidean": _neighbours(EUCLIDEAN, weighted=False),
    "knn-manhattan": _neighbours(MANHATTAN, weighted=False),
    "mknn": _neighbours(MANHATTAN, weighted=True),
    "bayes": _classifier(NaiveBayes.fit, NaiveBayes.from_arrays, {"smoothing": (0.01, 1e-9, 0.001, 0.1, 1)}),
    "tree": _classifier(Forest.fit_tree, Forest.from_arrays, {"leaf_scans": (1, 3, 8)}),
    "forest": _classifier(Forest.fit, Forest.from_arrays, {"leaf_scans": (1, 3), "split_share": (0, 0.2)}),
    "svm": _classifier(
        SupportVectors.fit, SupportVectors.from_arrays, {"penalty": (10, 1, 100), "sharpness": (1, 0.25)}
    ),
    "boosting": Method(
        Boosting.fit, Boosting.from_arrays, {"leaves": (32, 8), "rate": (0.1, 0.2)}, SLOW_FOLDS
    ),
    "mlp": _classifier(
        fit_mlp, Network.from_arrays, {"units": (100, 300), "rate": (0.01, 0.003)}, SLOW_FOLDS
    ),
    "dense": Method(
        DenseRegressor.fit,
        DenseRegressor.from_arrays,
        {"units": (128, 256), "rate": (0.003, 0.01)},
        SLOW_FOLDS,
    ),
    "cnn-adam": _cnn(partial(fit_cnn, optimiser="adam"), (0.003, 0.001, 0.01)),
    "cnn-sgd": _cnn(partial(fit_cnn, optimiser="sgd"), (0.03, 0.01, 0.1)),
    "cnn-rmsprop": _cnn(partial(fit_cnn, optimiser="rmsprop"), (0.003, 0.001, 0.01)),
    "image-cnn": _cnn(fit_image_cnn, (0.003, 0.001, 0.01)),
}
