"""Sends nearly valid requests to each route of the OpenAPI description, and to each socket event."""

import json
import random
import traceback
from collections import Counter
from contextlib import contextmanager
from urllib.parse import quote

from app.server import web_application
from layouts.site import SiteInfo
from tests.access.plant import START_TOKEN
from tests.app.fuzzing.values import EXAMPLES, Values, as_json
from tests.bench import Bench, survey_csv

POLLING = "/socket.io/?EIO=4&transport=polling"
EVENTS = {
    "scans": "/api/v1/scans",
    "positions": "/api/v1/positions",
    "machine-events": "/api/v1/machine-events",
    "traffic": "/api/v1/traffic/events",
}
"""Each takes the body of a route."""
OTHER_EVENTS = {"paths": {"robot": "r1", "points": [[1.0, 1.0]], "floor": 0}, "subscribe": ["frame"]}
FILES = [b"", b"\0\xff", b"name,x,y\nap1,1,2\n", b"name,x,y\nap1,nan,1e308\n", survey_csv(width_m=2)]


class Fuzzer:
    def __init__(self, plant, seed):
        self._plant, self._rng = plant, random.Random(seed)
        plant.application.config["PROPAGATE_EXCEPTIONS"] = True
        description = plant.ask(START_TOKEN, "GET", "/api/v1/openapi.json").json
        self._paths = description["paths"]
        self._values = Values(self._rng, description["components"]["schemas"])
        self.routes = [(method.upper(), path) for path in self._paths for method in self._paths[path]]
        self.faults = {}
        """By the line that raised it, with the first request that led there."""
        self.statuses, self.accepted = Counter(), set()

    def walk(self, tries):
        """What removes things comes last, so that the others find them."""
        self._rng.shuffle(self.routes)
        for method, path in sorted(self.routes, key=lambda route: route[0] == "DELETE"):
            good = None
            for _ in range(tries):
                request = good if good and self._rng.random() < 0.5 else self._fitting(method, path)
                if good is None and self._send(method, path, request):
                    good = request
                if not request:
                    break
                part = self._rng.choice([*request, *["body"] * 3 * ("body" in request)])
                self._send(method, path, request | {part: self._values.spoilt(request[part])})

    def walk_events(self, tries):
        for event in [*EVENTS, *OTHER_EVENTS] * tries:
            good = OTHER_EVENTS.get(event) or self._fitting("POST", EVENTS[event])["body"]
            packet = f'421["{event}",{as_json(self._values.spoilt(good))}]'
            with self._noting_faults(packet):
                sid = json.loads(self._plant.ask(START_TOKEN, "GET", POLLING).text[1:])["sid"]
                connect_send_close = "\x1e".join(["40", packet, "1"])
                self._plant.ask(START_TOKEN, "POST", f"{POLLING}&sid={sid}", data=connect_send_close)
                self._step()

    def read_all(self):
        for method, path in self.routes:
            if method == "GET":
                self._send(method, path, self._fitting(method, path, options=False))

    def restart(self):
        plant = self._plant
        with self._noting_faults("the restart"):
            self._step()
            plant.twin.history.close()
            plant.bench = Bench(plant.database, now_s=plant.bench.now_s)
            plant.twin = plant.bench.twin
            plant.application, plant.feed = web_application(plant.twin, SiteInfo("plant", False), START_TOKEN)
            plant.application.config["PROPAGATE_EXCEPTIONS"] = True
            plant.client = plant.application.test_client(use_cookies=False)
            self._step()

    def _fitting(self, method, path, options=True):
        operation, request = self._paths[path][method.lower()], {}
        for each in operation["parameters"]:
            if each["required"] or (options and self._rng.random() < 2 / len(operation["parameters"])):
                value = self._values.fitting(each["schema"], each["name"])
                joined = ",".join(map(str, value)) if each.get("explode") is False else value
                request.setdefault(each["in"], {})[each["name"]] = joined
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            request["body"] = self._rng.choice(EXAMPLES.get(path) or [self._values.fitting(body["schema"])])
        return request

    def _send(self, method, path, request):
        """Says whether it was accepted."""
        address, body = _address(path, request), as_json(request["body"]) if "body" in request else b""
        if "requestBody" in self._paths[path][method.lower()] and not body:
            body = self._rng.choice(FILES)
        with self._noting_faults(f"{method} {address[:300]} {body[:600]}"):
            answer = self._plant.ask(START_TOKEN, method, address, data=body)
            self.statuses[answer.status_code] += 1
            assert answer.status_code < 500 or path == "/healthz", answer.text
            if answer.status_code >= 400:
                assert path == "/healthz" or answer.json["error"], answer.text
                return False
            self.accepted.add((method, path))
            if method != "GET":
                self._step()
            return True
        return False

    def _step(self):
        """All that the twin's threads would do, but for running jobs."""
        plant, twin = self._plant, self._plant.twin
        plant.bench.run(0.1)
        parts = twin.history, twin.zones, twin.equipment, twin.posted_survey, twin.production, twin.roads
        for part in parts:
            part.step()
        twin.save_positions()
        for job in twin.jobs.unfinished()[3:]:
            twin.jobs.cancel(job.id)

    @contextmanager
    def _noting_faults(self, cause):
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next(each for each in reversed(frames) if "site-packages" not in each.filename)
            self.faults.setdefault(f"{line.filename}:{line.lineno} {error!r:.60}", f"{cause}\n{error!r:.300}")


def _address(path, request):
    def quoted(value):
        return quote(str(value), safe="", errors="surrogatepass")

    parts, options = request.get("path"), request.get("query")
    for name, value in parts.items() if isinstance(parts, dict) else ():
        path = path.replace(f"{{{name}}}", quoted(value))
    pairs = [
        f"{quoted(name)}={quoted(each)}"
        for name, value in (options.items() if isinstance(options, dict) else ())
        for each in (value if isinstance(value, list) else [value])
    ]
    return f"{path}?{'&'.join(pairs)}"
