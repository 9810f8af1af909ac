"""A route, and the checkpoints that a robot drives it by."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

Point = tuple[float, float]


@dataclass(frozen=True)
class Checkpoint:
    """Drive `distance_m` straight from the previous checkpoint to here, then turn."""

    x: float
    y: float
    turn_rad: float
    """Positive to the left, and zero at the goal."""
    distance_m: float


@dataclass(frozen=True)
class Route:
    points: tuple[Point, ...]
    """The start, each turning point, and the goal."""
    length_m: float

    @cached_property
    def checkpoints(self) -> tuple[Checkpoint, ...]:
        """One for each point after the start."""
        points = self.points
        turns_rad = [*map(turn_rad, points, points[1:], points[2:]), 0.0]
        return tuple(
            Checkpoint(*here, turn, math.dist(previous, here))
            for (previous, here), turn in zip(pairwise(points), turns_rad, strict=True)
        )


def turn_rad(before: Point, at: Point, after: Point) -> float:
    arriving_rad = math.atan2(at[1] - before[1], at[0] - before[0])
    leaving_rad = math.atan2(after[1] - at[1], after[0] - at[0])
    return math.remainder(leaving_rad - arriving_rad, math.tau)
