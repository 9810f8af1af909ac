import os
import signal
import traceback
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from app.commands import serving
from app.server import web_application
from benchmarks.running import wait_until
from layouts.site import SiteInfo
from tests.bench import Bench, add_room
from tests.postgresql.cluster import PASSWORD
from twin.errors import InputError, Unavailable
from twin.store.database import Database

HOLDER = "SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database WHERE granted AND datname = '{}'"


def holder_of(postgresql, url):
    return postgresql.administer(HOLDER.format(url.rpartition("/")[2]) + " AND locktype = 'advisory'")


def stores(database, value):
    with suppress(Unavailable):
        database.set_setting("key", value)
        return database.setting("key") == value


def test_urls_work_as_hosts_give_them_and_no_password_is_ever_told(postgresql):
    url = postgresql.new_site("TEMPLATE template0")
    with pytest.raises(InputError, match="holds no site"):
        Database(url, read_only=True)
    for scheme in ("postgres", "postgresql", "postgresql+psycopg2"):
        with Database(f"{url.replace('postgresql', scheme).replace('-', '%2D')}?sslmode=prefer") as database:
            assert stores(database, scheme)
            assert "0815" not in f"{database.name} {database.backup_folder}"
    for wrong, cause in [
        (url.replace(PASSWORD, "0815"), "password authentication failed"),
        (f"{url}x", "does not exist"),
        (f"{url}?sslmode=require", "does not support SSL"),
        (
            postgresql.new_site("TEMPLATE template0 ENCODING SQL_ASCII LOCALE_PROVIDER libc"),
            "must be in UTF-8",
        ),
        *((url.replace("-", sign), "%40 for @") for sign in ("@", "/", "%z")),
        (url.replace("://", ":/"), "cannot be read"),
        (url.replace("postgresql", "mysql"), "A site is a file, or a URL"),
        (f"host=127.0.0.1 password={PASSWORD}", "A site is a file, or a URL"),
    ]:
        with pytest.raises(InputError, match=cause) as refusal:
            Database(wrong)
        assert "0815" not in "".join(traceback.format_exception(refusal.value, limit=0))


def test_a_restart_of_the_database_is_a_503_that_passes_and_the_lock_is_taken_again(postgresql, caplog):
    with Database(url := postgresql.new_site()) as database:
        add_room(database)
        bench = Bench(database)
        client = web_application(bench.twin, SiteInfo(""), "t")[0].test_client()
        before = bench.send((3, 3))
        postgresql.stop()
        try:
            refused = client.post("/api/v1/missions?token=t", json={"goal": [2, 2]})
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert "cannot be reached" in refused.json["error"] and database.trouble
            assert client.get("/api/v1/assets?token=t").json["assets"][0]["id"] == "r1"
        finally:
            postgresql.start()
        wait_until(lambda: holder_of(postgresql, url))
        wait_until(lambda: stores(database, 1))
        assert (bench.send((2, 2)), database.trouble) == (before + 1, "")
    assert "can be written again" in caplog.text and PASSWORD not in caplog.text


def test_the_twin_after_an_import_waits_for_a_database_that_has_gone_away(postgresql, monkeypatch):
    def sleep(_):
        if not waits:
            postgresql.start()
        waits.append(wait_until(lambda: holder_of(postgresql, url)))

    waits = []
    monkeypatch.setattr(serving, "time", SimpleNamespace(sleep=sleep))
    with Database(url := postgresql.new_site()) as database:
        add_room(database)
        postgresql.stop()
        assert serving._next_twin(database).snapshot.floors.plan_of(0) and waits


@pytest.mark.parametrize("other_stays", [True, False])
def test_nothing_is_written_once_another_has_taken_the_lock(postgresql, other_stays):
    with Database(url := postgresql.new_site()) as first, ExitStack() as other:
        with first.write():  # which keeps it from connecting again at once
            postgresql.administer(f"SELECT pg_terminate_backend({holder_of(postgresql, url)[0][0]}, 30000)")
            other.enter_context(Database(url))
            if not other_stays:
                other.close()
        with pytest.raises(Unavailable, match="out of date"):
            first.set_setting("key", 1)
        assert first.ousted == first.trouble


def test_a_frozen_server_is_given_up_and_holds_no_writer_for_ever(postgresql):
    with Database(f"{(url := postgresql.new_site())}?connect_timeout=2") as database:
        frozen = postgresql.process.pid, holder_of(postgresql, url)[0][0]
        try:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            with pytest.raises(Unavailable):
                database.set_setting("key", 1)
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
        wait_until(lambda: stores(database, 2))
