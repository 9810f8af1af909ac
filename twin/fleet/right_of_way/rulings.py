"""What the dispatcher tells the right of way at each step, and what it is told."""

from collections.abc import Mapping
from dataclasses import dataclass

from twin.fleet.routes import Point


@dataclass(frozen=True)
class Traveller:
    id: str
    position: Point
    goal: Point | None
    """None if it has nothing to do: it stays, unless it is in someone's way."""
    priority: int
    """Higher goes first."""
    movable: bool
    """If not, it is released no further, but keeps its place and what is released and not yet passed."""
    way_id: int | None
    """The way that it may still be driving. None means that it stands still, and any earlier way is void."""
    points_reached: int
    """How many points of that way it has passed. 0 until it acknowledges."""


@dataclass(frozen=True)
class Way:
    id: int
    points: tuple[Point, ...]
    """From where the robot stood. Straight drives between them are clear of the plan."""
    released: int
    """It may drive up to `points[released - 1]`. Under one id these never change; the rest may."""
    goal: Point | None
    """The traveller's goal if the last point is that goal. None if the way ends at a place to wait."""


@dataclass(frozen=True)
class Blockage:
    """A person or pallet that has stopped a robot. Ways go round it if they can, and else through it."""

    centre: Point
    radius_m: float


@dataclass(frozen=True)
class Rulings:
    ways: Mapping[str, Way]
    """By robot. A way is the same object for as long as nothing in it changes."""
    waiting_for: Mapping[str, str]
    """For each robot that stands waiting, with or without a way, the robot that it waits for."""
    refused: Mapping[str, str]
    """For each robot that can never reach its goal, the reason in plain words."""
