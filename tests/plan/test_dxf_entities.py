import math

import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Point
from shapely.affinity import rotate, scale, translate

from twin.errors import InputError
from twin.plan.model import Role
from twin.plan.read import read_plan

MACHINES = {"layer": "Machines"}


@pytest.fixture
def hall(drafter):
    drafter.box(-20, -20, 20, 20)
    return drafter


def equipment(plan):
    return plan.shapes(Role.EQUIPMENT)


def add_square_block(document, name, layer="0"):
    block = document.blocks.new(name)
    block.add_lwpolyline([(1, 0), (3, 0), (3, 1), (1, 1)], close=True, dxfattribs={"layer": layer})
    return block


@pytest.mark.parametrize(
    ("draw", "area_m2"),
    [
        (lambda space: space.add_circle((0, 0), 2, MACHINES), 4 * math.pi),
        (lambda space: space.add_ellipse((0, 0), (4, 0), 0.5, dxfattribs=MACHINES), 8 * math.pi),
        (
            lambda space: space.add_lwpolyline(
                [(-2, 0, 1), (2, 0, 0)], "xyb", close=True, dxfattribs=MACHINES
            ),
            2 * math.pi,
        ),
        (lambda space: space.add_polyline2d([(0, 0), (3, 0), (0, 2)], close=True, dxfattribs=MACHINES), 3),
        (lambda space: space.add_solid([(0, 0), (3, 0), (0, 2), (3, 2)], MACHINES), 6),
        (
            lambda space: (
                space.add_arc((0, 0), 2, 0, 180, dxfattribs=MACHINES),
                space.add_line((-2, 0), (2, 0), MACHINES),
            ),
            2 * math.pi,
        ),
        (
            lambda space: space.add_lwpolyline([(0, 0), (5, 0)], dxfattribs={**MACHINES, "const_width": 0.4}),
            2,
        ),
        (lambda space: space.add_circle((0, 0), 2, MACHINES).to_spline(), 4 * math.pi),
        (
            lambda space: space.add_hatch(dxfattribs=MACHINES).paths.add_edge_path().add_arc((0, 0), 2),
            4 * math.pi,
        ),
    ],
    ids=["circle", "ellipse", "bulge", "polyline", "solid", "arc and line", "wide line", "spline", "hatch"],
)
def test_closed_outlines_of_any_kind_become_solid_machines(hall, draw, area_m2):
    draw(hall.space)
    assert equipment(hall.read()).area == pytest.approx(area_m2, rel=0.005)


def test_a_hatched_wall_keeps_the_room_as_its_island(drafter):
    hatch = drafter.space.add_hatch(dxfattribs={"layer": "Walls"})
    for ring in (shapely.box(0, 0, 20, 10), shapely.box(0.25, 0.25, 19.75, 9.75)):
        hatch.paths.add_polyline_path(ring.exterior.coords)
    assert drafter.read().obstacles.area == pytest.approx(200 - 19.5 * 9.5)


def test_a_large_labelled_hatch_that_stands_free_is_solid_and_no_floor(hall):
    hatch = hall.space.add_hatch(dxfattribs={"layer": "Walls"})
    hatch.paths.add_polyline_path(shapely.box(0, 0, 10, 8).exterior.coords)
    hall.text("Furnace", 5, 4)
    assert hall.read().obstacles.area == pytest.approx(80)


def test_a_curved_screen_the_size_of_a_door_swing_is_a_wall(hall):
    hall.space.add_arc((0, 0), 1, 0, 90, dxfattribs={"layer": "Walls"})
    assert hall.read().obstacles.dwithin(Point(0.707, 0.707), 0.01)


def test_a_multiline_is_a_wall(drafter):
    wall = drafter.space.add_mline(
        [(0, 0), (20, 0), (20, 10), (0, 10)], close=True, dxfattribs={"layer": "Walls"}
    )
    wall.set_scale_factor(0.2)
    assert drafter.read().bounds == pytest.approx((-0.2, -0.2, 20.2, 10.2))


@settings(max_examples=20)
@given(
    rotation=st.integers(0, 359),
    xscale=st.sampled_from([-2, -1, 1, 1.5]),
    flipped=st.booleans(),
    columns=st.integers(1, 2),
)
def test_nested_mirrored_and_arrayed_blocks_land_in_world_coordinates(
    new_drafter, rotation, xscale, flipped, columns
):
    drafter = new_drafter()
    drafter.box(-30, -30, 30, 30)
    add_square_block(drafter.document, "inner").block.dxf.base_point = (0.5, 0.25)
    drafter.document.blocks.new("outer").add_blockref("inner", (1, 2), {"rotation": 90})
    placement = {
        **MACHINES,
        "rotation": rotation,
        "xscale": xscale,
        "extrusion": (0, 0, -1 if flipped else 1),
    }
    drafter.space.add_blockref("outer", (5, 3), placement).grid((2, columns), (7, 6))
    in_outer = scale(shapely.box(0.25, 2.5, 1.25, 4.5), xscale, 1, origin=(0, 0))
    grid = shapely.union_all([translate(in_outer, 6 * c, 7 * r) for c in range(columns) for r in range(2)])
    expected = scale(translate(rotate(grid, rotation, (0, 0)), 5, 3), -1 if flipped else 1, 1, origin=(0, 0))
    assert shapely.union_all(equipment(drafter.read())).symmetric_difference(expected).area < 0.02


def test_off_frozen_and_invisible_things_are_left_out(hall):
    hall.document.layers.add("Machines old").off()
    hall.document.layers.add("Machines planned").freeze()
    add_square_block(hall.document, "inherits")
    add_square_block(hall.document, "own layer", layer="Machines")
    hall.box(0, 0, 1, 1, "MACHINES OLD")
    hall.box(0, 2, 1, 3, "Machines planned")
    hall.space.add_circle((0, 5), 1, {**MACHINES, "invisible": 1})
    hall.space.add_blockref("inherits", (5, 0), {"layer": "Machines old"})
    hall.space.add_blockref("own layer", (5, 5), {"layer": "Machines planned"})
    hall.space.add_blockref("own layer", (5, 10), {"layer": "Machines old"})
    plan = hall.read()
    assert equipment(plan).bounds == (6, 10, 8, 11)
    assert "off or frozen: Machines old, Machines planned" in plan.notes[0]


def test_text_becomes_labels_also_inside_blocks(hall):
    block = add_square_block(hall.document, "press")
    block.add_mtext(r"{\fArial;Press}\P7", {"insert": (2, 0.5), "attachment_point": 5})
    hall.space.add_blockref("press", (5, 5), {**MACHINES, "xscale": -1})
    hall.text("<b>Stores</b>", -4, 2)
    plan = hall.read()
    assert {(label.text, label.x, label.y) for label in plan.labels} == {
        ("Press 7", 3, 5.5),
        ("<b>Stores</b>", -4, 2),
    }
    assert not plan.obstacles.dwithin(Point(-4, 2), 3)


def test_a_block_that_contains_itself_is_refused(hall):
    add_square_block(hall.document, "A").add_blockref("B", (0, 0))
    add_square_block(hall.document, "B").add_blockref("A", (0, 0))
    hall.space.add_blockref("A", (0, 0))
    with pytest.raises(InputError, match=r"plan\.dxf: block 'A' contains itself: A > B > A"):
        hall.read()


@pytest.mark.parametrize(("levels", "copies", "limit"), [(12, 10, "500,000 shapes"), (40, 1, "32 deep")])
def test_explosive_nesting_is_refused_by_a_stated_limit(hall, levels, copies, limit):
    add_square_block(hall.document, "B0")
    for level in range(1, levels):
        block = hall.document.blocks.new(f"B{level}")
        for copy in range(copies):
            block.add_blockref(f"B{level - 1}", (copy, 0))
    hall.space.add_blockref(f"B{levels - 1}", (0, 0))
    with pytest.raises(InputError, match=limit):
        hall.read()


def test_an_endless_array_is_refused(hall):
    hall.document.blocks.new("empty")
    hall.space.add_blockref("empty", (0, 0)).grid((30_000, 30_000), (1, 1))
    with pytest.raises(InputError, match=r"at block 'empty' .* 500,000 shapes"):
        hall.read()


def test_what_cannot_be_read_is_named_and_the_rest_is_kept(hall):
    hall.space.add_blockref("elsewhere", (0, 0))
    hall.line((0, 0), (math.nan, 1))
    plan = hall.read()
    assert plan.bounds == (-20, -20, 20, 20)
    assert "'elsewhere'" in plan.notes[0]
    assert "1 × damaged LINE" in plan.notes[0]


def test_a_tiny_circle_very_far_away_is_only_a_stray(hall):
    hall.space.add_circle((9e10, 9e10, 9e10), 1e-4, MACHINES)
    assert equipment(hall.read()).is_empty


def test_binary_dxf_with_a_capital_suffix_is_read(hall, tmp_path):
    hall.document.saveas(tmp_path / "PLAN.DXF", fmt="bin")
    assert read_plan(tmp_path / "PLAN.DXF").bounds == (-20, -20, 20, 20)


def test_a_file_without_its_end_is_repaired_and_says_so(hall):
    hall.read()
    hall.path.write_text(hall.path.read_text().partition("OBJECTS")[0].removesuffix("  0\nSECTION\n  2\n"))
    plan = read_plan(hall.path)
    assert plan.bounds == (-20, -20, 20, 20)
    assert "repaired" in plan.notes[0]


@settings(max_examples=30)
@given(
    cut=st.floats(0, 1),
    junk=st.binary(max_size=8),
    keep_rest=st.booleans(),
    form=st.sampled_from(["asc", "bin"]),
)
def test_damage_anywhere_gives_a_plan_or_a_plain_message(new_drafter, cut, junk, keep_rest, form):
    drafter = new_drafter()
    drafter.two_rooms()
    drafter.document.saveas(drafter.path, fmt=form)
    whole = drafter.path.read_bytes()
    at = int(cut * len(whole))
    drafter.path.write_bytes(whole[:at] + junk + whole[at + 4 :] * keep_rest)
    try:
        assert read_plan(drafter.path).footprint.area > 0
    except InputError as error:
        assert str(error).startswith("plan.dxf: ")


def test_a_mesh_that_claims_more_corners_than_it_has_is_left_out(drafter):
    drafter.two_rooms()
    mesh = drafter.space.add_polymesh((2, 2))
    mesh.dxf.m_count = mesh.dxf.n_count = 30_000
    assert "1 × damaged POLYLINE" in " ".join(drafter.read().notes)


def test_a_spline_through_very_many_points_passes_through_them(drafter):
    drafter.two_rooms()
    drafter.space.add_spline([(1 + at / 200, 3) for at in range(1_401)], dxfattribs={"layer": "Machines"})
    [machines] = [layer for layer in drafter.read().layers if layer.name == "Machines"]
    assert machines.shapes.bounds == (1, 3, 8, 3)
