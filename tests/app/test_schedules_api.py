import csv
import io

import pytest
from flask import Flask

from app.api.production import production_routes
from tests.bench import Bench
from tests.production.what_if.shops import line, step
from twin.errors import InputError, NotFound
from twin.production.events import MachineEvent
from twin.production.schedules.shelf import SCHEDULE_JOB
from twin.production.schedules.stored import MOST_KEPT, ScheduleStore

SHOP = line(step("=Cut", A=60, B=61), step("Paint", C=30), quantity=8, lot_size=2, A={"mttr_s": 3600})


class Site(Bench):
    def __init__(self, database, **options):
        super().__init__(database, robots=(), **options)
        self.production, self.jobs = self.twin.production, self.twin.jobs
        server = Flask(__name__)
        server.testing = True
        server.register_blueprint(production_routes(self.production))
        self._client = server.test_client()

    def call(self, method, route="", **options):
        return self._client.open(f"/api/v1/schedules{route}", method=method, **options)

    def tell(self, machine, after_s=1, **fields):
        self.now_s += after_s
        self.production.machines.receive([MachineEvent(machine=machine, time=self.now_s, **fields)])
        self.production.step()

    def lots(self, machine):
        return [each.lot for each in self.production.schedules.queues().get(machine, [])]


@pytest.mark.parametrize("wish", [{"goal": "speed"}, {"seconds": 601}, {"seconds": -1}, {"second": 5}])
def test_a_bad_wish_is_refused_by_name(database, wish):
    with pytest.raises(InputError, match=next(iter(wish))):
        Site(database).call("POST", json=wish)


def test_a_search_needs_orders_and_does_not_outlast_a_restart(database):
    site = Site(database)
    with pytest.raises(InputError, match="no orders"):
        site.call("POST")
    with pytest.raises(NotFound, match="No schedule is adopted"):
        site.call("GET", "/adopted")
    site.production.tables.change(lambda _: SHOP)
    job_id = site.call("POST").json["job"]
    with pytest.raises(InputError, match="under way"):
        site.call("POST")
    assert "restart" in Site(database).jobs.get(job_id).message


def test_a_schedule_is_adopted_worked_through_and_replaced_after_a_breakdown(database):
    site = Site(database)
    site.production.tables.change(lambda _: SHOP)
    site.call("POST", json={"seconds": 0})
    site.jobs.run_next()
    found = site.call("POST", "/1/adopt").json
    assert (found["state"], found["drift"], len(found["operations"])) == ("adopted", [], 8)
    rows = list(csv.DictReader(io.StringIO(site.call("GET", "/adopted.csv").data.decode("utf-8-sig"))))
    assert (len(rows), rows[0]["step"]) == (8, "'=Cut")

    site.tell("B", state="running", order="O", step="=Cut")
    site.tell("B", after_s=122, state="idle", good=2, scrap=0)
    site = Site(database, now_s=site.now_s)
    assert (site.lots("A"), site.lots("B")) == ([1, 3], [4])
    assert [each["lot"] for each in site.call("GET", "/adopted/queues/B").json["queue"]] == [4]
    assert list(site.call("GET", "/adopted/queues").json["queues"]) == ["A", "B", "C"]

    site.tell("A", state="down", reason="Spindle")
    assert not site.jobs.busy(SCHEDULE_JOB)
    site.tell("C", after_s=15, state="idle")
    site.jobs.run_next()
    listed = site.call("GET").json
    assert listed["offer"] == 2
    assert listed["schedules"][0]["why"].startswith("A went down (Spindle) with 2 operations")
    assert "counts on A" in site.call("GET", "/adopted").json["drift"][0]

    site.tell("A", state="idle")
    assert site.call("GET").json["offer"] is None
    with pytest.raises(InputError, match="repair of A"):
        site.call("POST", "/2/adopt")
    site.call("POST", "/2/adopt", json={"anyway": True})
    assert (site.lots("A"), len(site.lots("B"))) == ([], 3)
    with pytest.raises(InputError, match="is adopted"):
        site.call("DELETE", "/2")

    store = ScheduleStore(database)
    for _ in range(MOST_KEPT + 2):
        store.add(store.get(2).changed(state="proposed"), b"")
    assert (len(store.kept), store.adopted.id) == (MOST_KEPT + 1, 2)
    site.call("DELETE", "/adopted")
    assert site.production.schedules.adopted is None
