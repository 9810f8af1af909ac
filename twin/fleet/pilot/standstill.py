"""Notices when a robot gets nowhere, and gives a reason that stays long enough to read."""

import math
from collections.abc import Callable

from twin.fleet.routes import Point

STANDS_AFTER_S, MOVED_M = 1.5, 0.2
REASON_LASTS_S = 4.0
HEADWAY_M = 0.3
BLOCKED_AFTER_S = 8.0


class Standstill:
    def __init__(self) -> None:
        self.reason = ""
        self.blocked_at: Point | None = None
        self._spot, self._best_m = complex(math.inf), -math.inf
        self._stood_s = self._barred_s = self._said_s = 0.0

    def watch(
        self,
        at: complex,
        along_m: float,
        elapsed_s: float,
        pace: float,
        explain: Callable[[], tuple[str, complex | None]],
    ) -> None:
        """`explain` gives the reason and the spot to go round, if any. `pace` is its share of full speed."""
        self._stood_s += elapsed_s * pace
        self._barred_s += elapsed_s * pace
        self._said_s += elapsed_s
        if abs(at - self._spot) > MOVED_M:
            self._spot, self._stood_s = at, 0.0
        if along_m > self._best_m + HEADWAY_M:
            self._best_m, self._barred_s, self.blocked_at, self.reason = along_m, 0.0, None, ""
        if self._stood_s > STANDS_AFTER_S or self._barred_s > BLOCKED_AFTER_S / 2:
            is_blocked = self._barred_s > BLOCKED_AFTER_S
            is_due = not self.reason or self._said_s > REASON_LASTS_S
            if is_due or (is_blocked and not self.blocked_at):
                reason, spot = explain()
                self.blocked_at = (spot.real, spot.imag) if is_blocked and spot is not None else None
                if is_due:
                    self.reason, self._said_s = reason, 0.0
