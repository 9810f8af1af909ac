"""Tells another program of alarms, on a thread of its own, so that a slow one delays nothing."""

import http.client
import threading
from collections import deque
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlsplit

import orjson

from twin.access.acting import Role, did, require
from twin.errors import InputError
from twin.loop import Clock
from twin.store.credentials import WEBHOOK
from twin.store.database import Database

LONGEST_URL = 2_000
MOST_WAITING = 200
TIMEOUT_S = 5.0
WAITS_S = (0.0, 2.0, 10.0)
"""Before each try."""
WORTH_RETRYING = {408, 429, *range(500, 600)}


class Delivery(NamedTuple):
    time_s: float
    event: str
    delivered: bool
    words: str
    """They never quote the address, which often holds a secret."""


class Webhook:
    """Every method may be called from any thread."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock = database, clock
        self._url: str = database.setting(WEBHOOK) or ""
        self._waiting = deque[tuple[str, str, bytes]](maxlen=MOST_WAITING)
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._sending = False
        self.last: Delivery | None = None
        self.dropped = 0
        """Since the twin started. A full queue drops its oldest."""
        self.revision = 0

    @property
    def is_set(self) -> bool:
        return bool(self._url)

    @property
    def host(self) -> str:
        """All of the address that is ever shown again."""
        require(Role.ADMIN)
        return urlsplit(self._url).netloc

    def set(self, url: str) -> None:
        """An empty address switches it off."""
        require(Role.ADMIN)
        if url := url.strip():
            _check(url)
        with self._lock:
            self._database.set_setting(WEBHOOK, url)
            self._url, self.last = url, None
            self.revision += 1
        did("set the alarms' webhook" if url else "removed the alarms' webhook")

    def test(self) -> None:
        require(Role.ADMIN)
        if not self._url:
            raise InputError("There is no webhook to test. Save its address first.")
        self.send("test", None, "Floortwin: this is a test of the alarms' webhook.")
        did("tested the alarms' webhook")

    def send(self, event: str, alarm: object, text: str) -> None:
        with self._lock:
            if not self._url:
                return
            content = orjson.dumps({"event": event, "time": self._clock(), "text": text, "alarm": alarm})
            self.dropped += len(self._waiting) == MOST_WAITING
            self._waiting.append((self._url, event, content))
            if not self._sending:
                self._sending = True
                threading.Thread(target=self._send_all, name="webhook", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _send_all(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._sending = False
                    return
                message = self._waiting.popleft()
            self._deliver(*message)

    def _deliver(self, url: str, event: str, content: bytes) -> None:
        for wait_s in WAITS_S[:1] if event == "test" else WAITS_S:
            if self._closing.wait(wait_s) or url != self._url:
                return
            status, words = _post(url, content)
            if url == self._url:
                self.last = Delivery(self._clock(), event, status in range(200, 300), words)
                self.revision += 1
            if status is not None and status not in WORTH_RETRYING:
                return


def _post(url: str, content: bytes) -> tuple[int | None, str]:
    """`http.client` follows no redirect, and the answer's body is never read."""
    parts = urlsplit(url)
    connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    try:
        with closing(connect(parts.netloc, timeout=TIMEOUT_S)) as connection:
            connection.request("POST", target, content, {"Content-Type": "application/json"})
            status = connection.getresponse().status
    except TimeoutError:
        return None, f"No answer within {TIMEOUT_S:g} s."
    except ConnectionRefusedError:
        return None, "The connection was refused."
    except (OSError, http.client.HTTPException) as error:
        return None, f"It could not be reached ({type(error).__name__})."
    redirect = " Redirects are not followed: give the final address." if status in range(300, 400) else ""
    return status, f"It answered {status}.{redirect}"


def _check(url: str) -> None:
    unreadable = InputError("The webhook's address must look like https://host/path, with no spaces.")
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise unreadable
    except ValueError:
        raise unreadable from None
    if len(url) > LONGEST_URL or not all("!" <= letter <= "~" for letter in url):
        raise unreadable
    if "@" in parts.netloc:
        raise InputError("The webhook's address cannot hold a user name. Put a secret in its path or query.")
