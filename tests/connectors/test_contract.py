"""What every kind of device must do alike, whatever its protocol."""

import json
import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

import pytest
from paho.mqtt.client import topic_matches_sub

from app.connectors.mqtt import Delivery
from app.connectors.translations import TRANSLATIONS
from tests.bench import rssi_at
from tests.connectors.plant import MACS, SPOT
from twin.errors import InputError
from twin.tracking.tags import TagChange


def iso(time_s):
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%dT%H:%M:%S.%f}789Z"


def find3(tag, rssi, time_s):
    return [
        (
            "/data",
            {"f": "Plant", "d": f" {tag.upper()} ", "t": round(time_s * 1000), "l": "", "s": {"wifi": rssi}},
        )
    ]


def find3_passive(tag, rssi, time_s):
    return [("/passive", {"f": "p", "d": name, "s": {"bluetooth": {tag: dbm}}}) for name, dbm in rssi.items()]


def espresense(tag, rssi, time_s):
    reading = {"mac": "020000000707", "id": tag, "rssi@1m": -65, "rxAdj": 0, "distance": 3.1, "int": 310}
    return [(f"espresense/devices/{tag}/{name}", reading | {"rssi": dbm}) for name, dbm in rssi.items()]


def chirpstack(where):
    def messages(tag, rssi, time_s):
        heard = [{"gatewayId": name, "rssi": dbm, "snr": 7.5} for name, dbm in rssi.items()]
        return [(where, {"time": iso(time_s), "deviceInfo": {"devEui": tag}, "rxInfo": heard})]

    return messages


def things_stack(where):
    def messages(tag, rssi, time_s):
        heard = [
            {"gateway_ids": {"gateway_id": name}, "rssi": dbm, "timestamp": 7} for name, dbm in rssi.items()
        ]
        ids = {"device_id": "pallet7", "dev_eui": tag.upper()}
        uplink = {"end_device_ids": ids, "received_at": iso(time_s), "uplink_message": {"rx_metadata": heard}}
        return [(where, uplink)]

    return messages


def omlox(tag, rssi, time_s):
    position = {"type": "Point", "coordinates": SPOT}
    location = {"position": position, "provider_id": tag, "timestamp_generated": iso(time_s), "accuracy": 0.3}
    return [("/v2/providers/locations", [location])]


def plain_scans(where):
    return lambda tag, rssi, time_s: [(where, {"scans": [{"tag": tag, "rssi": rssi, "time": time_s}]})]


def plain_positions(where):
    return lambda tag, *_: [(where, {"assets": [{"id": tag, "x": SPOT[0], "y": SPOT[1]}]})]


class Kind(NamedTuple):
    messages: Callable
    """Each with its path or topic."""
    overhears: bool = False


KINDS = {
    "find3": Kind(find3),
    "find3-passive": Kind(find3_passive, overhears=True),
    "espresense": Kind(espresense, overhears=True),
    "chirpstack-http": Kind(chirpstack("/api/v1/chirpstack?event=up")),
    "chirpstack-mqtt": Kind(chirpstack("application/1/device/7/event/up")),
    "things-stack-http": Kind(things_stack("/api/v1/things-stack")),
    "things-stack-mqtt": Kind(things_stack("v3/plant@ttn/devices/pallet7/up")),
    "omlox": Kind(omlox),
    "scans-http": Kind(plain_scans("/api/v1/scans")),
    "scans-mqtt": Kind(plain_scans("floortwin/scans")),
    "positions-http": Kind(plain_positions("/api/v1/positions")),
    "positions-mqtt": Kind(plain_positions("floortwin/positions/gateway")),
}


def send(plant, where, payload):
    """Raises `InputError` if it is refused."""
    if where.startswith("/"):
        method = "PUT" if where.startswith("/v2") else "POST"
        answer = plant.client.open(f"/t/{plant.device}{where}", method=method, data=payload)
        if answer.status_code == 422:
            raise InputError(answer.json["error"])
        assert answer.status_code in (200, 204)
    else:
        [translation] = [each for each in TRANSLATIONS if topic_matches_sub(each.topic_filter, where)]
        translation.door(plant.twin)(translation.translate(Delivery(where, payload), plant.bench.now_s))


def report(plant, name):
    """Receivers are spelt otherwise than in the survey."""
    rssi = {MACS[ap].replace(":", "-").upper(): dbm for ap, dbm in rssi_at(*SPOT).items()}
    for _ in range(3):
        plant.bench.run(1)
        for where, content in KINDS[name].messages(name, rssi, plant.bench.now_s):
            send(plant, where, json.dumps(content).encode())


@pytest.mark.parametrize("name", KINDS)
def test_a_device_is_placed_under_its_own_id_and_an_overheard_one_only_once_adopted(surveyed, name):
    report(surveyed, name)
    if KINDS[name].overhears:
        assert name not in surveyed.bench.assets()
        [stranger] = [each for each in surveyed.twin.overheard.strangers() if each.id == name]
        assert next(iter(stranger.rssi)) == MACS["ap2"]
        surveyed.twin.tags.change([name], TagChange(adopted=True))
        report(surveyed, name)
    asset = surveyed.bench.assets()[name]
    assert math.dist((asset.x, asset.y), SPOT) < 1.5
    assert asset.time == pytest.approx(surveyed.bench.now_s, abs=0.01)


def spoilt(content):
    """The message with each of its values in turn replaced by nonsense."""
    yield from (None, "", [[]], {"": {}}, -1e300, True, "x" * 200)
    if isinstance(content, dict):
        for key in list(content)[:6]:
            yield from (content | {key: each} for each in spoilt(content[key]))
    elif isinstance(content, list):
        yield from ([each, *content[1:]] for each in spoilt(content[0]))


@pytest.mark.parametrize("name", KINDS)
def test_a_spoilt_message_is_taken_or_refused_with_a_reason_but_never_fails(surveyed, name):
    where, content = KINDS[name].messages("spoilt", {MACS["ap1"]: -60}, surveyed.bench.now_s)[0]
    for payload in (b"", b"\xff{", b"ON"):
        with pytest.raises(InputError, match="JSON"):
            send(surveyed, where, payload)
    refusals = []
    for each in spoilt(content):
        try:
            send(surveyed, where, json.dumps(each).encode())
        except InputError as error:
            refusals.append(str(error))
    assert refusals and all(refusals)


@pytest.mark.parametrize("name", [name for name in KINDS if "mqtt" not in name and name != "espresense"])
def test_a_post_needs_a_token_in_the_header_or_the_path(surveyed, name):
    where, content = KINDS[name].messages("guarded", {MACS["ap1"]: -60}, surveyed.bench.now_s)[0]
    options = {"method": "PUT" if name == "omlox" else "POST", "json": content}

    def refused():
        return sum(surveyed.twin.sources.report(each).refused for each in surveyed.twin.sources.known())

    before = refused()
    statuses = [
        surveyed.client.open(where, **options).status_code,
        surveyed.client.open(f"/t/wrong{where}", **options).status_code,
        surveyed.call(surveyed.viewer, where, **options).status_code,
        surveyed.call(surveyed.device, where, **options).status_code // 100,
    ]
    assert (statuses, refused() - before) == ([401, 401, 403, 2], 3)
