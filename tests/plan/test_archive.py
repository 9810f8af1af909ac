import gzip
import subprocess
import sys

import pytest
import shapely

from twin.errors import InputError
from twin.plan.archive import plan_from_bytes, plan_to_bytes
from twin.plan.model import Backdrop, Label, Layer, Plan, Role

PLAN = Plan(
    "Halle Süd",
    "mm",
    (Layer("Wände", Role.WALL, shapely.box(0, 0, 0.1, 1 / 3), shapely.GeometryCollection()),),
    shapely.box(0, 0, 20, 10),
    (Label("車間", 1.5, 2.5),),
    Backdrop(bytes(range(256)), (0, 0, 20, 10)),
    0.05,
    ("A note.",),
)


def test_a_stored_plan_comes_back_exactly():
    assert plan_from_bytes(plan_to_bytes(PLAN)) == PLAN


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        plan_from_bytes(gzip.compress(b'{"version": 99}', mtime=0))


@pytest.mark.parametrize(
    "data", [b"", b"junk", plan_to_bytes(PLAN)[:-20], gzip.compress(b'{"version": 1}', mtime=0)]
)
def test_a_damaged_plan_says_so(data):
    with pytest.raises(InputError, match="damaged"):
        plan_from_bytes(data)


def test_opening_a_stored_plan_imports_no_reader():
    program = (
        "import sys, twin.plan.archive, twin.plan.read; print({'ezdxf', 'scipy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
