"""Who is heading for each signal. Vehicles are taken to tell their position, speed and next turn."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.traffic.control.junction import Junction
from twin.traffic.state import STANDING_M_S
from twin.traffic.sumo import Sumo

AT_THE_LINE_M = 30.0


class Sight(NamedTuple):
    """One entry for each vehicle, and for each person who waits to cross."""

    link: NDArray[np.int64]
    distance_m: NDArray[np.float64]
    speed_m_s: NDArray[np.float64]
    stood_s: NDArray[np.float64]
    new: NDArray[np.bool_]

    def waiting(self, links: int) -> NDArray[np.bool_]:
        at_line = (self.stood_s > 0) & (self.distance_m < AT_THE_LINE_M)
        return np.bincount(self.link[at_line], minlength=links) > 0


class Lookout:
    def __init__(self, sumo: Sumo, junctions: Iterable[Junction]) -> None:
        self._sumo = sumo
        self._crossings = {
            edge: (each.id, link) for each in junctions for edge, link in each.crossings.items()
        }
        self._bound_for: dict[str, str] = {}
        self._rows: dict[str, list[float]] = {}

    def look(self) -> None:
        rows: dict[str, list[float]] = defaultdict(list)
        before, self._bound_for = self._bound_for, {}
        vehicles, persons = self._sumo.vehicle, self._sumo.person
        signals_ahead, speed_of, stood = vehicles.getNextTLS, vehicles.getSpeed, vehicles.getWaitingTime
        for vehicle in vehicles.getIDList():
            if ahead := signals_ahead(vehicle):
                signal, link, distance_m, _ = ahead[0]
                speed_m_s = speed_of(vehicle)
                stood_s = stood(vehicle) if speed_m_s < STANDING_M_S else 0.0
                if speed_m_s < STANDING_M_S and not stood_s and vehicles.isStopped(vehicle):
                    continue  # parked, or at a stop
                rows[signal] += link, distance_m, speed_m_s, stood_s, before.get(vehicle) != signal
                self._bound_for[vehicle] = signal
        for person in persons.getIDList() if self._crossings else ():
            if (stood_s := persons.getWaitingTime(person)) and (
                crossing := self._crossings.get(persons.getNextEdge(person))
            ):
                rows[crossing[0]] += crossing[1], 0.0, 0.0, stood_s, False
        self._rows = rows

    def at(self, junction: Junction) -> Sight:
        link, distance_m, speed_m_s, stood_s, new = np.array(self._rows[junction.id]).reshape(-1, 5).T.copy()
        return Sight(link.astype(np.int64), distance_m, speed_m_s, stood_s, new > 0)
