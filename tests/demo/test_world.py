import math

import numpy as np
import pytest
import shapely

from tests.bench import room
from twin.demo.chassis import Chassis
from twin.demo.people import TOUCHING_M
from twin.demo.places import spread_stations
from twin.demo.radio import RadioField
from twin.demo.world import STEP_S, RobotRadio, World
from twin.errors import InputError
from twin.fleet.pilot.floor_map import clearance_of_plan
from twin.fleet.pilot.messages import Command
from twin.fleet.routes import RouteMap

PLAN = room()
FLOOR = clearance_of_plan(PLAN)


def world(people, robots, seed=0, **more):
    return World(
        RouteMap(PLAN), RadioField(PLAN), np.random.default_rng(seed), people, robots, "scanner", **more
    )


def chassis_after(seconds, command, chargers=(), seed=0):
    chassis = Chassis("r", (1.0, 2.0), "radio", np.random.default_rng(seed))
    chassis.heading_rad, chassis.battery = 0.0, 0.5
    chassis.obey(command)
    for _ in range(round(seconds / STEP_S)):
        chassis.step(STEP_S, FLOOR, chargers)
    return chassis


def test_wheels_drift_by_some_percent():
    robots = [chassis_after(3.5, Command(speed_m_s=1, valid_s=9), seed=seed) for seed in range(20)]
    errors_m = [math.dist(each.position, (1 + each.wheels.x, 2 + each.wheels.y)) for each in robots]
    assert 0.01 < np.mean(errors_m) / robots[0].wheels.x < 0.06


def test_a_wall_stops_a_robot_and_so_does_an_expired_command():
    pushing = chassis_after(8, Command(speed_m_s=1, valid_s=9))
    assert pushing.against_wall and 4.6 < pushing.position[0] <= 4.7
    abandoned = chassis_after(2, Command(speed_m_s=1))
    assert abandoned.wheels.speed_m_s == 0 and abandoned.position[0] < 1.3


def test_a_robot_charges_only_where_there_truly_is_a_charger():
    command = Command(charge=True, valid_s=99)
    assert chassis_after(30, command, [(1.2, 2.0)]).battery == pytest.approx(0.6, abs=0.01)
    assert chassis_after(30, command, [(2.0, 2.0)]).battery < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_people_get_about_without_walking_into_a_robot_or_a_wall(seed):
    busy, paths = world(6, {"r": [(5.0, 5.0)]}, seed), []
    for _ in range(1200):
        busy.step()
        paths.append(busy.people.positions)
    for path in shapely.linestrings(np.swapaxes(paths, 0, 1)):
        assert path.length > 10 and path.distance(PLAN.obstacles) > 0.2
        assert path.distance(shapely.Point(5, 5)) > TOUCHING_M


def test_a_robots_scans_arrive_late_with_the_time_they_were_taken():
    slow, ages_s = world(0, {"r": []}, robot_radio=RobotRadio(2.0, (2.0, 2.0))), []
    for step in range(100):
        ages_s += [step * STEP_S - scan.time for scan in slow.robot_scans(step * STEP_S)]
        slow.step()
    assert ages_s == pytest.approx([0, 2, 2, 2])


def test_nobody_starts_on_top_of_a_robot():
    crowded = world(5, {name: [(2.0, 2.0)] for name in "abcd"})
    spots = [robot.position for robot in crowded.robots]
    assert all(math.dist(a, b) > 1 for a in spots for b in spots + crowded.people.positions if a is not b)
    with pytest.raises(InputError, match="no room"):
        world(0, {str(number): [] for number in range(60)})


def test_any_plan_gets_reachable_stations_and_a_charger_for_each_robot():
    routes = RouteMap(PLAN)
    stations = list(spread_stations(routes, 2))
    assert [station.kind for station in stations].count("charger") == 2 and len(stations) > 5
    for station in stations:
        routes.route(stations[0].position, station.position)
