"""One robot's shift of trips in the demo's world, judged by where it truly is.

The pilot, locator, tracker and right of way are the twin's own. Its database and missions are left out.
"""

import math
import time
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from models.driving.situation import Drives
from twin.demo.chassis import Sensing
from twin.demo.people import TOUCHING_M
from twin.demo.radio import RadioField
from twin.demo.world import STEP_S, RobotRadio, World
from twin.fleet.floor_control import BLOCKAGE_LASTS_S, BLOCKAGE_M, LOOK_AGAIN_S
from twin.fleet.orders import Order
from twin.fleet.pilot.pilot import Pilot
from twin.fleet.right_of_way import Blockage, RightOfWay, Traveller, Way
from twin.fleet.routes import Point
from twin.fleet.state import Fleet
from twin.fleet.trips import SPEED_M_S
from twin.floors import Floors
from twin.messages import RobotReport
from twin.presence import Presence, clean_scan
from twin.radio.model import RadioModel
from twin.snapshot import Snapshot
from twin.store.assets import AssetTable

ROBOT = "Co-bot"
TOWARDS_M_S = 0.05
"""A contact is robot-caused if the robot was moving towards the person faster than this."""


@dataclass(frozen=True)
class Site:
    floors: Floors
    radio: RadioField
    model: RadioModel
    people: int
    sensing: Sensing
    robot_radio: RobotRadio = RobotRadio()  # noqa: RUF009


@dataclass
class Trip:
    ended: bool = False
    """The robot said that it had arrived."""
    miss_m: float = math.inf
    arrived: bool = False
    """It said so in time, and truly stood at the goal."""
    steps: int = 0
    wall_contact: bool = False
    contact: bool = False
    robot_caused: bool = False
    total_pose_error_m: float = 0.0
    cpu_s: float = 0.0


class Shift:
    """The robot is switched on once, knowing nothing, and is never told where it is."""

    def __init__(self, site: Site, driver: Drives, start: Point, seed: int) -> None:
        self._site, self.now_s = site, 1_800_000_000.0
        rng, routes = np.random.default_rng(seed), site.floors.plans[None].routes
        self.world = World(
            routes, site.radio, rng, site.people, {ROBOT: [start]}, site.sensing, site.robot_radio
        )
        self.robot, self.pilot = self.world.robots[0], Pilot(ROBOT, driver)
        self.report, self.pose_error_m = RobotReport(id=ROBOT), math.inf
        self.orders: dict[str, Order] = {}
        self._presence = Presence(AssetTable())
        self._presence.use(site.model, site.floors.plan_of)
        fleet = Fleet({}, self.orders, (), (), held=False, attended=True, missions_done=0, revision=0)
        assets = self._presence.assets.snapshot()
        self.snapshot = Snapshot(self.now_s, assets, (), fleet, site.floors, site.model, None, None, 0)
        self._right_of_way = RightOfWay(site.floors.routes_on(0), count(1))
        self._way: Way | None = None
        self._blockages: dict[Blockage, float] = {}
        self._ordered_s, self._reached = self.now_s, 0

    def trip(self, goal: Point, tolerance_m: float, limit_s: float) -> Trip:
        trip, started_s = Trip(), time.thread_time()
        self.robot.battery = 1.0
        self.orders.clear()
        while not (trip.ended or self._has_given_up()) and trip.steps * STEP_S < limit_s:
            trip.ended = self._dispatch(goal)
            self.step()
            self._judge(trip)
        trip.miss_m, trip.cpu_s = math.dist(self.robot.position, goal), time.thread_time() - started_s
        trip.arrived = trip.ended and trip.miss_m <= tolerance_m
        return trip

    def step(self) -> None:
        self.now_s += STEP_S
        # With a scanner, the pilot takes only people's names from the radio, and nobody reads those here.
        if self._site.sensing == "radio" and (phones := self.world.phone_scans()):
            scans = [clean_scan(message, self.now_s) for message in phones]
            self._presence.locate(scans, {scan.tag: "person" for scan in scans}, self.now_s)
            self.snapshot = replace(self.snapshot, assets=self._presence.assets.snapshot())
        self.pilot.bearings.scans.extend(
            clean_scan(each, self.now_s) for each in self.world.robot_scans(self.now_s)
        )
        self.report, command = self.pilot.drive(self.world.senses(self.now_s)[0], self.snapshot, self.now_s)
        self.pose_error_m = math.dist(self.robot.position, self.report.position or (math.inf, 0))
        self.robot.obey(command)
        self.world.step()

    def _dispatch(self, goal: Point) -> bool:
        """As the dispatcher does for a lone robot. Returns whether the robot says that it is at the goal."""
        report, way = self.report, self._way
        if report.position is None or (way and not self.orders and report.order_id is not None):
            return False
        way = way if self.orders else None
        reached = report.points_reached if way and report.order_id == way.id else 0
        if way and reached == len(way.points) and way.goal == goal:
            return True
        self._blockages = {
            each: s for each, s in self._blockages.items() if self.now_s - s < BLOCKAGE_LASTS_S
        }
        if way and (spot := report.blocked_at):
            known = next(
                (each for each in self._blockages if math.dist(each.centre, spot) < BLOCKAGE_M), None
            )
            self._blockages[known or Blockage(spot, BLOCKAGE_M)] = self.now_s
            if known is None or self.now_s - self._ordered_s > LOOK_AGAIN_S:
                self.orders.clear()
                return False
        if way and way.goal == goal and reached == self._reached and not report.blocked_at:
            return False  # the right of way has no news for a lone robot
        self._reached = reached
        traveller = Traveller(ROBOT, report.position, goal, 0, True, way.id if way else None, reached)
        self._way = self._right_of_way.step([traveller], list(self._blockages), self.now_s).ways.get(ROBOT)
        if (new := self._way) and new is not way:
            self.orders[ROBOT] = Order(new.id, 0, new.points, new.released, (SPEED_M_S,) * len(new.points))
            self._ordered_s = self._ordered_s if way else self.now_s
        return False

    def _has_given_up(self) -> bool:
        return bool(self.report.refusal and self.orders and self.report.order_id == self.orders[ROBOT].id)

    def _judge(self, trip: Trip) -> None:
        robot = self.robot
        trip.steps += 1
        trip.wall_contact |= robot.against_wall
        trip.total_pose_error_m += self.pose_error_m
        at = complex(*robot.position)
        for person in self.world.people.at.tolist():
            if 0 < abs(person - at) < TOUCHING_M:
                trip.contact = True
                trip.robot_caused |= (robot.velocity / (person - at)).real * abs(person - at) > TOWARDS_M_S
