"""What a driver is told, and what it answers. Everything is in the plan's coordinates."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from models.driving.body import TOP_SPEED_M_S
from models.driving.clearance import OPEN_FLOOR, Clearance, Floats

X, Y, VX, VY, RADIUS, DOUBT = range(6)
"""The columns of `movers`."""

NOTHING = -1
OBSTACLE = -2
"""What can hold a robot, besides a mover."""


@dataclass(frozen=True)
class Situation:
    x: float
    y: float
    heading_rad: float
    speed_m_s: float
    turn_rad_s: float
    way: Floats
    """(N, x y): the route ahead, from near the robot to where it must come to rest."""
    movers: Floats = field(default_factory=lambda: np.empty((0, 6)))
    """(M, x y vx vy radius_m doubt_m). The doubt is one sigma of the position."""
    clearance: Clearance = OPEN_FLOOR
    """The plan, with its keep-out zones."""
    echoes: Floats = field(default_factory=lambda: np.empty((0, 2)))
    """(K, x y): the scanner's raw hits."""
    pose_doubt_m: float = 0.0
    """One sigma."""
    speed_limit_m_s: float = TOP_SPEED_M_S
    period_s: float = 0.1
    """Until the next decision."""
    holonomic: bool = False


@dataclass(frozen=True)
class Decision:
    speed_m_s: float
    turn_rad_s: float
    intent: Floats
    """(T, x y): the path that it means to drive over the next seconds."""
    held_by: int = NOTHING
    """What made it stand or brake: `NOTHING`, `OBSTACLE`, or a row of `movers`."""


class Drives(Protocol):
    def decide(self, situation: Situation) -> Decision: ...
