import io
import json
import math
import threading
import zipfile

import pytest
import shapely
import sqlalchemy as sql

from app.server import web_application
from layouts.site import SiteInfo
from tests.bench import Bench, add_room
from twin.access.acting import Role
from twin.devices.connections import BrokerState, FoundRobot, Frame, RobotUse
from twin.errors import InputError
from twin.plan.places import Station, Zone
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.handover import import_into
from twin.site.transfer import check_site
from twin.store import schema, site_file
from twin.store.database import Database
from twin.store.records import Records
from twin.store.replacing import BACKUPS_KEPT, backups
from twin.store.site_file import MANIFEST, unpack_site, write_site
from twin.store.whole import rows_of
from twin.twin import Twin

BROKER, WEBHOOK = "mqtt://plant:hunter2@127.0.0.1:1", "http://127.0.0.1:1/hook-key"
ODD_VALUES = {
    sql.Integer: 1,
    sql.BigInteger: 2**40,
    sql.Double: 0.1 + 0.2,
    sql.Text: "Säge \n \0 ☃",
    sql.LargeBinary: bytes(range(256)),
    sql.JSON: {"ü": [None, 2**70, 1e-300, math.inf, "\0\ud800"]},
}


def contents(database):
    with database.one_moment() as connection:
        tables = {name: list(rows_of(connection, table)) for name, table in schema.metadata.tables.items()}
        return tables | {"last ids": database.last_ids(connection, schema.metadata.sorted_tables)}


def copy(source, target, folder, with_secrets=False):
    write_site(source, folder / "site.zip", 0, with_secrets)
    (folder / "unpacked").unlink(missing_ok=True)
    unpack_site(folder / "site.zip", folder / "unpacked", "site.zip", lambda share: None)
    with Database(folder / "unpacked") as unpacked:
        return import_into(target, unpacked, 0)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, **manifest):
    if manifest:
        files = files | {MANIFEST: json.dumps(json.loads(files[MANIFEST]) | manifest)}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def with_secrets(database, broker=BROKER):
    twin = Twin(database)
    twin.connections.set_broker(broker)
    twin.alarms.webhook.set(WEBHOOK)
    return twin.tokens.make("Gate", Role.ADMIN)[0], twin.connections.lasting_id()


@pytest.fixture
def other(tmp_path):
    with Database(tmp_path / "other.floortwin") as opened:
        yield opened


def test_every_table_is_the_same_after_a_round_trip(database, other, tmp_path):
    with Database(tmp_path / "odd") as source:
        with source.write() as connection:
            for table in schema.metadata.sorted_tables:
                connection.execute(
                    table.insert(), {each.name: ODD_VALUES[type(each.type)] for each in table.c}
                )
        source.set_last_ids({"zones": 9, "visits": 2**40})
        source.set_setting("held", True)
        expected, before = contents(source), contents(database)
        assert all(expected.values())
        assert expected["last ids"]["zones"] == 9
        assert copy(source, other, tmp_path, with_secrets=True) is None
        backup = copy(source, database, tmp_path, with_secrets=True)
    assert contents(other) == contents(database) == expected
    assert len(members(backup)["plans.jsonl"].splitlines()) == len(before["plans"]) == 1


def test_an_export_is_of_one_moment_and_holds_no_writer_up(database, tmp_path, monkeypatch):
    def write_meanwhile(connection, table):
        yield from rows_of(connection, table)
        writer = threading.Thread(target=add_room, args=(database,))
        writer.start()
        writer.join()

    monkeypatch.setattr(site_file, "rows_of", write_meanwhile)
    rows = write_site(database, tmp_path / "site.zip", 0).rows
    assert rows["plans"] == rows["files"] == rows["file_chunks"] == 1 < len(contents(database)["plans"])


def test_an_export_holds_no_secret_and_an_import_takes_none_away(database, other, tmp_path):
    token, client_id = with_secrets(database)
    own_token, own_client_id = with_secrets(other)
    copy(database, other, tmp_path)
    exported = b"".join(members(tmp_path / "site.zip").values()).decode()
    assert [secret for secret in ("hunter2", "hook-key", token.digest, client_id) if secret in exported] == []
    twin = Twin(other)
    assert (twin.connections.status.broker.password, twin.connections.lasting_id()) == (
        "hunter2",
        own_client_id,
    )
    assert (twin.tokens.listed(), other.setting("alarm_webhook")) == ([own_token], WEBHOOK)

    Twin(database).connections.set_broker("mqtt://plant:another@127.0.0.1:2")
    copy(database, other, tmp_path)
    assert Twin(other).connections.status.broker.password == ""
    copy(database, other, tmp_path, with_secrets=True)
    assert (Twin(other).connections.status.broker.password, Twin(other).tokens.listed()) == (
        "another",
        [own_token],
    )


def test_only_the_last_backups_are_kept(database, other, tmp_path):
    made = [copy(database, other, tmp_path) for _ in range(BACKUPS_KEPT + 2)]
    assert backups(other) == made[: -BACKUPS_KEPT - 1 : -1]


def test_no_robot_moves_off_after_an_import(database, other, tmp_path):
    bench = Bench(database)
    bench.send((9, 1))
    bench.run(1)
    bench.twin.transfer.checked = object()
    with pytest.raises(InputError, match="Hold all robots first"):
        bench.twin.transfer.confirm(bench.twin.snapshot.fleet)
    copy(database, other, tmp_path)
    after = Bench(other)
    after.run(3)
    assert (set(after.visited), after.twin.snapshot.fleet.held) == ({(1, 1)}, True)


def test_a_copy_commands_none_of_the_originals_robots_until_it_takes_them_over(database, other, tmp_path):
    use = RobotUse(name="Tug", frames={"hall": Frame(x=3)})

    def find_the_robot(connections):
        connections.tell(connections.status.broker, BrokerState.CONNECTED, "", {"acme/1": FoundRobot()}, None)

    original = Twin(database)
    original.connections.set_broker(BROKER)
    find_the_robot(original.connections)
    original.connections.use_robot("acme/1", use, original.snapshot.fleet)
    copy(database, other, tmp_path)
    twin = Twin(other)
    assert (twin.connections.status.in_use, twin.transfer.waiting_robots()) == ({}, ["Tug"])
    with pytest.raises(InputError, match="Not found on the broker: Tug"):
        twin.transfer.take_over_robots(twin.connections, twin.snapshot.fleet)
    find_the_robot(twin.connections)
    twin.transfer.take_over_robots(twin.connections, twin.snapshot.fleet)
    assert (twin.connections.status.in_use, twin.transfer.waiting_robots()) == ({"acme/1": use}, [])

    copy(database, other, tmp_path)
    assert Twin(other).connections.status.in_use == {"acme/1": use}, "its own robots stay"


def test_an_export_of_an_older_format_is_migrated(database, tmp_path):
    write_site(database, tmp_path / "site.zip", 0)
    files = members(tmp_path / "site.zip")
    del files["tokens.jsonl"], files["visits.jsonl"]
    (tmp_path / "old.zip").write_bytes(zipped(files, format="0004"))
    check_site(tmp_path / "old.zip", tmp_path / "unpacked", "old.zip", lambda *_: None)
    with Database(tmp_path / "unpacked") as unpacked:
        assert contents(unpacked) == contents(database)


def test_a_file_that_is_no_whole_site_is_refused_with_the_cause_and_changes_nothing(
    floortwin, tmp_path, monkeypatch
):
    with Database(tmp_path / "site") as database:
        add_room(database)
        before = contents(database)
    assert "without secrets" in floortwin("export", "site", "site.zip")
    assert "no earlier export" in floortwin("export", "site", "site", status=2)
    whole, files = (tmp_path / "site.zip").read_bytes(), members(tmp_path / "site.zip")
    plan = json.loads(files["plans.jsonl"])
    for content, cause in [
        (b"", "not a Floortwin site"),
        (zipped({"survey.csv": "x,y"}), "not a Floortwin site"),
        (b"SQLite format 3\0", "a database, not an export"),
        (whole[:-40], "damaged or cut short"),
        (zipped(files).replace(b"room.dxf", b"boom.dxf"), "damaged or incomplete"),
        (zipped(files | {"plans.jsonl": ""}), "damaged or incomplete"),
        (zipped(files | {"plans.jsonl": json.dumps(plan | {"content": "AAAA"})}), "no twin starts on it"),
        (zipped(files, format="9999"), "newer Floortwin"),
        (zipped(files, floortwin_site=2), "newer Floortwin"),
    ]:
        (tmp_path / "bad.zip").write_bytes(content)
        assert cause in floortwin("import", "bad.zip", "site", status=2)
    assert "held" in floortwin("import", "site.zip", "new")
    monkeypatch.setattr(site_file, "MAX_UNPACKED_BYTES", 100)
    assert "over the limit" in floortwin("import", "site.zip", "site", status=2)
    with Database(tmp_path / "site") as database, Database(tmp_path / "new") as new:
        assert (contents(database), backups(database)) == (before, [])
        assert contents(new)["plans"] == before["plans"]


def test_the_plan_comes_as_geojson_with_rings_wound_by_the_right_hand_rule(database):
    clockwise = [(1, 1), (1, 2), (2, 2), (2, 1)]
    Records(database, schema.zones, Zone).add(Zone(name="Press", outline=clockwise, kind="slow"))
    Records(database, schema.stations, Station).add(Station(name="Dock", position=(8, 1), floor=2))
    twin = Twin(database)
    twin.siting.place([AccessPoint("ap1", 3, 4)])
    client = web_application(twin, SiteInfo("site"), "t")[0].test_client()

    def features(query=""):
        reply = client.get(f"/api/v1/plan.geojson?token=t{query}")
        assert (reply.mimetype, "metres" in reply.json["coordinate_system"]) == ("application/geo+json", True)
        return {each["properties"]["name"]: each for each in reply.json["features"]}

    found = features()
    assert list(found) == ["room", "walls", "Press", "Dock", "ap1"]
    for name, area_m2 in (("room", 60), ("Press", 1)):
        shape = shapely.geometry.shape(found[name]["geometry"])
        assert (shape.area, shape.exterior.is_ccw) == (area_m2, True)
    assert found["ap1"]["geometry"] == {"type": "Point", "coordinates": [3, 4]}
    assert {
        name: each["properties"]["floor"] for name, each in features("&floor=2").items()
    } == dict.fromkeys(["room", "walls", "Dock"], 2)
