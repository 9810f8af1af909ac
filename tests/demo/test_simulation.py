import math
from itertools import combinations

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


class Demo:
    def __init__(self, database, plan=LAB, **options):
        self.now_s = 1_800_000_000.0
        radio = fill_demo_site(database, plan, PlanOptions(), self.now_s)
        self.twin = Twin(database, lambda: self.now_s)
        self.simulation = Simulation(self.twin, radio, seed=0, **options)
        self.world = self.simulation.world
        self.step()

    def step(self):
        self.now_s += STEP_S
        self.simulation.step()
        self.twin.step()


@pytest.fixture
def site(tmp_path):
    with Database(tmp_path / "demo") as database:
        yield database


def test_the_lab_is_noisy_like_a_real_one_and_its_robot_gets_through_the_people(site):
    demo = Demo(site)
    twin, people, (robot,) = demo.twin, demo.world.people, demo.world.robots
    for goal in twin.snapshot.floors.routes_on(0).random_points(np.random.default_rng(1), 5).tolist():
        twin.send_robot(MissionRequest(goal=goal))

    single_m, tracked_m, visited = [], [], []
    while twin.snapshot.fleet.missions and len(visited) < 3000:
        scans, positions = demo.world.phone_scans(), people.positions
        demo.step()
        visited.append(robot.position)
        if scans:
            fixes = twin.snapshot.model.locate_scans([scan.rssi for scan in scans])
            seen = {asset.id: (asset.x, asset.y) for asset in twin.snapshot.assets.each()}
            single_m += map(math.dist, positions, fixes.xy)
            tracked_m += map(math.dist, positions, [seen[name] for name in people.names])

    assert 1 <= np.mean(single_m) < 2.5
    assert np.mean(tracked_m) < np.mean(single_m)
    assert twin.snapshot.fleet.missions_done == 5
    assert shapely.distance(shapely.points(visited), twin.snapshot.floors.plan_of(0).obstacles).min() >= 0.3


def test_piloted_robots_share_the_lab_and_a_low_one_charges(site):
    demo = Demo(site, robots=3)
    robots = demo.world.robots
    robots[0].battery = 0.2
    demo.step()
    for goal in ("FMC 2", "FMC 1", "CMM", "Jet printer"):
        demo.twin.send_robot(MissionRequest(goal=goal))
    for _ in range(1500):
        demo.step()
        assert all(math.dist(a.position, b.position) > 0.6 for a, b in combinations(robots, 2))
        if robots[0].charging and not demo.twin.snapshot.fleet.missions:
            break
    assert robots[0].charging and demo.twin.snapshot.fleet.missions_done == 4


def test_a_robot_crosses_the_real_factory_from_its_hall_into_its_offices(site, data):
    demo = Demo(site, data / "plans" / "factory_furnished.dxf", robots=1)
    routes = demo.twin.snapshot.floors.routes_on(0)
    hall, offices = routes.nearest_free((75, 35), 2), routes.nearest_free((40, 38), 2)
    demo.twin.send_robot(MissionRequest(start=hall, goal=offices))
    for _ in range(4000):
        demo.step()
        if not demo.twin.snapshot.fleet.missions:
            break
    assert demo.twin.snapshot.fleet.missions_done == 1
    assert math.dist(demo.world.robots[0].position, offices) < 0.5


def test_the_lab_gets_its_places_once(site):
    twin = Demo(site).twin
    floors = twin.snapshot.floors
    assert {label.text for label in floors.plan_of(0).labels} < {station.name for station in floors.stations}
    assert (len(floors.zones), len(twin.zones.rules)) == (5, 4)
    for station in floors.stations:
        twin.places.remove_station(station.id)
    again = Demo(site).twin
    assert not again.snapshot.floors.stations and again.zones.rules == twin.zones.rules


def test_the_demo_never_fills_a_real_site(database):
    with pytest.raises(InputError, match="real site"):
        fill_demo_site(database, LAB, PlanOptions(), 0)


def test_a_demo_site_keeps_to_its_own_plan(site):
    fill_demo_site(site, LAB, PlanOptions(), 0)
    with pytest.raises(InputError, match="another plan"):
        fill_demo_site(site, LAB, PlanOptions(unit="m"), 0)
