"""Socket.IO: scans, positions, paths and traffic come in and go out as JSON. Machine events come in, and
frames go out."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

from flask import Flask, request
from flask_socketio import ConnectionRefusedError, SocketIO
from pydantic import RootModel

from app import frames, road_frames
from app.sign_in import TOKEN_KEY
from twin.access.acting import INCLUDES, Actor, Role, acting, require
from twin.access.tokens import Token
from twin.errors import Forbidden, InputError
from twin.loop import Repeater
from twin.messages import Model, PathMessage, PositionBatch, ScanBatch, ScanMessage, parse
from twin.production.events import MachineEvents
from twin.snapshot import Snapshot
from twin.sources import Source
from twin.traffic.events import TrafficEvents
from twin.twin import Twin

FRAME_S = 0.1
LOOK_S = 0.025
"""The roads keep their own beat. Looking only once a frame would now and then miss one of their states."""
MAX_SOCKETS = 100
"""Each holds one of the server's threads, so this must stay well below their number."""
MAX_MESSAGE_BYTES = 16 * 2**20
FRAME_BACKLOG, JSON_BACKLOG = 2, 200
"""Packets that may wait for a slow reader before newer ones are dropped."""
PING_S, PING_TIMEOUT_S = 10, 20

Event = Literal["frame", "road-frame", "scans", "positions", "paths", "traffic"]
NEWEST_ONLY: tuple[Event, ...] = ("frame", "road-frame", "traffic")
"""Whoever misses some of these is brought up to date by the next."""


class Subscription(RootModel[list[Event]]):
    pass


@dataclass
class Listener:
    """What a socket wants, and what it has been sent since it said so."""

    token: Token
    events: set[Event]
    roster_key: object = None
    road_layout_key: str | None = None
    road_state: dict[str, Any] | None = None
    traffic_cursor: int | None = None


class Feed:
    def __init__(self, server: Flask, twin: Twin) -> None:
        self._twin = twin
        self._listeners: dict[str, Listener] = {}
        self._last = twin.snapshot
        self._frame_due_s = 0.0
        self.thread = Repeater("socket feed", self._round, LOOK_S)
        self._io = SocketIO(
            server,
            async_mode="threading",
            async_handlers=False,  # in order, and without a thread for each message
            manage_session=False,
            max_http_buffer_size=MAX_MESSAGE_BYTES,
            ping_interval=PING_S,
            ping_timeout=PING_TIMEOUT_S,
        )
        self._io.on_event("connect", self._connect)
        self._io.on_event("disconnect", lambda _: self._listeners.pop(_sender(), None))
        self._accept("subscribe", Role.VIEWER, Subscription, self._subscribe)
        self._accept("scans", Role.DEVICE, ScanBatch, self.take_scans)
        self._accept("positions", Role.DEVICE, PositionBatch, self._take_positions)
        self._accept("paths", Role.DEVICE, PathMessage, self._take_path)
        self._accept("machine-events", Role.DEVICE, MachineEvents, self._take_machine_events)
        self._accept("traffic", Role.DEVICE, TrafficEvents, self._take_traffic)
        twin.tokens.when_revoked(self._hang_up)
        twin.when_scanned(self._repeat_scans)

    def take_scans(self, batch: ScanBatch) -> dict[str, Any]:
        return {"accepted": len(batch.scans), "located": self._twin.receive_scans(batch.scans)}

    def _repeat_scans(self, scans: Sequence[ScanMessage]) -> None:
        if scans:
            self._emit("scans", lambda: frames.scans_json(self._twin.snapshot, scans))

    def _take_positions(self, batch: PositionBatch) -> dict[str, Any]:
        self._twin.receive_positions(batch.assets)
        return {"accepted": len(batch.assets)}

    def _take_path(self, path: PathMessage) -> dict[str, Any]:
        self._twin.receive_path(path)
        public = {"robot": self._twin.tags.public_id(path.robot)}
        self._emit("paths", lambda: path.model_dump(exclude_none=True) | public)
        return {"accepted": 1}

    def _take_machine_events(self, batch: MachineEvents) -> dict[str, Any]:
        self._twin.production.machines.receive(batch.stamped(self._twin.clock()))
        return {"accepted": len(batch.events)}

    def _take_traffic(self, events: TrafficEvents) -> dict[str, Any]:
        return {"accepted": self._twin.roads.live.receive(events)}

    def _subscribe(self, subscription: Subscription) -> dict[str, Any]:
        # Afresh, so that a page that comes back is sent all that it has let go.
        self._listen(set(subscription.root))
        return {"events": subscription.root}

    def _accept(
        self, event: str, role: Role, model: type[Model], take: Callable[[Model], dict[str, Any]]
    ) -> None:
        def handle(content: object = None, *_: object) -> dict[str, Any]:
            noted = self._twin.sources.hearing(Source("socket", event), content)
            token, reporting = _token(), role == Role.DEVICE
            actor = Actor(token.name, token.role, reporting=reporting)
            try:
                with noted if reporting else nullcontext(), acting(actor):
                    if token.id and not self._twin.tokens.use(token.digest):
                        raise Forbidden("Your token has been revoked.")
                    require(role)
                    return take(parse(model, content))
            except InputError as error:
                # Senders that ask for no acknowledgement hear of it too.
                self._emit_to([_sender()], "refused", {"event": event, "error": str(error)})
                return {"error": str(error)}

        self._io.on_event(event, handle)

    def _connect(self, _: object = None) -> None:
        if len(self._listeners) >= MAX_SOCKETS:
            raise ConnectionRefusedError(f"This twin serves {MAX_SOCKETS} sockets at most.")
        self._listen({"frame"} if Role.VIEWER in INCLUDES[_token().role] else set())

    def _listen(self, events: set[Event]) -> None:
        self._listeners[_sender()] = Listener(_token(), events)
        if self._twin.tokens.is_revoked(_token()):  # since it was checked
            self._hang_up(_token())

    def _hang_up(self, token: Token) -> None:
        for sid, listener in self._listeners.copy().items():
            if listener.token.id == token.id:
                self._listeners.pop(sid, None)
                self._io.server.disconnect(sid)

    def _round(self) -> None:
        now_s = time.monotonic()
        if on_the_beat := now_s >= self._frame_due_s:
            self._frame_due_s = max(self._frame_due_s + FRAME_S, now_s)
            self._send_floor()
            self._send_traffic()
        self._send_road_frame(on_the_beat)

    def _pulse(self, snapshot: Snapshot) -> dict[str, Any]:
        return frames.pulse(snapshot, self._twin.revision)

    def _send_floor(self) -> None:
        last, now = self._last, self._twin.snapshot
        self._last = now
        self._send_frame(now)
        if (now.assets.rows["heard_s"] >= last.now_s).any():
            self._emit("positions", lambda: frames.assets_json(now, last.now_s))
        for robot, order in now.fleet.orders.items():
            before = last.fleet.orders.get(robot)
            if before is None or (before.id, before.points) != (order.id, order.points):
                self._emit_to(list(self._ready("paths")), "paths", {"robot": robot, "points": order.points})

    def _send_frame(self, snapshot: Snapshot) -> None:
        if not (viewers := self._ready("frame")):
            return
        production = self._twin.production
        machines = production.tables.shop.machines
        states = frames.machine_states(machines, production.machines.states)
        frame = frames.frame(snapshot) | self._pulse(snapshot) | states
        key = frames.roster_key(snapshot), machines
        behind = [sid for sid, viewer in viewers.items() if viewer.roster_key != key]
        self._emit_to([sid for sid in viewers if sid not in behind], "frame", frame)
        if behind:
            roster = frames.roster(snapshot) | frames.machine_roster(machines)
            self._emit_to(behind, "frame", frame | {"roster": roster})
        for viewer in viewers.values():
            viewer.roster_key = key

    def _send_road_frame(self, on_the_beat: bool) -> None:
        """A new state goes out at once. A viewer who has it gets only the pulse, on the beat."""
        if not (viewers := self._ready("road-frame")):
            return
        traffic, pulse = self._twin.roads.live.traffic, self._pulse(self._twin.snapshot)
        layout, state = road_frames.layout(traffic.map), road_frames.state(traffic)
        new = [sid for sid, viewer in viewers.items() if viewer.road_layout_key != layout["key"]]
        behind = [sid for sid, viewer in viewers.items() if viewer.road_state != state and sid not in new]
        self._emit_to(new, "road-frame", pulse | {"layout": layout, "state": state})
        self._emit_to(behind, "road-frame", pulse | {"state": state})
        if on_the_beat:
            self._emit_to([sid for sid in viewers if sid not in (*new, *behind)], "road-frame", pulse)
        for viewer in viewers.values():
            viewer.road_layout_key, viewer.road_state = layout["key"], state

    def _send_traffic(self) -> None:
        listeners = self._ready("traffic")
        cursors = {sid: listener.traffic_cursor for sid, listener in listeners.items()}
        for cursor in set(cursors.values()):
            sids = [sid for sid in listeners if cursors[sid] == cursor]
            following, events = self._twin.roads.live.events_since(cursor)
            if events:
                self._emit_to(sids, "traffic", events)
            for sid in sids:
                listeners[sid].traffic_cursor = following

    def _emit(self, event: Event, content: Callable[[], object]) -> None:
        if listeners := self._ready(event):
            self._emit_to(list(listeners), event, content())

    def _emit_to(self, sids: list[str], event: str, content: object) -> None:
        if sids:  # no recipient would mean everybody
            self._io.emit(event, content, to=sids)

    def _ready(self, event: Event) -> dict[str, Listener]:
        """Those who want the event and have read what they were sent."""
        most = FRAME_BACKLOG if event in NEWEST_ONLY else JSON_BACKLOG
        listeners = self._listeners.copy().items()
        return {sid: each for sid, each in listeners if event in each.events and self._backlog(sid) < most}

    def _backlog(self, sid: str) -> float:
        server = self._io.server
        socket = server.eio.sockets.get(server.manager.eio_sid_from_sid(sid, "/"))
        return socket.queue.qsize() if socket else math.inf


def _sender() -> str:
    return str(request.sid)  # type: ignore[attr-defined]


def _token() -> Token:
    """The one that the socket was opened with."""
    token: Token = request.environ[TOKEN_KEY]
    return token
