"""Places induction loops: before the stop lines of signals first, and then along the main roads."""

from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple
from xml.etree.ElementTree import Element

from twin.errors import InputError
from twin.traffic.scenarios.markup import Attributes
from twin.traffic.scenarios.sketch import add
from twin.traffic.scenarios.vetting import NOWHERE

LOOP_TAGS = {"inductionLoop", "e1Detector"}
MAX_SENSORS = 500
SENSORS_WITHOUT_SIGNALS = 20
SETBACK_M = 30.0
PERIOD_S = 60
MOTOR_CLASSES = {"all", "passenger", "bus", "truck", "delivery"}


class Lane(NamedTuple):
    id: str
    length_m: float
    limit_m_s: float


class SensorPlanner:
    """Learns the lanes and the scenario's own loops as its files go by."""

    def __init__(self, wanted: int | None) -> None:
        if wanted is not None and not 0 <= wanted <= MAX_SENSORS:
            raise InputError(f"The number of sensors must be from 0 to {MAX_SENSORS}.")
        self._wanted = wanted
        self._lanes: dict[str, Lane] = {}
        self._signalled: set[str] = set()
        self._taken: set[str] = set()

    def admits(self, tag: str, attributes: Attributes) -> bool:
        """False for one of the scenario's own loops, if there are enough already."""
        if tag == "lane" and "shape" in attributes and _carries_motors(attributes):
            name = attributes.get("id", ":")
            if not name.startswith(":"):
                self._lanes[name] = Lane(name, _number(attributes, "length"), _number(attributes, "speed"))
        elif tag == "connection" and "tl" in attributes:
            self._signalled.add(f"{attributes.get('from')}_{attributes.get('fromLane')}")
        elif tag in LOOP_TAGS:
            if len(self._taken) == self._wanted:
                return False
            self._taken.add(attributes.get("id", ""))
        return True

    def loops(self) -> Element:
        """An additional file, which is empty if none are needed."""
        if self._wanted is not None:
            needed = self._wanted - len(self._taken)
        elif self._taken:
            needed = 0
        else:
            needed = len(self._signalled & self._lanes.keys()) or min(
                len(self._lanes), SENSORS_WITHOUT_SIGNALS
            )
        loops = Element("additional")
        for name, lane, at_m in islice(self._places(), min(needed, MAX_SENSORS)):
            add(loops, "inductionLoop", id=name, lane=lane.id, pos=at_m, period=PERIOD_S, file=NOWHERE)
        return loops

    def _places(self) -> Iterator[tuple[str, Lane, float]]:
        """Once every lane has a loop, further ones go upstream of it."""
        lanes = sorted(
            self._lanes.values(),
            key=lambda lane: (lane.id not in self._signalled, -lane.limit_m_s * min(lane.length_m, 300)),
        )
        for row in count(1) if lanes else ():
            for lane in lanes:
                name = f"loop_{lane.id}" if row == 1 else f"loop{row}_{lane.id}"
                setback_m = SETBACK_M if lane.id in self._signalled else lane.length_m
                if name not in self._taken:
                    yield name, lane, max(lane.length_m - setback_m, lane.length_m / 2) / row


def _carries_motors(lane: Attributes) -> bool:
    barred = set(lane.get("disallow", "").split())
    if "all" in barred or {"passenger", "bus"} <= barred:
        return False
    return not MOTOR_CLASSES.isdisjoint((lane.get("allow") or "all").split())


def _number(lane: Attributes, name: str) -> float:
    try:
        return float(lane[name])
    except (KeyError, ValueError):
        raise ValueError(f"the {name} of lane '{lane['id']}' is not a number") from None
