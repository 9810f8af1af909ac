"""Where the twin's messages come from, and how each source is doing.

Whatever takes messages in does so inside `with sources.hearing(Source("socket", event), content):`.
"""

import logging
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from twin.devices.agents import Agents
from twin.devices.excerpts import excerpt, head
from twin.errors import InputError
from twin.loop import Clock
from twin.store.database import Database

MACHINES_TOPIC = "floortwin/machine-events"
SCANS_TOPIC, POSITIONS_TOPIC = "floortwin/scans", "floortwin/positions"
RATE_OVER_S = 60
REFUSALS_KEPT = 5
LONGEST_REASON = 300

Transport = Literal["http", "socket", "mqtt", "mtconnect"]

log = logging.getLogger(__name__)


class Source(NamedTuple):
    transport: Transport
    name: str
    """The program's own word for a kind of message, or an agent's name. Never a sender's choice."""


OVERHEARING = (Source("mqtt", "espresense"), Source("http", "find3-passive"))
"""Their messages tell of passers-by, so none is kept to be quoted."""


class Link(NamedTuple):
    """Of a source that the twin connects to."""

    state: str
    advice: str = ""
    devices: tuple[str, ...] = ()
    """Those that it has been found to speak for."""

    @property
    def is_up(self) -> bool:
        return self.state == "connected"


class Refused(NamedTuple):
    time_s: float
    reason: str
    excerpt: str
    times: int
    """In a row, for this reason."""


class SourceReport(NamedTuple):
    link: Link | None = None
    accepted: int = 0
    refused: int = 0
    """Both since the twin started."""
    per_minute: int = 0
    heard_s: float | None = None
    excerpt: str = ""
    refusals: tuple[Refused, ...] = ()
    """Newest first."""


@dataclass
class _Tally:
    link: Link | None = None
    accepted: int = 0
    refused: int = 0
    heard_s: float | None = None
    head: bytes = b""
    by_second: dict[int, int] = field(default_factory=dict)
    refusals: deque[Refused] = field(default_factory=lambda: deque(maxlen=REFUSALS_KEPT))


class Sources:
    """Every method may be called from any thread. While `discreet`, reports quote no message."""

    def __init__(
        self, database: Database, clock: Clock, discreet: Callable[[], bool] = lambda: False
    ) -> None:
        self.agents, self._discreet = Agents(database), discreet
        self._clock, self._lock = clock, threading.Lock()
        self._tallies = defaultdict[Source, _Tally](_Tally)
        self._link_changes = 0

    @property
    def revision(self) -> int:
        """Messages do not raise it, or a busy source would keep every page redrawing."""
        return self.agents.revision + self._link_changes

    @contextmanager
    def hearing(self, source: Source, content: object) -> Iterator[None]:
        """Notes the message as accepted, or as refused if an `InputError` passes through."""
        try:
            yield
        except InputError as error:
            self.refuse(source, str(error), content)
            raise
        self.accept(source, content)

    def accept(self, source: Source, content: object, messages: int = 1) -> None:
        """`content` is the last of the messages: JSON, as bytes or decoded."""
        now_s, start = self._clock(), _head(source, content)
        with self._lock:
            tally = self._tallies[source]
            tally.accepted += messages
            tally.heard_s, tally.head = now_s, start
            tally.by_second[int(now_s)] = tally.by_second.get(int(now_s), 0) + messages
            if len(tally.by_second) > RATE_OVER_S:
                del tally.by_second[next(iter(tally.by_second))]

    def refuse(self, source: Source, reason: str, content: object = b"", messages: int = 1) -> None:
        refusal = Refused(self._clock(), reason[:LONGEST_REASON], excerpt(_head(source, content)), messages)
        with self._lock:
            tally = self._tallies[source]
            tally.refused += messages
            if tally.refusals and tally.refusals[0].reason == refusal.reason:
                refusal = refusal._replace(times=tally.refusals.popleft().times + messages)
            tally.refusals.appendleft(refusal)

    def tell(self, source: Source, link: Link | None) -> None:
        with self._lock:
            tally = self._tallies[source]
            self._link_changes += link != tally.link
            before, tally.link = tally.link, link
        if link and source.transport == "mtconnect" and link.state != (before and before.state):
            level = logging.INFO if link.is_up else logging.WARNING
            log.log(level, "The agent %s: %s. %s", source.name, link.state, link.advice)

    def forget(self, source: Source) -> None:
        with self._lock:
            self._tallies.pop(source, None)

    def drop_excerpts(self) -> None:
        with self._lock:
            for tally in self._tallies.values():
                tally.head, tally.refusals = b"", deque(_unquoted(tally.refusals), REFUSALS_KEPT)

    def known(self) -> list[Source]:
        with self._lock:
            return sorted(self._tallies)

    def report(self, source: Source) -> SourceReport:
        since_s, discreet = int(self._clock()) - RATE_OVER_S, self._discreet()
        with self._lock:
            tally = self._tallies.get(source, _Tally())
            return SourceReport(
                tally.link,
                tally.accepted,
                tally.refused,
                sum(count for second, count in tally.by_second.items() if second > since_s),
                tally.heard_s,
                "" if discreet else excerpt(tally.head),
                tuple(_unquoted(tally.refusals) if discreet else tally.refusals),
            )


def _head(source: Source, content: object) -> bytes:
    return b"" if source in OVERHEARING else head(content)


def _unquoted(refusals: deque[Refused]) -> list[Refused]:
    return [each._replace(excerpt="") for each in refusals]
