import shutil
import signal

import pytest
from hypothesis import settings

from benchmarks.report import DATA
from benchmarks.running import RunningTwin, launch_browser
from tests.bench import add_room
from twin.store.database import Database
from twin.traffic.scenarios.sketch import Sketch, add
from twin.traffic.scenarios.staging import stage

pytest_plugins = ["tests.postgresql.plugin"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

MOST_BROWSERS = 2
"""At once. More would starve the simulated robots on two cores."""
ARMS = {"north": (0, 150), "east": (150, 0), "south": (0, -150), "west": (-150, 0)}


def pytest_addoption(parser):
    parser.addoption(
        "--require-programs", action="store_true", help="fail, not skip, without a system program"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """With `--dist loadgroup` a file stays with one worker, and the long groups are begun first."""
    if not config.getoption("loadgroup", False):
        return
    with_browser = sorted({item.path for item in items if "browser" in item.fixturenames})
    lanes = {path: number % MOST_BROWSERS for number, path in enumerate(with_browser)}
    items.sort(key=lambda item: (lanes.get(item.path, MOST_BROWSERS), item.path.name != "test_install.py"))
    for item in items:
        group = f"browser-{lanes[item.path]}" if item.path in lanes else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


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
    executable = program("chromium", "chromium-browser", "google-chrome", "chrome")
    with launch_browser(executable, "--disable-gpu") as launched:  # an emulated GPU costs more than none
        yield launched


@pytest.fixture(scope="session")
def bench_site(tmp_path_factory):
    with Database(path := tmp_path_factory.mktemp("bench") / "bench.floortwin") as opened:
        add_room(opened)
    return path


@pytest.fixture
def database(bench_site, tmp_path):
    """A site that holds the bench's room."""
    with Database(shutil.copy(bench_site, tmp_path)) as opened:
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
        was_killed = twin.process.returncode == -signal.SIGKILL  # a child that was just starting complains
        assert was_killed or "Traceback" not in twin.log()


@pytest.fixture(scope="session")
def crossroads_config(tmp_path_factory):
    """The sumocfg of one signal, `centre`, with ten minutes of demand that is heavier from east and west.

    Its roads are `north_in`, `north_out` and so on, with two lanes each.
    """
    sketch = Sketch()
    add(sketch.nodes, "node", id="centre", x=0, y=0, type="traffic_light")
    for arm, (x, y) in ARMS.items():
        add(sketch.nodes, "node", id=arm, x=x, y=y)
        street = {"numLanes": 2, "speed": 13.89, "name": f"{arm.title()} Street"}
        add(sketch.edges, "edge", id=f"{arm}_in", from_=arm, to="centre", **street)
        add(sketch.edges, "edge", id=f"{arm}_out", from_="centre", to=arm, **street)
        for other in [each for each in ARMS if each != arm]:
            per_hour = (500 if x else 150) if ARMS[other] == (-x, -y) else 50
            way = {"from_": f"{arm}_in", "to": f"{other}_out", "departLane": "best", "departSpeed": "max"}
            add(
                sketch.demand,
                "flow",
                id=f"{arm}_{other}",
                begin=0,
                end=600,
                probability=per_hour / 3600,
                **way,
            )
    return sketch.write(tmp_path_factory.mktemp("drawn"), "crossroads", 600)


@pytest.fixture(scope="session")
def crossroads(crossroads_config, tmp_path_factory):
    """The same, staged, with a sensor on each of the eight lanes that lead in."""
    return stage(crossroads_config, tmp_path_factory.mktemp("crossroads"), confined=False)
