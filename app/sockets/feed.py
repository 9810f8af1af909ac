"""The twin's Socket.IO. Scans, positions, paths, machine events and traffic come in here, and
`broadcast.py` sends what goes out."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any
from wsgiref.types import WSGIEnvironment

from flask import Flask

from app.sign_in import TOKEN_KEY
from app.sockets.audience import Audience, Subscription
from app.sockets.broadcast import LOOK_S, Broadcast
from app.sockets.transport import socket_server
from twin.access.acting import INCLUDES, Actor, Role, acting, require
from twin.access.tokens import Token
from twin.devices.sources import Source
from twin.errors import Forbidden, InputError
from twin.loop import Repeater
from twin.messages import Model, PathMessage, PositionBatch, ScanBatch, parse
from twin.production.events import MachineEvents
from twin.traffic.events import TrafficEvents
from twin.twin import Twin

if TYPE_CHECKING:
    from app.sockets.relay import Publisher

Answer = dict[str, Any]


class Feed:
    def __init__(self, application: Flask, twin: Twin, publisher: "Publisher | None" = None) -> None:
        self._twin, self.publisher = twin, publisher
        self._server = socket_server(application)
        self.audience: Audience[Token] = Audience(self._server)
        self.broadcast = Broadcast(twin, self.audience, publisher)
        self.thread = Repeater("socket feed", self.broadcast.step, LOOK_S)
        self._server.on("connect", self._connect)
        self._on("subscribe", Role.VIEWER, Subscription, self.audience.subscribe)
        self._on_report("scans", ScanBatch, self.take_scans)
        self._on_report("positions", PositionBatch, self._take_positions)
        self._on_report("paths", PathMessage, self._take_path)
        self._on_report("machine-events", MachineEvents, self._take_machine_events)
        self._on_report("traffic", TrafficEvents, self._take_traffic)
        twin.tokens.when_revoked(self._hang_up)

    def take_scans(self, batch: ScanBatch) -> Answer:
        return {"accepted": len(batch.scans), "located": self._twin.receive_scans(batch.scans)}

    def _take_positions(self, batch: PositionBatch) -> Answer:
        self._twin.receive_positions(batch.assets)
        return {"accepted": len(batch.assets)}

    def _take_path(self, path: PathMessage) -> Answer:
        self._twin.receive_path(path)
        public = {"robot": self._twin.tags.public_id(path.robot)}
        self.audience.send("paths", lambda: path.model_dump(exclude_none=True) | public)
        return {"accepted": 1}

    def _take_machine_events(self, batch: MachineEvents) -> Answer:
        self._twin.production.machines.receive(batch.stamped(self._twin.clock()))
        return {"accepted": len(batch.events)}

    def _take_traffic(self, events: TrafficEvents) -> Answer:
        return {"accepted": self._twin.roads.live.receive(events)}

    def _on_report(self, event: str, model: type[Model], take: Callable[[Model], Answer]) -> None:
        self._on(event, Role.DEVICE, model, lambda _, message: take(message))

    def _on(self, event: str, role: Role, model: type[Model], take: Callable[[str, Model], Answer]) -> None:
        source, reporting = Source("socket", event), role == Role.DEVICE

        def handle(sid: str, content: object = None, *_: object) -> Answer | None:
            if not (environ := self._server.get_environ(sid)):  # it has just gone
                return None
            token = environ[TOKEN_KEY]
            noted = self._twin.sources.hearing(source, content) if reporting else nullcontext()
            try:
                with noted, acting(Actor(token.name, token.role, reporting=reporting)):
                    if token.id and not self._twin.tokens.use(token.digest):
                        raise Forbidden("Your token has been revoked.")
                    require(role)
                    return take(sid, parse(model, content))
            except InputError as error:
                return self.audience.refuse(sid, event, error)

        self._server.on(event, handle)

    def _connect(self, sid: str, environ: WSGIEnvironment, _: object = None) -> None:
        token = environ[TOKEN_KEY]
        self.audience.admit(sid, token, may_view=Role.VIEWER in INCLUDES[token.role])
        if self._twin.tokens.is_revoked(token):  # since it was checked
            self._hang_up(token)

    def _hang_up(self, revoked: Token) -> None:
        self.audience.hang_up(lambda token: token.id == revoked.id)
