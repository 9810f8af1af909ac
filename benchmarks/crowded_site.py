"""A crowded site for the load benchmarks, and a process that sends the scans of its walking tags.

The hall is 120 by 60 m, with 60 access points on simulated radio, and 50 zones that each have a rule:

    site = fill_site(folder / "hall.floortwin")
    with RunningTwin(["serve", site], folder) as twin, Sender(site, twin.url, tags=2_000) as sender:
        ...
    print(sender.sent)
"""

import http.client
import io
import itertools
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from multiprocessing.sharedctypes import SynchronizedArray
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Literal, NamedTuple, Self
from urllib.parse import urlsplit

import numpy as np
import orjson
import simple_websocket
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion

WIDTH_M, DEPTH_M = 120, 60
AISLES_Y_M = range(3, DEPTH_M, 6)
READINGS = 16
"""A scan holds the strongest. Those of the public UJI survey hold 18 on average."""
LAPS = 8
"""Of each aisle, each with noise of its own."""

Door = Literal["http", "socket", "mqtt"]
Send = Callable[[bytes], bool]
"""Says whether the message was taken. A broker takes all."""


def fill_site(site: Path) -> Path:
    """Beside the site it leaves the survey, as `.csv`, and what a `Sender` sends."""
    import shapely  # here, so that a sender starts quickly

    from benchmarks.zones import rooms
    from twin.demo.radio import RadioField
    from twin.plan.archive import plan_to_bytes
    from twin.plan.model import Layer, Plan, Role
    from twin.plan.options import PlanOptions
    from twin.plan.places import Zone
    from twin.radio.reading.options import SurveyOptions
    from twin.radio.recipe import Recipe
    from twin.radio.shelf import ModelShelf
    from twin.radio.trained import train_on_file
    from twin.site.floors import StoredPlan, load_floors, store_plan
    from twin.store import schema
    from twin.store.database import Database
    from twin.store.files import add_file
    from twin.store.records import Records
    from twin.watch.rules import Rule, RuleKind

    hall = shapely.box(0, 0, WIDTH_M, DEPTH_M)
    racks = [
        shapely.LineString([(x, y), (x + 14, y)]) for x in range(3, WIDTH_M, 20) for y in range(6, DEPTH_M, 6)
    ]
    walls = shapely.GeometryCollection([hall.exterior, *racks])
    plan = Plan("hall", "m", (Layer("walls", Role.WALL, walls, shapely.GeometryCollection()),), hall)
    radio, survey = RadioField(plan), site.with_suffix(".csv")
    survey.write_bytes(radio.quick_survey())
    with Database(site) as database, database.write():
        drawing = add_file(database, "hall.dxf", io.BytesIO(b"hall"))
        store_plan(database, StoredPlan(file_ids=(drawing,), options=PlanOptions()), plan_to_bytes(plan))
        rules = Records(database, schema.rules, Rule)
        for room in rooms(10, 5, WIDTH_M, DEPTH_M):
            zone = Records(database, schema.zones, Zone).add(room)
            rules.add(Rule(kind=RuleKind.TOO_LONG, zone_id=zone.id, limit=600).completed())
        survey_id = add_file(database, survey.name, io.BytesIO(survey.read_bytes()))
    with Database(site) as database:
        trained = train_on_file(survey, SurveyOptions(), Recipe())
        ModelShelf(database).add(trained, [survey_id], load_floors(database), time.time())

    there_and_back = [*range(1, WIDTH_M - 1), *range(WIDTH_M - 1, 1, -1)]
    rng, lines = np.random.default_rng(0), []
    for y in AISLES_Y_M:
        mean_dbm = np.tile(radio.mean_dbm(np.array([(x, y) for x in there_and_back], float)), (LAPS, 1))
        for dbm in radio.measure(mean_dbm, np.zeros(len(mean_dbm)), rng):
            strongest = [at for at in np.argsort(-dbm)[:READINGS] if dbm[at] < 0]
            lines.append(orjson.dumps({radio.names[at]: int(dbm[at]) for at in strongest}))
    site.with_suffix(".walks").write_bytes(b"\n".join(lines))
    return site


def walking_scans(site: Path, tags: int, first_tag: int = 0) -> Iterator[bytes]:
    """Without end, tag after tag, as JSON. From one of its scans to the next, each has walked a metre."""
    lines = site.with_suffix(".walks").read_bytes().splitlines()
    steps = len(lines) // len(AISLES_Y_M)
    for second in itertools.count():
        for tag in range(first_tag, first_tag + tags):
            aisle, step = tag % len(AISLES_Y_M), (37 * tag + second) % steps
            yield b'{"tag":"tag%d","rssi":%s}' % (tag, lines[aisle * steps + step])


class Sent(NamedTuple):
    taken: int
    refused: int
    """Both in scans."""


class Sender:
    """Sends from `with` to its end. `url` is the twin's or, for MQTT, the broker's.

    Each tag scans `hertz` times a second. Where that cannot be kept up, it sends as fast as it is answered.
    """

    def __init__(
        self,
        site: Path,
        url: str,
        tags: int,
        door: Door = "http",
        batch: int = 200,
        hertz: float = 1.0,
        first_tag: int = 0,
    ) -> None:
        from benchmarks.running import TOKEN  # here, or each sender would load Playwright

        context = multiprocessing.get_context("spawn")
        self._counts, self._started, self._stopping = context.Array("q", 2), context.Event(), context.Event()
        load = Load(site, url, TOKEN, tags, door, batch, hertz, first_tag)
        self._process = context.Process(
            target=_keep_sending, args=(load, self._counts, self._started, self._stopping), daemon=True
        )

    def __enter__(self) -> Self:
        self._process.start()
        while not self._started.wait(0.1):
            if not self._process.is_alive():
                raise RuntimeError("The sender could not connect.")
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._process.join()

    @property
    def sent(self) -> Sent:
        return Sent(*self._counts[:])


class Load(NamedTuple):
    site: Path
    url: str
    token: str
    tags: int
    door: Door
    batch: int
    hertz: float
    first_tag: int


def _keep_sending(load: Load, counts: "SynchronizedArray[int]", started: Event, stopping: Event) -> None:
    scans, period_s = walking_scans(load.site, load.tags, load.first_tag), load.batch / load.tags / load.hertz
    opened = {"http": _http, "socket": _socket, "mqtt": _mqtt}[load.door]
    with opened(urlsplit(load.url).netloc, load.token) as send:
        started.set()
        due_s = time.monotonic()
        while not stopping.is_set():
            try:
                taken = send(b'{"scans":[%s]}' % b",".join(itertools.islice(scans, load.batch)))
            except (OSError, http.client.HTTPException, simple_websocket.ConnectionClosed):
                return  # the twin has gone
            counts[0 if taken else 1] += load.batch
            due_s = max(due_s + period_s, time.monotonic() - 1)
            if (early_s := due_s - time.monotonic()) > 0.002:
                time.sleep(early_s)


@contextmanager
def _http(address: str, token: str) -> Iterator[Send]:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:

        def send(body: bytes) -> bool:
            connection.request("POST", "/api/v1/scans", body, headers)
            response = connection.getresponse()
            return bool(response.read()) and response.status == http.client.OK

        yield send


@contextmanager
def _socket(address: str, token: str) -> Iterator[Send]:
    """Socket.IO's packets by hand, as its client would take more of the machine than the server does."""
    url = f"ws://{address}/socket.io/?EIO=4&transport=websocket&token={token}"
    with closing(simple_websocket.Client.connect(url)) as socket:

        def ask(packet: str, answer: str) -> str:
            socket.send(packet)
            while not (heard := str(socket.receive())).startswith(answer):
                if heard == "2":  # a ping
                    socket.send("3")
            return heard

        ask("40", "40")
        ask('421["subscribe",[]]', "431")
        yield lambda body: "accepted" in ask(f'421["scans",{body.decode()}]', "431")


@contextmanager
def _mqtt(address: str, _: str) -> Iterator[Send]:
    host, port = address.rsplit(":", 1)
    client = paho.Client(CallbackAPIVersion.VERSION2)
    client.connect(host, int(port), keepalive=3600)

    def send(body: bytes) -> bool:
        client.publish("floortwin/scans", body)
        while client.want_write() and not client.loop():
            pass
        return True

    yield send
    client.disconnect()
