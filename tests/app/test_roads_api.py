import shutil
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.running import wait_until


def test_the_roads_are_worked_over_http_and_come_back_after_a_kill(start, crossroads_config, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    serve = ("serve", tmp_path / "roads.floortwin")
    twin = start(*serve, environment={"TMPDIR": str(temporary)})

    def ask(method, route, json=None, status=200):
        answer = twin.call(method, route, json=json)
        assert answer.status_code == status, answer.text
        return answer.json()

    def wait_for(**fields):
        wait_until(lambda: fields.items() <= twin.get("traffic").items())

    for route in ("traffic/comparison", "traffic/training", "traffic/policy"):
        ask("GET", route, status=404)
    assert "no scenario" in ask("POST", "traffic/training", status=422)["error"]
    assert "port" in ask("PUT", "traffic/attachment", {"host": "127.0.0.1", "port": 0}, 422)["error"]
    lorry = {"type": "vehicle", "id": "<lorry>", "location": [5, 6], "speed_kmh": 20, "interval": [0, 1]}
    assert [ask("POST", "traffic/events", [lorry])["accepted"] for _ in range(2)] == [1, 0]
    wait_for(status="outside")
    assert [each["id"] for each in twin.get("traffic/instances?type=vehicle")["vehicles"]] == ["<lorry>"]

    ask("PUT", "traffic/controller", {"choice": "clairvoyant"}, 422)
    ask("PUT", "traffic/controller", {"choice": "actuated"})
    zipped = Path(shutil.make_archive(tmp_path / "town", "zip", crossroads_config.parent))
    job = twin.call("PUT", "scenarios/town.zip", data=zipped.read_bytes()).json()["job"]
    assert twin.ended(f"jobs/{job}")["message"] == "town is open now."
    town = {"id": 1, "name": "town", "begin_s": 0, "end_s": 600, "made_up_demand": True}
    assert twin.get("scenarios") == {"scenarios": [town], "open": 1}
    wait_for(status="running", controller="actuated")

    lane = next(each for each in twin.get("traffic/lanes")["lanes"] if each["road"] == "north_in")
    limit = ask("POST", "traffic/measures", {"kind": "limit", "road": lane["road"], "limit_kmh": 30})
    surge = ask("POST", "traffic/measures", {"kind": "surge", "count": 3})
    assert ask("DELETE", f"traffic/measures/{limit['id']}")["measures"] == [surge]
    closure = {"kind": "closure", "lane": lane["id"]}
    assert "North Street's only lane" in ask("POST", "traffic/measures", closure, 422)["error"]
    ask("DELETE", "traffic/permission", status=422)
    ask("PATCH", "traffic", {"speed": 0}, 422)
    assert ask("PATCH", "traffic", {"speed": 30})["speed"] == 30
    wait_until(lambda: twin.get("traffic")["figures"]["arrived"])
    assert ask("PATCH", "traffic", {"playing": False})["status"] == "paused"
    sensors = ElementTree.fromstring(twin.call("GET", "traffic/instances.xml?type=sensor").content)
    assert len(sensors.findall(".//sensor")) == len(twin.get("traffic/instances")["sensors"]) > 0
    history = twin.get("traffic/history")["history"]
    assert history
    assert twin.get(f"traffic/history?until={history[0]['time_s'] - 1}") == {"history": []}

    ask("POST", "traffic/comparison", {"runs": 1}, 422)
    job = ask("POST", "traffic/comparison", {"controllers": ["actuated"], "runs": 2})["job"]
    assert twin.ended(f"jobs/{job}")["state"] == "done"
    comparison = twin.get("traffic/comparison")
    assert [each["controller"] for each in comparison["standings"]] == ["fixed", "actuated"]
    ask("DELETE", f"jobs/{ask('POST', 'traffic/training', {'minutes': 1})['job']}")

    twin.process.kill()
    twin.process.wait()
    twin = start(*serve, environment={"TMPDIR": str(temporary)})
    wait_for(status="running", controller="actuated", scenario=1)
    assert (twin.get("traffic/comparison"), twin.get("traffic/training")["state"]) == (comparison, "stopped")
    assert twin.get("traffic/history")["history"][: len(history)] == history
    assert ask("DELETE", "traffic")["status"] == "none"
    assert ask("POST", "scenarios/1/open")["open"] == ask("POST", "traffic/restart")["scenario"] == 1
    assert ask("DELETE", "scenarios/1") == {"scenarios": [], "open": None}
    twin.stop()
    assert list(temporary.glob("*/")) == []
