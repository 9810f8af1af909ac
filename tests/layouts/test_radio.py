import re

import pytest
from playwright.sync_api import expect

from benchmarks.running import pixel_of, wait_until
from tests.bench import RECEIVERS, rssi_at
from twin.demo.site import LAB

MARKERS = "document.querySelector('.plan .js-plotly-plot')?.layout?.meta?.markers ?? []"


def open_tab(page, name, graph):
    page.click(f".tabs >> text={name}")
    expect(page.locator(f"#radio-{graph}")).to_be_visible()


def drag(page, marker, x, y):
    page.mouse.move(*pixel_of(page, marker["x"], marker["y"]))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, x, y), steps=4)
    page.mouse.up()


def forecast_m(page):
    return float(re.search(r"[\d.]+", page.locator("#sketch-figures .figure-value").first.inner_text())[0])


def test_maps_planning_and_health_on_the_demo(start, visit):
    twin = start("demo", "--no-production")
    page = visit(twin, "/radio")
    expect(page.locator("#map-details")).to_contain_text("Typical")
    page.select_option("#map-choice", "ap02")
    expect(page.locator("#map-details")).to_contain_text("Exponent")
    page.click("text=In 3D")
    expect(page.locator(".cover canvas").first).to_be_visible()

    open_tab(page, "Planning", "planning")
    before_m = forecast_m(page)
    page.select_option("#sketch-count", "4")
    page.click("text=Propose more")
    expect(page.locator("#sketch-list li")).to_have_count(4)
    assert forecast_m(page) < before_m
    drag(page, wait_until(lambda: page.evaluate(MARKERS))[0], 7, 1)
    expect(page.locator("#sketch-list")).to_contain_text("ap017.0, 1.0 m")

    open_tab(page, "Health", "health")
    expect(page.locator("#health li.ok")).to_have_count(8)
    wait_until(lambda: [radio["state"] for radio in twin.get("radio/health")["radios"]] == ["ok"] * 8)
    with page.expect_download() as download:
        page.click("text=Download the scanner")
    assert "/api/v1/scans" in download.value.path().read_text()


def test_a_site_goes_live_without_a_survey_and_records_a_sample(start, visit, choose_file, tmp_path):
    twin = start("serve", "site")
    twin.ended(f"jobs/{twin.call('PUT', 'plans/lab.dxf', data=LAB.read_bytes()).json()['job']}")
    rows = [f"{name},{x},{y}" for name, (x, y) in RECEIVERS.items() if name != "ap5"]
    (tmp_path / "receivers.csv").write_text("\n".join(["receiver,x,y", *rows]))

    page = visit(twin, "/radio")
    open_tab(page, "Place", "siting")
    choose_file(page, tmp_path / "receivers.csv")
    page.fill("#point-name", "AP5")
    page.mouse.click(*pixel_of(page, 6, 2))
    expect(page.locator("#point-spot")).not_to_have_value("")
    page.click("#point-place")
    wait_until(lambda: len(page.evaluate(MARKERS)) == 5)
    drag(page, page.evaluate(MARKERS)[-1], 4, 2)
    wait_until(lambda: page.evaluate(MARKERS)[-1]["x"] == pytest.approx(4, abs=0.05))
    page.click("#predict")
    expect(page.locator("#survey-jobs")).to_contain_text("Prediction from the plan is live")

    def scan():
        return twin.call("POST", "scans", json={"scans": [{"tag": "phone", "rssi": rssi_at(3, 1.5)}]}).json()

    assert scan()["located"] == 1
    open_tab(page, "Survey", "survey")
    page.select_option("#sample-tag", "phone")
    page.mouse.click(*pixel_of(page, 3, 1.5))
    expect(page.locator("#sample-spot")).not_to_have_value("")
    page.click("#sample-record")
    wait_until(lambda: scan() and page.locator("text=readings by phone").count())
    expect(page.locator("#survey-jobs")).to_contain_text("recorded-on-the-map.csv is live")
