import socket
import statistics
from xml.etree import ElementTree

import pytest
import traci

from benchmarks.pipeline import measure, serving
from tests.traffic.pipeline.watching import paused, run_for, started, until
from twin.errors import InputError
from twin.traffic.scenario import Scenario


def saying(live, words):
    return until(live, lambda traffic: words in traffic.message)


def trips(path):
    return [trip.attrib for trip in ElementTree.parse(path).iter("tripinfo")]


def recording(path):
    return (
        "--tripinfo-output",
        str(path),
        "--tripinfo-output.write-unfinished",
        "--tripinfo-output.write-undeparted",
    )


def test_the_twin_waits_for_sumo_and_changes_nothing_without_permission(crossroads_config, tmp_path):
    bare = Scenario("bare", crossroads_config, 0, 600)
    options = ("--end", "200", "--scale", "4", "--device.emissions.probability", "1")
    with started(attached_s=3) as live:
        with socket.socket() as stranger:
            stranger.bind(("127.0.0.1", 0))
            stranger.settimeout(60)
            port = stranger.getsockname()[1]
            live.attach("127.0.0.1", port, "max-pressure")
            saying(live, "Nothing answers")
            stranger.listen()
            with stranger.accept()[0] as caller:
                saying(live, "does not answer")
                caller.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                saying(live, "is not SUMO")
        with serving(bare, *options, *recording(tmp_path / "watched.xml"), port=port):
            traffic = until(live, lambda traffic: traffic.status == "running")
            assert (traffic.allowed, len(traffic.map.sensors)) == (False, 8)
            assert traffic.pipeline.signals[-1][1] == "AWAKE"
            with pytest.raises(InputError, match="Allow"):
                live.limit_speed("east_in", 20)
            end = until(live, lambda traffic: traffic.time_s == 200 and traffic.status == "recovering")
            saying(live, "Nothing answers")
            until(live, lambda _: "</tripinfos>" in (tmp_path / "watched.xml").read_text())
    with serving(bare, *options, *recording(tmp_path / "alone.xml")) as address:
        alone = traci.connect(address.port, host=address.host, waitBetweenRetries=0.2)
        alone.simulationStep(200.0)
        alone.close()
        until(live, lambda _: "</tripinfos>" in (tmp_path / "alone.xml").read_text())

    record = trips(tmp_path / "watched.xml")
    assert record == trips(tmp_path / "alone.xml")
    assert end.recommendations
    assert not any(each.applied for each in end.recommendations)
    assert any(float(trip["depart"]) < 0 for trip in record), "some never got onto the road"
    delay_s = statistics.mean(float(trip["timeLoss"]) + float(trip["departDelay"]) for trip in record)
    assert end.figures.mean_delay_s == pytest.approx(delay_s, rel=0.01)
    assert end.figures.arrived == sum(float(trip["arrival"]) >= 0 for trip in record)
    emissions = ElementTree.parse(tmp_path / "watched.xml").iter("emissions")
    assert end.figures.co2_kg == pytest.approx(
        sum(float(each.get("CO2_abs")) for each in emissions) / 1e6, rel=0.03
    )


def test_withdrawing_and_stopping_hand_the_road_back(crossroads, tmp_path):
    states, watcher = tmp_path / "states.xml", tmp_path / "watcher.add.xml"
    watcher.write_text(f'<additional><timedEvent type="SaveTLSStates" dest="{states}"/></additional>')
    with started() as live, serving(crossroads, "--additional-files", str(watcher)) as address:
        live.attach(*address, "max-pressure")
        until(live, lambda traffic: traffic.pipeline.feedback)
        live.allow(True)
        live.limit_speed("east_in", 10)
        with pytest.raises(InputError):
            live.close_lane("east_in_1")
        until(live, lambda traffic: any(each.applied for each in traffic.recommendations))
        paused(live)
        live.allow(False)
        assert live.traffic.measures == ()
        cars = [each.vehicles for each in run_for(live, 90)]
        assert any(((each["x"] > 20) & (each["y"] > 0) & (each["speed_kmh"] > 30)).any() for each in cars)
        live.allow(True)
        run_for(live, 60)
        live.stop()
        assert live.traffic.status == "none"
        until(live, lambda _: "</tlsStates>" in states.read_text())
    programs = [state.get("programID") for state in ElementTree.parse(states).iter("tlsState")]
    assert len(set(programs)) > 1
    assert programs[-1] == programs[0]


def test_both_ways_of_reading_agree_with_polling(crossroads):
    assert measure(crossroads, steps=60)[1] == 0
