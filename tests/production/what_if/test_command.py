import json

import pytest

from tests.app.conftest import floortwin  # noqa: F401
from tests.production.what_if.shops import HOUR, MONDAY
from twin.demo.lab import LAB_DXF
from twin.demo.shop import lab_shop
from twin.production.tables.write import write_shop


@pytest.fixture
def what_if(floortwin, tmp_path):  # noqa: F811
    write_shop(lab_shop(MONDAY).model_copy(update={"time_zone": "Europe/Berlin"}), tmp_path / "lab", "Lab")

    def run(*options, status=0):
        return floortwin("what-if", "lab", "--start", "2026-01-05", "--runs", 3, *options, status=status)

    return run


def test_every_kind_of_change_can_be_given_at_once(what_if):
    options = [
        *("--mix", "Bracket=1.5", "--add-machine", "CMM=5,3", "--add-robots", 2, "--move", "CMM (2)=6,3"),
        *("--down", "FMC 2=2026-01-06 08:00..2026-01-06 12:00", "--down", "Binder jet"),
        *("--move-maintenance", "FMC 1=2026-01-07T23:00Z", "--plan", LAB_DXF),
    ]
    found = json.loads(what_if(*options, "--json"))
    assert (found["simulated"], found["start_s"], len(found["changes"])) == (True, MONDAY - HOUR, 7)
    assert "Move the maintenance of FMC 1 from Wed 2026-01-07 10:00 to Thu 2026-01-08 00:00" in found["words"]
    assert found["comparison"]["changed"]["machines"]["Binder jet"]["down"] == 1


def test_the_table_is_labelled_and_gives_verdicts_and_suggestions(what_if):
    printed = what_if("--add-robots", 1, "--days", 2, "--suggest")
    assert printed.startswith("Simulated")
    assert "within the noise" in printed
    assert "Simulated gain" in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--mix", "Bracket"), "--mix Bracket: The value is missing"),
        (("--mix", "Bracket=nan"), "--mix Bracket=nan: factor"),
        (("--down", "CMM=soon"), "soon: write a time as"),
        (("--down", "CMM=2026-01-07..2026-01-06"), "must end after it starts"),
        (("--down", "CMM=2025-01-06..2025-01-07"), "outside the simulated period"),
        (("--down", "CMM=2026-02-01.."), "outside the simulated period"),
        (("--move-maintenance", "FMC 1=2026-03-01"), "outside the simulated period"),
        (("--move", "Lathe=1,2"), "no machine named Lathe"),
        (("--runs", 1), "runs"),
        (("--start", "2020-01-01"), "No order is open"),
    ],
)
def test_bad_options_are_refused_with_their_cause(what_if, options, cause):
    assert cause in what_if(*options, status=2)
