"""The loads that devices make."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.crowded_site import walking_scans
from benchmarks.kills.load import Client, Load, Refused

TAGS, BATCH, STRIDE_M = 1_000, 100, 0.25
ROBOT = {"id": "robot", "x": 30, "y": 3}


class Probe(Load):
    """A new asset each time, which takes one stride with each report, so that its x tells which is stored."""

    name, pause_s = "positions of the probe", 0.03

    def __init__(self) -> None:
        self.lost_s: list[float] = []
        self.behind_s: list[float] = []
        """Of its history, and of the position that it comes back at."""
        self.killed_s, self._numbers = 0.0, itertools.count()

    def begin(self, call: Client) -> None:
        self._id, self._answered_s = f"probe{next(self._numbers)}", list[float]()
        self.act(call)

    def act(self, call: Client) -> None:
        call(
            "POST", "positions", {"assets": [{"id": self._id, "x": STRIDE_M * len(self._answered_s), "y": 0}]}
        )
        self._answered_s.append(time.time())

    def faults(self, call: Client) -> Iterator[str]:
        stored_m = [
            row["x"] for row in call.listed("positions", tag=self._id, since=self._answered_s[0] - 60)
        ]
        self.lost_s.append(self._lost_s(max(stored_m, default=-STRIDE_M)))
        asset = next((each for each in call.listed("assets") if each["id"] == self._id), None)
        if asset is None:
            yield f"{self._id} is gone."
            return
        self.behind_s.append(self._lost_s(asset["x"]))
        if asset["x"] % STRIDE_M or asset["x"] > STRIDE_M * len(self._answered_s):
            yield f"{self._id} is back where it never was."
        if asset["heard"] > min([*self._answered_s[round(asset["x"] / STRIDE_M) :], self.killed_s]):
            yield f"{self._id} is not marked by its age."

    def _lost_s(self, x: float) -> float:
        """From the first acknowledged position beyond `x` to the kill."""
        return self.killed_s - min([*self._answered_s[round(x / STRIDE_M) + 1 :], self.killed_s])


class Scans(Load):
    name, pause_s = f"batches of {BATCH} scans", BATCH / TAGS

    def __init__(self, site: Path) -> None:
        self._scans, self._heard = walking_scans(site, TAGS), set[str]()

    def act(self, call: Client) -> None:
        scans = list(itertools.islice(self._scans, BATCH))
        call(
            "POST",
            "scans",
            data=b'{"scans":[%s]}' % b",".join(scans),
            headers={"Content-Type": "application/json"},
        )
        self._heard.update(scan.split(b'"')[3].decode() for scan in scans)

    def faults(self, call: Client) -> Iterator[str]:
        if gone := self._heard - {each["id"] for each in call.listed("assets")}:
            yield f"{len(gone)} tags are gone."


class Events(Load):
    name, pause_s = "machine events", 0.05

    def __init__(self) -> None:
        self._since_s = time.time() - 60

    def act(self, call: Client) -> None:
        """One that got no answer is sent again under its id, and must count once."""
        event = {"machine": "Press", "event_id": f"e{self.acknowledged}", "state": "running", "made": 1}
        call("POST", "machine-events", {"events": [event]})

    def faults(self, call: Client) -> Iterator[str]:
        period = {"since": self._since_s, "until": time.time()}
        made = call("GET", "kpis", params=period)["whole"]["overall"]["made"] or 0
        if made - self.acknowledged not in (0, 1):
            yield f"{made:g} parts are counted, and {self.acknowledged} were acknowledged."


class Robot(Load):
    name = "reports of a robot that was under orders"

    def begin(self, call: Client) -> None:
        self._order_id = None
        if not call.listed("stations"):  # where it would go by itself
            call("POST", "stations", {"name": "Parking", "kind": "parking", "position": [10, 3]})

    def act(self, call: Client) -> None:
        order = call("POST", "robots/report", ROBOT | {"order_id": self._order_id})["order"]
        self._order_id = order and order["id"]
        if not order:
            raise Refused

    def faults(self, call: Client) -> Iterator[str]:
        for _ in range(5):
            time.sleep(self.pause_s)
            if call("POST", "robots/report", ROBOT)["order"]:
                yield "The robot got an order that nobody gave."
        for mission in call.listed("missions"):
            if mission["state"] in ("queued", "driving"):
                yield f"Mission {mission['id']} goes on by itself."
