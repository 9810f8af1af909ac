"""A robot's odometry as steps, and the way that it has come in the last seconds."""

import cmath
import math
from collections import deque
from typing import NamedTuple

REMEMBERED_STEPS = 200
JITTER_S = 0.2
LEASH_M = 0.6
JUMP_M, JUMP_RAD = 0.1, 0.1
"""A step this much longer than its speeds explain was never driven: the wheels began to count anew."""


class Step(NamedTuple):
    moved: complex
    """Ahead and to the left, as the robot stood halfway through the turn."""
    turn_rad: float
    elapsed_s: float
    is_guessed: bool = False
    new_m: float = 0.0
    """How much of it led to new ground, and not to and fro: the step of a follower on a leash."""


class Wheels:
    def __init__(self) -> None:
        self._last: tuple[float, complex, float, float, float] | None = None
        self.clock_s = 0.0
        """It only runs forward, whatever the robot's own clock does."""
        self.at, self.facing = 0j, 1 + 0j
        self._follower = 0j
        self._trail = deque([(self.clock_s, self.at)], REMEMBERED_STEPS)

    def read(
        self, time_s: float, odometry: tuple[float, float, float], speed_m_s: float, turn_rad_s: float
    ) -> Step:
        now = time_s, complex(odometry[0], odometry[1]), odometry[2], speed_m_s, turn_rad_s
        (last_s, last_at, last_rad, last_m_s, last_rad_s), self._last = self._last or now, now
        elapsed_s = max(time_s - last_s, 0.0)
        turn_rad = math.remainder(odometry[2] - last_rad, math.tau)
        step = Step((now[1] - last_at) * cmath.rect(1, -last_rad - turn_rad / 2), turn_rad, elapsed_s)
        span_s = elapsed_s + JITTER_S
        if (
            abs(step.moved) > JUMP_M + max(abs(speed_m_s), abs(last_m_s)) * span_s
            or abs(turn_rad) > JUMP_RAD + max(abs(turn_rad_s), abs(last_rad_s)) * span_s
        ):
            half_s = min(elapsed_s, 1.0) / 2
            step = Step(
                (speed_m_s + last_m_s) * half_s + 0j, (turn_rad_s + last_rad_s) * half_s, elapsed_s, True
            )
        self.at += step.moved * self.facing * cmath.rect(1, step.turn_rad / 2)
        self.facing *= cmath.rect(1, step.turn_rad)
        self.clock_s += elapsed_s
        self._trail.append((self.clock_s, self.at))
        if (new_m := abs(self.at - self._follower) - LEASH_M) <= 0:
            return step
        self._follower += (self.at - self._follower) * new_m / (new_m + LEASH_M)
        return step._replace(new_m=new_m)

    def back(self, age_s: float) -> complex:
        """Where the robot was that long ago, ahead and to the left of where it is."""
        then_s = self.clock_s - age_s
        later_s, spot = self._trail[-1]
        for earlier_s, earlier in reversed(self._trail):
            if earlier_s <= then_s:
                spot += (
                    (earlier - spot) * (later_s - then_s) / (later_s - earlier_s) if later_s > then_s else 0
                )
                break
            later_s, spot = earlier_s, earlier
        return (spot - self.at) / self.facing
