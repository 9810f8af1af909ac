"""A drive that is to be planned, and what each other robot costs it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from twin.fleet.right_of_way.graph import DISC
from twin.fleet.right_of_way.robot import Robot
from twin.fleet.right_of_way.search import PACE_S_M
from twin.fleet.right_of_way.timetable import Timetable
from twin.fleet.routes import Point
from twin.fleet.routes.mesh import Records

# The detour that is worth making to avoid each of these.
IDLE_TOLL_M = 5.0
BUSY_TOLL_M = 20.0
HIGHEST_TOLL_M = 1e3
BLOCKAGE_TOLL_M = 1e6


@dataclass(frozen=True)
class Errand:
    robot: Robot
    kept: int
    """It sets off from the last of this many points of its way."""
    failures: int = 0
    """Each makes the search wider and greedier, and robots in the way dearer."""
    pushers: Collection[Robot] = ()
    """Those that it makes way for, and should not push back if it can help it."""

    @property
    def start(self) -> Point:
        return self.robot.points[self.kept - 1]


def standing(
    errand: Errand, timetable: Timetable, now_s: float, goal: complex | None
) -> tuple[list[Robot], Records]:
    """A disc with a toll where each other robot will stand, and whose it is.

    A first try for a goal leaves out those that will come to stand well after this robot could have passed.
    """
    robots, discs, start, spacing_m = [], [], complex(*errand.start), timetable.scale.spacing_m
    sets_off_s = max(timetable.arrival_s(errand.robot, errand.kept), now_s)
    for other in timetable.robots.values():
        if other is errand.robot:
            continue
        if not other.can_move:
            toll_m = BUSY_TOLL_M + max(now_s - other.moved_s, 0) / PACE_S_M
        elif other in errand.pushers:
            toll_m = HIGHEST_TOLL_M
        else:
            end = other.end
            if not errand.failures and goal is not None and abs(end - goal) > spacing_m:
                passed_s = sets_off_s + 10 + 1.5 * PACE_S_M * abs(end - start)
                if timetable.arrival_s(other, len(other.points)) > passed_s:
                    continue
            toll_m = BUSY_TOLL_M if other.is_bound else IDLE_TOLL_M
        for point in other.stands_on:
            robots.append(other)
            discs.append(
                (complex(*point), spacing_m, min(toll_m * (1 + errand.failures) ** 2, HIGHEST_TOLL_M))
            )
    return robots, np.array(discs, DISC)
