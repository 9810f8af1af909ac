"""A robot's time, made to run evenly forward whatever its clock does."""

LEEWAY_S = 0.5
"""How much more time may pass on the robot's clock between two messages than on the twin's."""


class SteadyClock:
    """Its own clock is free of the network's jitter. Where that stands or jumps, the twin's steps in."""

    def __init__(self) -> None:
        self._last: tuple[float, float] | None = None
        self._offset_s = 0.0

    def read(self, said_s: float, now_s: float) -> float:
        if self._last:
            said_elapsed_s, elapsed_s = said_s - self._last[0], max(now_s - self._last[1], 0.0)
            if not 0 < said_elapsed_s <= elapsed_s + LEEWAY_S:
                self._offset_s += elapsed_s - said_elapsed_s
        self._last = said_s, now_s
        return said_s + self._offset_s
