"""FIND3's scanners: the Android app, the command-line scanner and ESP boards."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from twin.messages import MAX_READINGS, Message, ScanMessage, Time, parse
from twin.tracking.overheard import tag_key

RADIOS = ("wifi", "bluetooth")
"""A scanner may add other sensors, whose numbers are no signal strengths."""
LONGEST_NAME = 128

Lowered = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=LONGEST_NAME)]


class Post(Message):
    f: Lowered = Field(default="", description="The site. Any is taken.")
    d: Lowered = Field(min_length=1, description="The device.")
    t: Time | None = Field(default=None, description="Epoch seconds or milliseconds. 0 means now.")
    label: Lowered | None = Field(default="", alias="l", description="The place, in a survey.")
    s: dict[str, Annotated[dict[str, Any], Field(max_length=MAX_READINGS)] | None] = Field(max_length=50)

    def readings(self, radio: str) -> dict[str, float]:
        return {
            name: dbm
            for name, dbm in (self.s.get(radio) or {}).items()
            if type(dbm) in (int, float) and abs(dbm) < 1000 and 0 < len(name.strip()) <= LONGEST_NAME
        }

    def all_readings(self) -> dict[str, float]:
        return {name: dbm for radio in RADIOS for name, dbm in self.readings(radio).items()}


def active_scan(post: Post) -> ScanMessage:
    return parse(ScanMessage, {"tag": post.d, "time": post.t or None, "rssi": post.all_readings()})


def passive_scans(post: Post) -> list[ScanMessage]:
    """The roles are swapped: the device is a fixed receiver, and each name is a tag that it heard."""
    heard = post.all_readings().items()
    return [parse(ScanMessage, {"tag": tag_key(name), "rssi": {post.d: dbm}}) for name, dbm in heard]


def echo(post: Post, now_s: float) -> dict[str, Any]:
    """Android needs both radios in it, and compares `t` with its own clock."""
    sensors = {"f": post.f, "d": post.d, "l": post.label or "", "t": round((post.t or now_s) * 1000)}
    return {"sensors": sensors | {"s": {radio: post.readings(radio) for radio in RADIOS}}, "guesses": []}
