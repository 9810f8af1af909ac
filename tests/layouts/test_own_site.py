import csv
import gzip
import math
import os
import subprocess

import ezdxf
import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.running import FLOORTWIN, TOKEN, pixel_of, wait_until
from tests.bench import rssi_at, survey_csv
from twin.fleet.routes import RouteMap
from twin.plan.read import read_plan

MARKUP = "<b>bold</b><img src=x>"
PAINTED_AT = """([left, top]) => {
    const canvas = document.querySelector('.stage > canvas'), box = canvas.getBoundingClientRect();
    return canvas.getContext('2d').getImageData(left - box.left, top - box.top, 1, 1).data[3] > 200;
}"""


def floortwin(*arguments):
    subprocess.run(
        [*FLOORTWIN, *map(str, arguments)], check=True, env={**os.environ, "FLOORTWIN_TOKEN": TOKEN}
    )


def wait_until_drawn(page, asset):
    wait_until(lambda: page.evaluate(PAINTED_AT, pixel_of(page, asset["x"], asset["y"])))


def test_an_empty_site_takes_a_plan_and_a_survey_and_names_stay_text(start, visit, choose_file, tmp_path):
    drawing = ezdxf.new(units=6)
    space = drawing.modelspace()
    space.add_lwpolyline([(0, 0), (10, 0), (10, 6), (0, 6)], close=True, dxfattribs={"layer": "Walls"})
    space.add_lwpolyline([(4, 2), (6, 2), (6, 4), (4, 4)], close=True, dxfattribs={"layer": "Machines"})
    space.add_text(MARKUP).set_placement((5, 3))
    drawing.saveas(tmp_path / "room.dxf")
    (tmp_path / "survey.csv").write_bytes(survey_csv(names=["ap1", "ap2", "ap3", "ap4", f"ap{MARKUP}5"]))

    twin = start("serve", "site")
    page = visit(twin)
    page.click("#stage-hint >> text=floor plan")
    choose_file(page, tmp_path / "room.dxf")
    expect(page.locator("#plan-details")).to_contain_text("10.0 × 6.0")
    assert twin.call("POST", "missions", json={"goal": [5, 3]}).status_code == 422
    page.get_by_label("Machines").select_option("drawing")
    page.click("text=Apply roles")
    expect(page.locator("#plan-details")).to_contain_text("Reach51")
    assert twin.call("POST", "missions", json={"goal": [5, 3]}).ok

    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Remove this plan")
    expect(page.get_by_label("Machines")).to_have_value("equipment")

    page.click("nav >> text=Surveys")
    choose_file(page, tmp_path / "survey.csv")
    expect(page.locator(".model.live")).to_be_visible()
    page.click("nav >> text=Floor")
    scans = [{"tag": tag, "rssi": rssi_at(2, 4)} for tag in (MARKUP, "other")]
    twin.call("POST", "scans", json={"scans": scans})
    page.select_option("#radio-map", f"ap{MARKUP}5")
    expect(page.locator(".hm image")).to_have_count(1)
    page.fill("#asset-search", "BOLD")
    expect(page.locator(".asset strong")).to_have_text([MARKUP])
    wait_until_drawn(page, twin.assets()[MARKUP])
    expect(page.locator("main :is(b, img)")).to_have_count(0)


def test_a_replayed_walk_shows_on_the_real_office(start, visit, data, tmp_path):
    office, site = data / "radio" / "ble-office", tmp_path / "office.floortwin"
    picture = ["--metres-per-pixel", 0.0296, "--origin-px", "22,9", "--x-axis", "down", "--y-axis", "right"]
    floortwin("plan", office / "plan.png", *picture, "--site", site)
    floortwin("train", office / "survey.csv", "--site", site)
    twin = start("serve", site)
    page = visit(twin)
    walk = office / "walks" / "straight_01.csv"
    floortwin("replay", walk, "--url", twin.url, "--speed", 20)

    beacon, end = twin.assets()["beacon1"], list(csv.DictReader(walk.read_text().splitlines()))[-1]
    assert math.dist((beacon["x"], beacon["y"]), (float(end["x"]), float(end["y"]))) < 4
    expect(page.locator(".imagelayer image")).to_have_count(1)
    wait_until_drawn(page, beacon)


def test_uji_uploads_and_its_scans_appear_on_their_floors_without_a_plan(start, visit, choose_file, data):
    twin = start("serve", "site")
    page = visit(twin, "/surveys")
    choose_file(page, data / "radio" / "uji" / "trainingData.csv.gz")
    expect(page.locator(".model.live")).to_contain_text("19,937 rows")

    with gzip.open(data / "radio" / "uji" / "validationData.csv.gz", "rt") as file:
        rows = {f"scan {number}": row for number, row in enumerate(csv.DictReader(file))}
    scans = [
        {"tag": tag, "rssi": {name: int(dbm) for name, dbm in row.items() if name.startswith("WAP")}}
        for tag, row in rows.items()
    ]
    twin.call("POST", "scans", json={"scans": scans})
    assets = twin.assets()
    assert np.mean([assets[tag]["floor"] == int(row["FLOOR"]) for tag, row in rows.items()]) > 0.9

    page.click("nav >> text=Floor")
    upstairs = [asset for asset in assets.values() if asset["floor"] == 3][-1]
    page.fill("#asset-search", upstairs["id"])
    page.locator(".asset").first.click()
    expect(page.locator("#floor")).to_have_value("3")
    wait_until_drawn(page, upstairs)


def test_a_robot_is_sent_across_the_real_factory_from_its_hall_into_its_offices(start, visit, data):
    factory = data / "plans" / "factory_furnished.dxf"
    routes = RouteMap(read_plan(factory))
    hall, offices = routes.nearest_free((75, 35), 2), routes.nearest_free((40, 38), 2)
    twin = start("demo", "--no-production", "--plan", factory)
    page = visit(twin)
    wait_until(lambda: any(robot["x"] is not None for robot in twin.get("robots")["robots"]))
    page.mouse.click(*pixel_of(page, *hall))
    expect(page.locator("#send")).to_be_enabled()
    page.mouse.click(*pixel_of(page, *offices))
    expect(page.locator("#start")).not_to_have_value("")
    page.click("#send")
    expect(page.locator("#missions")).to_contain_text("Driving")
    mission = twin.get("missions/1")
    assert [*mission["start"], *mission["goal"]] == pytest.approx([*hall, *offices], abs=0.5)
