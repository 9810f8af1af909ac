"""The loads that people make."""

import itertools
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from benchmarks.kills.devices import ROBOT
from benchmarks.kills.load import Client, Load, Refused
from benchmarks.running import wait_until
from twin.demo.site import LAB

KEPT = 4
"""Of what a load adds. It removes the oldest."""
JOB_AWAITED_EVERY, JOB_ENDS_S = 10, 120.0


class Adding(Load):
    """Adds things and removes them again. Of one whose request got no answer, nothing is expected."""

    def __init__(self) -> None:
        self._there: dict[object, Any] = {}
        self._gone, self._numbers = set[object](), itertools.count(1)

    def act(self, call: Client) -> None:
        if len(self._there) > KEPT:
            self.remove(call, self._there.pop(oldest := next(iter(self._there))))
            self._gone.add(oldest)
        else:
            key, thing = self.add(call, next(self._numbers))
            self._there[key] = thing

    def faults(self, call: Client) -> Iterator[str]:
        found = self.find(call)
        yield from (f"Of the {self.name}, {key} is lost." for key in self._there if key not in found)
        yield from (f"Of the {self.name}, {key} is back." for key in self._gone if key in found)

    def add(self, call: Client, number: int) -> tuple[object, Any]:
        """What `find` knows it by, and what `remove` needs."""
        raise NotImplementedError

    def remove(self, call: Client, thing: Any) -> None:
        raise NotImplementedError

    def find(self, call: Client) -> Collection[object]:
        raise NotImplementedError


class Missions(Adding):
    """The robot never gets anywhere, so they stay unfinished until they are cancelled."""

    name = "missions and their cancelling"

    def begin(self, call: Client) -> None:
        call("POST", "robots/report", ROBOT)
        call("POST", "missions/resume")

    def add(self, call: Client, number: int) -> tuple[object, Any]:
        mission_id = call("POST", "missions", {"goal": [40 + number % 20, 3]})["id"]
        return mission_id, mission_id

    def remove(self, call: Client, thing: Any) -> None:
        call("DELETE", f"missions/{thing}")

    def find(self, call: Client) -> Collection[object]:
        return {each["id"] for each in call.listed("missions") if each["state"] != "cancelled"}


class PlanEdits(Adding):
    name, pause_s = "edits of the plan", 0.3

    def add(self, call: Client, number: int) -> tuple[object, Any]:
        x, kind = 1 + number % 100, ("obstacle", "area")[number % 2]
        thing = {"kind": kind, "name": f"Thing {number}", "outline": [[x, 58], [x + 0.5, 58.5]]}
        return thing["name"], call("POST", "editor/steps", {"now": thing})["changes"][0]["now"]

    def remove(self, call: Client, thing: Any) -> None:
        call("POST", "editor/steps", {"was": thing})

    def find(self, call: Client) -> Collection[object]:
        return {each["name"] for each in call.listed("editor/things")}


class ShopEdits(Adding):
    name, pause_s = "edits of the shop", 0.3

    def add(self, call: Client, number: int) -> tuple[object, Any]:
        name = f"Mill {number}"
        call("PATCH", "shop/rows", {"edits": [{"table": "machines", "now": [name, *[""] * 8]}]})
        return name, name

    def remove(self, call: Client, thing: Any) -> None:
        rows = [row for row in call("GET", "shop/rows")["rows"]["machines"] if row[0] == thing]
        call("PATCH", "shop/rows", {"edits": [{"table": "machines", "was": row} for row in rows]})

    def find(self, call: Client) -> Collection[object]:
        return {each["name"] for each in call("GET", "shop")["machines"]}


class Alarms(Adding):
    """Each new rule raises one for an intruder, and every other alarm is acknowledged."""

    name = "rules and their removal"

    def __init__(self) -> None:
        super().__init__()
        self.seen: dict[int, bool] = {}
        """Whether each must come back acknowledged."""

    @property
    def is_under_way(self) -> bool:
        return any(self.seen.values())

    def begin(self, call: Client) -> None:
        self._zone_id = call.listed("zones")[0]["id"]
        call("POST", "positions", {"assets": [{"id": "intruder", "kind": "person", "x": 5, "y": 3}]})

    def act(self, call: Client) -> None:
        for alarm in call.listed("alarms"):
            is_due = alarm["title"] == "Entry forbidden" and alarm["id"] % 2
            if not self.seen.setdefault(alarm["id"], False) and is_due:
                call("POST", f"alarms/{alarm['id']}/acknowledge")
                self.seen[alarm["id"]] = True
        super().act(call)

    def add(self, call: Client, number: int) -> tuple[object, Any]:
        rule = {"kind": "forbidden", "zone_id": self._zone_id, "asset_kind": "person"}
        rule_id = call("POST", "rules", rule | {"off_delay_s": 3600 - number / 10})["id"]
        return rule_id, rule_id

    def remove(self, call: Client, thing: Any) -> None:
        call("DELETE", f"rules/{thing}")

    def find(self, call: Client) -> Collection[object]:
        return {each["id"] for each in call.listed("rules")}

    def faults(self, call: Client) -> Iterator[str]:
        yield from super().faults(call)
        stored = [*call.listed("alarms"), *call("GET", "alarms/history?limit=10000")["alarms"]]
        by_id = {each["id"]: each for each in stored}
        for alarm_id, was_acknowledged in self.seen.items():
            if alarm_id not in by_id:
                yield f"Alarm {alarm_id} is lost."
            elif was_acknowledged and by_id[alarm_id]["acknowledged_s"] is None:
                yield f"Alarm {alarm_id} is no longer acknowledged."


class Uploads(Load):
    """A drawing and a survey in turn, each once the last is done."""

    name = "uploads"

    def __init__(self, site: Path) -> None:
        survey = b"\n".join(site.with_suffix(".csv").read_bytes().splitlines()[:400])
        self._files = itertools.cycle(
            [("plans/{}.dxf?floor=1", LAB.read_bytes()), ("surveys/{}.csv", survey)]
        )
        self._numbers, self._jobs = itertools.count(), list[int]()
        self._restarts = itertools.count(1)

    def act(self, call: Client) -> None:
        if self._jobs and not self._has_ended(call):
            raise Refused
        route, content = next(self._files)
        self._jobs.append(call("PUT", route.format(f"upload{next(self._numbers)}"), data=content)["job"])

    def faults(self, call: Client) -> Iterator[str]:
        """Now and then it waits, as kills may come too often for any job to end."""
        return (
            self._faults_so_far(call) if next(self._restarts) % JOB_AWAITED_EVERY else self.last_faults(call)
        )

    def _faults_so_far(self, call: Client) -> Iterator[str]:
        jobs = [call("GET", f"jobs/{each}") for each in self._jobs[-4:]]
        yield from (
            f"{job['name']}: {job['message']}" for job in jobs if job["state"] in ("failed", "cancelled")
        )
        made = str([call.listed("models"), call.listed("drawings")])
        if jobs and jobs[-1]["state"] == "done" and jobs[-1]["name"] not in made:
            yield f"{jobs[-1]['name']} is done, and nothing came of it."

    def last_faults(self, call: Client) -> Iterator[str]:
        wait_until(lambda: not self._jobs or self._has_ended(call), JOB_ENDS_S)
        yield from self._faults_so_far(call)

    def _has_ended(self, call: Client) -> bool:
        return call("GET", f"jobs/{self._jobs[-1]}")["state"] not in ("queued", "running")
