"""Which connections get a thread. Neither idle nor slow ones can take them all."""

import queue
import re
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

import orjson
from cheroot import wsgi
from cheroot.server import HTTPConnection
from cheroot.workers.threadpool import WorkerThread

from twin.errors import Busy

MAX_REQUESTS = 128
"""Under way at once, not counting sockets."""
URGENT, FOR_URGENT = (b"GET /healthz ", b"PUT /api/v1/hold"), 16
"""These get some more: a twin that is only busy must not be taken for dead, nor fail to hold its robots."""
OF_A_PAGE, MAX_IN_LINE = re.compile(rb"GET /(?!api/|metrics|t/)|POST /_dash-"), 1_000
"""These wait for room, as a browser never asks again, and many screens may load their pages at once."""
PEEK_BYTES = 16
MAX_IDLE = 500
"""Windows can watch no more."""
SLOW_BYTES, SLOW_S = 16 * 2**10, 2.0
"""A client that moves less than this in this time gives way to a newcomer, if there is no other room."""

BUSY_BODY = orjson.dumps({"error": "The server is answering all the requests that it can. Try again."})
BUSY = (
    b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: %d\r\nConnection: close\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
) % (Busy.retry_s, len(BUSY_BODY), BUSY_BODY)


class ClientSocket(socket.socket):
    """Knows how long a thread has waited for its client. The server's own work is not held against that."""

    _waiting_since_s: float | None = None
    _waited_s, _moved_bytes = 0.0, 0

    def start_timing(self) -> None:
        self._waited_s, self._moved_bytes = 0.0, 0

    @property
    def slow(self) -> bool:
        since_s = self._waiting_since_s
        return since_s is not None and self._waited_s + time.monotonic() - since_s > SLOW_S

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        return self._timed(super().recv_into, *arguments, **options)

    def send(self, *arguments: Any) -> int:
        return self._timed(super().send, *arguments)

    def cut_off(self) -> None:
        with suppress(OSError):  # the other side was quicker
            self.shutdown(socket.SHUT_RDWR)

    def _timed(self, move: Any, *arguments: Any, **options: Any) -> int:
        self._waiting_since_s = began_s = time.monotonic()
        try:
            count: int = move(*arguments, **options)
        finally:
            self._waiting_since_s = None
        self._waited_s += time.monotonic() - began_s
        self._moved_bytes += count
        if self._moved_bytes >= SLOW_BYTES:
            self.start_timing()
        return count


class Connection(HTTPConnection):
    refused = False

    def __init__(self, server: "AdmittingServer", accepted: socket.socket, makefile: Any) -> None:
        client = ClientSocket(accepted.family, accepted.type, accepted.proto, accepted.detach())
        client.settimeout(server.timeout)
        super().__init__(server, client, makefile)

    def communicate(self) -> bool:
        try:
            return bool(super().communicate())  # type: ignore[no-untyped-call]
        finally:
            self.server.make_room(self)


class Workers:
    """Stands in for Cheroot's pool, which starts every thread beforehand and queues without limit."""

    def __init__(self, server: wsgi.Server) -> None:
        self._server = server
        self._handed: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._worker = threading.local()

    def start(self) -> None:
        """Threads start when they are first needed."""

    def stop(self, timeout_s: float) -> None:
        """They are daemons, and end with the process."""

    def put(self, connection: Connection) -> None:
        if not self._idle.acquire(blocking=False):
            worker = WorkerThread(self._server)  # type: ignore[no-untyped-call]
            worker.daemon = True
            worker.start()
        self._handed.put(connection)

    def get(self) -> Connection:
        if hasattr(self._worker, "has_worked"):  # a new one is spoken for
            self._idle.release()
        self._worker.has_worked = True
        return self._handed.get()


class AdmittingServer(wsgi.Server):
    ConnectionClass = Connection
    keep_alive_conn_limit = MAX_IDLE

    def __init__(self, host: str, port: int) -> None:
        super().__init__((host, port), None, request_queue_size=512, timeout=30)
        self.requests = Workers(self)
        self.answering: set[Connection] = set()
        """Those that count against `MAX_REQUESTS`."""
        self._line, self._admitting = deque[Connection](), threading.Lock()

    def process_conn(self, conn: Connection) -> None:
        """Cheroot calls this with each new connection, and with an idle one that has sent something."""
        if conn.last_used is None and self.can_add_keepalive_connection:
            self.put_conn(conn)  # until it sends something, it needs no thread
        elif conn.refused or not self._admit(conn):
            self._refuse(conn)

    def make_room(self, conn: Connection) -> None:
        """Its request has ended, or has become a socket's."""
        with self._admitting:
            self.answering.discard(conn)
            if self._line and len(self.answering) < MAX_REQUESTS:
                self._answer(self._line.popleft())

    def _admit(self, conn: Connection) -> bool:
        with self._admitting:
            if len(self.answering) < MAX_REQUESTS or self._cut_off_a_slow_one():
                self._answer(conn)
            elif (start := self._peek(conn)).startswith(URGENT):
                if len(self.answering) >= MAX_REQUESTS + FOR_URGENT:
                    return False
                self._answer(conn)
            elif OF_A_PAGE.match(start) and len(self._line) < MAX_IN_LINE:
                self._line.append(conn)
            else:
                return False
        return True

    def _answer(self, conn: Connection) -> None:
        conn.socket.start_timing()
        self.answering.add(conn)
        self.requests.put(conn)

    def _cut_off_a_slow_one(self) -> bool:
        if slow := next((each for each in self.answering if each.socket.slow), None):
            self.answering.discard(slow)
            slow.socket.cut_off()
        return slow is not None

    def _peek(self, conn: Connection) -> bytes:
        conn.socket.setblocking(False)
        try:
            return bytes(conn.socket.recv(PEEK_BYTES, socket.MSG_PEEK))
        except OSError:
            return b""
        finally:
            conn.socket.settimeout(self.timeout)

    def _refuse(self, conn: Connection) -> None:
        """What it still sends is thrown away: closing on unread bytes could make it miss the answer."""
        conn.socket.setblocking(False)
        with suppress(OSError):
            if not conn.refused:
                conn.refused = True
                conn.socket.send(BUSY)
                conn.socket.shutdown(socket.SHUT_WR)
            if conn.socket.recv(2**16) and self.can_add_keepalive_connection and not conn.rfile.has_data():
                self.put_conn(conn)
                return
        with suppress(OSError):
            conn.close()
