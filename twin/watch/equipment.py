"""Alarms of machines, receivers, robots, roads and the site's own storage."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from twin.access.acting import did
from twin.devices.connections import BrokerState, Connections
from twin.devices.sources import Source, Sources
from twin.errors import NotFound, Unavailable
from twin.fleet.missions import MissionState
from twin.fleet.upkeep import FLAT
from twin.loop import Clock
from twin.production.production import Production
from twin.radio.workbench.health import Health
from twin.snapshot import Snapshot
from twin.store.assets import KINDS
from twin.tracking.overheard import Overheard
from twin.traffic.roads import Roads
from twin.traffic.state import Traffic
from twin.watch import faults
from twin.watch.alarm import Report
from twin.watch.alarms import Alarms

LOOK_S = 2.0
FAILURE_STANDS_S = 60.0
"""A failed mission is over at once. Its alarm stands so long, and then waits to be acknowledged."""
JAMMED_PERCENT, SHORTEST_JAM_M = 75, 40.0
"""A few cars at a red light fill any shorter lane."""
SUMO = "SUMO"


class EquipmentWatch:
    """Every method may be called from any thread."""

    def __init__(
        self,
        alarms: Alarms,
        snapshot: Callable[[], Snapshot],
        health: Health,
        overheard: Overheard,
        sources: Sources,
        connections: Connections,
        production: Production,
        roads: Roads,
        clock: Clock,
    ) -> None:
        self._alarms, self._snapshot, self._health, self._sources = alarms, snapshot, health, sources
        self._connections, self._production, self._roads, self._clock = connections, production, roads, clock
        self._overheard, self._lock = overheard, threading.Lock()
        self._started_s, self._looked_s = clock(), clock()
        self._last_states: dict[str, str] = {}

    def switch(self, kind: str, on: bool) -> None:
        """Switching a kind of fault off clears its alarms."""
        if kind not in faults.FAULTS:
            raise NotFound(f"There is no kind of alarm “{kind}”. There are {', '.join(faults.FAULTS)}.")
        if on == (kind in self._alarms.switched_off):
            self._alarms.switch(kind, on)
            did(f"switched the alarm “{faults.FAULTS[kind].title}” {'on' if on else 'off'}")

    def step(self) -> None:
        with self._lock:
            now_s = self._clock()
            if abs(now_s - self._looked_s) >= LOOK_S:
                self._looked_s, self._started_s = now_s, min(self._started_s, now_s)
                reports = [*self._storage(), *self._links(now_s), *self._robots(now_s), *self._traffic()]
                with suppress(Unavailable):  # they may need the database, and their alarms stay as they are
                    reports += self._machines()
                self._alarms.update(reports)

    def _storage(self) -> Iterator[Report]:
        trouble = self._alarms.storage_trouble
        yield Report(faults.STORAGE_FAILED, {"The site": trouble} if trouble else {})

    def _machines(self) -> Iterator[Report]:
        machines, forecasts = self._production.machines.now(), self._production.forecasts
        unknown = {name for name, machine in machines.items() if machine.state == "unknown"}
        down = {
            name: f"Down: {machine.reason}" if machine.reason else "Down"
            for name, machine in machines.items()
            if machine.state == "down"
        }
        yield Report(faults.MACHINE_DOWN, down, unknown)

        # One that said it was off may be silent. Of one not heard since the start, that is not known.
        self._last_states = last = {
            name: self._last_states.get(name, "unknown") if name in unknown else machine.state
            for name, machine in machines.items()
        }
        silent = {name: "Has stopped reporting" for name in unknown if last[name] not in ("off", "unknown")}
        yield Report(faults.MACHINE_SILENT, silent, [name for name in unknown if last[name] == "unknown"])

        said = {name: each for name, each in forecasts.now().items() if each.value is not None}
        worn = {name: "May fail soon, by its forecast" for name, each in said.items() if each.needs_attention}
        yield Report(faults.MACHINE_WORN, worn, machines.keys() - said if forecasts.stored else ())

    def _links(self, now_s: float) -> Iterator[Report]:
        receivers = self._overheard.receivers()
        offline = {
            each.name: "Offline. Check its power and network." for each in receivers if each.online is False
        }
        if receivers:  # before the broker has told of any, nothing is known
            yield Report(
                faults.RECEIVER_OFFLINE, offline, [each.name for each in receivers if each.online is None]
            )

        radios = [radio for radio in self._health.report(now_s) if radio.name not in offline]
        deaf = {radio.name: radio.words for radio in radios if radio.state == "dead"}
        yield Report(faults.RECEIVER_DEAF, deaf, [radio.name for radio in radios if radio.state == "unheard"])

        state = self._connections.status.state
        is_lost = state not in (BrokerState.NONE, BrokerState.CONNECTED)
        yield Report(faults.BROKER_LOST, {"MQTT broker": f"No connection: {state}"} if is_lost else {})

        sources = self._sources
        links = {name: sources.report(Source("mtconnect", name)).link for name in sources.agents.named}
        lost = {
            name: f"No connection: {link.state}" for name, link in links.items() if link and not link.is_up
        }
        yield Report(faults.AGENT_LOST, lost, [name for name, link in links.items() if link is None])

    def _robots(self, now_s: float) -> Iterator[Report]:
        snapshot = self._snapshot()
        robots, rows = snapshot.fleet.robots, snapshot.assets.rows
        from_before = (rows["kind"] == KINDS.index("robot")) & (rows["heard_s"] < self._started_s)
        unheard = {snapshot.assets.ids[row] for row in np.flatnonzero(from_before)} - robots.keys()
        offline = {name: "Offline" for name, robot in robots.items() if not robot.connected}
        yield Report(faults.ROBOT_OFFLINE, offline, unheard)

        reports = {name: robot.report for name, robot in robots.items() if robot.connected}
        errors = {name: f"Error: {report.errors[0]}" for name, report in reports.items() if report.errors}
        yield Report(faults.ROBOT_ERROR, errors, unheard | offline.keys())

        # Well above this, a robot sets off to charge by itself.
        flat = {
            name: f"Battery under {FLAT:.0%}, and not charging"
            for name, report in reports.items()
            if report.battery is not None and report.battery < FLAT and not report.charging
        }
        yield Report(faults.BATTERY_LOW, flat, unheard | offline.keys())

        since_s = max(now_s - FAILURE_STANDS_S, self._started_s)
        failed = {
            mission.robot or "The fleet": f"Mission {mission.id} failed: {mission.reason}"
            for mission in reversed(snapshot.fleet.ended)
            if mission.state == MissionState.FAILED and (mission.ended_s or 0) >= since_s
        }
        yield Report(faults.MISSION_FAILED, failed)

    def _traffic(self) -> Iterator[Report]:
        # Until the roads first change, asking for their traffic would load a pipeline that nothing needs.
        traffic = self._roads.live.traffic if self._roads.revision else None
        if traffic:
            status = traffic.status
        else:
            status = "starting" if self._roads.verdict or self._roads.current else "none"
        failure = {SUMO: traffic.message} if traffic and status == "failed" else {}
        yield Report(faults.SUMO_FAILED, failure, [SUMO] if status in ("starting", "recovering") else [])
        if traffic and status in ("running", "outside"):
            yield Report(faults.ROAD_JAM, _jams(traffic))
        elif status in ("none", "failed"):
            yield Report(faults.ROAD_JAM, {})


def _jams(traffic: Traffic) -> dict[str, str]:
    lanes = [traffic.map.lanes[index] for index in np.flatnonzero(traffic.congestion >= JAMMED_PERCENT)]
    return {
        lane.name: f"Jammed for over {faults.ROAD_JAM.on_delay_s / 60:g} min"
        for lane in lanes
        if lane.road and sum(math.dist(*piece) for piece in pairwise(lane.shape)) >= SHORTEST_JAM_M
    }
