import json

import pytest
import simple_websocket

from app.web.server import HttpServer
from tests.bench import rssi_at
from tests.connectors.plant import MACS, Plant
from twin.devices.sources import Source
from twin.errors import InputError
from twin.plan.places import Station
from twin.tracking.posted_survey import QUIET_S
from twin.twin import Twin

WIFI = {MACS[name]: dbm for name, dbm in rssi_at(2, 4).items()}


def survey(plant, label, x, y):
    for offset in (0, 1, 1):
        plant.bench.run(1)
        wifi = {name: dbm + offset for name, dbm in rssi_at(x, y).items()}
        answer = plant.post("/data", {"f": "p", "d": "alices-phone", "l": label, "s": {"wifi": wifi}})
    return answer


def rest(plant):
    plant.bench.now_s += QUIET_S
    plant.bench.run(0.1)
    plant.twin.posted_survey.step()


def test_replies_are_those_of_find3(surveyed):
    answer = surveyed.post("/data", {"f": "p", "d": "a", "s": {"wifi": WIFI, "bluetooth": None}})
    assert (answer.status, answer.json) == ("200 OK", {"success": True, "message": "inserted data"})
    answer = surveyed.post("/passive", {"f": "P", "d": "gate", "s": {"wifi": {"a": -50, "b": -60}}})
    assert answer.json == {"success": True, "message": "inserted 2 fingerprints for p"}
    answer = surveyed.post("/data", {"f": "p", "d": " ", "s": {}})
    assert answer.json["success"] is False and answer.json["message"].startswith("d: ")
    too_long_in_one_case = {"d": "gate", "s": {"wifi": {"ß" * 128: -50}}}
    assert surveyed.post("/passive", too_long_in_one_case).status_code == 422
    assert surveyed.client.get(f"/t/{surveyed.device}/ping").text == "pong"
    assert int(surveyed.client.get(f"/t/{surveyed.device}/now").text) == round(surveyed.bench.now_s * 1000)


@pytest.mark.parametrize(("told", "ago_s"), [({"t": 1000}, 5), ({"t": 1}, 5), ({"t": 0}, 0), ({}, 0)])
def test_time_is_in_milliseconds_or_seconds_and_none_means_now(surveyed, told, ago_s):
    time_s, device = int(surveyed.bench.now_s) - ago_s, f"clock {told}"
    sensors = {"wifi": WIFI, "temperature": {MACS["ap1"]: 21}, "notes": {"mood": "fine"}}
    surveyed.post("/data", {"d": device, "s": sensors} | {key: time_s * unit for key, unit in told.items()})
    asset = surveyed.bench.assets()[device]
    assert asset.time == pytest.approx(time_s, abs=1) and abs(asset.x - 2) < 1


def test_the_socket_echoes_the_scans_of_its_own_device_and_token_as_android_needs(plant):
    server = HttpServer("127.0.0.1", 0)
    server.serve(plant.application)
    scan = {"f": "plant", "d": "cart7", "t": 1767261600123, "l": "", "s": {"wifi": WIFI}}
    try:
        plant.post("/data", scan)
        address = f"{server.url.replace('http', 'ws')}t/{plant.device}/ws?family=Plant&device=Cart7"
        socket = simple_websocket.Client(address)
        socket.send("Hello")
        plant.post("/data", scan | {"d": "another"})
        plant.call(plant.operator, "/data", "POST", json=scan | {"t": 1})
        plant.post("/data", scan | {"t": 7})
        while (echo := json.loads(socket.receive(60))["sensors"])["t"] != 7000:
            assert echo == scan | {"s": {"wifi": WIFI, "bluetooth": {}}}
        plant.twin.tokens.revoke(
            next(each.id for each in plant.twin.tokens.listed() if each.name == "device")
        )
        with pytest.raises(simple_websocket.ConnectionClosed):
            socket.receive(60)
        with pytest.raises(simple_websocket.ConnectionError, match="401"):
            simple_websocket.Client(address)
    finally:
        server._server.stop()


def test_labels_become_samples_once_they_give_coordinates_and_outlast_a_restart(plant, database):
    for label, spot in {"2.5, 4": (2.5, 4), "8,1@0": (8, 1), "Dock": (1, 1)}.items():
        assert survey(plant, label, *spot).json["success"]
    assert "outside" in survey(plant, "250, 400", 1, 1).json["message"]
    plant.twin.posted_survey.step()
    assert plant.twin.sampling.records.latest() == []

    twin = plant.twin
    rest(plant)
    assert [stay.label for stay in twin.posted_survey.stays()] == ["dock"]
    assert [len(stay.scans) for stay in Twin(database).posted_survey.stays()] == [2]
    twin.places.add_station(Station(name="Dock", position=(1, 1)))
    rest(plant)
    samples = twin.sampling.records.latest()
    assert {(each.spot, each.readings) for each in samples} == {((2.5, 4), 10), ((8, 1), 10), ((1, 1), 10)}
    assert twin.sampling.untrained and not twin.posted_survey.stays()
    assert b"alice" not in twin.sampling.as_survey([each.id for each in samples])


def test_labels_without_coordinates_can_be_learnt_as_places(database):
    plant = Plant(database)
    survey(plant, "kitchen", 1, 1)
    with pytest.raises(InputError, match="two places"):
        plant.twin.posted_survey.learn_places()
    survey(plant, "store", 9, 5)
    plant.twin.posted_survey.learn_places()
    plant.twin.jobs.run_next()
    plant.post("/data", {"d": "cart7", "s": {"wifi": rssi_at(8.5, 5)}})
    assert plant.bench.assets()["cart7"].place == "store"


def test_before_a_survey_scans_show_as_arriving(plant):
    plant.post("/data", {"d": "cart7", "s": {"wifi": WIFI}})
    report = plant.twin.sources.report(Source("http", "find3"))
    assert report.accepted == 1 and '"d": "cart7"' in report.excerpt
    [tag] = plant.call(plant.viewer, "/api/v1/tags").json["tags"]
    assert (tag["id"], tag["located_s"]) == ("cart7", None)
