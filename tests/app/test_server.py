import base64
import math

import numpy as np
import pytest
import socketio

from benchmarks.running import TOKEN, RunningTwin, wait_until
from tests.app.sockets import Socket
from tests.bench import rssi_at, survey_csv


def upload(twin, route, content):
    return twin.ended(f"jobs/{twin.call('PUT', route, data=content).json()['job']}")


def next_event(client, name):
    while (event := client.receive(30))[0] != name:
        pass
    return event[1]


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    """For the tests that change nothing. It is stopped with sockets open that nobody reads."""
    with RunningTwin(["serve", "site"], tmp_path_factory.mktemp("served")) as started:
        yield started
        stalled = [Socket(started.url, TOKEN) for _ in range(3)]
    assert (started.process.returncode, "Traceback" in started.log()) == (0, False)
    assert stalled[0].greeting.startswith("40")


def test_scans_positions_and_paths_come_in_and_go_out(start):
    twin = start("serve", "site")
    assert (
        upload(twin, "surveys/first", iter([survey_csv()]))["state"] == "done"
    )  # sent in chunks, with no ending
    with twin.socket() as device, twin.socket(transports=["polling"]) as program:
        assert device.transport == "websocket"
        device.call("subscribe", [])
        program.call("subscribe", ["scans", "positions", "paths"])

        scans = {"scans": [{"tag": "cart7", "time": 1767261600.0, "rssi": rssi_at(2, 4)}]}
        assert twin.call("POST", "scans", json=scans).json() == {"accepted": 1, "located": 1}
        cart = twin.assets()["cart7"]
        assert math.dist((cart["x"], cart["y"]), (2, 4)) < 1
        assert (cart["kind"], cart["floor"], cart["time"]) == ("tag", 0, 1767261600.0)

        scans = {"scans": [{"tag": "cart8", "rssi": rssi_at(8, 2)}]}
        assert device.call("scans", scans)["located"] == 1
        wait_until(lambda: next_event(program, "scans") == scans)
        device.emit("positions", {"assets": [{"id": "agv", "kind": "robot", "x": 1, "y": 2}]})
        wait_until(lambda: "agv" in [asset["id"] for asset in next_event(program, "positions")["assets"]])
        path = {"robot": "agv", "points": [[1, 2], [3, 4]]}
        device.emit("paths", path)
        assert next_event(program, "paths") == path

        assert device.call("scans", {"scans": [{"tag": "x"}]}) == {"error": "scans.0.rssi: Field required."}
    with twin.socket() as viewer:
        frame = next_event(viewer, "frame")
        assert frame["roster"]["ids"] == ["cart7", "cart8", "agv"]
        assert frame["roster"]["paths"] == [{"floor": "0", "points": path["points"]}]
        assert np.frombuffer(base64.b64decode(frame["columns"]), "<f4").reshape(-1, 3)[:2, 2].tolist() == [
            1,
            2,
        ]
        assert "roster" not in next_event(viewer, "frame")


def test_bad_requests_get_their_reason(twin):
    for method, route, body, status, reason in [
        ("POST", "scans", b"{", 422, "JSON"),
        ("POST", "scans", b" " * 2**25, 413, "limit"),
        ("POST", "missions", b'{"goal": [1]}', 422, "goal.1"),
        ("POST", "missions", b'{"goal": [1, 1]}', 422, "no plan"),
        ("GET", "missions/7", None, 404, "no mission 7"),
        ("GET", "nothing", None, 404, "not found"),
        ("DELETE", "jobs/7", None, 404, "no job 7"),
        ("PUT", "surveys/empty.csv", b"", 422, "empty"),
        ("PUT", "surveys/a.csv?unit=miles", b"x", 422, "unit"),
    ]:
        response = twin.call(method, route, data=body)
        assert (response.status_code, reason in response.json()["error"]) == (status, True), response.text


def test_sockets_need_the_token_and_this_origin(twin):
    for options in ({"headers": {}}, {"headers": {**twin.session.headers, "Origin": "http://localhost:9"}}):
        for transport in ("polling", "websocket"):
            with (
                pytest.raises(socketio.exceptions.ConnectionError),
                twin.socket(transports=[transport], **options),
            ):
                pass
