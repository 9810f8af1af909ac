"""Steers one robot: from its senses to a report for the dispatcher and a command for its wheels."""

import math

import numpy as np

from models.driving.clearance import Floats
from models.driving.pose import Pose
from models.driving.pose_fixes import RADIUS_IN_DEVIATIONS
from models.driving.situation import Decision, Drives
from twin.fleet.orders import Order
from twin.fleet.pilot.bearings import Bearings
from twin.fleet.pilot.course import Course
from twin.fleet.pilot.helm import HEADING_LOST_RAD, NO_ROOM, STAND, SURE_M, TOO_UNSURE, Helm, Moment
from twin.fleet.pilot.messages import COMMAND_VALID_S, Command, RobotSenses
from twin.fleet.pilot.steady_clock import SteadyClock
from twin.fleet.routes import Point
from twin.messages import RobotReport
from twin.snapshot import Snapshot

USUAL_PERIOD_S, SHORTEST_PERIOD_S = 0.1, 0.02
STALE_S = 8.0
LISTENS_S, LISTENS_SEEING_S = 15.0, 4.0
"""At the start it waits this long to be sure of its position."""
MOST_DOUBT_M, MOST_DOUBT_SEEING_M = 1.0, 4.0
CONTRADICTED_S = 5.0
"""Then it goes on slowly: what its scanner sees may simply not be on the plan."""
NOT_CHARGING_S, FULL = 5.0, 0.95
GIVES_UP_S, GIVES_UP_SEEING_S = 300.0, 75.0
"""Routes lead through gaps that are too narrow to steer through. By then no wider way has been found."""


class Pilot:
    """One thread at a time may call it."""

    def __init__(self, robot_id: str, driver: Drives) -> None:
        self.driver = driver
        self.bearings = Bearings()
        self._helm = Helm(robot_id, self.bearings.filter)
        self._course: Course | None = None
        self._clock = SteadyClock()
        self._last_s: float | None = None
        self._period_s = USUAL_PERIOD_S
        self._located_s = self._contradicted_s = self._uncharged_s = self._cramped_s = 0.0
        self._goal: Point | None = None
        self._refused_id: int | None = None

    def drive(self, senses: RobotSenses, snapshot: Snapshot, now_s: float) -> tuple[RobotReport, Command]:
        ranges_m, order = _ranges_of(senses), snapshot.fleet.orders.get(senses.id)
        time_s = self._clock.read(senses.time or now_s, now_s)
        self.bearings.filter.move(time_s, senses.odometry, senses.speed_m_s, senses.turn_rad_s)
        pose = self.bearings.update(ranges_m, snapshot, senses.time or now_s, now_s)
        self._take(order, senses)
        self._count_time(senses, time_s, pose, order)

        course, decision, waiting, refusal = self._course, STAND, "", ""
        if pose is None:
            waiting = self.bearings.why_unplaced(snapshot)
        elif order and order.floor != self.bearings.floor:
            refusal = f"it is on floor {self.bearings.floor}"
        elif course and order and order.may_move and not course.is_done:
            if not (waiting := self._why_it_cannot_drive(senses, pose)):
                moment = Moment(senses, ranges_m, pose, snapshot, now_s, time_s, self._period_s)
                decision, waiting = self._helm.steer(self.driver, course, moment)
                if self._has_tried_enough(order, waiting, sees=ranges_m is not None):
                    decision, refusal = STAND, "every way to the goal is too narrow for it"
        elif self._uncharged_s > NOT_CHARGING_S:
            waiting = "It is at the charger, but does not charge"
        if decision is STAND:
            self._helm.rest()
        charge = order is not None and order.charge
        command = Command(speed_m_s=decision.speed_m_s, turn_rad_s=decision.turn_rad_s, charge=charge)
        return self._report(senses, pose, decision, waiting, refusal), command

    def _report(
        self, senses: RobotSenses, pose: Pose | None, decision: Decision, waiting: str, refusal: str
    ) -> RobotReport:
        return RobotReport(
            id=senses.id,
            x=pose.x if pose else None,
            y=pose.y if pose else None,
            heading_rad=pose.heading_rad if pose and pose.doubt_rad < HEADING_LOST_RAD else None,
            radius_m=pose.doubt_m * RADIUS_IN_DEVIATIONS if pose else None,
            floor=self.bearings.floor,
            order_id=self._course.order.id if self._course else None,
            points_reached=self._course.points_reached if self._course else 0,
            refusal=refusal,
            waiting=waiting,
            blocked_at=self._helm.standstill.blocked_at,
            battery=senses.battery,
            charging=senses.charging,
            intent=decision.intent.tolist() if len(decision.intent) > 1 else (),
            link="pilot",
        )

    def _take(self, order: Order | None, senses: RobotSenses) -> None:
        if order is None:
            self._course = None if senses.stands else self._course
        elif self._course and self._course.order.id == order.id:
            self._course.renew(order)
        else:
            self._course = Course(order)
            self._helm.rest()

    def _count_time(self, senses: RobotSenses, time_s: float, pose: Pose | None, order: Order | None) -> None:
        def lasted_s(so_far_s: float, holds: object) -> float:
            return so_far_s + self._period_s if holds else 0.0

        if self._last_s is not None and time_s > self._last_s:
            elapsed_s = min(max(time_s - self._last_s, SHORTEST_PERIOD_S), COMMAND_VALID_S)
            self._period_s += (elapsed_s - self._period_s) / 4
        self._last_s = time_s
        self._located_s = lasted_s(self._located_s, pose)
        self._contradicted_s = lasted_s(self._contradicted_s, self.bearings.filter.is_contradicted)
        should_charge = order and order.charge and (senses.battery or 0) < FULL
        self._uncharged_s = lasted_s(self._uncharged_s, should_charge and not senses.charging)

    def _has_tried_enough(self, order: Order, waiting: str, sees: bool) -> bool:
        """Counts over all the orders that lead to one goal, as each look for a way round is a new one."""
        if order.points[-1] != self._goal:
            self._goal, self._cramped_s = order.points[-1], 0.0
        self._cramped_s += self._period_s * (waiting in (NO_ROOM, TOO_UNSURE))
        if self._cramped_s > (GIVES_UP_SEEING_S if sees else GIVES_UP_S):
            self._cramped_s = 0.0
            self._refused_id = order.id
        return order.id == self._refused_id

    def _why_it_cannot_drive(self, senses: RobotSenses, pose: Pose) -> str:
        if senses.battery == 0:
            return "Its battery is flat"
        if self.bearings.filter.unconfirmed_s > STALE_S:
            return "Its position is stale: no radio scan has come"
        sees = senses.ranges_m is not None
        listens = pose.doubt_m > SURE_M and self._located_s < (LISTENS_SEEING_S if sees else LISTENS_S)
        is_lost = pose.doubt_m > (MOST_DOUBT_SEEING_M if sees else MOST_DOUBT_M)
        return (
            "Finding its position" if listens or is_lost or 0 < self._contradicted_s < CONTRADICTED_S else ""
        )


def _ranges_of(senses: RobotSenses) -> Floats | None:
    if senses.ranges_m is None:
        return None
    ranges_m = np.array(senses.ranges_m, float)
    return np.where(ranges_m > 0, ranges_m, math.inf)
