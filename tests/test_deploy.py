"""The files of a deployment, as far as they can be tried without a container engine."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from paho.mqtt import MQTTException, publish

from tests.programs import free_port, running
from twin.traffic.sumo import DEBIAN_PACKAGES

ROOT = Path(__file__).parents[1]


@pytest.fixture
def secrets(tmp_path):
    def make():
        subprocess.run(["sh", ROOT / "deploy/make-secrets.sh"], cwd=tmp_path, check=True)
        return dict(line.split("=") for line in (tmp_path / ".env").read_text().split())

    made = make()
    assert make() == made
    return made


def test_each_secret_that_compose_needs_is_made_and_its_ports_are_on_loopback(secrets, tmp_path):
    text = (ROOT / "compose.yaml").read_text()
    assert set(re.findall(r"\$\{(\w+):\?", text)) == set(secrets)
    assert len(set(secrets.values())) == len(secrets) and (tmp_path / ".env").stat().st_mode & 0o77 == 0
    ports = [port for each in yaml.safe_load(text)["services"].values() for port in each.get("ports", ())]
    assert len(ports) == 2 and all(re.match(r"\$\{\w+:-127\.0\.0\.1\}:", port) for port in ports)


def test_the_image_installs_what_sumo_needs():
    assert set((ROOT / "Dockerfile").read_text().split()) >= set(DEBIAN_PACKAGES.values())


def test_the_broker_lets_in_only_its_two_accounts(secrets, program, tmp_path):
    port, folder = free_port(), Path(program("mosquitto", "/usr/sbin/mosquitto")).parent
    settings = (ROOT / "deploy/mosquitto.conf").read_text().replace("1883", f"{port} 127.0.0.1")
    (tmp_path / "mosquitto.conf").write_text(f"{settings}user root\n")  # which only root heeds
    environment = secrets | {"PATH": f"{os.environ['PATH']}:{folder}"}

    def log_in(name=None, password=None):
        auth = name and {"username": name, "password": password}
        publish.single("hello", hostname="127.0.0.1", port=port, auth=auth)

    with running(
        ["sh", ROOT / "deploy/start-mosquitto.sh", "mosquitto.conf"], tmp_path, port, env=environment
    ):
        log_in("twin", secrets["MQTT_TWIN_PASSWORD"])
        log_in("device", secrets["MQTT_DEVICE_PASSWORD"])
        for wrong in [(), ("twin", secrets["MQTT_DEVICE_PASSWORD"])]:
            with pytest.raises(MQTTException, match="uthori"):
                log_in(*wrong)
    assert secrets["MQTT_TWIN_PASSWORD"] not in (tmp_path / "passwords").read_text()
