"""Material falls due by the shop's timetable, and comes with the next lorry that reaches a dock."""

from collections.abc import Mapping

import numpy as np

from twin.demo.plant_job import PLANT_ROADS
from twin.demo.production.live_shop import STOCKED_DELIVERIES
from twin.production.shop import Shop
from twin.traffic.roads import Roads
from twin.traffic.state import VEHICLE_KINDS

DOCKS_X_M, DOCKS_Y_M = (680.0, 870.0), (446.0, 470.0)
"""The bays behind the dock road of `roads_layout`."""
GATE_Y_M = 300.0


class Docks:
    def __init__(self, roads: Roads) -> None:
        self._roads = roads
        self._coming: set[int] = set()

    def can_unload(self) -> bool:
        """Whether a lorry has docked since the last look. Always, unless the plant's own roads run."""
        scenario = self._roads.current
        traffic = self._roads.live.traffic if scenario and scenario.name == PLANT_ROADS else None
        if traffic is None or traffic.status in ("none", "failed", "outside"):
            return True
        lorries = traffic.vehicles[traffic.vehicles["kind"] == VEHICLE_KINDS.index("lorry")]
        is_docked = (np.digitize(lorries["x"], DOCKS_X_M) == 1) & (np.digitize(lorries["y"], DOCKS_Y_M) == 1)
        # Those that a run begins with in the yard have not come through the gate.
        coming = self._coming | set(lorries["serial"][lorries["y"] < GATE_Y_M].tolist())
        self._coming = coming & set(lorries["serial"][~is_docked].tolist())
        return not coming.isdisjoint(lorries["serial"][is_docked].tolist())


def unload(shop: Shop, due_s: dict[str, float], stock: Mapping[str, float], now_s: float) -> dict[str, float]:
    """All that has fallen due, as far as the store has room. It moves `due_s` on."""
    amounts = {}
    for material in shop.materials:
        if material.delivery and (every_s := material.delivery_every_s):
            next_s = min(due_s.get(material.name, now_s), now_s + every_s)
            owed = (now_s - next_s) // every_s + 1
            due_s[material.name] = next_s + owed * every_s
            room = STOCKED_DELIVERIES + 1 - stock.get(material.name, 0) // material.delivery
            if (count := min(owed, room)) > 0:
                amounts[material.name] = round(count * material.delivery, 9)
    return amounts
