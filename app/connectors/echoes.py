"""FIND3's Android app reports failure unless a WebSocket tells it of each scan that it has posted."""

import threading
from collections import OrderedDict
from typing import NamedTuple, NoReturn
from wsgiref.types import WSGIEnvironment

import simple_websocket
from flask import Response
from werkzeug.exceptions import ServiceUnavailable

MAX_ECHO_SOCKETS = 20
"""Each holds one of the server's threads."""
MAX_REMEMBERED = 500
LOOK_S = 1.0
PING_S = 10


class Scanner(NamedTuple):
    token_name: str
    """A socket hears only what was posted with its own token."""
    family: str
    device: str


class UsedUp(Response):
    """Tells the server that the connection has been a WebSocket, and takes no reply."""

    def __call__(self, *_: object, **__: object) -> NoReturn:
        raise ConnectionError


class Echoes:
    def __init__(self) -> None:
        self._news = threading.Condition()
        self._last = OrderedDict[Scanner, str]()
        self._room = threading.BoundedSemaphore(MAX_ECHO_SOCKETS)

    def tell(self, scanner: Scanner, echo: str) -> None:
        with self._news:
            self._last[scanner] = echo
            self._last.move_to_end(scanner)
            if len(self._last) > MAX_REMEMBERED:
                self._last.popitem(last=False)
            self._news.notify_all()

    def serve(self, environ: WSGIEnvironment, scanner: Scanner) -> Response:
        """Until the socket closes. It begins with the last scan, which may have outrun the socket."""
        if not self._room.acquire(blocking=False):
            raise ServiceUnavailable(f"This twin echoes to {MAX_ECHO_SOCKETS} scanners at once at most.")
        try:
            socket = simple_websocket.Server(environ, ping_interval=PING_S, max_message_size=1024)
            sent = None
            while socket.connected:
                socket.input_buffer.clear()  # the app only says "Hello"
                if (echo := self._next(scanner, sent)) and echo is not sent:
                    socket.send(sent := echo)
        except (simple_websocket.ConnectionClosed, OSError):
            pass
        finally:
            self._room.release()
        return UsedUp()

    def _next(self, scanner: Scanner, sent: str | None) -> str | None:
        with self._news:
            self._news.wait_for(lambda: self._last.get(scanner, sent) is not sent, LOOK_S)
            return self._last.get(scanner, sent)
