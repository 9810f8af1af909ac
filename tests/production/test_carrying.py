import pytest
from shapely import LineString, box

from tests.fleet.routes.plans import hall
from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.production.carrying import carrying_s
from twin.production.shop import Machine, Shop


def shop_at(*positions):
    return Shop(machines=[Machine(name=f"M{at}", position=each) for at, each in enumerate(positions)])


def test_without_a_plan_robots_drive_straight():
    assert carrying_s(shop_at((0, 0), (3, 4), None), None).tolist() == [[0, 5, 0], [5, 0, 0], [0, 0, 0]]


def test_on_a_plan_robots_drive_round_walls_and_stop_beside_a_machine():
    routes = RouteMap(hall([LineString([(10, 0), (10, 6)])], [box(1, 1, 3, 3)]))
    seconds = carrying_s(shop_at((8, 2), (12, 2), (2.5, 2)), routes)
    assert 9 < seconds[0, 1] == seconds[1, 0] < 12
    assert seconds[0, 2] == pytest.approx(4.7, abs=0.01)


@pytest.mark.parametrize(
    ("position", "refusal"), [((15, 5), "From M0 to M1: .* no route"), ((40, 5), "of M1")]
)
def test_a_machine_that_no_robot_reaches_is_named(position, refusal):
    with pytest.raises(InputError, match=refusal):
        carrying_s(shop_at((5, 5), position), RouteMap(hall([LineString([(10, 0), (10, 10)])])))
