"""Turns one device's observations into machine events on the twin's clock.

An observation reached the agent after our last poll and before this one. Its timestamp only places it
within that span, so a clock that is wrong or jumps back does no harm.
"""

import itertools
from collections.abc import Sequence

from app.connectors.mtconnect.device import Device, Status
from app.connectors.mtconnect.streams import Observation
from twin.production.events import MachineEvent

READINGS_EVERY_S = 5.0
REPEAT_EVERY_S = 30.0
"""An agent reports only changes. Repeating the state tells a quiet machine from a twin that was stopped."""
SILENCE_S = 3 * REPEAT_EVERY_S
CLOCKS_AGREE_S = 5.0
APART_S = 1e-4


class Timeline:
    """Events gather in `events`, for the caller to take."""

    def __init__(self, machine: str, counter_id: str) -> None:
        self.events: list[MachineEvent] = []
        self._machine, self._counter_id, self._device = machine, counter_id, Device()
        self._told: Status | None = None
        self._told_s = self._known_s = 0.0
        self._is_cut = False

    def begin(self, observations: Sequence[Observation], now_s: float) -> None:
        """From the agent's present values, with no word of what led to them."""
        self.cut()
        self._device.clear()
        for each in observations:
            self._device.hear(each)
        status = self._device.status()
        # Parts that were made unseen belong to the unknown time, and not to the state that follows it.
        self._tell(status._replace(state="unknown", reason=None), now_s, SILENCE_S)
        self._tell(status, now_s, SILENCE_S)

    def follow(self, observations: Sequence[Observation], ahead_s: float, now_s: float, is_all: bool) -> None:
        """`ahead_s` is how far the agent's clock is ahead. `is_all` says that no more are waiting."""
        times_s = [None if each.time_s is None else each.time_s - ahead_s for each in observations]
        since_s, until_s = self._known_s - CLOCKS_AGREE_S, now_s + CLOCKS_AGREE_S
        if self._is_cut and self._told and all(each and since_s <= each <= until_s for each in times_s):
            self._tell(
                self._told, self._known_s, now_s - self._known_s + SILENCE_S
            )  # the buffer fills the gap
        elif self._is_cut:
            self._known_s = now_s
        timed = zip(times_s, observations, strict=True)
        for time_s, together in itertools.groupby(timed, key=lambda pair: pair[0]):
            for _, each in together:
                self._device.hear(each)
            self._advance(min(time_s or now_s, now_s), now_s)
        if is_all:
            self._advance(now_s, now_s)

    def cut(self) -> None:
        """From the last moment that we know of, the state and the power are unknown."""
        if self._told and not self._is_cut:
            self._tell(self._told, self._known_s, APART_S * 1.5)
            self._is_cut = True

    def _advance(self, time_s: float, now_s: float) -> None:
        self._known_s = time_s = max(time_s, self._known_s)
        status, told, age_s = self._device.status(), self._told, time_s - self._told_s
        if told and told.power_kw is not None and status.power_kw is None:
            self.cut()  # nothing but a silence ends a reading of power
            time_s = self._told_s + 2 * APART_S
        if (
            not told
            or self._is_cut
            or (status.state, status.reason, status.counters) != (told.state, told.reason, told.counters)
            or age_s >= (REPEAT_EVERY_S if status == told else READINGS_EVERY_S)
        ):
            self._tell(status, time_s, max(now_s - time_s, 0) + SILENCE_S)

    def _tell(self, status: Status, time_s: float, silence_s: float) -> None:
        self._known_s = self._told_s = max(time_s, self._told_s + APART_S)
        self._told, self._is_cut = status, False
        said = status._asdict()
        said |= said.pop("counters") | {
            "machine": self._machine,
            "counter_id": self._counter_id,
            "time": self._told_s,
            "silence_s": silence_s,
        }
        self.events.append(MachineEvent(**said))
