import re
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.roads_page import zipped_city
from benchmarks.running import wait_until

VIEW = "document.querySelector('.js-plotly-plot')._fullLayout.xaxis.range"
NAME = "<img src=x onerror=alert(1)>"
PIXEL = """([x, y]) => {
    const plot = document.querySelector('.js-plotly-plot'), box = plot.getBoundingClientRect();
    return [box.left + plot._fullLayout.xaxis.l2p(x), box.top + plot._fullLayout.yaxis.l2p(y)];
}"""
# Feeds states of its own to the page's module, and looks where a vehicle is half a second later.
GLIDING = """async () => {
    const { roads, receiveRoads, moveVehicles } = await import('/assets/roads/state.js');
    const packed = (array) => btoa(String.fromCharCode(...new Uint8Array(array.buffer)));
    const blank = { ...roads.state, lights: '', sensors: '', slow: '', jammed: '', speed: 1, origin: [0, 0] };
    return [[9000, 0], [9001, 10], [0, 20]].map(([timeS, x]) => {
        const columns = packed(Float32Array.of(x, 0, 0, 5, 0));
        receiveRoads({ state: { ...blank, timeS, columns, serials: packed(Uint32Array.of(7)) } });
        moveVehicles(performance.now() + 500);
        return roads.vehicles.get(7).x;
    });
}"""

NOTE_GREYING = """() => {
    const greyed = () => getComputedStyle(document.querySelector('.ground canvas')).filter === 'grayscale(1)';
    const watcher = new MutationObserver(() => (window.greyed ||= greyed()));
    watcher.observe(document.querySelector('.roads'), { attributes: true });
}"""


def kept(page, expression):
    return page.evaluate(f"import('/assets/roads/state.js').then(({{roads}}) => {expression})")


def test_an_operator_runs_the_roads_of_an_empty_site(start, visit, choose_file, tmp_path):
    twin = start("serve", "site")
    twin.call("PUT", "traffic/controller", json={"choice": "fixed"})
    page = visit(twin, "/roads", viewport={"width": 1000, "height": 640}, has_touch=True)
    expect(page.locator(".road-condition")).to_contain_text("No roads yet")
    choose_file(page, shutil.move(zipped_city(tmp_path, 3, 3, 40), tmp_path / f"{NAME}.zip"))
    expect(page.locator(".roads")).to_have_attribute("data-status", "running")
    expect(page.locator(".road-source")).to_contain_text(re.compile("img src.*Simulated"))
    wait_until(lambda: kept(page, "roads.vehicles.size") > 20)

    expect(page.get_by_label("Pause")).to_be_enabled()
    page.get_by_label("Pause").press("Enter")
    expect(page.get_by_label("Play")).to_be_focused()
    takes_and_lifts_measures(twin, page)
    page.get_by_role("button", name="Max-pressure").click()
    expect(page.get_by_role("button", name="Max-pressure")).to_have_attribute("aria-pressed", "true")
    assert twin.get("traffic")["controller"] == "max-pressure"
    first, gliding, restarted = page.evaluate(GLIDING)
    assert (first, restarted) == (0, 20)
    assert 3 < gliding < 10

    keeps_the_view_through_a_restart(page)
    page.click(".tabs >> text=Pipeline")
    expect(page.locator("#road-pipeline")).to_contain_text(re.compile("STREAMSet.*Vehicles.*NOTF"))
    for form in ("JSON", "XML"):
        link = page.get_by_role("link", name=form).get_attribute("href")
        assert form.lower() in twin.session.get(f"{twin.url}/{link}").headers["Content-Type"]

    page.click("nav >> text=Surveys")
    wait_until(lambda: kept(page, "roads.network") is None)
    page.click("nav >> text=Roads")
    wait_until(lambda: kept(page, "roads.network?.lanes.length"))
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.click(".tabs >> text=Scenarios")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").click()
    expect(page.locator(".road-condition")).to_contain_text("No roads yet")
    for tab, button, reason in [
        ("Compare", "#road-compare", "to compare"),
        ("Train", "#road-train", "to train"),
    ]:
        page.click(f".tabs >> text={tab}")
        page.locator(button).press("Enter")
        expect(page.locator("#problem")).to_contain_text(f"no scenario {reason}")


def takes_and_lifts_measures(twin, page):
    page.mouse.click(*page.evaluate(PIXEL, [125, 245]))
    expect(page.locator("#lane-facts")).to_contain_text("Street 2, going east, lane 1 of 2")
    page.click("text=Set limit")
    expect(page.locator("#road-measures")).to_contain_text("30 km/h")
    wait_until(lambda: kept(page, "roads.state.measures.map(({words}) => parseFloat(words))") == [30])

    page.fill("#lane-search", "avenue 3 north")
    expect(page.locator("#lane-select")).to_contain_text("Choose among 4")
    page.select_option("#lane-select", "2.0-2.1_1")
    expect(page.locator("#lane-facts")).to_contain_text("Avenue 3")
    page.click("text=Close lane")
    expect(page.locator("#road-measures li")).to_have_count(2)
    page.get_by_label("Lift: 30 km/h").click()
    expect(page.locator("#road-measures li")).to_have_count(1)
    assert [each["lanes"] for each in twin.get("traffic")["measures"]] == [["2.0-2.1_1"]]


def keeps_the_view_through_a_restart(page):
    def width_m():
        left, right = page.evaluate(VIEW)
        return right - left

    fitted_m, devtools = width_m(), page.context.new_cdp_session(page)
    for kind, reaches in (("touchStart", [40]), ("touchMove", [80]), ("touchEnd", [])):
        fingers = [{"x": 300 + side * px, "y": 350} for px in reaches for side in (-1, 1)]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    wait_until(lambda: width_m() == pytest.approx(fitted_m / 2, rel=0.01))
    page.locator(".stage").press("+")
    wait_until(lambda: width_m() < fitted_m / 3)
    chosen = page.evaluate(VIEW)

    page.get_by_label("Play").click()
    expect(page.get_by_label("Pause")).to_be_visible()
    page.evaluate(NOTE_GREYING)
    page.get_by_label("Restart").click()
    wait_until(lambda: page.evaluate("window.greyed"))
    expect(page.locator(".roads")).to_have_attribute("data-status", "running")
    assert page.evaluate(VIEW) == pytest.approx(chosen)
