"""Hears everything on the broker that is not a robot.

It has two connections of its own. Counts must never be lost, so the broker keeps them during an outage.
Readings must never be old, so their connection begins afresh each time.
"""

import functools
import time
from collections.abc import Sequence

from paho.mqtt.client import topic_matches_sub

from app.connectors.backlog import Arrival, Backlog, BacklogSession
from app.connectors.freshness import STALE_S, Freshness
from app.connectors.mqtt import BrokerClient, Delivery
from app.connectors.translations import TRANSLATIONS, Translation
from twin.connections import Broker, BrokerState
from twin.errors import InputError
from twin.loop import Repeater
from twin.messages import Message, PositionMessage, ScanMessage
from twin.sources import Link
from twin.twin import Twin

ROUND_S = 0.05
"""What arrives within one is stored in one write."""
APART_S = 1e-6
TOO_FAST = "Messages came faster than they could be stored. Send batches, or use QoS 1 for machine events."
RETAINED = "The broker had retained it, so it may be of any age. Publish readings without the retain flag."
STALE = f"It was held up for over {STALE_S:.0f} s, and no longer tells where the tag is."

Translated = tuple[Delivery, Sequence[Message]]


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
        self._twin, self._translations, self._lasting = twin, translations, lasting
        self._filters = [each.topic_filter for each in translations]
        self.client: BrokerClient | None = None
        self._backlog, self._freshness = Backlog(self._filters), Freshness()
        self._unacknowledged: list[Arrival] = []
        self._unstored: dict[Translation, list[Translated]] = {}
        self._arrival_s = 0.0

    def step(self) -> None:
        broker = self._twin.connections.status.broker
        if broker != (self.client and self.client.broker):
            self.switch_to(broker)
        for each in self._translations:
            self._twin.sources.tell(each.source, self._link(each))
        if not (self._lasting and self._unacknowledged):  # else the last round could not write: try again
            self._read()
        for translation in list(self._unstored):
            self._store(translation, self._unstored[translation])
            del self._unstored[translation]
        for arrival in self._unacknowledged:
            arrival.acknowledge()
        self._unacknowledged = []

    def switch_to(self, broker: Broker | None) -> None:
        if self.client:
            self.client.stop()
        self.client = None
        if broker and self._filters:
            lasting_id = self._twin.connections.lasting_id() if self._lasting else ""
            new_session = functools.partial(BacklogSession, lasting_id=lasting_id, backlog=self._backlog)
            self.client = BrokerClient(broker, self._filters, new_session)
            self.client.start()

    def _read(self) -> None:
        (self._unacknowledged, dropped), self._unstored = self._backlog.take(), {}
        for each in self._translations:
            if dropped[each.topic_filter]:
                self._twin.sources.refuse(each.source, TOO_FAST, messages=dropped[each.topic_filter])
        # An empty message only clears a retained one.
        for delivery, _, received_s in self._unacknowledged:
            if delivery and delivery.payload and (translation := self._translation_of(delivery.topic)):
                try:
                    messages = self._translate(translation, delivery, time.monotonic() - received_s)
                except InputError as error:
                    self._refuse(translation, delivery, error)
                else:
                    self._unstored.setdefault(translation, []).append((delivery, messages))

    def _translation_of(self, topic: str) -> Translation | None:
        # Matching is slow, so the first word rules most out.
        first_word = topic.partition("/")[0]
        likely = (each for each in self._translations if each.topic_filter.startswith(first_word))
        return next((each for each in likely if topic_matches_sub(each.topic_filter, topic)), None)

    def _translate(self, translation: Translation, delivery: Delivery, waited_s: float) -> Sequence[Message]:
        arrival_s = max(self._twin.clock() - waited_s, self._arrival_s)
        messages = translation.translate(delivery, arrival_s)
        # Equal counts that arrive within one tick of the clock must not look like repeats.
        self._arrival_s = arrival_s + APART_S * (len(messages) + 1)
        if not (messages and isinstance(messages[0], ScanMessage | PositionMessage)):
            return messages
        if delivery.retained:
            raise InputError(RETAINED)
        fresh = self._fresh(messages, arrival_s) if waited_s < STALE_S else []
        if not fresh:
            raise InputError(STALE)
        return fresh

    def _fresh(self, messages: Sequence[Message], arrival_s: float) -> list[Message]:
        def is_fresh(message: Message) -> bool:
            match message:
                case ScanMessage(tag=tag, time=time_s) | PositionMessage(id=tag, time=time_s):
                    # One that is stamped on arrival tells nothing of a clock, and may be a stranger's.
                    return (
                        not time_s or time_s == arrival_s or self._freshness.is_fresh(tag, time_s, arrival_s)
                    )
            return True

        return list(filter(is_fresh, messages))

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
        """A reading's topic may name a person or hold a key."""
        where = f"{delivery.topic[:120]}: " if self._lasting else ""
        self._twin.sources.refuse(translation.source, f"{where}{error}", delivery.payload)

    def _link(self, translation: Translation) -> Link:
        if not self.client:
            return Link(BrokerState.NONE)
        session = self.client.session
        if isinstance(session, BacklogSession) and translation.topic_filter in session.denied:
            advice = f"Let this user read {translation.topic_filter}, then disconnect and connect again."
            return Link(BrokerState.REFUSED, advice)
        return Link(*self.client.health)
