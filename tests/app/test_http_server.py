import socket
import threading
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests
from werkzeug import Request, Response

from app.web import admission
from app.web.pulse_turns import Turns
from app.web.server import HttpServer
from benchmarks.running import wait_until
from twin.errors import Busy

ROOM = 4


class Served(ExitStack):
    """A server with room for a few requests. /wait is answered once `release` is set."""

    def __init__(self):
        super().__init__()
        self.release, self.http = threading.Event(), HttpServer("127.0.0.1", 0)
        self.http.serve(Request.application(self._answer))
        self.callback(self.http._server.stop)
        self.callback(self.release.set)

    def _answer(self, request):
        if request.path == "/wait":
            self.release.wait()
        if request.path == "/endless":
            return Response(iter(lambda: b"x" * 2**16, None))
        return Response(str(len(request.get_data())))

    def connect(self, sent):
        connection = self.enter_context(socket.create_connection(("127.0.0.1", urlsplit(self.http.url).port)))
        connection.sendall(sent)
        return connection

    def fill(self, sent):
        connections = [self.connect(sent) for _ in range(ROOM)]
        wait_until(lambda: len(self.http._server.answering) == ROOM)
        return connections

    def post(self, body=b"abc"):
        return requests.post(self.http.url, body, timeout=60)


@pytest.fixture
def served(monkeypatch):
    monkeypatch.setattr(admission, "MAX_REQUESTS", ROOM)
    with Served() as made:
        yield made


def test_past_the_limit_a_program_is_put_off_a_page_waits_and_the_urgent_go_first(served, monkeypatch):
    monkeypatch.setattr(admission, "MAX_IN_LINE", 60)
    waiting = served.fill(b"GET /wait HTTP/1.1\r\nHost: a\r\n\r\n")
    for body in (b"", b"x" * 2**22):
        refused = served.post(body)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert "Try again" in refused.json()["error"]
    waiting += [served.connect(b"GET /assets/feed.js HTTP/1.1\r\nHost: a\r\n\r\n") for _ in range(60)]
    wait_until(lambda: len(served.http._server._line) == 60)
    assert requests.get(served.http.url, timeout=60).status_code == 429
    assert requests.get(served.http.url + "healthz", timeout=60).ok
    assert requests.put(served.http.url + "api/v1/hold", timeout=60).ok
    served.release.set()
    assert all(each.recv(12) == b"HTTP/1.1 200" for each in waiting)
    wait_until(lambda: served.post().text == "3")


def test_idle_connections_hold_no_thread(served):
    idle = [served.connect(b"") for _ in range(5 * ROOM)]
    assert served.post().text == "3"
    idle[0].sendall(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
    assert idle[0].recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\nHo",
        b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nab",
        b"GET /endless HTTP/1.1\r\nHost: a\r\n\r\n",
    ],
    ids=["head", "body", "answer"],
)
def test_clients_that_stall_give_way_to_others(served, monkeypatch, sent):
    served.fill(sent)
    monkeypatch.setattr(admission, "SLOW_S", 0.05)
    wait_until(lambda: served.post().text == "3", 20)  # well before they would time out


def test_a_client_is_slow_only_by_the_time_that_it_is_waited_for(monkeypatch):
    def move(wait_s):
        now_s[0] += wait_s
        verdicts.append(client.slow)
        return 1

    now_s, verdicts = [0.0], []
    monkeypatch.setattr(admission, "time", SimpleNamespace(monotonic=lambda: now_s[0]))
    with admission.ClientSocket() as client:
        client.start_timing()
        now_s[0] += 60  # the server works
        for _ in range(3):
            client._timed(move, 0.4 * admission.SLOW_S)
    assert verdicts == [False, False, True]


def test_pulses_past_those_that_may_wait_are_refused_until_a_turn_ends():
    turns = Turns(at_once=1, waiting=0)
    for _ in range(2):
        with turns.taking(), pytest.raises(Busy), turns.taking():
            pass
