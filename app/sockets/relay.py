"""Frames on their way from a twin to its web nodes, through Socket.IO's Redis queue. They travel as JSON.

A part, such as the roster, is published only when it has changed. Each frame names the editions of its
parts, and a node that lacks one sets a key in Redis, upon which the twin publishes them all again.
"""

import itertools
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from socketio import RedisManager

from app.sockets.audience import Event, Frame
from app.sockets.transport import FastJson
from twin.errors import InputError
from twin.loop import Repeater

TIMEOUT_S = 1.0
RETRY_S = 0.5
SILENCE_S = 3.0
"""A twin publishes ten times a second, so after this long the connection is taken for dead."""
WISH_LASTS_S = 60
OPTIONS: dict[str, Any] = {
    "socket_timeout": TIMEOUT_S,
    "socket_connect_timeout": TIMEOUT_S,
    "retry": Retry(NoBackoff(), 0),  # the next frame is worth more than this one
}

log = logging.getLogger(__name__)


class Part(NamedTuple):
    edition: int
    content: object


class Outage:
    """Logs once when Redis fails, and once when it is back."""

    def __init__(self) -> None:
        self._lasts = False

    def begin(self, error: Exception) -> None:
        if not self._lasts:
            log.warning("Redis cannot be used, so web nodes get no frames: %s", error)
        self._lasts = True
        time.sleep(RETRY_S)

    def end(self) -> None:
        if self._lasts:
            log.warning("Redis works again.")
        self._lasts = False


class Queue(RedisManager):  # type: ignore[misc]
    def _get_redis_module(self) -> ModuleType:
        return redis  # a server loads Socket.IO without it


class Publisher:
    """The twin's end. It has its own thread and keeps only the newest frames, so Redis stalls nothing."""

    def __init__(self, url: str) -> None:
        # Redis shares channels among all its databases, and copies of a site share their tokens.
        self.channel = f"floortwin-{secrets.token_hex(12)}"
        self._redis = _client(url)
        quiet = logging.Logger("redis queue", logging.CRITICAL)  # it would tell of each lost frame
        self._queue = Queue(
            url, self.channel, write_only=True, logger=quiet, json=FastJson, redis_options=OPTIONS
        )
        self._waiting: dict[Event, Frame] = {}
        self._news = threading.Event()
        self._published: dict[str, Part] = {}
        self._editions = itertools.count()
        self._outage = Outage()
        self.thread = Repeater("publishing to Redis", self._round, period_s=0)

    def show(self, frame: Frame) -> None:
        if frame.on_the_beat or self._changed(frame):
            self._waiting[frame.event] = frame
            self._news.set()

    def _changed(self, frame: Frame) -> list[str]:
        published = {name: part.content for name, part in self._published.copy().items()}
        return [name for name, part in frame.parts.items() if published.get(name) is not part]

    def _round(self) -> None:
        if not self._news.wait(RETRY_S):
            return
        self._news.clear()
        try:
            all_wanted = self._redis.delete(_wish_key(self.channel))
        except redis.RedisError as error:
            self._outage.begin(error)
            return
        self._outage.end()
        for event in list(self._waiting):
            self._publish(self._waiting.pop(event), bool(all_wanted))

    def _publish(self, frame: Frame, whole: bool) -> None:
        changed = self._changed(frame)
        for name in changed:
            self._published[name] = Part(next(self._editions), frame.parts[name])
        message = {
            "content": frame.content,
            "editions": {name: self._published[name].edition for name in frame.parts},
            "parts": {name: part for name, part in frame.parts.items() if whole or name in changed},
            "on_the_beat": frame.on_the_beat,
        }
        self._queue.emit(frame.event, message)


class Subscriber(Queue):
    """A node's end. It hands each frame to `show`, where the plain queue would send it to every socket."""

    def __init__(self, url: str, show: Callable[[Frame], None]) -> None:
        super().__init__(url, channel="")
        self._redis, self._show = _client(url), show
        self._parts: dict[str, Part] = {}
        self._outage = Outage()

    def tune_to(self, channel: str) -> None:
        """A twin takes a new one at each start."""
        self.channel = channel

    def _listen(self) -> Iterator[dict[str, Any]]:
        """The queue's own cannot change its channel, and after a failure it waits for up to a minute."""
        while True:
            channel, self._parts = self.channel, {}
            try:
                with self._redis.pubsub() as subscription:
                    subscription.subscribe(channel)
                    while channel == self.channel and (heard := subscription.get_message(timeout=SILENCE_S)):
                        self._outage.end()
                        if heard["type"] == "message":
                            yield FastJson.loads(heard["data"])
            except redis.RedisError as error:
                self._outage.begin(error)

    def _handle_emit(self, message: dict[str, Any]) -> None:
        [sent] = message["data"]
        editions = sent["editions"]
        lacking = [
            name
            for name in editions
            if name not in self._parts or self._parts[name].edition != editions[name]
        ]
        if all(name in sent["parts"] for name in lacking):
            self._parts |= {name: Part(editions[name], sent["parts"][name]) for name in lacking}
            parts = {name: self._parts[name].content for name in editions}
            self._show(Frame(message["event"], sent["content"], parts, sent["on_the_beat"]))
            return
        try:
            self._redis.set(_wish_key(self.channel), 1, ex=WISH_LASTS_S)
        except redis.RedisError as error:
            self._outage.begin(error)


def _wish_key(channel: str) -> str:
    return f"{channel}:send-all-parts"


def _client(url: str) -> redis.Redis:
    """It connects when it is first used."""
    try:
        return redis.Redis.from_url(url, **OPTIONS)
    except ValueError:  # its words may hold the password
        raise InputError("Give Redis as redis://host:6379 or rediss://user:password@host:6379.") from None
