"""The time by which stored things grow old."""

from twin.loop import Clock
from twin.units import DAY_S

LEAP_S = DOUBTED_S = DAY_S


class Ageing:
    """A clock that leaps ahead is believed only after a day, so that a wrong one deletes nothing."""

    def __init__(self, clock: Clock) -> None:
        self._clock, self._believed_s = clock, clock()
        self._leapt_s: float | None = None

    def now_s(self) -> float:
        """Ask more often than once a day."""
        now_s = self._clock()
        self._leapt_s = min(self._leapt_s or now_s, now_s)
        if now_s - self._believed_s <= LEAP_S or now_s - self._leapt_s >= DOUBTED_S:
            self._believed_s, self._leapt_s = now_s, None
        return self._believed_s
