"""How long a robot drives between machines."""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from models.driving.body import TOP_SPEED_M_S
from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.fleet.trips import driving_s
from twin.messages import Point
from twin.production.shop import Shop

REACH_M = 2.0
"""A machine's position may be this far from where a robot can stand, as when it is the machine's centre."""


def carrying_s(shop: Shop, routes: RouteMap | None) -> NDArray[np.float64]:
    """Shape (machines, machines), in the shop's order. Driving only: the shop's handling time is apart.

    By the shortest route on a plan, turns included, and in a straight line without one.
    0 for a machine with no position.
    """
    if routes and len({each.floor for each in shop.machines if each.position}) > 1:
        raise InputError("The machines stand on several floors, and robots drive on one. Leave the plan out.")
    stops = {
        at: _stop(machine.name, machine.position, routes) if routes else machine.position
        for at, machine in enumerate(shop.machines)
        if machine.position
    }
    seconds = np.zeros((len(shop.machines), len(shop.machines)))
    for a, b in combinations(stops, 2):
        try:
            seconds[a, b] = seconds[b, a] = _trip_s(stops[a], stops[b], routes)
        except InputError as error:
            raise InputError(f"From {shop.machines[a].name} to {shop.machines[b].name}: {error}") from None
    return seconds


def _trip_s(start: Point, goal: Point, routes: RouteMap | None) -> float:
    return driving_s(routes.route(start, goal)) if routes else math.dist(start, goal) / TOP_SPEED_M_S


def _stop(name: str, position: Point, routes: RouteMap) -> Point:
    if stop := routes.nearest_free(position, REACH_M):
        return stop
    raise InputError(
        f"No robot can stand within {REACH_M:g} m of {name} at ({position[0]:g}, {position[1]:g}). "
        "Move it to the open floor of the plan."
    )
