"""The real twin and roster on a clock that tests wind, joined to scripted robots by a link that can lose."""

import json

from app.connectors.mqtt import Delivery
from app.connectors.vda5050.roster import Roster
from tests.connectors.scripted_robot import ScriptedRobot
from twin.devices.connections import Frame, RobotUse
from twin.messages import MissionRequest
from twin.twin import Twin

IDENTITY = Frame()


class Rig:
    def __init__(self, database, sent):
        self._database, self.sent = database, sent
        self.now_s, self.robots, self.in_use = 1_800_000_000.0, [], {}
        self.loses = lambda topic: False
        self._to_robots, self._to_twin = [], []
        self.restart_twin()

    def restart_twin(self):
        self.twin = Twin(self._database, lambda: self.now_s)
        self.roster = Roster(self.twin, "uagv", self._publish)

    def add(self, serial="r1", position=(1.0, 1.0), frame=IDENTITY, use=True):
        robot = ScriptedRobot(self._forward, serial, position)
        self.robots.append(robot)
        if use:
            self.in_use[robot.address] = RobotUse(name=serial, frames={"hall": frame})
        robot.connect()
        robot.tell_state()
        self.run(0.3)
        return robot

    def run(self, seconds):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            to_robots, self._to_robots = self._to_robots, []
            for robot in self.robots:
                for topic, payload in to_robots:
                    if f"/{robot.address}/" in topic and not self.loses(topic):
                        robot.hear(topic, payload)
                robot.step(0.1)
            to_twin, self._to_twin = self._to_twin, []
            for delivery in to_twin:
                if not self.loses(delivery.topic):
                    self.roster.hear(delivery)
            self.roster.step(self.in_use)
            self.twin.step()

    def until(self, condition, within_s=120):
        for _ in range(within_s * 10):
            if condition():
                return
            self.run(0.1)
        raise AssertionError(f"Not within {within_s} s: {self.twin.snapshot.fleet}")

    def send(self, goal=(9, 1), **more):
        return self.twin.send_robot(MissionRequest(goal=goal, **more)).id

    def under_way(self, robot):
        """Sends it round the wall, and returns the mission once it drives."""
        mission = self.send()
        self.until(lambda: robot.driving)
        self.run(0.5)
        return mission

    def outcome(self, mission_id):
        self.until(lambda: self.twin.mission(mission_id).state not in ("queued", "driving"))
        mission = self.twin.mission(mission_id)
        return mission.state, mission.reason

    def report(self, name="r1"):
        return self.twin.snapshot.fleet.robots[name].report

    def orders(self):
        return [json.loads(payload) for topic, payload in self.sent if topic.endswith("/order")]

    def _forward(self, topic, payload, retain):
        """A broker marks a message as retained only for those who subscribe later."""
        self._to_twin.append(Delivery(topic, payload))

    def _publish(self, topic, payload):
        self.sent.append((topic, payload))
        self._to_robots.append((topic, payload))
