import json

import pytest
from playwright.sync_api import expect

from benchmarks.running import pixel_of, wait_until
from tests.bench import add_room
from twin.store.database import Database


def test_a_mission_from_the_browser_moves_the_virtual_robot_through_its_frame(
    mosquitto, virtual_robot, start, visit, sent, tmp_path
):
    broker, states = mosquitto(), []
    broker.client(["uagv/v2/+/+/order", "uagv/v2/+/+/instantActions"], lambda *message: sent.append(message))
    broker.client(["uagv/v2/virtual/agv/state"], lambda _, payload: states.append(json.loads(payload)))
    virtual_robot(broker, "agv", -1, 9)
    with Database(tmp_path / "site.floortwin") as database:
        add_room(database)
    twin = start("serve", "site.floortwin")
    page = visit(twin, "/fleet")
    page.click("#fleet-tab >> text=Connect")
    page.get_by_label("MQTT broker").fill(broker.url)
    page.click("#broker-connect")
    expect(page.locator("#broker-state")).to_contain_text(": connected")
    robots = page.locator("#real-robots")
    expect(robots).to_contain_text("would put it at -1.0, 9.0 on floor 0, outside the plan")

    page.get_by_label("Frame and name of virtual/agv").click()
    expect(page.get_by_label("Name in the twin")).to_be_focused()  # or it takes the focus in mid-typing
    page.get_by_label("Turned anticlockwise").fill("90")
    page.get_by_label("Origin x").fill("10")
    page.get_by_label("Origin y").fill("2")
    page.get_by_label("Name in the twin").fill("Mu")
    virtual_robot(broker, "other", 8, 5)
    expect(robots).to_contain_text("virtual/other")
    page.keyboard.press("End")
    page.keyboard.type("le")
    expect(page.locator("#frame-place")).to_have_text("It would stand at 1.0, 1.0 on floor 0.")
    assert sent == []
    page.click("text=Use with this frame")
    expect(robots).to_contain_text("Mule (virtual/agv)")
    wait_until(lambda: "Mule" in twin.assets())

    page.goto(twin.url)
    page.mouse.click(*pixel_of(page, 9, 1))
    page.click("text=Send robot")
    wait_until(lambda: twin.get("missions")["missions"])
    assert twin.ended("missions/1")["state"] == "done"
    on_its_map, on_the_plan = states[-1]["agvPosition"], twin.assets()["Mule"]
    assert (on_its_map["x"], on_its_map["y"]) == pytest.approx((-1, 1), abs=0.05)
    assert (on_the_plan["x"], on_the_plan["y"]) == pytest.approx((9, 1), abs=0.05)
    assert {topic.split("/")[3] for topic, _ in sent} == {"agv"}

    page.goto(f"{twin.url}/fleet")
    page.click("#fleet-tab >> text=Connect")
    page.get_by_label("Use virtual/other where it is shown").click()
    assert wait_until(lambda: twin.assets().get("other"))["x"] == 8
