import re

import pytest
from playwright.sync_api import expect

from benchmarks.running import RunningTwin, pixel_of, wait_until
from models.driving.policy import shipped_policy
from tests.bench import add_room
from twin.fleet.drivers import LIVE_SETTING, Training
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Records

MARKUP = "<b>Größe</b>.1"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    with Database(folder / "site") as database:
        add_room(database)
        adopted = Training(job_id=1, state="adopted")
        stored = Records(database, schema.drivers, Training).add(adopted, shipped_policy().to_bytes())
        database.set_setting(LIVE_SETTING, stored.id)
    with RunningTwin(["serve", "site"], folder) as running:
        yield running
    assert "Traceback" not in running.log()


@pytest.fixture
def twin(server):
    """The shared server, with two stops, and with a robot that takes no order, so that missions queue."""
    for name, position in (("Press", [2, 5]), (MARKUP, [8, 2])):
        assert server.call("POST", "stations", json={"name": name, "position": position}).ok
    report(server, "r1", unavailable="It is driven by hand", battery=0.5, errors=["A wheel slips"])
    yield server
    for kind in ("missions", "stations", "zones"):
        for each in server.get(kind)[kind]:
            server.call("DELETE", f"{kind}/{each['id']}")


def report(twin, name, x=1, y=1, silent_after_s=120, **more):
    said = {"id": name, "x": x, "y": y, "silent_after_s": silent_after_s, **more}
    assert twin.call("POST", "robots/report", json=said).ok


def changed_by(request):
    return request.post_data_json["changedPropIds"] if "_dash-update" in request.url else []


def open_tab(page, name):
    page.click(f".tabs >> text={name}")
    expect(page.locator("#fleet-panel h2").first).not_to_have_text("Robots")


def test_a_mission_takes_stations_stops_priority_rounds_and_a_robot(twin, visit):
    page = visit(twin)
    expect(page.locator("#station-names option")).to_have_count(2)
    page.click("#more-options summary")
    page.fill("#rounds", "endless")
    page.select_option("#priority", "high")
    page.select_option("#robot", "r1")
    page.mouse.click(*pixel_of(page, 2.05, 5))
    expect(page.locator("#trip")).to_contain_text("two different stops")
    page.mouse.click(*pixel_of(page, 3, 2))
    expect(page.locator("#start")).to_have_value("Press")
    page.fill("#next-stop", MARKUP.lower())
    page.press("#next-stop", "Enter")
    expect(page.locator("#stop-list li")).to_have_count(1)
    page.check("#clicks-add")
    page.mouse.click(*pixel_of(page, 8, 5))
    expect(page.locator("#stop-list li")).to_have_count(2)
    page.get_by_label("Remove stop 1").click()
    expect(page.locator("#stop-list li")).to_have_count(1)
    expect(page.locator("#trip")).to_contain_text("With high priority and endless rounds")
    page.wait_for_function("!dash_stores[0].getState().isLoading")
    page.click("#send")

    expect(page.locator("#missions li").first).to_contain_text(f"Press → {MARKUP} → (8.0, 5.0)")
    expect(page.locator("#missions li").first).to_contain_text(
        "r1 · Queued · round 1, endless · high priority"
    )
    expect(page.locator("#rounds")).to_have_value("")
    expect(page.locator("#stop-list li")).to_have_count(0)
    page.fill("#goal", "Nowhere")
    page.press("#goal", "Enter")
    expect(page.locator("#trip")).to_contain_text("neither a station nor a point")


def test_places_are_added_by_click_or_by_typing_and_removed(twin, visit):
    page = visit(twin, "/fleet")
    open_tab(page, "Places")
    page.select_option("#place-kind", "keep-out")
    for corner in ((6, 0.5), (7, 1.5)):
        page.mouse.click(*pixel_of(page, *corner))
    page.click("#place-add")
    expect(page.locator("#place-list")).to_contain_text("Keep-out zone · 1.0 m²")

    page.select_option("#place-kind", "charger")
    page.fill("#place-points", "6.5, 1")
    page.click("#place-add")
    expect(page.locator("#problem")).to_contain_text("keep-out")
    page.fill("#place-points", "9, 5")
    page.click("#place-add")
    expect(page.locator("#place-list")).to_contain_text("Charger 1Charger · 9.0, 5.0 m")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Remove Keep-out zone 1").click()
    expect(page.locator("#place-list li")).to_have_count(3)
    assert twin.get("zones")["zones"] == []
    page.click("nav >> text=Floor")
    expect(page.locator("#send")).to_be_disabled()
    page.mouse.click(*pixel_of(page, 3, 2))
    expect(page.locator("#send")).to_be_enabled()
    # As when a click falls into the moment in which one page replaces another.
    with page.expect_response(lambda reply: "live-plan-click.data" in changed_by(reply.request)):
        page.evaluate("dash_clientside.set_props('live-plan-click', {data: null})")
    assert "Traceback" not in twin.log()
    expect(page.locator("#start")).to_have_value("")


def test_the_queue_pages_and_keeps_the_focus_while_it_changes(twin, visit):
    ids = [twin.call("POST", "missions", json={"goal": "Press"}).json()["id"] for _ in range(14)]
    page = visit(twin, "/fleet")
    open_tab(page, "Queue")
    rows = page.locator("#mission-queue li")
    raising = page.get_by_label(f"Raise the priority of mission {ids[5]}", exact=True)
    raising.press("Enter")
    expect(rows.first).to_have_id(f"mission-{ids[5]}")
    expect(raising).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(rows.first).to_have_id(f"mission-{ids[0]}")
    expect(page.get_by_label(f"Lower the priority of mission {ids[5]}", exact=True)).to_be_focused()

    page.get_by_label("Next page").click()
    expect(rows.first).to_have_id(f"mission-{ids[12]}")
    page.get_by_label(f"Cancel mission {ids[12]}", exact=True).click()
    expect(page.locator(f"#mission-{ids[12]}")).to_contain_text("Cancelled")
    page.mouse.down(click_count=2)  # the slow second half of a double click, on the row that moved up
    page.mouse.up(click_count=2)
    page.get_by_label("Search").press_sequentially(f"#{ids[13]} press", delay=60)
    expect(rows).to_have_count(1)
    expect(page.get_by_label("Search")).to_have_value(f"#{ids[13]} press")
    assert twin.get(f"missions/{ids[13]}")["state"] == "queued"


def test_a_silent_robot_pauses_its_mission_and_can_be_forgotten(twin, visit):
    page = visit(twin, "/fleet")
    expect(page.locator("#robot-list")).to_contain_text(re.compile("50%.*by hand.*Error: A wheel slips"))
    report(twin, MARKUP, 8, 4)
    mission = twin.call("POST", "missions", json={"goal": MARKUP, "robot": MARKUP}).json()["id"]
    wait_until(lambda: twin.get(f"missions/{mission}")["state"] == "driving")
    report(twin, MARKUP, 8, 4, silent_after_s=1)
    expect(page.locator("#attention")).to_contain_text("1 mission is paused")
    expect(page.locator("#timeline li")).to_have_text([MARKUP, "r1"])

    page.click("text=Resume all")
    expect(page.locator("#attention")).to_be_empty()
    assert twin.get(f"missions/{mission}")["state"] == "queued"
    twin.call("DELETE", f"missions/{mission}")
    page.get_by_label(f"Forget {MARKUP}").click()
    expect(page.locator("#robot-list li")).to_have_count(1)
    expect(page.locator("main b")).to_have_count(0)


def test_the_shipped_driver_is_taken_back_and_a_training_is_cancelled(twin, visit):
    page = visit(twin, "/fleet")
    open_tab(page, "Driver")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Use the shipped driver")
    expect(page.locator("#driver-live")).to_contain_text("The shipped driver")
    page.click("#driver-train")
    expect(page.locator("#driver-training")).to_contain_text("Under way")
    page.locator("#driver-jobs").get_by_role("button").click()
    expect(page.locator("#driver-jobs")).to_contain_text("The driver is unchanged")
    expect(page.locator("#driver-training")).not_to_contain_text("Under way")
