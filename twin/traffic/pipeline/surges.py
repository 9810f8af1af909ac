"""A surge of lorries, which enter one after another."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import networkx as nx
from traci import exceptions

from twin.errors import InputError
from twin.traffic.pipeline.orders import Imposed
from twin.traffic.sumo import Sumo

HEADWAY_S = 2.0
ROUTES = 8
TRIES = 40
MAX_ROADS_EACH_WAY = 15
LORRY = "floortwin.lorry"


def draw_routes(graph: nx.DiGraph, road: str | None, seed: int) -> tuple[tuple[str, ...], ...]:
    """The longest of some random drives, through the road if one is given."""
    roads = [each for each in graph if road in (None, each)]
    if not roads:
        raise InputError("Lorries may not drive there, or it is closed.")
    draw = random.Random(seed)
    routes = set()
    for middle in draw.choices(roads, k=TRIES):
        way_in = _wander(graph.pred, [middle], draw)[::-1]
        routes.add(tuple(_wander(graph.succ, way_in, draw)))
    return tuple(sorted(routes, key=lambda route: (-len(route), route))[:ROUTES])


def _wander(turns: Mapping[str, Mapping[str, Any]], route: list[str], draw: random.Random) -> list[str]:
    for _ in range(MAX_ROADS_EACH_WAY):
        ways = [road for road, turn in turns[route[-1]].items() if not (turn["turns_back"] or road in route)]
        if not ways:
            break
        route.append(draw.choice(ways))
    return route


def send_lorries(sumo: Sumo, surge: Imposed, now_s: float, step_s: float) -> None:
    """Adds those that fell due in the last step. It keeps no state, so it goes on after a fault."""
    first, last = (
        math.floor(round(at_s - surge.since_s, 3) / HEADWAY_S) + 1 for at_s in (now_s - step_s, now_s)
    )
    for number in range(max(first, 0), min(last, int(surge.amount))):
        if LORRY not in sumo.vehicletype.getIDList():
            _define_lorry(sumo)
        name = f"{_prefix(surge)}{number}"
        with suppress(exceptions.TraCIException):  # its first road has been closed since
            sumo.route.add(name, surge.routes[number % len(surge.routes)])
            sumo.vehicle.add(name, name, LORRY, departLane="best", departSpeed="max")


def call_off(sumo: Sumo, surge: Imposed) -> None:
    """Those that are on the road finish their trips."""
    for vehicle in sumo.simulation.getPendingVehicles():
        if vehicle.startswith(_prefix(surge)):
            sumo.vehicle.remove(vehicle)


def _prefix(surge: Imposed) -> str:
    return f"{LORRY}.{surge.measure.id}."


def _define_lorry(sumo: Sumo) -> None:
    types = sumo.vehicletype
    types.copy("DEFAULT_VEHTYPE", LORRY)
    types.setVehicleClass(LORRY, "truck")
    types.setShapeClass(LORRY, "truck")
    types.setEmissionClass(LORRY, "HBEFA3/HDV")
    types.setLength(LORRY, 12.0)
    types.setWidth(LORRY, 2.5)
    types.setAccel(LORRY, 1.1)
    types.setMaxSpeed(LORRY, 25.0)
