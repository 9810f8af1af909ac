import base64
from dataclasses import replace

import numpy as np
import pytest

from app.frames.floor import frame, roster, roster_key
from tests.bench import Bench
from twin.fleet.orders import Order
from twin.messages import RobotReport
from twin.plan.places import Station

POINTS = ((1, 1), (2, 1), (3, 1), (4, 1), (4, 2), (4, 3), (4, 4))


def lines_of(database, released, **reported):
    twin = Bench(database, robots=()).twin
    twin.receive_robot(RobotReport(id="r1", x=1.5, y=1, order_id=7, **reported))
    twin.step()
    now, order = twin.snapshot, Order(7, 0, POINTS, released, (1.0,) * len(POINTS))
    sent = frame(replace(now, fleet=replace(now.fleet, orders={"r1": order})))
    corners = iter(np.frombuffer(base64.b64decode(sent["corners"]), "<f4").reshape(-1, 2).tolist())
    return {style: [next(corners) for _ in range(count)] for style, _, count, _ in sent["lines"]}


@pytest.mark.parametrize(
    ("released", "expected"),
    [
        (3, {"released": [[1.5, 1], [3, 1]], "horizon": [[3, 1], [4, 1], [4, 4]]}),
        (7, {"released": [[1.5, 1], [4, 1], [4, 4]]}),
        (1, {"horizon": [[1.5, 1], [4, 1], [4, 4]]}),
    ],
)
def test_a_route_is_sent_by_its_corners_and_split_where_the_release_ends(database, released, expected):
    assert lines_of(database, released, points_reached=1) == expected


def test_the_intended_path_is_sent(database):
    assert lines_of(database, 7, intent=[(1.5, 1), (2, 1.5)])["intent"] == [[1.5, 1], [2, 1.5]]


def test_a_new_station_renews_the_roster(database):
    twin = Bench(database).twin
    before = roster_key(twin.snapshot)
    twin.places.add_station(Station(name="Press", position=(2, 2)))
    assert roster_key(twin.snapshot) != before
    assert [station["name"] for station in roster(twin.snapshot)["stations"]] == ["Press"]
