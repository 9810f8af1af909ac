"""Who drives first where ways meet: the action dependency graph of Hönig et al. (2019).

"Persistent and robust execution of MAPF schedules in warehouses". Every way is a row of short legs, each with
a planned time. Of two legs that come near each other, the later is released only when the earlier has been
driven. Times thus give an order, which can have no cycle, and nobody has to keep to them.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from twin.fleet.right_of_way.nearness import Buckets, Spots, add, approaches, come_near, first_entry, passes
from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats

HEADWAY_S = 1.0
"""Planned between one robot leaving a leg and the next coming near it."""
RELEASED = -math.inf
"""The `enter_s` of a released leg, which comes before all others. Also `leave_s` once it has been driven."""
LEG = np.dtype(
    [
        ("start", "c16"),
        ("end", "c16"),
        ("enter_s", "f8"),
        ("leave_s", "f8"),
        ("until_s", "f8"),  # when the robot goes on from the end: never, after its last leg
        ("takes_s", "f4"),
        ("robot", "i4"),  # NONE once the leg is behind the robot, or dropped
    ]
)


class Traffic(NamedTuple):
    """The legs of all robots, as one of them sees them."""

    legs: Records
    buckets: Buckets
    robot: int


@njit(cache=True, nogil=True)
def release(
    traffic: Traffic, first: int, stop: int, bodies: Spots, owners: NDArray[np.int64], width_m: float
) -> tuple[int, int, bool]:
    """Releases legs from `first` on. Returns how many, who bars the next, and whether it will never make way.

    `bodies` are reported positions, which bar a leg even if their robot has strayed from its way.
    """
    legs, entries, near_m = traffic.legs, traffic.buckets.entries, traffic.buckets.near_m
    for index in range(first, stop):
        leg = legs[index]
        barred_by, entry = NONE, first_entry(traffic.buckets, leg.start, leg.end)
        while entry != NONE:
            other, entry = legs[entries[entry].item], entries[entry].next
            if other.robot == NONE or other.robot == leg.robot or other.enter_s >= leg.enter_s:
                continue
            if approaches(leg.start, leg.end, other.end, near_m):
                if other.until_s > leg.enter_s:
                    return index - first, other.robot, True
                barred_by = other.robot
            elif other.leave_s > RELEASED and come_near(leg.start, leg.end, other.start, other.end, near_m):
                barred_by = other.robot
        for body in range(len(bodies)):
            if owners[body] != leg.robot and approaches(leg.start, leg.end, bodies[body], width_m):
                barred_by = owners[body]
        if barred_by != NONE:
            return index - first, barred_by, False
        leg.enter_s = legs[index - 1].until_s = RELEASED
    return stop - first, NONE, False


@njit(cache=True, nogil=True)
def retime(legs: Records, buckets: Buckets, order: NDArray[np.intp], resumes_s: Floats) -> None:
    """Gives each leg the earliest time that keeps the order, and fills the empty buckets.

    `resumes_s` says when the robot of each leg in `order` is expected to drive on.
    """
    entries = buckets.entries
    for place in range(len(order)):
        index = order[place]
        leg = legs[index]
        if leg.leave_s > RELEASED:
            time_s = max(legs[index - 1].leave_s, resumes_s[place])
            if leg.enter_s > RELEASED:
                entry = first_entry(buckets, leg.start, leg.end)
                while entry != NONE and entries[entry].latest_s + HEADWAY_S > time_s:
                    other, entry = legs[entries[entry].item], entries[entry].next
                    may_delay = other.robot != leg.robot and other.leave_s + HEADWAY_S > time_s
                    if may_delay and come_near(leg.start, leg.end, other.start, other.end, buckets.near_m):
                        time_s = other.leave_s + HEADWAY_S
                leg.enter_s = legs[index - 1].until_s = time_s
            leg.leave_s = time_s + leg.takes_s
        add(buckets, index, leg.start, leg.end, leg.leave_s)


@njit(cache=True, nogil=True)
def list_legs(legs: Records, buckets: Buckets, first: int, stop: int) -> None:
    for index in range(first, stop):
        if legs[index].robot != NONE:
            add(buckets, index, legs[index].start, legs[index].end, legs[index].leave_s)


@njit(cache=True, nogil=True)
def put_off_s(traffic: Traffic, start: complex, end: complex, ready_s: float, takes_s: float) -> float:
    """`ready_s` if this drive then fits between the others' legs, or else the next time worth trying."""
    legs, entries, near_m = traffic.legs, traffic.buckets.entries, traffic.buckets.near_m
    entry = first_entry(traffic.buckets, start, end)
    while entry != NONE:
        other, entry = legs[entries[entry].item], entries[entry].next
        # The rounding allowance lets a robot take again the very slot that it has.
        if other.enter_s - HEADWAY_S + 1e-3 >= ready_s + takes_s:
            continue
        gone_s = max(other.leave_s, other.until_s) + HEADWAY_S
        if gone_s <= ready_s or other.robot == NONE or other.robot == traffic.robot:
            continue
        if approaches(start, end, other.end, near_m):
            ready_s = gone_s
        elif other.leave_s + HEADWAY_S > ready_s and come_near(start, end, other.start, other.end, near_m):
            ready_s = other.leave_s + HEADWAY_S
    return ready_s


@njit(cache=True, nogil=True)
def deadline_s(traffic: Traffic, point: complex, came_s: float) -> float:
    """When the next robot comes for a place that this one set off for at `came_s`."""
    legs, entries, near_m = traffic.legs, traffic.buckets.entries, traffic.buckets.near_m
    entry, soonest_s = first_entry(traffic.buckets, point, point), math.inf
    while entry != NONE and entries[entry].latest_s > came_s:
        other, entry = legs[entries[entry].item], entries[entry].next
        is_sooner = (
            came_s < other.enter_s < soonest_s and other.robot != NONE and other.robot != traffic.robot
        )
        if is_sooner and approaches(other.start, other.end, point, near_m):
            soonest_s = other.enter_s
    return soonest_s


@njit(cache=True, nogil=True)
def legs_near(traffic: Traffic, point: complex) -> NDArray[np.int64]:
    """The others' legs that come near a place."""
    legs, entries = traffic.legs, traffic.buckets.entries
    entry, found = first_entry(traffic.buckets, point, point), []
    while entry != NONE:
        index, entry = entries[entry].item, entries[entry].next
        other = legs[index]
        is_others = other.robot != NONE and other.robot != traffic.robot
        if is_others and passes(other.start, other.end, point, traffic.buckets.near_m):
            found.append(np.int64(index))
    return np.array(found)
