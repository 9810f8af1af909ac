"""What is asked of a server until it is killed. A load remembers what was acknowledged, and checks it."""

from collections.abc import Iterator
from typing import Any

import requests

from benchmarks.running import RunningTwin


class Refused(Exception):
    """For the time being, so nothing was acknowledged."""


class Failed(Exception):
    """A request that should have worked."""


class Client:
    """For one thread."""

    def __init__(self, twin: RunningTwin) -> None:
        self._url, self._session = twin.url, requests.Session()
        self._session.headers.update(twin.session.headers)

    def __call__(self, method: str, route: str, json: object = None, **more: Any) -> Any:
        reply = self._session.request(method, f"{self._url}/api/v1/{route}", json=json, timeout=60, **more)
        if reply.status_code == 429:
            raise Refused
        if not reply.ok:
            raise Failed(f"{method} {route}: {reply.status_code} {reply.text}")
        return reply.json()

    def listed(self, route: str, **query: object) -> list[Any]:
        return list(self("GET", route, params=query)[route.rpartition("/")[2]])


class Load:
    name: str
    pause_s = 0.1
    acknowledged = 0

    @property
    def is_under_way(self) -> bool:
        return self.acknowledged > 0

    def begin(self, call: Client) -> None:
        """At each start, after the checks."""

    def act(self, call: Client) -> None:
        raise NotImplementedError

    def faults(self, call: Client) -> Iterator[str]:
        """After a restart."""
        raise NotImplementedError

    def last_faults(self, call: Client) -> Iterator[str]:
        """Of the last server, which is left to finish its work."""
        yield from ()
