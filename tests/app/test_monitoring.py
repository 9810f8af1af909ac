import threading

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.api import computing, monitoring
from app.api.inputs import MAX_JSON_BYTES
from app.server import web_application
from layouts.site import SiteInfo
from tests.access.plant import START_TOKEN, Plant
from tests.bench import Bench
from twin.access.acting import Role
from twin.errors import Unavailable
from twin.twin import Twin

SCANS_TIMED = 'floortwin_request_seconds_count{operation="core_post_scans",status="200"}'
SCAN = {"scans": [{"tag": "badge of Zbigniew", "kind": "person", "rssi": {"ap1": -50}}]}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Plant(tmp_path_factory.mktemp("monitoring")) as made:
        yield made


def figures(text):
    assert list(text_string_to_metric_families(text))
    lines = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in lines}


def test_health_needs_a_loop_that_steps_and_tells_of_the_database(plant, monkeypatch):
    def health():
        answer = plant.ask(None, "GET", "/healthz")
        return answer.status_code, answer.json["running"], answer.json["database"]

    def lost(_):
        raise Unavailable("Gone.")

    monkeypatch.setattr(monitoring, "DATABASE_WITHIN_S", 60)
    assert health() == (503, False, True)
    monkeypatch.setattr(Twin, "running", True)
    monkeypatch.setattr(Twin, "lag_s", 11)
    assert health() == (503, False, True)
    monkeypatch.setattr(Twin, "lag_s", 0.1)
    monkeypatch.setattr(plant.database, "read", lost)
    assert health() == (200, True, False)


def test_a_database_that_hangs_is_asked_once_and_holds_up_nobody(plant, monkeypatch):
    released, asked = threading.Event(), threading.Semaphore(0)
    monkeypatch.setattr(monitoring, "DATABASE_WITHIN_S", 0.01)
    monkeypatch.setattr(plant.database, "read", lambda _: asked.release() or released.wait())
    probe = monitoring.DatabaseProbe(plant.database)
    assert [probe.answers() for _ in range(3)] == [False] * 3
    assert asked.acquire() and not asked.acquire(blocking=False)
    released.set()


def test_metrics_count_name_nobody_and_outlast_the_twin(plant):
    assert [plant.ask(role, "GET", "/metrics").status_code for role in (None, Role.DEVICE)] == [401, 403]
    plant.ask(Role.DEVICE, "POST", "/api/v1/scans", json=SCAN)
    plant.ask(Role.VIEWER, "GET", "/api/v1/agents/Zbigniew")
    plant.ask(Role.VIEWER, "ZBIGNIEW", "/Zbigniew")
    plant.bench.send((3, 3))
    plant.bench.run(0.5)
    text = plant.ask(Role.VIEWER, "GET", "/metrics").text
    found = figures(text)
    assert "zbigniew" not in text.lower()
    assert found["floortwin_scans_total"] == found['floortwin_missions{state="driving"}'] == 1
    assert found['floortwin_messages_total{outcome="accepted",transport="http"}'] == 1
    assert found['floortwin_jobs{state="running"}'] == found["floortwin_viewer_sockets"] == 0

    following, _ = web_application(Bench(plant.database).twin, SiteInfo("plant", False), START_TOKEN)
    asked = following.test_client().get("/metrics", headers={"Authorization": f"Bearer {START_TOKEN}"})
    assert figures(asked.text)[SCANS_TIMED] == found[SCANS_TIMED] >= 1


def test_reports_do_not_pile_up(plant):
    bearer = {"Authorization": f"Bearer {START_TOKEN}"}
    unread = [
        plant.client.get("/api/v1/positions.csv", headers=bearer) for _ in range(computing.MOST_AT_ONCE)
    ]
    refused = plant.ask(Role.VIEWER, "GET", "/api/v1/kpis")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert plant.ask(Role.VIEWER, "GET", "/api/v1/assets").status_code == 200
    unread.pop().close()
    assert [plant.ask(Role.VIEWER, "GET", "/api/v1/kpis").status_code for _ in range(2)] == [404, 404]
    for download in unread:
        download.close()


def test_a_body_that_is_too_large_or_too_deep_is_told_its_limit(plant):
    large = plant.ask(Role.ADMIN, "POST", "/api/v1/stations", data=b" " * (MAX_JSON_BYTES + 1))
    assert (large.status_code, large.json["error"]) == (413, "The body is over the limit of 16 MB.")
    deep = plant.ask(Role.ADMIN, "POST", "/api/v1/stations", data="[" * 202 + "]" * 202)
    assert deep.status_code == 422 and "recursion limit" in deep.json["error"]


def test_a_floor_with_a_huge_number_can_be_read_back(plant):
    far = {"assets": [{"id": "lift", "x": 1, "y": 1, "floor": 10**30}]}
    assert plant.ask(Role.DEVICE, "POST", "/api/v1/positions", json=far).status_code == 200
    plant.bench.run(1)
    plant.twin.history.step()
    [found] = plant.ask(Role.VIEWER, "GET", "/api/v1/positions?tag=lift").json["positions"]
    assert found["floor"] == str(10**30)
