"""Follows each robot from stop to stop, and ends or pauses its mission when something goes wrong."""

from collections.abc import Callable, Mapping

from twin.fleet import upkeep
from twin.fleet.assignment import Verdict
from twin.fleet.missions import ENDED, Mission, MissionState
from twin.fleet.queue import MissionQueue
from twin.fleet.robot import Robot
from twin.store.assets import FRESH_S

ACKNOWLEDGE_WITHIN_S = 10.0
DISTRUST_S = 300.0
LONGEST_STEP_S = 5.0
LEAPT = "The twin has stood still, or its clock was set forward"


class Supervisor:
    """`changed` is called whenever a robot or a mission has become free."""

    def __init__(
        self, queue: MissionQueue, robots: Mapping[str, Robot], changed: Callable[[], None], now_s: float
    ) -> None:
        self._queue, self._robots, self._changed = queue, robots, changed
        self._now_s = now_s

    def keep_time(self, now_s: float) -> None:
        """A clock that jumps makes no wait shorter, and none endless."""
        jump_s, self._now_s = now_s - self._now_s, now_s
        if 0 <= jump_s <= LONGEST_STEP_S:
            return
        for robot in self._robots.values():
            robot.shift_times(jump_s)
            if jump_s > FRESH_S and robot.way:  # whoever stood in its way now counts as gone
                self.interrupt(robot, LEAPT)

    def carry_out(self, verdict: Verdict) -> None:
        mission, action, name, reason = verdict
        if action == "wait":
            self._queue.explain(mission, reason, name)
        elif action == "fail":
            self.move(mission, MissionState.FAILED, reason)
        else:
            assert name
            robot = self._robots[name]
            robot.mission = self._queue.save(
                mission.changed(state=MissionState.DRIVING, robot=name, reason="")
            )
            robot.paused = False
            robot.leave_station()
            self._changed()

    def notice_fault(self, robot: Robot) -> None:
        if robot.fault and (robot.mission or robot.order or robot.station):
            self.interrupt(robot, robot.fault)

    def follow(self, robot: Robot, held: bool) -> None:
        self.pause_missions(robot)
        if robot.stopping:
            if not robot.offline and robot.has_stopped():
                robot.way = None
        elif robot.way:
            self._follow_order(robot, held)
        if robot.stays_until_s is not None and self._now_s >= robot.stays_until_s:
            self._leave_stop(robot)

    def write_up(self, robot: Robot, held: bool) -> bool:
        """Says whether it does something else than before."""
        robot.watch_headway(held, self._now_s)
        activity, reason = robot.doing(held)
        timeline, mission_id = robot.logbook.timeline, robot.mission.id if robot.mission else None
        robot.logbook.write(activity, mission_id, robot.report.position, self._now_s)
        if mission_id:
            self._queue.explain(self._queue.get(mission_id), reason, robot.id)
        return robot.logbook.timeline is not timeline

    def _follow_order(self, robot: Robot, held: bool) -> None:
        assert robot.way
        if robot.report.order_id != robot.way.id:
            if robot.acknowledged:
                self.interrupt(robot, f"{robot.id} has lost its order")
                self.pause_missions(robot)
            elif not held and self._now_s - robot.ordered_s > ACKNOWLEDGE_WITHIN_S:
                self._fail(robot, f"{robot.id} did not take the order")
            return
        robot.acknowledged = True
        if robot.report.refusal:
            self._fail(robot, f"{robot.id} gave up the order: {robot.report.refusal}")
        elif robot.points_reached == len(robot.way.points):
            arrived = robot.goal is not None and robot.way.goal == robot.goal
            if arrived and not robot.mission:
                robot.park()
                return
            robot.way = robot.order = None
            if arrived and robot.mission:
                robot.stays_until_s = self._now_s + robot.mission.stops_left[0].wait_s

    def _leave_stop(self, robot: Robot) -> None:
        assert robot.mission
        mission = self._queue.get(robot.mission.id)
        mission = mission.changed(stops_reached=mission.stops_reached + 1)
        if not mission.stops_left:
            mission = mission.changed(rounds_done=mission.rounds_done + 1, round_ended_s=self._now_s)
            if mission.rounds_done == mission.rounds:
                self.move(mission, MissionState.DONE)
                robot.logbook.missions_done += 1
            else:
                self.move(mission.changed(stops_reached=0), MissionState.QUEUED)
        elif robot.must_charge and upkeep.is_flat(robot):
            self.move(mission, MissionState.QUEUED)
        else:
            self.save(mission)
            robot.stays_until_s = None

    def interrupt(self, robot: Robot, reason: str) -> None:
        """Stops the robot at once, and writes nothing. `pause_missions` does the rest."""
        robot.paused |= robot.order is not None or robot.station is not None
        robot.leave_station()
        robot.withdraw(self._now_s)
        robot.pausing = robot.pausing or reason
        self._changed()

    def pause_missions(self, robot: Robot) -> None:
        """Every mission that only an interrupted robot can do waits until a person resumes it."""
        if not robot.pausing:
            return
        for mission in self._queue.in_turn():
            is_driven = mission.state == MissionState.DRIVING
            owner = mission.robot if is_driven else mission.bound_to
            if owner == robot.id and mission.state != MissionState.PAUSED:
                self.move(mission, MissionState.PAUSED, robot.pausing)
                robot.paused, robot.interrupted = True, mission.id if is_driven else robot.interrupted
        robot.pausing = ""

    def give_up(self, robot: Robot, reason: str) -> None:
        """On a goal that cannot be reached."""
        if robot.mission:
            self.move(self._queue.get(robot.mission.id), MissionState.FAILED, reason)
        robot.leave_station()

    def _fail(self, robot: Robot, reason: str) -> None:
        """If that cannot be stored, the mission is paused later. It must not simply be ordered again."""
        self.interrupt(robot, reason)
        robot.distrusted_until_s = self._now_s + DISTRUST_S
        self.give_up(robot, reason)
        robot.pausing = ""

    def move(self, mission: Mission, state: MissionState, reason: str = "") -> Mission:
        """Take a mission to a state in which no robot drives it."""
        was_paused = mission.state == MissionState.PAUSED
        ended_s = self._now_s if state in ENDED else None
        mission = self._queue.save(mission.changed(state=state, reason=reason, ended_s=ended_s))
        if robot := self._driver_of(mission):
            robot.mission = robot.stays_until_s = None
            robot.withdraw(self._now_s)
        elif was_paused and (robot := self._robots.get(mission.robot or "")):
            robot.paused &= self.has_paused_mission(robot)
            if robot.interrupted == mission.id:
                robot.interrupted = None
        self._changed()
        return mission

    def save(self, mission: Mission) -> Mission:
        self._queue.save(mission)
        if robot := self._driver_of(mission):
            robot.mission = mission
        return mission

    def _driver_of(self, mission: Mission) -> Robot | None:
        robot = self._robots.get(mission.robot or "")
        return robot if robot and robot.mission and robot.mission.id == mission.id else None

    def has_paused_mission(self, robot: Robot) -> bool:
        return any(
            each.robot == robot.id and each.state == MissionState.PAUSED for each in self._queue.in_turn()
        )
