"""The simulated floor with its people and robots. Only it knows where they truly are."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.driving.body import RADIUS_M
from models.driving.clearance import clearance_at
from twin.demo.chassis import Chassis, Sensing
from twin.demo.people import BODY_M, People
from twin.demo.radio import DEVICE_OFFSET_DB, RadioField
from twin.errors import InputError
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.fleet.pilot.messages import RobotSenses
from twin.fleet.routes import Point, RouteMap
from twin.messages import Kind, ScanMessage

STEP_S = 0.1
STEPS_PER_PHONE_SCAN = 10
APART_M = 1.2
ROOMY_M, TIGHT_M = 0.8, RADIUS_M + 0.03
SPOTS_TRIED = 2_000


class RobotRadio(NamedTuple):
    period_s: float = 1.0
    late_s: tuple[float, float] = (0.2, 2.0)
    """The least and the most time from a scan to its arrival."""


class World:
    def __init__(
        self,
        routes: RouteMap,
        radio: RadioField,
        rng: np.random.Generator,
        people: int,
        robots: dict[str, Sequence[Point]],
        sensing: Sensing,
        robot_radio: RobotRadio = RobotRadio(),  # noqa: B008
    ) -> None:
        """Each robot starts at the first of its places that is free, or else anywhere."""
        self._radio, self._rng, self._robot_radio = radio, rng, robot_radio
        self.floor, self._solids = clearance_of_plan(routes.plan), solids_of_plan(routes.plan)
        spots = [(x, y) for x, y in routes.random_points(rng, SPOTS_TRIED).tolist()]
        roomiest = sorted(spots, key=lambda spot: -min(clearance_at(self.floor, *spot), ROOMY_M))
        self.robots: list[Chassis] = []
        for name, places in robots.items():
            spot = next((spot for spot in (*places, *roomiest) if self._is_free(spot)), None)
            if spot is None:
                raise InputError(f"{routes.plan.name} has no room for {name}.")
            self.robots.append(Chassis(name, spot, sensing, rng))
        self.people = People([spot for spot in spots if self._is_free(spot)][:people], routes, rng)
        self._offsets_db = {name: rng.normal(0, DEVICE_OFFSET_DB) for name in (*robots, *self.people.names)}
        self._steps = 0
        self._on_the_air: dict[str, deque[tuple[int, ScanMessage]]] = {name: deque() for name in robots}

    def senses(self, now_s: float) -> list[RobotSenses]:
        bodies = np.full((len(self.people.at) + len(self.robots), 3), BODY_M)
        bodies[len(self.robots) :, 0], bodies[len(self.robots) :, 1] = (
            self.people.at.real,
            self.people.at.imag,
        )
        for row, robot in enumerate(self.robots):
            bodies[row] = *robot.position, RADIUS_M
        return [robot.senses(now_s, self._solids, bodies) for robot in self.robots]

    def phone_scans(self) -> list[ScanMessage]:
        """Those that arrive in this step."""
        if self._steps % STEPS_PER_PHONE_SCAN or not self.people.names:
            return []
        return self._scan(self.people.names, self.people.positions, "person", None)

    def robot_scans(self, now_s: float) -> list[ScanMessage]:
        """Those that arrive in this step. Robots have been on for a while, so the first comes at once."""
        period_s, late_s = self._robot_radio
        if self.robots and self._steps % round(period_s / STEP_S) == 0:
            positions = [robot.position for robot in self.robots]
            for scan in self._scan(list(self._on_the_air), positions, "robot", now_s):
                due = self._steps and self._steps + round(self._rng.uniform(*late_s) / STEP_S)
                self._on_the_air[scan.tag].append((due, scan))
        arrived = []
        for scans in self._on_the_air.values():
            while scans and scans[0][0] <= self._steps:
                arrived.append(scans.popleft()[1])
        return arrived

    def step(self, chargers: Sequence[Point] = ()) -> None:
        self._steps += 1
        for robot in self.robots:
            robot.step(STEP_S, self.floor, chargers)
        at = np.array([complex(*robot.position) for robot in self.robots], complex)
        self.people.step(STEP_S, self.floor, at, np.array([robot.velocity for robot in self.robots], complex))

    def _is_free(self, spot: Point) -> bool:
        apart = all(math.dist(spot, robot.position) >= APART_M for robot in self.robots)
        return apart and clearance_at(self.floor, *spot) >= TIGHT_M

    def _scan(
        self, tags: list[str], positions: list[Point], kind: Kind, time_s: float | None
    ) -> list[ScanMessage]:
        offsets_db = np.array([self._offsets_db[tag] for tag in tags])
        heard = self._radio.measure(self._radio.mean_dbm(np.array(positions)), offsets_db, self._rng)
        return [
            ScanMessage(
                tag=tag,
                kind=kind,
                time=time_s,
                rssi={
                    name: dbm
                    for name, dbm in zip(self._radio.names, scan, strict=True)
                    if not math.isnan(dbm)
                },
            )
            for tag, scan in zip(tags, heard.tolist(), strict=True)
        ]
