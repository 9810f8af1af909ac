"""Building and training the networks in TensorFlow. Only a fit imports this, and only weights leave it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.keras_loading import keras, tf
from models.published.network import STRIDE, Layer, Singles
from models.published.predictor import SEED, FitLog
from models.published.schedule import BATCH_SCANS, Schedule

FILTERS = (16, 16)
HEAD_UNITS = 128
MOMENTUM = 0.9
"""Of SGD, and of batch normalisation's averages, which must settle within a short training."""

OPTIMISERS = {
    "adam": keras.optimizers.Adam,
    "sgd": partial(keras.optimizers.SGD, momentum=MOMENTUM),
    "rmsprop": keras.optimizers.RMSprop,
}

Loss = Callable[[Any, Any], Any]


def dense_stack(units: int, outputs: int) -> list[Any]:
    hidden = [layer for _ in range(3) for layer in _normalised_dense(units)]
    return [keras.layers.Flatten(), *hidden, keras.layers.Dense(outputs)]


def convolution_stack(window: tuple[int, int], outputs: int) -> list[Any]:
    stack = []
    for filters in FILTERS:
        stack.append(keras.layers.ZeroPadding2D((window[0] // 2, window[1] // 2)))
        stack.append(keras.layers.Conv2D(filters, window, STRIDE, activation="relu"))
    return [*stack, keras.layers.Flatten(), *_normalised_dense(HEAD_UNITS), keras.layers.Dense(outputs)]


def _normalised_dense(units: int) -> list[Any]:
    return [
        keras.layers.Dense(units),
        keras.layers.BatchNormalization(momentum=MOMENTUM),
        keras.layers.ReLU(),
    ]


def label_loss(label: Any, scores: Any) -> Any:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(tf.cast(label, tf.int32), scores))


def position_and_level_loss(targets: Any, outputs: Any) -> Any:
    """Both hold x and y first. Then targets hold the level, and outputs a score for each."""
    return tf.reduce_mean(tf.abs(targets[:, :2] - outputs[:, :2])) + label_loss(targets[:, 2], outputs[:, 2:])


def train(
    stack: Callable[[], list[Any]],
    images: Singles,
    targets: NDArray[Any],
    schedule: Schedule,
    log: FitLog,
    *,
    loss: Loss,
    optimiser: str,
    rate: float,
) -> tuple[Layer, ...]:
    """The learning rate falls from `rate` to zero along a cosine."""
    keras.utils.set_random_seed(SEED)
    model = keras.Sequential([keras.Input(images.shape[1:]), *stack()])
    batches = len(schedule.training) // BATCH_SCANS
    descent = OPTIMISERS[optimiser](keras.optimizers.schedules.CosineDecay(rate, batches * schedule.epochs))
    descent.build(model.trainable_variables)

    # Keras's own `fit` takes longer to start an epoch than a small survey takes to run one.
    def learn(batch: Any, wanted: Any) -> Any:
        with tf.GradientTape() as tape:
            error = loss(wanted, model(batch, training=True))
        descent.apply(tape.gradient(error, model.trainable_variables))
        return error

    step = tf.function(learn, autograph=False).get_concrete_function(
        tf.TensorSpec((BATCH_SCANS, *images.shape[1:]), images.dtype),
        tf.TensorSpec((BATCH_SCANS, *targets.shape[1:]), targets.dtype),
    )
    random = np.random.default_rng(SEED)
    for epoch in range(schedule.epochs):
        log.progress(epoch / schedule.epochs)
        order = random.permutation(schedule.training)[: batches * BATCH_SCANS].reshape(batches, -1)
        training_loss = np.mean([step(images[rows], targets[rows]) for rows in order])
        validation_loss = loss(targets[schedule.validation], model(images[schedule.validation]))
        log.losses.append((float(training_loss), float(validation_loss)))
    return layers_of(model)


def layers_of(model: Any) -> tuple[Layer, ...]:
    """The weights, with each batch normalisation folded into the layer before it."""
    layers: list[Layer] = []
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            gamma, beta, mean, variance = layer.get_weights()
            gain = gamma / np.sqrt(variance + layer.epsilon)
            kernel, bias = layers.pop()
            layers.append(Layer(kernel * gain, (bias - mean) * gain + beta))
        elif layer.weights:
            layers.append(Layer(*layer.get_weights()))
    return tuple(layers)
