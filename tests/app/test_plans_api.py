import io

import ezdxf
import pytest
from flask import Flask
from PIL import Image, ImageDraw

from app.api.plans import plan_routes
from twin.errors import InputError
from twin.plan.places import Station
from twin.radio.workbench.path_loss import AccessPoint
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records
from twin.twin import Twin


class Site:
    def __init__(self, database, simulated=False):
        self.database, self.twin = database, Twin(database)
        server = Flask(__name__)
        server.testing = True
        server.register_blueprint(plan_routes(self.twin, simulated))
        self._client = server.test_client()

    def call(self, method, route, **options):
        return self._client.open(f"/api/v1/{route}", method=method, **options).json

    def job(self, method, route, **options):
        job_id = self.call(method, route, **options)["job"]
        self.twin.jobs.run_next()
        return self.twin.jobs.get(job_id)

    def newest(self):
        return self.call("GET", "drawings")["drawings"][0]

    def bounds(self, floor):
        return pytest.approx(self.twin.snapshot.floors.plan_of(floor).bounds, abs=0.01)


@pytest.fixture
def site(tmp_path):
    with Database(tmp_path / "site.floortwin") as database:
        yield Site(database)


def sheet(*more):
    """Two floors side by side, drawn in metres under a header that says millimetres."""
    document, text = ezdxf.new(units=4), io.StringIO()
    for layer, x1, y1, x2, y2 in (("Walls", 0, 0, 20, 10), ("Walls", 30, 2, 45, 12), *more):
        corners = [(x1, y1), (x2, y1), (x2, y2), (x1, y2)]
        document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
    document.write(text)
    return text.getvalue()


def picture(width):
    image, content = Image.new("L", (width, 100), "white"), io.BytesIO()
    ImageDraw.Draw(image).rectangle((0, 0, width - 1, 99), outline="black", width=2)
    image.save(content, "PNG")
    return content.getvalue()


def test_a_refused_sheet_is_mended_without_another_upload_and_gives_two_floors(site):
    refused = site.job("PUT", "plans/sheet.dxf?floor=0", data=sheet())
    assert refused.state == "failed"
    assert not site.twin.snapshot.floors.plans
    waiting = site.newest()
    assert (waiting["problem"], waiting["size"]) == (refused.message, pytest.approx([45, 12]))

    left, right = sorted(waiting["sheet"]["drawings"])
    site.job("POST", f"drawings/{waiting['id']}/read", json={"unit": "m", "crop": left})
    ground = site.newest()["id"]
    site.job("POST", f"drawings/{ground}/read?floor=1", json={"crop": right})
    assert (site.bounds(0), site.bounds(1)) == ((0, 0, 20, 10), (0, 0, 15, 10))
    with pytest.raises(InputError, match="floor 1 already"):
        site.call("POST", f"drawings/{ground}/read?floor=1")


def test_a_revision_keeps_what_was_set_and_tells_what_it_buries(site):
    for name, position in (("Dock", (103, 3)), ("Press", (110, 5))):
        Records(site.database, schema.stations, Station).add(Station(name=name, position=position))
    site.twin.siting.place([AccessPoint("wall", 120.2, 5), AccessPoint("yard", 125, 5)])
    options = "unit=m&crop=-1,-1,21,11&shift_m=100,0&role=Racks=drawing&role=Old=door"
    site.job("PUT", f"plans/a.dxf?{options}", data=sheet(("Racks", 2, 2, 4, 4), ("Old", 6, 6, 7, 7)))
    first = site.call("PATCH", f"drawings/{site.newest()['id']}", json={"name": "Hall"})

    revised = sheet(("Racks", 2, 2, 4, 4), ("Walls", 9.8, 4.8, 10.2, 5.2))
    assert site.job("PUT", f"plans/b.dxf?revises={first['id']}", data=revised).state == "done"
    assert (site.newest()["name"], site.bounds(0)) == ("Hall", (100, 0, 120, 10))
    told = [(each["name"], each["where"]) for each in site.call("GET", "drawings")["misplaced"]]
    assert told == [("Press", "in a wall"), ("yard", "outside the building")]

    site.job("PUT", "plans/b.dxf?unit=m", data=revised)
    assert site.bounds(0) == (0, 0, 45, 12), "the same name alone makes no revision"

    for _ in range(2):
        site.call("DELETE", f"drawings/{first['id']}/newest")
    assert site.newest()["file"] == "a.dxf"
    site.call("DELETE", f"drawings/{first['id']}")
    assert not site.twin.snapshot.floors.plans
    assert not site.database.read(schema.files.select())


def test_a_floor_joins_its_buildings_and_a_picture_of_another_size_needs_a_new_scale(database):
    site = Site(database)
    annex = "plans/annex.png?building=B&floor=1"
    site.job("PUT", f"{annex}&distance=0,0,100,0,10&turn_deg=90&shift_m=30,0", data=picture(200))
    assert (site.bounds(0), site.bounds(1)) == ((0, 0, 10, 6), (0, 0, 30, 20))
    assert site.twin.snapshot.floors.routes_on(1).route((22, 2), (28, 10)).length_m == pytest.approx(
        10, abs=0.2
    )

    assert "no scale" in site.job("PUT", annex, data=picture(400)).message
    site.call("PATCH", f"drawings/{site.newest()['id']}", json={"floor": None})
    assert site.bounds(0) == (0, 0, 30, 20), "the earlier picture stays in use"


def test_a_building_that_is_drawn_far_away_is_put_beside_the_others(database):
    site = Site(database)
    site.job("PUT", "plans/annex.png?building=B&metres_per_pixel=0.1&origin_px=-9e6,0", data=picture(200))
    assert site.bounds(0) == (0, 0, 40, 10)
    floor_plan = site.twin.snapshot.floors.at(0)
    assert len(floor_plan.reach_in(floor_plan.plan.footprint).geoms) == 2

    again = f"drawings/{site.newest()['id']}/read"
    job_id = site.call("POST", again, json={"shift_m": [0, 0]})["job"]
    with pytest.raises(InputError, match="still being read"):
        site.call("POST", again)
    site.twin.jobs.run_next()
    assert "may span 1,500 m" in site.twin.jobs.get(job_id).message
    assert site.bounds(0) == (0, 0, 40, 10)


def test_a_plan_of_an_earlier_release_is_listed(database):
    record = {"file_ids": [1], "options": {"unit": "m", "x_axis": "right"}, "floor": None}
    with database.write() as connection:
        connection.execute(schema.plans.update().values(record=record))
    listed = Site(database).newest()
    assert (listed["name"], listed["sheet"], listed["plan"]["width_m"]) == ("room.dxf", None, 10)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("crop=1,2,3", "crop"),
        ("crop=1,2,1,5", "no area"),
        ("distance=5,5,5,5,10", "two different points"),
        ("distance=0,0,9,9,inf", "finite"),
        ("page=0", "page"),
        ("revises=77", "no drawing 77"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_stored(site, query, cause):
    with pytest.raises(InputError, match=cause):
        site.call("PUT", f"plans/a.png?{query}", data=b"picture")
    assert not site.database.read(schema.files.select())


def test_the_demo_keeps_its_plan(database):
    with pytest.raises(InputError, match="demo keeps"):
        Site(database, simulated=True).call("DELETE", "drawings/1")
