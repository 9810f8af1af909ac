import itertools
import math

from tests.bench import Bench
from twin.plan.places import Station


def add(bench, name, position, kind):
    return bench.twin.places.add_station(Station(name=name, position=position, kind=kind))


def with_batteries(database, *robots):
    bench = Bench(database, [(name, position) for name, position, _ in robots])
    for follower, (*_, battery) in zip(bench.robots, robots, strict=True):
        follower.battery, follower.charging_s = battery, 20
    add(bench, "Charger", (1, 5), "charger")
    bench.run(0.2)
    return bench


def test_a_low_robot_charges_before_its_next_mission(database):
    bench = with_batteries(database, ("r1", (1, 1), 0.2))
    mission = bench.send((3, 1))
    bench.run(9)
    assert bench.robots[0].position == (1, 5)
    assert bench.state(mission) == ("queued", "r1 is charging")
    bench.run(20)
    assert bench.state(mission) == ("done", "")
    assert 0.78 < bench.robots[0].battery < 0.9


def test_robots_take_turns_at_one_charger(database):
    bench = with_batteries(database, ("r1", (1, 1), 0.2), ("r2", (3, 1), 0.15))
    bench.twin.resume_missions()
    gaps_m = []
    bench.run(60, lambda: gaps_m.append(math.dist(*(robot.position for robot in bench.robots))))
    assert min(robot.battery for robot in bench.robots) > 0.75
    assert min(gaps_m) >= 0.6


def test_a_long_mission_is_broken_off_before_the_battery_is_empty(database):
    bench = with_batteries(database, ("r1", (1, 1), 0.3))
    bench.robots[0].range_m = 100
    mission = bench.send(stops=list(itertools.islice(itertools.cycle([(4, 3), (1, 3)]), 14)))
    levels = []
    bench.run(110, lambda: levels.append(bench.robots[0].battery))
    assert bench.state(mission) == ("done", "")
    assert 0 < min(levels) < 0.1


def test_a_flat_robot_without_a_charger_says_so(database):
    bench = Bench(database)
    bench.robots[0].battery = 0.05
    bench.run(0.2)
    assert bench.state(bench.send((3, 1))) == (
        "queued",
        "r1 has a flat battery, and its floor has no charger",
    )


def test_an_idle_robot_parks_but_not_before_a_person_has_acted_since_the_start(database):
    bench = Bench(database)
    parking = add(bench, "Corner", (1, 5), "parking")
    bench.run(40)
    assert bench.robots[0].position == (1, 1)
    bench.send((2, 1))
    bench.run(25)
    assert bench.robots[0].position == (2, 1)
    bench.run(15)
    assert bench.robots[0].position == (1, 5)
    assert bench.twin.snapshot.fleet.robots["r1"].reason == "At Corner"
    bench.twin.places.remove_station(parking.id)
    assert bench.twin.snapshot.fleet.robots["r1"].reason == ""


def test_a_robot_with_a_paused_mission_stays_where_it_is(database):
    Bench(database).send((9, 1), robot="r1")
    bench = Bench(database, [("r1", (1, 1)), ("r2", (3, 3))])
    add(bench, "Corner", (1, 5), "parking")
    add(bench, "Wall", (3, 5), "parking")
    bench.send((3, 2), robot="r2")
    bench.run(45)
    assert [robot.position for robot in bench.robots] == [(1, 1), (3, 5)]
