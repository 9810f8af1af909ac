"""Steers one robot: senses in, a report for the dispatcher and a command for the wheels out."""

import cmath
import math

import numpy as np
import shapely

from models.driving.body import TOP_SPEED_M_S
from models.driving.clearance import Clearance, Floats
from models.driving.lookout import Lookout
from models.driving.pose import RADIUS_IN_DEVIATIONS, Pose
from models.driving.scanner import echo_points
from models.driving.situation import Decision, Drives, Situation
from twin.fleet.orders import Order
from twin.fleet.pilot.bearings import Bearings, obstacle_to_locating
from twin.fleet.pilot.caution import Caution
from twin.fleet.pilot.company import Neighbour, OtherRobots, name_at, people_near, with_neighbours
from twin.fleet.pilot.course import Course, place_to_rest, speed_before
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.fleet.pilot.messages import COMMAND_VALID_S, Command, RobotSenses
from twin.fleet.pilot.orienting import Orienting
from twin.fleet.pilot.standstill import Standstill
from twin.messages import RobotReport
from twin.plan.places import ZoneKind
from twin.snapshot import Snapshot

STALE_S = 8.0
SURE_M, FIRST_LISTENING_S, RADIO_LISTENING_S = 0.3, 4.0, 20.0
MOST_DOUBT_M, MOST_DOUBT_SEEING_M = 1.0, 4.0
HEADING_LOST_RAD, HEADING_FOUND_RAD = 0.9, 0.45
CONTRADICTED_S = 5.0
UNSURE_M_S = 0.4
STILL_M_S, STILL_RAD_S = 0.02, 0.05
ARRIVED_M, HALTED_M = 0.12, 0.25
WALL_GAP_M, GAP_DOUBTS, WIDEST_GAP_M = 0.05, 3.5, 0.7
WHEELS_HELD_S = 1.0
NOT_CHARGING_S = 5.0
STAND = Decision(0.0, 0.0, np.empty((0, 2)))
NOBODY = np.empty((0, 6))


class Pilot:
    """One thread at a time may call it."""

    def __init__(self, robot_id: str, driver: Drives) -> None:
        self.driver = driver
        self.bearings = Bearings()
        self._lookout, self._others = Lookout(), OtherRobots(robot_id)
        self._caution, self._standstill = Caution(), Standstill()
        self._course: Course | None = None
        self._orienting: Orienting | None = None
        self._decision = STAND
        self._last_s: float | None = None
        self._period_s = 0.1
        self._located_s = self._contradicted_s = self._wheels_held_s = self._uncharged_s = 0.0

    def drive(self, senses: RobotSenses, snapshot: Snapshot, now_s: float) -> tuple[RobotReport, Command]:
        time_s = senses.time or now_s
        if self._last_s is not None:
            self._period_s += (min(max(time_s - self._last_s, 0.02), COMMAND_VALID_S) - self._period_s) / 4
        self._last_s = time_s
        ranges_m = _ranges_of(senses)
        pose = self.bearings.update(senses, ranges_m, snapshot, now_s)
        order = snapshot.fleet.orders.get(senses.id)
        self._take(order, senses)
        self._count_time(senses, pose, order)

        course, decision, waiting = self._course, STAND, ""
        if pose is None:
            waiting = self._why_unplaced(snapshot)
        elif (
            course and order and order.may_move and order.floor == self.bearings.floor and not course.is_done
        ):
            if not (waiting := self._why_it_cannot_drive(senses, pose)):
                decision, waiting = self._steer(course, senses, ranges_m, pose, snapshot, now_s)
        elif self._uncharged_s > NOT_CHARGING_S:
            waiting = "It is at the charger, but does not charge"
        if decision is STAND:
            self._standstill.reset()
        self._decision = decision

        elsewhere = pose and order and order.floor != self.bearings.floor
        report = RobotReport(
            id=senses.id,
            x=pose.x if pose else None,
            y=pose.y if pose else None,
            heading_rad=pose.heading_rad if pose and pose.doubt_rad < HEADING_LOST_RAD else None,
            radius_m=pose.doubt_m * RADIUS_IN_DEVIATIONS if pose else None,
            floor=self.bearings.floor,
            order_id=course.order.id if course else None,
            points_reached=course.points_reached if course else 0,
            refusal=f"It is on floor {self.bearings.floor}" if elsewhere else "",
            waiting=waiting,
            blocked_at=self._standstill.blocked_at,
            battery=senses.battery,
            charging=senses.charging,
            intent=decision.intent.tolist() if len(decision.intent) > 1 else (),
            link="pilot",
        )
        charge = order is not None and order.charge
        return report, Command(speed_m_s=decision.speed_m_s, turn_rad_s=decision.turn_rad_s, charge=charge)

    def _take(self, order: Order | None, senses: RobotSenses) -> None:
        if order is None:
            self._course = None if _stands(senses) else self._course
        elif self._course and self._course.order.id == order.id:
            self._course.renew(order)
        else:
            self._course = Course(order)
            self._standstill.reset()

    def _count_time(self, senses: RobotSenses, pose: Pose | None, order: Order | None) -> None:
        def lasted_s(so_far_s: float, holds: object) -> float:
            return so_far_s + self._period_s if holds else 0.0

        is_pushing = abs(self._decision.speed_m_s) > 2 * STILL_M_S and abs(senses.speed_m_s) < STILL_M_S / 2
        self._wheels_held_s = lasted_s(self._wheels_held_s, is_pushing)
        self._located_s = lasted_s(self._located_s, pose)
        self._contradicted_s = lasted_s(self._contradicted_s, self.bearings.filter.is_contradicted)
        self._uncharged_s = lasted_s(
            self._uncharged_s, order and order.charge and not senses.charging and (senses.battery or 0) < 0.95
        )

    def _why_unplaced(self, snapshot: Snapshot) -> str:
        if snapshot.floors.at(self.bearings.floor) is None:
            return "Its floor has no plan"
        return obstacle_to_locating(snapshot) or "Waiting for its first radio scan"

    def _why_it_cannot_drive(self, senses: RobotSenses, pose: Pose) -> str:
        sees = self.bearings.filter.is_matched
        if senses.battery == 0:
            return "Its battery is flat"
        if self.bearings.filter.unconfirmed_s > STALE_S:
            return "Its position is stale: no radio scan has come"
        if (
            0 < self._contradicted_s < CONTRADICTED_S
            or pose.doubt_m > (MOST_DOUBT_SEEING_M if sees else MOST_DOUBT_M)
            or (
                pose.doubt_m > SURE_M
                and self._located_s < (FIRST_LISTENING_S if senses.ranges_m else RADIO_LISTENING_S)
            )
        ):
            return "Finding its position"
        return ""

    def _steer(
        self,
        course: Course,
        senses: RobotSenses,
        ranges_m: Floats | None,
        pose: Pose,
        snapshot: Snapshot,
        now_s: float,
    ) -> tuple[Decision, str]:
        at, floor, sees = complex(pose.x, pose.y), self.bearings.floor, self.bearings.filter.is_matched
        routes, plan = snapshot.floors.routes_on(floor), snapshot.floors.plan_of(floor)
        assert plan
        clearance, solids = clearance_of_plan(routes.plan), solids_of_plan(plan)
        course.follow(at)
        gap_m = WALL_GAP_M if sees else min(WALL_GAP_M + GAP_DOUBTS * pose.doubt_m, WIDEST_GAP_M)
        rest = place_to_rest(clearance, course.end, gap_m)
        is_last = course.order.released == len(course.order.points)
        if abs(rest - at) < (ARRIVED_M if is_last and sees else HALTED_M) and course.left_m < 1 + gap_m:
            if _stands(senses):
                course.arrive()
            if abs(senses.speed_m_s) < 0.25:
                return STAND, ""

        neighbours = self._others.near(at, floor, snapshot, now_s)
        seen, echoes = NOBODY, STAND.intent
        if ranges_m is None:
            neighbours += people_near(at, floor, snapshot, now_s)
        else:
            seen = self._lookout.update(senses.time or now_s, *pose[:3], ranges_m, solids)
            echoes = echo_points(*pose[:3], ranges_m)
        movers = with_neighbours(seen, neighbours, pose)
        way = course.way(at, rest, clearance, routes)
        limit_m_s = min(course.speed_limit_m_s(2 * pose.doubt_m), _zone_limit_m_s(pose, floor, snapshot))
        if pose.doubt_m > SURE_M or self._contradicted_s:
            limit_m_s = min(limit_m_s, UNSURE_M_S)

        def situation(floor_map: Clearance, speed_limit_m_s: float) -> Situation:
            return Situation(
                *pose[:3],
                senses.speed_m_s,
                senses.turn_rad_s,
                way.view(np.float64).reshape(-1, 2),
                movers,
                floor_map,
                echoes,
                min(pose.doubt_m, SURE_M) if sees else pose.doubt_m,
                speed_limit_m_s,
                self._period_s,
            )

        if not sees and WHEELS_HELD_S <= self._wheels_held_s < WHEELS_HELD_S + self._period_s:
            self.bearings.filter.bump(solids, self._decision.speed_m_s > 0)
        if not sees and pose.doubt_rad > (HEADING_FOUND_RAD if self._orienting else HEADING_LOST_RAD):
            self._orienting = self._orienting or Orienting()
            speed_m_s = self._orienting.speed_m_s(
                situation(clearance, limit_m_s), clearance, senses.speed_m_s * self._period_s
            )
            self._standstill.reset()
            return Decision(speed_m_s, 0.0, STAND.intent), "Finding out which way it faces"
        self._orienting = None

        too_narrow_at = None
        if not sees:
            clearance, cautious_m_s, too_narrow_at = self._caution.leeway(pose, way, clearance)
            limit_m_s = min(limit_m_s, cautious_m_s)
        decision = self.driver.decide(situation(clearance, 0.0 if too_narrow_at else limit_m_s))

        def explain() -> tuple[str, complex | None]:
            if too_narrow_at is not None:
                return "Too unsure of its position for the narrow gap ahead", too_narrow_at
            if self._wheels_held_s > WHEELS_HELD_S:
                return "Its wheels do not turn", at + cmath.rect(0.6, pose.heading_rad)
            known = neighbours if ranges_m is None else neighbours + people_near(at, floor, snapshot, now_s)
            return _what_holds(decision, movers, known, course)

        self._standstill.watch(at, course.along_m, self._period_s, min(limit_m_s / UNSURE_M_S, 1.0), explain)
        return decision, self._standstill.reason


def _what_holds(
    decision: Decision, movers: Floats, neighbours: list[Neighbour], course: Course
) -> tuple[str, complex | None]:
    if decision.held_by < 0:
        return "Something bars its way", course.point_ahead(0.7)
    spot = complex(*movers[decision.held_by, :2])
    name = name_at(spot, neighbours)
    if abs(spot - course.end) < 1.0:
        return f"Waiting for {name} to leave its goal" if name else "Something stands on its goal", None
    return f"Waiting for {name} to pass" if name else "Something bars its way", spot


def _stands(senses: RobotSenses) -> bool:
    return abs(senses.speed_m_s) < STILL_M_S and abs(senses.turn_rad_s) < STILL_RAD_S


def _ranges_of(senses: RobotSenses) -> Floats | None:
    if senses.ranges_m is None:
        return None
    ranges_m = np.array(senses.ranges_m, float)
    return np.where(ranges_m > 0, ranges_m, math.inf)


def _zone_limit_m_s(pose: Pose, floor: int | str, snapshot: Snapshot) -> float:
    """A swerve may take the robot into a slow zone that its order only passes."""
    limit_m_s, doubt_m = TOP_SPEED_M_S, 2 * pose.doubt_m
    for zone in snapshot.floors.zones_on(floor, ZoneKind.SLOW):
        distance_m = shapely.distance(zone.area, shapely.points(pose.x, pose.y))
        limit_m_s = min(limit_m_s, speed_before(zone.speed_m_s, distance_m - doubt_m))
    return limit_m_s
