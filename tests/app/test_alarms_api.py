from flask import Flask

from app.api.alarms import alarm_routes
from app.api.core import api_routes
from tests.watch.control_room import INSIDE, ControlRoom


def test_rules_counts_and_alarms_over_http(database):
    room, server = ControlRoom(database), Flask(__name__)
    for routes in (api_routes(room.twin, None), alarm_routes(room.twin)):
        server.register_blueprint(routes)

    def call(method, route, content=None, status=200):
        answer = server.test_client().open(f"/api/v1/{route}", method=method, json=content)
        assert answer.status_code == status, answer.text
        return answer.json

    store = room.add_zone()
    assert "zone" in call("POST", "rules", {"kind": "silent", "limit": 60, "zone": store}, 422)["error"]
    rule = call("POST", "rules", {"kind": "forbidden", "zone_id": store})
    rule = call("PUT", f"rules/{rule['id']}", rule | {"priority": "low"})
    assert call("GET", "rules") == {"rules": [rule]}

    room.keep("Ann", INSIDE)
    assert call("GET", "zones/counts?period_s=60")["zones"][0]["count"] == 1
    call("GET", "zones/counts?period_s=nan", status=422)
    assert call("GET", f"zones/{store}/assets")["assets"][0]["name"] == "Ann"
    [alarm] = call("GET", "alarms")["alarms"]
    assert (alarm["source"], alarm["priority"], alarm["link"]) == ("Ann", "low", "/?asset=Ann")

    shelf = f"alarms/{alarm['id']}/shelf"
    call("PUT", shelf, {"for_s": 1e9}, 422)
    call("PUT", shelf, {"for_s": 600})
    assert call("POST", "alarms/acknowledge") == {"acknowledged": 0}
    call("DELETE", shelf)
    assert call("POST", f"alarms/{alarm['id']}/acknowledge")["state"] == "acknowledged"
    call("DELETE", f"rules/{rule['id']}")
    assert [each["id"] for each in call("GET", "alarms/history")["alarms"]] == [alarm["id"]]

    call("PUT", "alarms/kinds/no-such", {"on": False}, 404)
    assert not call("PUT", "alarms/kinds/machine-down", {"on": False})["kinds"][0]["on"]
    saved = call("PUT", "alarms/webhook", {"url": "http://127.0.0.1/secret"})
    assert saved == {"set": True, "last": None, "dropped": 0}
