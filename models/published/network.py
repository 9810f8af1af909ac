"""A trained network evaluated from its weights: convolutions, then dense layers, with ReLU between."""

import math
from dataclasses import dataclass
from itertools import count, takewhile
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from models.arrays import Arrays, floats, require
from models.published.strengths import Strengths

Singles = NDArray[np.float32]

STRIDE = 2


class Layer(NamedTuple):
    kernel: Singles
    """(inputs, outputs), or (height, width, inputs, outputs) for a convolution."""
    bias: Singles
    """(outputs,)"""

    def __call__(self, values: Singles) -> Singles:
        if self.kernel.ndim == 2:
            return values.reshape(len(values), -1) @ self.kernel + self.bias
        height, width = self.kernel.shape[:2]
        padded = np.pad(values, [(0, 0), (height // 2,) * 2, (width // 2,) * 2, (0, 0)])
        windows = sliding_window_view(padded, (height, width), axis=(1, 2))[:, ::STRIDE, ::STRIDE]
        return np.tensordot(windows, self.kernel, axes=((4, 5, 3), (0, 1, 2))) + self.bias


@dataclass(frozen=True, eq=False)
class Network:
    gain: Singles
    """(height, width): see `as_images`."""
    layers: tuple[Layer, ...]

    def scores(self, strengths: Strengths) -> Singles:
        """(scans, outputs), before any softmax."""
        values = as_images(strengths, self.gain)
        for layer in self.layers[:-1]:
            values = np.maximum(layer(values), 0)
        return self.layers[-1](values)

    def to_arrays(self) -> Arrays:
        arrays = {"gain": self.gain}
        for number, layer in enumerate(self.layers):
            arrays |= {f"kernel{number}": layer.kernel, f"bias{number}": layer.bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, outputs: int) -> Self:
        layers = []
        for number in takewhile(lambda number: f"kernel{number}" in arrays, count()):
            sides = (None,) * (4 if arrays[f"kernel{number}"].ndim == 4 else 2)
            kernel = floats(arrays, f"kernel{number}", *sides)
            layers.append(Layer(kernel, floats(arrays, f"bias{number}", kernel.shape[-1])))
        network = cls(floats(arrays, "gain", None, None), tuple(layers))
        require(len(layers) > 0 and network.gain.size >= transmitters, "layers, and room for a scan")
        # NumPy raises ValueError itself where one layer does not fit the next.
        trial = network.scores(np.ones((1, transmitters), np.float32))
        require(trial.shape == (1, outputs), f"{outputs} outputs")
        return network


def as_images(strengths: Strengths, gain: Singles) -> Singles:
    """(scans, height, width, 1): each scan laid out row by row, times the gain of each pixel."""
    pixels = np.zeros((len(strengths), math.prod(gain.shape)), np.float32)
    pixels[:, : strengths.shape[1]] = strengths
    return (pixels.reshape(-1, *gain.shape) * gain)[..., None]
