"""A small site to test on: a 10 x 6 m room with a wall half across it, and a clock that tests wind."""

import io

import numpy as np
import shapely

from twin.demo.follower import Follower
from twin.messages import MissionRequest
from twin.plan.archive import plan_to_bytes
from twin.plan.model import Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.site.floors import StoredPlan, store_plan
from twin.store.files import add_file
from twin.twin import Twin

RECEIVERS = {"ap1": (0, 0), "ap2": (10, 0), "ap3": (0, 6), "ap4": (10, 6), "ap5": (4, 2)}


def room(divider_top=4):
    walls = shapely.GeometryCollection(
        [shapely.box(0, 0, 10, 6).exterior, shapely.LineString([(5, 0), (5, divider_top)])]
    )
    return Plan(
        "room",
        "m",
        (Layer("walls", Role.WALL, walls, shapely.GeometryCollection()),),
        shapely.box(0, 0, 10, 6),
    )


def add_room(database, plan=None):
    stored = StoredPlan(file_ids=[add_file(database, "room.dxf", io.BytesIO(b"room"))], options=PlanOptions())
    store_plan(database, stored, plan_to_bytes(plan or room()))


def rssi_at(x, y):
    return {
        name: round(-40 - 25 * np.log10(1 + np.hypot(x - ax, y - ay)), 1)
        for name, (ax, ay) in RECEIVERS.items()
    }


def survey_csv(noise_db=2.0, width_m=10, written=lambda x, y: (x, y), names=RECEIVERS):
    rng = np.random.default_rng(0)
    lines = [",".join(["x", "y", *names])]
    for x in np.arange(0.5, width_m):
        for y in np.arange(0.5, 6):
            for _ in range(4):
                dbm = np.array(list(rssi_at(x, y).values())) + rng.normal(0, noise_db, len(RECEIVERS))
                lines.append(",".join(f"{value:.1f}" for value in (*written(x, y), *dbm)))
    return "\n".join(lines).encode()


class Bench:
    def __init__(self, database, robots=(("r1", (1, 1)),), now_s=1_800_000_000.0):
        self.now_s = now_s
        self.twin = Twin(database, lambda: self.now_s)
        self.robots = [Follower(name, position) for name, position in robots]
        self.visited = []
        self.run(0.1)

    def run(self, seconds, each_step=lambda: None):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            each_step()
            for robot in self.robots:
                robot.step(0.1, self.twin.snapshot.fleet.orders.get(robot.name))
                self.visited.append(robot.position)
            self.twin.receive_robots([robot.report() for robot in self.robots])
            self.twin.step()

    def send(self, goal=None, **more):
        return self.twin.send_robot(MissionRequest(goal=goal, **more)).id

    def state(self, mission_id):
        mission = self.twin.mission(mission_id)
        return mission.state, mission.reason

    def assets(self):
        return {asset.id: asset for asset in self.twin.snapshot.assets.each()}
