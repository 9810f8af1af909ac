import shlex

import pytest
import requests
from playwright.sync_api import expect

from benchmarks.running import RunningTwin, wait_until
from tests.connectors.mock_agent import MockAgent


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    with RunningTwin(("serve", "site.floortwin"), tmp_path_factory.mktemp("devices")) as running:
        yield running
    assert "Traceback" not in running.log()


def test_an_operator_connects_machines_by_clicks_and_sees_what_they_send(mosquitto, twin, visit, request):
    broker, agent = mosquitto(), MockAgent()
    gone = MockAgent()
    gone.instead = lambda: (404, "")
    for each in (agent, gone):
        request.addfinalizer(each.close)
    agent.tell("Execution", "ACTIVE")
    page = visit(twin, "/devices")

    page.get_by_label("MQTT broker").fill(broker.url)
    page.click("#broker-connect")
    mqtt = page.locator("li", has_text="Events over MQTT")
    expect(mqtt).to_contain_text("Connected, nothing yet")
    expect(mqtt).to_contain_text(f"-p {broker.port}")
    *_, topic, _, payload = shlex.split(mqtt.locator("pre").text_content())
    device = broker.client()
    device.publish(topic, payload)
    device.publish(topic, '{"state": "humming"}')
    expect(mqtt).to_contain_text("1 accepted")
    expect(mqtt).to_contain_text("events.0.state: Input should be")

    listed = page.locator("#devices-agents")
    twin.call("PUT", "agents/gone", json={"url": gone.url})
    expect(listed).to_contain_text("HTTP 404")
    page.get_by_label("Agent's address").fill(f"{agent.url}/current")
    page.click("#devices-add")
    expect(listed.get_by_label("Lathe is")).to_have_value("Lathe")
    expect(listed).to_contain_text('"state":"running"')
    expect(listed).to_contain_text("HTTP 404")
    listed.get_by_label("Lathe is").select_option(label="Left out")
    listed.get_by_text("Save machines").click()
    wait_until(lambda: twin.get("agents")["agents"][1]["machines"] == {"Lathe": None})


def test_a_receiver_is_connected_and_its_tag_adopted_named_hidden_and_erased_by_clicks(twin, visit):
    page = visit(twin, "/devices")
    passive = page.locator("li", has_text="FIND3 passive receivers")
    expect(passive).to_contain_text("/t/TOKEN")
    page.click("#devices-make-token")
    expect(page.locator("#devices-token-made")).to_contain_text("Devices 1")
    expect(passive).to_contain_text(page.locator("#devices-token-made code").text_content())
    _, url, *_, payload = shlex.split(passive.locator("pre").text_content())
    assert requests.post(url, payload, timeout=60).json()["success"]
    expect(passive).to_contain_text("1 accepted")

    page.get_by_role("link", name="adopt it").click()
    page.locator("#tags-heard").get_by_label("02:00:00:00:07:07").check()
    page.get_by_role("button", name="Adopt 1 selected").click()
    listed = page.locator("#tags-listed")
    listed.get_by_label("02:00:00:00:07:07").check()
    page.fill("#tags-name", "Alice Example")
    page.select_option("#tags-kind", "person")
    page.click("#tags-save")
    expect(page.locator("#tags-done")).to_contain_text("Saved")
    expect(listed).to_contain_text("Alice Example")
    expect(page.locator("#tags-form")).to_contain_text("Tick one")
    page.get_by_role("button", name="Hidden").click()
    expect(page.locator("#tags-privacy")).to_contain_text("Only admins")

    listed.get_by_label("Alice Example").check()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("#tags-done")).to_contain_text("Erased")
    assert twin.get("tags") == {"tags": []}
    twin.call("PUT", "privacy", json={"names_hidden": False})
