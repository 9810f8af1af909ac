"""Cheroot, a threaded production server that runs on every system, taught to hand over WebSockets."""

import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from wsgiref.types import WSGIApplication

from cheroot import wsgi

from app.connectors.echoes import MAX_ECHO_SOCKETS
from app.feed import MAX_SOCKETS, PING_S, PING_TIMEOUT_S
from twin.errors import InputError

THREADS = 2 * MAX_SOCKETS + MAX_ECHO_SOCKETS + 32  # a socket that is being upgraded from polling holds two
MAX_HEADER_BYTES = 64 * 2**10
FINISHING_S = 5.0
SOCKET_PATH = re.compile(r"(/t/[^/]*)?/+(socket\.io|ws$)")
"""Socket.IO's and FIND3's, perhaps after a token."""


class Requests:
    """The connections on which a request is under way, and whether each is a socket's."""

    def __init__(self) -> None:
        self._open: dict[socket.socket, bool] = {}
        self._changed = threading.Condition()

    @contextmanager
    def counting(self, connection: socket.socket, lasting: bool) -> Iterator[None]:
        with self._changed:
            self._open[connection] = lasting
        try:
            yield
        finally:
            with self._changed:
                del self._open[connection]
                self._changed.notify_all()

    def end(self) -> None:
        """Ordinary ones get a moment to finish. Then all are cut off, and get a moment to notice."""
        with self._changed:
            self._changed.wait_for(lambda: all(self._open.values()), FINISHING_S)
            for connection in self._open:
                with suppress(OSError):  # the other side was quicker
                    connection.shutdown(socket.SHUT_RDWR)
            self._changed.wait_for(lambda: not self._open, FINISHING_S)


class Gateway(wsgi.Gateway_10):
    def respond(self) -> None:
        is_socket = bool(SOCKET_PATH.match(self.env["PATH_INFO"]))
        with self.req.server.under_way.counting(self.req.conn.socket, is_socket):
            if is_socket and self.env.get("HTTP_UPGRADE", "").lower() == "websocket":
                self._hand_over()
            else:
                super().respond()

    def _hand_over(self) -> None:
        # simple-websocket closes what it is given, and Cheroot stops for good if its own is closed.
        connection = self.req.conn.socket.dup()
        connection.settimeout(PING_S + PING_TIMEOUT_S)  # frees the thread of a viewer that has stalled
        # Compressing each frame for each viewer would cost more than all the rest of the feed.
        self.env.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)
        # Under this name simple-websocket takes the connection, and raises ConnectionError when done.
        self.env["werkzeug.socket"] = connection
        self.req.close_connection = True
        try:
            response = self.req.server.wsgi_app(self.env, self.start_response)
        except ConnectionError:
            self.req.sent_headers = True
        else:
            connection.close()
            self.write(b"".join(response))

    def start_response(self, *arguments: Any) -> Any:
        # Cheroot would read the rest of a refused upload into memory in one piece.
        while getattr(self.req.rfile, "remaining", 0) and self.req.rfile.read(2**16):
            pass
        return super().start_response(*arguments)


class Server(wsgi.Server):
    under_way: Requests


class HttpServer:
    """Takes its port at once, so that a port in use is found before anything slow is done."""

    def __init__(self, host: str, port: int) -> None:
        self._server = Server((host, port), None, numthreads=0, request_queue_size=256, timeout=30)
        self._server.gateway, self._server.under_way = Gateway, Requests()
        self._thread = threading.Thread(target=self._server.serve, name="http", daemon=True)
        self._server.numthreads = THREADS
        self._server.max_request_header_size = MAX_HEADER_BYTES
        self._server.keep_alive_conn_limit = 500
        failures: list[OSError] = []

        def prepare() -> None:
            try:
                self._server.prepare()
            except OSError as error:
                failures.append(error)

        # Threads inherit being daemons, so open sockets never keep the process from ending.
        preparing = threading.Thread(target=prepare, daemon=True)
        preparing.start()
        preparing.join()
        if failures:
            raise InputError(f"Cannot listen on {host}:{port}; is it in use? Choose another with --port.")
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"http://{shown_host}:{self._server.bind_addr[1]}/"

    @property
    def serving(self) -> bool:
        return self._thread.is_alive()

    def serve(self, application: WSGIApplication) -> None:
        self._server.wsgi_app = application
        if not self.serving:
            self._thread.start()

    def pause(self, meanwhile: WSGIApplication) -> None:
        """Take the application out of service, with its requests and sockets. The port stays open."""
        self._server.wsgi_app = meanwhile
        self._server.under_way.end()
