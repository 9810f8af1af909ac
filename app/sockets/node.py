"""A web node: it passes a twin's frames on to viewers, and asks the twin who may have them."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
import requests
from flask import Flask
from werkzeug import Request, Response

from app.clients.remote import api_address, new_session
from app.sockets.audience import Audience, Subscription
from app.sockets.relay import Subscriber
from app.sockets.transport import socket_server
from twin.errors import InputError, Unavailable
from twin.loop import Repeater
from twin.messages import parse

CHECK_EVERY_S = 2.0
TIMEOUT_S = 5.0
PROOF_KEY = "floortwin.proof"
PROVING_HEADERS = ("Authorization", "Cookie", "Host", "Origin", "Sec-Fetch-Site")
"""With these the twin judges a viewer as if it had come directly."""
ONLY_FRAMES = "A web node only sends frame and road-frame. For all else, connect to the twin itself."


class Proof(NamedTuple):
    headers: tuple[tuple[str, str], ...]
    token: str | None


class Node:
    """A WSGI application. Only WebSockets are served, so that a proxy may send a viewer to any node."""

    def __init__(self, twin_url: str, redis_url: str) -> None:
        self._check_url = f"{api_address(twin_url)}/feed"
        self._application = Flask(__name__, static_folder=None)
        self._queue = Subscriber(redis_url, lambda frame: self._audience.show(frame))
        server = socket_server(self._application, client_manager=self._queue, transports=["websocket"])
        self._audience: Audience[Proof] = Audience(server)
        server.on("connect", self._connect)
        server.on("subscribe", self._subscribe)
        server.on("*", lambda event, sid, *_: self._audience.refuse(sid, event, InputError(ONLY_FRAMES)))
        self.thread = Repeater("checking of viewers", self._check_again, CHECK_EVERY_S)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ, populate_request=False, shallow=True)
        if request.path == "/healthz":
            answer = _reply(200, running=True, viewers=self._audience.viewers, dropped=self._audience.dropped)
        elif not request.path.startswith("/socket.io") or "werkzeug.socket" not in environ:
            answer = _reply(404, error="A web node serves only WebSockets, at /socket.io.")
        else:
            headers = tuple(
                (name, request.headers[name]) for name in PROVING_HEADERS if name in request.headers
            )
            proof = environ[PROOF_KEY] = Proof(headers, request.args.get("token"))
            return (self._refusal_of(proof) or self._application)(environ, start_response)
        return answer(environ, start_response)

    def _connect(self, sid: str, environ: WSGIEnvironment, _: object = None) -> None:
        self._audience.admit(sid, environ[PROOF_KEY], may_view=True)

    def _subscribe(self, sid: str, content: object = None, *_: object) -> dict[str, Any]:
        try:
            subscription = parse(Subscription, content)
            if not set(subscription.root) <= {"frame", "road-frame"}:
                raise InputError(ONLY_FRAMES)
        except InputError as error:
            return self._audience.refuse(sid, "subscribe", error)
        return self._audience.subscribe(sid, subscription)

    def _check_again(self) -> None:
        """Whomever the twin no longer vouches for is dropped. A twin that is only busy is asked next time."""
        for proof in {each.proof for each in self._audience.listeners.values()}:
            if (refusal := self._refusal_of(proof)) and refusal.status_code != 429:
                self._audience.hang_up(proof.__eq__)

    def _refusal_of(self, proof: Proof) -> Response | None:
        try:
            with new_session() as session:
                session.trust_env = False  # no proxy is to see the token, and no .netrc to replace it
                answer = session.get(
                    self._check_url,
                    params={"token": proof.token},
                    headers=dict(proof.headers),
                    timeout=TIMEOUT_S,
                    allow_redirects=False,
                )
            told = answer.json()
        except requests.RequestException:
            return _reply(503, error="The web node cannot reach its twin.")
        if answer.status_code != 200:
            return _reply(answer.status_code, **told)
        if not told["channel"]:
            return _reply(503, error="The twin of this web node was started without --redis.")
        self._queue.tune_to(told["channel"])
        return None


def _reply(status: int, **content: object) -> Response:
    headers = {"Retry-After": str(Unavailable.retry_s)} if status in (429, 503) else {}
    return Response(orjson.dumps(content), status, headers, mimetype="application/json")
