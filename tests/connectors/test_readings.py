"""Tags' readings through a real Mosquitto."""

import json
import time

import pytest

from app.connectors.listener import Listener
from benchmarks.running import wait_until
from tests.store.on_disk import bytes_under
from twin.devices.connections import BrokerRequest
from twin.devices.sources import POSITIONS_TOPIC, Source
from twin.tracking.tags import TagChange
from twin.twin import Twin

POSITIONS, ESPRESENSE = Source("mqtt", "positions"), Source("mqtt", "espresense")
KEY = "00112233445566778899aabbccddeeff"


@pytest.fixture
def listen(database):
    twin, listeners = Twin(database), []

    def start(request):
        twin.connections.set_broker(request)
        listeners.append(Listener(twin))
        listeners[-1].start()
        wait_until(lambda: (link := twin.sources.report(POSITIONS).link) and link.is_up)
        return twin, listeners[-1]

    yield start
    for listener in listeners:
        listener.stop()


def place(device, x, retain=False, **more):
    payload = json.dumps({"id": "cart7", "x": x, "y": 1} | more)
    device.publish(POSITIONS_TOPIC, payload, qos=1, retain=retain).wait_for_publish(60)


def where(twin):
    return [asset.x for asset in twin.snapshot.assets.each()]


def test_readings_come_over_tls_with_a_password_and_again_after_the_broker_restarts(mosquitto, listen):
    broker = mosquitto(login=("twin", "p:ss w@rd"), tls=True)
    login = {"user": "twin", "password": "p:ss w@rd", "ca_certificate": broker.certificate}
    twin, listener = listen(BrokerRequest(url=broker.url, **login))
    place(broker.client(), 1)
    wait_until(lambda: where(twin) == [1])
    first = listener.readings.client.session
    broker.kill()
    broker.start()
    wait_until(lambda: listener.readings.client.session not in (None, first))
    place(broker.client(), 2)
    wait_until(lambda: where(twin) == [2])


def test_readings_that_the_broker_or_the_device_kept_during_an_outage_move_no_tag(mosquitto, listen):
    broker = mosquitto(settings=["queue_qos0_messages true"])
    device = broker.client()
    twin, listener = listen(broker.url)
    place(device, 1, time=time.time() + 300)  # by this clock, the next is five minutes old
    wait_until(lambda: where(twin) == [1])
    place(device, 4, time=time.time())
    wait_until(lambda: twin.sources.report(POSITIONS).refused == 1)
    listener.stop()
    place(device, 2)
    place(device, 3, retain=True)
    twin.sources.tell(POSITIONS, None)
    listen(broker.url)
    wait_until(lambda: twin.sources.report(POSITIONS).refused == 2)
    report = twin.sources.report(POSITIONS)
    assert (where(twin), report.accepted) == ([1], 1)
    assert "retained" in report.refusals[0].reason and "held up" in report.refusals[1].reason


def test_espresense_tells_its_receivers_status_and_its_keys_go_nowhere(mosquitto, listen, tmp_path, caplog):
    broker = mosquitto()
    device = broker.client()
    device.publish("espresense/rooms/hall/status", "online", retain=True)
    device.publish("espresense/rooms/dock/status", "offline", qos=1, retain=True).wait_for_publish(60)
    twin, _ = listen(broker.url)
    reading = {"id": f"irk:{KEY}", "irk": KEY, "rssi": -70}
    device.publish(f"espresense/devices/irk:{KEY}/hall/battery", json.dumps(reading))
    for content in (reading | {"rssi": KEY}, reading):
        device.publish(f"espresense/devices/irk:{KEY}/hall", json.dumps(content))
    wait_until(lambda: twin.sources.report(ESPRESENSE).accepted)
    [stranger], report = twin.overheard.strangers(), twin.sources.report(ESPRESENSE)
    twin.tags.change([stranger.id], TagChange(adopted=True))

    assert (report.accepted, report.refused, stranger.rssi) == (1, 1, {"hall": -70})
    assert [each[:2] for each in twin.overheard.receivers()] == [("dock", False), ("hall", True)]
    stored = bytes_under(tmp_path)
    assert stranger.id.encode() in stored and KEY.encode() not in stored
    assert KEY not in f"{report} {stranger} {caplog.text}"
