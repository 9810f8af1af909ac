"""Which breakdowns are worth a new schedule."""

import math
from collections.abc import Iterable, Mapping, Sequence

from twin.production.live.state import MachineNow
from twin.production.schedules.plan import Operation
from twin.production.schedules.stored import Breakdown, StoredSchedule

SETTLING_S = 10
"""A shorter stop is a hiccup."""
SHOP_QUIET_S = 60
MACHINE_QUIET_S = 600


class Breakdowns:
    def __init__(self, newest_first: Sequence[StoredSchedule]) -> None:
        self._searched_s = {
            each.machine: stored.from_s for stored in reversed(newest_first) for each in stored.breakdowns
        }
        """For each machine, when a search last began while it was down."""

    def unanswered(
        self, machines: Iterable[MachineNow], queues: Mapping[str, Sequence[Operation]], now_s: float
    ) -> list[Breakdown]:
        if now_s < max(self._searched_s.values(), default=-math.inf) + SHOP_QUIET_S:
            return []
        return [
            Breakdown(machine=each.name, reason=each.reason, operations=len(queues[each.name]))
            for each in machines
            if each.state == "down" and each.name in queues and self._is_news(each, now_s)
        ]

    def note_search(self, machines: Iterable[MachineNow], now_s: float) -> None:
        self._searched_s = {
            each.name: now_s if each.state == "down" else self._searched_s.get(each.name, -math.inf)
            for each in machines
        }

    def _is_news(self, machine: MachineNow, now_s: float) -> bool:
        searched_s, since_s = self._searched_s.get(machine.name, -math.inf), machine.since_s or 0.0
        return searched_s < since_s <= now_s - SETTLING_S and now_s >= searched_s + MACHINE_QUIET_S
