import math

import pytest

from benchmarks.running import wait_until
from twin.demo.follower import Follower
from twin.fleet.orders import Order


@pytest.fixture
def twin(start, database, tmp_path):
    database.__exit__()
    return start("serve", tmp_path / "bench.floortwin")


def order_from(reply):
    """As a robot's own program would read it."""
    if (order := reply.json()["order"]) is None:
        return None
    points = tuple((each["x"], each["y"]) for each in order["checkpoints"])
    speeds = tuple(each["speed_m_s"] for each in order["checkpoints"])
    return Order(order["id"], 0, points, order["released"], speeds, order["may_move"], order["charge"])


def test_a_robot_fetches_its_checkpoints_and_reports_progress_over_http(twin):
    robot, visited = Follower("cart/1", (1, 1), battery=0.9), []

    def exchange():
        robot.step(0.5, order_from(twin.call("POST", "robots/report", data=robot.report().model_dump_json())))
        visited.append(robot.position)

    exchange()
    lathe = twin.call("POST", "stations", json={"name": "Lathe", "position": [9, 1]}).json()
    zone = {"name": "Pit", "kind": "keep-out", "outline": [[2, 2], [4, 2], [4, 3], [2, 3]]}
    zone = twin.call("POST", "zones", json=zone).json()
    assert (twin.get("stations"), twin.get("zones")) == ({"stations": [lathe]}, {"zones": [zone]})
    mission = twin.call("POST", "missions", json={"stops": [[1, 5], "lathe"], "priority": "low"}).json()
    assert (mission["start"], mission["goal"], mission["robot"]) == ([1, 5], [9, 1], "cart/1")
    route = f"missions/{mission['id']}"
    assert twin.call("PATCH", route, json={"priority": "high"}).json()["priority"] == "high"

    wait_until(lambda: exchange() or twin.get(route)["state"] == "done")
    assert (1, 5) in visited
    [listed] = twin.get("robots")["robots"]
    assert (listed["x"], listed["y"], listed["link"], listed["missions_done"]) == (9, 1, "http", 1)
    assert listed["distance_m"] > 4 + math.dist((1, 5), (9, 1)) - 2

    for method, place, body, status, reason in (
        ("POST", "missions", {"goal": [3, 2.5]}, 422, "keep-out"),
        ("POST", "missions", {"goal": [3, "x"]}, 422, "goal.1"),
        ("POST", "missions", {"goal": [3, 4], "priority": "now"}, 422, "priority"),
        ("POST", "robots/report", {"id": "r", "battery": 80}, 422, "battery"),
        ("POST", "robots/report", {"id": "r", "x": 1}, 422, "both x and y"),
        ("PATCH", route, {"priority": "low"}, 422, "ended"),
        ("DELETE", "stations/99", None, 404, "no station 99"),
        ("DELETE", "robots/nobody", None, 404, "nobody"),
    ):
        refusal = twin.call(method, place, json=body)
        assert refusal.status_code == status
        assert reason in refusal.json()["error"]

    twin.call("POST", "robots/report", json={"id": "cart/1", "x": 9, "y": 1, "silent_after_s": 1})
    wait_until(lambda: twin.get("robots")["robots"][0]["activity"] == "offline")
    assert twin.call("DELETE", "robots/cart/1").json() == {"robots": []}
    assert twin.call("DELETE", f"zones/{zone['id']}").json() == zone


def test_a_robot_that_sends_its_senses_is_told_to_stand_until_it_can_be_located(twin):
    senses = {"id": "cart", "odometry": [0, 0, 0], "speed_m_s": 0, "turn_rad_s": 0, "ranges_m": [None] * 90}
    command = twin.call("POST", "robots/senses", json=senses).json()
    assert command == {"speed_m_s": 0, "turn_rad_s": 0, "charge": False, "valid_s": 0.3}
    [robot] = twin.get("robots")["robots"]
    assert (robot["link"], robot["x"], robot["activity"]) == ("pilot", None, "unavailable")
    assert "no survey" in robot["reason"]

    assert twin.call("POST", "driver/train?minutes=0").status_code == 422
    twin.call("DELETE", f"jobs/{twin.call('POST', 'driver/train').json()['job']}")
    driver = twin.call("DELETE", "driver").json()
    assert (driver["site_trained"], driver["training"]["state"]) == (False, "stopped")
