"""Wheels that are told to turn and do not have met something. That is all the touch that a robot has."""

import math

PUSHING_M_S, HELD_S = 0.025, 1.0
BACK_OFF_S, BACK_OFF_M_S = 1.5, 0.15


class Bumper:
    def __init__(self) -> None:
        self.asked_m_s = 0.0
        """The last command."""
        self._held_s = self._backing_s = self._backing_m_s = 0.0

    @property
    def is_held(self) -> bool:
        return self._held_s > HELD_S or self._backing_s > 0

    @property
    def backing_m_s(self) -> float:
        return self._backing_m_s if self._backing_s > 0 else 0.0

    def feel(self, speed_m_s: float, elapsed_s: float) -> None:
        self._backing_s -= elapsed_s
        if abs(speed_m_s) > PUSHING_M_S / 2:
            self._held_s = 0.0
        elif abs(self.asked_m_s) > PUSHING_M_S:
            self._held_s += elapsed_s

    def back_off(self) -> None:
        self._backing_s, self._backing_m_s = BACK_OFF_S, -math.copysign(BACK_OFF_M_S, self.asked_m_s)
