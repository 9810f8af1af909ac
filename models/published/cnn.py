"""Convolutional networks (LeCun et al., 1998) that give a label for each place.

The 1-D network slides along a scan. The image network first folds the scan into a square, and takes its
Hadamard (pixel by pixel) product with a square that says how well each transmitter tells places apart.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from models.locating.readings import Indices
from models.published.network import Network, Singles, as_images
from models.published.predictor import FitLog
from models.published.schedule import Schedule, plain_gain
from models.published.strengths import FULL_SCALE_DB, Strengths

LINE_WINDOW = (1, 5)
IMAGE_WINDOW = (3, 3)


def fit_cnn(strengths: Strengths, label: Indices, log: FitLog, *, optimiser: str, rate: float) -> Network:
    return _fit(strengths, label, log, plain_gain(strengths.shape[1]), LINE_WINDOW, optimiser, rate)


def fit_image_cnn(strengths: Strengths, label: Indices, log: FitLog, *, rate: float) -> Network:
    return _fit(strengths, label, log, hadamard_gain(strengths, label), IMAGE_WINDOW, "adam", rate)


def hadamard_gain(strengths: Strengths, label: Indices) -> Singles:
    """The smallest square with a pixel for each transmitter, holding its correlation ratio with the place."""
    scans = np.bincount(label)
    place_means = csr_array((1 / scans[label], (label, np.arange(len(label))))) @ strengths
    between = np.average((place_means - strengths.mean(axis=0)) ** 2, axis=0, weights=scans)
    ratio = np.sqrt(between / strengths.var(axis=0).clip(min=1e-6)).clip(max=1)
    side = math.ceil(math.sqrt(len(ratio)))
    square = np.pad(ratio, (0, side**2 - len(ratio))).reshape(side, side)
    return np.asarray(square / FULL_SCALE_DB, np.float32)


def _fit(
    strengths: Strengths,
    label: Indices,
    log: FitLog,
    gain: Singles,
    window: tuple[int, int],
    optimiser: str,
    rate: float,
) -> Network:
    from models.published import keras_networks

    layers = keras_networks.train(
        lambda: keras_networks.convolution_stack(window, outputs=int(label.max()) + 1),
        as_images(strengths, gain),
        label,
        Schedule.for_places(label),
        log,
        loss=keras_networks.label_loss,
        optimiser=optimiser,
        rate=rate,
    )
    return Network(gain, layers)
