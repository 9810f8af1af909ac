"""Starts live roads, and waits on what they show."""

import time
from contextlib import contextmanager

from twin.traffic.live import LiveTraffic
from twin.traffic.pipeline.stream import Patience


@contextmanager
def started(**patience):
    live = LiveTraffic(time.time, Patience(**{"recovery_s": 0.2} | patience))
    live.set_speed(100)
    live.thread.start()
    try:
        yield live
    finally:
        live.close()


def until(live, holds):
    """The first snapshot of which it holds."""
    deadline_s = time.monotonic() + 90
    while not holds(traffic := live.traffic):
        assert time.monotonic() < deadline_s, (traffic.message, traffic.time_s, traffic.pipeline)
        time.sleep(0.02)
    return traffic


def run_for(live, seconds):
    """Every snapshot of that much simulated time."""
    seen, end_s = [], live.traffic.time_s + seconds
    live.play(True)
    until(live, lambda traffic: seen.append(traffic) or traffic.time_s >= end_s)
    return seen


def paused(live):
    live.play(False)
    until(live, lambda _: not live._stream.link.unanswered)
    live.play(False)
    return live.traffic
