"""The twin's sockets and its web nodes. The twin is served in this process, and the nodes are real ones."""

import json
import math
import signal
import socket
import sys
import threading
from contextlib import ExitStack

import pytest
import requests
import websocket

from app.server import web_application
from app.sockets import audience
from app.sockets.relay import Publisher
from app.web import pulse_turns
from app.web.server import HttpServer
from benchmarks.running import wait_until
from layouts.site import SiteInfo
from tests.app.sockets import Socket
from tests.bench import Bench, add_room
from tests.programs import free_port, running
from twin.access.acting import Role
from twin.errors import Busy
from twin.messages import PositionMessage
from twin.store.database import Database

TOKEN = "the-start-token"


class Served(ExitStack):
    def __init__(self, site, publisher=None):
        super().__init__()
        add_room(database := self.enter_context(Database(site)))
        self.twin, self.http = Bench(database, robots=()).twin, HttpServer("127.0.0.1", 0)
        application, self.feed = web_application(self.twin, SiteInfo("plant", False), TOKEN, publisher)
        self.http.serve(application)
        self.callback(self.http._server.stop)
        for thread in [self.feed.thread] + ([publisher.thread] if publisher else []):
            thread.start()
            self.callback(thread.stop)

    def socket(self, token=TOKEN, url=None, **options):
        made = Socket(url or self.http.url, token, **options)
        self.callback(made.connection.shutdown)
        return made

    def place(self, *ids):
        self.twin.receive_positions([PositionMessage(id=each, x=1, y=2) for each in ids])


@pytest.fixture
def served(tmp_path):
    with Served(tmp_path / "site") as made:
        yield made


def has_roster_with(asset_id):
    return lambda frame: asset_id in frame.get("roster", {"ids": []})["ids"]


def test_viewers_past_the_limit_hear_why_and_leave_room_for_devices(served, monkeypatch):
    monkeypatch.setattr(audience, "MAX_VIEWERS", 2)
    monkeypatch.setattr(audience, "MAX_DEVICES", 1)
    viewers, late = [served.socket(), served.socket()], served.socket()
    assert json.loads(late.greeting[2:]) == {"message": audience.VIEWERS_FULL, "data": {"retry_s": 5}}
    _, secret = served.twin.tokens.make("Gate", Role.DEVICE)
    device = served.socket(secret)
    assert device.call("positions", {"assets": [{"id": "cart", "x": 1, "y": 2}]}) == {"accepted": 1}
    assert "devices' sockets" in served.socket(secret).greeting
    assert (served.feed.audience.viewers, served.feed.audience.devices) == (2, 1)
    assert late.next_packet("1") == "1"  # it does not keep its connection
    viewers[0].connection.shutdown()
    wait_until(lambda: served.feed.audience.viewers == 1)
    assert served.socket().greeting.startswith("40")


def test_a_stalled_viewer_misses_frames_but_not_the_roster_and_holds_nobody_up(served):
    served.place(*(f"tag{number}" for number in range(4000)))
    stalled = served.socket(sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)])
    wait_until(lambda: served.feed.audience.dropped)
    reading = served.socket()
    served.place("late")
    reading.next_event("frame", has_roster_with("late"))
    stalled.next_event("frame", has_roster_with("late"))


def test_a_sender_hears_what_is_wrong_and_when_to_try_again(served, monkeypatch, caplog):
    def overloaded(_):
        raise Busy("Too many scans.")

    monkeypatch.setattr(served.twin, "receive_scans", overloaded)
    device = served.socket()
    assert device.call("scans", {"scans": []}) == {"error": "Too many scans.", "retry_s": 1}
    assert "assets.0.x" in device.call("positions", {"assets": [{"id": "a", "x": math.nan, "y": 2}]})["error"]
    for packet in ('42["scans",', "42" + "[" * 5000 + "]" * 5000, '42["scans","\\ud800"]', "42[[]]", "49"):
        device = served.socket()
        device.connection.send(packet)
        assert "valid JSON" in device.next_event("refused")["error"]
    assert not [each for each in caplog.records if each.exc_info]


def test_a_sender_that_outruns_the_twin_is_held_back_and_not_queued(served, monkeypatch):
    released = threading.Event()
    served.callback(released.set)
    monkeypatch.setattr(served.twin, "receive_scans", lambda _: released.wait())
    connection = served.socket().connection
    connection.settimeout(0.3)
    with pytest.raises(websocket.WebSocketTimeoutException):
        for _ in range(100):
            connection.send('42["scans",{"scans":[]}]' + " " * 2**20)


def test_a_pulse_that_finds_no_turn_is_put_off_and_a_giant_call_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(pulse_turns, "AT_ONCE", 0)
    monkeypatch.setattr(pulse_turns, "WAITING", 0)
    with Served(tmp_path / "site") as served:
        url = f"{served.http.url}_dash-update-component?token={TOKEN}"
        answer = requests.post(url, json={"calls": []}, timeout=60)
        assert requests.post(url, json=" " * 2**24, timeout=60).status_code == 413
    assert (answer.status_code, answer.headers["Retry-After"]) == (429, "1")


def test_web_nodes_serve_their_own_twins_viewers_through_the_loss_of_a_node_and_of_redis(program, tmp_path):
    redis_port = free_port()
    redis_url = f"redis://127.0.0.1:{redis_port}"

    def redis():
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", redis_port, "--save", ""]
        return running(command, tmp_path, redis_port)

    def node(stack):
        port = free_port()
        options = "--twin", ours.http.url, "--redis", redis_url, "--port", port
        process = stack.enter_context(
            running([sys.executable, "-m", "app", "web-node", *options], tmp_path, port)
        )
        return process, f"http://127.0.0.1:{port}"

    with ExitStack() as stack:
        first_redis = stack.enter_context(redis())
        ours, other = (stack.enter_context(Served(tmp_path / name, Publisher(redis_url))) for name in "ab")
        ours.place("cart")
        other.place("stranger")
        (doomed, doomed_url), (_, url) = node(stack), node(stack)

        token, secret = ours.twin.tokens.make("Wall", Role.VIEWER)
        viewers = [ours.socket(url=doomed_url), ours.socket(url=url), ours.socket(secret, url)]
        for viewer in viewers:
            assert viewer.next_event("frame")["roster"]["ids"] == ["cart"]
            assert "roster" not in viewer.next_event("frame")
        _, staying, revoked = viewers
        assert "twin itself" in staying.call("scans", {"scans": []})["error"]
        assert ours.feed.audience.viewers == 0

        device_secret = ours.twin.tokens.make("Gate", Role.DEVICE)[1]
        for wrong, origin, status in (
            ("x", url, 401),
            (device_secret, url, 403),
            (TOKEN, "http://a.test", 403),
        ):
            with pytest.raises(websocket.WebSocketBadStatusException) as refusal:
                ours.socket(wrong, url, origin=origin)
            assert refusal.value.status_code == status

        doomed.kill()
        moved = ours.socket(url=url)
        moved.call("subscribe", ["road-frame"])
        assert moved.next_event("road-frame").keys() >= {"layout", "state"}

        direct = ours.socket()
        first_redis.send_signal(signal.SIGSTOP)  # worse than dead: it takes connections, and answers nothing
        stack.callback(first_redis.kill)
        ours.place("meanwhile")
        direct.next_event("frame", has_roster_with("meanwhile"))
        ours.twin.tokens.revoke(token.id)
        first_redis.kill()
        first_redis.wait()
        stack.enter_context(redis())
        assert staying.next_event("frame", has_roster_with("meanwhile"))["roster"]["ids"] == [
            "cart",
            "meanwhile",
        ]
        revoked.next_packet("41")
        assert requests.get(f"{url}/healthz", timeout=60).json()["viewers"] == 2
