"""Runs the simulated world, and sends what its devices would through the twin's own door."""

import math
from collections.abc import Callable

import numpy as np

from twin.demo.chassis import Sensing
from twin.demo.radio import RadioField
from twin.demo.rehearsal import rehearse_world
from twin.demo.world import STEP_S, World
from twin.errors import InputError
from twin.fleet.pilot.pilots import MAX_PILOTS
from twin.fleet.routes import Point, RouteMap
from twin.plan.places import StationKind
from twin.twin import Twin

__all__ = ["STEP_S", "Simulation"]

AREA_PER_PERSON_M2, FEWEST_PEOPLE, MOST_PEOPLE = 120.0, 5, 40
AREA_PER_ROBOT_M2, MOST_ROBOTS = 1000.0, 3


def usual_robots(routes: RouteMap) -> int:
    return min(math.ceil(routes.largest_area.area / AREA_PER_ROBOT_M2), MOST_ROBOTS)


class Simulation:
    def __init__(
        self,
        twin: Twin,
        radio: RadioField,
        seed: int | None = None,
        robots: int | None = None,
        sensing: Sensing = "scanner",
        can_pilot: Callable[[], bool] = lambda: True,
    ) -> None:
        """The robots are switched on once `can_pilot`. People walk from the start."""
        if robots is not None and not 0 <= robots <= MAX_PILOTS:
            raise InputError(f"The demo has from 0 to {MAX_PILOTS} robots, not {robots}.")
        self._twin, self._can_pilot = twin, can_pilot
        # The simulated world is the drawing, whatever the operator does or has done to the plan.
        floor_plan = twin.snapshot.floors.plans[None]
        routes = floor_plan.routes if floor_plan.plan is floor_plan.drawn else RouteMap(floor_plan.drawn)
        area_m2 = routes.largest_area.area
        people = min(max(round(area_m2 / AREA_PER_PERSON_M2), FEWEST_PEOPLE), MOST_PEOPLE)
        robots = usual_robots(routes) if robots is None else robots

        left_at = {each.id: [(each.x, each.y)] for each in twin.snapshot.assets.each() if each.x and each.y}
        berths = self._stations(StationKind.PARKING) + self._stations(StationKind.CHARGER)
        names = [f"Co-bot {number}" for number in range(1, robots + 1)]
        starts = {name: left_at.get(name, []) + berths for name in names}
        self.world = World(routes, radio, np.random.default_rng(seed), people, dict(starts), sensing)
        self._is_on = False

    def step(self) -> None:
        if not self._is_on and self._can_pilot():  # the twin keeps the scans only of robots that it has met
            rehearse_world()
            self._drive()
            self._is_on = True
        if scans := self.world.phone_scans() + self.world.robot_scans(self._twin.clock()):
            self._twin.receive_scans(scans)
        if self._is_on:
            self._drive()
        self.world.step(self._stations(StationKind.CHARGER))

    def _drive(self) -> None:
        for robot, senses in zip(self.world.robots, self.world.senses(self._twin.clock()), strict=True):
            robot.obey(self._twin.drive(senses))

    def _stations(self, kind: StationKind) -> list[Point]:
        return [station.position for station in self._twin.snapshot.floors.stations_on(0, kind)]
