import io
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from app.connectors.mqtt import Session
from app.connectors.vda5050 import MasterControl
from tests.bench import add_room, survey_csv
from tests.connectors.mosquitto import Mosquitto
from tests.connectors.plant import MACS, Plant
from tests.connectors.rig import Rig
from tests.layouts.conftest import visit  # noqa: F401
from twin.radio.reading.options import SurveyOptions
from twin.store.database import Database
from twin.twin import Twin

NODE_MODULES = Path(__file__).parents[2] / ".node" / "node_modules"


@pytest.fixture
def mosquitto(program, tmp_path):
    """Starts brokers, as in mosquitto(login=("user", "password"), tls=True)."""
    started = []

    def start(**options):
        started.append(Mosquitto(program, tmp_path / f"broker-{len(started)}", **options))
        return started[-1]

    yield start
    for broker in started:
        broker.close()


@pytest.fixture
def virtual_robot(program, pytestconfig):
    """Starts the robot of vda-5050-lib as "virtual/SERIAL", on its map "hall"."""
    node, started = program("node", "nodejs"), []
    if not (NODE_MODULES / "vda-5050-lib").is_dir():
        give_up = pytest.fail if pytestconfig.getoption("--require-programs") else pytest.skip
        give_up("Install the virtual robot: npm install --prefix .node --no-save vda-5050-lib@1.4.0")

    def start(broker, serial, x, y, battery=70):
        script = Path(__file__).with_name("virtual_robot.js")
        command = [str(word) for word in (node, script, broker.url, serial, x, y, battery)]
        environment = {**os.environ, "NODE_PATH": str(NODE_MODULES)}
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment))
        return started[-1]

    yield start
    for robot in started:
        robot.kill()
        robot.communicate()


@pytest.fixture
def sent(request):
    """Collects the topics and payloads that the twin sends. Afterwards, each must fit its official schema."""
    messages = []
    try:
        folder = request.getfixturevalue("data") / "vda5050"
    except pytest.skip.Exception as absent:
        yield messages
        pytest.skip(f"The test ran, but its messages were not checked against the schemas. {absent.msg}")
    yield messages
    validators = {
        name: jsonschema.Draft202012Validator(json.loads((folder / f"{name}.schema").read_bytes()))
        for name in ("order", "instantActions")
    }
    for topic, payload in messages:
        message = json.loads(payload)
        *_, maker, serial, name = topic.split("/")
        validators[name].validate(message)
        assert (message["manufacturer"], message["serialNumber"]) == (maker, serial)
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", message["timestamp"])


@pytest.fixture
def rig(database, sent):
    rig = Rig(database, sent)
    yield rig
    assert [robot.violations for robot in rig.robots if robot.violations] == []


@pytest.fixture
def twin(database, sent, monkeypatch):
    """A running twin with its master control, in this process."""
    publish = Session.publish

    def note_and_publish(session, topic, payload):
        sent.append((topic, payload))
        publish(session, topic, payload)

    monkeypatch.setattr(Session, "publish", note_and_publish)
    with Twin(database) as running:
        running.master = MasterControl(running)
        running.master.start()
        yield running
        running.master.stop()


@pytest.fixture
def plant(database):
    """With a plan, but no survey yet."""
    return Plant(database)


@pytest.fixture(scope="session")
def surveyed(tmp_path_factory):
    """Its receivers have MAC addresses for names. Tests share it, so each uses tags of its own."""
    with Database(tmp_path_factory.mktemp("surveyed") / "site.floortwin") as database:
        add_room(database)
        plant = Plant(database)
        plant.twin.training.upload("survey.csv", io.BytesIO(survey_csv(names=MACS.values())), SurveyOptions())
        plant.twin.jobs.run_next()
        yield plant
