"""What goes out over the sockets: frames ten times a second, and plain JSON to those who ask for it."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from app.frames import floor, roads
from app.sockets.audience import Audience, Event, Frame
from twin.messages import ScanMessage
from twin.snapshot import Snapshot
from twin.twin import Twin

if TYPE_CHECKING:
    from app.sockets.relay import Publisher

FRAME_S = 0.1
LOOK_S = 0.025
"""The roads keep their own beat. Looking only once a frame would now and then miss one of their states."""


class Broadcast:
    def __init__(self, twin: Twin, audience: Audience[Any], publisher: "Publisher | None") -> None:
        self._twin, self._audience, self._publisher = twin, audience, publisher
        self._last = twin.snapshot
        self._frame_due_s = 0.0
        self._parts: dict[str, tuple[object, object]] = {}
        """The newest of each, after its key."""
        twin.when_scanned(self._repeat_scans)

    def step(self) -> None:
        now_s = time.monotonic()
        if on_the_beat := now_s >= self._frame_due_s - LOOK_S / 2:  # a look that is a hair early counts
            self._frame_due_s = max(self._frame_due_s + FRAME_S, now_s)
            self.send_floor()
            self._send_traffic()
        self._show("road-frame", lambda: self._road_frame(on_the_beat))

    def send_floor(self) -> None:
        last, now = self._last, self._twin.snapshot
        self._last = now
        self._show("frame", lambda: self._frame(now))
        if (now.assets.rows["heard_s"] >= last.now_s).any():
            self._audience.send("positions", lambda: floor.assets_json(now, last.now_s))
        for robot, order in now.fleet.orders.items():
            before = last.fleet.orders.get(robot)
            if before is None or (before.id, before.points) != (order.id, order.points):
                path = {"robot": robot, "points": order.points}
                self._audience.send_to(list(self._audience.ready("paths")), "paths", path)

    def _show(self, event: Event, make: Callable[[], Frame]) -> None:
        if self._publisher or self._audience.wants(event):
            self._audience.show(frame := make())
            if self._publisher:
                self._publisher.show(frame)

    def _frame(self, snapshot: Snapshot) -> Frame:
        production = self._twin.production
        machines = production.tables.shop.machines
        states = floor.machine_states(machines, production.machines.states)
        roster = self._part(
            "roster",
            (floor.roster_key(snapshot), machines),
            lambda: floor.roster(snapshot) | floor.machine_roster(machines),
        )
        return Frame("frame", floor.frame(snapshot) | self._pulse(snapshot) | states, roster)

    def _road_frame(self, on_the_beat: bool) -> Frame:
        """A new state goes out at once. A viewer who has it gets only the pulse, on the beat."""
        traffic = self._twin.roads.live.traffic
        layout, state = roads.layout(traffic.map), roads.state(traffic)
        parts = self._part("layout", layout["key"], lambda: layout)
        parts |= self._part("state", (layout["key"], state), lambda: dict(state))
        return Frame("road-frame", self._pulse(self._twin.snapshot), parts, on_the_beat)

    def _part(self, name: str, key: object, make: Callable[[], object]) -> dict[str, object]:
        """It is made anew only when its key has changed."""
        kept = self._parts.get(name)
        self._parts[name] = key, kept[1] if kept and kept[0] == key else make()
        return {name: self._parts[name][1]}

    def _pulse(self, snapshot: Snapshot) -> dict[str, Any]:
        return floor.pulse(snapshot, self._twin.revision)

    def _repeat_scans(self, scans: Sequence[ScanMessage]) -> None:
        if scans:
            self._audience.send("scans", lambda: floor.scans_json(self._twin.snapshot, scans))

    def _send_traffic(self) -> None:
        listeners = self._audience.ready("traffic")
        cursors = {sid: listener.traffic_cursor for sid, listener in listeners.items()}
        for cursor in set(cursors.values()):
            sids = [sid for sid in listeners if cursors[sid] == cursor]
            following, events = self._twin.roads.live.events_since(cursor)
            if events:
                self._audience.send_to(sids, "traffic", events)
            for sid in sids:
                listeners[sid].traffic_cursor = following
