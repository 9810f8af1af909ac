"""A connection to an MQTT broker that mends itself, and never keeps a message to send it later."""

import contextlib
import itertools
import logging
import secrets
import socket
import ssl
import struct
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from app.connectors.buffered_client import BufferedClient
from twin.devices.connections import Broker, BrokerState
from twin.units import DAY_S

KEEPALIVE_S = 5
ANSWER_WITHIN_S = 10.0
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
MAX_PACKET_BYTES = 8 * 2**20
"""An MQTT 5 broker does not even send us more."""
MAX_UNREAD_BYTES = 64 * 2**20
MAX_UNREAD_A_TOPIC = 10
BOOKKEEPING_BYTES = 1024
SESSION_KEPT_S = DAY_S
MAX_UNACKNOWLEDGED = 10_000

log = logging.getLogger(__name__)


class Delivery(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False
    """The broker kept it from before we subscribed, so it may be of any age."""

    @property
    def size_bytes(self) -> int:
        return len(self.topic) + len(self.payload) + BOOKKEEPING_BYTES


class Health(NamedTuple):
    state: BrokerState
    advice: str = ""


class Inbox:
    """Bounded for each topic, so that a device that floods crowds out only its own older messages."""

    def __init__(self) -> None:
        self._lock, self._arrivals = threading.Lock(), itertools.count()
        self._by_topic: dict[str, deque[tuple[int, Delivery]]] = {}
        self._bytes = 0

    def put(self, delivery: Delivery) -> None:
        with self._lock:
            if self._bytes < MAX_UNREAD_BYTES:
                unread = self._by_topic.setdefault(delivery.topic, deque())
                unread.append((next(self._arrivals), delivery))
                self._bytes += delivery.size_bytes
                if len(unread) > MAX_UNREAD_A_TOPIC:
                    self._bytes -= unread.popleft()[1].size_bytes

    def take(self) -> list[Delivery]:
        """Oldest first."""
        with self._lock:
            by_topic, self._by_topic, self._bytes = self._by_topic, {}, 0
        return [delivery for _, delivery in sorted(itertools.chain(*by_topic.values()))]


class Session:
    """One unbroken connection. What is published once it has ended goes nowhere.

    With a `lasting_id`, the broker keeps what we have not acknowledged for the next connection of that id.
    """

    def __init__(
        self, broker: Broker, topics: Sequence[str], protocol: MQTTProtocolVersion, lasting_id: str = ""
    ) -> None:
        self.inbox = Inbox()
        self.answered, self.ended = threading.Event(), threading.Event()
        self.refusal: Health | None = None
        self._broker, self._topics, self._lasts = broker, topics, bool(lasting_id)
        self._qos = 1
        self._client = client = BufferedClient(
            CallbackAPIVersion.VERSION2,
            lasting_id or f"floortwin{secrets.token_hex(7)}",
            clean_session=None if protocol == paho.MQTTv5 else not lasting_id,
            manual_ack=self._lasts,
            protocol=protocol,
            reconnect_on_failure=False,
        )
        if broker.user:
            client.username_pw_set(broker.user, broker.password or None)
        if broker.tls:
            client.tls_set_context(ssl.create_default_context(cadata=broker.ca_certificate or None))
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message, client.on_disconnect = self._on_message, lambda *_: self.end()

    def publish(self, topic: str, payload: bytes) -> None:
        if not self.ended.is_set():
            self._client.publish(topic, payload, qos=0)

    def open(self) -> None:
        options: dict[str, Any] = {}
        if self._client.protocol == paho.MQTTv5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.MaximumPacketSize = MAX_PACKET_BYTES
            if self._lasts:
                properties.SessionExpiryInterval = SESSION_KEPT_S
                properties.ReceiveMaximum = MAX_UNACKNOWLEDGED
            options = {"properties": properties, "clean_start": not self._lasts}
        self._client.connect(self._broker.host, self._broker.port, KEEPALIVE_S, **options)
        self._set_option(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._drop_unsent_on_close(True)
        self._client.loop_start()

    def end(self) -> None:
        self.ended.set()
        self.answered.set()

    def close(self, flush: bool) -> None:
        self.end()
        self._drop_unsent_on_close(not flush)
        self._client.disconnect()
        self._client.loop_stop()

    def _drop_unsent_on_close(self, drop: bool) -> None:
        """Otherwise the system goes on trying, and delivers an old order when the network is back."""
        linger = struct.pack("HH" if sys.platform == "win32" else "ii", drop, 0)
        self._set_option(socket.SOL_SOCKET, socket.SO_LINGER, linger)

    def _set_option(self, level: int, option: int, value: int | bytes) -> None:
        if isinstance(connection := self._client.socket(), socket.socket):
            with contextlib.suppress(OSError):  # it has just closed
                connection.setsockopt(level, option, value)

    def _on_connect(self, client: paho.Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if not reason.is_failure:
            client.subscribe([(topic, self._qos) for topic in self._topics])
        elif str(reason) in ("Bad user name or password", "Not authorized"):
            self.refusal = Health(BrokerState.WRONG_PASSWORD, "Check the user and the password.")
        elif str(reason) != "Unsupported protocol version":
            self.refusal = Health(BrokerState.REFUSED, f"The broker says: {reason}.")

    def _on_subscribe(self, _: Any, __: Any, ___: int, reasons: list[ReasonCode], ____: Any) -> None:
        if denied := [
            topic for topic, reason in zip(self._topics, reasons, strict=False) if reason.is_failure
        ]:
            self.refusal = Health(BrokerState.REFUSED, f"The broker does not let this user read {denied[0]}.")
            self.end()
        self.answered.set()

    def _on_message(self, _: Any, __: Any, message: paho.MQTTMessage) -> None:
        with contextlib.suppress(UnicodeDecodeError):
            self.inbox.put(Delivery(message.topic, bytes(message.payload), message.retain))


class BrokerClient:
    """`session` is None while there is no connection, and another object after each reconnect."""

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        new_session: Callable[[Broker, Sequence[str], MQTTProtocolVersion], Session] = Session,
    ) -> None:
        self.broker, self._topics, self._new_session = broker, topics, new_session
        self.health = Health(BrokerState.CONNECTING)
        self.session: Session | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="MQTT client", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Sends what has been published, but does not wait for a broker that does not answer."""
        self._stopping.set()
        if session := self.session:
            session.end()
            self._thread.join(2)

    def _run(self) -> None:
        retry_s = FIRST_RETRY_S
        while not self._stopping.is_set():
            if session := self._connect():
                self.session, retry_s = session, FIRST_RETRY_S
                self._become(Health(BrokerState.CONNECTED))
                if not self._stopping.is_set():
                    session.ended.wait()
                self.session = None
                session.close(flush=self._stopping.is_set())
                self._become(Health(BrokerState.LOST, "Floortwin keeps trying to connect."))
            self._stopping.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _connect(self) -> Session | None:
        failure = Health(
            BrokerState.UNREACHABLE, "No MQTT broker answers there. Check the port, and mqtts://."
        )
        for protocol in (paho.MQTTv5, paho.MQTTv311):
            try:
                session = self._new_session(self.broker, self._topics, protocol)
                session.open()
            except ssl.SSLCertVerificationError as error:
                advice = f"{error.verify_message}. Check the host's name, or give its CA certificate."
                failure = Health(BrokerState.NOT_TRUSTED, advice[0].upper() + advice[1:])
                break
            except (ssl.SSLError, ConnectionResetError, ValueError):
                break
            except OSError as error:
                failure = Health(
                    BrokerState.UNREACHABLE, f"{error.strerror or 'No answer'}. Check the address."
                )
                break
            if session.answered.wait(ANSWER_WITHIN_S) and not session.ended.is_set():
                return session
            session.close(flush=False)
            if session.refusal:
                failure = session.refusal
                break
        if (self.health.state, failure.state) != (BrokerState.LOST, BrokerState.UNREACHABLE):
            self._become(failure)
        return None

    def _become(self, health: Health) -> None:
        if health != self.health and not self._stopping.is_set():
            level = logging.INFO if health.state == BrokerState.CONNECTED else logging.WARNING
            log.log(level, "The broker %s, for %s: %s. %s", self.broker.url, self._topics[0], *health)
        self.health = health
