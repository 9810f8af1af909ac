"""Hears everything on the broker that is not a robot.

It has a connection of its own: robots must never be sent or told what is old, and counts must never be lost.
"""

import functools
from collections.abc import Sequence

from paho.mqtt.client import topic_matches_sub

from app.connectors.backlog import Arrival, Backlog, LastingSession
from app.connectors.mqtt import BrokerClient, Delivery
from app.connectors.translations import TRANSLATIONS, Translation
from twin.connections import Broker, BrokerState
from twin.errors import InputError
from twin.loop import Repeater
from twin.messages import Message
from twin.sources import Link
from twin.twin import Twin

ROUND_S = 0.05
"""What arrives within one is stored in one write."""
QUIET_S = 0.2
APART_S = 1e-6
TOO_FAST = "Messages came faster than they could be stored. Send batches, or use QoS 1."

Translated = tuple[Delivery, Sequence[Message]]


class Listener(Repeater):
    """Idle until a broker is set. Start it after the twin, and stop it before."""

    def __init__(self, twin: Twin, translations: Sequence[Translation] = TRANSLATIONS) -> None:
        super().__init__("MQTT listener", self._step, ROUND_S)
        self._twin, self._translations = twin, translations
        self._filters = [each.topic_filter for each in translations]
        self._client: BrokerClient | None = None
        self._backlog = Backlog(self._filters)
        self._unacknowledged: list[Arrival] = []
        self._unstored: dict[Translation, list[Translated]] = {}
        self._arrival_s = 0.0

    def stop(self) -> None:
        super().stop()
        self._switch_to(None)

    def _step(self) -> None:
        broker = self._twin.connections.status.broker
        if broker != (self._client and self._client.broker):
            self._switch_to(broker)
        for each in self._translations:
            self._twin.sources.tell(each.source, self._link(each))
        if not self._unacknowledged:  # otherwise the last round could not write, and is tried again
            self._read()
        for translation in list(self._unstored):
            self._store(translation, self._unstored[translation])
            del self._unstored[translation]
        for arrival in self._unacknowledged:
            arrival.acknowledge()
        self._unacknowledged = []

    def _read(self) -> None:
        self._unacknowledged, dropped = self._backlog.take(QUIET_S)
        deliveries = [each.delivery for each in self._unacknowledged if each.delivery]
        for each in self._translations:
            if dropped[each.topic_filter]:
                self._twin.sources.refuse(each.source, TOO_FAST, messages=dropped[each.topic_filter])
            for delivery in deliveries:
                # An empty message only clears a retained one.
                if delivery.payload and topic_matches_sub(each.topic_filter, delivery.topic):
                    self._translate(each, delivery)

    def _translate(self, translation: Translation, delivery: Delivery) -> None:
        arrival_s = max(self._twin.clock(), self._arrival_s)
        try:
            messages = translation.translate(delivery, arrival_s)
        except InputError as error:
            self._refuse(translation, delivery, error)
        else:
            # Equal counts that arrive within one tick of the clock must not look like repeats.
            self._arrival_s = arrival_s + APART_S * (len(messages) + 1)
            self._unstored.setdefault(translation, []).append((delivery, messages))

    def _store(self, translation: Translation, translated: list[Translated]) -> None:
        try:
            translation.door(self._twin)([message for _, messages in translated for message in messages])
        except InputError as error:
            if half := len(translated) // 2:  # one bad message must not cost the others
                self._store(translation, translated[:half])
                self._store(translation, translated[half:])
            else:
                self._refuse(translation, translated[0][0], error)
        else:
            for delivery, _ in translated:
                self._twin.sources.accept(translation.source, delivery.payload)

    def _refuse(self, translation: Translation, delivery: Delivery, error: InputError) -> None:
        self._twin.sources.refuse(translation.source, f"{delivery.topic[:120]}: {error}", delivery.payload)

    def _link(self, translation: Translation) -> Link:
        if not self._client:
            return Link(BrokerState.NONE)
        session = self._client.session
        if isinstance(session, LastingSession) and translation.topic_filter in session.denied:
            advice = f"Let this user read {translation.topic_filter}, then disconnect and connect again."
            return Link(BrokerState.REFUSED, advice)
        return Link(*self._client.health)

    def _switch_to(self, broker: Broker | None) -> None:
        if self._client:
            self._client.stop()
        self._client = None
        if broker:
            lasting_id = self._twin.connections.lasting_id()
            new_session = functools.partial(LastingSession, lasting_id=lasting_id, backlog=self._backlog)
            self._client = BrokerClient(broker, self._filters, new_session)
            self._client.start()
