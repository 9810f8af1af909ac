from itertools import combinations

import pytest
import shapely

from twin.demo.lab import LAB_DXF, draw_lab
from twin.plan.model import Role
from twin.plan.read import read_plan


@pytest.fixture(scope="module")
def lab():
    return read_plan(LAB_DXF)


def test_the_lab_is_51_by_30_feet_from_its_corner(lab):
    assert lab.bounds == pytest.approx((0, 0, 15.5448, 9.144), abs=0.001)
    assert lab.notes == ()


def test_seven_solid_machines_are_labelled_at_their_centres(lab):
    bodies = next(layer.shapes.geoms for layer in lab.layers if layer.name == "Q-EQPM")
    labels = sorted(lab.labels, key=lambda label: label.x)
    assert [label.text for label in labels] == [
        "FMC 1",
        "Laser printer",
        "Jet printer",
        "3D scanner",
        "CMM",
        "Binder jet",
        "FMC 2",
    ]
    for body, label in zip(sorted(bodies, key=lambda body: body.centroid.x), labels, strict=True):
        assert body.area > 1.5
        assert body.centroid.distance(shapely.Point(label.x, label.y)) < 0.01


def test_every_gap_is_a_full_aisle_or_too_narrow_to_enter(lab):
    things = [*shapely.get_parts(shapely.get_parts(lab.shapes(Role.EQUIPMENT))), lab.shapes(Role.WALL)]
    assert [gap for a, b in combinations(things, 2) if 0.5 < (gap := a.distance(b)) < 1.4] == []


def test_a_route_across_the_lab_has_to_bend(lab):
    assert lab.obstacles.intersects(shapely.LineString([(1.2, 4), (14.5, 4)]))


def test_the_committed_drawing_is_the_one_that_the_code_draws(lab, tmp_path):
    draw_lab().saveas(tmp_path / "lab.dxf")
    assert read_plan(tmp_path / "lab.dxf") == lab
