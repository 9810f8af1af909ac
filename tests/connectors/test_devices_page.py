import shlex

from playwright.sync_api import expect

from benchmarks.running import wait_until
from tests.connectors.mock_agent import MockAgent


def test_an_operator_connects_machines_by_clicks_and_sees_what_they_send(mosquitto, start, visit, request):
    broker, agent, twin = mosquitto(), MockAgent(), start("serve", "site.floortwin")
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
