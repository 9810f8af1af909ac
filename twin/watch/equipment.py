"""Alarms of machines, receivers, robots and roads."""

from collections.abc import Callable

from twin.connections import Connections
from twin.loop import Clock
from twin.production.production import Production
from twin.radio.workbench.health import Health
from twin.snapshot import Snapshot
from twin.sources import Sources
from twin.traffic.roads import Roads
from twin.watch.alarms import Alarms


class EquipmentWatch:
    def __init__(
        self,
        alarms: Alarms,
        snapshot: Callable[[], Snapshot],
        health: Health,
        sources: Sources,
        connections: Connections,
        production: Production,
        roads: Roads,
        clock: Clock,
    ) -> None:
        self.revision = 0

    def step(self) -> None:
        pass
