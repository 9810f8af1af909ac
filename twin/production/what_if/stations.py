"""The lots and machines of one run, as they stand at each moment of it."""

import math
from array import array
from dataclasses import dataclass, field
from heapq import heappop
from typing import get_args

from simpy import Environment, Event, Timeout

from twin.production.what_if.chance import Luck, stream
from twin.production.what_if.results import State
from twin.production.what_if.workload import Job, Task, Workload


@dataclass(slots=True, eq=False)
class LiveLot:
    index: int
    job: Job
    luck: Luck
    parts: int
    step: int
    left_s: float | None
    started_s: float | None = None
    gone_s: float | None = None
    task: Task = field(init=False)
    setting: tuple[str, int] = field(init=False)
    """What a machine must be set up for."""

    def __post_init__(self) -> None:
        self.go_to(self.step)

    def go_to(self, step: int) -> None:
        self.step, self.task, self.setting = step, self.job.tasks[step], (self.job.lot.product.name, step)


class Station:
    """A machine with its buffer."""

    def __init__(self, load: Workload, index: int, run: int) -> None:
        self.index = index
        self.machine = load.shop.machines[index]
        self.timetable = load.timetables[index]
        self.places = math.inf if self.machine.buffer is None else self.machine.buffer + 1
        """For lots: the buffer's, and one on the machine."""
        self.taken = 0
        """By the lots that are here or on their way."""
        self.buffer: list[tuple[int, int]] = []
        self.store: list[tuple[int, int]] = []
        """Heaps of ranks and lots. Those in the store are not started, and other machines see them too."""
        self.held: LiveLot | None = None
        """The finished lot that blocks it."""
        self.asking: dict[Station, None] = {}
        """The blocked stations that wait for a place here, the longest first."""
        self._asleep: Event | None = None
        self.set_up_for = load.standing.set_up_for.get(self.machine.name)
        self.last_sent = self.set_up_for
        self.queued_s = 0.0
        self.free_s = 0.0
        """When it is expected to be through with its lot."""

        self._chance = stream(load.trial.seed, run, "machine", self.machine.name)
        self.to_failure_s = self._chance.exponential(self.machine.mtbf_s) if self.machine.mtbf_s else math.inf
        self._worn_out_s, self._overhaul_s = math.inf, 0.0
        self._serviced_s = load.serviced_s(self.machine.name)
        if failure := load.failures.get(self.machine.name):
            wear = stream(load.trial.seed, run, "wear", self.machine.name)
            moment_s = self.timetable.opens(failure.moment_s(wear.random()))
            if moment_s < self._serviced_s:
                self._worn_out_s, self._overhaul_s = moment_s, wear.exponential(self.machine.mttr_s)
        self.state: State = "starved"
        self.spent_s: dict[State, float] = dict.fromkeys(get_args(State), 0.0)
        self.work_s = array("d")
        self._since_s, self._entered_s = 0.0, math.nan

    def enter(self, state: State, now_s: float) -> None:
        if now_s == self._entered_s:
            self.state = state
            return
        self._entered_s, worked_s = now_s, self.timetable.worked_s(now_s)
        self.spent_s[self.state] += worked_s - self._since_s
        if self.state in ("busy", "setup"):
            if self.work_s and self.work_s[-1] == self._since_s:
                self.work_s[-1] = worked_s
            else:
                self.work_s.extend((self._since_s, worked_s))
        self.state, self._since_s = state, worked_s

    def spend(self, env: Environment, state: State, work_s: float) -> Event:
        now_s = env.now
        self.enter(state, now_s)
        return Timeout(env, self.timetable.after(now_s, work_s) - now_s)

    def up_s(self, now_s: float) -> float:
        """How long it can work until it fails, by chance or as forecast."""
        if self._worn_out_s == math.inf or now_s >= self._serviced_s:
            return self.to_failure_s
        to_worn_out_s = self.timetable.worked_s(self._worn_out_s) - self.timetable.worked_s(now_s)
        return min(self.to_failure_s, max(to_worn_out_s, 0.0))

    def fail(self, up_s: float) -> float:
        """How long the repair takes. A forecast failure leaves the luck of the others as it is."""
        if up_s < self.to_failure_s:
            self.to_failure_s -= up_s
            self._worn_out_s = math.inf
            return self._overhaul_s
        self.to_failure_s = self._chance.exponential(self.machine.mtbf_s or 0.0)
        return self._chance.exponential(self.machine.mttr_s)

    def sleep(self, env: Environment) -> Event:
        self._asleep = env.event()
        return self._asleep

    def wake(self) -> None:
        if self._asleep:
            self._asleep.succeed()
            self._asleep = None

    def is_up(self, now_s: float) -> bool:
        return self.state != "down" and self.timetable.opens(now_s) == now_s

    def would_finish(self, lot: LiveLot, now_s: float) -> tuple[float, bool]:
        """A guess from mean times. Of two that would not finish in the period, prefer one that works."""
        way = lot.task.ways[self.index]
        work_s = (
            self.queued_s + lot.parts * way.cycle_s + (way.setup_s if self.last_sent != lot.setting else 0.0)
        )
        end_s = self.timetable.after(self.free_s if self.free_s > now_s else now_s, work_s)
        return end_s, end_s == math.inf and self.timetable.opens(now_s) == math.inf

    def take_next(self, lots: list[LiveLot]) -> LiveLot | None:
        """The lowest rank that is here. Waiting for a lower one would spread each delay through the shop."""
        while self.store and lots[self.store[0][1]].started_s is not None:
            heappop(self.store)
        has_room = self.taken < self.places
        from_store = has_room and self.store and not (self.buffer and self.buffer[0] < self.store[0])
        heap = self.store if from_store else self.buffer
        return lots[heappop(heap)[1]] if heap else None
