import json
import math

import pytest

from app.connectors import espresense, omlox
from app.connectors.freshness import Freshness
from app.connectors.mqtt import Delivery
from app.connectors.plain import positions, scans
from app.connectors.translations import chirpstack, things_stack
from twin.errors import InputError
from twin.messages import parse

NINE_DECIMALS, ITS_TIME_S = "2026-01-01T11:00:00.123456789+01:00", 1767261600.123456


def sent(content, topic="espresense/devices/a/Hall"):
    return Delivery(topic, json.dumps(content).encode())


def test_espresense_goes_by_id_and_needs_no_rssi():
    reading = {"mac": "020000000707", "id": "known:0707", "distance": 3.1}
    assert espresense.scans(sent(reading), 5.0) == []
    [scan] = espresense.scans(sent(reading | {"rssi": -78.25}), 5.0)
    assert (scan.tag, scan.rssi, scan.time) == ("known:0707", {"Hall": -78.25}, 5.0)


def test_chirpstack_leaves_zeros_out():
    heard = [
        {"gatewayId": "a1", "rssi": -84, "snr": 7.5},
        {"gatewayId": "a2", "rssi": -109},
        {"gatewayId": "a3"},
    ]
    [scan] = chirpstack(sent({"time": NINE_DECIMALS, "deviceInfo": {"devEui": "07ab"}, "rxInfo": heard}), 0)
    assert (scan.rssi, scan.snr) == ({"a1": -84, "a2": -109}, {"a1": 7.5, "a2": 0})
    assert scan.time == pytest.approx(ITS_TIME_S, abs=1e-5)


def test_the_things_stack_keeps_a_gateways_best_antenna_and_tells_foreign_gateways_apart():
    roof, foreign = ({"gateway_ids": {"gateway_id": name}} for name in ("roof", "packetbroker"))
    heard = [
        roof | {"rssi": -84, "snr": 7.5, "timestamp": 2463457000},
        roof | {"rssi": -99, "snr": 9, "antenna_index": 1},
        foreign | {"channel_rssi": -110, "packet_broker": {"forwarder_gateway_id": "mast"}},
        foreign | {"rssi": -100, "packet_broker": {}},
    ]
    uplink = {"received_at": NINE_DECIMALS, "uplink_message": {"rx_metadata": heard}}
    [scan] = things_stack(sent(uplink | {"end_device_ids": {"device_id": "p7", "dev_eui": "07AB"}}), 0)
    assert (scan.tag, scan.rssi, scan.snr) == ("07ab", {"roof": -84, "mast": -110}, {"roof": 7.5, "mast": 0})
    assert scan.time == pytest.approx(ITS_TIME_S, abs=1e-5)


def test_lorawan_events_that_are_no_uplinks_are_answered_and_skipped(surveyed):
    answers = [
        surveyed.post("/api/v1/chirpstack?event=join", {"devAddr": "00189440"}),
        surveyed.post("/api/v1/things-stack", {"end_device_ids": {"device_id": "p7"}, "join_accept": {}}),
    ]
    assert [(each.status_code, each.json["accepted"]) for each in answers] == [(200, 0)] * 2


def test_omlox_headings_are_a_compass_and_only_local_numbers_are_metres():
    def translated(**more):
        location = {"position": {"type": "Point", "coordinates": [12.5, 3, 1.2]}, "provider_id": "Cart7"}
        return omlox.positions(parse(omlox.Locations, [location | more]))[0]

    plain = translated(accuracy=0.3, floor=1.0, timestamp_generated="2026-01-01T10:00:00")
    assert (plain.id, plain.x, plain.y, plain.floor, plain.radius_m) == ("Cart7", 12.5, 3, 1, 0.3)
    assert (plain.time, plain.heading_rad) == (int(ITS_TIME_S), None)
    headings = [translated(true_heading=degrees).heading_rad for degrees in (0, 90, 180)]
    assert headings == pytest.approx([math.pi / 2, 0, -math.pi / 2])
    with pytest.raises(InputError, match="EPSG:4326 is not"):
        translated(crs="EPSG:4326")


@pytest.mark.parametrize(
    ("translate", "key", "one"),
    [(scans, "scans", {"tag": "a", "rssi": {}}), (positions, "assets", {"id": "a", "x": 1, "y": 2})],
)
def test_plain_json_comes_alone_in_a_list_or_as_over_http(translate, key, one):
    assert [len(translate(sent(content), 0)) for content in (one, [one], {key: [one]})] == [1, 1, 1]


def test_a_queue_that_is_emptied_late_is_stale_but_a_wrong_or_reset_clock_is_not():
    is_fresh = Freshness().is_fresh
    assert is_fresh("a", 1000, 5000)  # its clock is 4,000 s behind
    assert [is_fresh("a", time_s, 5600) for time_s in (1001, 1300, 1599)] == [False, False, True]
    assert [is_fresh("a", second, 6000 + second) for second in (1, 5, 11, 12)] == [False, False, True, True]
    assert all(is_fresh("stopped", 1000, arrival_s) for arrival_s in range(7000, 7100))
