from dataclasses import replace

import numpy as np

from twin.devices.connections import BrokerState
from twin.devices.sources import Link, Source
from twin.messages import MissionRequest, RobotReport
from twin.production.events import MachineEvent
from twin.radio.workbench.health import RadioHealth
from twin.tracking.overheard import ReceiverStatus
from twin.traffic.state import Lane


def standing(room):
    return sorted((alarm.watch, alarm.source) for alarm in room.alarms.active() if alarm.stands)


def tell(room, **states):
    events = [MachineEvent(machine=name, time=room.now_s, state=state) for name, state in states.items()]
    room.twin.production.machines.receive(events)


def test_a_machine_that_is_down_or_falls_silent_needs_a_person_and_one_that_is_off_does_not(room):
    tell(room, Saw="down", Drill="running", Press="off")
    room.run(40, step_s=10)
    assert standing(room) == [("machine-down", "Saw")]
    room.run(4 * 3600, step_s=3600)
    silent = [("machine-down", "Saw"), ("machine-silent", "Drill"), ("machine-silent", "Saw")]
    assert standing(room) == silent
    room.restart()
    room.run(600, step_s=200)
    assert standing(room) == silent
    tell(room, Saw="running", Drill="idle")
    room.run(40, step_s=10)
    assert standing(room) == []


def test_a_robots_faults_and_a_kind_that_is_switched_off(room):
    def report(**fields):
        return lambda: room.twin.receive_robot(RobotReport(id="Cart", x=1, y=1, **fields))

    room.run(40, report(battery=0.05, errors=["Lidar dirty"]), step_s=2)
    assert standing(room) == [("battery-low", "Cart"), ("robot-error", "Cart")]
    room.run(50, step_s=10)
    room.twin.equipment.switch("robot-error", on=False)
    room.restart()
    room.run(100, step_s=10)
    assert standing(room) == [("battery-low", "Cart"), ("robot-offline", "Cart")]
    room.run(40, report(battery=0.05, charging=True, errors=["Lidar dirty"]), step_s=2)
    assert standing(room) == []


def test_a_failed_mission_waits_to_be_acknowledged(room):
    def refuse():
        order = room.twin.snapshot.fleet.orders.get("Cart")
        answer = {"order_id": order.id, "refusal": "Too heavy"} if order else {}
        room.twin.receive_robot(RobotReport(id="Cart", x=1, y=1, **answer))

    room.run(1, refuse)
    room.twin.send_robot(MissionRequest(goal=(3, 3), robot="Cart"))
    room.run(80, refuse, step_s=2)
    [alarm] = room.alarms.active()
    assert (alarm.watch, alarm.state) == ("mission-failed", "returned") and "Too heavy" in alarm.words


def test_lost_links_and_a_deaf_receiver(room, monkeypatch):
    twin, states = room.twin, {"ap1": "dead", "ap2": "unheard", "ap3": "ok"}
    monkeypatch.setattr(
        twin.health,
        "report",
        lambda _: [RadioHealth(name, None, 0, state, "") for name, state in states.items()],
    )
    twin.connections.set_broker("mqtt://127.0.0.1")  # no connector runs here
    agent = twin.sources.agents.add("http://127.0.0.1", "Cell")
    twin.sources.tell(Source("mtconnect", agent), Link("not reachable"))
    room.run(80, step_s=20)
    assert standing(room) == [
        ("agent-lost", "Cell"),
        ("broker-lost", "MQTT broker"),
        ("receiver-deaf", "ap1"),
    ]
    twin.connections.tell(twin.connections.status.broker, BrokerState.CONNECTED, "", {}, None)
    twin.sources.agents.remove(agent)
    states["ap1"] = "unheard"
    room.run(80, step_s=20)
    assert standing(room) == [("receiver-deaf", "ap1")]


def test_only_a_lasting_jam_on_a_long_lane_is_an_alarm_and_so_is_a_failed_sumo(room):
    live = room.twin.roads.live
    lanes = [
        Lane(name, name, name, ((0, 0), (length_m, 0)), 3, 50, "road")
        for name, length_m in (("Long", 200), ("Short", 9))
    ]
    road_map = replace(live.traffic.map, lanes=lanes)
    live.traffic = replace(live.traffic, status="running", map=road_map, congestion=np.array([90, 100]))
    live.revision += 1
    room.run(240, step_s=60)
    assert standing(room) == []
    room.run(120, step_s=60)
    assert standing(room) == [("road-jam", "Long")]
    live.traffic = replace(live.traffic, status="failed")
    room.run(120, step_s=60)
    assert standing(room) == [("sumo-failed", "SUMO")]


def test_a_receiver_that_says_it_is_offline(room):
    for online, alarms in ((False, [("receiver-offline", "hall")]), (True, [])):
        room.twin.overheard.tell([ReceiverStatus(name="hall", online=online)])
        room.run(60, step_s=20)
        assert standing(room) == alarms
