"""From the vehicles in sight of a junction to the queues that the look-ahead serves."""

from typing import NamedTuple

import numpy as np
from numba import njit

from models.signals.lookahead import HORIZON_S, Floats, Queues, Whole
from models.signals.rights import PERMITTED, PROTECTED

QUEUEING_M_S = 3.0
WAVE_M_S = 5.0
"""How fast the start of a queue runs back along it."""
REACTION_S = 4.0
LONGEST_HOLD_UP_S = 20.0
ACCELERATION_M_S2 = 2.0
UNSEEN_EVERY_S = 4.0
UNSEEN_TRUST = 0.8
"""Traffic that is only supposed counts for less than what is seen."""
RARE_PER_S = 0.002


class Seen(NamedTuple):
    """An entry a vehicle, by lane and then by distance."""

    link: Whole
    distance_m: Floats
    speed_m_s: Floats
    stood_s: Floats


class Links(NamedTuple):
    lane: Whole
    limit_m_s: Floats
    right: Whole
    green_for_s: Floats
    arrivals_per_s: Floats
    notice_s: Floats
    """How long before the stop line its vehicles come into sight."""


@njit(nogil=True, cache=True)
def expect(seen: Seen, links: Links, lanes: int) -> Queues:
    most = len(seen.link) + lanes * int(HORIZON_S / UNSEEN_EVERY_S + 1)
    starts, backlog = np.zeros(lanes + 1, np.int64), np.zeros(lanes)
    queues = Queues(
        starts,
        backlog,
        np.zeros(most, np.int64),
        np.zeros(most),
        np.ones(most),
        np.ones(most),
        np.zeros(most),
    )
    count = row = 0
    for lane in range(lanes):
        due_s = 0.0
        while row < len(seen.link) and links.lane[seen.link[row]] == lane:
            link, distance_m, speed_m_s = seen.link[row], seen.distance_m[row], seen.speed_m_s[row]
            # Standing at a green light for longer than a queue explains, it is held by something else.
            stuck_s = min(seen.stood_s[row], links.green_for_s[link] - REACTION_S - distance_m / WAVE_M_S)
            held_s = min(LONGEST_HOLD_UP_S, REACTION_S + stuck_s) if stuck_s > 0 else 0.0
            free_s = free_time_s(distance_m, speed_m_s, links.limit_m_s[link])
            due_s = max(due_s, free_s + (held_s if links.right[link] == PROTECTED else 0.0))
            if due_s < HORIZON_S:
                queues.link[count], queues.due_s[count] = link, due_s
                queues.momentum[count] = min(1.0, speed_m_s / links.limit_m_s[link])
                queues.yields_until_s[count] = held_s if links.right[link] == PERMITTED else 0.0
                count += 1
            elif speed_m_s < QUEUEING_M_S:
                backlog[lane] += 1
            row += 1
        count = starts[lane + 1] = _add_unseen(queues, count, links, lane, due_s)
    return queues


@njit(nogil=True, cache=True)
def free_time_s(distance_m: float, speed_m_s: float, limit_m_s: float) -> float:
    top_m_s = max(limit_m_s, speed_m_s)
    speeding_up_m = (top_m_s**2 - speed_m_s**2) / (2 * ACCELERATION_M_S2)
    if distance_m < speeding_up_m:
        return float(
            (np.sqrt(speed_m_s**2 + 2 * ACCELERATION_M_S2 * max(distance_m, 0.0)) - speed_m_s)
            / ACCELERATION_M_S2
        )
    return (top_m_s - speed_m_s) / ACCELERATION_M_S2 + (distance_m - speeding_up_m) / top_m_s


@njit(nogil=True, cache=True)
def _add_unseen(queues: Queues, count: int, links: Links, lane: int, last_due_s: float) -> int:
    """Behind those in sight, the lane's usual flow goes on. Returns the new count."""
    per_s, notice_s, busiest = 0.0, 0.0, -1
    for link in range(len(links.lane)):
        if links.lane[link] == lane and links.arrivals_per_s[link] > 0:
            per_s += links.arrivals_per_s[link]
            notice_s += links.arrivals_per_s[link] * links.notice_s[link]
            if busiest < 0 or links.arrivals_per_s[link] > links.arrivals_per_s[busiest]:
                busiest = link
    if per_s < RARE_PER_S:
        return count
    due_s = max(last_due_s, notice_s / per_s) + UNSEEN_EVERY_S / 2
    while due_s < HORIZON_S:
        queues.link[count], queues.due_s[count] = busiest, due_s
        queues.weight[count] = per_s * UNSEEN_EVERY_S * UNSEEN_TRUST
        count, due_s = count + 1, due_s + UNSEEN_EVERY_S
    return count
