"""What DDPG learns from, and how. It needs no TensorFlow, so the process that runs SUMO can use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.signals.policy import Singles

DELAY_UNIT_S = 50.0
"""Vehicle-seconds. It keeps values near one."""
MOST_DELAY_RATE = 40.0
"""Vehicle-seconds a second. More is a gridlock, which would drown all other experience."""


@dataclass(frozen=True)
class Settings:
    residual: bool = True
    actor_rate: float = 2e-4
    critic_rate: float = 1e-3
    discount: float = 0.96
    """For each second or, if not residual, each decision."""
    batch: int = 256
    replay_capacity: int = 500_000
    target_rate: float = 0.005
    noise: float = 0.7
    """The deviation of what exploring adds to the actor's output."""
    restraint: float = 0.003
    """The cost of a correction's square. It keeps to the look-ahead where the critic sees no gain."""
    critic_first_steps: int = 5000
    reuse: int = 100
    """The most times that a transition is learnt from, on average."""
    episodes: int | None = None
    """Without a number, time alone ends the training."""
    episode_s: float = 1200.0


def _published(actor_rate: float, critic_rate: float) -> Settings:
    """The paper gives the rates, discount, batch and episodes. The rest is DDPG's usual."""
    return Settings(
        residual=False,
        actor_rate=actor_rate,
        critic_rate=critic_rate,
        discount=0.8,
        restraint=0.0,
        critic_first_steps=0,
        reuse=256,
        episodes=135,
    )


PRESETS = {
    "default": Settings(),
    "published-fast": _published(0.1, 0.2),
    "published-medium": _published(0.01, 0.02),
    "published-slow": _published(0.001, 0.002),
}


class Decision(NamedTuple):
    time_s: float
    features: Singles
    prior: Singles
    action: Singles
    delay_so_far_s: float
    """Of all vehicles at the junction."""


class Experience(NamedTuple):
    """A row a transition."""

    features: Singles
    prior: Singles
    action: Singles
    reward: Singles
    discount: Singles
    next_features: Singles
    next_prior: Singles


def transitions(decisions: Sequence[Decision], settings: Settings) -> Experience:
    """From two or more decisions at one junction. They come at uneven times, so each has its own discount."""
    time_s, features, prior, action, delay_s = map(np.array, zip(*decisions, strict=True))
    gap_s = np.diff(time_s)
    delay_rate = np.minimum(np.diff(delay_s) / gap_s, MOST_DELAY_RATE)
    discount = settings.discount ** (gap_s if settings.residual else np.ones_like(gap_s))
    discounted_s = (1 - discount) / (1 - settings.discount)
    reward = -delay_rate * discounted_s / (DELAY_UNIT_S if settings.residual else MOST_DELAY_RATE / 4)
    columns = features[:-1], prior[:-1], action[:-1], reward, discount, features[1:], prior[1:]
    return Experience(*(column.astype(np.float32) for column in columns))
