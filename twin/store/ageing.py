"""The time by which stored things grow old."""

from twin.loop import Clock
from twin.store.database import Database
from twin.units import DAY_S

LEAP_S = DOUBTED_S = DAY_S
SETTING = "believed_time"


class Ageing:
    """A clock that leaps ahead is believed only after a day, so that a wrong one deletes nothing.

    The site remembers the time, as a clock is likeliest to be wrong after a restart.
    """

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        stored = database.setting(SETTING) or {}
        self._believed_s: float = stored.get("believed_s", clock())
        self._leapt_s: float | None = stored.get("leapt_s")

    def now_s(self) -> float:
        """Ask more often than once a day."""
        now_s = self._clock()
        self._leapt_s = min(self._leapt_s or now_s, now_s)
        if now_s - self._believed_s <= LEAP_S or now_s - self._leapt_s >= DOUBTED_S:
            self._believed_s, self._leapt_s = now_s, None
        return self._believed_s

    def remember(self) -> None:
        believed_s = self.now_s()
        self._database.set_setting(SETTING, {"believed_s": believed_s, "leapt_s": self._leapt_s})
