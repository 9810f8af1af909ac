from dataclasses import replace

import pytest
import shapely
from flask import Flask

from app.api.core import api_routes
from app.api.editor import editor_routes
from tests.bench import Bench, add_room, room, rssi_at, survey_csv
from twin.demo import simulation
from twin.editing import editor as editing
from twin.editing.blank import BlankFloor
from twin.editing.things import STATIONS, ZONES, Change, Kind, Thing
from twin.errors import InputError, NotFound
from twin.fleet.routes import NoRoute
from twin.messages import ScanMessage
from twin.plan.model import Layer, Role
from twin.production.shop import Machine, Product, Shop, Step, Way
from twin.radio import open_floor
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.trained import Lesson, train_on_file
from twin.radio.workbench.path_loss import AccessPoint
from twin.radio.workbench.walls import WallsAround, wall_faces
from twin.site.floors import load_floors

LEFT, RIGHT = (1, 1), (9, 1)


@pytest.fixture
def bench(database):
    return Bench(database)


def add(bench, kind, **fields):
    return bench.twin.editor.apply(Change(now=Thing(kind=kind, **fields)))


def change(bench, was, **fields):
    return bench.twin.editor.apply(Change(was=was, now=Thing(**was.model_dump() | fields)))


def made(step):
    return step.changes[-1].now


def way_m(bench, start=LEFT, goal=RIGHT):
    return bench.twin.snapshot.floors.routes_on(0).route(start, goal).length_m


def test_a_mission_under_way_goes_round_a_new_wall_and_through_a_new_doorway(bench):
    mission = bench.send(RIGHT)
    bench.run(1)
    add(bench, "wall", points=[(5, 4), (5, 6)])
    add(bench, "doorway", points=[(5.1, 2.5)])
    bench.run(40)
    assert bench.state(mission)[0] == "done"
    crossing = shapely.LineString(bench.visited).intersection(shapely.LineString([(5, 0), (5, 6)]))
    assert 1.9 < crossing.y < 3.1


def test_a_wall_of_the_drawing_moves_and_undo_and_redo_follow(bench):
    editor, before_m = bench.twin.editor, way_m(bench)
    wall = editor.drawing_wall_at(0, (5.1, 2), 0.3)
    assert wall.points == ((5, 0), (5, 4))
    step = change(bench, wall, points=[(5, 2), (5, 6)])
    assert way_m(bench) == pytest.approx(8)
    assert bench.twin.snapshot.floors.plan_of(0).obstacles.covers(shapely.LineString([(4, 0), (6, 0)]))
    undone = editor.undo(step.id)
    assert (way_m(bench), editor.things_on(0)) == (before_m, [])
    editor.undo(undone.id)
    assert editor.things_on(0) == [each.now for each in step.changes]


@pytest.mark.parametrize(("filled", "thickness_m"), [(False, 0.5), (True, 0.5), (True, 2)])
def test_a_doorway_cuts_both_faces_of_a_thick_wall_and_lets_radio_through(database, filled, thickness_m):
    plan, body = room(0.01), shapely.box(4.8, 0, 4.8 + thickness_m, 6)
    thick = Layer("thick", Role.WALL, body if filled else body.exterior, shapely.GeometryCollection())
    add_room(database, replace(plan, layers=(*plan.layers, thick)))
    bench = Bench(database)
    planner = bench.twin.snapshot.floors.at(0).planner
    assert made(add(bench, "doorway", points=[(4.8, 0.5), (4.8, 1.5)])).thickness_m >= thickness_m
    assert way_m(bench) == pytest.approx(8)
    now = bench.twin.snapshot.floors.at(0)
    spots = shapely.get_coordinates(shapely.points([LEFT, RIGHT, (9, 5)]))
    assert (WallsAround(wall_faces(now.plan), spots[:1]).count(spots[1:]) > 0).tolist() == [[False], [True]]
    assert now.planner is not planner


def test_edits_outlast_a_restart_and_a_new_revision(bench, database):
    add(bench, "wall", points=[(2, 3), (4, 3)])
    add_room(database, room(divider_top=1))
    floor_plan = load_floors(database).at(0)
    assert floor_plan.plan.obstacles.intersects(shapely.Point(3, 3))
    assert not floor_plan.drawn.obstacles.intersects(shapely.Point(3, 3))
    assert not floor_plan.plan.obstacles.intersects(shapely.Point(5, 3))


def test_a_floor_is_drawn_from_nothing_and_walls_close_in_an_annex(bench):
    bench.twin.editor.start_floor(BlankFloor(floor=1, width_m="8,5", depth_m=5))
    add(bench, "wall", floor=1, points="8.5, 0\n12, 0\n12, 4\n8.5, 4")
    with pytest.raises(NoRoute):
        bench.twin.snapshot.floors.routes_on(1).route((1, 2), (11, 2))
    add(bench, "doorway", floor=1, points="8.5, 2")
    assert bench.twin.snapshot.floors.routes_on(1).route((1, 2), (11, 2)).length_m == pytest.approx(10)
    assert bench.twin.editor.things_on(0) == []


def test_burying_is_refused_and_walling_in_is_flagged(bench):
    add(bench, "charger", points=[(8, 3)])
    with pytest.raises(InputError, match="bury Charger 1"):
        add(bench, "wall", points=[(7, 3.2), (9, 3.2)])
    with pytest.raises(InputError, match="bury r1"):
        add(bench, "obstacle", outline=[(0.5, 0.5), (2, 2)])
    step = add(bench, "wall", points=[(0, 2), (2, 2), (2, 0)])
    assert [words.split(":")[0] for words in bench.twin.editor.concerns(0)] == ["r1 is walled in"]
    bench.twin.editor.undo(step.id)
    assert bench.twin.editor.concerns(0) == []


def test_a_mission_to_a_station_that_has_moved_is_flagged(bench):
    dock = made(add(bench, "stop", name="Dock", points=[(8, 3)]))
    mission = bench.send("Dock")
    change(bench, dock, points=[(8, 1)])
    assert bench.twin.editor.concerns(0)[0].startswith(f"Mission {mission} still goes")


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        ("wall", {"points": ((2, 3), (4, 3))}),
        ("area", {"outline": ((2, 3), (4, 5))}),
        ("parking", {"points": ((3, 3),)}),
        ("access-point", {"points": ((3, 3),)}),
        ("machine", {"outline": ((2, 3), (4, 4))}),
    ],
)
def test_each_kind_comes_back_as_it_was_with_its_id(bench, kind, shape):
    editor = bench.twin.editor
    steps = [add(bench, kind, name="first", **shape)]
    steps.append(change(bench, made(steps[0]), name="second"))
    assert made(steps[1]).id == made(steps[0]).id
    steps.append(editor.apply(Change(was=made(steps[1]))))
    for step in reversed(steps):
        editor.undo(step.id)
        assert editor.things_on(0) == [each.was for each in step.changes if each.was]


def test_undo_leaves_what_someone_else_has_changed_since(bench):
    mine = add(bench, "slow", outline=[(6, 1), (8, 3)])
    theirs = change(bench, made(mine), speed_m_s="0,5")
    with pytest.raises(InputError, match="Someone has changed"):
        bench.twin.editor.undo(mine.id)
    with pytest.raises(InputError, match="Someone has changed"):
        change(bench, made(mine), name="Stale")
    assert bench.twin.editor.things_on(0) == [made(theirs)]


def test_only_the_last_steps_can_be_undone(bench, monkeypatch):
    monkeypatch.setattr(editing, "STEPS_KEPT", 2)
    steps = [add(bench, "stop", points=[(x, 3)]) for x in (1, 2, 3)]
    with pytest.raises(NotFound):
        bench.twin.editor.undo(steps[0].id)


def test_a_drawn_machine_is_the_shops_and_keeps_its_routings_and_figures(bench):
    tables, editor = bench.twin.production.tables, bench.twin.editor
    cut = Step(name="Cut", ways=[Way(machine="Saw", cycle_s=60)])
    machines = [Machine(name="Saw"), Machine(name="Spare", buffer=3)]
    tables.change(lambda _: Shop(machines=machines, products=[Product(name="Plank", steps=[cut])]))
    saw = made(add(bench, "machine", name="Saw", outline=[(7, 0.1), (8, 2)]))
    assert tables.shop.machines[0].position == (7.5, 2.5)  # the usual side is outdoors
    assert way_m(bench, (6, 1), RIGHT) > 4
    saw = made(change(bench, saw, name="Band saw"))
    assert tables.shop.products[0].steps[0].ways[0].machine == "Band saw"
    assert tables.last_change.words == "Renamed Saw to Band saw in the editor"
    with pytest.raises(InputError, match="makes Plank"):
        editor.apply(Change(was=saw))
    editor.undo(editor.apply(Change(was=Thing(kind="machine", name="Spare"))).id)
    assert tables.shop.machines[1] == machines[1]


def test_the_demo_keeps_the_drawings_walls(bench, database):
    database.set_setting("simulated", "lab")
    with pytest.raises(InputError, match="simulated robots"):
        add(bench, "doorway", points=[(5, 2)])
    with pytest.raises(InputError, match="simulated robots"):
        bench.twin.editor.apply(Change(was=bench.twin.editor.drawing_wall_at(0, (5, 2), 0.3)))
    add(bench, "wall", points=[(6, 3), (9, 3)])
    assert made(add(bench, "doorway", points=[(7.5, 3)])).kind == Kind.DOORWAY


def test_routes_edit_undo_and_explain(bench):
    server = Flask(__name__)
    server.register_blueprint(api_routes(bench.twin, None))
    server.register_blueprint(editor_routes(bench.twin))
    client = server.test_client()
    wall = client.get("/api/v1/editor/wall?at=5,2").json
    step = client.post("/api/v1/editor/steps", json={"was": wall}).json
    assert [each["kind"] for each in client.get("/api/v1/editor/things").json["things"]] == ["gap"]
    assert "no longer" in client.post("/api/v1/editor/steps", json={"was": wall}).json["error"]
    undone = client.post(f"/api/v1/editor/steps/{step['step']}/undo").json
    assert undone["words"] == "undid: removed the wall of the drawing"
    for thing, cause in [
        ({"kind": "wall", "points": [[1, 3], [1000, 3]]}, "Are those metres"),
        ({"kind": "wall", "points": "1, 3"}, "two ends"),
        ({"kind": "wall", "points": "here"}, "not a point"),
        ({"kind": "doorway", "points": [[2, 3]]}, "no wall"),
        ({"kind": "obstacle", "outline": [[6, 1], [8, 3], [8, 1], [6, 3]]}, "crosses itself"),
        ({"kind": "access-point", "points": [[2, 3]]}, "name"),
        (None, "give `was`"),
    ]:
        assert cause in client.post("/api/v1/editor/steps", json={"now": thing}).json["error"]
    assert bench.twin.editor.things_on(0) == []


@pytest.mark.parametrize("kind", [*STATIONS, *ZONES, Kind.MACHINE])
def test_a_name_that_its_keeper_refuses_is_explained_and_changes_nothing(bench, kind):
    shape = {"outline": [(7, 4), (8, 5)]} if kind in ZONES else {"points": [(7, 4)]}
    with pytest.raises(InputError, match="NUL"):
        add(bench, kind, name="a\0b", **shape)
    thing = made(add(bench, kind, name="ab", **shape))
    with pytest.raises(InputError, match="NUL"):
        change(bench, thing, name="a\0b")
    assert bench.twin.editor.things_on(0) == [thing]


def test_a_prediction_is_stale_while_walls_or_access_points_differ(bench, monkeypatch):
    twin = bench.twin
    twin.siting.place([AccessPoint("ap1", 1, 1)])
    lesson = Lesson(**twin.training.with_samples(predicted=True).options["lesson"])
    monkeypatch.setattr(ModelShelf, "live_record", lambda _: lesson)
    add(bench, "obstacle", outline=[(7, 4), (8, 5)])
    assert not twin.editor.prediction_is_stale
    step = add(bench, "wall", points=[(6, 3), (9, 3)])
    assert twin.editor.prediction_is_stale
    twin.editor.undo(step.id)
    assert not twin.editor.prediction_is_stale
    twin.siting.place([AccessPoint("ap1", 2, 1)])
    assert twin.editor.prediction_is_stale


def test_a_footprint_follows_its_machine_in_the_tables_unless_it_would_bury_something(bench):
    tables, editor = bench.twin.production.tables, bench.twin.editor
    add(bench, "machine", name="Saw", outline=[(7, 3), (8, 4)], points=[(7.5, 2.5)])
    add(bench, "stop", name="Dock", points=[(2, 4)])

    def corner_after(name, position):
        tables.change(lambda _: Shop(machines=[Machine(name=name, position=position)]))
        editor.follow_tables()
        [machine] = [each for each in editor.things_on(0) if each.kind != Kind.STOP]
        return min(machine.outline)

    assert corner_after("Band saw", (7.5, 2.5)) == (7, 3)
    assert corner_after("Band saw", (2, 3)) == (7, 3)
    assert corner_after("Band saw", (6.5, 1.5)) == (6, 2)
    assert shapely.intersects_xy(bench.twin.snapshot.floors.plan_of(0).obstacles, 6.5, 2.5)


def test_an_edit_spares_other_floors_and_an_area_spares_all_orders(bench):
    bench.twin.editor.start_floor(BlankFloor(floor=1, width_m=9, depth_m=9))
    add(bench, "keep-out", outline=[(7, 4), (8, 5)])
    before = bench.twin.snapshot.floors
    add(bench, "wall", floor=1, points=[(2, 2), (2, 6)])
    add(bench, "area", outline=[(1, 1), (3, 3)])
    after = bench.twin.snapshot.floors
    assert after.routes_on(0) is before.routes_on(0)
    assert (after.drives_like(before, 0), after.drives_like(before, 1)) == (True, False)


def test_the_trackers_walls_are_rebuilt_once_and_by_the_rehearsal(bench, database, tmp_path, monkeypatch):
    (tmp_path / "survey.csv").write_bytes(survey_csv())
    trained = train_on_file(tmp_path / "survey.csv", SurveyOptions(), Recipe())
    ModelShelf(database).add(trained, [], load_floors(database), 0)
    bench, built = Bench(database), []
    monkeypatch.setattr(open_floor, "open_floor", lambda plan, _: built.append(plan))
    add(bench, "wall", points=[(6, 3), (9, 3)])
    assert bench.twin.receive_scans([ScanMessage(tag="cart", rssi=rssi_at(2, 2))]) == 1
    assert built == [bench.twin.snapshot.floors.plan_of(0)]


def test_the_simulated_world_never_gains_a_drawn_wall(bench, monkeypatch):
    drawn = bench.twin.snapshot.floors.plan_of(0)
    add(bench, "wall", points=[(6, 3), (9, 3)])
    monkeypatch.setattr(simulation, "World", lambda routes, *_: routes.plan)
    assert simulation.Simulation(bench.twin, radio=None).world == drawn


def test_a_footprint_that_a_crash_left_behind_follows_once_after_the_restart(bench, database):
    add(bench, "machine", name="Saw", outline=[(7, 3), (8, 4)], points=[(7.5, 2.5)])
    bench.twin.production.tables.change(lambda _: Shop(machines=[Machine(name="Saw", position=(6.5, 1.5))]))
    for _ in range(2):
        editor = Bench(database).twin.editor
        editor.follow_tables()
        assert [min(each.outline) for each in editor.things_on(0)] == [(6, 2)]
