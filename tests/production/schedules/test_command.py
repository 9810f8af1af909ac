import csv
import json

import pytest

from tests.app.conftest import floortwin  # noqa: F401
from tests.production.schedules.test_search import MONDAY_S, RUNNING, SHOP
from twin.production.tables.write import write_shop

pytestmark = pytest.mark.usefixtures("files")


@pytest.fixture
def schedule(request):
    run = request.getfixturevalue("floortwin")
    return lambda *arguments, **options: run("schedule", "--seconds", 0, *arguments, **options)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "jobs.txt").write_text("1 2 1.0\n2 1 0 3 1 1 4\n")
    (tmp_path / "now.json").write_text(RUNNING.model_dump_json().replace('"step":0', '"step":1'))
    write_shop(SHOP, tmp_path / "shop", "Made up")


def test_a_job_shop_file_gives_the_published_form(schedule):
    assert json.loads(schedule("jobs.txt", "--json")) == {
        "makespan": 7,
        "bound": 7,
        "status": "optimal",
        "operations": [
            {"job": 1, "step": 1, "machine": 1, "start": 0, "end": 3},
            {"job": 1, "step": 2, "machine": 2, "start": 3, "end": 7},
        ],
    }
    assert schedule("jobs.txt") == "job,step,machine,start,end\n1,1,1,0,3\n1,2,2,3,7\n"


def test_a_shop_is_rescheduled_around_a_breakdown(schedule):
    printed = schedule("shop", "--start", "2027-01-04", "--down", "Saw=2027-01-05 11:30")
    first = next(csv.DictReader(printed.splitlines()))
    assert (first["machine"], first["start"], first["step"]) == ("Saw", "2027-01-05 11:30:00", "Cut")


def test_running_work_stays_where_it_is(schedule):
    printed = json.loads(schedule("shop", "--standing", "now.json", "--goal", "energy", "--json"))
    first = printed["operations"][0]
    assert (first["step"], first["end_s"]) == (1, MONDAY_S + 8 * 3600 + 600)
    assert printed["bound"] <= printed["energy_kwh"] <= printed["first_come"]["energy_kwh"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.txt"], "absent.txt: it cannot be read: No such file"),
        (["jobs.txt", "--goal", "energy"], "need a shop's tables"),
        (["jobs.txt", "--seconds", "nan"], "--seconds"),
        (["shop", "--start", "soon"], "--start soon: write a time as"),
        (["shop", "--down", "Drill=2030-01-01"], "one of Saw, Mill"),
        (["shop", "--start", "2027-01-04", "--down", "Saw=2027-01-03"], "not after the start"),
        (["shop", "--standing", "jobs.txt"], "jobs.txt: "),
    ],
)
def test_bad_input_is_refused_with_its_cause(schedule, arguments, cause):
    assert cause in schedule(*arguments, status=2)


def test_a_standing_that_contradicts_the_orders_is_refused(schedule, tmp_path):
    standing = json.loads((tmp_path / "now.json").read_text())
    too_many = [standing["lots"][0] | {"parts": 10_000}]
    for change, cause in (
        ({"done": {"Typo": 1}}, "no such order"),
        ({"lots": too_many}, "than were ordered"),
    ):
        (tmp_path / "now.json").write_text(json.dumps(standing | change))
        assert cause in schedule("shop", "--standing", "now.json", status=2)
