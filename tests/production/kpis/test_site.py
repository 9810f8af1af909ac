"""Reports and logs in a site, through its routes."""

import csv
import io
import json
from datetime import UTC, datetime, time

import pytest
from flask import Flask

from app.api.core import api_routes
from app.api.production import production_routes
from tests.bench import Bench
from twin.errors import InputError
from twin.jobs.jobs import Job, JobState
from twin.production.events import MachineEvent
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.read import read_log
from twin.production.kpis.periods import asked_for, span_of
from twin.production.kpis.report import kpi_report
from twin.production.kpis.reports import REFRESH_S
from twin.production.shop import Shift, Shop

WORKED_EXAMPLE = b"""Beginn,end,state,total count,rejects
2026-01-05 06:00,2026-01-05 13:00,1,19271,423
2026-01-05 08:00,2026-01-05 08:47,Jam,,
"""
MAPPING = "column=time=Beginn&state=1=running&state=Jam=down&ideal_cycle_s=1"
MONDAY_S = datetime(2026, 1, 5, tzinfo=UTC).timestamp()


class Site(Bench):
    def __init__(self, database):
        super().__init__(database, robots=(), now_s=MONDAY_S + 30.5 * 86_400)
        self.production = self.twin.production
        server = Flask(__name__)
        server.register_blueprint(api_routes(self.twin, None))
        server.register_blueprint(production_routes(self.production))
        self.call = server.test_client()

    def upload(self, name, content, query=""):
        return self.ended(self.call.put(f"/api/v1/logs/{name}?{query}", data=content))

    def ended(self, reply):
        self.twin.jobs.run_next()
        return self.twin.jobs.get(reply.json["job"])

    def overall(self, query="period=everything"):
        return self.call.get(f"/api/v1/kpis?{query}").json["whole"]["overall"]

    def logs(self):
        return self.call.get("/api/v1/logs").json["logs"]


@pytest.fixture
def site(database, monkeypatch):
    """Its jobs do their work without a child, which would take a second to start for each."""

    def follow(jobs, job: Job, paths):
        jobs._finish(job, jobs._kinds[job.kind].work(paths, job.options, lambda share, doing: None))

    monkeypatch.setattr("twin.jobs.jobs.Jobs._follow_child", follow)
    return Site(database)


def hourly(hours, columns="state,made", cells="running,10", machine="Saw", every_s=3600):
    times_s = range(int(MONDAY_S) + hours[0] * 3600, int(MONDAY_S) + hours[1] * 3600 + 1, every_s)
    rows = [f"{machine},{time_s},{cells}" for time_s in times_s]
    return "\n".join([f"machine,time,{columns}", *rows]).encode()


def test_the_worked_example_is_uploaded_in_one_call_and_outlasts_a_restart(site, database):
    assert site.call.get("/api/v1/kpis").status_code == 404
    assert site.upload("iso.csv", WORKED_EXAMPLE, MAPPING).state == JobState.DONE
    for each in (site, Site(database)):
        assert round(100 * each.overall(query="")["oee"], 2) == 74.79
    [log] = site.logs()
    assert site.overall(f"since={log['since_s']}&until={log['until_s']}")["made"] == 19_271
    assert site.call.delete(f"/api/v1/logs/{log['id']}").json == {"logs": []}
    assert site.call.get("/api/v1/kpis").status_code == 404


def test_an_unclear_log_is_refused_or_waits_as_a_draft_and_its_mapping_is_remembered(site):
    assert "'Beginn'" in site.upload("iso.csv", WORKED_EXAMPLE).message
    assert site.logs() == []
    site.upload("iso.csv", WORKED_EXAMPLE, "review=yes")
    [draft] = site.logs()
    assert draft["questions"] and not draft["imported"]
    route = f"/api/v1/logs/{draft['id']}/import"
    assert site.ended(site.call.post(route)).state == JobState.FAILED
    mapping = {"columns": {"time": "Beginn"}, "states": {"1": "running", "Jam": "down"}}
    assert site.ended(site.call.post(route, json=mapping)).state == JobState.DONE
    assert site.upload("next.csv", WORKED_EXAMPLE.replace(b"01-05", b"01-06")).state == JobState.DONE
    assert [each["imported"] for each in site.logs()] == [True, True]
    overall = site.overall()
    assert (overall["made"], overall["planned_s"], overall["oee"]) == (2 * 19_271, 2 * 420 * 60, None)


def test_the_same_file_again_replaces_its_earlier_import(site):
    site.upload("iso.csv", WORKED_EXAMPLE, MAPPING.replace("s=1", "s=2"))
    site.upload("copy.csv", WORKED_EXAMPLE, MAPPING)
    assert [each["name"] for each in site.logs()] == ["copy.csv"]
    assert round(100 * site.overall()["oee"], 2) == 74.79


def test_overlapping_logs_count_once_and_removing_one_uncovers_the_other(site):
    site.upload("day.csv", hourly((0, 10)))
    site.upload("finer.csv", hourly((4, 14), cells="running,5", every_s=1800))
    assert site.overall()["made"] == 4 * 10 + 21 * 5
    site.call.delete(f"/api/v1/logs/{site.logs()[0]['id']}")
    assert site.overall()["made"] == 11 * 10


def test_a_log_of_states_and_a_log_of_counts_complete_each_other(site):
    site.upload("counts.csv", hourly((1, 10), "made", "10"))
    site.upload("states.csv", hourly((0, 10), "state", "running"))
    overall = site.overall()
    assert (overall["made"], overall["state_s"]["running"]) == (100, 36_000)


def test_a_log_fills_only_the_silences_of_live_events(site):
    site.production.machines.receive(
        [
            MachineEvent(machine="Saw", time=MONDAY_S + hour * 3600 + 1, made=10, silence_s=4000)
            for hour in (0, 1, 2, 8, 9)
        ]
    )
    assert "live" in site.upload("day.csv", hourly((1, 9), "made", "10")).message
    assert site.overall()["made"] == 5 * 10 + 6 * 10


def test_a_log_s_last_state_ends_with_it(site):
    changes = b"machine,time,state\nSaw,2026-01-05 06:00,idle\nSaw,2026-01-05 07:00,running\n"
    site.upload("monday.csv", changes + b"Mill,2026-01-05 08:00,idle\n")
    site.upload("friday.csv", changes.replace(b"01-05", b"01-09"))
    assert site.overall()["state_s"]["running"] == 3600
    site.production.archive.step()
    assert list(site.production.reports.of((MONDAY_S + 4 * 86_400, site.now_s)).report.timelines) == ["Saw"]


@pytest.mark.parametrize(
    ("day", "cause"), [("", "no dates"), ("2062-01-05 ", "a year ahead")], ids=["dateless", "future"]
)
def test_a_log_whose_times_would_spoil_the_site_is_refused(site, day, cause):
    log = f"machine,time,state\nSaw,{day}06:00,idle\nSaw,{day}07:00,running\n".encode()
    assert cause in site.upload("odd.csv", log).message
    assert site.production.archive.span_s() is None


def test_real_machines_give_the_same_figures_in_a_site_as_from_the_file(site, data):
    path, states = data / "production/machine-states.csv", {"0": "unknown", "1": "setup", "2": "running"}
    options = LogOptions(states=states | {"3": "down"})
    with path.open("rb") as stream:
        site.production.logs.upload(path.name, stream, options)
    site.twin.jobs.run_next()
    whole = site.production.reports.of(site.production.reports.opening()).report.whole
    assert whole == kpi_report(read_log(path, options, Shop()).events, Shop()).whole
    assert whole.overall.quality is None and whole.overall.state_s["unknown"] > 57 * 3600


def test_the_csv_leaves_unknown_figures_empty_and_names_as_text(site):
    site.upload("day.csv", hourly((0, 10), machine="=Säge"))
    text = site.call.get("/api/v1/kpis.csv?period=everything").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(each["shift"], each["machine"]) for each in rows[:3]] == [
        ("", ""),
        ("", "'=Säge"),
        ("All day", ""),
    ]
    assert (rows[1]["availability"], rows[1]["oee"]) == ("1.0", "")


@pytest.mark.parametrize(
    "query", ["period=week", "since=2026-01-05", "since=2026-01-06&until=2026-01-05", "since=x&until=1e99"]
)
def test_a_period_that_cannot_be_meant_is_refused(site, query):
    reply = site.call.get(f"/api/v1/kpis?{query}")
    assert reply.status_code == 422 and json.loads(reply.data)["error"]


def test_viewers_share_a_report_until_it_is_stale_or_the_shop_changes(site):
    production = site.production

    def make(parts):
        site.now_s += 1
        production.machines.receive(
            [MachineEvent(machine="Saw", time=site.now_s, state="running", made=parts)]
        )

    make(0)
    make(1)
    first = production.reports.current()
    make(2)
    assert production.reports.current() is first
    site.now_s += 1000 * REFRESH_S
    assert production.reports.current().whole.overall.made == 3
    production.tables.change(lambda shop: shop.model_copy(update={"time_zone": "Europe/Rome"}))
    assert production.reports.current().time_zone == "Europe/Rome"


def test_named_periods_follow_the_shop_s_clock_across_its_change():
    night = Shift(name="Night", days=(5,), start=time(22), end=time(6))
    shop = Shop(time_zone="Europe/Rome", shifts=(night,))
    monday_s, _ = asked_for(None, "2026-03-30 09:00", "2026-03-31", shop.time_zone)

    def hours(name):
        since_s, until_s = span_of(name, shop, monday_s, None)
        return (until_s - since_s) / 3600

    assert [hours(name) for name in ("last-shift", "today", "yesterday", "7-days")] == [7, 9, 23, 6 * 24 + 8]
    assert span_of("this-shift", shop, monday_s, None) is None
    with pytest.raises(InputError, match="both since and until"):
        asked_for("today", "2026-03-30", "2026-03-31", "UTC")


def test_a_live_state_holds_up_to_now_and_a_lot_begun_earlier_is_not_blamed_on_the_ideal_cycle(site):
    began_s = site.now_s - 1000
    site.production.machines.receive(
        [
            MachineEvent(machine="Saw", time=began_s, state="running", ideal_cycle_s=50),
            MachineEvent(machine="Saw", time=began_s + 600, state="down", made=10),
        ]
    )
    report = site.production.reports.of((began_s + 400, site.now_s + 500)).report
    assert report.whole.overall.state_s["down"] == pytest.approx(400)
    assert [flag.kind for flag in report.flags] == ["carried in"]
    assert site.production.reports.of((began_s + 2000, began_s + 3000)).report is None
