import math

import numpy as np
import pytest
import shapely

from twin.demo.simulation import STEP_S, Simulation
from twin.demo.site import LAB, fill_demo_site
from twin.errors import InputError
from twin.messages import MissionRequest
from twin.plan.options import PlanOptions
from twin.store.database import Database
from twin.twin import Twin


def test_the_lab_is_noisy_like_a_real_one_and_its_robot_gets_through_the_people(tmp_path):
    now_s = 1_800_000_000.0
    with Database(tmp_path / "demo") as database:
        radio = fill_demo_site(database, LAB, PlanOptions(), now_s)
        twin = Twin(database, lambda: now_s)
        simulation = Simulation(twin, radio, seed=0)
        lab = twin.snapshot.floors.at(0)
        simulation.step()
        for goal in twin.snapshot.floors.routes_on(0).random_points(np.random.default_rng(1), 6).tolist():
            twin.send_robot(MissionRequest(goal=goal))

        single_m, tracked_m, visited = [], [], []
        for _ in range(1200):
            now_s += STEP_S
            simulation.step()
            twin.step()
            visited.append(simulation.world.robots[0].position)
            if scans := simulation.world.phone_scans():
                fixes = twin.snapshot.model.locate_scans([scan.rssi for scan in scans])
                seen = {asset.id: (asset.x, asset.y) for asset in twin.snapshot.assets.each()}
                people = simulation.world.people
                for name, position, fix in zip(people.names, people.positions, fixes.xy, strict=True):
                    single_m.append(math.dist(position, fix))
                    tracked_m.append(math.dist(position, seen[name]))

    assert 1 <= np.mean(single_m) < 2.5
    assert np.mean(tracked_m) < np.mean(single_m)
    assert twin.snapshot.fleet.missions_done == 6
    assert shapely.distance(shapely.points(visited), lab.plan.obstacles).min() >= 0.3 - 1e-6


def test_the_demo_never_fills_a_real_site(database):
    with pytest.raises(InputError, match="real site"):
        fill_demo_site(database, LAB, PlanOptions(), 0)


def test_a_demo_site_keeps_to_its_own_plan(tmp_path):
    with Database(tmp_path / "demo") as database:
        fill_demo_site(database, LAB, PlanOptions(), 0)
        with pytest.raises(InputError, match="another plan"):
            fill_demo_site(database, LAB, PlanOptions(unit="m"), 0)
