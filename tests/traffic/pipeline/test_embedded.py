import json
import os
import signal
import sys
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest

from tests.traffic.pipeline.watching import paused, run_for, started, until
from twin.errors import InputError
from twin.jobs.children import Child
from twin.messages import parse
from twin.traffic.events import TrafficEvents
from twin.traffic.live import LiveTraffic
from twin.traffic.pipeline import stream
from twin.traffic.pipeline.stream import Patience
from twin.traffic.scenarios.sketch import Sketch, add
from twin.traffic.scenarios.staging import stage
from twin.traffic.state import VEHICLE_KINDS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc")
CARS = 60


def sumo_pid(live):
    return live._stream.link._child._process.pid


def sockets_of(pid):
    links = (str(path.readlink()) for path in Path(f"/proc/{pid}/fd").iterdir())
    return {link[8:-1] for link in links if link.startswith("socket:")}


def on_direct_road(traffic):
    cars = traffic.vehicles
    return ((abs(cars["x"] - 200) < 50) & (cars["y"] < 5)).any()


@pytest.fixture(scope="module")
def bypass(tmp_path_factory):
    """No lights. From `start` to `end` by `direct`, or by `up` and `down`, with a walker on the pavement."""
    sketch = Sketch()
    for name, x, y in (("a", 0, 0), ("b", 100, 0), ("c", 300, 0), ("d", 400, 0), ("top", 200, 100)):
        add(sketch.nodes, "node", id=name, x=x, y=y)
    for road, ends in {"start": "a b", "direct": "b c", "end": "c d", "up": "b top", "down": "top c"}.items():
        before, after = ends.split()
        add(sketch.edges, "edge", id=road, from_=before, to=after, speed=13.89, sidewalkWidth=2)
    add(sketch.demand, "route", id="straight", edges="start direct end")
    add(sketch.demand, "flow", id="car", route="straight", begin=0, end=CARS * 5, period=5)
    add(add(sketch.demand, "person", id="walker", depart=0), "walk", edges="start")
    config = sketch.write(tmp_path_factory.mktemp("drawn"), "bypass", 450)
    return stage(config, tmp_path_factory.mktemp("bypass"), confined=False, sensors=0)


def test_the_operator_acts_on_an_embedded_run_that_opens_no_port(crossroads):
    with started() as live:
        live.run(crossroads, "max-pressure")
        until(live, lambda traffic: traffic.pipeline.feedback)
        assert all(each.pipeline.feedback for each in run_for(live, 60))
        local = {line.split()[6] for line in Path("/proc/net/unix").read_text().splitlines()}
        assert sockets_of(sumo_pid(live)) <= local

        traffic = paused(live)
        assert traffic.status == "paused"
        assert (len(traffic.map.sensors), len(traffic.lights)) == (8, len(traffic.map.lights))
        assert traffic.figures.co2_kg > 0
        events = live.events_since(None)[1]
        assert {event["type"] for event in events} == {"vehicle", "sensor", "light"}
        assert any(event.get("red_green_ratio") for event in events)
        other = LiveTraffic(time.time)
        assert other.receive(parse(TrafficEvents, json.dumps(events).encode())) == len(events)

        with pytest.raises(InputError, match="legal limit"):
            live.limit_speed("east_in", 80)
        with pytest.raises(InputError, match="no road"):
            live.limit_speed("nowhere", 30)
        live.limit_speed("east_in", 30)
        limit, surge = live.limit_speed("east_in", 10), live.add_lorries(5, "north_in")
        with pytest.raises(InputError, match="no way round"):
            live.close_lane("west_out_1")
        assert live.traffic.measures == (limit, surge)

        seen = run_for(live, 80)
        assert all(each.pipeline.feedback for each in seen)
        assert any(each.congestion.max() > 0 for each in seen)
        assert any(VEHICLE_KINDS.index("lorry") in each.vehicles["kind"] for each in seen)
        cars = seen[-1].vehicles
        limited = cars[(cars["x"] > 20) & (cars["x"] < 100) & (cars["y"] > 0)]
        assert 0 < limited["speed_kmh"].max() < 14
        for measure in (limit, surge):
            live.lift(measure.id)
        assert run_for(live, 10)[-1].measures == ()


def test_a_run_survives_a_kill_and_a_hang_and_counts_nothing_twice(bypass, monkeypatch):
    monkeypatch.setattr(stream, "OVERDUE_TICK_S", 0.02)
    steps = []
    with started() as live:
        put_step = live._broker.put_step
        monkeypatch.setattr(live._broker, "put_step", lambda step: steps.append(step) or put_step(step))
        live.run(bypass, "fixed")
        until(live, lambda traffic: VEHICLE_KINDS.index("person") in traffic.vehicles["kind"])
        closure, surge = live.close_lane("direct_1"), live.add_lorries(3)
        until(live, lambda traffic: traffic.time_s > 170)
        os.kill(sumo_pid(live), signal.SIGKILL)
        fault = until(live, lambda traffic: traffic.status == "recovering")
        assert "SUMO stopped" in fault.message
        assert not fault.pipeline.streaming

        after = until(live, lambda traffic: traffic.time_s > fault.time_s + 30 and traffic.pipeline.feedback)
        assert after.measures == (closure, surge)
        assert (after.vehicles["y"] > 20).any(), "cars still go round"
        assert not on_direct_road(after)
        assert [words for _, words in after.pipeline.signals][::2] == ["NOTF", "AWAKE"]

        os.kill(sumo_pid(live), signal.SIGSTOP)
        assert until(live, lambda traffic: not traffic.pipeline.feedback).pipeline.streaming
        live._stream._patience = Patience(recovery_s=0.2, step_s=0.1)
        assert "answering" in until(live, lambda traffic: traffic.status == "recovering").message
        live._stream._patience = Patience(recovery_s=0.2)

        until(live, lambda _: steps[-1].interval[1] < 100)
        assert until(live, lambda traffic: traffic.time_s < 100).measures == (closure,)
        live.lift(closure.id)
        until(live, on_direct_road)
    run = steps[:451]
    assert [step.interval[1] for step in run] == list(range(451))
    arrivals = [vehicle for step in run for vehicle in step.arrivals]
    assert len(arrivals) == len(set(arrivals)) == run[-1].figures.arrived == CARS + 3
    gains_kg = [b.figures.co2_kg - a.figures.co2_kg for a, b in pairwise(run)]
    assert 0 <= min(gains_kg) < max(gains_kg) < 0.2, "no step holds more than one second's CO2"


def test_a_scenario_that_keeps_failing_ends_with_the_reason(crossroads, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "MAX_FAULTS", 2)
    config = tmp_path / "broken.sumocfg"
    config.write_text('<configuration><net-file value="missing.net.xml"/></configuration>')
    with started() as live:
        live.run(replace(crossroads, config=config), "fixed")
        assert "missing.net.xml" in until(live, lambda traffic: traffic.status == "failed").message
        with pytest.raises(InputError, match="not running"):
            live.add_lorries(1)


def serve_roads(send, scenario):
    with started() as live:
        live.run(scenario, "fixed")
        until(live, lambda traffic: traffic.status == "running")
        send(sumo_pid(live))
        time.sleep(90)


def test_even_a_hung_sumo_ends_with_a_killed_server(crossroads):
    with Child(serve_roads, crossroads) as server:
        pid = server.receive(90)
        os.kill(pid, signal.SIGSTOP)

    def ended(_):
        try:
            return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return True

    until(LiveTraffic(time.time), ended)
