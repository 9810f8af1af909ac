"""Moves the simulated bodies, and sends what their devices would through the twin's own door."""

import math

import numpy as np
import shapely

from twin.demo.bodies import WALKING_M_S, Person, Robot
from twin.demo.radio import DEVICE_OFFSET_DB, RadioField
from twin.fleet.routes import Point, RouteMap
from twin.messages import ScanMessage
from twin.twin import Twin

STEP_S = 0.1
STEPS_PER_SCAN = 10
AREA_PER_PERSON_M2, FEWEST_PEOPLE, MOST_PEOPLE = 120.0, 5, 40
AREA_PER_ROBOT_M2, MOST_ROBOTS = 1000.0, 3


class Simulation:
    def __init__(self, twin: Twin, radio: RadioField, seed: int | None = None) -> None:
        self._twin, self._radio = twin, radio
        self._rng = np.random.default_rng(seed)
        self._steps = 0
        # The simulated world stays as it was at the start, whatever the operator does to the plan.
        self._routes: RouteMap = twin.snapshot.floors.plans[None].routes
        area_m2 = self._routes.largest_area.area
        people = min(max(round(area_m2 / AREA_PER_PERSON_M2), FEWEST_PEOPLE), MOST_PEOPLE)
        robots = min(math.ceil(area_m2 / AREA_PER_ROBOT_M2), MOST_ROBOTS)

        self.people = [
            Person(f"Worker {number}", spot, self._rng.uniform(*WALKING_M_S))
            for number, spot in enumerate(self._spots(self._rng, people), 1)
        ]
        left_at = {each.id: (each.x, each.y) for each in twin.snapshot.assets.each() if each.x and each.y}
        self.robots = [
            Robot(name := f"Co-bot {number}", left_at.get(name, spot))
            for number, spot in enumerate(self._spots(np.random.default_rng(0), robots), 1)
        ]
        self._offsets_db = self._rng.normal(0, DEVICE_OFFSET_DB, people + robots)

    def step(self) -> None:
        fleet = self._twin.snapshot.fleet
        for robot in self.robots:
            robot.step(STEP_S, fleet.orders.get(robot.name))
            self._twin.receive_robot(robot.report())
        if self._steps % STEPS_PER_SCAN == 0:
            self._twin.receive_scans(self.scans())
        self._steps += 1
        robot_positions = [robot.position for robot in self.robots]
        traffic = [shapely.LineString(fleet.way_ahead(robot)) for robot in fleet.orders]
        for person in self.people:
            person.step(STEP_S, self._routes, robot_positions, traffic, self._rng)

    def scans(self) -> list[ScanMessage]:
        bodies: list[Person | Robot] = [*self.people, *self.robots]
        mean_dbm = self._radio.mean_dbm(np.array([body.position for body in bodies]))
        heard = self._radio.measure(mean_dbm, self._offsets_db, self._rng)
        return [
            ScanMessage(
                tag=body.name,
                kind="robot" if isinstance(body, Robot) else "person",
                rssi={
                    name: dbm
                    for name, dbm in zip(self._radio.names, scan, strict=True)
                    if not math.isnan(dbm)
                },
            )
            for body, scan in zip(bodies, heard.tolist(), strict=True)
        ]

    def _spots(self, rng: np.random.Generator, count: int) -> list[Point]:
        return [(x, y) for x, y in self._routes.random_points(rng, count).tolist()]
