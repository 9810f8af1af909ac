import io
import math

import pytest
import shapely

from tests.bench import Bench, add_room, rssi_at, survey_csv
from twin.messages import PositionMessage, ScanMessage
from twin.plan.model import Layer, Plan, Role
from twin.radio.reading.options import SurveyOptions
from twin.snapshot import kpis


@pytest.fixture
def bench(database):
    bench = Bench(database, robots=[])
    bench.twin.training.upload("survey.csv", io.BytesIO(survey_csv()), SurveyOptions())
    bench.twin.jobs.run_next()
    return bench


def test_scans_place_tags_whole_or_one_reading_at_a_time(bench):
    shouted = {name.upper(): -dbm for name, dbm in rssi_at(2, 4).items()}
    bench.twin.receive_scans(
        [
            ScanMessage(tag="whole", kind="person", rssi=shouted | {"other": -50, "deaf": 100}),
            ScanMessage(tag="unknown", rssi={"other": -50, "ap1": 100, "ap2": None}),
        ]
    )
    for _ in range(3):
        for name, dbm in rssi_at(8, 2).items():
            bench.twin.receive_scans([ScanMessage(tag="pieces", rssi={name: dbm})])
            bench.run(0.2)
    found = bench.assets()
    assert {name: asset.kind for name, asset in found.items()} == {"whole": "person", "pieces": "tag"}
    assert math.dist((found["whole"].x, found["whole"].y), (2, 4)) < min(1, found["whole"].radius_m)
    assert math.dist((found["pieces"].x, found["pieces"].y), (8, 2)) < 1.5


def test_a_ready_made_position_outranks_the_radio_and_measures_it(bench):
    assert not kpis(bench.twin.snapshot).error_is_measured
    for x, y in [(x, y) for y in (1, 2) for x in range(1, 8)]:
        bench.twin.receive_positions([PositionMessage(id=f"cart {x} {y}", x=x, y=y + 3)])
        bench.twin.receive_scans([ScanMessage(tag=f"cart {x} {y}", rssi=rssi_at(x, y))])
    bench.run(0.1)
    assert (bench.assets()["cart 3 1"].x, bench.assets()["cart 3 1"].y) == (3, 4)
    now = kpis(bench.twin.snapshot)
    assert (now.assets_seen, now.error_is_measured) == (14, True)
    assert now.error_m == pytest.approx(3, abs=0.5)


def test_a_late_position_does_not_undo_a_newer_one(database):
    bench = Bench(database, robots=[])
    for x, age_s in ((2, 0), (1, 5)):
        bench.twin.receive_positions([PositionMessage(id="cart", x=x, y=0, time=bench.now_s - age_s)])
    assert bench.assets()["cart"].x == 2


def test_assets_come_back_after_a_restart_then_age_and_are_forgotten(database):
    before = Bench(database, robots=[])
    position = PositionMessage(id="cart", kind="person", x=1.5, y=2.5, floor="G", building=2, radius_m=0.4)
    before.twin.receive_positions([position])
    before.twin.save_positions()

    after = Bench(database, [], before.now_s + 60)
    assert after.assets() == before.assets()
    assert kpis(after.twin.snapshot).assets_seen == 0
    for _ in range(2):
        after.now_s += 12 * 3600
        after.run(0.1)
    after.twin.save_positions()
    assert after.assets() == Bench(database, [], before.now_s).assets() == {}


@pytest.mark.parametrize(("radius_m", "nearer"), [(0.2, (3, 4)), (30, (1, 4))])
def test_a_ready_made_position_counts_by_its_stated_accuracy(bench, radius_m, nearer):
    for second in range(10):
        rssi = {name: dbm + second % 2 for name, dbm in rssi_at(1, 4).items()}
        bench.twin.receive_scans([ScanMessage(tag="cart", rssi=rssi)])
        bench.run(0.5)
        bench.twin.receive_positions([PositionMessage(id="cart", x=3, y=4, radius_m=radius_m)])
        bench.run(0.5)
    cart = bench.assets()["cart"]
    assert math.dist((cart.x, cart.y), nearer) < 0.6


def test_a_plan_of_somewhere_else_is_flagged_and_moves_no_tag(bench, database):
    far_box = shapely.box(100, 0, 110, 6)
    walls = Layer("walls", Role.WALL, far_box.exterior, shapely.GeometryCollection())
    add_room(database, Plan("elsewhere", "m", (walls,), far_box))
    bench = Bench(database, robots=[])
    bench.twin.receive_scans([ScanMessage(tag="cart", rssi=rssi_at(2, 4))])
    assert "outside the plan" in bench.twin.snapshot.misfit
    assert bench.assets()["cart"].x == pytest.approx(2, abs=1)
    bench.twin.drawings.remove(bench.twin.snapshot.floors.at(0).stored)
    assert (bench.twin.snapshot.misfit, bench.twin.snapshot.floors.plan_of(0).name) == (None, "room")


def test_floors_that_were_left_are_not_offered_and_the_busiest_comes_first(database):
    bench = Bench(database, robots=[])
    for name, floor in (("a", -1), ("a", 2), ("b", 2), ("c", 1)):
        bench.twin.receive_positions([PositionMessage(id=name, x=1, y=1, floor=floor)])
    assert (bench.twin.snapshot.floor_names(), bench.twin.snapshot.busiest_floor()) == ([1, 2], 2)
