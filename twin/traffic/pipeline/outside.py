"""The twin instances of outside publishers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twin.errors import InputError
from twin.traffic.events import Event, LightEvent, SensorEvent, VehicleEvent
from twin.traffic.pipeline.picture import Instance
from twin.traffic.pipeline.publisher import serial_of
from twin.traffic.state import LIGHT_COLOURS, VEHICLE_KINDS, VEHICLE_ROW, EventType, Fixture

MAX_IDS = 10_000
"""Of each type."""
SHOWN_S: dict[EventType, float] = {"vehicle": 10.0, "sensor": 300.0, "light": 300.0}


class Outside:
    """Those of one type."""

    def __init__(self, event_type: EventType) -> None:
        self._type = event_type
        self._admitted: dict[str, tuple[Event, float]] = {}
        """The latest event of each id, and when it was last heard. It may still wait in the queue."""
        self._taken: dict[str, tuple[Event, int]] = {}
        self._shown: tuple[tuple[Fixture, ...], list[Any]] | None = None

    def __len__(self) -> int:
        return len(self._taken)

    def check_room(self, events: Sequence[Event]) -> None:
        if len({event.id for event in events} - self._admitted.keys()) + len(self._admitted) > MAX_IDS:
            raise InputError(
                f"The twin holds {MAX_IDS:,} {self._type}s from outside at most. "
                f"One is forgotten {SHOWN_S[self._type]:.0f} s after its last event."
            )

    def admit(self, events: Sequence[Event], now_s: float) -> list[Event]:
        """Those that are news. A repeat of the latest only shows that the thing is still there."""
        news = []
        for event in events:
            known = self._admitted.get(event.id)
            if known is None or _follows(event, known[0]):
                news.append(event)
            elif event != known[0]:
                continue
            self._admitted[event.id] = (event, now_s)
        return news

    def take(self, events: Sequence[Event], stamp: int) -> None:
        self._taken.update((event.id, (event, stamp)) for event in events if event.id in self._admitted)
        self._shown = None

    def expire(self, now_s: float) -> None:
        oldest_s = now_s - SHOWN_S[self._type]
        for name in [name for name, (_, heard_s) in self._admitted.items() if heard_s < oldest_s]:
            del self._admitted[name]
            self._taken.pop(name, None)
            self._shown = None

    def instances(self, after: int) -> Iterator[Instance]:
        return (event.model_dump(mode="json") for event, stamp in self._taken.values() if stamp > after)

    @property
    def fixtures(self) -> tuple[Fixture, ...]:
        return self._show()[0]

    @property
    def values(self) -> list[Any]:
        """For each of the fixtures, whether it is occupied, or its colour."""
        return self._show()[1]

    @property
    def vehicles(self) -> NDArray[np.void]:
        return np.array(self._show()[1], VEHICLE_ROW)

    def _show(self) -> tuple[tuple[Fixture, ...], list[Any]]:
        if self._shown is None:
            events = [event for event, _ in self._taken.values()]
            fixed = (event for event in events if not isinstance(event, VehicleEvent))
            fixtures = tuple(Fixture(each.id, each.lane, *each.location, each.heading_rad) for each in fixed)
            self._shown = fixtures, [_value(event) for event in events]
        return self._shown


def _follows(event: Event, known: Event) -> bool:
    if event.interval is None or known.interval is None:
        return event != known
    return (event.run, event.interval[1]) > (known.run, known.interval[1])


def _value(event: Event) -> Any:
    if isinstance(event, SensorEvent):
        return event.occupied
    if isinstance(event, LightEvent):
        return LIGHT_COLOURS.index(event.colour)
    serial, kind = serial_of(f"outside {event.id}"), VEHICLE_KINDS.index(event.kind)
    return serial, *event.location, event.heading_rad, event.speed_kmh, event.length_m, kind
