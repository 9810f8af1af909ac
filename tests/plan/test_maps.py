import math
import zipfile

import numpy as np
import pytest
import shapely
import yaml
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from twin.errors import InputError
from twin.plan.cells import cell_polygons
from twin.plan.model import Role
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan

GREYS = np.array([[0, 50, 100, 205, 254]], dtype=np.uint8)


def write_ros_map(folder, pixels=GREYS, **settings):
    Image.fromarray(pixels).save(folder / "map.png")
    settings = {"image": "map.png", "resolution": 1, "origin": [0, 0, 0], "free_thresh": 0.196} | settings
    (folder / "map.yaml").write_text(yaml.safe_dump(settings))
    return folder / "map.yaml"


def first_row(plan):
    """# for an occupied cell, ? for an unknown one."""
    occupied, unknown = (
        shapely.contains_xy(layer.shapes, np.arange(plan.width_m) + 0.5, 0.5) for layer in plan.layers
    )
    return "".join(np.select([occupied, unknown], ["#", "?"], "."))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_polygons_cover_exactly_the_blocked_cells(blocked):
    polygons = cell_polygons(blocked)
    rows, columns = np.indices(blocked.shape)
    assert polygons.is_valid
    assert polygons.area == blocked.sum()
    assert (shapely.contains_xy(polygons, columns + 0.5, len(blocked) - rows - 0.5) == blocked).all()


@pytest.mark.parametrize(
    ("settings", "cells"),
    [
        ({}, "##??."),
        ({"free_thresh": 0.25}, "##?.."),
        ({"occupied_thresh": 0.5}, "###?."),
        ({"negate": 1}, ".??##"),
        ({"mode": "Scale"}, "##..."),
        ({"mode": "raw"}, "..#??"),
    ],
)
def test_greys_are_read_as_map_server_reads_them(tmp_path, settings, cells):
    assert first_row(read_plan(write_ros_map(tmp_path, **settings))) == cells


def test_see_through_pixels_are_unknown_and_colours_are_averaged(tmp_path):
    pixels = np.array([[(255, 255, 255, 0), (255, 0, 0, 255), (255, 255, 255, 255)]], dtype=np.uint8)
    assert first_row(read_plan(write_ros_map(tmp_path, pixels, mode="scale"))) == "?#."


def test_sixteen_bit_greys_are_scaled(tmp_path):
    assert first_row(read_plan(write_ros_map(tmp_path, GREYS.astype(np.uint16) * 257))) == "##??."


def test_a_ros_map_turns_about_its_origin(tmp_path):
    plan = read_plan(write_ros_map(tmp_path, resolution=0.5, origin=[10, 20, math.pi / 2]))
    assert plan.bounds == pytest.approx((9.5, 20, 10, 22.5))
    assert plan.shapes(Role.WALL).bounds == pytest.approx((9.5, 20, 10, 21))
    assert plan.cell_m == 0.5
    assert read_plan(write_ros_map(tmp_path, origin=[0, 0, 0.3])).cell_m is None


def test_unknown_cells_can_be_opened_to_robots(tmp_path):
    plan = read_plan(write_ros_map(tmp_path), PlanOptions(roles={"unknown": Role.DRAWING}))
    assert plan.obstacles.area == 2


@pytest.mark.parametrize("way_out", ["parent", "absolute", "link"])
def test_an_upload_reads_no_picture_outside_its_folder(tmp_path, way_out):
    write_ros_map(tmp_path)
    (upload := tmp_path / "upload").mkdir()
    (upload / "link.png").symlink_to(tmp_path / "map.png")
    image = {"parent": "../map.png", "absolute": str(tmp_path / "map.png"), "link": "link.png"}[way_out]
    path = write_ros_map(upload, image=image)
    assert read_plan(path).width_m == 5
    with pytest.raises(InputError, match="outside the map's folder"):
        read_plan(path, confined=True)


def test_a_zip_carries_both_files_whatever_path_the_robot_wrote(tmp_path):
    write_ros_map(tmp_path, image="/home/robot/maps/map.png")
    with zipfile.ZipFile(tmp_path / "site.zip", "w") as archive:
        archive.write(tmp_path / "map.yaml", "maps/map.yaml")
    with pytest.raises(InputError, match=r"site\.zip: .* one 'map\.png' file, but this has 0"):
        read_plan(tmp_path / "site.zip", confined=True)
    with zipfile.ZipFile(tmp_path / "site.zip", "a") as archive:
        archive.write(tmp_path / "map.png", "maps/map.png")
    assert first_row(read_plan(tmp_path / "site.zip", confined=True)) == "##??."


def test_movingai_rows_count_down_from_the_top(tmp_path):
    (tmp_path / "small.map").write_bytes(b"type octile\r\nheight 2\r\nwidth 3\r\nmap\r\n@T.\r\n.GS\r\n")
    plan = read_plan(tmp_path / "small.map")
    assert (plan.bounds, plan.cell_m) == ((0, 0, 3, 2), 1)
    assert plan.layers[0].shapes.equals(shapely.box(0, 1, 2, 2))
