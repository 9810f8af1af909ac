"""DDPG: Lillicrap et al., Continuous control with deep reinforcement learning (2016).

An action is tanh(prior + the actor's output). With a prior of zero that is the plain method; with the
look-ahead's, the actor learns a correction: Silver et al., Residual Policy Learning (2018).
"""

from typing import Any

import numpy as np

from models.keras_loading import keras, tf
from models.signals.experience import Experience, Settings
from models.signals.policy import ACTIONS, FEATURES, WIDTHS, SignalPolicy

CRITIC_WIDTHS = (FEATURES + ACTIONS, 96, 64, 1)
STEPS_A_CALL = 50


class Replay:
    """The latest transitions, in a ring."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self.added = capacity, 0
        self._columns: list[Any] = []

    def __len__(self) -> int:
        return min(self.added, self._capacity)

    def add(self, experience: Experience) -> None:
        self._columns = self._columns or [
            np.zeros((self._capacity, *column.shape[1:]), np.float32) for column in experience
        ]
        rows = (self.added + np.arange(len(experience.reward))) % self._capacity
        for kept, column in zip(self._columns, experience, strict=True):
            kept[rows] = column
        self.added += len(rows)

    def sample(self, random: np.random.Generator, *shape: int) -> Experience:
        rows = random.integers(len(self), size=shape)
        return Experience(*(column[rows] for column in self._columns))


class Ddpg:
    def __init__(self, start: SignalPolicy, settings: Settings, seed: int) -> None:
        keras.utils.set_random_seed(seed)
        self._settings, self._random = settings, np.random.default_rng(seed)
        self._residual = start.residual
        self.replay = Replay(settings.replay_capacity)
        self.steps, self.critic_loss = 0, 0.0
        self._actor, self._target_actor = _network(WIDTHS), _network(WIDTHS)
        self._critic, self._target_critic = _network(CRITIC_WIDTHS), _network(CRITIC_WIDTHS)
        self._actor.set_weights(start.weights)
        self._target_actor.set_weights(start.weights)
        self._target_critic.set_weights(self._critic.get_weights())
        self._actor_adam = keras.optimizers.Adam(settings.actor_rate)
        self._critic_adam = keras.optimizers.Adam(settings.critic_rate)
        self._actor_adam.build(self._actor.trainable_variables)
        self._critic_adam.build(self._critic.trainable_variables)
        self._learn = tf.function(self._learn_from_each, jit_compile=True, autograph=False)

    @property
    def policy(self) -> SignalPolicy:
        """The target actor, which as an average over many steps is the steadier one."""
        return SignalPolicy(tuple(self._target_actor.get_weights()), self._residual)

    @property
    def hungry(self) -> bool:
        """Whether there is experience enough for more steps."""
        enough = self.replay.added >= self._settings.batch
        return enough and self.steps * self._settings.batch < self.replay.added * self._settings.reuse

    def learn(self) -> None:
        """Takes STEPS_A_CALL steps."""
        batches = self.replay.sample(self._random, STEPS_A_CALL, self._settings.batch)
        # A policy is stored without its critic, and a new critic would mislead it.
        trust = np.float32(self.steps >= self._settings.critic_first_steps)
        self.steps += STEPS_A_CALL
        self.critic_loss = float(self._learn(batches, trust))

    def _learn_from_each(self, batches: Experience, trust: Any) -> Any:
        def step(index: Any, total: Any) -> tuple[Any, Any]:
            return index + 1, total + self._step(Experience(*(column[index] for column in batches)), trust)

        return tf.while_loop(lambda index, _: index < STEPS_A_CALL, step, (0, 0.0))[1] / STEPS_A_CALL

    def _step(self, batch: Experience, trust: Any) -> Any:
        next_action = tf.tanh(batch.next_prior + self._target_actor(batch.next_features))
        target = batch.reward + batch.discount * _value(self._target_critic, batch.next_features, next_action)
        with tf.GradientTape() as tape:
            critic_loss = tf.reduce_mean((_value(self._critic, batch.features, batch.action) - target) ** 2)
        self._critic_adam.apply(tape.gradient(critic_loss, self._critic.trainable_variables))

        with tf.GradientTape() as tape:
            output = self._actor(batch.features)
            value = _value(self._critic, batch.features, tf.tanh(batch.prior + output))
            actor_loss = trust * tf.reduce_mean(
                self._settings.restraint * tf.reduce_sum(output**2, -1) - value
            )
        self._actor_adam.apply(tape.gradient(actor_loss, self._actor.trainable_variables))

        for network, follower in ((self._actor, self._target_actor), (self._critic, self._target_critic)):
            for weight, following in zip(network.weights, follower.weights, strict=True):
                following.assign_add(self._settings.target_rate * (weight - following))
        return critic_loss


def _value(critic: Any, features: Any, action: Any) -> Any:
    return critic(tf.concat([features, action], -1))[:, 0]


def _network(widths: tuple[int, ...]) -> Any:
    hidden = [keras.layers.Dense(width, "relu") for width in widths[1:-1]]
    return keras.Sequential([keras.Input(widths[:1]), *hidden, keras.layers.Dense(widths[-1])])
