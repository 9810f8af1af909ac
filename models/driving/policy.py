"""The learned policy: a small network that scores each manoeuvre from what the look-ahead foresees."""

import io
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numba import njit

from models.arrays import layer_weights, stored_arrays
from models.driving.clearance import Floats, Singles
from models.driving.lookahead import FEATURES, HOLONOMIC

VERSION = 1
"""It names the features and the layers, so it changes whenever they do."""
WIDTHS = (FEATURES, 64, 32, 2)
"""The two outputs are for the wheeled body and the holonomic one, which share all the rest."""
SHAPES = tuple(shape for inputs, outputs in pairwise(WIDTHS) for shape in ((inputs, outputs), (outputs,)))
SHIPPED = Path(__file__).with_name("shipped_policy.npz")

Weights = tuple[Singles, ...]


@dataclass(frozen=True, eq=False)
class Policy:
    weights: Weights
    """Each layer's matrix, then its bias."""

    @classmethod
    def untrained(cls, seed: int) -> Self:
        """It likes all manoeuvres about equally."""
        random = np.random.default_rng(seed)
        weights = [random.normal(0, (len(shape) - 1) * np.sqrt(2 / shape[0]), shape) for shape in SHAPES]
        weights[-2] *= 0.05
        return cls(tuple(array.astype(np.float32) for array in weights))

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        arrays = {f"weights_{index}": array for index, array in enumerate(self.weights)}
        np.savez(file, allow_pickle=False, version=np.array([VERSION]), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """Raises `ValueError` unless the bytes are a policy that this release can drive with."""
        with stored_arrays(stored, "a driving policy", VERSION) as arrays:
            return cls(layer_weights(arrays, SHAPES))


@cache
def shipped_policy() -> Policy:
    return Policy.from_bytes(SHIPPED.read_bytes())


@njit(nogil=True, cache=True)
def policy_scores(weights: Weights, features: Singles) -> Floats:
    """Each manoeuvre's logit."""
    hidden = _rectified(_rectified(features, weights[0], weights[1]), weights[2], weights[3])
    scores = np.zeros(len(features))
    for row in range(len(features)):
        for column in range(hidden.shape[1]):
            scores[row] += hidden[row, column] * weights[4][column, int(features[row, HOLONOMIC])]
    return scores


@njit(nogil=True, cache=True)
def _rectified(inputs: Singles, matrix: Singles, bias: Singles) -> Singles:
    outputs: Singles = np.dot(inputs, matrix)
    for row in range(len(outputs)):
        for column in range(len(bias)):
            outputs[row, column] = max(outputs[row, column] + bias[column], np.float32(0))
    return outputs
