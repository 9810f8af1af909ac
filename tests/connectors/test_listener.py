import json
import sysconfig
import time
from pathlib import Path

import pytest
from paho.mqtt.client import MQTTMessage

from app.connectors.backlog import Backlog
from app.connectors.listener import Listener
from app.connectors.mqtt import Delivery
from app.connectors.translations import TRANSLATIONS, machine_events
from app.connectors.vda5050 import MasterControl
from benchmarks.running import wait_until
from twin.devices.sources import MACHINES_TOPIC, Source
from twin.errors import InputError
from twin.twin import Twin

SOURCE, SAW = Source("mqtt", "machine-events"), f"{MACHINES_TOPIC}/Saw"
ONE_PART = b'{"made": 1}'


class Site:
    def __init__(self, database):
        self._database, self.listener = database, None

    def start(self, broker, translations=TRANSLATIONS):
        self.twin = Twin(self._database)
        self.twin.connections.set_broker(broker.url)
        self.listener = Listener(self.twin, translations)
        self.listener.start()
        wait_until(lambda: self.report().link and self.report().link.state != "connecting")

    def report(self):
        return self.twin.sources.report(SOURCE)

    def made(self):
        return self.twin.production.archive.for_period(0, time.time() + 60).rows.unique()["made"].sum()


@pytest.fixture
def site(database):
    site = Site(database)
    yield site
    site.listener.stop()


def send(device, payloads, **options):
    for sent in [device.publish(SAW, payload, **{"qos": 1} | options) for payload in payloads]:
        sent.wait_for_publish(60)


@pytest.mark.parametrize(
    ("topic", "payload"),
    [
        (SAW, b'{"made": 1}'),
        (SAW, b'\xef\xbb\xbf[{"made": "1"}]\r\n'),
        (MACHINES_TOPIC, b'{"events": [{"machine": "Saw", "made": 1}]}'),
        (f"{MACHINES_TOPIC}/gateway", b'{"machine": "Saw", "made": 1, "firmware": 7}'),
    ],
)
def test_an_event_comes_alone_or_in_a_batch_and_the_topic_may_name_its_machine(topic, payload):
    [event] = machine_events(Delivery(topic, payload), 5.0)
    assert (event.machine, event.time, event.made) == ("Saw", 5.0, 1)


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (b"ON", "not JSON"),
        (b"7", "must be an event"),
        (b'{"status": 1}', "none of"),
        (b'{"made": -1}', "made"),
    ],
)
def test_a_message_that_is_no_event_is_refused_with_the_cause(payload, words):
    with pytest.raises(InputError, match=words):
        machine_events(Delivery(SAW, payload), 5.0)


def test_a_burst_of_equal_counts_is_counted_in_full_around_bad_messages(mosquitto, site):
    broker = mosquitto()
    site.start(broker)
    too_old = json.dumps({"made": 1000, "time": 1})
    send(broker.client(), [*[ONE_PART] * 250, b"{", too_old, *[ONE_PART] * 250])
    wait_until(lambda: site.report().accepted + site.report().refused == 502)
    assert (site.made(), site.report().refused) == (500, 2)
    assert site.report().refusals[-1].reason.startswith(f"{SAW}: It is not JSON")


def test_counts_wait_at_the_broker_while_the_twin_or_the_broker_restarts(mosquitto, site):
    broker = mosquitto(settings=["persistence true"])
    site.start(broker)
    site.listener.stop()
    send(broker.client(), [ONE_PART] * 30)
    broker.process.terminate()
    broker.process.wait()
    site.start(broker)
    assert site.report().link.state == "not reachable"
    broker.start()
    send(broker.client(), [ONE_PART] * 5)
    wait_until(lambda: site.report().accepted >= 35)
    assert site.made() == 35


def test_counts_are_kept_while_they_cannot_be_stored_and_a_lost_link_repeats_none(mosquitto, site):
    def door(twin):
        def receive(events):
            tries.append(len(events))
            if is_full:
                raise OSError("No space left on device")
            twin.production.machines.receive(events)

        return receive

    broker, tries, is_full = mosquitto(), [], True
    site.start(broker, [TRANSLATIONS[0]._replace(door=door)])
    device = broker.client()
    send(device, [ONE_PART] * 3)
    wait_until(lambda: any(tries))
    client = site.listener.counts.client
    first = client.session
    first.end()
    wait_until(lambda: client.session not in (None, first))
    is_full = False
    send(device, [b'{"made": 100}'])
    wait_until(lambda: "100" in site.report().excerpt)
    assert site.made() == 103


def test_a_retained_message_counts_only_if_it_tells_its_time(mosquitto, site):
    broker = mosquitto()
    device = broker.client()
    send(device, [ONE_PART], retain=True)
    timed = json.dumps({"made": 7, "time": time.time() - 60})
    device.publish(f"{MACHINES_TOPIC}/Mill", timed, qos=1, retain=True).wait_for_publish(60)
    site.start(broker)
    wait_until(lambda: site.report().accepted and site.report().refused)
    assert site.made() == 7 and "retained" in site.report().refusals[0].reason


def test_a_user_who_may_read_only_the_robots_keeps_them(mosquitto, site, tmp_path):
    folders = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or ""), Path("/usr/lib")
    plugins = [path for folder in folders for path in folder.glob("mosquitto_dynamic_security.so")]
    if not plugins:
        pytest.skip("This Mosquitto has no plugin with which to deny a subscription.")
    rules = {
        "defaultACLAccess": {"subscribe": False, "publishClientReceive": True},
        "roles": [
            {"rolename": "r", "acls": [{"acltype": "subscribePattern", "topic": "uagv/#", "allow": True}]}
        ],
        "groups": [{"groupname": "g", "roles": [{"rolename": "r"}]}],
        "anonymousGroup": "g",
    }
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    site.start(mosquitto(settings=[f"plugin {plugins[0]}", f"plugin_opt_config_file {tmp_path}/rules.json"]))
    assert site.report().link.state == "refused" and f"{MACHINES_TOPIC}/#" in site.report().link.advice
    master = MasterControl(site.twin)
    master.start()
    try:
        wait_until(lambda: site.twin.connections.status.state != "connecting")
        assert site.twin.connections.status.state == "connected"
    finally:
        master.stop()


def test_a_full_backlog_counts_what_it_drops_and_leaves_the_rest_with_the_broker():
    def put(qos):
        message = MQTTMessage(topic=b"in/a")
        message.qos = qos
        return backlog.put(message, lambda: None)

    backlog = Backlog(["in/#", "other"], most_bytes=1)
    assert [put(0), put(0), put(0), put(1)] == [True, True, True, False]
    arrivals, dropped = backlog.take()
    assert (len(arrivals), dropped, put(1)) == (1, {"in/#": 2}, True)
