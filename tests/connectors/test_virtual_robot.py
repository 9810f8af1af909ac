"""Against real Mosquitto and the virtual robot of vda-5050-lib, which is not ours."""

import json
import math
import queue
import time
from types import SimpleNamespace

import pytest

from app.connectors.vda5050.incoming import State
from app.connectors.vda5050.outgoing import Outbox
from app.connectors.vda5050.sighting import Sighting
from app.connectors.vda5050.vehicle import Vehicle
from benchmarks.running import wait_until
from twin.devices.connections import Frame, RobotUse
from twin.fleet.orders import Order
from twin.messages import MissionRequest, parse
from twin.plan.places import Station, StationKind


@pytest.fixture
def agv(twin, mosquitto, virtual_robot, request):
    """In use at 1, 1. Its `states` are as it published them."""
    broker, states = mosquitto(), []
    broker.client(["uagv/v2/virtual/agv/state"], lambda _, payload: states.append(json.loads(payload)))
    twin.connections.set_broker(broker.url)
    process = virtual_robot(broker, "agv", 1, 1, battery=getattr(request, "param", 70))
    wait_until(lambda: twin.connections.status.found)
    twin.connections.use_robot(
        "virtual/agv", RobotUse(name="agv", frames={"hall": Frame()}), twin.snapshot.fleet
    )
    wait_until(lambda: "agv" in twin.snapshot.fleet.robots)
    return SimpleNamespace(broker=broker, process=process, states=states)


def under_way(twin, agv, goal=(9, 1)):
    mission = twin.send_robot(MissionRequest(goal=goal)).id
    wait_until(lambda: agv.states[-1]["driving"], 30)
    return mission


def outcome(twin, mission):
    wait_until(lambda: twin.mission(mission).state not in ("queued", "driving"))
    return twin.mission(mission).state, twin.mission(mission).reason


def position(agv):
    return agv.states[-1]["agvPosition"]["x"], agv.states[-1]["agvPosition"]["y"]


def orders(sent):
    return [json.loads(payload) for topic, payload in sent if topic.endswith("/order")]


def test_it_is_paused_resumed_and_cancelled_and_then_drives_the_next_order(twin, agv, sent):
    mission = under_way(twin, agv)
    twin.hold_robots(True)
    wait_until(lambda: agv.states[-1]["paused"], 30)
    assert not agv.states[-1]["driving"] and agv.states[-1]["nodeStates"]
    twin.hold_robots(False)
    wait_until(lambda: agv.states[-1]["driving"], 30)
    twin.cancel_mission(mission)
    wait_until(lambda: not agv.states[-1]["nodeStates"], 30)
    assert math.dist(position(agv), (9, 1)) > 1

    assert outcome(twin, under_way(twin, agv)) == ("done", "")
    assert position(agv) == pytest.approx((9, 1))
    assert {order["version"] for order in orders(sent)} == {"2.0.0"}
    assert not [error for state in agv.states for error in state["errors"] if "rder" in error["errorType"]]


def test_it_takes_updates_under_way_at_the_end_of_its_base_and_with_another_horizon(
    mosquitto, virtual_robot, sent
):
    broker, heard, sighting = mosquitto(), queue.SimpleQueue(), Sighting()
    client = broker.client(["uagv/v2/virtual/agv/state"], lambda _, payload: heard.put(payload))
    virtual_robot(broker, "agv", 1, 1)

    def publish(topic, payload):
        sent.append((topic, payload))
        client.publish(topic, payload)

    outbox = Outbox("uagv/v2/virtual/agv", publish, time.time)
    vehicle = Vehicle(RobotUse(name="agv", frames={"hall": Frame()}), sighting, outbox)

    def drive(points, released, until_reached):
        def step():
            while not heard.empty():
                sighting.hear(parse(State, heard.get()), False, time.time())
            vehicle.step(Order(1, 0, tuple(points), released, (2,) * len(points)), False, time.time())
            return (report := vehicle.report()) and report.points_reached >= until_reached and report

        return wait_until(step, 30)

    straight = [(x, 1) for x in range(1, 7)]
    drive(straight, 3, until_reached=1)
    assert drive(straight, 4, until_reached=4).position == (4, 1)
    turning = [*straight[:4], (4, 2), (4, 3)]
    drive(turning, 4, until_reached=4)
    assert drive(turning[:5], 5, until_reached=5).position == (4, 2)
    assert drive(turning, 6, until_reached=6).position == (4, 3)
    assert (sighting.state.order_update_id, sighting.state.errors) == (4, ())


def test_two_of_them_pass_each_other_with_base_and_horizon(twin, agv, virtual_robot, sent):
    virtual_robot(agv.broker, "other", 9, 1)
    wait_until(lambda: "virtual/other" in twin.connections.status.found)
    use = RobotUse(name="other", frames={"hall": Frame()})
    twin.connections.use_robot("virtual/other", use, twin.snapshot.fleet)
    wait_until(lambda: "other" in twin.snapshot.fleet.robots)
    goals = {"agv": (8, 2), "other": (2, 2)}
    missions = [twin.send_robot(MissionRequest(goal=goal, robot=name)).id for name, goal in goals.items()]
    assert [outcome(twin, mission) for mission in missions] == [("done", "")] * 2
    assert any(not node["released"] for order in orders(sent) for node in order["nodes"])
    assert any(order["orderUpdateId"] for order in orders(sent))


@pytest.mark.parametrize("agv", [20], indirect=True, ids=["low battery"])
def test_it_charges_at_a_charger_and_leaves_for_a_mission(twin, agv):
    twin.places.add_station(Station(name="Charger", kind=StationKind.CHARGER, position=(2, 1), floor=0))
    twin.resume_missions()
    wait_until(lambda: agv.states[-1]["batteryState"]["charging"], 30)
    assert outcome(twin, twin.send_robot(MissionRequest(goal=(3, 1))).id) == ("done", "")


def test_a_lost_broker_pauses_the_mission_and_no_order_follows_the_reconnect(twin, agv, sent):
    mission = under_way(twin, agv)
    agv.broker.kill()
    assert outcome(twin, mission) == ("paused", "agv is out of reach, as the broker was lost")
    count = len(orders(sent))
    agv.broker.start()
    wait_until(lambda: twin.snapshot.fleet.robots["agv"].activity == "idle", 30)
    wait_until(lambda: not agv.states[-1]["nodeStates"], 30)
    assert (twin.mission(mission).state, len(orders(sent))) == ("paused", count)


def test_its_last_will_pauses_the_mission(twin, agv):
    mission = under_way(twin, agv)
    agv.process.kill()
    assert outcome(twin, mission) == ("paused", "agv has lost its connection")


def test_stopping_the_twin_cancels_its_order(twin, agv):
    under_way(twin, agv)
    twin.master.stop()
    wait_until(lambda: not agv.states[-1]["nodeStates"], 30)
    assert "cancelOrder" in [action["actionType"] for action in agv.states[-1]["actionStates"]]
