import io

import pytest
import shapely
from PIL import Image, ImageDraw

from twin.errors import InputError
from twin.plan.model import Role
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan


@pytest.fixture
def picture(tmp_path):
    """Walls round the edge, a table centred on column 150 and row 30, and a speck."""
    image = Image.new("RGBA", (200, 100))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 199, 99), outline="black", width=2)
    pen.rectangle((140, 20, 160, 40), fill="orange")
    pen.point((60, 60), "black")
    image.save(tmp_path / "plan.png")
    return tmp_path / "plan.png"


def test_the_origin_is_the_bottom_left_corner(picture):
    plan = read_plan(picture, PlanOptions(metres_per_pixel=0.1))
    assert plan.bounds == plan.backdrop.bounds == (0, 0, 20, 10)
    assert plan.shapes(Role.EQUIPMENT).bounds == pytest.approx((14, 5.9, 16.1, 8))


@pytest.mark.parametrize(
    ("x_axis", "y_axis", "table"),
    [
        ("right", "up", (14, 5)),
        ("right", "down", (14, -5)),
        ("left", "up", (-14, 5)),
        ("left", "down", (-14, -5)),
        ("up", "right", (5, 14)),
        ("up", "left", (5, -14)),
        ("down", "right", (-5, 14)),
        ("down", "left", (-5, -14)),
    ],
)
def test_obstacles_and_backdrop_turn_together(picture, x_axis, y_axis, table):
    plan = read_plan(
        picture, PlanOptions(metres_per_pixel=0.1, origin_px=(10, 80), x_axis=x_axis, y_axis=y_axis)
    )
    assert plan.shapes(Role.EQUIPMENT).centroid.distance(shapely.Point(table)) < 0.01
    left, _, _, top = plan.backdrop.bounds
    pixel = (int((table[0] - left) * 10), int((top - table[1]) * 10))
    assert Image.open(io.BytesIO(plan.backdrop.png)).getpixel(pixel) == (255, 165, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "200 pixels wide.*--metres-per-pixel"),
        ({"metres_per_pixel": 50}, "but a building is"),
        ({"metres_per_pixel": 0.1, "x_axis": "down"}, "no right angle"),
    ],
)
def test_a_missing_or_impossible_setting_is_named(picture, options, cause):
    with pytest.raises(InputError, match=rf"plan\.png: .*{cause}"):
        read_plan(picture, PlanOptions(**options))
