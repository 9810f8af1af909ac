"""`pytest --postgresql` runs the same tests with their sites in PostgreSQL."""

import os
from pathlib import Path

import pytest

from tests.postgresql.children import sitecustomize
from twin.store import database


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="keep every site in PostgreSQL")


def pytest_configure(config):
    config.addinivalue_line("markers", "sqlite_file(why): it is about the file, and skips with --postgresql")


def pytest_runtest_setup(item):
    if item.config.getoption("--postgresql") and (marker := item.get_closest_marker("sqlite_file")):
        pytest.skip(f"Only on SQLite: {marker.args[0]}")


@pytest.fixture(scope="session")
def postgresql(program):
    from tests.postgresql.cluster import Cluster

    with Cluster(program) as cluster:
        cluster.set_up()
        yield cluster


@pytest.fixture(scope="session", autouse=True)
def _sites_in_postgresql(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DATABASE_URL", raising=False)  # no test may touch a developer's own
        if cluster := request.config.getoption("--postgresql") and request.getfixturevalue("postgresql"):
            patch.setenv(sitecustomize.SERVER, cluster.url)
            patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent), prepend=os.pathsep)
            patch.setattr(database, "backend_of", sitecustomize.redirected(database.backend_of))
        yield cluster


@pytest.fixture(autouse=True)
def _dropping_databases(request, _sites_in_postgresql):
    """Each takes 8 MB."""
    is_own = _sites_in_postgresql and "tmp_path" in request.fixturenames
    folder = is_own and request.getfixturevalue("tmp_path")
    yield
    for path in folder.rglob("*") if folder else ():
        if (pointer := sitecustomize.pointed_at(path)) and pointer[1] == str(path):
            _sites_in_postgresql.administer(f"DROP DATABASE {pointer[0]} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_site(request, tmp_path, monkeypatch):
    """Where a new site may be made: a file, and then a database's URL."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # where a database's backups go
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql").new_site()
    if request.config.getoption("--postgresql"):
        pytest.skip("Only on SQLite: it runs on PostgreSQL too.")
    return str(tmp_path / "either.floortwin")
