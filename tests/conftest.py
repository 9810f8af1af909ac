import shutil

import pytest
from hypothesis import settings

from benchmarks.report import DATA
from benchmarks.running import RunningTwin, launch_browser
from tests.bench import add_room
from twin.store.database import Database

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--require-programs", action="store_true", help="fail, not skip, without a system program"
    )


@pytest.fixture(scope="session")
def data():
    """The folder of real plans and surveys."""
    if not DATA.is_dir():
        pytest.skip("The real data sets are absent: set FLOORTWIN_DATA to their folder.")
    return DATA


@pytest.fixture(scope="session")
def program(pytestconfig):
    """Finds a system program by any of its names."""

    def find(*names):
        for path in filter(None, map(shutil.which, names)):
            return path
        give_up = pytest.fail if pytestconfig.getoption("--require-programs") else pytest.skip
        return give_up(f"Install {names[0]} and put it on the PATH (on Debian: apt install {names[0]}).")

    return find


@pytest.fixture(scope="session")
def browser(program):
    with launch_browser(program("chromium", "chromium-browser", "google-chrome", "chrome")) as launched:
        yield launched


@pytest.fixture
def database(tmp_path):
    """A site that holds the bench's room."""
    with Database(tmp_path / "bench.floortwin") as opened:
        add_room(opened)
        yield opened


@pytest.fixture
def start(tmp_path):
    """Starts real servers, as in start("demo"), and stops them after the test."""
    started = []

    def start_twin(*arguments, **options):
        started.append(RunningTwin(arguments, tmp_path, **options))
        return started[-1]

    yield start_twin
    for twin in started:
        twin.stop()
        assert "Traceback" not in twin.log()
