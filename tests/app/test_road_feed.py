import base64
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.frames import roads as road_frames
from benchmarks.running import wait_until
from twin.traffic.live import LiveTraffic
from twin.traffic.state import VEHICLE_ROW, Lane, RoadMap

CAR = {"type": "vehicle", "id": "<b>car", "location": [500_010.5, 20], "speed_kmh": 30, "interval": [0, 1]}
SENSOR = {"type": "sensor", "id": "loop", "location": [500_000, 20], "lane": "a_0", "interval": [0, 1]}
LIGHT = {"type": "light", "id": "gate", "location": [500_030, 20], "lane": "a_0", "red_green_ratio": 1.5}


def numbers(text, dtype="<f4"):
    return np.frombuffer(base64.b64decode(text), dtype)


def next_event(client, name, having=None):
    while (event := client.receive(30))[0] != name or (having and having not in event[1]):
        pass
    return event[1]


@given(st.floats(-9e6, 9e6), st.lists(st.tuples(st.floats(-5e3, 5e3), st.floats(-5e3, 5e3)), max_size=20))
def test_vehicles_keep_their_millimetres_in_any_map_coordinates(far_m, places):
    rows = np.array(
        [(2**31 + n, far_m + x, y - far_m, 0, 0, 5, 0) for n, (x, y) in enumerate(places)], VEHICLE_ROW
    )
    sent = road_frames.state(replace(LiveTraffic(lambda: 0).traffic, vehicles=rows))
    x, y = numbers(sent["columns"]).astype(float).reshape(5, len(rows))[:2]
    assert x + sent["origin"][0] == pytest.approx(rows["x"], abs=1e-3)
    assert y + sent["origin"][1] == pytest.approx(rows["y"], abs=1e-3)
    assert numbers(sent["serials"], "<u4").tolist() == rows["serial"].tolist()


def test_the_same_network_read_again_is_not_sent_again():
    def key(width_m):
        lane = Lane("a_0", "a", "a", ((0, 0), (9, 0)), width_m, 50, "road")
        return road_frames.layout(RoadMap((lane,), (), (), (), ()))["key"]

    assert key(3.2) == key(3.2) != key(3.0)


def test_traffic_comes_in_and_goes_out_to_those_who_asked(start):
    twin = start("serve", "site")
    with (
        twin.socket() as publisher,
        twin.socket() as program,
        twin.socket() as viewer,
        twin.socket() as floor,
    ):
        publisher.call("subscribe", [])
        program.call("subscribe", ["traffic"])
        viewer.call("subscribe", ["road-frame"])
        empty = next_event(viewer, "road-frame")
        assert (empty["state"]["status"], empty["layout"]["lanes"]) == ("none", [])
        assert next_event(viewer, "road-frame").keys() == {"held", "revision"}

        assert publisher.call("traffic", [CAR, SENSOR, LIGHT]) == {"accepted": 3}
        heard = {event["id"]: event for event in next_event(program, "traffic")}
        assert all(sent.items() <= heard[sent["id"]].items() for sent in (CAR, SENSOR, LIGHT))
        first = next_event(viewer, "road-frame", "layout")
        assert (len(first["layout"]["sensors"]), first["state"]["status"]) == (1, "outside")
        assert first["revision"] > empty["revision"]

        moved = CAR | {"location": [500_020.5, 20], "interval": [1, 2]}
        assert publisher.call("traffic", [CAR, moved]) == {"accepted": 1}
        assert [event["location"] for event in next_event(program, "traffic")] == [moved["location"]]
        second = next_event(viewer, "road-frame", "state")
        assert "layout" not in second
        assert numbers(second["state"]["columns"])[0] + second["state"]["origin"][0] == 500_020.5
        assert "speed_kmh" in publisher.call("traffic", [CAR | {"speed_kmh": -1}])["error"]

        assert {viewer.receive(30)[0] for _ in range(3)} == {"road-frame"}
        assert {name for name, _ in floor.input_buffer} == {"frame"}
        viewer.call("subscribe", ["road-frame"])
        wait_until(lambda: "layout" in next_event(viewer, "road-frame"))
