import numpy as np
import shapely
from playwright.sync_api import expect

from layouts.solid.outlines import MOST_CORNERS, machine_outlines, rings, solids_of
from tests.bench import add_room
from twin.plan.model import Layer, Plan, Role
from twin.production.shop import Machine
from twin.store.database import Database

PICTURE = "(name) => document.querySelector(name).toDataURL()"


def plan_of(walls=(), equipment=()):
    layers = [
        Layer(role, role, shapely.GeometryCollection(list(shapes)), shapely.GeometryCollection())
        for role, shapes in ((Role.WALL, walls), (Role.EQUIPMENT, equipment))
    ]
    return Plan("hall", "m", tuple(layers), shapely.box(0, 0, 40, 30))


def test_a_wall_drawn_as_two_lines_is_solid_and_its_doorway_stays_open():
    faces = [shapely.LineString([(a, y), (b, y)]) for y in (5, 5.3) for a, b in ((0, 4), (4.7, 9))]
    walls = shapely.union_all(solids_of(plan_of(faces)).walls)
    assert shapely.contains_xy(walls, [2, 4.35, 7], 5.15).tolist() == [True, False, True]


def test_a_machine_is_the_equipment_that_it_stands_at_but_never_a_fence():
    press, fence = shapely.box(1, 1, 3, 3), shapely.box(10, 10, 30, 25)
    equipment = solids_of(plan_of(equipment=[press.exterior, fence.exterior])).equipment
    machines = [Machine(name="Press", position=(2, 3.5)), Machine(name="Saw", position=(10.5, 12))]
    outlines = machine_outlines(equipment, [*machines, Machine(name="Unplaced")])
    assert {name: round(outline.area) for name, outline in outlines.items()} == {"Press": 4, "Saw": 1}
    assert not shapely.contains_xy(equipment, 20, 20).any()
    assert shapely.LinearRing(rings(outlines["Press"])[0]).is_ccw


def test_fine_detail_gives_way_on_a_crowded_plan_and_the_walls_stay():
    posts = shapely.buffer(shapely.points(np.mgrid[1:39, 1:29].reshape(2, -1).T), 0.08)
    walls = solids_of(plan_of([*posts, shapely.LineString([(0, 0), (40, 0)])])).walls
    assert shapely.get_num_coordinates(walls).sum() <= MOST_CORNERS
    assert shapely.contains_xy(walls, 20, 0).any()


def test_the_view_turns_keeps_its_camera_through_updates_and_resets(tmp_path, start, visit):
    with Database(tmp_path / "site") as database:
        add_room(database)
    twin = start("serve", tmp_path / "site")
    page = visit(twin, "/3d")
    expect(page.locator(".scale-bar")).to_contain_text("m")

    def changed(canvas, before):
        page.wait_for_function(f"([name, before]) => ({PICTURE})(name) !== before", arg=[canvas, before])
        return page.evaluate(PICTURE, canvas)

    first = page.evaluate(PICTURE, ".solid-still")
    page.press(".solid", "ArrowLeft")
    turned = changed(".solid-still", first)
    empty = page.evaluate(PICTURE, ".solid-live")
    with twin.socket() as socket:
        socket.call("positions", {"assets": [{"id": "cart", "x": 2, "y": 2}]})
    changed(".solid-live", empty)
    assert page.evaluate(PICTURE, ".solid-still") == turned
    page.get_by_label("Reset the view").click()
    assert changed(".solid-still", turned) == first
