"""One run of a shop on SimPy. Each machine is a process that takes a lot, works it and passes it on."""

from collections.abc import Generator
from heapq import heappush
from typing import Any

from simpy import Environment, Event, Timeout

from twin.production.what_if.chance import luck_of_lots, scrapped
from twin.production.what_if.measuring import Tally, outcome
from twin.production.what_if.results import Outcome
from twin.production.what_if.robots import Robots
from twin.production.what_if.stations import LiveLot, Station
from twin.production.what_if.workload import Workload

Process = Generator[Event, Any, None]
UNDER_WAY = -1
"""The rank of a lot that a machine is working on at the start."""


def simulate(load: Workload, run: int) -> Outcome:
    """The same run number brings the same luck, in this shop and in a changed one."""
    return Simulation(load, run).finish()


class Simulation:
    def __init__(self, load: Workload, run: int) -> None:
        self.load = load
        self.env = Environment(load.standing.now_s)
        self.stations = [Station(load, index, run) for index in range(len(load.shop.machines))]
        self.lots = [
            LiveLot(index, job, luck, job.lot.parts, job.lot.step, job.lot.left_s)
            for index, (job, luck) in enumerate(zip(load.jobs, luck_of_lots(load, run), strict=True))
        ]
        self.robots = Robots(self.env, load)
        self.tally = Tally(self.env.now)
        self._unfinished = len(self.lots)
        self._all_gone = self.env.event()

    def finish(self) -> Outcome:
        self.env.process(self._release())
        for station in self.stations:
            self.env.process(self._tend(station))
        self.env.run(self._all_gone | self._until(self.load.end_s))
        return outcome(self.load, self.env.now, self.lots, self.stations, self.robots, self.tally)

    def _until(self, moment_s: float) -> Event:
        return self.env.timeout(moment_s - self.env.now)

    def _release(self) -> Process:
        named = {station.machine.name: station for station in self.stations}
        for lot in self.lots:
            if lot.job.lot.at is not None:
                self._carry_on(lot, named[lot.job.lot.at])
                continue
            if lot.job.ready_s > self.env.now:
                yield self._until(lot.job.ready_s)
            for at in lot.task.ways:
                heappush(self.stations[at].store, (lot.task.rank, lot.index))
                self.stations[at].wake()

    def _carry_on(self, lot: LiveLot, here: Station) -> None:
        """A lot that was started before the run. It has a place, even if that overfills a buffer."""
        self._start(lot)
        if lot.left_s is not None and here.index in lot.task.ways and here.timetable.total_s:
            self._book(lot, here)
            heappush(here.buffer, (UNDER_WAY, lot.index))
        else:
            lot.left_s = None
            self._send(lot, here, self._best_first(lot)[0])

    def _start(self, lot: LiveLot) -> None:
        lot.started_s = self.env.now
        self.tally.add_work_in_progress(lot.parts, self.env.now)

    def _tend(self, station: Station) -> Process:
        env, opens = self.env, station.timetable.opens
        while True:
            if (opens_s := opens(now_s := env.now)) > now_s:
                yield Timeout(env, opens_s - now_s)
                continue
            while station.asking and station.taken < station.places:
                self._unblock(next(iter(station.asking)), station)
            if lot := station.take_next(self.lots):
                yield from self._work(station, lot)
                self._pass_on(lot, station)
                station.enter("blocked" if station.held else "starved", env.now)
            else:
                yield station.sleep(env)
            while station.held:
                yield station.sleep(env)

    def _work(self, station: Station, lot: LiveLot) -> Process:
        """Work stops with the shift, for maintenance and for a repair, and goes on where it stopped."""
        env, table, way = self.env, station.timetable, lot.task.ways[station.index]
        if lot.started_s is None:
            self._start(lot)
            self._book(lot, station)
        now_s, mean_s = env.now, lot.parts * way.cycle_s
        station.queued_s -= mean_s
        pace, scrap_luck = lot.luck[lot.step]
        left_s = mean_s * pace if lot.left_s is None else lot.left_s
        setup_s = way.setup_s if station.set_up_for != lot.setting and lot.left_s is None else 0.0
        station.free_s = table.after(now_s, setup_s + (lot.left_s or mean_s))
        station.set_up_for, lot.left_s = lot.setting, None
        if setup_s:
            yield station.spend(env, "setup", setup_s)
        while (up_s := station.up_s(env.now)) < left_s:
            yield station.spend(env, "busy", up_s)
            left_s -= up_s
            station.free_s = table.after(env.now, station.machine.mttr_s + left_s)
            yield station.spend(env, "down", station.fail(up_s))
        yield station.spend(env, "busy", left_s)
        station.to_failure_s -= left_s
        station.free_s = env.now
        if lost := scrapped(lot.parts, way.scrap_share, scrap_luck):
            lot.parts -= lost
            self.tally.scrap += lost
            self.tally.add_work_in_progress(-lost, env.now)

    def _pass_on(self, lot: LiveLot, here: Station) -> None:
        """To the machine that would finish it first. If none has room, the lot blocks this one."""
        if lot.step + 1 == len(lot.job.tasks) or not lot.parts:
            here.taken -= 1
            self._leave(lot)
            return
        lot.go_to(lot.step + 1)
        choices = self._best_first(lot)
        for goal in choices:
            if goal is here or (
                goal.taken < goal.places and (goal is choices[0] or goal.is_up(self.env.now))
            ):
                here.taken -= 1
                self._send(lot, here, goal)
                return
        here.held = lot
        for goal in choices:
            goal.asking[here] = None
            goal.wake()
        ring = self._ring(here)
        for blocked, goal in zip(ring, ring[1:] + ring[:1], strict=True):
            self._unblock(blocked, goal)

    def _ring(self, first: Station) -> list[Station]:
        """Stations that each wait for a place at the next, and the last at the first. They can all swap."""
        paths, seen = [[first]], {first}
        for path in paths:
            lot = path[-1].held
            for goal in (self.stations[at] for at in (lot.task.ways if lot else ())):
                if goal is first:
                    return path
                if goal not in seen:
                    seen.add(goal)
                    paths.append([*path, goal])
        return []

    def _best_first(self, lot: LiveLot) -> list[Station]:
        choices = [self.stations[at] for at in lot.task.ways]
        if len(choices) > 1:
            now_s = self.env.now
            choices.sort(key=lambda station: station.would_finish(lot, now_s))
        return choices

    def _unblock(self, blocked: Station, goal: Station) -> None:
        lot, blocked.held = blocked.held, None
        assert lot
        for at in lot.task.ways:
            del self.stations[at].asking[blocked]
        blocked.taken -= 1
        blocked.enter("starved", self.env.now)
        blocked.wake()
        self._send(lot, blocked, goal)

    def _book(self, lot: LiveLot, goal: Station) -> None:
        goal.taken += 1
        goal.queued_s += lot.parts * lot.task.ways[goal.index].cycle_s
        goal.last_sent = lot.setting

    def _send(self, lot: LiveLot, origin: Station, goal: Station) -> None:
        def deliver() -> None:
            heappush(goal.buffer, (lot.task.rank, lot.index))
            goal.wake()

        self._book(lot, goal)
        self.robots.carry(origin.index, goal.index, deliver)

    def _leave(self, lot: LiveLot) -> None:
        lot.gone_s = self.env.now
        self.tally.add_work_in_progress(-lot.parts, self.env.now)
        self._unfinished -= 1
        if not self._unfinished:
            self._all_gone.succeed()
