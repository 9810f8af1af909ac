"""The publisher: reads SUMO after each step, and gives that step's events and the run's figures."""

import math
import struct
import time
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from twin.traffic.pipeline import getters as get
from twin.traffic.pipeline.network import RAIL_CLASSES, Network
from twin.traffic.pipeline.orders import Resume, Step, Totals
from twin.traffic.state import KMH_PER_M_S, LIGHT_COLOURS, STANDING_M_S, VEHICLE_KINDS, VEHICLE_ROW, Figures

SLOW_M_S = 10 / KMH_PER_M_S
GAP_M = 2.5
PERSON_LENGTH_M = 0.5
REPORT_ALL_S = 30.0
"""Sensors and lights report when they change, and this often in any case."""

_pack_row = struct.Struct("=" + "".join(VEHICLE_ROW[field].char for field in VEHICLE_ROW.names or ())).pack
_KINDS = {
    **dict.fromkeys(("passenger", "private", "taxi", "hov", "evehicle", "vip", "authority"), "car"),
    **dict.fromkeys(("truck", "trailer", "delivery"), "lorry"),
    **dict.fromkeys(("bus", "coach"), "bus"),
    **dict.fromkeys(("bicycle", "moped", "motorcycle", "scooter"), "bicycle"),
    **dict.fromkeys(RAIL_CLASSES, "rail"),
    "pedestrian": "person",
    "ship": "ship",
}
_COLOURS = {
    letter: LIGHT_COLOURS.index(colour)
    for colour, letters in {"red": "ru", "yellow": "yY", "green": "gGs", "off": "oO"}.items()
    for letter in letters
}


class Traits(NamedTuple):
    """What is asked of a vehicle only once."""

    serial: int
    length_m: float
    kind: int
    depart_delay_s: float


def serial_of(name: str) -> int:
    """Follows from the name, so it is the same after a fault."""
    return zlib.crc32(name.encode())


class Publisher:
    def __init__(self, read: get.Reader, network: Network, resume: Resume | None = None) -> None:
        self._read, self._network = read, network
        self._lane_index = {lane: index for index, lane in enumerate(network.lanes)}
        self._signals = list(network.signals)
        self._arrived, self._arrived_delay_s, self._co2_kg = resume.totals if resume else Totals()
        self._counted = resume.counted if resume else frozenset()
        self._counted_until_s = resume.time_s if resume else -math.inf
        self._arrivals: list[str] = []
        self._traits: dict[str, Traits] = {}
        self._due_s: dict[str, float] = {}
        self._ids: Sequence[str] = ()
        self._losses_s: Sequence[float] = ()
        self._occupied: list[bool] = []
        self._states: list[str] = []
        self._colours = bytearray(len(network.map.lights))
        self._report_all_s = -math.inf
        self.time_s: float = read((get.TIME, None))[0]

    def publish(self) -> Step:
        done_s, begin_s = time.perf_counter(), self.time_s
        lists = ((getter, None) for getter in (get.TIME, get.VEHICLES, get.PERSONS, get.ARRIVED, get.PENDING))
        self.time_s, ids, persons, arrived, pending, on_sensors, states = self._read(
            *lists, self._network.sensing, (get.SIGNAL_STATE, self._signals)
        )
        self._count_arrivals(arrived)
        moving = ((getter, ids) for getter in (get.POSITION, get.ANGLE, get.SPEED, get.TIME_LOSS, get.CO2))
        positions, angles, speeds, self._losses_s, co2_mg_s = self._read(*moving)
        self._ids = ids
        traits = self._traits_of(ids)
        walkers, walker_rows = self._walkers(persons)
        slow_m, standing = self._congestion(ids, speeds, traits)

        is_news = self.time_s > self._counted_until_s
        if is_news:  # a vehicle that is parked off the road gives a large negative number
            self._co2_kg += sum([each for each in co2_mg_s if each > 0]) * (self.time_s - begin_s) * 1e-6
        delay_s = self._arrived_delay_s + self._waited_to_enter_s(pending) + sum(self._losses_s)
        delay_s += sum([each.depart_delay_s for each in traits])
        mean_delay_s = delay_s / max(self._arrived + len(ids) + len(pending), 1)

        report_all = is_news and self.time_s >= self._report_all_s
        if report_all:
            self._report_all_s = self.time_s + REPORT_ALL_S
        arrivals, self._arrivals = (self._arrivals, []) if is_news else ([], self._arrivals)
        return Step(
            (begin_s, self.time_s),
            ids + walkers,
            _rows(traits, positions, angles, speeds) + walker_rows,
            self._sensor_events(on_sensors, report_all),
            self._light_events(states, report_all),
            slow_m,
            Figures(mean_delay_s, standing + len(pending), len(ids), self._arrived, 0.0, self._co2_kg),
            Totals(self._arrived, self._arrived_delay_s, self._co2_kg),
            arrivals,
            done_s,
        )

    def _count_arrivals(self, arrived: Sequence[str]) -> None:
        """SUMO forgets a vehicle as it arrives, so its delay is that of the step before."""
        for vehicle in arrived:
            traits = self._traits.pop(vehicle, None)
            if traits and vehicle not in self._counted:
                loss_s = self._losses_s[self._ids.index(vehicle)] if vehicle in self._ids else 0.0
                self._arrived += 1
                self._arrived_delay_s += loss_s + traits.depart_delay_s
                self._arrivals.append(vehicle)

    def _traits_of(self, ids: Sequence[str]) -> list[Traits]:
        if new := [vehicle for vehicle in ids if vehicle not in self._traits]:
            answers = self._read((get.LENGTH, new), (get.CLASS, new), (get.DEPART_DELAY, new))
            for vehicle, length_m, sumo_class, delay_s in zip(new, *answers, strict=True):
                kind = VEHICLE_KINDS.index(_KINDS.get(sumo_class, "other"))
                self._traits[vehicle] = Traits(serial_of(vehicle), length_m, kind, delay_s)
        return [self._traits[vehicle] for vehicle in ids]

    def _waited_to_enter_s(self, pending: Sequence[str]) -> float:
        if new := [vehicle for vehicle in pending if vehicle not in self._due_s]:
            for vehicle, delay_s in zip(new, self._read((get.DEPART_DELAY, new))[0], strict=True):
                self._due_s[vehicle] = self.time_s - delay_s
        if len(self._due_s) > len(pending):
            self._due_s = {vehicle: self._due_s[vehicle] for vehicle in pending}
        return len(pending) * self.time_s - sum(self._due_s.values())

    def _walkers(self, persons: Sequence[str]) -> tuple[tuple[str, ...], bytes]:
        if not persons:
            return (), b""
        rides = self._read((get.PERSON_RIDE, persons))[0]
        afoot = [person for person, ride in zip(persons, rides, strict=True) if not ride]
        columns = self._read(
            (get.PERSON_POSITION, afoot), (get.PERSON_ANGLE, afoot), (get.PERSON_SPEED, afoot)
        )
        names = tuple(f"person {person}" for person in afoot)  # a vehicle may have the same id
        kind = VEHICLE_KINDS.index("person")
        return names, _rows([Traits(serial_of(name), PERSON_LENGTH_M, kind, 0.0) for name in names], *columns)

    def _congestion(
        self, ids: Sequence[str], speeds: Sequence[float], traits: Sequence[Traits]
    ) -> tuple[dict[int, float], int]:
        slow = [row for row, speed in enumerate(speeds) if speed < SLOW_M_S]
        slow_m: dict[int, float] = {}
        standing = 0
        for row, lane in zip(slow, self._read((get.LANE, [ids[row] for row in slow]))[0], strict=True):
            if lane:  # or else it is parked
                index = self._lane_index[lane]
                slow_m[index] = slow_m.get(index, 0.0) + traits[row].length_m + GAP_M
                standing += speeds[row] < STANDING_M_S
        return slow_m, standing

    def _sensor_events(self, counts: Sequence[int], report_all: bool) -> list[tuple[int, bool]]:
        before, self._occupied = self._occupied, [count > 0 for count in counts]
        if report_all or not before:
            return list(enumerate(self._occupied))
        return [(index, now) for index, now in enumerate(self._occupied) if now is not before[index]]

    def _light_events(self, states: list[str], report_all: bool) -> list[tuple[int, int]]:
        before, self._states = self._states, states
        events = []
        for number, state in enumerate(states):
            if report_all or not before or state != before[number]:
                for index, place in self._network.signals[self._signals[number]]:
                    colour = _COLOURS[state[place : place + 1] or "O"]
                    if report_all or colour != self._colours[index]:
                        self._colours[index] = colour
                        events.append((index, colour))
        return events


def _rows(
    traits: Sequence[Traits],
    positions: Sequence[tuple[float, float]],
    angles: Sequence[float],
    speeds: Sequence[float],
) -> bytes:
    """SUMO's angles are degrees clockwise from north."""
    return b"".join(
        [
            _pack_row(serial, x, y, math.radians(90 - angle), speed * KMH_PER_M_S, length_m, kind)
            for (serial, length_m, kind, _), (x, y), angle, speed in zip(
                traits, positions, angles, speeds, strict=True
            )
        ]
    )
