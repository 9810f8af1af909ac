"""The controllers' names, and what comes of trying, comparing and training them."""

from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field

from twin.intervals import Interval

Controller = Literal["fixed", "actuated", "max-pressure", "ddpg"]
CONTROLLERS: tuple[Controller, ...] = get_args(Controller)
Choice = Literal["best", "fixed", "actuated", "max-pressure", "ddpg"]
Preset = Literal["default", "published-fast", "published-medium", "published-slow"]
MOST_RUNS = 30
"""Of each controller in a comparison."""
TITLES: dict[Choice, str] = {
    "best": "Best",
    "fixed": "Own plan",
    "actuated": "Actuated",
    "max-pressure": "Max-pressure",
    "ddpg": "DDPG",
}


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Outcome(Result):
    """One run. The means are over every vehicle that was due, finished or not."""

    mean_delay_s: float
    """SUMO's timeLoss + departDelay."""
    mean_trip_s: float
    """SUMO's duration + departDelay, which a lower speed limit cannot flatter."""
    vehicles: int
    arrived: int
    teleports: int
    collisions: int


class Standing(Result):
    controller: Controller
    delay_s: Interval
    trip_s: Interval
    arrived: Interval
    delay_change_s: Interval
    """Against the own plan, paired by demand. If it spans zero, the difference is within the noise."""


class Comparison(Result):
    runs: int
    standings: tuple[Standing, ...]
    """The own plan comes first."""


class Verdict(Result):
    """What `best` stands for on one scenario."""

    controller: Controller
    reason: str
    """A sentence for the operator, with the figures."""


class Schooling(Result):
    """How to train."""

    minutes: float = Field(default=5.0, gt=0, le=240, description="The longest that training may take.")
    preset: Preset = Field(
        default="default", description="The published settings come with three pairs of learning rates."
    )
    seed: int = Field(default=0, ge=0, lt=2**31)


class CurvePoint(NamedTuple):
    seconds: float
    episodes: int
    reward: float
    critic_loss: float


class Graduate(NamedTuple):
    policy: bytes
    before_delay_s: float
    after_delay_s: float
    improved: bool
    """If not, training found nothing clearly better than the policy it started from."""
