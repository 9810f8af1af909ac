import math
import threading
from dataclasses import replace
from itertools import count, pairwise
from unittest.mock import patch

import pytest
import shapely

from tests.fleet.right_of_way.carts import Cart, Faults
from tests.fleet.right_of_way.floors import (
    CheckedFloor,
    cells,
    dead_end,
    floor_of,
    ladder,
    one_door,
    tree,
    two_doors,
)
from tests.fleet.routes.plans import hall
from twin.fleet.right_of_way import Blockage, RightOfWay, Traveller, traffic
from twin.fleet.routes import RouteMap

SPACING_M = 0.85 - 1e-6
HALL = RouteMap(hall(equipment=[shapely.box(8, 3, 12, 7)]))


def standing(name, position, goal=None, movable=True):
    return Traveller(name, position, goal, 0, movable, None, 0)


def length_m(points):
    return sum(math.dist(*leg) for leg in pairwise(points))


def finish(floor, seconds=200):
    assert floor.run(seconds)
    assert floor.referee.closest_m >= SPACING_M and not floor.referee.wall_contacts


@pytest.mark.parametrize("others", [[], [standing("far", (1, 9), (6, 9))]])
def test_a_robot_that_meets_nobody_takes_the_shortest_route_without_a_roadmap(others):
    with patch.object(traffic, "Roadmap", side_effect=AssertionError):
        rulings = RightOfWay(HALL, count(7)).step([standing("a", (2, 4), (18, 4.5)), *others], [], 0)
    way, route = rulings.ways["a"], HALL.route((2, 4), (18, 4.5))
    assert way.id == 7 and set(route.points) <= set(way.points)
    assert length_m(way.points) == pytest.approx(route.length_m)
    assert 3 <= length_m(way.points[: way.released]) <= 4.5


def test_a_lone_robot_is_served_while_the_floor_is_being_prepared():
    right_of_way, begun, served = RightOfWay(HALL, count()), threading.Event(), threading.Event()
    with patch.object(traffic, "_rehearse", lambda: (begun.set(), served.wait())):
        preparing = threading.Thread(target=right_of_way.prepare)
        preparing.start()
        begun.wait()
        rulings = right_of_way.step([standing("a", (2, 4), (18, 4))], [], 0)
        served.set()
        preparing.join()
    assert rulings.ways["a"].goal == (18, 4)


def test_a_lone_robot_never_has_to_slow_down():
    floor = floor_of(HALL, ((1, 1), (19, 1)))
    finish(floor)
    assert floor.now_s <= 18.5


def test_a_goal_that_cannot_be_reached_is_refused_with_the_reason():
    travellers = [standing("a", (2, 4), (10, 5)), standing("b", (10, 5), (1, 1))]
    refused = RightOfWay(HALL, count()).step(travellers, [], 0).refused
    assert "inside equipment" in refused["a"] and "no room" in refused["b"]


def test_a_goal_may_be_where_the_robot_stands():
    floor = floor_of(HALL, ((2, 2), (2, 2)), ((2.7, 2), None))
    assert floor.run(2) and floor.carts[0].arrivals == 1
    assert not any(cart.driven_m for cart in floor.carts)


def test_a_robot_may_start_just_outside_the_free_space():
    floor = floor_of(HALL, ((8.1, 5), (2, 5)), ((5, 5), None))
    assert floor.run(30) and floor.referee.closest_m >= SPACING_M


@pytest.mark.parametrize("apart_m", [0, 0.3, 0.7])
def test_robots_that_start_too_close_get_apart_without_coming_closer(apart_m):
    floor = floor_of(dead_end(), ((9, 2.5), (12, 2.5)), ((9 + apart_m, 2.5), (1, 1)))
    assert floor.run(120)
    assert floor.referee.closest_m >= apart_m - 1e-6


def test_a_new_goal_on_the_way_keeps_the_id_and_what_was_released():
    floor = floor_of(HALL, ((1, 1), (19, 1)), ((1, 9), None))
    floor.run(4)
    cart = floor.carts[0]
    way, cart.goal = cart.way, (5, 8)
    floor.step()
    assert cart.way.id == way.id and cart.way.goal == (5, 8)
    finish(floor)


def test_a_robot_whose_goal_is_taken_away_stops_at_the_end_of_what_was_released():
    floor = floor_of(HALL, ((1, 1), (19, 1)))
    floor.run(4)
    cart = floor.carts[0]
    end, cart.goal = cart.way.points[cart.way.released - 1], None
    finish(floor)
    assert cart.position == end


def test_a_robot_on_an_unknown_way_is_neither_moved_nor_driven_into():
    right_of_way = RightOfWay(dead_end(), count(1))
    travellers = [standing("a", (6, 2.5), (12, 2.5)), replace(standing("b", (9, 2.5), (1, 1)), way_id=99)]
    for step in range(5):
        rulings = right_of_way.step(travellers, [], step)
        assert "b" not in rulings.ways
        assert all(x <= 9 - SPACING_M for way in rulings.ways.values() for x, _ in way.points)


def test_a_robot_says_whom_it_waits_for_and_goes_on_when_that_one_is_gone():
    floor = floor_of(dead_end(), ((1, 1), (12, 2.5)), ((9, 2.5), None))
    floor.carts[1].offline_until_s = math.inf
    assert not floor.run(60)
    assert floor.rulings.waiting_for == {"a": "b"} and floor.carts[0].position[0] < 5
    del floor.carts[1]
    finish(floor, 20)


def test_what_was_released_stays_reserved_while_a_robot_is_offline():
    floor = floor_of(HALL, ((1, 1), (19, 1)), ((4, 6), None))
    floor.run(1)
    offline, other = floor.carts
    offline.offline_until_s = offline.halted_until_s = math.inf
    way, other.goal = offline.way, (4, 1)
    assert not floor.run(60) and offline.way is way
    assert (
        shapely.LineString(way.points[1 : way.released]).distance(shapely.Point(other.position)) >= SPACING_M
    )
    offline.offline_until_s = offline.halted_until_s = 0
    finish(floor)


def test_a_robot_that_has_strayed_from_its_way_is_not_driven_into():
    right_of_way = RightOfWay(HALL, count(1))
    way = right_of_way.step([standing("a", (1, 1), (7, 1))], [], 0).ways["a"]
    strayed = Traveller("a", (3, 2.5), (7, 1), 0, True, way.id, 2)
    other = right_of_way.step([strayed, standing("b", (1, 2.5), (6, 2.5))], [], 1).ways["b"]
    assert other.points[other.released - 1][0] <= 3 - 0.6


@pytest.mark.parametrize("is_offline", [False, True])
def test_others_go_round_a_robot_that_stands_in_a_door(is_offline):
    floor = floor_of(
        two_doors(), ((3.5, 1.5), (9.5, 1.5)), ((0.5, 1.5), (8.5, 0.5)), ((10.5, 3.5), (1.5, 0.5))
    )
    floor.run(2)
    halted = floor.carts[0]
    halted.halted_until_s, halted.offline_until_s = math.inf, math.inf if is_offline else 0
    floor.run(90)
    assert [cart.arrivals for cart in floor.carts] == [0, 1, 1]
    halted.halted_until_s = halted.offline_until_s = 0
    finish(floor)


def test_a_robot_that_stands_far_off_does_not_keep_its_turn():
    floor = floor_of(one_door(), ((0.5, 4.5), (9, 1)), ((9.5, 4.5), (1, 1)))
    floor.carts[0].halted_until_s = math.inf
    floor.run(40)
    assert floor.carts[1].arrivals == 1


def test_ways_and_horizons_go_round_a_blockage():
    floor = floor_of(ladder(), ((0.5, 0.5), (10.5, 0.5)))
    floor.step()
    floor.blockages.append(Blockage((8, 0.5), 0.3))
    finish(floor)
    assert shapely.MultiLineString(list(floor.drives)).distance(shapely.Point(8, 0.5)) >= 0.6


def test_a_way_goes_through_only_the_blockage_that_has_no_way_round():
    blockages = [Blockage((5, 2.5), 0.4), Blockage((3, 2.5), 0.4)]
    floor = floor_of(one_door(), ((1, 2.5), (9, 2.5)), blockages=blockages)
    finish(floor)
    assert shapely.MultiLineString(list(floor.drives)).distance(shapely.Point(3, 2.5)) >= 0.7 - 1e-6


def test_a_way_round_another_robot_has_few_turns():
    rulings = RightOfWay(HALL, count()).step(
        [standing("a", (1, 1), (7, 9)), standing("b", (4, 5), movable=False)], [], 0
    )
    assert len(shapely.LineString(rulings.ways["a"].points).simplify(1e-6).coords) <= 4


def test_idle_robots_are_moved_out_of_a_dead_end_and_the_rest_stay():
    idle = [((x, 2.5), None) for x in (7, 9, 11, 12.5)]
    floor = floor_of(dead_end(), ((6, 2.5), (12.5, 2.5)), ((0.5, 0.5), None), *idle)
    finish(floor)
    assert floor.carts[1].driven_m == 0 and all(cart.position[0] < 5 for cart in floor.carts[2:])


def test_two_robots_swap_ends_of_an_aisle_by_its_one_niche():
    routes = cells("#########.##", "............")
    finish(floor_of(routes, ((0.5, 0.5), (11.5, 0.5)), ((2.5, 0.5), (0.5, 0.5))))


def test_robots_that_can_never_pass_stand_still_and_say_why():
    floor = floor_of(cells("........"), ((0.5, 0.5), (7.5, 0.5)), ((5.5, 0.5), (0.5, 0.5)))
    floor.run(60)
    driven_m = [cart.driven_m for cart in floor.carts]
    assert not floor.run(120) and [cart.driven_m for cart in floor.carts] == driven_m
    assert floor.rulings.waiting_for == {"a": "b", "b": "a"}


@pytest.mark.parametrize("station", [(12.5, 2.5), (2.5, 2.5)])
def test_robots_take_turns_at_one_station(station):
    trips = [((x, y), station) for x in (0.5, 1.5, 4) for y in (0.5, 4.5)]
    finish(floor_of(dead_end(), *trips, faults=Faults(loading_s=5)), 400)


def test_the_higher_priority_has_the_station_first():
    floor = floor_of(HALL, ((2, 2), (4, 2)), ((4, 9), (4, 2)))
    floor.carts[1].priority = 1
    floor.step()
    assert [cart.way and cart.way.goal for cart in floor.carts] == [None, (4, 2)]


def test_a_robot_far_away_does_not_keep_a_station_from_one_beside_it():
    routes = RouteMap(hall(footprint=shapely.box(0, 0, 60, 6)))
    floor = floor_of(routes, ((59, 3), (2, 3)), ((5, 1), (2, 3)))
    floor.run(10)
    assert [cart.arrivals for cart in floor.carts] == [0, 1]
    finish(floor)


def test_a_robot_is_not_starved_by_stations_on_its_route_that_are_never_all_free():
    side = "..####.####.####.."
    routes = cells(side.replace("#.#", "###"), side, "." * 18, side, side.replace("#.#", "###"))
    trips = {"b": [(6.5, 2.5), (6.5, 3.5)], "c": [(11.5, 2.5), (11.5, 3.5)]}
    carts = [
        Cart("a", (0.5, 2.5), goal=(17.5, 2.5)),
        *(Cart(name, stops[0]) for name, stops in trips.items()),
    ]
    floor = CheckedFloor(routes, carts)
    while floor.now_s < 200:
        # Each stands in the aisle for 15 s in every 20, the one half a round after the other.
        for cart, phase_s in zip(carts[1:], (0, 10), strict=True):
            aisle, niche = trips[cart.id]
            goal = aisle if (floor.now_s + phase_s) % 20 < 15 else niche
            is_there = cart.position == goal and cart.way is None
            cart.goal, cart.offline_until_s = (None, math.inf) if is_there else (goal, 0)
        floor.step()
    assert carts[0].arrivals == 1


def test_a_blockage_does_not_stop_two_robots_from_changing_places():
    trips = ((7.5, 7.5), (5.5, 2.5)), ((7.5, 6.5), None)
    finish(floor_of(tree(), *trips, blockages=[Blockage((7.8, 4.5), 0.6)]))


def test_others_go_round_a_robot_that_has_stalled_away_from_its_way():
    floor = floor_of(HALL, ((1, 1), (7, 1)), ((1, 2.5), None))
    floor.step()
    strayed, other = floor.carts
    strayed.position, strayed.halted_until_s, other.goal = (6, 2.5), math.inf, (7.5, 2.5)
    floor.run(40)
    assert other.arrivals == 1 and not floor.referee.collisions


def test_a_floor_with_no_room_for_a_robot_refuses_every_goal():
    right_of_way = RightOfWay(RouteMap(hall(footprint=shapely.box(0, 0, 0.5, 9))), count())
    right_of_way.prepare()
    travellers = [standing("a", (0.2, 1), (0.2, 8)), standing("b", (0.2, 8), (0.2, 1))]
    assert right_of_way.step(travellers, [], 0).refused.keys() == {"a", "b"}
