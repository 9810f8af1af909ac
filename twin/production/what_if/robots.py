"""The robots of one run. Calls are served in turn, each by the nearest robot that is free."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from simpy import Environment

from twin.production.what_if.workload import Workload


class _Call(NamedTuple):
    made_s: float
    origin: int
    goal: int
    delivered: Callable[[], None]


class Robots:
    """They work in the shifts, and their times are counted in those."""

    def __init__(self, env: Environment, load: Workload) -> None:
        self._env, self._load = env, load
        self._on_plan = [machine.position is not None for machine in load.shop.machines]
        self._free_at = [self._on_plan.index(True)] * load.shop.robots if any(self._on_plan) else []
        self._calls: deque[_Call] = deque()
        self._ends_s: list[float] = []
        self._booked_s = 0.0
        self._waited_s = 0.0

    def carry(self, origin: int, goal: int, delivered: Callable[[], None]) -> None:
        if origin != goal and self._on_plan[origin] and self._on_plan[goal]:
            self._calls.append(_Call(self._now_s(), origin, goal, delivered))
            self._serve()
        else:
            delivered()

    def busy_s(self) -> float:
        """Of all together so far, empty trips included."""
        now_s = self._now_s()
        return self._booked_s - sum(end_s - now_s for end_s in self._ends_s if end_s > now_s)

    def mean_wait_s(self) -> float:
        """From a call until a robot is free for it. Calls that still wait count with their time so far."""
        waited_s = self._waited_s + sum(self._now_s() - call.made_s for call in self._calls)
        return waited_s / max(len(self._ends_s) + len(self._calls), 1)

    def _now_s(self) -> float:
        return self._load.shifts.worked_s(self._env.now)

    def _serve(self) -> None:
        if not (self._calls and self._free_at):
            return
        call, load, now_s = self._calls.popleft(), self._load, self._now_s()
        driving_s = load.driving_s[call.origin]
        nearest = min(self._free_at, key=driving_s.__getitem__)
        self._free_at.remove(nearest)
        trip_s = driving_s[nearest] + driving_s[call.goal] + 2 * load.shop.handling_s
        self._ends_s.append(now_s + trip_s)
        self._booked_s += trip_s
        self._waited_s += now_s - call.made_s
        arrival = self._env.timeout(load.shifts.after(self._env.now, trip_s) - self._env.now)
        arrival.callbacks.append(lambda _: self._arrive(call))

    def _arrive(self, call: _Call) -> None:
        self._free_at.append(call.goal)
        call.delivered()
        self._serve()
