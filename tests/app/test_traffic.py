import json
import subprocess
from statistics import fmean
from xml.etree.ElementTree import parse

import pytest

from models.signals.policy import SignalPolicy
from twin.traffic.scenarios.programs import SUMO_HOME
from twin.traffic.sumo import HONEST_FLAGS


def delays_s(path):
    return [
        float(each.get("timeLoss")) + float(each.get("departDelay")) for each in parse(path).iter("tripinfo")
    ]


def test_the_own_plans_delay_is_what_sumo_alone_finds(floortwin, data):
    config = data / "roads" / "cologne1" / "cologne1.sumocfg"
    result = json.loads(floortwin("traffic", "run", config, "--controller", "fixed", "--seed", 3, "--json"))
    whole = ["--tripinfo-output.write-unfinished", "--tripinfo-output.write-undeparted"]
    command = [SUMO_HOME / "bin" / "sumo", "-c", config, "--seed", "3", "--tripinfo-output", "own.xml"]
    subprocess.run([*command, *HONEST_FLAGS, *whole], check=True, capture_output=True)
    assert result["mean_delay_s"] == pytest.approx(fmean(delays_s("own.xml")))
    assert (result["vehicles"], result["teleports"]) == (len(delays_s("own.xml")), 0)


def test_best_is_the_default_and_its_record_gives_its_figure(floortwin, crossroads_config):
    result = json.loads(floortwin("traffic", "run", crossroads_config, "--tripinfo", "trips.xml", "--json"))
    assert result["controller"] != "fixed"
    assert result["mean_delay_s"] == pytest.approx(fmean(delays_s("trips.xml")))
    assert result["arrived"] < result["vehicles"] == len(delays_s("trips.xml"))


def test_a_trained_policy_can_be_run(floortwin, crossroads_config, tmp_path):
    options = ["--out", "new.policy", "--minutes", 0.01, "--preset", "published-slow", "--json"]
    result = json.loads(floortwin("traffic", "train", crossroads_config, *options))
    assert result["curve"][-1]["reward"] < 0
    assert not result["improved"]
    assert not SignalPolicy.from_bytes((tmp_path / "new.policy").read_bytes()).residual
    assert "DDPG, simulated" in floortwin(
        "traffic", "run", crossroads_config, "--controller", "ddpg", "--policy", "new.policy"
    )


def test_bad_input_is_named_before_any_work(floortwin, crossroads_config):
    assert "none.sumocfg does not exist" in floortwin("traffic", "run", "none.sumocfg", status=2)
    assert "survey.csv is not a signal policy" in floortwin(
        "traffic", "run", crossroads_config, "--policy", "survey.csv", status=2
    )
    assert "cannot be written" in floortwin(
        "traffic", "train", crossroads_config, "--out", "no/such/file", status=2
    )
    assert "minutes" in floortwin(
        "traffic", "train", crossroads_config, "--out", "file", "--minutes", 0, status=2
    )
