from dataclasses import replace
from functools import cache

import pytest

from benchmarks.driving_scenes import floors_of, lab
from benchmarks.driving_shift import ROBOT, Shift
from models.driving.driver import Driver
from models.driving.policy import shipped_policy
from twin.fleet.orders import Order


class Rig(Shift):
    """A piloted robot in the demo's lab, with orders given by hand."""

    def order(self, *points, released=None, speeds_m_s=None, order_id=1, **more):
        speeds_m_s = speeds_m_s or (1.0,) * len(points)
        self.orders[ROBOT] = Order(order_id, 0, points, released or len(points), speeds_m_s, **more)

    def change_order(self, **changes):
        self.orders[ROBOT] = replace(self.orders[ROBOT], **changes)

    def run(self, seconds, until=lambda: False):
        """Gives the report, true position and speed at each step."""
        log = []
        while len(log) < 10 * seconds and not until():
            self.step()
            assert not self.robot.against_wall
            log.append((self.report, self.robot.position, self.robot.wheels.speed_m_s))
        return log

    def drive(self, seconds=40):
        return self.run(seconds, lambda: self.report.points_reached == self.orders[ROBOT].released)

    def stand_person_at(self, x, y):
        self.world.people.step = lambda *_: None
        self.world.people.at[0] = complex(x, y)


@pytest.fixture(scope="session")
def lab_site():
    return cache(lambda sensing: lab(sensing).site)


@pytest.fixture
def rig(lab_site):
    def make(start=(2.0, 2.0), sensing="scanner", people=0, zones=(), seed=0):
        site = lab_site(sensing)
        site = replace(site, people=people, floors=floors_of(site.floors.plan_of(0), zones))
        return Rig(site, Driver(shipped_policy()), start, seed)

    return make
