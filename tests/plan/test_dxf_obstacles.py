from itertools import pairwise

import pytest
import shapely
from shapely import Point, box

from twin.errors import InputError
from twin.plan.dxf.names import role_from_layer_name
from twin.plan.model import Role

LEFT_ROOM, RIGHT_ROOM = (3, 2), (17, 8)
BUILDING = pytest.approx((0, 0, 20, 10), abs=0.005)
TWO_ROOMS_WALL_M2 = pytest.approx(200 - 2 * 9.7 * 9.6 - 0.2, abs=0.01)


def roles(plan):
    return {layer.name: layer.role for layer in plan.layers}


def is_only_the_walls(plan):
    walls = shapely.get_parts(shapely.get_parts(plan.obstacles))
    return plan.bounds == BUILDING and plan.obstacles.area == TWO_ROOMS_WALL_M2 and len(walls) == 1


@pytest.mark.parametrize(
    ("role", "names"),
    [
        (
            Role.WALL,
            "A-WALL-FULL,S-COLS,A-GLAZ,Außenwände,01_MURS,Muros,Ściany,Стены,墙体,OfficeWalls,Outdoor wall",
        ),
        (Role.WALL, "Door-plan$0$A-WALL,furniture|Walls,Safety fence,Stützen,Buitenwanden"),
        (Role.DOOR, "A-DOOR,Türen,Portes,PUERTAS,A-WALL-OPENING,Двери,GarageDoor"),
        (Role.EQUIPMENT, "Q-EQPM,I-FURN,Maschinen,Möbel,Máquinas,Pallet racking,CONVEYORS,Office furniture"),
        (
            Role.DRAWING,
            "A-WALL-DIMS,A-ANNO-TTLB,Bemaßung,COTAS,Defpoints,S-STEM-WALL,A-AREA,Robot path,A-DOOR-IDEN",
        ),
        (None, "0,Layer1,Coffee,Wallet,Structure,Return"),
    ],
)
def test_names_give_roles(role, names):
    assert {name: role_from_layer_name(name) for name in names.split(",")} == dict.fromkeys(
        names.split(","), role
    )


def draw_swing_and_leaf(drafter):
    drafter.door(10.1, 4, "Walls")


def draw_bare_swing(drafter):
    drafter.space.add_arc((10.1, 4), 1, 0, 90, dxfattribs={"layer": "Walls"})


def draw_door_in_one_polyline(drafter):
    points = [(10.1, 4, 0), (11.1, 4, 0.41421), (10.1, 5, 0)]
    drafter.space.add_lwpolyline(points, "xyb", close=True, dxfattribs={"layer": "Walls"})


def draw_door_in_short_straight_pieces(drafter):
    drafter.outline(Point(10.1, 4).buffer(1, 8).boundary & box(10.1, 4, 12, 6), "Walls")
    drafter.line((10.1, 4), (11.1, 4))


def draw_double_door_with_thick_leaves(drafter):
    for y, start, end in ((4, 0, 90), (5, 270, 360)):
        drafter.space.add_arc((10.1, y), 0.5, start, end, dxfattribs={"layer": "Walls"})
        drafter.box(10.1, y - 0.02, 10.6, y + 0.02)


def draw_sliding_door_block(drafter):
    drafter.document.blocks.new("Sliding door 100").add_line((0, 0), (0, 1))
    drafter.space.add_blockref("Sliding door 100", (10, 4), {"layer": "Walls"})


def draw_room_outline(drafter):
    drafter.box(0.2, 0.2, 9.9, 9.8)


def draw_floor_hatch(drafter):
    hatch = drafter.space.add_hatch(dxfattribs={"layer": "Walls"})
    hatch.paths.add_polyline_path(box(0.2, 0.2, 9.9, 9.8).exterior.coords)


def draw_room_outline_among_machines(drafter):
    drafter.box(10.15, 0.25, 19.75, 9.75, "Machines")


def draw_centre_line(drafter):
    drafter.line((5, -3), (5, 13), linetype="CENTER")


def draw_grid_line_with_bubble(drafter):
    drafter.line((5, -3), (5, 13))
    drafter.space.add_circle((5, 13.5), 0.5, {"layer": "Walls"})
    drafter.text("B", 5, 13.5)


def draw_dimension_without_marks(drafter):
    for start, end in (((0, -2), (20, -2)), ((0, -0.1), (0, -2.2)), ((20, -0.1), (20, -2.2))):
        drafter.line(start, end)
    drafter.text("20000", 10, -1.7)


def draw_strays(drafter):
    drafter.line((4000, 4000), (4010, 4003))
    drafter.space.add_circle((-40, 5), 0.5, {"layer": "Walls"})
    drafter.box(30, 0, 32, 1, "Machines")


def draw_frame_with_title_block(drafter):
    drafter.box(-6, -8, 30, 16)
    drafter.box(-5.5, -7.5, 29.5, 15.5)
    drafter.box(20, -7.5, 29.5, -4)
    drafter.text("Scale 1:100", 25, -6)


def draw_paper_shaped_frame(drafter):
    drafter.box(-10, -10, 32, 19.7)


def draw_plain_frame_on_layer_zero(drafter):
    drafter.box(-40, -20, 60, 30, "0")


def draw_title_block_alone(drafter):
    drafter.box(22, 0, 32, 5)
    drafter.text("Drawn by", 27, 2)


@pytest.mark.parametrize(
    "draw",
    [
        draw_swing_and_leaf,
        draw_bare_swing,
        draw_door_in_one_polyline,
        draw_door_in_short_straight_pieces,
        draw_double_door_with_thick_leaves,
        draw_sliding_door_block,
        draw_room_outline,
        draw_floor_hatch,
        draw_room_outline_among_machines,
        draw_centre_line,
        draw_grid_line_with_bubble,
        draw_dimension_without_marks,
        draw_strays,
        draw_frame_with_title_block,
        draw_paper_shaped_frame,
        draw_plain_frame_on_layer_zero,
        draw_title_block_alone,
    ],
)
def test_what_is_only_drawn_neither_blocks_nor_adds_to_the_size(drafter, draw):
    drafter.two_rooms()
    draw(drafter)
    assert is_only_the_walls(drafter.read())


@pytest.mark.parametrize("explosions", [0, 1, 2])
@pytest.mark.parametrize(
    "style",
    [
        {"dimtsz": 0.12},
        {"dimblk": ""},
        {"dimblk": "ARCHTICK"},
        {"dimblk": "OPEN30"},
        {"dimblk": "", "dimtad": 0},
        {"dimblk": "DOT"},
    ],
    ids=str,
)
def test_dimensions_on_the_wall_layer_are_no_obstacles_however_exploded(drafter, style, explosions):
    drafter.two_rooms()
    sizes = {
        "dimtxt": 0.25,
        "dimasz": 0.25,
        "dimexo": 0.1,
        "dimexe": 0.15,
        "dimtad": 1,
        "dimgap": 0.1,
        "dimlfac": 1,
    }
    for base, start, end, angle in (
        ((0, -1), (0, 0), (10, 0), 0),
        ((0, -1), (10, 0), (20, 0), 0),
        ((0, -2), (0, 0), (20, 0), 0),
        ((5, 0), (4, 0.2), (4, 9.8), 90),
    ):
        drafter.space.add_linear_dim(
            base,
            start,
            end,
            angle=angle,
            dimstyle="Standard",
            override=sizes | style,
            dxfattribs={"layer": "Walls"},
        ).render()
    for kind in ("DIMENSION", "INSERT")[:explosions]:
        for entity in drafter.space.query(kind):
            entity.explode()
    for entity in drafter.space:
        entity.dxf.layer = "Walls"
    assert is_only_the_walls(drafter.read())


def test_a_wall_with_its_length_written_beside_it_stays_a_wall(drafter):
    corners = [(0, 0), (20, 0), (20, 10), (0, 10), (0, 0)]
    for start, end in pairwise(corners):
        drafter.line(start, end)
    drafter.text("20.0", 10, -0.3)
    assert drafter.read().obstacles.length == pytest.approx(60)


def test_a_rounded_wall_corner_is_no_door(drafter):
    drafter.outline(shapely.LineString([(19, 0), (0, 0), (0, 10), (20, 10), (20, 1)]))
    drafter.space.add_arc((19, 1), 1, 270, 360, dxfattribs={"layer": "Walls"})
    assert drafter.read().obstacles.dwithin(Point(19.707, 0.293), 0.01)


def test_a_plain_hall_around_an_office_or_racks_is_no_frame(drafter):
    drafter.box(0, 0, 42, 29.7)
    for x in range(4, 38, 3):
        drafter.box(x, 4, x + 1, 26)
    drafter.text("Plan of the stores", 20, 2)
    assert drafter.read().bounds == (0, 0, 42, 29.7)


def test_columns_and_machines_are_solid_and_rooms_are_not(drafter):
    drafter.two_rooms()
    drafter.box(4, 4, 4.6, 4.6)
    drafter.box(1, 6, 4, 9)
    drafter.box(13, 3, 18, 7, "Machines")
    drafter.space.add_circle((15, 5), 1, {"layer": "Machines"})
    obstacles = drafter.read().obstacles
    blocked = [obstacles.intersects(Point(place)) for place in ((4.3, 4.3), (15, 5), (17, 4), (2, 7), (7, 2))]
    assert blocked == [True, True, True, False, False]


def test_shapes_give_roles_when_names_say_nothing(drafter, can_drive):
    drafter.two_rooms("a")
    drafter.door(10.1, 4, "b")
    drafter.box(13, 3, 16, 5, "c")
    drafter.box(0.2, 0.2, 9.9, 9.8, "d")
    drafter.line((2, 4.5), (12, 4.5), "e")
    drafter.line((6, 9.8), (6, 6), "f")
    plan = drafter.read()
    assert list(roles(plan).values()) == ["wall", "door", "equipment", "drawing", "drawing", "wall"]
    assert can_drive(plan, LEFT_ROOM, RIGHT_ROOM)


def test_machines_that_share_a_layer_with_the_frame_still_block(drafter):
    drafter.two_rooms()
    drafter.box(-40, -20, 60, 30, "0")
    drafter.box(13, 3, 16, 5, "0")
    plan = drafter.read()
    assert plan.shapes(Role.EQUIPMENT).bounds == (13, 3, 16, 5)
    assert plan.bounds == BUILDING


def test_a_fence_drawn_in_dots_and_dashes_still_blocks(drafter):
    drafter.two_rooms()
    drafter.line((14, 0.2), (14, 6), "Fence", linetype="DASHDOT")
    assert drafter.read().obstacles.intersects(Point(14, 3))


def test_columns_alone_do_not_stand_in_for_walls_on_an_unnamed_layer(drafter):
    drafter.two_rooms("0")
    drafter.box(5, 5, 5.4, 5.4, "S-COLS")
    assert drafter.read().bounds == BUILDING


def test_chosen_walls_replace_the_guessed_ones(drafter):
    drafter.two_rooms("Notes")
    drafter.box(-5, -5, 30, 30, "Walls")
    plan = drafter.read(walls=("notes",))
    assert roles(plan) == {"Notes": Role.WALL, "Walls": Role.DRAWING}
    assert plan.bounds == BUILDING


def test_a_chosen_role_wins(drafter, can_drive):
    drafter.two_rooms()
    drafter.line((10, 4), (10, 5), "Doors")
    assert can_drive(drafter.read(), LEFT_ROOM, RIGHT_ROOM)
    assert not can_drive(drafter.read(roles={"Doors": Role.WALL}), LEFT_ROOM, RIGHT_ROOM)


def test_an_unknown_layer_is_refused_with_the_real_ones(drafter):
    drafter.two_rooms()
    drafter.door(10.1, 4)
    with pytest.raises(InputError, match=r"no layer 'Wals'\. The layers are 'Doors', 'Walls'"):
        drafter.read(walls=("Wals",))


def test_equipment_without_walls_stands_on_an_open_floor(drafter):
    drafter.box(0, 0, 3, 2, "Machines")
    drafter.box(20, 8, 24, 10, "Machines")
    assert drafter.read().bounds == pytest.approx((-2, -2, 26, 12), abs=0.01)


def test_a_drawing_with_nothing_real_says_how_to_name_the_walls(drafter):
    drafter.box(0, 0, 20, 10, "Notes")
    with pytest.raises(InputError, match=r"--walls\. The layers are 'Notes'"):
        drafter.read()
