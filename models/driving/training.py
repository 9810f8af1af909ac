"""Training the policy by PPO: Schulman et al., Proximal Policy Optimization Algorithms (2017).

`python -m models.driving.training` remakes the shipped weights from nothing, on generated scenes alone.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from scipy.signal import lfilter

from models.driving.clearance import Singles
from models.driving.lookahead import FEATURES, HOLONOMIC
from models.driving.policy import SHIPPED, Policy
from models.driving.practice import ARRIVED, MOST_STEPS, TIMED_OUT, Experience, practise
from models.driving.scenes import practice
from models.driving.sites import Site, generated_site
from models.keras_loading import keras, tf

CRITIC_WIDTHS = (3 * FEATURES, 64, 32, 1)
VALUE_UNITS_S = (15.0, 4.0)
"""For the wheeled body and the holonomic one. Each has a critic, as their rewards differ in scale."""
MOST_LAYOUTS = 200
REPORT_EVERY_S = 2.0


@dataclass(frozen=True)
class TrainingSettings:
    minutes: float = 14.5
    """Training ends with the first round after this time."""
    seed: int = 0
    round_steps: int = 4096
    """Steps gathered between updates."""
    batch_steps: int = 512
    epochs: int = 2
    """Passes over each round."""
    learning_rate: float = 1.5e-3
    """It falls to nothing by the end."""
    refining_share: float = 0.15
    """Of that rate, for a policy that is already trained."""
    critic_rounds: int = 8
    """A policy is stored without its critic, so refining first spends these rounds on a new one."""
    discount: float = 0.97
    """For each step."""
    trace: float = 0.7
    """The lambda of generalised advantage estimation."""
    clip: float = 0.2
    entropy_bonus: float = 0.01
    """It falls with the learning rate."""


@dataclass(frozen=True)
class Progress:
    seconds: float
    steps: int
    mean_reward: float
    """Of a trip since the last report: the seconds lost against a free run, with penalties, negated."""
    arrived_share: float
    """Of those trips, on which the robot was exploring."""
    policy: Policy


def train(
    settings: TrainingSettings,
    start: Policy | None = None,
    site: Site | None = None,
    clock: Callable[[], float] = time.monotonic,
) -> Iterator[Progress]:
    """With a site, most trips are on its routes. The rest are in the open, to keep crowds familiar."""
    began_s, random = clock(), np.random.default_rng(settings.seed)
    policy = start or Policy.untrained(settings.seed)
    learner = _Learner(policy, settings, random)
    experience = Experience.room_for(settings.round_steps + MOST_STEPS)
    sites = [site.for_training()] if site else []
    steps, reported_s, whole_s, returns, arrivals = 0, 0.0, 1e-9, [], []

    for round_number in count():
        if not site and len(sites) < MOST_LAYOUTS:
            sites.append(generated_site(random))
        firsts, endings = [0], []
        while firsts[-1] < settings.round_steps:
            scene = practice(sites, 0.65 if site else 0.2, random)
            after, ending = practise(scene, policy.weights, experience, firsts[-1], random)
            returns.append(experience.rewards[firsts[-1] : after].sum())
            arrivals.append(ending == ARRIVED)
            firsts.append(after)
            endings.append(ending)
        steps += firsts[-1]

        summaries, values = (
            part.numpy() for part in learner.appraise(experience.features, experience.logits)
        )
        advantages = _advantages(experience.rewards, values, firsts, endings, settings)
        targets = advantages + values[: firsts[-1]]
        for body in np.unique(bodies := experience.features[: firsts[-1], 0, HOLONOMIC]):
            # The two bodies' rewards differ in scale, and neither may drown the other.
            own = advantages[bodies == body]
            advantages[bodies == body] = (own - own.mean()) / (own.std() + 0.1)
        # Starting up can take long, so the rate falls over the time that the first round leaves.
        left_s = max(60 * settings.minutes - (clock() - began_s), 0.0)
        whole_s = max(whole_s, left_s)
        share = left_s / whole_s
        policy_share = share
        if start:
            policy_share *= settings.refining_share * (round_number >= settings.critic_rounds)
        for _ in range(settings.epochs):
            order = random.permutation(firsts[-1])[: settings.round_steps]
            for batch in order.reshape(-1, settings.batch_steps):
                columns = (*experience[:3], summaries, advantages, targets)
                learner.update(
                    *(column[batch] for column in columns), np.array([policy_share, share], np.float32)
                )
        policy = learner.policy()

        seconds = clock() - began_s
        is_last = seconds >= 60 * settings.minutes
        if is_last or seconds - reported_s >= REPORT_EVERY_S:
            yield Progress(seconds, steps, float(np.mean(returns)), float(np.mean(arrivals)), policy)
            reported_s, returns, arrivals = seconds, [], []
        if is_last:
            return


def _advantages(
    rewards: Singles, values: Singles, firsts: list[int], endings: list[int], settings: TrainingSettings
) -> Singles:
    """Generalised advantage estimation. A trip that was cut short is worth what its last step was."""
    advantages = np.empty(firsts[-1], np.float32)
    for (first, after), ending in zip(pairwise(firsts), endings, strict=True):
        following = np.append(values[first + 1 : after], values[after - 1] * (ending == TIMED_OUT))
        surprises = rewards[first:after] + settings.discount * following - values[first:after]
        advantages[first:after] = lfilter([1], [1, -settings.discount * settings.trace], surprises[::-1])[
            ::-1
        ]
    return advantages


class _Learner:
    """The policy and its critic in TensorFlow."""

    def __init__(self, policy: Policy, settings: TrainingSettings, random: np.random.Generator) -> None:
        self._settings = settings
        self._actor = [tf.Variable(array) for array in policy.weights]
        self._critics = [
            tf.Variable(array, dtype=tf.float32)
            for _ in VALUE_UNITS_S
            for inputs, outputs in pairwise(CRITIC_WIDTHS)
            for array in (random.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs))
        ]
        self._optimisers = [keras.optimizers.Adam(global_clipnorm=1.0) for _ in range(2)]
        for optimiser, variables in zip(self._optimisers, (self._actor, self._critics), strict=True):
            optimiser.build(variables)
        self.appraise = tf.function(self._appraise, jit_compile=True)
        self.update = tf.function(self._update, jit_compile=True)

    def policy(self) -> Policy:
        return Policy(tuple(variable.numpy() for variable in self._actor))

    def _appraise(self, features: Any, logits: Any) -> tuple[Any, Any]:
        """The critic sees the first manoeuvre, the policy's average one, and the plain average."""
        likely = tf.reduce_sum(features * tf.nn.softmax(logits)[..., None], axis=1)
        summaries = tf.concat([features[:, 0], likely, tf.reduce_mean(features, axis=1)], axis=1)
        return summaries, self._values(summaries)

    def _values(self, summaries: Any) -> Any:
        half = len(self._critics) // 2
        both = [_network(critic, summaries) for critic in (self._critics[:half], self._critics[half:])]
        return _for_body(summaries, tf.concat(both, axis=1) * VALUE_UNITS_S)

    def _update(
        self,
        features: Any,
        old_logits: Any,
        drawn: Any,
        summaries: Any,
        advantages: Any,
        targets: Any,
        shares: Any,
    ) -> None:
        settings = self._settings
        with tf.GradientTape() as tape:
            rows = tf.reshape(features, (-1, FEATURES))
            logits = tf.reshape(_for_body(rows, _network(self._actor, rows)), old_logits.shape)
            log_chances = tf.nn.log_softmax(logits)
            ratios = tf.exp(tf.gather(log_chances - tf.nn.log_softmax(old_logits), drawn, batch_dims=1))
            clipped = tf.clip_by_value(ratios, 1 - settings.clip, 1 + settings.clip)
            gain = tf.reduce_mean(tf.minimum(ratios * advantages, clipped * advantages))
            entropy = -tf.reduce_mean(tf.reduce_sum(tf.exp(log_chances) * log_chances, axis=1))
            units_s = _for_body(summaries, tf.constant([VALUE_UNITS_S]))
            misfit = tf.reduce_mean(tf.square((self._values(summaries) - targets) / units_s))
            loss = misfit - gain - settings.entropy_bonus * shares[0] * entropy
        networks = [self._actor, self._critics]
        for index, gradients in enumerate(tape.gradient(loss, networks)):
            self._optimisers[index].learning_rate.assign(settings.learning_rate * shares[index])
            self._optimisers[index].apply(gradients, networks[index])


def _network(variables: list[Any], inputs: Any) -> Any:
    hidden = inputs
    for matrix, bias in zip(variables[:-2:2], variables[1:-2:2], strict=True):
        hidden = tf.nn.relu(hidden @ matrix + bias)
    return hidden @ variables[-2] + variables[-1]


def _for_body(inputs: Any, outputs: Any) -> Any:
    return tf.where(inputs[:, HOLONOMIC] > 0, outputs[:, 1], outputs[:, 0])


def main(
    minutes: Annotated[float, typer.Option(min=0.1)] = TrainingSettings.minutes,
    seed: Annotated[int, typer.Option(min=0)] = TrainingSettings.seed,
    out: Path = SHIPPED,
) -> None:
    """Train a policy from nothing. Example: python -m models.driving.training --out policy.npz"""
    for progress in train(TrainingSettings(minutes, seed)):
        line = f"{progress.seconds:4.0f} s, {progress.steps:,} steps: reward {progress.mean_reward:.2f}"
        typer.echo(f"{line}, {progress.arrived_share:.1%} arrive", err=True)
        out.write_bytes(progress.policy.to_bytes())


if __name__ == "__main__":
    typer.run(main)
