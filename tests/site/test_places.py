import math
from itertools import pairwise

import pytest
import shapely

from tests.bench import Bench
from twin.errors import InputError, NotFound
from twin.messages import PositionMessage
from twin.plan.places import Station, Zone


def box(left, bottom, right, top, kind="keep-out", **more):
    outline = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return Zone(name="Zone", outline=outline, kind=kind, **more)


def test_stations_and_zones_outlast_a_restart(database):
    places = Bench(database).twin.places
    kept = places.add_station(Station(name="Lathe", position=(2, 2)))
    removed = places.remove_station(places.add_station(Station(name="Mill", position=(3, 3))).id)
    zone = places.add_zone(box(7, 1, 8, 2))
    bench = Bench(database)
    assert (bench.twin.snapshot.floors.stations, bench.twin.snapshot.floors.zones) == ((kept,), (zone,))
    with pytest.raises(InputError, match="inside a keep-out zone"):
        bench.send((7.5, 1.5))
    with pytest.raises(NotFound):
        places.remove_station(removed.id)


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        (Station(name="DOCK", position=(3, 3)), "“Dock” already"),
        (Station(name="3, 4", position=(3, 3)), "taken for a point"),
        (Station(name="Mill", position=(5.1, 2)), "The station is 0.10 m from a wall"),
        (Station(name="Bay", position=(2.5, 5), kind="parking"), "too near"),
        (box(1.5, 4, 3, 5.5), "cover the station Dock"),
        (box(0.5, 0.5, 2, 2), "r1 is inside"),
        (box(20, 20, 22, 22), "outside the building"),
        (box(3, 3, 3, 4), "no area"),
        (Zone(name="Bow", outline=[(6, 1), (8, 3), (8, 1), (6, 3)], kind="slow"), "crosses itself"),
    ],
)
def test_a_place_that_cannot_work_is_refused(database, place, reason):
    twin = Bench(database).twin
    twin.places.add_station(Station(name="Dock", position=(2, 5), kind="charger"))
    with pytest.raises(InputError, match=reason):
        (twin.places.add_zone if isinstance(place, Zone) else twin.places.add_station)(place)
    assert len(twin.snapshot.floors.stations + twin.snapshot.floors.zones) == 1


def test_a_keep_out_zone_drawn_across_a_route_is_driven_round(database):
    bench = Bench(database)
    mission = bench.send((1, 5.5))
    bench.run(1.5)
    zone = bench.twin.places.add_zone(box(0, 3, 2, 4))
    bench.run(15)
    assert bench.state(mission) == ("done", "")
    assert shapely.distance(shapely.points(bench.visited), zone.area).min() >= 0.3 - 1e-6


def test_a_zone_that_seals_the_goal_off_fails_the_mission_and_can_be_removed(database):
    bench = Bench(database)
    mission = bench.send((9, 1))
    zone = bench.twin.places.add_zone(box(4.5, 3.5, 5.5, 6))
    bench.run(1)
    assert bench.state(mission)[0] == "failed"
    bench.twin.places.remove_zone(zone.id)
    again = bench.send((9, 1))
    bench.run(20)
    assert bench.state(again) == ("done", "")


def test_a_robot_is_slow_in_a_slow_zone(database):
    bench = Bench(database, [("r1", (1, 5))])
    zone = bench.twin.places.add_zone(box(7, 4, 8, 6, "slow", speed_m_s=0.4))
    mission = bench.send((9.5, 5))
    bench.run(25)
    assert bench.state(mission) == ("done", "")
    speeds = {at: math.dist(before, at) / 0.1 for before, at in pairwise(bench.visited)}
    assert max(speed for at, speed in speeds.items() if zone.area.contains(shapely.Point(at))) <= 0.4 + 1e-9
    assert max(speeds.values()) == pytest.approx(1)


def test_a_robot_finds_a_way_round_a_person_who_stays(database):
    bench = Bench(database)
    mission = bench.send((1, 5.5))
    bench.run(30, lambda: bench.twin.receive_positions([PositionMessage(id="p", kind="person", x=1, y=4)]))
    assert bench.state(mission) == ("done", "")
    assert min(math.dist(at, (1, 4)) for at in bench.visited) >= 0.8
