import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.traffic.scenarios.running import config, write
from twin.errors import InputError
from twin.traffic import sumo
from twin.traffic.scenarios import programs
from twin.traffic.scenarios.staging import stage

RUN_EACH = """
import json, sys
from pathlib import Path
from twin.errors import InputError
from twin.traffic.scenario import Scenario
from twin.traffic.sumo import embedded

def outcome(config):
    try:
        with embedded(Scenario("town", Path(config), 0, 900), 1) as sumo:
            for _ in range(900):
                sumo.simulationStep()
            print("progress", file=sys.stderr)
            return sumo.simulation.getTime()
    except InputError as error:
        return str(error)

print(json.dumps([outcome(config) for config in sys.argv[1:]]))
"""
ENDLESS = ["-n", "a.net.xml", "--end", "1e12", "--no-step-log"]


def test_failures_at_load_and_mid_run_give_sumos_reason(files, tmp_path):
    early = "".join(f'<trip id="{n}" depart="{n * 250}" from="west_in" to="east_out"/>' for n in range(3))
    faults = {
        "The lane nowhere_0": {"a.add.xml": '<a><busStop id="s" lane="nowhere_0"/></a>'},
        "'nowhere'": {"a.rou.xml": f'<r>{early}<trip id="x" depart="800" from="nowhere" to="east_out"/></r>'},
        "no valid route": {"a.rou.xml": '<r><trip id="x" depart="9" from="east_out" to="west_in"/></r>'},
        "departure time": {
            "a.rou.xml": f'<r>{early}<trip id="x" depart="soon" from="west_in" to="east_out"/></r>'
        },
        "guess": {"a.sumocfg": config('<default.carfollowmodel value="guess"/>')},
    }
    configs = [
        stage(write(tmp_path / f"own{n}", files | fault), tmp_path / f"staged {n}", confined=False).config
        for n, fault in enumerate([*faults.values(), {}])
    ]
    done = subprocess.run(
        [sys.executable, "-c", RUN_EACH, *configs], capture_output=True, text=True, timeout=120
    )
    *refusals, finished_s = json.loads(done.stdout)
    for cause, refusal in zip(faults, refusals, strict=True):
        assert refusal.startswith("SUMO cannot run town: ")
        assert cause in refusal
        assert "Process Error" not in refusal
        assert str(tmp_path) not in refusal
    assert (finished_s, done.stderr) == (900, "progress\n")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems need nothing installed.")
def test_missing_libraries_are_named_as_packages(crossroads, monkeypatch):
    assert sumo.missing_libraries() is None
    monkeypatch.setitem(sumo.DEBIAN_PACKAGES, "libabsent.so.1", "libabsent1")
    with pytest.raises(InputError, match=r"apt install libabsent1$"), sumo.embedded(crossroads, 1):
        pass


def test_a_program_that_takes_too_long_is_ended(files, tmp_path, monkeypatch):
    write(tmp_path, files)
    monkeypatch.setattr(programs, "MAX_TIME_S", 0.2)
    with pytest.raises(programs.TookTooLong):
        programs.run_program("sumo", ENDLESS, tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc.")
def test_a_program_does_not_outlive_a_killed_caller(files, tmp_path):
    def child_of(pid):
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()

    def eventually(answer):
        for _ in range(3000):
            if found := answer():
                return found
            time.sleep(0.01)
        pytest.fail("It never happened.")

    write(tmp_path, files)
    call = (
        f"from twin.traffic.scenarios.programs import *; run_program('sumo', {ENDLESS}, Path('{tmp_path}'))"
    )
    with subprocess.Popen([sys.executable, "-c", call]) as caller:
        try:
            tether = eventually(lambda: child_of(caller.pid))
            program = eventually(lambda: child_of(tether))
        finally:
            caller.kill()
    eventually(lambda: not Path(f"/proc/{program}").exists())
