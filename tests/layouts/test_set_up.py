import csv
import itertools
import json
import math
import time

import numpy as np
from playwright.sync_api import expect

from benchmarks.running import pixel_of, wait_until
from layouts.plan_shapes import WALL
from tests.bench import add_room
from tests.connectors.mosquitto import Mosquitto
from twin.loop import Repeater
from twin.store.database import Database
from twin.store.site_file import write_site

M_PER_PX, PICTURE_ROWS = 0.0296, 718
REPLAY_SPEED = 3
SLOW_STEP_MS = 120_000
SPOT_PIXEL = """([x, y]) => {
    const plot = document.querySelector('#align-spots .js-plotly-plot'), box = plot.getBoundingClientRect();
    const {xaxis, yaxis} = plot._fullLayout;
    return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)];
}"""


def on_the_plan(x, y):
    """The recording's x runs down the picture from row 9, and its y to the right from column 22."""
    return 22 * M_PER_PX + float(y), (PICTURE_ROWS - 9) * M_PER_PX - float(x)


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def follow_the_guide(page, words):
    page.locator("#guide-next a", has_text=words).click()


def publish(client, reading):
    message = {"mac": "020000000707", "id": reading["tag"], "rssi@1m": -65, "rssi": float(reading["rssi"])}
    client.publish(f"espresense/devices/{reading['tag']}/{reading['receiver']}", json.dumps(message))


def scale_the_picture(page):
    """Between the office's side walls."""
    expect(page.locator("#plan-scale-a")).to_be_visible()
    expect(page.locator("#plan-jobs")).to_be_empty()  # needing a scale is no failure
    for field, column in (("a", 22), ("b", 617)):
        page.mouse.click(*pixel_of(page, column, -100))
        expect(page.locator(f"#plan-scale-{field}")).not_to_have_value("")
    page.fill("#plan-distance", f"{(617 - 22) * M_PER_PX:.2f}")
    page.click("#plan-set-scale")
    expect(page.locator("#plan-details")).to_contain_text("Reach")


def match(page, spot, number):
    expect(page.locator("#align-spots .point").first).to_be_visible()

    def hovers():  # a chart that is drawn again forgets the pointer
        x, y = page.evaluate(SPOT_PIXEL, spot)
        page.mouse.move(x + 1, y)
        page.mouse.move(x, y)
        return page.locator("#align-spots .hovertext", has_text=f"{spot[0]:g}, {spot[1]:g}").count()

    wait_until(hovers)
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#align-spots .point")).to_have_count(81 + number)  # with the ring round it
    page.mouse.click(*pixel_of(page, *on_the_plan(*spot)))
    expect(page.locator("#align-list li")).to_have_count(number)


def test_an_empty_site_goes_live_on_the_real_office_by_clicks_alone(
    start, visit, choose_file, data, program, tmp_path, request
):
    office = data / "radio" / "ble-office"
    walk = rows_of(office / "walks" / "straight_04.csv")
    broker = Mosquitto(program, tmp_path / "broker")
    request.addfinalizer(broker.close)
    receivers, twin = broker.client(), start("serve", "site")
    assert "/set-up" in twin.log()
    page = visit(twin, viewport={"width": 1280, "height": 900})
    page.set_default_timeout(SLOW_STEP_MS)

    page.click("#stage-hint >> text=Set-up, step 1 of 5")
    page.locator(".guide .btn-primary", has_text="Add a floor plan").click()
    choose_file(page, office / "plan.png")
    scale_the_picture(page)

    follow_the_guide(page, "Connect devices")
    page.fill("#broker-url", broker.url)
    page.click("#broker-connect")
    expect(page.locator("#broker-state")).to_contain_text(": connected")

    def keep_reporting():  # as real tags do, so that none is missed or forgotten on a slow machine
        for reading in (walk[0], walk[0] | {"tag": "a-strangers-phone"}):
            publish(receivers, reading)

    reporting = Repeater("reports", keep_reporting, 1.0)
    reporting.start()
    request.addfinalizer(reporting.stop)
    expect(page.locator("#guide-next")).to_contain_text("Receivers overhear 2 tags")
    follow_the_guide(page, "Adopt your tags")
    page.click("#tags-heard >> text=beacon1")
    page.click("text=Adopt 1 selected")
    expect(page.locator("#tags-listed")).to_contain_text("beacon1")

    follow_the_guide(page, "Upload a survey")
    reporting.stop()
    expect(page.locator("#model-cards")).to_contain_text("no model yet")
    choose_file(page, office / "survey.csv")
    page.click(".model.waiting >> text=Align it to the plan")
    spots = sorted({(float(row["x"]), float(row["y"])) for row in rows_of(office / "survey.csv")})
    corners = min(spots, key=sum), max(spots, key=sum), max(spots, key=lambda spot: spot[0] - spot[1])
    for number, spot in enumerate(corners, 1):
        match(page, spot, number)
    expect(page.locator("#align-fit")).to_contain_text("On the plan100")
    page.click("#align-apply")
    expect(page.locator("#guide-next")).to_contain_text("Watch the floor", timeout=SLOW_STEP_MS)
    page.click("#guide-next >> text=Set-up")  # where nothing is painted during the walk

    errors_m, began_s = [], time.monotonic()
    for passed_s, (_, second) in enumerate(itertools.groupby(walk, lambda row: int(float(row["time"]))), 1):
        sent_s, readings = time.time(), list(second)
        for reading in readings:
            publish(receivers, reading)
        time.sleep(max(0, began_s + passed_s / REPLAY_SPEED - time.monotonic()))  # the walk's own pace
        wait_until(lambda since_s=sent_s: twin.assets().get("beacon1", {}).get("time", 0) >= since_s)
        beacon = twin.assets()["beacon1"]
        errors_m.append(
            math.dist((beacon["x"], beacon["y"]), on_the_plan(readings[-1]["x"], readings[-1]["y"]))
        )
    print(f"Mean error over {len(errors_m)} s of the walk: {np.mean(errors_m):.2f} m")
    assert np.mean(errors_m) < 3.5
    assert list(twin.assets()) == ["beacon1"]
    expect(page.locator(".guide")).to_contain_text("5 of 5 steps done")
    page.click(".guide >> text=Watch the floor")
    expect(page.locator(".asset strong")).to_have_text(["beacon1"])
    expect(page.locator("#stage-hint")).to_be_empty()


def test_an_import_replaces_the_running_site_and_open_pages_follow(start, visit, choose_file, tmp_path):
    with Database(tmp_path / "elsewhere") as elsewhere:
        add_room(elsewhere)
        write_site(elsewhere, tmp_path / "plant.zip", 0)
    twin = start("serve", "site")
    assert twin.call("POST", "positions", json={"assets": [{"id": "cart", "x": 1, "y": 1}]}).ok
    floor, page = visit(twin), visit(twin, "/site")
    page.set_default_timeout(SLOW_STEP_MS)
    expect(floor.locator(".asset strong")).to_have_text(["cart"])
    floor.evaluate("window.ofTheOldSite = true")
    with page.expect_download() as download:
        page.click("text=Export the site")
    assert download.value.path().read_bytes().startswith(b"PK")

    choose_file(page, tmp_path / "plant.zip")
    expect(page.locator("#site-import")).to_contain_text("holds 1 plan")
    assert list(twin.assets()) == ["cart"]
    page.click("text=Replace this site")
    expect(page.locator("#site-import")).to_contain_text("plant.zip is the site now")
    floor.wait_for_function("!window.ofTheOldSite", timeout=SLOW_STEP_MS)
    expect(floor.locator("#held")).to_be_visible()
    expect(floor.locator(f'.plan path[style*="{WALL}"]')).to_have_count(1)
    assert twin.assets() == {}

    [backup] = (tmp_path / "site.backups").iterdir()
    assert twin.call("GET", f"site/backups/{backup.name}").content == backup.read_bytes()
    assert twin.call("POST", "site/import").status_code == 422
