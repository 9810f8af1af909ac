import math

from benchmarks.stepped_demo import Pace, stepped_demo
from benchmarks.week import stint
from twin.demo.production import plant


def test_the_demo_left_alone_makes_parts_and_a_robot_that_cannot_work_would_show(monkeypatch):
    monkeypatch.setattr(plant, "FORECASTER_AFTER_S", math.inf)
    with stepped_demo(Pace(step_s=3, chores_s=90), seed=1, history_s=3600) as demo:
        working = stint(demo, 900, rest_s=0)
        assert working.missions >= 3 and working.parts > 0 and working.lulls.stood_s < 120
        assert working.row("").met
        demo.twin.hold_robots(True)
        held = stint(demo, 360, rest_s=0)
        assert held.missions == 0 and held.lulls.stood_s > 200 and held.lulls.fruitless_s >= 360
