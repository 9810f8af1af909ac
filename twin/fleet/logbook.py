"""What one robot has spent its time on, and how far it has driven."""

import math

from twin.fleet.routes import Point
from twin.fleet.state import Activity, Span

TIMELINE_S = 3600.0
MAX_SPANS = 1_000
STRIDE_M = 0.25
"""Shorter moves are not counted, or the jitter of a position would add up to a distance."""
UNDER_WAY = (Activity.DRIVING, Activity.MOVING_ASIDE)


class Logbook:
    def __init__(self, now_s: float) -> None:
        self.timeline: tuple[Span, ...] = (Span(now_s, Activity.IDLE, None),)
        self.seconds = dict.fromkeys(Activity, 0.0)
        self.distance_m = 0.0
        self.missions_done = 0
        self._written_s = now_s
        self._counted_to: Point | None = None

    def write(self, activity: Activity, mission_id: int | None, position: Point | None, now_s: float) -> None:
        last = self.timeline[-1]
        self.seconds[last.activity] += max(0.0, now_s - self._written_s)
        self._written_s = now_s
        if (activity, mission_id) != (last.activity, last.mission_id):
            spans = (*self.timeline[1 - MAX_SPANS :], Span(now_s, activity, mission_id))
            expired = sum(following.start_s < now_s - TIMELINE_S for following in spans[1:])
            self.timeline = spans[expired:]
        if last.activity not in UNDER_WAY or position is None or self._counted_to is None:
            self._counted_to = position
        elif (stride_m := math.dist(position, self._counted_to)) >= STRIDE_M or activity not in UNDER_WAY:
            self.distance_m += stride_m
            self._counted_to = position
