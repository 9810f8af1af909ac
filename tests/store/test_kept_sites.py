"""Sites that releases have made, as files and as exports. See sites/make.py for what they hold."""

import lzma
from pathlib import Path

import polars as pl
import pytest

from app.server import web_application
from layouts.site import SiteInfo
from models.driving.policy import Policy
from models.signals.policy import SignalPolicy
from tests.bench import Bench, rssi_at
from twin.history.rows import FINEST_S
from twin.history.selection import Query
from twin.messages import ScanMessage
from twin.site.handover import import_into
from twin.store.database import Database
from twin.store.files import file_content, file_on_disk
from twin.store.site_file import unpack_site, write_site
from twin.traffic.work import unpack

KEPT = sorted(path.parent for path in Path(__file__).parent.glob("sites/*/export.zip"))
each_kept = pytest.mark.parametrize("kept", KEPT, ids=lambda folder: folder.name)
MADE_S = 20_833 * 86_400 + 12 * 3600


def restore(export, database, folder):
    unpack_site(export, unpacked := folder / f"{export.stem}-unpacked", export.name, lambda _: None)
    with Database(unpacked) as source:
        import_into(database, source, 0)


@each_kept
@pytest.mark.sqlite_file("it is a file.")
def test_a_kept_site_file_opens_whole(kept, tmp_path):
    (tmp_path / "site").write_bytes(lzma.decompress((kept / "site.floortwin.xz").read_bytes()))
    with Database(tmp_path / "site") as database:
        check(database, kept, tmp_path)


@each_kept
def test_a_kept_export_opens_whole_and_so_does_a_backup_of_that(kept, either_site, tmp_path):
    with Database(either_site) as database:
        restore(kept / "export.zip", database, tmp_path)
        write_site(database, tmp_path / "backup.zip", 0, with_secrets=True)
        restore(tmp_path / "backup.zip", database, tmp_path)
        check(database, kept, tmp_path)


def check(database, kept, folder):
    bench = Bench(database, robots=(), now_s=MADE_S + 300)
    check_floor(bench, (kept / "token.txt").read_text().strip())
    check_production(bench.twin.production)
    twin = bench.twin
    [scenario] = twin.roads.scenarios()
    with file_on_disk(database, scenario.archive_id) as archive:
        assert "<net-file" in unpack(scenario.staged, archive, folder / "roads").config.read_text()
    assert (scenario.name, twin.roads.history()[0].figures.mean_delay_s) == ("gate", 4.5)
    assert SignalPolicy.from_bytes(file_content(database, scenario.policy_id))
    assert twin.drivers.site_trained and isinstance(twin.drivers.live, Policy)


def check_floor(bench, token):
    twin, floors = bench.twin, bench.twin.snapshot.floors
    client = web_application(twin, SiteInfo("kept"), "t")[0].test_client()

    def get(route):
        return client.get(f"/api/v1/{route}", headers={"Authorization": f"Bearer {token}"})

    assert get("me").json == {"name": "Gate", "role": "operator"}
    assert "sent a robot to Dock" in [each["words"] for each in get("log").json["log"]]
    assert floors.plan_of(0).footprint.area == pytest.approx(60, rel=0.1)
    assert [(each.name, each.position) for each in floors.stations] == [("Dock", (8, 1))]
    assert [each.kind for each in twin.editor.things_on(0)].count("wall") == 1
    assert [(each.name, each.x, each.y) for each in twin.siting.points()] == [("ap1", 0, 0)]
    assert [twin.mission(each).state for each in (1, 2)] == ["done", "paused"]
    assert bench.send((3, 3)) == 3

    badge, tag = bench.assets()["badge-7"], twin.tags.naming.tags["badge-7"]
    assert (badge.x, badge.y, badge.kind, tag.name, tag.group) == (7, 5, "person", "Visitor 1", "Early shift")
    [alarm] = [each for each in twin.alarms.active() if each.asset == "badge-7"]
    assert (alarm.title, twin.zones.zone(twin.zones.rule(1).zone_id).name) == (
        "Entry forbidden",
        "Presse Süd",
    )
    walk = twin.history.pieces(twin.history.select(Query(tag=["badge-7"])), FINEST_S)
    assert pl.concat(walk).collect()["x_cm"].unique(maintain_order=True).to_list() == [400, 500, 700]

    twin.receive_scans([ScanMessage(tag="new", rssi=rssi_at(2.5, 1.5))])
    assert (bench.assets()["new"].x, bench.assets()["new"].y) == pytest.approx((2.5, 1.5), abs=1)
    assert twin.comparisons.last().setup.request.models == ("knn-euclidean",)
    assert [(each.tag, each.trained) for each in twin.sampling.records.latest()] == [("trolley", True)]


def check_production(production):
    assert [(each.name, each.quantity) for each in production.tables.shop.orders] == [
        (name, 20) for name in ("A1", "A2", "A3")
    ]
    saw = production.machines.now()["Saw"]
    assert (saw.state, saw.order) == ("running", "A1")
    [log] = production.logs.imported
    assert (log.name, log.span_s[1] - log.span_s[0]) == ("log.csv", 7200)
    assert {each.order for each in production.schedules.adopted.operations} == {"A1", "A2", "A3"}
    [what_if] = production.what_ifs.stored.values()
    assert (what_if.name, what_if.result.trial.runs, production.actions.search.trial.runs) == (
        "Saw down",
        2,
        2,
    )
    production.forecasts.step()
    assert 0 < production.forecasts.now()["Mill 1"].value < 25  # it is 42 hours into a life of 50
