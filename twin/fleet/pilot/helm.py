"""One step along a course: gather what the driver must know, ask it, and say what holds the robot."""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from models.driving.body import TOP_SPEED_M_S
from models.driving.clearance import Floats, Points
from models.driving.lookout import Lookout
from models.driving.pose import Pose, PoseFilter
from models.driving.scanner import echo_points
from models.driving.situation import Decision, Drives, Situation
from twin.fleet.pilot.caution import Caution
from twin.fleet.pilot.company import Neighbour, OtherRobots, name_at, people_near, with_neighbours
from twin.fleet.pilot.course import Course, place_to_rest, speed_before
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.fleet.pilot.messages import RobotSenses
from twin.fleet.pilot.orienting import Orienting
from twin.fleet.pilot.standstill import Standstill
from twin.plan.places import Zone, ZoneKind
from twin.snapshot import Snapshot

SURE_M, UNSURE_M_S = 0.3, 0.4
HEADING_LOST_RAD, HEADING_FOUND_RAD = 0.6, 0.3
ARRIVED_M, HALTED_M, HALTING_M_S = 0.1, 0.25, 0.25
WALL_GAP_M, GAP_DOUBTS, WIDEST_GAP_M = 0.05, 3.5, 0.7
PUSHING_M_S, WHEELS_HELD_S = 0.025, 1.0
BACK_OFF_S, BACK_OFF_M_S = 1.5, 0.15
ON_THE_GOAL_M = 1.0
FINDING_HEADING = "Finding out which way it faces"
NO_POINTS, NOBODY = np.empty((0, 2)), np.empty((0, 6))
STAND = Decision(0.0, 0.0, NO_POINTS)


class Moment(NamedTuple):
    senses: RobotSenses
    ranges_m: Floats | None
    pose: Pose
    snapshot: Snapshot
    now_s: float
    period_s: float


class Helm:
    def __init__(self, robot_id: str, pose_filter: PoseFilter) -> None:
        self._filter = pose_filter
        self._lookout, self._others, self._caution = Lookout(), OtherRobots(robot_id), Caution()
        self._orienting: Orienting | None = None
        self.standstill = Standstill()
        self.rest()

    def rest(self) -> None:
        """For each step in which the robot is not steered."""
        self.standstill.reset()
        self._asked_m_s = self._held_s = self._backing_s = self._backing_m_s = 0.0

    def steer(self, driver: Drives, course: Course, moment: Moment) -> tuple[Decision, str]:
        """Also gives the reason why the robot gets no further, if it does not."""
        pose, floor, floors = moment.pose, course.order.floor, moment.snapshot.floors
        at, sees, routes = complex(pose.x, pose.y), self._filter.is_matched, floors.routes_on(floor)
        clearance = clearance_of_plan(routes.plan)
        course.follow(at)
        gap_m = WALL_GAP_M if sees else min(WALL_GAP_M + GAP_DOUBTS * pose.doubt_m, WIDEST_GAP_M)
        end = place_to_rest(clearance, course.end, gap_m)
        within_m = ARRIVED_M if sees and course.order.released == len(course.order.points) else HALTED_M
        if (
            abs(end - at) < within_m
            and course.left_m < 1 + gap_m
            and abs(moment.senses.speed_m_s) < HALTING_M_S
        ):
            if moment.senses.stands:
                course.arrive()
            self.rest()
            return STAND, ""

        neighbours, movers, echoes = self._look_around(moment, course)
        way = course.way(at, end, clearance, routes)
        limit_m_s = min(
            course.speed_limit_m_s(2 * pose.doubt_m),
            _zone_limit_m_s(pose, floors.zones_on(floor, ZoneKind.SLOW)),
            UNSURE_M_S if pose.doubt_m > SURE_M or self._filter.is_contradicted else TOP_SPEED_M_S,
        )
        situation = Situation(
            *pose[:3],
            moment.senses.speed_m_s,
            moment.senses.turn_rad_s,
            _pairs(way),
            movers,
            clearance,
            echoes,
            min(pose.doubt_m, SURE_M) if sees else pose.doubt_m,
            limit_m_s,
            moment.period_s,
        )
        own_move, reason, spot = self._feel_the_wheels(moment, situation)
        if not (sees or own_move):
            own_move = self._orient(pose, situation)
        if not (sees or own_move):
            way, grown, cautious_m_s, spot = self._caution.leeway(
                pose, self._filter.scan_period_s, way, clearance
            )
            limit_m_s = min(limit_m_s, cautious_m_s)
            situation = replace(
                situation,
                way=_pairs(way),
                clearance=grown,
                speed_limit_m_s=limit_m_s if spot is None else 0.0,
            )
            reason = "" if spot is None else "Too unsure of its position for the narrow gap ahead"
        decision = own_move or driver.decide(situation)
        self._asked_m_s = decision.speed_m_s
        if self._orienting and not sees:
            self.standstill.reset()
            return decision, FINDING_HEADING

        def explain() -> tuple[str, complex | None]:
            if reason:
                return reason, spot
            people = [] if moment.ranges_m is None else people_near(at, floor, moment.snapshot, moment.now_s)
            return _what_holds(decision, movers, neighbours + people, course)

        # A robot that may only creep is given longer to get somewhere.
        self.standstill.watch(at, course.along_m, moment.period_s, min(limit_m_s / UNSURE_M_S, 1.0), explain)
        return decision, self.standstill.reason

    def _look_around(self, moment: Moment, course: Course) -> tuple[list[Neighbour], Floats, Floats]:
        """Who the twin says is near, all movers, and the echoes."""
        senses, ranges_m, pose, snapshot, now_s, _ = moment
        at, floor = complex(pose.x, pose.y), course.order.floor
        neighbours = self._others.near(at, floor, snapshot, now_s)
        if ranges_m is None or (plan := snapshot.floors.plan_of(floor)) is None:
            neighbours += people_near(at, floor, snapshot, now_s)
            return neighbours, with_neighbours(NOBODY, neighbours, pose), NO_POINTS
        seen = self._lookout.update(senses.time or now_s, *pose[:3], ranges_m, solids_of_plan(plan))
        return neighbours, with_neighbours(seen, neighbours, pose), echo_points(*pose[:3], ranges_m)

    def _feel_the_wheels(
        self, moment: Moment, situation: Situation
    ) -> tuple[Decision | None, str, complex | None]:
        """Wheels that are told to turn and do not have met something. Without a scanner, back off from it."""
        if abs(situation.speed_m_s) > PUSHING_M_S / 2:
            self._held_s = 0.0
        elif abs(self._asked_m_s) > PUSHING_M_S:
            self._held_s += moment.period_s
        self._backing_s -= moment.period_s
        if self._held_s > WHEELS_HELD_S and moment.ranges_m is None and self._backing_s < 0:
            self._filter.bump(situation.clearance, forward=self._asked_m_s > 0)
            self._backing_s, self._backing_m_s = BACK_OFF_S, -math.copysign(BACK_OFF_M_S, self._asked_m_s)
            self._orienting = None
        if self._held_s < WHEELS_HELD_S and self._backing_s < 0:
            return None, "", None
        ahead = complex(situation.x, situation.y) + cmath.rect(0.6, situation.heading_rad)
        back_off = Decision(self._backing_m_s, 0.0, NO_POINTS) if self._backing_s >= 0 else None
        return back_off, "Something holds its wheels", ahead

    def _orient(self, pose: Pose, situation: Situation) -> Decision | None:
        if pose.doubt_rad < (HEADING_FOUND_RAD if self._orienting else HEADING_LOST_RAD):
            self._orienting = None
            return None
        self._orienting = self._orienting or Orienting(self._filter)
        return Decision(*self._orienting.command(situation), NO_POINTS)


def _pairs(points: Points) -> Floats:
    return points.view(np.float64).reshape(-1, 2)


def _what_holds(
    decision: Decision, movers: Floats, neighbours: list[Neighbour], course: Course
) -> tuple[str, complex | None]:
    if decision.held_by < 0:
        return "Something bars its way", course.point_ahead(0.7)
    spot = complex(*movers[decision.held_by, :2])
    name = name_at(spot, neighbours)
    if abs(spot - complex(*course.order.points[-1])) < ON_THE_GOAL_M:  # there is no way round that
        return f"Waiting for {name} to leave its goal" if name else "Something stands on its goal", None
    return f"Waiting for {name} to pass" if name else "Something bars its way", spot


def _zone_limit_m_s(pose: Pose, slow_zones: list[Zone]) -> float:
    """A swerve may take the robot into a slow zone that its order only passes."""
    if not slow_zones:
        return TOP_SPEED_M_S
    distances_m = shapely.distance(
        [zone.area for zone in slow_zones], shapely.points(pose.x, pose.y)
    ).tolist()
    return min(
        speed_before(zone.speed_m_s, distance_m - 2 * pose.doubt_m)
        for zone, distance_m in zip(slow_zones, distances_m, strict=True)
    )
