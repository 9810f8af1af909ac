import re

import ezdxf
import pytest
import shapely

from twin.errors import InputError
from twin.plan.model import Role
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan

HALL, OFFICE, MEETING_ROOM = (85, 32), (7, 39), (20, 33.2)


@pytest.mark.parametrize(
    ("name", "given", "unit", "size_m"),
    [
        ("factory_furnished.dxf", None, "cm", (105.9, 32.9)),
        ("learning_center.dxf", None, "mm", (70.2, 21.75)),
        ("hall_offices.dxf", "m", "m", (50.48, 20.48)),
        ("house_inches.dxf", "in", "in", (20.22, 14.33)),
        ("ros/depot.yaml", None, "m", (30.2, 15.35)),
        ("ros/tb3_sandbox.yaml", None, "m", (19.2, 19.2)),
    ],
)
def test_each_plan_has_its_true_size(data, name, given, unit, size_m):
    plan = read_plan(data / "plans" / name, PlanOptions(unit=given))
    assert plan.unit == unit
    assert (plan.width_m, plan.height_m) == pytest.approx(size_m, abs=0.02)


@pytest.mark.parametrize(
    ("name", "given", "advice"),
    [
        ("hall_offices.dxf", None, "(50.5 × 20.5 m): give --unit m."),
        ("house_inches.dxf", None, "(20.2 × 14.3 m): give --unit in."),
        ("house_inches.dxf", "m", "give --unit in."),
        ("learning_center.dxf", "m", "give --unit mm."),
    ],
)
def test_a_wrong_unit_is_refused_with_the_right_one(data, name, given, advice):
    with pytest.raises(InputError, match=f"^{name}: .*{re.escape(advice)}"):
        read_plan(data / "plans" / name, PlanOptions(unit=given))


def test_a_robot_crosses_the_factory_but_stays_out_of_its_yard(data, can_drive):
    plan = read_plan(data / "plans/factory_furnished.dxf")
    assert can_drive(plan, HALL, OFFICE, MEETING_ROOM)
    assert not plan.footprint.contains(shapely.Point(20, 24))


def test_the_factory_reads_the_same_when_its_layers_are_only_numbered(data, tmp_path, can_drive):
    document = ezdxf.readfile(data / "plans/factory_furnished.dxf")
    numbers = {}
    for entity in document.modelspace():
        entity.dxf.layer = numbers.setdefault(entity.dxf.layer, f"L{len(numbers)}")
    document.saveas(tmp_path / "numbered.dxf")
    plan = read_plan(tmp_path / "numbered.dxf")
    roles = {layer.name: layer.role for layer in plan.layers}
    assert {name: roles[number] for name, number in numbers.items() if roles[number] != Role.DRAWING} == {
        "Walls": Role.WALL,
        "Doors": Role.DOOR,
        "Furnitures": Role.EQUIPMENT,
        "Toilets_Details": Role.EQUIPMENT,
    }
    assert (plan.width_m, plan.height_m) == pytest.approx((105.9, 32.9), abs=0.02)
    assert can_drive(plan, HALL, OFFICE)


@pytest.mark.parametrize("exploded", [False, True])
def test_doors_and_dimensions_on_the_wall_layer_seal_no_office(data, tmp_path, can_drive, exploded):
    document = ezdxf.readfile(data / "plans/hall_offices.dxf")
    for dimension in document.modelspace().query("DIMENSION") if exploded else ():
        dimension.explode()
    document.saveas(tmp_path / "hall.dxf")
    plan = read_plan(tmp_path / "hall.dxf", PlanOptions(unit="m"))
    assert (plan.width_m, plan.height_m) == pytest.approx((50.48, 20.48), abs=0.02)
    assert can_drive(plan, (1300, 2137), *((x, 2123.5) for x in (1284, 1293, 1303, 1315, 1325)))
    assert plan.obstacles.contains(shapely.Point(1286, 2129.1)), "a bench beside its dimension"
    assert "Factory hall" in {label.text for label in plan.labels}


def test_the_same_grey_is_free_in_one_ros_map_and_unknown_in_the_other(data):
    depot, sandbox = (read_plan(data / "plans/ros" / name) for name in ("depot.yaml", "tb3_sandbox.yaml"))
    assert depot.layers[1].shapes.is_empty
    assert sandbox.obstacles.contains(shapely.Point(-8, -8))
    assert not sandbox.obstacles.intersects(shapely.Point(-2, -0.5))


def test_the_office_picture_lies_in_the_coordinates_of_its_survey(data):
    options = PlanOptions(metres_per_pixel=0.0296, origin_px=(22, 9), x_axis="down", y_axis="right")
    plan = read_plan(data / "radio/ble-office/plan.png", options)
    assert plan.backdrop.bounds == pytest.approx((-0.28, -0.67, 20.97, 18.28), abs=0.01)
    receivers = shapely.points([(7.0, 7.09), (7.18, 0.68), (0.71, 6.16), (7.18, 17.64), (17.77, 6.33)])
    assert shapely.dwithin(plan.obstacles, receivers, 0.05).all()
    assert plan.obstacles.distance(shapely.Point(11.4, 9)) > 0.8
