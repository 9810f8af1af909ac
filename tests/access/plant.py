"""A small site with something of everything, served to Flask's test client, with a token of each role."""

import socket
from contextlib import ExitStack

import sqlalchemy as sql

from app.server import web_application
from layouts.site import SiteInfo
from tests.bench import Bench, add_room, survey_csv
from tests.production.live.shops import shop
from twin.access.acting import Role
from twin.jobs.jobs import Job
from twin.messages import PositionMessage, ScanMessage
from twin.plan.places import Station, Zone
from twin.radio.recipe import Recipe
from twin.radio.sampling import SampleRequest
from twin.radio.trained import Lesson, Source
from twin.site.uploads import train_on_lesson
from twin.store.database import Database
from twin.store.files import add_path
from twin.tracking.tags import TagChange
from twin.watch.rules import Rule

START_TOKEN = "the-start-token"
BY_ROLE = "That needs the role"
"""How a refusal for the role begins."""


class Plant(ExitStack):
    def __init__(self, folder, demo=False):
        super().__init__()
        self.path = folder / "plant.floortwin"
        self.database = self.enter_context(Database(self.path))
        add_room(self.database)
        self.bench = Bench(self.database)
        self.twin = self.bench.twin
        self.tokens = {role: self.twin.tokens.make(f"The {role}", role)[1] for role in Role}
        self.application, self.feed = web_application(self.twin, SiteInfo("plant", demo), START_TOKEN)
        self.client = self.application.test_client(use_cookies=False)
        self._writes = 0
        with self.database.write() as connection:
            sql.event.listen(connection.engine, "after_cursor_execute", self._count_write)
        for role in Role:  # a token's first use is written down
            self.ask(role, "GET", "/api/v1/me")

    def ask(self, role, method, path, headers=(), **options):
        bearer = {"Authorization": f"Bearer {self.tokens.get(role, role)}"} if role else {}
        return self.client.open(path, method=method, headers=bearer | dict(headers), buffered=True, **options)

    def log(self, **query):
        entries = self.ask(Role.VIEWER, "GET", "/api/v1/log", query_string=query).json["log"]
        return [(each["who"], each["words"]) for each in entries]

    def furnish(self):
        """Gives the secrets that it now holds. No connector runs, and the addresses are the test's own."""
        twin, deaf = self.twin, self.enter_context(socket.socket())
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        self._add_models()
        twin.connections.set_broker(f"mqtt://user:pass-4711@{address}")
        twin.sources.agents.add(f"http://{address}", "Lathes")
        twin.places.add_station(Station(name="Dock", position=(8, 1)))
        twin.places.add_zone(Zone(name="Aisle", kind="slow", outline=[(1, 4), (3, 4), (3, 5)]))
        twin.production.tables.change(lambda _: shop(), "Made the shop")
        twin.receive_positions([PositionMessage(id="pallet-7", x=2, y=5)])
        twin.receive_positions([PositionMessage(id="badge-4711", x=2.7, y=4.4, kind="person")])
        twin.tags.change(["badge-4711"], TagChange(name="Zbigniew"))
        twin.tags.hide_names(True)
        twin.jobs.submit(Job(kind="survey", name="survey.csv", file_ids=(), options={}))
        twin.sampling.record(SampleRequest(tag="badge-4711", spot=(2, 5)), twin.clock())
        twin.receive_scans([ScanMessage(tag="badge-4711", rssi={})])
        twin.zones.add_rule(Rule(kind="forbidden", zone_id=1))
        twin.zones.step()
        twin.history.step()
        self.bench.send((3, 3))
        self.bench.run(1)
        twin.alarms.webhook.set(f"http://{address}/webhook-secret")
        # Its sender would tell of each failure, at a moment of its own.
        twin.alarms.webhook.send = lambda *_: None
        return ["pass-4711", "webhook-secret", "badge-4711", "Zbigniew", START_TOKEN, *self.tokens.values()]

    def _add_models(self):
        """Without a job's child, which would take seconds."""
        path, twin = self.path.with_name("survey.csv"), self.twin
        path.write_bytes(survey_csv())
        lesson = Lesson(sources=(Source(name=path.name),), recipe=Recipe(), chosen=True)
        trained = train_on_lesson([path], {"lesson": lesson.model_dump()}, lambda *_: None)
        for _ in range(2):
            file_ids = [add_path(self.database, path)]
            twin.training.use(twin.models.add(trained, file_ids, twin.snapshot.floors, twin.clock()).id)

    def _count_write(self, connection, cursor, statement, *_):
        changes = statement.startswith(("UPDATE", "DELETE")) and (cursor.rowcount or "RETURNING" in statement)
        self._writes += bool(changes or statement.startswith("INSERT"))

    def state(self):
        """All that is stored, and what is held only in memory."""
        twin = self.twin
        now, sampling = twin.snapshot, (twin.sampling.recording, twin.sampling.untrained)
        live = now.site_revision, now.fleet.revision, now.paths, now.assets.rows.tobytes()
        return self._writes, live, twin.roads.live.traffic, sampling

    def revision(self):
        """Tells of changes in parts that `state` does not know. Sources count refusals too."""
        return self.twin.revision - self.twin.sources.revision
