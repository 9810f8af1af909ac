"""Locator workers, and the quick reading of messages, against a real Mosquitto."""

import io
import itertools
import json
import os
import random
import socket
import subprocess
import threading

import pytest
from paho.mqtt import client as paho
from werkzeug.serving import make_server

from app.clients.locator import Worker
from app.clients.remote import RemoteTwin
from app.clients.replay import replay
from app.connectors.buffered_client import BufferedClient
from app.connectors.listener import Listener
from benchmarks.running import FLOORTWIN, wait_until
from tests.bench import rssi_at, survey_csv
from twin.devices.sources import SCANS_TOPIC, Source
from twin.errors import Unavailable
from twin.radio.model import RadioModel
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.survey import Scan
from twin.radio.trained import train_on_file
from twin.store.files import add_file
from twin.tracking import intake

SCANS = Source("mqtt", "scans")


@pytest.fixture
def url(plant):
    server = make_server("127.0.0.1", 0, plant.application)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


def learn(twin, folder, noise_db):
    (folder / "survey.csv").write_bytes(survey_csv(noise_db))
    trained = train_on_file(folder / "survey.csv", SurveyOptions(), Recipe())
    file_id = add_file(twin.database, "survey.csv", io.BytesIO(b"x"))
    twin.training.use(twin.models.add(trained, [file_id], twin.snapshot.floors, twin.clock()).id)


def test_workers_share_the_scans_follow_a_new_model_and_outlive_one_of_them(
    plant, url, mosquitto, tmp_path, monkeypatch, request
):
    def send(count):
        """Returns how many of the scans the twin had to locate itself."""
        taken, located_here[:] = twin.intake.scans_taken, []
        for number in itertools.islice(numbers, count):
            device.publish(f"{SCANS_TOPIC}/gate", json.dumps({"tag": number, "rssi": rssi_at(2, 4)}))
        wait_until(lambda: twin.intake.scans_taken == taken + count)
        return len(located_here)

    def told(words, times=1):
        return all(log.read_text().count(words) >= times for log in logs)

    twin, broker, numbers, located_here = plant.twin, mosquitto(), itertools.count(), []
    learn(twin, tmp_path, noise_db=2)
    twin.connections.set_broker(broker.url)
    listener, logs, workers = Listener(twin), [tmp_path / "a.log", tmp_path / "b.log"], []
    listener.start()
    request.addfinalizer(listener.stop)
    for log in logs:
        command = [*FLOORTWIN, "locator", "--url", url, "--mqtt", broker.url]
        with log.open("w") as output:
            environment = os.environ | {"FLOORTWIN_TOKEN": plant.operator}
            workers.append(subprocess.Popen(command, stderr=output, env=environment))
        request.addfinalizer(lambda worker=workers[-1]: (worker.kill(), worker.wait()))
    wait_until(lambda: told(": connected"))
    wait_until(lambda: (own := listener.readings.client) and own.session and "$share" in str(own._topics))
    device, locate, deeds = broker.client(), RadioModel.locate_scans, twin.deeds.revision
    monkeypatch.setattr(
        RadioModel, "locate_scans", lambda it, scans: located_here.extend(scans) or locate(it, scans)
    )

    assert send(30) == 10  # Mosquitto deals in turn
    assert len({(each.x, each.y, each.radius_m) for each in twin.snapshot.assets.each()}) == 1

    learn(twin, tmp_path, noise_db=1)
    assert send(3) == 3  # fixes of the old model are not used
    wait_until(lambda: told("Locating with", times=2))
    assert send(30) == 10

    workers[0].kill()
    workers[0].wait()
    broker.client()  # once this is through, the broker has noticed
    assert send(30) == 15
    for _ in range(2):
        device.publish(SCANS_TOPIC, "{")
    wait_until(lambda: twin.sources.report(SCANS).refused == 2)
    workers[1].terminate()
    assert (workers[1].wait(60), len(twin.snapshot.assets.ids), twin.deeds.revision) == (0, 93, deeds)


def test_a_worker_gives_its_share_back_while_the_twin_does_not_hear_it(plant, url, mosquitto, monkeypatch):
    def cut_off(*_):
        raise Unavailable("No twin answers.")

    broker, remote = mosquitto(), RemoteTwin(f"{url}/set-up?token={plant.operator}", patience_s=0)
    plant.twin.connections.set_broker(broker.url)
    device, worker = broker.client(), Worker(remote, plant.twin.connections.status.broker)
    scan = json.dumps({"tag": "cart", "rssi": rssi_at(2, 4)})
    worker.start()
    try:
        with monkeypatch.context() as meanwhile:
            meanwhile.setattr(remote, "post", cut_off)
            wait_until(lambda: device.publish(SCANS_TOPIC, scan) and not worker.client)
        wait_until(lambda: device.publish(SCANS_TOPIC, scan) and plant.twin.intake.scans_taken)
    finally:
        worker.stop()


def test_overload_is_a_429_on_every_route_and_a_replay_waits_it_out(plant, url, monkeypatch):
    monkeypatch.setattr(intake, "MAX_WAITING", 0)
    find3 = {"d": "phone", "f": "any", "s": {"wifi": {"ap1": -50}}}
    for path, body in (
        ("/api/v1/scans", {"scans": []}),
        ("/api/v1/positions", {"assets": []}),
        ("/data", find3),
    ):
        response = plant.post(path, body)
        assert (response.status_code, response.headers["Retry-After"]) == (429, "1")

    def sleep(seconds):
        if seconds == 1:
            monkeypatch.setattr(intake, "MAX_WAITING", 10)

    monkeypatch.setattr("app.clients.remote.time", type("Time", (), {"sleep": sleep, "monotonic": float}))
    replay([Scan("cart", 0, {"ap1": -50})], f"{url}/?token={plant.device}", speed=1)
    assert (plant.twin.intake.scans_taken, plant.twin.intake.refused) == (1, 2)


@pytest.mark.parametrize("protocol", [paho.MQTTv5, paho.MQTTv311])
def test_messages_are_read_as_paho_reads_them_however_the_stream_is_cut(protocol):
    rng, sent, stream = random.Random(0), [], b""
    for _ in range(300):
        topic, payload = b"t" * rng.choice([1, 300]), rng.randbytes(rng.choice([0, 1, 123, 124, 900, 17_000]))
        properties = rng.choice([b"\0", b"\0", b"\2\1\1"]) if protocol == paho.MQTTv5 else b""
        body = len(topic).to_bytes(2) + topic + properties + payload
        low, middle, high = (len(body) >> shift & 127 for shift in (0, 7, 14))
        size = [low | 128, middle | 128, high] if high else [low | 128, middle] if middle else [low]
        stream += bytes([rng.choice([0x30, 0x30, 0x31]), *size]) + body
        sent.append((topic, payload))

    client, heard, quickly = BufferedClient(paho.CallbackAPIVersion.VERSION2, protocol=protocol), [], []
    client.on_plain = lambda messages: (heard.extend(messages), quickly.extend(messages))
    client.on_message = lambda _, __, message: heard.append((message.topic.encode(), message.payload))
    broker, client._sock = socket.socketpair()
    with broker, client._sock:
        client._sock.setblocking(False)
        while stream:
            stream = stream[broker.send(stream[: rng.choice([1, 3, 100, 7_000])]) :]
            assert not client.loop_read()
    assert heard == sent and len(quickly) > 30
