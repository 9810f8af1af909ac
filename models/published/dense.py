"""Three dense layers with batch normalisation (Ioffe and Szegedy, 2015), trained on mean absolute error.

As published it gives x and y on one floor. Further outputs score the levels, trained on cross-entropy.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Arrays, floats, indices, require
from models.locating.readings import Floats, Indices
from models.published.classifier import place_labels
from models.published.network import Network, as_images
from models.published.predictor import Examples, FitLog, Guesses
from models.published.schedule import Schedule, plain_gain
from models.published.strengths import Strengths


@dataclass(frozen=True, eq=False)
class DenseRegressor:
    network: Network
    """Its outputs are x, y, and then a score for each of `levels`."""
    centre: Floats
    scale_m: float
    levels: Indices

    @classmethod
    def fit(cls, examples: Examples, log: FitLog, *, units: int, rate: float) -> Self:
        from models.published import keras_networks

        strengths, xy, level = examples
        levels, label = np.unique(level, return_inverse=True)
        centre, scale_m = xy.mean(axis=0), float(xy.std(axis=0).max())
        targets = np.column_stack([(xy - centre) / (scale_m or 1.0), label])
        gain = plain_gain(strengths.shape[1])
        layers = keras_networks.train(
            lambda: keras_networks.dense_stack(units, outputs=2 + len(levels)),
            as_images(strengths, gain),
            targets.astype(np.float32),
            Schedule.for_places(place_labels(xy, level)),
            log,
            loss=keras_networks.position_and_level_loss,
            optimiser="adam",
            rate=rate,
        )
        return cls(Network(gain, layers), centre, scale_m, levels)

    def predict(self, strengths: Strengths) -> Guesses:
        outputs = self.network.scores(strengths)
        xy = self.centre + self.scale_m * outputs[:, :2]
        return Guesses(xy, self.levels[outputs[:, 2:].argmax(axis=1)])

    def to_arrays(self) -> Arrays:
        own = {"centre": self.centre, "scale_m": np.array(self.scale_m), "levels": self.levels}
        return {**self.network.to_arrays(), **own}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, levels: int) -> Self:
        scored = indices(arrays, "levels", None, below=levels)
        require(len(scored) > 0, "a level")
        network = Network.from_arrays(arrays, transmitters, 2 + len(scored))
        return cls(network, floats(arrays, "centre", 2), float(floats(arrays, "scale_m")), scored)
