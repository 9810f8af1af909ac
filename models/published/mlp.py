"""The multilayer perceptron: one hidden layer, a label for each place, trained by scikit-learn's Adam."""

from typing import Any

import numpy as np

from models.locating.readings import Indices
from models.published.network import Layer, Network, Singles
from models.published.predictor import SEED, FitLog
from models.published.schedule import BATCH_SCANS, Schedule, plain_gain
from models.published.strengths import Strengths


def fit_mlp(strengths: Strengths, label: Indices, log: FitLog, *, units: int, rate: float) -> Network:
    from sklearn.neural_network import MLPClassifier

    gain = plain_gain(strengths.shape[1])
    training, validation, epochs = Schedule.for_places(label)
    inputs, labels = strengths * gain, np.unique(label)
    random = np.random.RandomState(SEED)  # a bare seed would shuffle every epoch alike
    perceptron = MLPClassifier((units,), learning_rate_init=rate, batch_size=BATCH_SCANS, random_state=random)
    for epoch in range(epochs):
        log.progress(epoch / epochs)
        perceptron.partial_fit(inputs[training], label[training], classes=labels)
        chance = perceptron.predict_proba(inputs[validation])[np.arange(len(validation)), label[validation]]
        log.losses.append((float(perceptron.loss_), float(-np.log(chance.clip(min=1e-30)).mean())))
    return network_of(perceptron, gain)


def network_of(perceptron: Any, gain: Singles) -> Network:
    *hidden, last = map(Layer, perceptron.coefs_, perceptron.intercepts_)
    if len(perceptron.classes_) == 2:  # only the second is scored, against zero
        last = Layer(np.pad(last.kernel, [(0, 0), (1, 0)]), np.pad(last.bias, (1, 0)))
    return Network(gain, (*hidden, last))
