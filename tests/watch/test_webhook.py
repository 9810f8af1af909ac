import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.running import wait_until
from tests.watch.control_room import INSIDE, OUTSIDE
from twin.access.acting import Actor, Role, acting
from twin.errors import Forbidden, InputError
from twin.watch import webhook as webhook_module


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.may_answer.wait()
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def listener(room, monkeypatch):
    monkeypatch.setattr(webhook_module, "WAITS_S", (0, 0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.statuses, server.may_answer = [], [], threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        room.alarms.webhook.set(f"http://127.0.0.1:{server.server_port}/hook?key=secret")
        yield server
        room.alarms.close()
        server.may_answer.set()
        server.shutdown()


def test_a_raise_and_a_clearing_arrive_in_order_after_retries(room, listener):
    listener.statuses = [503, 503]
    room.add_rule("forbidden", zone_id=room.add_zone())
    room.keep("Ann", INSIDE)
    room.alarms.acknowledge_all()
    room.keep("Ann", OUTSIDE, 12)
    last = wait_until(lambda: (last := room.alarms.webhook.last) and last.event == "cleared" and last)
    assert last.delivered and [each["event"] for each in listener.heard] == ["raised"] * 3 + ["cleared"]
    assert listener.heard[0]["text"] == "Alarm raised. Ann: Not allowed in Store"


def test_a_redirect_is_not_followed(room, listener):
    listener.statuses = [307]
    room.alarms.webhook.test()
    last = wait_until(lambda: room.alarms.webhook.last)
    assert not last.delivered and "not followed" in last.words and len(listener.heard) == 1


def test_a_listener_that_hangs_holds_nobody_up_and_the_queue_is_bounded(room, listener, monkeypatch):
    webhook = room.alarms.webhook
    listener.may_answer.clear()
    monkeypatch.setattr(webhook_module, "TIMEOUT_S", 0.2)
    webhook.test()
    assert "No answer" in wait_until(lambda: webhook.last).words
    monkeypatch.setattr(webhook_module, "TIMEOUT_S", 60)
    for _ in range(webhook_module.MOST_WAITING + 50):
        webhook.send("raised", None, "")
    assert webhook.dropped in (49, 50)


def test_the_address_is_checked_and_is_the_admins_alone(room):
    webhook = room.alarms.webhook
    for url in (
        "ftp://127.0.0.1/",
        "127.0.0.1",
        "http://",
        "http://127.0.0.1:x/",
        "http://127.0.0.1/a b",
        "http://me:secret@127.0.0.1/",
    ):
        with pytest.raises(InputError, match="webhook's address"):
            webhook.set(url)
    with acting(Actor("Shift", Role.OPERATOR)):
        for use in (lambda: webhook.set(""), webhook.test, lambda: webhook.host):
            with pytest.raises(Forbidden):
                use()
