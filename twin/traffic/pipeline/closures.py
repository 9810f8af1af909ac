"""Closed lanes, and the vehicles that must go another way."""

from contextlib import suppress
from itertools import pairwise, product

import networkx as nx
from traci import exceptions

from twin.errors import InputError
from twin.traffic.pipeline.network import ROAD_CLASSES, Network
from twin.traffic.pipeline.turns import Turns
from twin.traffic.state import Lane
from twin.traffic.sumo import Sumo


class Closures:
    def __init__(self, sumo: Sumo, network: Network, turns: Turns) -> None:
        self._sumo, self._network, self._turns = sumo, network, turns
        self._closed: set[str] = set()
        self._lost_turns: set[tuple[str, str]] = set()

    def check(self, lane: Lane) -> None:
        """Refuses a closure that would strand traffic, or end SUMO."""
        if lane.id in self._closed:
            raise InputError(f"That lane of {lane.name} is closed already.")
        if lane.use != "road" or not lane.road:
            raise InputError("Only a road's lane can be closed, and not one inside a junction.")
        for stops in (self._sumo.busstop, self._sumo.parkingarea, self._sumo.chargingstation):
            if any(stops.getLaneID(stop) == lane.id for stop in stops.getIDList()):
                raise InputError(f"That lane of {lane.name} must stay open: vehicles have a stop on it.")
        for vehicle_class in sorted(ROAD_CLASSES - self._network.barred[lane.id]):
            before = self._turns.graph(vehicle_class, self._closed)
            after = self._turns.graph(vehicle_class, self._closed | {lane.id})
            if not _has_way_round(before, after, lane.road):
                what = "only lane for some turn or kind of vehicle" if lane.road in after else "only lane"
                raise InputError(
                    f"That is {lane.name}'s {what}, and there is no way round. Set a speed limit instead."
                )
            if (
                before.edges - after.edges
                and self._sumo.simulation.getOption("ignore-route-errors") != "true"
            ):
                raise InputError(
                    f"Closing that lane of {lane.name} breaks routes, which would end this SUMO. "
                    "Start SUMO with --ignore-route-errors to allow it."
                )

    def close(self, lane: str) -> None:
        self._closed.add(lane)
        self._sumo.lane.setAllowed(lane, sorted({"authority", "pedestrian"} - self._network.barred[lane]))
        self._find_lost_turns()
        self._divert(self._sumo.vehicle.getIDList())

    def open(self, lane: str) -> None:
        self._closed.remove(lane)
        self._sumo.lane.setDisallowed(lane, sorted(self._network.barred[lane]))
        self._find_lost_turns()

    def step(self) -> None:
        if self._lost_turns:
            self._divert(self._sumo.simulation.getDepartedIDList())

    def _find_lost_turns(self) -> None:
        self._lost_turns = {
            turn
            for each in ROAD_CLASSES
            for turn in self._turns.graph(each).edges - self._turns.graph(each, self._closed).edges
        }

    def _divert(self, vehicles: tuple[str, ...]) -> None:
        api = self._sumo.vehicle
        for vehicle in vehicles if self._lost_turns else ():
            route = api.getRoute(vehicle)[api.getRouteIndex(vehicle) :]
            if not self._lost_turns.intersection(pairwise(route)):
                continue
            with suppress(exceptions.TraCIException):  # it then waits until the lane opens
                api.rerouteTraveltime(vehicle)
            route = api.getRoute(vehicle)[api.getRouteIndex(vehicle) :]
            if route[-2:] in self._lost_turns:  # a trip to the closed road ends just before it
                with suppress(exceptions.TraCIException):
                    api.changeTarget(vehicle, route[-2])


def _has_way_round(before: nx.DiGraph, after: nx.DiGraph, road: str) -> bool:
    if road in after:
        journeys = list(before.edges - after.edges)
    else:
        journeys = list(product(before.predecessors(road), before.successors(road)))
        if not journeys:
            return False
    return all(nx.has_path(after, start, goal) for start, goal in journeys)
