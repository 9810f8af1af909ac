"""Socket.IO: scans, positions and paths come in; frames, and the same three as plain JSON, go out."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from flask import Flask, request
from flask_socketio import ConnectionRefusedError, SocketIO
from pydantic import RootModel

from app import frames
from twin.errors import InputError
from twin.loop import Repeater
from twin.messages import Model, PathMessage, PositionBatch, ScanBatch, parse
from twin.snapshot import Snapshot
from twin.twin import Twin

FRAME_S = 0.1
MAX_SOCKETS = 100
"""Each holds one of the server's threads, so this must stay well below their number."""
MAX_MESSAGE_BYTES = 16 * 2**20
FRAME_BACKLOG, JSON_BACKLOG = 2, 200
"""Packets that may wait for a slow reader before newer ones are dropped."""
PING_S, PING_TIMEOUT_S = 10, 20

Event = Literal["frame", "scans", "positions", "paths"]


class Subscription(RootModel[list[Event]]):
    pass


@dataclass
class Listener:
    events: set[Event] = field(default_factory=lambda: {"frame"})
    roster_key: object = None


def assets_json(snapshot: Snapshot, heard_since_s: float = -math.inf) -> dict[str, Any]:
    return {"assets": [asset._asdict() for asset in snapshot.assets.each(heard_since_s)]}


class Feed:
    def __init__(self, server: Flask, twin: Twin) -> None:
        self._twin = twin
        self._listeners: dict[str, Listener] = {}
        self._last = twin.snapshot
        self.thread = Repeater("socket feed", self._send, FRAME_S)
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
        self._accept("subscribe", Subscription, self._subscribe)
        self._accept("scans", ScanBatch, self.take_scans)
        self._accept("positions", PositionBatch, self._take_positions)
        self._accept("paths", PathMessage, self._take_path)

    def take_scans(self, batch: ScanBatch) -> dict[str, Any]:
        located = self._twin.receive_scans(batch.scans)
        self._emit("scans", lambda: batch.model_dump(exclude_none=True))
        return {"accepted": len(batch.scans), "located": located}

    def _take_positions(self, batch: PositionBatch) -> dict[str, Any]:
        self._twin.receive_positions(batch.assets)
        return {"accepted": len(batch.assets)}

    def _take_path(self, path: PathMessage) -> dict[str, Any]:
        self._twin.receive_path(path)
        self._emit("paths", lambda: path.model_dump(exclude_none=True))
        return {"accepted": 1}

    def _subscribe(self, subscription: Subscription) -> dict[str, Any]:
        self._listeners[_sender()].events = set(subscription.root)
        return {"events": subscription.root}

    def _accept(self, event: str, model: type[Model], take: Callable[[Model], dict[str, Any]]) -> None:
        def handle(content: object = None, *_: object) -> dict[str, Any]:
            try:
                return take(parse(model, content))
            except InputError as error:
                # Senders that ask for no acknowledgement hear of it too.
                self._emit_to([_sender()], "refused", {"event": event, "error": str(error)})
                return {"error": str(error)}

        self._io.on_event(event, handle)

    def _connect(self, _: object = None) -> None:
        if len(self._listeners) >= MAX_SOCKETS:
            raise ConnectionRefusedError(f"This twin serves {MAX_SOCKETS} sockets at most.")
        self._listeners[_sender()] = Listener()

    def _send(self) -> None:
        last, now = self._last, self._twin.snapshot
        self._last = now
        self._send_frame(now)
        if (now.assets.rows["heard_s"] >= last.now_s).any():
            self._emit("positions", lambda: assets_json(now, last.now_s))
        for robot, order in now.fleet.orders.items():
            before = last.fleet.orders.get(robot)
            if before is None or (before.id, before.points) != (order.id, order.points):
                self._emit_to(list(self._ready("paths")), "paths", {"robot": robot, "points": order.points})

    def _send_frame(self, snapshot: Snapshot) -> None:
        if not (viewers := self._ready("frame")):
            return
        revisions = self._twin.jobs.revision + self._twin.connections.status.revision
        frame, key = frames.frame(snapshot, revisions), frames.roster_key(snapshot)
        behind = [sid for sid, viewer in viewers.items() if viewer.roster_key != key]
        self._emit_to([sid for sid in viewers if sid not in behind], "frame", frame)
        if behind:
            self._emit_to(behind, "frame", frame | {"roster": frames.roster(snapshot)})
        for viewer in viewers.values():
            viewer.roster_key = key

    def _emit(self, event: Event, content: Callable[[], object]) -> None:
        if listeners := self._ready(event):
            self._emit_to(list(listeners), event, content())

    def _emit_to(self, sids: list[str], event: str, content: object) -> None:
        if sids:  # no recipient would mean everybody
            self._io.emit(event, content, to=sids)

    def _ready(self, event: Event) -> dict[str, Listener]:
        """Those who want the event and have read what they were sent."""
        most = FRAME_BACKLOG if event == "frame" else JSON_BACKLOG
        listeners = self._listeners.copy().items()
        return {sid: each for sid, each in listeners if event in each.events and self._backlog(sid) < most}

    def _backlog(self, sid: str) -> float:
        server = self._io.server
        socket = server.eio.sockets.get(server.manager.eio_sid_from_sid(sid, "/"))
        return socket.queue.qsize() if socket else math.inf


def _sender() -> str:
    return str(request.sid)  # type: ignore[attr-defined]
