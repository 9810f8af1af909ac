import io
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sql

from tests.bench import Bench
from twin.errors import Unavailable
from twin.messages import PositionMessage
from twin.store import files, schema, sqlite
from twin.store.database import Database

pytestmark = pytest.mark.sqlite_file("these are faults of the file and its disk.")
MB = 2**20


@contextmanager
def no_file_over(size_bytes):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_named_loses_nothing_acknowledged_and_passes(database):
    bench, acknowledged = Bench(database, robots=()), []
    bench.twin.receive_positions([PositionMessage(id="cart", x=1, y=1)])
    large = files.add_file(database, "large", io.BytesIO(bytes(3 * MB)))
    database.scrub()
    with no_file_over(2 * MB):
        with pytest.raises(Unavailable, match="temporary files is full"), files.file_on_disk(database, large):
            pass
        with pytest.raises(Unavailable, match="disk is full"):
            for number in range(1_000):
                database.set_setting(f"key {number}", "x" * 20_000)
                acknowledged.append(number)
        with database.write() as connection:
            connection.execute(schema.settings.delete().where(sql.false()))
        assert "disk is full" in database.trouble
        bench.now_s += 1
        bench.twin.receive_positions([PositionMessage(id="cart", x=2, y=1)])
        assert bench.assets()["cart"].x == 2
    database.set_setting("after", True)
    assert acknowledged and not database.trouble
    assert [number for number in range(200) if database.setting(f"key {number}")] == acknowledged


def test_an_upload_leaves_room_for_all_else_and_uses_what_has_been_freed(database, tmp_path, monkeypatch):
    files.drop_unused_files(database, [files.add_file(database, "old", io.BytesIO(bytes(3 * MB)))])
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=sqlite.RESERVE_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(Unavailable, match="too full for this file"):
        files.add_file(database, "large", io.BytesIO(bytes(5 * MB)))
    files.add_file(database, "small", io.BytesIO(bytes(2 * MB)))
    assert [row.name for row in database.read(schema.files.select())] == ["room.dxf", "small"]


def test_the_file_and_its_log_stay_bounded_under_readers_that_overlap(database, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "LONG_LOG_BYTES", MB)
    monkeypatch.setattr(sqlite, "TRIM_EVERY_S", 0)
    monkeypatch.setattr(sqlite, "TRIM_WAIT_MS", 0)

    def store_and_prune():
        files.drop_unused_files(database, [files.add_file(database, "rows", io.BytesIO(bytes(MB // 2)))])

    with database.one_moment() as long_read:
        long_read.execute(schema.files.select()).all()
        for _ in range(10):
            store_and_prune()
        assert Path(tmp_path, "bench.floortwin-wal").stat().st_size > 4 * MB
    for _ in range(10):
        store_and_prune()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 3 * MB


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:4096] + bytes(len(whole) - 4096),
        lambda whole: whole.replace(b'"file_ids"', b"\0" * 10),
    ],
    ids=["cut short", "zeroed", "one record"],
)
def test_a_damaged_file_is_named_and_left_as_it_is(bench_site, tmp_path, damage):
    (path := tmp_path / "site").write_bytes(content := damage(bench_site.read_bytes()))
    with pytest.raises(Unavailable, match=r"is damaged.*Import a backup"), Database(path) as database:
        Bench(database)
    assert path.read_bytes() == content
