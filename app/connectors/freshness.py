"""Tells readings that a device or a bridge has queued during an outage from those that are news."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from app.connectors.mqtt import Delivery
from twin.errors import InputError
from twin.messages import PositionMessage, ScanMessage
from twin.store.assets import MAX_ASSETS

STALE_S = 15.0
CLOCK_RESET_AFTER_S = 10.0
"""A queue is emptied in a burst. If readings stay late for longer, the device's clock was set back."""
DRIFT = 1e-4
"""A cheap clock may lose this share of the time that passes."""
RETAINED = "The broker had retained it, so it may be of any age. Publish readings without the retain flag."
STALE = f"It was held up for over {STALE_S:.0f} s, and no longer tells where the tag is."

Reading = TypeVar("Reading", bound=ScanMessage | PositionMessage)


class _Lag(NamedTuple):
    least_s: float
    """How far the tag's clock is behind ours, with the quickest delivery so far."""
    known_s: float
    time_s: float | None = None
    """Of its last reading, if that was fresh."""
    late_since_s: float | None = None


class Freshness:
    """Each tag is judged by its own clock, which may be wrong. One thread owns it."""

    def __init__(self) -> None:
        self._lags = OrderedDict[str, _Lag]()

    def news(
        self, readings: Sequence[Reading], delivery: Delivery, arrival_s: float, waited_s: float
    ) -> list[Reading]:
        """The fresh ones among a delivery's readings. It is refused if all are old."""
        if readings and delivery.retained:
            raise InputError(RETAINED)
        fresh = [
            each
            for each in (readings if waited_s < STALE_S else ())
            # One that is stamped on arrival tells nothing of a clock, and may be a stranger's.
            if not each.time or each.time == arrival_s or self.is_fresh(each.asset_id, each.time, arrival_s)
        ]
        if readings and not fresh:
            raise InputError(STALE)
        return fresh

    def is_fresh(self, tag: str, time_s: float, arrival_s: float) -> bool:
        lag_s = arrival_s - time_s
        known = self._lags.pop(tag, _Lag(lag_s, arrival_s))
        least_s = known.least_s + DRIFT * (arrival_s - known.known_s)
        late_since_s = known.late_since_s or arrival_s
        if lag_s <= least_s + STALE_S or time_s == known.time_s:  # a clock that stands still tells no age
            known = _Lag(min(lag_s, least_s), arrival_s, time_s)
        elif arrival_s - late_since_s >= CLOCK_RESET_AFTER_S:
            known = _Lag(lag_s, arrival_s, time_s)
        else:
            known = known._replace(time_s=None, late_since_s=late_since_s)
        self._lags[tag] = known
        if len(self._lags) > MAX_ASSETS:
            self._lags.popitem(last=False)
        return known.late_since_s is None
