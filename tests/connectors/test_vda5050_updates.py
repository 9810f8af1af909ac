"""Orders made by hand, so that each kind of update occurs whatever the dispatcher would do."""

import json
from dataclasses import replace

import pytest

from app.connectors.vda5050.incoming import TOPICS
from app.connectors.vda5050.outgoing import Outbox
from app.connectors.vda5050.sighting import Sighting
from app.connectors.vda5050.vehicle import Vehicle
from tests.connectors.scripted_robot import ScriptedRobot
from twin.devices.connections import Frame, RobotUse
from twin.fleet.orders import Order
from twin.messages import parse

ORDER = Order(7, 0, tuple((float(x), 1.0) for x in range(1, 7)), 2, (1, 1, 0.5, 1, 1, 1))


class Pair:
    def __init__(self, sent):
        self.now_s, self.sent, sighting = 0.0, sent, Sighting()

        def hear(topic, payload, retained):
            sighting.hear(parse(TOPICS[topic.rpartition("/")[2]], payload), retained, self.now_s)

        def publish(*message):
            sent.append(message)
            self.robot.hear(*message)

        self.robot = ScriptedRobot(hear)
        outbox = Outbox("uagv/v2/acme/r1", publish, lambda: self.now_s)
        self.vehicle = Vehicle(RobotUse(name="r1", frames={"hall": Frame()}), sighting, outbox)
        self.robot.tell_state()

    def run(self, order, seconds):
        for _ in range(round(seconds * 10)):
            self.now_s += 0.1
            self.vehicle.step(order, False, self.now_s)
            self.robot.step(0.1)
        assert self.robot.violations == []
        return self.vehicle.report()

    def nodes(self, update):
        return [(node["sequenceId"], node["released"]) for node in self.robot.accepted[update]["nodes"]]


@pytest.fixture
def pair(sent):
    return Pair(sent)


def test_the_robot_stops_at_the_end_of_its_base_and_an_update_is_stitched_on_there(pair):
    assert (pair.run(ORDER, 5).points_reached, pair.robot.position) == (2, (2, 1))
    assert pair.nodes(0) == [(0, True), (2, True), (4, False), (6, False), (8, False), (10, False)]
    assert [edge["maxSpeed"] for edge in pair.robot.accepted[0]["edges"]] == [1, 0.5, 1, 1, 1]
    pair.run(replace(ORDER, released=4), 0.5)
    assert pair.nodes(1) == [(2, True), (4, True), (6, True), (8, False), (10, False)]
    report = pair.run(replace(ORDER, released=6), 10)
    assert (report.order_id, report.points_reached, report.position) == (7, 6, (6, 1))
    assert [order["orderUpdateId"] for order in pair.robot.accepted] == [0, 1, 2]


def test_a_horizon_is_replaced_by_other_nodes_or_deleted(pair):
    pair.run(ORDER, 0.5)
    other_way = replace(ORDER, points=(*ORDER.points[:2], (2.0, 3.0)), speeds_m_s=(1, 1, 1))
    pair.run(other_way, 0.2)
    assert pair.nodes(1) == [(2, True), (4, False)]
    assert pair.robot.accepted[1]["nodes"][1]["nodeId"] != pair.robot.accepted[0]["nodes"][2]["nodeId"]
    pair.run(replace(ORDER, points=ORDER.points[:2], speeds_m_s=(1, 1)), 5)
    assert (pair.nodes(2), pair.robot.nodes) == ([(2, True)], [])
    assert pair.run(replace(other_way, released=3), 5).position == (2, 3)


def test_a_long_order_is_sent_in_parts_that_the_factsheet_allows(pair):
    pair.robot.say("factsheet", protocolLimits={"maxArrayLens": {"order.nodes": 3}})
    assert pair.run(replace(ORDER, released=6), 10).points_reached == 6
    assert max(len(order["nodes"]) for order in pair.robot.accepted) <= 3


def test_an_order_of_one_point_is_reached_at_once(pair):
    assert pair.run(Order(7, 0, ((1.0, 1.0),), 1, (1,)), 0.3).points_reached == 1


def test_the_last_node_of_the_previous_order_does_not_count_for_the_next(pair):
    pair.robot.overrides = {"lastNodeId": "6.9.abc", "lastNodeSequenceId": 18}
    assert pair.run(ORDER, 0.5).points_reached == 0


def test_a_rejected_update_is_reported_once_the_robot_stands(pair):
    pair.run(ORDER, 0.3)
    pair.robot.rejection = {"errorType": "orderUpdateError", "errorLevel": "WARNING"}
    pair.robot.ignored_actions = {"cancelOrder"}
    assert pair.run(replace(ORDER, released=6), 3).refusal == ""
    pair.robot.ignored_actions = set()
    assert (pair.run(replace(ORDER, released=6), 2).refusal, pair.robot.nodes) == ("Order update error", [])


def test_header_ids_count_each_topic(pair):
    pair.run(ORDER, 0.5)
    pair.run(replace(ORDER, released=3), 0.5)
    pair.run(None, 0.5)
    for name in ("order", "instantActions"):
        ids = [json.loads(payload)["headerId"] for topic, payload in pair.sent if topic.endswith(name)]
        assert ids == list(range(len(ids))) and len(ids) > 1
