"""A worker that locates its share of a broker's scans, and hands them to the twin with their fixes.

The broker deals the messages out among the workers and the twin, which all have one shared subscription.
So the twin takes over from workers that die, and nobody keeps a list of them.
"""

import functools
import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from app.clients.remote import RemoteTwin
from app.connectors.backlog import MAX_UNREAD_READINGS_BYTES, TOO_FAST, Backlog, BacklogSession
from app.connectors.freshness import Freshness
from app.connectors.mqtt import BrokerClient
from app.connectors.plain import SCANS_FILTER, scans, shared
from twin.devices.connections import Broker
from twin.devices.sources import LONGEST_REASON
from twin.errors import Busy, InputError, Unavailable
from twin.loop import Repeater
from twin.messages import MAX_ERRORS, ScanMessage
from twin.radio.model import RadioModel
from twin.radio.names import heard_readings, heard_snr, snr_readings

ROUND_S, ROUND_WHILE_OUT_S = 0.1, 1.0
SCANS_A_POST = 1_000

log = logging.getLogger(__name__)


class Worker(Repeater):
    """What the twin cannot take is dropped, as it would be stale by the time that it could."""

    def __init__(self, twin: RemoteTwin, broker: Broker) -> None:
        super().__init__("locator", self._step, ROUND_S)
        self._twin, self._broker = twin, broker
        self._backlog, self._freshness = Backlog([SCANS_FILTER], MAX_UNREAD_READINGS_BYTES), Freshness()
        self._refusals = Counter[str]()
        self._model: RadioModel | None = None
        self._group = ""
        self.client: BrokerClient | None = None
        self._hand_over([])

    def stop(self) -> None:
        super().stop()
        self._leave()

    def _step(self) -> None:
        messages, failure = self._arrived(), None
        for start in range(0, len(messages) or bool(self._refusals or not self.client), SCANS_A_POST):
            try:
                self._hand_over(messages[start : start + SCANS_A_POST])
            except InputError as error:
                failure = error
                if isinstance(error, Unavailable):
                    break
        if failure:
            if not self._is_heard():
                self._leave()  # or its share would be lost for as long as this lasts
            raise Unavailable(str(failure))  # which is logged as one line, and once

    def _is_heard(self) -> bool:
        try:
            self._hand_over([])
        except InputError as error:
            return isinstance(error, Busy)
        return True

    def _arrived(self) -> list[ScanMessage]:
        arrivals, dropped = self._backlog.take()
        if dropped:
            self._refuse(TOO_FAST, dropped.total())
        messages: list[ScanMessage] = []
        for arrival in arrivals:
            if (delivery := arrival.delivery) and delivery.payload:
                waited_s = time.monotonic() - arrival.received_s
                arrival_s = time.time() - waited_s
                try:
                    messages += self._freshness.news(
                        scans(delivery, arrival_s), delivery, arrival_s, waited_s
                    )
                except InputError as error:
                    self._refuse(str(error), 1)
        return messages

    def _refuse(self, reason: str, messages: int) -> None:
        reason = reason[:LONGEST_REASON]
        if reason in self._refusals or len(self._refusals) < MAX_ERRORS:
            self._refusals[reason] += messages

    def _hand_over(self, messages: Sequence[ScanMessage]) -> None:
        """The reply tells of a new model. Until that is here, the twin locates the scans itself."""
        digest = self._model.digest if self._model else ""
        batch = {"scans": list(map(vars, messages)), "fixes": self._fixes(messages), "model_digest": digest}
        told = self._twin.post("located-scans", batch | {"refusals": self._refusals})
        self._refusals.clear()
        if told["model_digest"] != digest:
            self._model = (
                RadioModel.from_bytes(self._twin.get("live-model")) if told["model_digest"] else None
            )
            log.info("Locating with the model %s.", self._model.digest[:12] if self._model else "to come")
        if told["group"] != self._group:
            self._join(told["group"])

    def _fixes(self, messages: Sequence[ScanMessage]) -> list[tuple[float, float, int, float] | None]:
        """None for a single reading, which only the twin can piece together with the tag's others."""
        if not (self._model and messages):
            return [None] * len(messages)
        readings = [heard_readings(message.rssi) for message in messages]
        whole = [len(each) > 1 for each in readings]
        for each, message in zip(readings, messages, strict=True):
            if message.snr:
                each |= snr_readings(heard_snr(message.snr))
        xy, level, radius_m = self._model.locate_scans(list(compress(readings, whole)))
        found = zip(*xy.T.tolist(), level.tolist(), radius_m.tolist(), strict=True)
        fixes = (next(found) if is_whole else None for is_whole in whole)
        return [fix if fix and math.isfinite(sum(fix)) else None for fix in fixes]

    def _leave(self) -> None:
        if self.client:
            self.client.stop()
        self._group, self.client, self.period_s = "", None, ROUND_WHILE_OUT_S

    def _join(self, group: str) -> None:
        self._leave()
        self.period_s = ROUND_S
        new_session = functools.partial(BacklogSession, lasting_id="", backlog=self._backlog)
        self._group, self.client = group, BrokerClient(self._broker, [shared(group)], new_session)
        self.client.start()
