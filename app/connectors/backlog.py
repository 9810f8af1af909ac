"""What has come from the broker and waits for the twin, in order."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from paho.mqtt import client as paho
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.matcher import MQTTMatcher
from paho.mqtt.reasoncodes import ReasonCode

from app.connectors.mqtt import MAX_UNACKNOWLEDGED, MAX_UNREAD_BYTES, Delivery, Session
from twin.devices.connections import Broker

MAX_UNREAD_READINGS_BYTES = 16 * 2**20
"""Some seconds' work. More would be stale before its turn."""
TOO_FAST = "Messages came faster than they could be stored. Send batches, or use QoS 1 for machine events."


class Arrival(NamedTuple):
    topic_filter: str
    delivery: Delivery | None
    """None if it has come before, and only its acknowledgement was lost."""
    acknowledge: Callable[[], None] | None
    received_s: float
    """By the monotonic clock."""


class Backlog:
    """It outlives each connection."""

    def __init__(self, filters: Sequence[str], most_bytes: int = MAX_UNREAD_BYTES) -> None:
        self._most_bytes, self._lock = most_bytes, threading.Lock()
        self._filters: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        for each in filters:
            self._filters[each] = each
        self._arrivals: list[Arrival] = []
        self._bytes, self._dropped = 0, Counter[str]()
        self._recent: dict[int, int] = {}

    def put(self, message: paho.MQTTMessage, acknowledge: Callable[[], None]) -> bool:
        """False if there is no room for a message that the broker can send again."""
        delivery = Delivery(message.topic, bytes(message.payload), message.retain)
        topic_filter = self._filter_of(delivery.topic)
        with self._lock:
            if self._bytes >= self._most_bytes:
                if not message.qos:
                    self._dropped[topic_filter] += 1
                return not message.qos
            is_repeat = message.qos and self._has_come(message, hash(delivery))
            arrival = Arrival(topic_filter, None if is_repeat else delivery, acknowledge, time.monotonic())
            self._arrivals.append(arrival)
            self._bytes += delivery.size_bytes
            return True

    def put_plain(self, messages: list[tuple[bytes, bytes]]) -> None:
        """Topics and payloads that need no acknowledgement."""
        now_s, topics = time.monotonic(), {topic: topic.decode(errors="replace") for topic, _ in messages}
        filters = {topic: self._filter_of(text) for topic, text in topics.items()}
        with self._lock:
            for topic, payload in messages:
                if self._bytes >= self._most_bytes:
                    self._dropped[filters[topic]] += 1
                else:
                    delivery = Delivery(topics[topic], payload)
                    self._arrivals.append(Arrival(filters[topic], delivery, None, now_s))
                    self._bytes += delivery.size_bytes

    def take(self) -> tuple[list[Arrival], Counter[str]]:
        """With how many were dropped for each topic filter."""
        with self._lock:
            taken = self._arrivals, self._dropped
            self._arrivals, self._bytes, self._dropped = [], 0, Counter()
        return taken

    def _filter_of(self, topic: str) -> str:
        return next(self._filters.iter_match(topic), "")

    def _has_come(self, message: paho.MQTTMessage, digest: int) -> bool:
        before = self._recent.pop(message.mid, None)
        self._recent[message.mid] = digest
        if len(self._recent) > MAX_UNACKNOWLEDGED:
            del self._recent[next(iter(self._recent))]
        return message.dup and before == digest


class BacklogSession(Session):
    """A topic that the broker denies leaves the others working.

    With a `lasting_id`, the broker keeps each message until the twin has stored it. Without, it keeps none.
    """

    def __init__(
        self,
        broker: Broker,
        topics: Sequence[str],
        protocol: MQTTProtocolVersion,
        lasting_id: str,
        backlog: Backlog,
    ) -> None:
        super().__init__(broker, topics, protocol, lasting_id)
        self._backlog, self._qos = backlog, 1 if lasting_id else 0
        self._client.on_plain = backlog.put_plain
        self.denied: set[str] = set()

    def _on_subscribe(self, _: Any, __: Any, ___: int, reasons: list[ReasonCode], ____: Any) -> None:
        self.denied = {
            topic for topic, reason in zip(self._topics, reasons, strict=False) if reason.is_failure
        }
        self.answered.set()

    def _on_message(self, _: Any, __: Any, message: paho.MQTTMessage) -> None:
        mid, qos = message.mid, message.qos

        def acknowledge() -> None:
            if qos and not self.ended.is_set():
                self._client.ack(mid, qos)

        with contextlib.suppress(UnicodeDecodeError):
            if not (qos and self.ended.is_set()) and not self._backlog.put(message, acknowledge):
                self.end()  # the next connection is sent it again
