"""Hears everything on the broker that is not a robot.

It has two connections of its own. Counts must never be lost, so the broker keeps them during an outage.
Readings must never be old, so their connection begins afresh each time.
"""

import functools
import time
from collections.abc import Sequence
from typing import Any

from app.connectors.backlog import MAX_UNREAD_READINGS_BYTES, TOO_FAST, Arrival, Backlog, BacklogSession
from app.connectors.freshness import Freshness
from app.connectors.mqtt import MAX_UNREAD_BYTES, BrokerClient, Delivery
from app.connectors.plain import SCANS_FILTER, shared
from app.connectors.translations import TRANSLATIONS, Translation
from twin.devices.connections import Broker, BrokerState
from twin.devices.sources import Link
from twin.errors import InputError, Unavailable
from twin.loop import Repeater
from twin.messages import PositionMessage, ScanMessage
from twin.production.events import APART_S
from twin.tracking.intake import NoRoom
from twin.twin import Twin

ROUND_S = 0.05
"""What arrives within one is stored in one write."""
READINGS_AT_ONCE = 2_000
"""They take far more memory than their JSON."""

Translated = tuple[Delivery, Sequence[Any]]


class Listener(Repeater):
    """Idle until a broker is set. Start it after the twin, and stop it before."""

    def __init__(self, twin: Twin, translations: Sequence[Translation] = TRANSLATIONS) -> None:
        super().__init__("MQTT listener", self._step, ROUND_S)
        self.readings = Line(twin, [each for each in translations if not each.lasting], lasting=False)
        self.counts = Line(twin, [each for each in translations if each.lasting], lasting=True)

    def stop(self) -> None:
        super().stop()
        self.readings.switch_to(None)
        self.counts.switch_to(None)

    def _step(self) -> None:
        try:
            self.readings.step()
        finally:
            self.counts.step()


class Line:
    """One connection, and the way from its messages into the twin."""

    def __init__(self, twin: Twin, translations: Sequence[Translation], lasting: bool) -> None:
        self._twin, self._lasting = twin, lasting
        self._translations = {each.topic_filter: each for each in translations}
        self.client: BrokerClient | None = None
        self._subscriptions = self._wanted_subscriptions()
        self._backlog = Backlog(
            list(self._translations), MAX_UNREAD_BYTES if lasting else MAX_UNREAD_READINGS_BYTES
        )
        self._freshness = Freshness()
        self._unacknowledged: list[Arrival] = []
        self._unstored: dict[str, list[Translated]] = {}
        """By topic filter."""
        self._arrival_s = 0.0

    def step(self) -> None:
        broker = self._twin.connections.status.broker
        if (
            broker != (self.client and self.client.broker)
            or self._subscriptions != self._wanted_subscriptions()
        ):
            self.switch_to(broker)
        for each in self._translations.values():
            self._twin.sources.tell(each.source, self._link(each))
        if not (self._lasting and self._unacknowledged):  # else the last round could not write: try again
            self._read()
        self._store_all()
        for arrival in self._unacknowledged:
            if arrival.acknowledge:
                arrival.acknowledge()
        self._unacknowledged = []

    def switch_to(self, broker: Broker | None) -> None:
        if self.client:
            self.client.stop()
        self.client, self._subscriptions = None, self._wanted_subscriptions()
        if broker and self._subscriptions:
            lasting_id = self._twin.connections.lasting_id() if self._lasting else ""
            new_session = functools.partial(BacklogSession, lasting_id=lasting_id, backlog=self._backlog)
            self.client = BrokerClient(broker, list(self._subscriptions.values()), new_session)
            self.client.start()

    def _wanted_subscriptions(self) -> dict[str, str]:
        group = self._twin.connections.share_group
        return {
            each: shared(group) if group and each == SCANS_FILTER else each for each in self._translations
        }

    def _read(self) -> None:
        (self._unacknowledged, dropped), self._unstored = self._backlog.take(), {}
        for topic_filter, each in self._translations.items():
            if dropped[topic_filter]:
                self._twin.sources.refuse(each.source, TOO_FAST, messages=dropped[topic_filter])
        unstored = 0
        for topic_filter, delivery, _, received_s in self._unacknowledged:
            # An empty message only clears a retained one.
            if delivery and delivery.payload and (translation := self._translations.get(topic_filter)):
                try:
                    messages = self._translate(translation, delivery, time.monotonic() - received_s)
                except InputError as error:
                    self._refuse(translation, delivery, error)
                else:
                    self._unstored.setdefault(topic_filter, []).append((delivery, messages))
                    unstored += len(messages)
            if unstored >= READINGS_AT_ONCE and not self._lasting:
                self._store_all()
                unstored = 0

    def _translate(self, translation: Translation, delivery: Delivery, waited_s: float) -> Sequence[Any]:
        arrival_s = max(self._twin.clock() - waited_s, self._arrival_s)
        messages: Sequence[Any] = translation.translate(delivery, arrival_s)
        # Equal counts that arrive within one tick of the clock must not look like repeats.
        self._arrival_s = arrival_s + APART_S * (len(messages) + 1)
        if messages and isinstance(messages[0], (ScanMessage, PositionMessage)):
            return self._freshness.news(messages, delivery, arrival_s, waited_s)
        return messages

    def _store_all(self) -> None:
        for topic_filter in list(self._unstored):
            self._store(self._translations[topic_filter], self._unstored[topic_filter])
            del self._unstored[topic_filter]

    def _store(self, translation: Translation, translated: list[Translated]) -> None:
        sources, count = self._twin.sources, len(translated)
        try:
            translation.door(self._twin)([message for _, messages in translated for message in messages])
        except Unavailable as error:
            if self._lasting:
                raise
            sources.refuse(translation.source, str(error), messages=count)
        except NoRoom as error:
            taken = [
                delivery
                for delivery, messages in translated
                if error.ids.isdisjoint(each.asset_id for each in messages)
            ]
            sources.refuse(translation.source, str(error), messages=count - len(taken))
            if taken:
                sources.accept(translation.source, taken[-1].payload, len(taken))
        except InputError as error:
            if half := count // 2:  # one bad message must not cost the others
                self._store(translation, translated[:half])
                self._store(translation, translated[half:])
            else:
                self._refuse(translation, translated[0][0], error)
        else:
            sources.accept(translation.source, translated[-1][0].payload, count)

    def _refuse(self, translation: Translation, delivery: Delivery, error: InputError) -> None:
        """A reading's topic may name a person or hold a key."""
        where = f"{delivery.topic[:120]}: " if self._lasting else ""
        self._twin.sources.refuse(translation.source, f"{where}{error}", delivery.payload)

    def _link(self, translation: Translation) -> Link:
        if not self.client:
            return Link(BrokerState.NONE)
        session = self.client.session
        subscription = self._subscriptions[translation.topic_filter]
        if isinstance(session, BacklogSession) and subscription in session.denied:
            advice = f"Let this user read {subscription}, then disconnect and connect again."
            return Link(BrokerState.REFUSED, advice)
        return Link(*self.client.health)
