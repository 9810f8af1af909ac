"""Cheroot, a threaded production server that runs on every system, taught to hand over WebSockets."""

import logging
import re
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from cheroot import wsgi

from app.connectors.echoes import MAX_ECHO_SOCKETS
from app.sockets.audience import MAX_DEVICES, MAX_VIEWERS
from app.sockets.transport import PING_S, PING_TIMEOUT_S
from app.web.admission import BUSY, AdmittingServer, ClientSocket
from twin.errors import InputError

MAX_LASTING = 2 * (MAX_VIEWERS + MAX_DEVICES) + MAX_ECHO_SOCKETS
"""Requests that are a socket's. One that is being upgraded from polling has two."""
OPEN_FILES = 4096
MAX_HEADER_BYTES = 64 * 2**10
SEND_BUFFER_BYTES = 256 * 2**10
"""For a WebSocket. By itself the system would hold megabytes of old frames for a slow viewer."""
SOCKET_PATH = re.compile(r"(/t/[^/]*)?/+(socket\.io|ws$)")
"""Socket.IO's and FIND3's, perhaps after a token."""

log = logging.getLogger(__name__)


class Requests:
    """The connections on which a request is under way, and whether each is a socket's."""

    def __init__(self) -> None:
        self._open: dict[ClientSocket, bool] = {}
        self._changed = threading.Condition()

    @property
    def lasting(self) -> int:
        return sum(self._open.copy().values())

    @contextmanager
    def counting(self, connection: ClientSocket, lasting: bool) -> Iterator[None]:
        with self._changed:
            self._open[connection] = lasting
        try:
            yield
        finally:
            with self._changed:
                del self._open[connection]
                self._changed.notify_all()

    def end(self, finishing_s: float) -> None:
        """Ordinary ones get a moment to finish. Then all are cut off, and get a moment to notice."""
        with self._changed:
            self._changed.wait_for(lambda: all(self._open.values()), finishing_s)
            for connection in self._open:
                connection.cut_off()
            self._changed.wait_for(lambda: not self._open, finishing_s)


class Gateway(wsgi.Gateway_10):
    def respond(self) -> None:
        server, connection = self.req.server, self.req.conn
        lasting = self.env["REQUEST_METHOD"] == "GET" and bool(SOCKET_PATH.match(self.env["PATH_INFO"]))
        if lasting and server.under_way.lasting >= MAX_LASTING:
            self.req.sent_headers = self.req.close_connection = True
            connection.wfile.write(BUSY)
            return
        if lasting:
            server.make_room(connection)
        with server.under_way.counting(connection.socket, lasting):
            if lasting and self.env.get("HTTP_UPGRADE", "").lower() == "websocket":
                self._hand_over()
            else:
                super().respond()

    def _hand_over(self) -> None:
        # simple-websocket closes what it is given, and Cheroot stops for good if its own is closed.
        connection = self.req.conn.socket.dup()
        connection.settimeout(PING_S + PING_TIMEOUT_S)  # frees the thread of a viewer that has stalled
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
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


class Server(AdmittingServer):
    max_request_header_size = MAX_HEADER_BYTES

    def __init__(self, host: str, port: int) -> None:
        super().__init__(host, port)
        self.gateway, self.under_way = Gateway, Requests()

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        log.log(level, "%s", msg, exc_info=traceback)


class HttpServer:
    """Takes its port at once, so that a port in use is found before anything slow is done."""

    def __init__(self, host: str, port: int) -> None:
        _allow_open_files()
        self._server = Server(host, port)
        # Threads inherit being daemons, so open sockets never keep the process from ending.
        self._thread = threading.Thread(target=self._server.serve, name="http", daemon=True)
        try:
            self._server.prepare()
        except OSError:
            words = f"Cannot listen on {host}:{port}; is it in use? Choose another with --port."
            raise InputError(words) from None
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"http://{shown_host}:{self._server.bind_addr[1]}/"

    @property
    def serving(self) -> bool:
        return self._thread.is_alive()

    def serve(self, application: WSGIApplication) -> None:
        self._server.wsgi_app = application
        if not self.serving:
            self._thread.start()

    def pause(self, meanwhile: WSGIApplication, finishing_s: float) -> None:
        """Take the application out of service, with its requests and sockets. The port stays open."""
        self._server.wsgi_app = meanwhile
        self._server.under_way.end(finishing_s)


def _allow_open_files() -> None:
    """The usual limit of 256 or 1,024 is less than the connections that are let in."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < allowed < OPEN_FILES:  # "no limit" may be negative
            resource.setrlimit(resource.RLIMIT_NOFILE, (most if 0 < most < OPEN_FILES else OPEN_FILES, most))
