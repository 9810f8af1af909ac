import socket
import threading

import pytest

from app.connectors.mqtt import MAX_PACKET_BYTES, MAX_UNREAD_A_TOPIC, BrokerClient, Delivery, Inbox
from benchmarks.running import wait_until
from tests.connectors.mosquitto import free_port
from twin.devices.connections import Broker


@pytest.fixture
def connect():
    """Gives a client once its first attempt has ended."""
    clients = []

    def start(port, **settings):
        clients.append(
            BrokerClient(Broker(**{"host": "127.0.0.1", "port": port, "tls": False} | settings), ["in/#"])
        )
        clients[-1].start()
        wait_until(lambda: clients[-1].health.state != "connecting")
        return clients[-1]

    yield start
    for client in clients:
        client.stop()


def test_a_wrong_password_is_named_and_never_logged(mosquitto, connect, caplog):
    broker = mosquitto(login=("twin", "right-secret"))
    assert connect(broker.port).health.state == "wrong password"
    assert connect(broker.port, user="twin", password="wrong-secret").health.state == "wrong password"
    assert connect(broker.port, user="twin", password="right-secret").health.state == "connected"
    assert "wrong password" in caplog.text and "secret" not in caplog.text


def test_tls_needs_a_trusted_certificate_for_that_host(mosquitto, connect):
    broker = mosquitto(tls=True)
    trusting = {"tls": True, "ca_certificate": broker.certificate}
    assert connect(broker.port, tls=True).health.state == "certificate not trusted"
    assert connect(broker.port, host="localhost", **trusting).health.state == "certificate not trusted"
    assert connect(broker.port, **trusting).health.state == "connected"
    assert "mqtts://" in connect(broker.port).health.advice


def test_a_missing_broker_is_not_reachable(connect):
    assert connect(free_port()).health.state == "not reachable"


def test_what_is_published_while_the_broker_is_lost_is_never_delivered(mosquitto, connect):
    broker, heard = mosquitto(), []
    client = connect(broker.port)
    old = client.session
    broker.kill()
    wait_until(lambda: client.health.state == "lost")
    old.publish("out", b"stale")
    broker.start()
    broker.client(["out"], lambda _, payload: heard.append(payload))
    new = wait_until(lambda: client.session)
    old.publish("out", b"stale")
    new.publish("out", b"fresh")
    assert wait_until(lambda: heard) == [b"fresh"]


def test_a_huge_message_is_not_even_received(mosquitto, connect):
    broker = mosquitto()
    session, device = connect(broker.port).session, broker.client()
    device.publish("in/huge", bytes(MAX_PACKET_BYTES + 1))
    device.publish("in/small", b"1")
    assert wait_until(session.inbox.take) == [Delivery("in/small", b"1", False)]


def test_a_broker_without_mqtt_5_is_spoken_to_in_3_1_1(connect):
    def old_broker():
        for _ in range(2):
            connection, _ = server.accept()
            connections.append(connection)
            is_old = connection.recv(1024).partition(b"MQTT")[2][0] == 4
            connection.sendall(bytes([0x20, 2, 0, 0 if is_old else 1]))
        packet_id = connection.recv(1024)[2:4]
        connection.sendall(b"\x90\x03" + packet_id + b"\x01")

    connections = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=old_broker, daemon=True).start()
        assert connect(server.getsockname()[1]).health.state == "connected"
    for connection in connections:
        connection.close()


def test_a_flood_on_one_topic_crowds_out_only_its_own_older_messages():
    inbox = Inbox()
    inbox.put(Delivery("quiet", b""))
    for number in range(200):
        inbox.put(Delivery("loud", bytes([number])))
    inbox.put(Delivery("quiet", b""))
    taken = inbox.take()
    assert [each.topic for each in taken] == ["quiet", *["loud"] * MAX_UNREAD_A_TOPIC, "quiet"]
    assert taken[-2].payload == bytes([199])
