import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from twin.errors import InputError
from twin.store import files, schema
from twin.store.database import Database


def test_a_failed_write_leaves_nothing_even_of_a_nested_one(database):
    with pytest.raises(ZeroDivisionError), database.write():
        database.set_setting("key", 1)
        raise ZeroDivisionError
    assert database.setting("key") is None


def test_concurrent_writers_lose_nothing(database):
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: database.set_setting(str(number), number), range(100)))
    assert [database.setting(str(number)) for number in range(100)] == list(range(100))


@pytest.mark.sqlite_file("it moves the file.")
def test_a_site_has_one_owner_and_is_one_file_when_closed(tmp_path):
    with Database(tmp_path / "site") as first, pytest.raises(InputError, match="open in another"):
        first.set_setting("key", "kept")
        Database(f"sqlite:///{tmp_path}/site")
    (tmp_path / "site").rename(tmp_path / "moved")
    with Database(tmp_path / "moved") as moved:
        assert moved.setting("key") == "kept"


def test_what_is_not_a_site_is_refused_and_left_whole(tmp_path):
    (tmp_path / "survey.csv").write_text("x,y\n" * 100)
    sqlite3.connect(tmp_path / "other.db").executescript("create table t (a)").connection.close()
    newer = "create table file_chunks (a); create table alembic_version as select '9999' as version_num"
    sqlite3.connect(tmp_path / "newer").executescript(newer).connection.close()
    for name, reason in (
        ("survey.csv", "not a database"),
        ("other.db", "another program"),
        ("newer", "newer"),
    ):
        with pytest.raises(InputError, match=reason):
            Database(tmp_path / name)
    assert (tmp_path / "survey.csv").read_text() == "x,y\n" * 100


def test_a_file_comes_back_whole_under_a_plain_name(database):
    content = bytes(range(256)) * 10_000
    with files.file_on_disk(database, files.add_file(database, "../a/b.csv", io.BytesIO(content))) as path:
        assert (path.name, path.read_bytes()) == ("_a_b.csv", content)


def test_a_file_over_the_limit_leaves_nothing(database):
    with pytest.raises(InputError, match="over the limit"):
        files.add_file(database, "big.csv", io.BytesIO(bytes(2**21)), most_bytes=2**20)
    assert len(database.read(schema.file_chunks.select())) == 1  # the room's
