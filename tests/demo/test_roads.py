from collections import Counter
from xml.etree.ElementTree import parse

import pytest

from tests.traffic.scenarios.running import delays_s, elements, trips
from twin.demo.roads import write_plant_roads
from twin.traffic.scenarios.staging import stage


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    config = write_plant_roads(tmp_path_factory.mktemp("drawn"))
    return stage(config, tmp_path_factory.mktemp("plant"), confined=False)


def test_the_plant_has_signals_crossings_and_named_places_on_a_wide_screen(plant):
    assert len(elements(plant, "tlLogic")) == 4
    assert any(edge.get("function") == "crossing" for edge in elements(plant, "edge"))
    assert {area.get("type") for area in elements(plant, "poly")} == {"building", "water", "green", "yard"}
    assert {"Assembly plant", "Staff car park"} <= {each.get("value") for each in elements(plant, "param")}
    left, bottom, right, top = map(float, elements(plant, "location")[0].get("convBoundary").split(","))
    assert (right - left) / (top - bottom) == pytest.approx(16 / 9, rel=0.05)


def test_the_hour_is_lively_from_its_first_minute_and_never_locks(plant, tmp_path):
    records = trips(
        plant.config, "--summary-output", tmp_path / "steps.xml", "--stop-output", tmp_path / "stops.xml"
    )
    steps = parse(tmp_path / "steps.xml").findall("step")
    running = [int(step.get("running")) for step in steps]
    assert len(steps) == 3600
    assert 60 <= min(running[20:]) <= max(running) <= 210
    assert steps[-1].get("collisions") == "0"
    assert max(delays_s(records)) < 450

    stops = parse(tmp_path / "stops.xml").findall("stopinfo")
    calls = Counter(
        stop.get("parkingArea", stop.get("containerStop", stop.get("busStop")))[:4] for stop in stops
    )
    assert calls["gate"] > 70
    assert calls["dock"] > 35
    assert calls["busE"] == calls["busW"] == 12
    assert calls["rowE"] + calls["rowW"] > 450
