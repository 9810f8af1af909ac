"""One step along a course: gather what the driver must know, ask it, and say what holds the robot."""

import cmath
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from models.driving.body import RADIUS_M, TOP_SPEED_M_S
from models.driving.clearance import Floats, pairs_of, points_of
from models.driving.lookout import Lookout
from models.driving.pose import Pose, PoseFilter
from models.driving.scanner import echo_points
from models.driving.situation import DOUBT, Decision, Drives, Situation
from twin.fleet.pilot.bumper import Bumper
from twin.fleet.pilot.caution import GrownFloor, can_stop, with_caution
from twin.fleet.pilot.company import Neighbour, OtherRobots, name_at, people_near, with_neighbours
from twin.fleet.pilot.course import SLOWS_WITHIN_M, Course, place_to_rest, speed_before
from twin.fleet.pilot.floor_map import clearance_of_plan, solids_of_plan
from twin.fleet.pilot.messages import STILL_M_S, RobotSenses
from twin.fleet.pilot.orienting import Orienting
from twin.fleet.pilot.standstill import Standstill
from twin.plan.places import Zone, ZoneKind
from twin.snapshot import Snapshot

SURE_M, UNSURE_M_S = 0.3, 0.4
HEADING_LOST_RAD, HEADING_FOUND_RAD = 0.6, 0.3
ARRIVED_M, HALTED_M, HALTING_M_S = 0.1, 0.25, 0.25
WALL_GAP_M, GAP_DOUBTS, WIDEST_GAP_M = 0.06, 3.5, 0.7
DRIVES_BY_M, BRAKES_BY_M = 6.5, 2.0
GRAZING_M, EXACT_M = 0.02, 0.1
JUST_AHEAD_M, LOOKS_AHEAD_M, IN_THE_WAY_M = 0.7, (0.7, 1.2, 1.7, 2.2, 2.7), 1.0
FINDING_HEADING = "Finding out which way it faces"
NO_ROOM, TOO_UNSURE = "There is no room for it to pass", "Too unsure of its position for the gap ahead"
NO_POINTS, NOBODY = np.empty((0, 2)), np.empty((0, 6))
STAND = Decision(0.0, 0.0, NO_POINTS)


class Moment(NamedTuple):
    senses: RobotSenses
    ranges_m: Floats | None
    pose: Pose
    snapshot: Snapshot
    now_s: float
    robot_time_s: float
    period_s: float


class Verdict(NamedTuple):
    decision: Decision
    pace: float = 1.0
    """Its share of a usual speed. A robot that may only creep is given longer to get somewhere."""
    reason: str = ""
    """Why it gets no further, unless that is up to the driver."""
    spot: complex | None = None


class Helm:
    def __init__(self, robot_id: str, pose_filter: PoseFilter) -> None:
        self._filter = pose_filter
        self._lookout, self._others = Lookout(), OtherRobots(robot_id)
        self._to_drive_by, self._to_brake_by = GrownFloor(DRIVES_BY_M), GrownFloor(BRAKES_BY_M)
        self._orienting: Orienting | None = None
        self.rest()

    def rest(self) -> None:
        """For each step in which the robot is not steered."""
        self.standstill, self._bumper = Standstill(), Bumper()

    def steer(self, driver: Drives, course: Course, moment: Moment) -> tuple[Decision, str]:
        """Also gives the reason why the robot gets no further, if it does not."""
        senses, ranges_m, pose, snapshot, now_s, _, period_s = moment
        at, sees, floor = complex(pose.x, pose.y), ranges_m is not None, course.order.floor
        routes = snapshot.floors.routes_on(floor)
        clearance = clearance_of_plan(routes.plan)
        course.follow(at)
        gap_m = WALL_GAP_M if sees else min(WALL_GAP_M + GAP_DOUBTS * pose.doubt_m, WIDEST_GAP_M)
        end = place_to_rest(clearance, course.end, gap_m)
        within_m = ARRIVED_M if sees and course.ends_at_the_goal else HALTED_M
        if abs(end - at) < within_m and course.left_m < 1 + gap_m and abs(senses.speed_m_s) < HALTING_M_S:
            if senses.stands:
                course.arrive()
            return STAND, ""

        neighbours, movers, echoes = self._look_around(moment, course)
        way = pairs_of(course.way(at, end, clearance, routes))
        limit_m_s = min(
            course.speed_limit_m_s(2 * pose.doubt_m),
            _zone_limit_m_s(pose, snapshot.floors.zones_on(floor, ZoneKind.SLOW)),
            UNSURE_M_S if pose.doubt_m > SURE_M or self._filter.is_contradicted else TOP_SPEED_M_S,
        )
        motion = *pose[:3], senses.speed_m_s, senses.turn_rad_s
        situation = Situation(*motion, way, movers, clearance, echoes, pose.doubt_m, limit_m_s, period_s)
        self._bumper.feel(senses.speed_m_s, period_s)
        decision, pace, reason, spot = (self._by_sight if sees else self._by_feel)(driver, situation, pose)
        self._bumper.asked_m_s = decision.speed_m_s
        if reason == FINDING_HEADING:
            self.standstill = Standstill()
            return decision, reason

        def explain() -> tuple[str, complex | None]:
            if self._bumper.is_held:
                return "Something holds its wheels", at + cmath.rect(JUST_AHEAD_M, pose.heading_rad)
            if reason:
                return reason, spot
            people = people_near(at, floor, snapshot, now_s) if sees else []
            return _what_holds(decision, movers, neighbours + people, course)

        nose = at + cmath.rect(RADIUS_M, pose.heading_rad)  # so that turning is not standing
        self.standstill.watch(nose, course.along_m, period_s, pace, explain)
        return decision, self.standstill.reason

    def _by_sight(self, driver: Drives, situation: Situation, pose: Pose) -> Verdict:
        at, floor = complex(pose.x, pose.y), situation.clearance
        padded = self._to_drive_by.around(at, floor, GRAZING_M)
        decision = driver.decide(replace(situation, clearance=padded, pose_doubt_m=min(pose.doubt_m, SURE_M)))
        # The driver shifts the plan onto the echoes, and a person by a wall can mislead that.
        floor = self._to_brake_by.around(at, floor, GRAZING_M / 2)
        if pose.doubt_m < EXACT_M and not can_stop(
            situation, decision.speed_m_s, decision.turn_rad_s, floor, NOBODY
        ):
            turn_rad_s = 0.0 if abs(situation.speed_m_s) > STILL_M_S else decision.turn_rad_s
            decision = replace(decision, speed_m_s=0.0, turn_rad_s=turn_rad_s)
        return Verdict(decision, _pace(situation))

    def _by_feel(self, driver: Drives, situation: Situation, pose: Pose) -> Verdict:
        if self._bumper.is_held:
            if not self._bumper.backing_m_s:
                self._filter.bump(situation.clearance, forward=self._bumper.asked_m_s > 0)
                self._bumper.back_off()
                self._orienting = None
            return Verdict(Decision(self._bumper.backing_m_s, 0.0, NO_POINTS))
        if pose.doubt_rad > (HEADING_FOUND_RAD if self._orienting else HEADING_LOST_RAD):
            self._orienting = self._orienting or Orienting(self._filter)
            return Verdict(Decision(*self._orienting.command(situation), NO_POINTS), reason=FINDING_HEADING)
        self._orienting = None
        situation, gap = with_caution(situation, pose, self._filter, self._to_drive_by)
        if gap is not None:
            return Verdict(Decision(0.0, 0.0, NO_POINTS), 1.0, TOO_UNSURE, gap)
        return Verdict(driver.decide(situation), _pace(situation))

    def _look_around(self, moment: Moment, course: Course) -> tuple[list[Neighbour], Floats, Floats]:
        """Who the twin says is near, all movers, and the echoes."""
        _, ranges_m, pose, snapshot, now_s, robot_time_s, _ = moment
        at, floor = complex(pose.x, pose.y), course.order.floor
        neighbours = self._others.near(at, floor, snapshot, now_s)
        if ranges_m is None or (plan := snapshot.floors.plan_of(floor)) is None:
            neighbours += people_near(at, floor, snapshot, now_s)
            return neighbours, with_neighbours(NOBODY, neighbours, pose), NO_POINTS
        seen = self._lookout.update(robot_time_s, *pose[:3], ranges_m, solids_of_plan(plan))
        return neighbours, with_neighbours(seen, neighbours, pose), echo_points(*pose[:3], ranges_m)


def _pace(situation: Situation) -> float:
    return min(situation.speed_limit_m_s / UNSURE_M_S, 1.0)


def _what_holds(
    decision: Decision, movers: Floats, neighbours: list[Neighbour], course: Course
) -> tuple[str, complex | None]:
    spots = points_of(movers[:, :2])
    if decision.held_by >= 0:
        spot = complex(spots[decision.held_by])
    else:  # a driver may also stop well short of someone
        ahead = np.array([course.point_ahead(ahead_m) for ahead_m in LOOKS_AHEAD_M])
        _, in_the_way = np.nonzero(np.abs(ahead[:, None] - spots) < IN_THE_WAY_M + movers[:, DOUBT])
        if not len(in_the_way):
            return NO_ROOM, course.point_ahead(JUST_AHEAD_M)
        spot = complex(spots[in_the_way[0]])
    name = name_at(spot, neighbours)
    if abs(spot - complex(*course.order.points[-1])) < IN_THE_WAY_M:  # there is no way round that
        return f"Waiting for {name} to leave its goal" if name else "Something stands on its goal", None
    return f"Waiting for {name} to pass" if name else "Something bars its way", spot


def _zone_limit_m_s(pose: Pose, slow_zones: list[Zone]) -> float:
    """A swerve may take the robot into a slow zone that its order only passes."""
    limit_m_s, reach_m = TOP_SPEED_M_S, SLOWS_WITHIN_M + 2 * pose.doubt_m
    for zone in slow_zones:
        xs, ys = zip(*zone.outline, strict=True)
        if min(xs) - reach_m < pose.x < max(xs) + reach_m and min(ys) - reach_m < pose.y < max(ys) + reach_m:
            distance_m = zone.area.distance(shapely.Point(pose.x, pose.y))
            limit_m_s = min(limit_m_s, speed_before(zone.speed_m_s, distance_m - 2 * pose.doubt_m))
    return limit_m_s
