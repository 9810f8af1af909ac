import re
import threading

import numpy as np
import polars as pl
import pytest

from app.connectors.mtconnect import Pollers, asking
from app.connectors.mtconnect.polling import Poller
from benchmarks.running import wait_until
from tests.connectors.mock_agent import MockAgent
from twin.devices.agents import Agent
from twin.devices.sources import Source
from twin.production.events import STATES
from twin.production.kpis.parts import parts_of
from twin.production.kpis.states import power_of, states_of
from twin.twin import Twin

START_S = 1_800_000_000.0


class Plant:
    """A twin and an agent on one clock, which the test winds."""

    def __init__(self, database):
        self.now_s, self.claims = START_S, {}
        self.twin = Twin(database, lambda: self.now_s)
        self.agent = MockAgent(lambda: self.now_s)
        self.tell = self.agent.tell
        self.poller = self.new_poller("cell")

    def new_poller(self, name, **machines):
        return Poller(self.twin, name, Agent(url=self.agent.url, machines=machines), self.claims)

    def poll(self, after_s=1):
        self.now_s += after_s
        while self.poller.poll():
            pass
        self.twin.production.machines.step()
        return self.twin.production.machines.now()

    def state(self):
        machine = self.poll()["Lathe"]
        return machine.state, machine.reason

    def report(self, name="cell"):
        return self.twin.sources.report(Source("mtconnect", name))

    def rows(self):
        events = self.twin.production.archive.for_period(START_S, self.now_s + 1)
        return events.rows.filter(pl.col("machine") == "Lathe").sort("time")

    def states_at(self, *seconds):
        steps = states_of(self.rows(), self.now_s + 1).steps
        return [STATES[int(each)] for each in steps.at(START_S + np.array(seconds))]

    def made(self):
        return parts_of(self.rows(), "Lathe", self.twin.production.tables.shop).rows["made"].sum()


@pytest.fixture
def plant(database):
    plant = Plant(database)
    plant.tell("Execution", "ACTIVE")
    plant.tell("PartCount", 100)
    yield plant
    plant.agent.close()


def test_it_reads_current_once_and_then_each_sample_once(plant):
    assert plant.state() == ("running", "")
    plant.tell("PartCount", 101)
    plant.tell("Execution", "FEED_HOLD")
    assert plant.state() == ("idle", "Feed hold")
    plant.poll()
    assert plant.agent.asked == ["/current", "/sample?from=3&count=63", "/sample?from=5&count=63"]
    assert plant.made() == 1
    assert plant.report().link == ("connected", "", ("Lathe",))


def test_each_data_item_gives_its_state(plant):
    plant.poll()
    story = [
        ("Execution", "READY", {"item": "second path"}, ("running", "")),
        ("Execution", "ACTIVE", {"item": "belt", "component": "Conveyor"}, ("running", "")),
        ("Execution", "PROGRAM_STOPPED", {}, ("idle", "Program stopped")),
        ("WaitState", "PART_UNLOAD", {}, ("idle", "Program stopped")),
        ("Execution", "WAIT", {}, ("blocked", "Part unload")),
        ("FunctionalMode", "SETUP", {}, ("setup", "")),
        ("EmergencyStop", "TRIGGERED", {}, ("down", "Emergency stop")),
        ("EmergencyStop", "ARMED", {}, ("setup", "")),
        ("Warning", "Low oil", {"nativeCode": 1}, ("setup", "")),
        ("Fault", "Spindle <hot>", {"nativeCode": 2}, ("down", "Spindle <hot>")),
        ("Fault", "", {"nativeCode": 3, "type": "SYSTEM"}, ("down", "Spindle <hot>")),
        ("Normal", "", {"nativeCode": 2}, ("down", "SYSTEM fault 3")),
        ("Normal", "", {}, ("setup", "")),
        ("FunctionalMode", "PRODUCTION", {}, ("blocked", "Part unload")),
        ("Execution", "UNAVAILABLE", {}, ("idle", "Ready")),
        ("Execution", "UNAVAILABLE", {"item": "second path"}, ("unknown", "")),
        ("Execution", "ACTIVE", {}, ("running", "")),
        ("Availability", "UNAVAILABLE", {"component": "Device"}, ("unknown", "")),
    ]
    for kind, value, more, expected in story:
        plant.tell(kind, value, **more)
        assert plant.state() == expected, (kind, value)


def test_parts_count_once_across_paths_resets_and_unavailable(plant):
    plant.tell("PartCount", 100, item="second path")
    plant.tell("PartCount", 5000, item="A target", subType="TARGET")
    plant.poll()
    for count in (101, "UNAVAILABLE", 103, 0, 1, 2):
        plant.tell("PartCount", count)
        plant.tell("PartCount", count, item="second path")
        plant.poll()
    assert plant.made() == 5


def test_power_and_temperatures_are_readings_until_they_are_unavailable(plant):
    plant.tell("Wattage", 4200, component="Electric")
    plant.tell("Temperature", 41.5, name="spindle")
    plant.tell("Temperature", "NaN", item="broken")
    lathe = plant.poll()["Lathe"]
    assert (lathe.power_kw, lathe.sensors) == (4.2, {"spindle": 41.5})
    plant.now_s += 10
    plant.tell("Wattage", "UNAVAILABLE", component="Electric")
    plant.poll()
    plant.poll(10)
    assert list(power_of(plant.rows(), plant.now_s)[1].at(START_S + np.array([5, 15]))) == [True, False]
    assert plant.states_at(5, 15) == ["running", "running"]


def test_silence_is_no_stop(plant):
    for _ in range(50):
        machines = plant.poll(20)
    assert machines["Lathe"].state == "running"
    assert set(plant.states_at(*range(21, 1000, 7))) == {"running"}


def test_a_lost_agent_is_unknown_until_its_buffer_fills_the_gap(plant):
    plant.poll()
    plant.agent.instead = lambda: (503, "")
    assert plant.state()[0] == "unknown"
    assert "HTTP 503" in plant.report().link.advice
    plant.now_s = START_S + 300
    plant.tell("Fault", "Jam")
    plant.now_s = START_S + 600
    plant.tell("Normal")
    plant.agent.instead = None
    assert plant.poll(300)["Lathe"].state == "running"
    assert plant.states_at(2, 290, 310, 590, 610, 890) == ["running"] * 2 + ["down"] * 2 + ["running"] * 2


@pytest.mark.parametrize(("version", "restarts"), [("1.3", False), ("2.6", False), ("2.3", True)])
def test_after_an_overrun_or_a_restart_the_gap_is_unknown_and_its_parts_count(plant, version, restarts):
    plant.agent.version = version
    plant.poll()
    if restarts:
        plant.agent.restart()
        plant.tell("Execution", "ACTIVE")
    for count in range(101 if not restarts else 168, 171):
        plant.tell("PartCount", count)
    plant.poll(20)
    assert plant.state()[0] == "running"
    assert (plant.states_at(10, 21.5), plant.made()) == (["unknown", "running"], 70)
    assert "unknown" in plant.report().refusals[0].reason


def test_more_than_one_reply_holds_is_fetched_at_once(plant):
    plant.poll()
    for count in range(101, 165):
        plant.tell("PartCount", count)
    plant.poll()
    assert (plant.made(), plant.report().refused) == (64, 0)


def test_a_clock_that_jumps_changes_neither_the_order_nor_the_times(plant):
    plant.poll()
    for count, (execution, ahead_s) in enumerate([("READY", -3600), ("ACTIVE", 7200), ("READY", -9e8)], 101):
        plant.poll(10)
        plant.tell("Execution", execution, ahead_s=ahead_s)
        plant.tell("PartCount", count, ahead_s=ahead_s)
        plant.poll()
    assert (plant.states_at(5, 15, 25, 34), plant.made()) == (["running", "idle", "running", "idle"], 3)


def test_devices_are_machines_by_name_or_as_mapped_and_never_share_one(plant):
    for device in ("VMC-3Axis", "Spare", "Agent"):
        plant.tell("Execution", "READY", device=device)
    plant.poller = plant.new_poller("cell", **{"VMC-3Axis": "Mill", "Spare": None})
    assert set(plant.poll()) == {"Lathe", "Mill"}
    plant.tell("Execution", "READY", device="Late")
    assert "Late" in plant.poll()

    first, plant.poller = plant.poller, plant.new_poller("other")
    plant.poll()
    assert "cell speaks for Lathe" in plant.report("other").link.advice
    first.stop()
    assert plant.state()[0] == "running"
    assert plant.report("other").link.advice == ""


def test_a_prefixed_namespace_reads_the_same(plant):
    document = re.sub(r"<(/?)(?=[A-Z])", r"<\1m:", plant.agent.answer("/current")[1])
    plant.agent.instead = lambda: (200, document.replace("xmlns=", "xmlns:m="))
    assert plant.state()[0] == "running"


def test_a_bad_reply_is_named_and_changes_nothing(plant, monkeypatch):
    monkeypatch.setattr(asking, "MAX_REPLY_BYTES", 5000)
    error = '<MTConnectError><Errors><Error errorCode="NO_DEVICE">No such</Error></Errors></MTConnectError>'
    replies = {
        "DOCTYPE": (200, '<!DOCTYPE a [<!ENTITY a "aaaa">]><MTConnectStreams>&a;</MTConnectStreams>'),
        "not valid XML": (200, plant.agent.answer("/current")[1][:-30]),
        "not an MTConnect stream": (200, "<MTConnectStreams>" + "<a>" * 100),
        "lacks": (200, "<MTConnectStreams/>"),
        "is over": (200, " " * 6000),
        "not followed": (302, "", ("Location", f"{plant.agent.url}/elsewhere")),
        "NO_DEVICE: No such": (404, error),
    }
    for words, answer in replies.items():
        plant.agent.instead = lambda answer=answer: answer
        assert plant.poll() == {}
        assert words in plant.report().link.advice
    assert set(plant.agent.asked) == {"/current"}


def test_a_slow_agent_holds_up_neither_another_nor_its_own_removal(plant):
    slow, release = MockAgent(), threading.Event()
    slow.instead = lambda: (release.wait(), (503, ""))[1]
    sources, pollers = plant.twin.sources, Pollers(plant.twin)
    sources.agents.add(slow.url, "slow")
    pollers.start()
    try:
        wait_until(lambda: slow.asked)
        sources.agents.add(plant.agent.url, "cell")
        wait_until(lambda: plant.report().accepted)
        sources.agents.remove("slow")
        wait_until(lambda: sources.known() == [Source("mtconnect", "cell")])
    finally:
        pollers.stop()
        release.set()
        slow.close()
    plant.now_s += 1
    plant.twin.production.machines.step()
    assert plant.twin.production.machines.now()["Lathe"].state == "unknown"


def test_the_step_to_another_devices_counter_is_no_parts(plant):
    plant.poll()
    plant.tell("PartCount", 103)
    plant.poll()
    other = MockAgent(lambda: plant.now_s)
    other.tell("PartCount", 5000)
    plant.poller = Poller(plant.twin, "cell", Agent(url=other.url), {})
    plant.poll()
    other.tell("PartCount", 5002)
    plant.poll()
    other.close()
    assert plant.made() == 5
