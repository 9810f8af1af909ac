import re

import pytest
from playwright.sync_api import expect

from benchmarks.running import RunningTwin, pixel_of, wait_until
from tests.bench import survey_csv

VIEW = "document.querySelector('.js-plotly-plot')._fullLayout.xaxis.range"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """For the tests that neither mind nor need what another has done to it."""
    with RunningTwin(["demo", "--no-production"], tmp_path_factory.mktemp("demo")) as running:
        yield running
    assert "Traceback" not in running.log()


def test_an_operator_sends_holds_and_cancels_the_robot(start, visit):
    twin = start("demo", "--no-production")
    page = visit(twin)
    expect(page.locator(".asset")).to_have_count(6)

    page.mouse.click(*pixel_of(page, 1.5, 7.5))
    expect(page.locator("#trip")).to_contain_text("inside equipment")
    expect(page.locator("#send")).to_be_disabled()
    page.mouse.click(*pixel_of(page, 2.5, 2.5))
    expect(page.locator("#trip")).to_contain_text("Arrives in")
    page.mouse.click(*pixel_of(page, 11, 1.8))
    expect(page.locator("#start")).to_have_value(re.compile(r"^2\.[45]"))
    assert twin.get("missions")["missions"] == []

    page.dblclick("#send")
    expect(page.locator("#missions")).to_contain_text("Driving")
    page.click("nav >> text=Surveys")
    page.dblclick("text=Hold all robots", delay=150)
    expect(page.locator("#release")).to_be_visible()
    assert twin.get("missions")["held"]
    page.click("#release")
    page.click("nav >> text=Floor")
    assert twin.ended("missions/1")["state"] == "done"
    assert len(twin.get("missions")["missions"]) == 1
    robot = twin.assets()["Co-bot 1"]
    assert (robot["x"], robot["y"]) == pytest.approx((11, 1.8), abs=0.35)
    expect(page.locator("#kpis")).to_contain_text("Missions done1")

    page.fill("#goal", "2; 1,5")
    page.press("#goal", "Enter")
    page.click("#send")
    page.get_by_label("Cancel mission 2").click()
    expect(page.locator("#missions")).to_contain_text("Cancelled")

    twin.stop()
    expect(page.locator("#connection")).to_contain_text(re.compile(r"No connection: \d+ s old"))
    page.click("#hold")
    expect(page.locator("#problem")).to_contain_text("NOT held")


def test_an_operator_retrains_and_goes_back(start, visit, choose_file, tmp_path):
    page = visit(start("demo", "--no-production"), "/surveys")
    with page.expect_download() as download:
        page.click("text=Download a simulated sample")
    download.value.save_as(tmp_path / "sample.csv")
    choose_file(page, tmp_path / "sample.csv")
    expect(page.locator(".model.live")).to_contain_text("sample.csv")
    page.click("text=Go back to this")
    expect(page.locator(".model.live")).to_contain_text("simulated-quick-survey.csv")

    (tmp_path / "elsewhere.csv").write_bytes(survey_csv(written=lambda x, y: (x + 100, y)))
    choose_file(page, tmp_path / "elsewhere.csv")
    expect(page.locator(".model.waiting")).to_contain_text("outside the plan")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click(".model.waiting >> text=Delete")
    expect(page.locator(".model")).to_have_count(2)

    (tmp_path / "notes.csv").write_text("nothing,here\n1,2\n")
    choose_file(page, tmp_path / "notes.csv")
    expect(page.locator("#survey-jobs .danger")).to_contain_text("notes.csv")
    expect(page.locator(".model.live")).to_contain_text("simulated-quick-survey.csv")


def test_a_pan_picks_nothing_and_the_view_stays(demo, visit):
    page = visit(demo)
    grip = pixel_of(page, 13, 5)
    fitted = page.evaluate(VIEW)

    def pan():
        page.mouse.move(*grip)
        page.mouse.down()
        page.mouse.move(500, 500, steps=5)
        page.mouse.up()
        page.wait_for_timeout(500)
        return sum(page.evaluate(VIEW)) > sum(fitted) + 2

    assert pan() or pan()  # a drag can be lost while the page is still loading its plan
    page.get_by_label("Zoom in").click()
    wait_until(lambda: (view := page.evaluate(VIEW))[1] - view[0] < 0.7 * (fitted[1] - fitted[0]))
    chosen = page.evaluate(VIEW)
    assert sum(chosen) > sum(fitted) + 2

    bar = page.locator(".scale-bar")
    metres_per_px = (chosen[1] - chosen[0]) / page.locator("#live-plan").bounding_box()["width"]
    wait_until(lambda: abs(float(bar.inner_text()[:-2]) / metres_per_px - bar.bounding_box()["width"]) < 1)

    page.select_option("#radio-map", "ap03")
    expect(page.locator(".hm image")).to_have_count(1)
    assert page.evaluate(VIEW) == pytest.approx(chosen)
    expect(page.locator("#goal")).to_have_value("")


def test_send_never_uses_a_goal_that_was_typed_over(demo, visit):
    page = visit(demo)
    page.fill("#goal", "2, 2")
    page.press("#goal", "Enter")
    expect(page.locator("#send")).to_be_enabled()
    page.fill("#goal", "14, 2")
    page.click("#send")
    wait_until(lambda: page.locator("#problem").is_visible() or demo.get("missions")["missions"])
    assert [mission["goal"] for mission in demo.get("missions")["missions"]] in ([], [[14, 2]])


def test_a_tap_on_a_phone_picks_the_goal(demo, visit):
    page = visit(demo, viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    page.touchscreen.tap(*pixel_of(page, 13, 5))
    expect(page.locator("#send")).to_be_enabled()
    expect(page.locator("#start")).to_have_value("")
    assert [float(part) for part in page.input_value("#goal").split(",")] == pytest.approx([13, 5], abs=0.1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
