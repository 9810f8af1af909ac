"""Who listens to what. Each gets what it lacks, and one that does not read gets nothing until it does."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from pydantic import RootModel
from socketio.exceptions import ConnectionRefusedError

from twin.errors import InputError, Unavailable

MAX_VIEWERS, MAX_DEVICES = 250, 100
"""Sockets, counted apart so that neither kind can crowd out the other. Each holds four threads."""
FRAME_BACKLOG, JSON_BACKLOG, BACKLOG_CHARACTERS = 2, 200, 8 * 2**20
"""What may wait for a slow reader before newer packets are dropped."""
LAST_WORD_S = 1.0

Event = Literal["frame", "road-frame", "scans", "positions", "paths", "traffic"]
NEWEST_ONLY: tuple[Event, ...] = ("frame", "road-frame", "traffic")
"""Whoever misses some of these is brought up to date by the next."""
VIEWERS_FULL = (
    f"This server has {MAX_VIEWERS} viewers' sockets at most, and all are taken. Close a page, or add a web "
    "node. Tokens with the role device have sockets of their own."
)
DEVICES_FULL = f"This server has {MAX_DEVICES} devices' sockets at most. Devices can also use HTTP or MQTT."

Proof = TypeVar("Proof")


class Subscription(RootModel[list[Event]]):
    pass


@dataclass(frozen=True)
class Frame:
    event: Event
    content: Mapping[str, Any]
    """Sent each time."""
    parts: Mapping[str, object]
    """Each is sent only to those who lack it. For as long as it is unchanged, it is the same object."""
    on_the_beat: bool = True
    """Between beats, a frame goes only to those who lack a part."""


@dataclass
class Listener(Generic[Proof]):
    """What a socket wants, and what it has been sent since it said so."""

    proof: Proof
    """What it was let in with."""
    may_view: bool
    events: Collection[Event]
    parts: dict[str, object] = field(default_factory=dict)
    traffic_cursor: int | None = None


class Audience(Generic[Proof]):
    """The sockets of one process. Every method may be called from any thread, and none waits for a reader."""

    def __init__(self, server: Any) -> None:
        self._server = server
        self._listeners: dict[str, Listener[Proof]] = {}
        self._seating = threading.Lock()
        self.dropped = 0
        """Frames and events that were kept from a slow reader."""
        server.on("disconnect", lambda sid, _: self._leave(sid))

    @property
    def listeners(self) -> dict[str, Listener[Proof]]:
        return self._listeners.copy()

    @property
    def viewers(self) -> int:
        return sum(each.may_view for each in self.listeners.values())

    @property
    def devices(self) -> int:
        return sum(not each.may_view for each in self.listeners.values())

    def admit(self, sid: str, proof: Proof, may_view: bool) -> None:
        with self._seating:
            if self.viewers < MAX_VIEWERS if may_view else self.devices < MAX_DEVICES:
                self._listeners[sid] = Listener(proof, may_view, {"frame"} if may_view else ())
                return
        self._close_soon(sid)
        raise ConnectionRefusedError(
            VIEWERS_FULL if may_view else DEVICES_FULL, {"retry_s": Unavailable.retry_s}
        )

    def subscribe(self, sid: str, subscription: Subscription) -> dict[str, Any]:
        """Afresh, so that a page that comes back is sent all that it has let go."""
        with self._seating:
            if was := self._listeners.get(sid):
                self._listeners[sid] = Listener(was.proof, was.may_view, set(subscription.root))
        return {"events": subscription.root}

    def refuse(self, sid: str, event: str, error: InputError) -> dict[str, Any]:
        """Gives the acknowledgement. Senders that ask for none hear of it too."""
        answer: dict[str, Any] = {"error": str(error)}
        if isinstance(error, Unavailable):
            answer["retry_s"] = error.retry_s
        if self._keeps_up(sid, JSON_BACKLOG):
            self.send_to([sid], "refused", {"event": event} | answer)
        return answer

    def hang_up(self, is_barred: Callable[[Proof], bool]) -> None:
        for sid, listener in self.listeners.items():
            if is_barred(listener.proof):
                self._leave(sid)
                self._close_soon(sid)
                self._server.disconnect(sid, ignore_queue=True)

    def wants(self, event: Event) -> bool:
        return any(event in each.events for each in self.listeners.values())

    def show(self, frame: Frame) -> None:
        """The frame is encoded once for all who lack the same parts."""
        by_lack: dict[tuple[str, ...], list[str]] = {}
        for sid, viewer in self.ready(frame.event).items():
            lacking = tuple(name for name, part in frame.parts.items() if viewer.parts.get(name) is not part)
            if lacking or frame.on_the_beat:
                by_lack.setdefault(lacking, []).append(sid)
                viewer.parts.update(frame.parts)
        for lacking, sids in by_lack.items():
            self.send_to(
                sids, frame.event, {**frame.content, **{name: frame.parts[name] for name in lacking}}
            )

    def send(self, event: Event, content: Callable[[], object]) -> None:
        if listeners := self.ready(event):
            self.send_to(list(listeners), event, content())

    def send_to(self, sids: list[str], event: str, content: object) -> None:
        if sids:  # no recipient would mean everybody
            self._server.emit(event, content, to=sids, ignore_queue=True)

    def ready(self, event: Event) -> dict[str, Listener[Proof]]:
        """Those who want the event and have read what they were sent. The others count as dropped."""
        most, is_connected = FRAME_BACKLOG if event in NEWEST_ONLY else JSON_BACKLOG, self._is_connected
        wanting = {
            sid: each for sid, each in self.listeners.items() if event in each.events and is_connected(sid)
        }
        ready = {sid: each for sid, each in wanting.items() if self._keeps_up(sid, most)}
        self.dropped += len(wanting) - len(ready)
        return ready

    def _leave(self, sid: str) -> None:
        with self._seating:
            self._listeners.pop(sid, None)

    def _is_connected(self, sid: str) -> bool:
        return bool(self._server.manager.is_connected(sid, "/"))

    def _keeps_up(self, sid: str, most_packets: int) -> bool:
        if not (transport := self._transport(sid)):
            return False
        waiting = transport.queue.queue.copy()
        characters = (len(each.data) for each in waiting if each and each.data)
        return len(waiting) < most_packets and sum(characters) < BACKLOG_CHARACTERS

    def _close_soon(self, sid: str) -> None:
        """A client that has been turned away could otherwise keep its connection, and with it the threads."""
        if transport := self._transport(sid):
            closing = threading.Timer(LAST_WORD_S, transport.close, kwargs={"wait": False})
            closing.daemon = True
            closing.start()

    def _transport(self, sid: str) -> Any:
        return self._server.eio.sockets.get(self._server.manager.eio_sid_from_sid(sid, "/"))
