"""What must be the same on SQLite and on PostgreSQL."""

import io
import itertools
import json
import math
import threading
import tracemalloc
import zipfile

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from twin.errors import InputError, NotFound
from twin.store import files, schema
from twin.store.database import Database, SiteInUse
from twin.store.records import Record, Records
from twin.store.site_file import write_site

ODD_TEXTS = ["a\0b", "\\u0000", "\ufdd0", "\ufdd00000", "\ufdd0nan", "NaN", "100%_\\", "Säge 🪚"]


class Note(Record):
    file_ids: tuple[int, ...] = ()
    reading: float = 0.0
    words: str = ""


@pytest.fixture
def site(either_site):
    with Database(either_site) as opened:
        yield opened


def test_odd_values_come_back_as_they_were_and_spoil_no_query(site):
    with site.write() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
    for text in ODD_TEXTS:
        site.set_setting(text, {text: [text, "\ud800", "\udc00\ud800", -math.inf, 0.1 + 0.2, 2**70]})
    stored = dict(site.read(sql.select(schema.settings)))
    assert stored == {
        text: {text: [text, "\ud800", "\udc00\ud800", -math.inf, 0.1 + 0.2, 2**70]} for text in ODD_TEXTS
    }
    notes, file_id = Records(site, schema.models, Note), files.add_file(site, "\udcff.csv", io.BytesIO(b"x"))
    note = notes.get(notes.add(Note(file_ids=(file_id,), reading=math.nan, words="\0")).id)
    files.drop_unused_files(site)
    assert (math.isnan(note.reading), note.words, files.file_content(site, file_id)) == (True, "\0", b"x")

    with pytest.raises(NotFound):
        notes.get(2**70)
    with pytest.raises(InputError, match="too large"):
        files.file_content(site, 2**70)
    site.set_last_ids({"visits": 2**31})
    with site.write() as connection:
        visit = schema.visits.insert().values(zone_id=1, asset_id="a", entered_s=1_800_000_000.123456)
        row = connection.execute(visit.returning(schema.visits.c.id, schema.visits.c.entered_s)).one()
    assert row == (2**31 + 1, 1_800_000_000.123456)


def test_a_write_with_a_failed_statement_keeps_nothing_even_if_the_error_is_caught(site):
    notes, undone = Records(site, schema.zones, Note), []
    first = notes.add(Note())
    site.on_rollback(lambda: undone.append("no write is open"))
    with pytest.raises(sql.exc.IntegrityError), site.write() as connection:
        site.set_setting("key", 1)
        site.set_last_ids({"zones": 0})
        site.on_rollback(lambda: undone.append("first"))
        site.on_rollback(lambda: undone.append("second"))
        with pytest.raises(sql.exc.IntegrityError):
            connection.execute(schema.zones.insert(), {"id": first.id, "record": {}})
    assert (site.setting("key"), undone, notes.add(Note()).id) == (None, ["second", "first"], first.id + 1)


def test_a_second_owner_is_refused_while_a_backup_is_of_one_moment(site, either_site, tmp_path):
    with pytest.raises(SiteInUse, match="open in another Floortwin"):
        Database(either_site)
    stopping = threading.Event()

    def write_pairs():
        for number in itertools.takewhile(lambda _: not stopping.wait(0.001), itertools.count()):
            with site.write():
                for table in (schema.alarms, schema.zones):  # an export reads one early and the other late
                    Records(site, table, Note).add(Note(reading=number))

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        with Database(either_site, read_only=True) as live:
            counts = set()
            while len(counts) < 3 and writer.is_alive():
                counts.add(write_site(live, tmp_path / "site.zip", 0).rows["zones"])
                with zipfile.ZipFile(tmp_path / "site.zip") as archive:
                    assert archive.read("alarms.jsonl") == archive.read("zones.jsonl")
                    assert json.loads(archive.read("floortwin-site.json"))["format"] == site.format
    finally:
        stopping.set()
        writer.join()
    assert len(counts) == 3


def test_a_large_file_is_never_in_memory_whole(site, tmp_path):
    with (tmp_path / "large").open("wb") as large:
        large.truncate(16 * files.CHUNK_BYTES)
    tracemalloc.start()
    try:
        with files.file_on_disk(site, files.add_path(site, tmp_path / "large")) as copy:
            assert copy.stat().st_size == 16 * files.CHUNK_BYTES
        assert tracemalloc.get_traced_memory()[1] < 8 * files.CHUNK_BYTES
    finally:
        tracemalloc.stop()
