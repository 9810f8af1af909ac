import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twin.errors import Busy, InputError
from twin.messages import MAX_BATCH, parse
from twin.traffic.events import TrafficEvents, VehicleEvent
from twin.traffic.live import LiveTraffic
from twin.traffic.pipeline.broker import Broker
from twin.traffic.pipeline.orders import Step, Totals
from twin.traffic.pipeline.outside import MAX_IDS
from twin.traffic.state import LIGHT_COLOURS, Figures

QUIET = Step((0, 1), (), b"", [], [], {}, Figures(), Totals(), [], 0.0)
SENSOR = {"type": "sensor", "id": "loop", "location": [3, 4], "lane": "gate", "interval": [0, 1]}
LIGHT = {
    "type": "light",
    "id": "l",
    "location": [5, 6],
    "lane": "gate",
    "red_green_ratio": 2,
    "colour": "red",
}


def car(name="car", at_s=1, **more):
    return {"type": "vehicle", "id": name, "location": [1, 2], "speed_kmh": 30, "interval": [0, at_s]} | more


def send(live, *events):
    return live.receive(parse(TrafficEvents, list(events)))


def flowing():
    broker = Broker(lambda: 0.0)
    broker.set_stream(True)
    for _ in range(3):
        broker.put_step(QUIET)
    assert broker.feedback
    return broker


def test_outside_events_are_shown_without_sumo_and_expire():
    now_s = [0.0]
    live = LiveTraffic(lambda: now_s[0])
    assert send(live, car(), SENSOR, LIGHT) == 3
    traffic = live.traffic
    assert (traffic.status, traffic.vehicles["x"].tolist()) == ("outside", [1])
    assert (traffic.map.sensors[0].id, traffic.sensors.tolist()) == ("loop", [True])
    assert LIGHT_COLOURS[traffic.lights[0]] == "red"
    assert send(live, car(), SENSOR, LIGHT) == 0
    now_s[0] = 1000
    live._round()
    assert (live.traffic.status, len(live.traffic.vehicles), live.traffic.map.lights) == ("none", 0, ())


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 1), st.integers(0, 5)), max_size=20))
def test_sending_a_batch_again_counts_nothing(reports):
    live = LiveTraffic(lambda: 0.0)
    events = [car(name, at_s, run=run) for name, run, at_s in reports]
    count = send(live, *events)
    assert send(live, *events) == 0
    assert live.traffic.pipeline.queues[0].taken == count >= len({name for name, *_ in reports})


def test_a_cursor_gives_only_what_is_new():
    live = LiveTraffic(lambda: 0.0)
    send(live, car("a"), SENSOR)
    cursor, events = live.events_since(None)
    send(live, car("b"))
    assert len(events) == 2
    assert [event["id"] for event in live.events_since(cursor)[1]] == ["b"]


@pytest.mark.parametrize(
    "events",
    [
        [car(location=[float("nan"), 0])],
        [car(speed_kmh=float("inf"))],
        [car("x" * 600)],
        [car(interval=[2, 1])],
        [car(type="tram")],
        [car()] * (MAX_BATCH + 1),
        [car(str(number)) for number in range(MAX_IDS + 1)],
    ],
)
def test_a_bad_batch_is_refused_whole(events):
    live = LiveTraffic(lambda: 0.0)
    with pytest.raises(InputError):
        send(live, SENSOR, *events)
    assert live.events_since(None)[1] == []


def test_ids_stay_text_in_json_and_xml():
    live, name = LiveTraffic(lambda: 0.0), '<a b="c">&ü'
    send(live, car(name), car("bell\x07"), LIGHT)
    assert json.loads(json.dumps(live.instances_json("vehicle")))["vehicles"][0]["id"] == name
    root = ElementTree.fromstring(live.instances_xml())
    assert root.find("vehicles/vehicle").get("id") == name
    assert root.find("lights/light/location").attrib == {"x": "5.0", "y": "6.0"}


def test_feedback_holds_on_quiet_roads_and_trips_when_events_stop():
    broker = flowing()
    for _ in range(50):
        broker.put_step(QUIET)
        assert broker.feedback
    for _ in range(15):
        broker.tick()
    assert not broker.feedback
    broker.put_step(QUIET)
    broker.tick()
    assert not broker.feedback, "one step is above the threshold, but not enough to resume"
    broker.put_step(QUIET)
    broker.tick()
    assert broker.feedback


def test_a_backlog_withholds_feedback_and_a_full_queue_refuses():
    broker = flowing()
    flood = [VehicleEvent(**car(at_s=at_s)) for at_s in range(80_000)]
    broker.put_outside(flood[:20_000])
    broker.put_outside(flood[20_000:40_000])
    with pytest.raises(Busy, match="full"):
        broker.put_outside(flood[40_000:60_000])
    assert broker.state.queues[0].dropped == 20_000
    for _ in range(3):
        broker.put_step(QUIET)
    assert not broker.feedback
    for _ in range(20):
        broker.put_step(QUIET)
    assert broker.feedback
    assert broker.state.queues[0].waiting == 0
