import json
import sqlite3
from contextlib import closing
from pathlib import Path

import alembic.autogenerate
import alembic.migration
import pytest

from tests.bench import Bench, add_room
from twin.store import formats, schema
from twin.store.database import Database
from twin.store.files import file_content
from twin.store.site_file import write_site
from twin.store.sqlite import Sqlite


def site_of_format(path, revision, **rows_by_table):
    file = Sqlite(path)
    with file.writing.begin() as connection:
        formats.migrate(connection, revision)
        for name, rows in rows_by_table.items():
            connection.execute(schema.metadata.tables[name].insert(), rows)
    file.close()
    return path


def first_format_mission(state, goal, start=None, robot="r1", start_reached=False, ended_s=None):
    record = {"goal": goal, "start": start, "floor": 0, "robot": robot, "created_s": 1.5e9, "state": state}
    return {
        "state": state,
        "record": record | {"reason": "", "start_reached": start_reached, "ended_s": ended_s},
    }


def test_missions_of_the_first_format_are_whole_and_go_on_where_they_stopped(tmp_path):
    missions = [
        first_format_mission("done", [2.0, 1.0], start=[2.0, 2.0], start_reached=True, ended_s=1.6e9),
        first_format_mission("driving", [3.0, 1.0], start=[1.0, 5.0], start_reached=True),
        first_format_mission("queued", [3.0, 3.0], start=[4.0, 2.0], robot=None),
    ]
    with Database(site_of_format(tmp_path / "site", "0001", missions=missions)) as database:
        add_room(database)
        bench = Bench(database)
        done = bench.twin.mission(1)
        assert [stop.position for stop in done.stops] == [(2, 2), (2, 1)]
        assert (done.state, done.robot, done.created_s, done.ended_s) == ("done", "r1", 1.5e9, 1.6e9)
        bench.twin.resume_missions()
        bench.run(12)
        assert bench.twin.snapshot.fleet.missions_done == 3
        assert (1, 5) not in bench.visited
        assert bench.visited.index((3, 1)) < bench.visited.index((4, 2)) < bench.visited.index((3, 3))


@pytest.mark.parametrize("revision", ["0001", "0002", "0003", "0004", "0005"])
def test_a_site_of_an_earlier_format_opens_whole_with_the_tables_of_today(tmp_path, revision):
    job = {"kind": "plan", "name": "hall.dxf", "file_ids": [1], "options": {}, "state": "queued"}
    rows = {
        "settings": [{"key": "simulated", "value": "lab"}],
        "files": [{"id": 1, "name": "hall.dxf"}],
        "file_chunks": [{"file_id": 1, "position": 0, "content": b"walls"}],
        "jobs": [{"state": "queued", "record": job}],
    }
    with Database(site_of_format(tmp_path / "site", revision, **rows)) as database:
        with database.write() as connection:
            context = alembic.migration.MigrationContext.configure(connection)
            assert alembic.autogenerate.compare_metadata(context, schema.metadata) == []
        add_room(database)
        twin = Bench(database).twin
        assert (database.setting("simulated"), file_content(database, 1)) == ("lab", b"walls")
        assert twin.jobs.get(1).name == "hall.dxf"


@pytest.mark.sqlite_file("earlier releases kept sites in files.")
def test_text_from_before_escapes_is_not_taken_for_one(tmp_path):
    texts = ["\ufdd0nan", "\ufdd00041", "\ufdd0fdd0", "\0"]
    with closing(sqlite3.connect(site_of_format(tmp_path / "site", "0005"))) as old, old:
        old.execute("INSERT INTO settings VALUES ('texts', ?)", [json.dumps(texts)])
    with Database(tmp_path / "site") as database:
        assert database.setting("texts") == texts


def test_the_latest_format_is_the_last_migration():
    last = max(path.name for path in Path(formats.__file__).parent.glob("migrations/versions/*.py"))
    assert last.startswith(formats.LATEST)


def test_an_export_leaves_a_site_in_its_earlier_format(tmp_path):
    settings = [{"key": "alarm_webhook", "value": "secret"}, {"key": "held", "value": True}]
    before = site_of_format(tmp_path / "site", "0003", settings=settings).read_bytes()
    with Database(tmp_path / "site", read_only=True) as database:
        manifest = write_site(database, tmp_path / "site.zip", 0)
    assert (manifest.format, manifest.rows["settings"], "tokens" in manifest.rows) == ("0003", 1, False)
    assert (tmp_path / "site").read_bytes() == before
