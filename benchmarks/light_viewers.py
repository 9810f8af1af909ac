"""Viewers that cost the server what real pages do, and the machine little. All live in one process.

Each has its own token and WebSocket, and reads every frame without decoding it. Over a connection of its
own it repeats each Dash callback that one real page sends, at a moment of its own within a second.
"""

import http.client
import multiprocessing
import queue
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple, Self
from urllib.parse import urlsplit

import websocket

SPREAD_S = 1.0


class Tally(NamedTuple):
    """Since the start, for each viewer that reads."""

    frames: list[int]
    answered: list[int]
    failed: list[int]
    """Both in callbacks."""


class LightViewers:
    """The last `stalled` of them connect, and then never read."""

    def __init__(self, url: str, tokens: Sequence[str], stalled: int = 0) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_view, args=(far_end, url, tokens, stalled), daemon=True)
        self._process.start()
        far_end.close()
        self.tally()  # answered once all are connected

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()

    def repeat(self, path: str, body: bytes) -> None:
        self._pipe.send((path, body))

    def tally(self) -> Tally:
        self._pipe.send(None)
        tally: Tally = self._pipe.recv()
        return tally


def open_socket(url: str, token: str) -> tuple[websocket.WebSocket, str]:
    """With the server's answer, which starts with 40, or with 44 for a refusal."""
    address = f"ws://{urlsplit(url).netloc}/socket.io/?EIO=4&transport=websocket&token={token}"
    socket = websocket.create_connection(address, timeout=60, skip_utf8_validation=True)
    socket.recv()
    socket.send("40")
    return socket, str(socket.recv())


class Viewer:
    def __init__(self, url: str, token: str, delay_s: float) -> None:
        self._http = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._delay_s = delay_s
        self.frames = self.answered = self.failed = 0
        self.callbacks: queue.SimpleQueue[tuple[float, str, bytes]] = queue.SimpleQueue()
        self._socket, answer = open_socket(url, token)
        if not answer.startswith("40"):
            raise RuntimeError(answer)
        self._socket.send('42["subscribe",["frame"]]')

    def read(self) -> None:
        with suppress(OSError, websocket.WebSocketException):  # the twin has stopped
            while packet := self._socket.recv_data()[1]:
                if packet == b"2":  # a ping
                    self._socket.send("3")
                self.frames += packet.startswith(b'42["frame"')

    def call_back(self) -> None:
        """Like a page, it skips the pulses that it has missed, and what would follow one that was refused."""
        good = True
        while True:
            sent_s, path, body = self.callbacks.get()
            early_s = sent_s + self._delay_s - time.monotonic()
            if early_s < -SPREAD_S or not (good or b'"calls":' in body):
                continue
            time.sleep(max(0, early_s))
            try:
                self._http.request("POST", path, body, self._headers)
                (response := self._http.getresponse()).read()
                good = response.status < 300
            except (OSError, http.client.HTTPException):
                self._http.close()
                good = False
            self.answered, self.failed = self.answered + good, self.failed + (not good)


def _view(parent: Connection, url: str, tokens: Sequence[str], stalled: int) -> None:
    viewers = [Viewer(url, token, SPREAD_S * number / len(tokens)) for number, token in enumerate(tokens)]
    reading = viewers[: len(viewers) - stalled]
    for viewer in reading:
        for work in (viewer.read, viewer.call_back):
            threading.Thread(target=work, daemon=True).start()
    while True:
        if callback := parent.recv():
            path, body = callback
            for viewer in reading:
                viewer.callbacks.put((time.monotonic(), path, body))
        else:
            parent.send(Tally(*([getattr(each, count) for each in reading] for count in Tally._fields)))
