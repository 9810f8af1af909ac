"""Winds on the clock of a device that stamps each reading with the same time. Its tag would never move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from twin.messages import PositionMessage, ScanMessage
from twin.radio.inbox import WINDOW_S
from twin.store.assets import MAX_ASSETS

Reading = TypeVar("Reading", ScanMessage, PositionMessage)


@dataclass(slots=True)
class _Stamp:
    time_s: float
    first_heard_s: float
    repeated: int | None = None
    """The hash of the first reading that bore it again."""
    stands: bool = False


class StoppedClocks:
    """Every method may be called from any thread.

    A reading that is sent again does not show that a clock stands, nor do several receivers' of one moment.
    """

    def __init__(self) -> None:
        self._stamps: dict[str, _Stamp] = {}

    def wound_on(self, readings: Sequence[Reading], now_s: float) -> list[Reading]:
        if len(self._stamps) > 2 * MAX_ASSETS:  # names that came and went
            self._stamps.clear()
        return [self._wound_on(each, each.time, now_s) if each.time else each for each in readings]

    def _wound_on(self, reading: Reading, time_s: float, now_s: float) -> Reading:
        stamp = self._stamps.get(reading.asset_id)
        if stamp is None or stamp.time_s != time_s:
            self._stamps[reading.asset_id] = _Stamp(time_s, now_s)
            return reading
        stood_s = now_s - stamp.first_heard_s
        if not stamp.stands:
            digest = hash(reading.model_dump_json())
            stamp.repeated = stamp.repeated or digest
            stamp.stands = digest != stamp.repeated and stood_s > WINDOW_S
        return reading.model_copy(update={"time": time_s + stood_s}) if stamp.stands else reading
