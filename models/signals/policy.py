"""DDPG's actor: one small network for every junction, evaluated from its weights."""

import io
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from models.arrays import indices, layer_weights, require, stored_arrays

Singles = NDArray[np.float32]

VERSION = 1
"""It names the features and the layers, so it changes whenever they do."""
FEATURES = 24
TIMING, SPEED = range(ACTIONS := 2)
WIDTHS = (FEATURES, 64, 32, ACTIONS)
SHAPES = tuple(shape for inputs, outputs in pairwise(WIDTHS) for shape in ((inputs, outputs), (outputs,)))
SHIPPED = Path(__file__).with_name("shipped_policy.npz")


@dataclass(frozen=True, eq=False)
class SignalPolicy:
    weights: tuple[Singles, ...]
    """Each layer's matrix, then its bias."""
    residual: bool
    """It corrects the look-ahead. Or else it is the published kind, which picks green times by itself."""

    @classmethod
    def untrained(cls, seed: int, residual: bool) -> Self:
        """Its output is zero, so it corrects nothing."""
        random = np.random.default_rng(seed)
        weights = [random.normal(0, (len(shape) - 1) * np.sqrt(1 / shape[0]), shape) for shape in SHAPES]
        weights[-2] *= 0
        return cls(tuple(array.astype(np.float32) for array in weights), residual)

    def output(self, features: Singles) -> Singles:
        """An action is the tanh of this plus its prior."""
        first, first_bias, second, second_bias, last, last_bias = self.weights
        hidden = np.maximum(np.maximum(features @ first + first_bias, 0) @ second + second_bias, 0)
        output: Singles = hidden @ last + last_bias
        return output

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        arrays = {f"weights_{index}": array for index, array in enumerate(self.weights)}
        np.savez(file, allow_pickle=False, version=[VERSION], residual=[int(self.residual)], **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """Raises `ValueError` unless the bytes are a policy that this release can use."""
        with stored_arrays(stored, "a signal policy", VERSION) as arrays:
            require("residual" in arrays, "one made by `floortwin traffic train`")
            return cls(layer_weights(arrays, SHAPES), bool(indices(arrays, "residual", 1, below=2)[0]))


@cache
def shipped_policy() -> SignalPolicy:
    return SignalPolicy.from_bytes(SHIPPED.read_bytes())
