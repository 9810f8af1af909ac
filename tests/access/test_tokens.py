import hashlib
import hmac
from http.cookies import SimpleCookie

import pytest

from tests.access.plant import BY_ROLE, START_TOKEN, Plant
from tests.access.renderer import Renderer
from tests.store.on_disk import bytes_under
from twin.access.acting import Actor, Role
from twin.access.deeds import KEPT_DAYS
from twin.access.tokens import Tokens, cookie_of, digest_of
from twin.messages import PositionMessage
from twin.store.ageing import DOUBTED_S
from twin.tracking.tags import TagChange

SOMEONE = Actor("Someone", Role.OPERATOR)
SCANS = {"scans": [{"tag": "cart", "rssi": {"ap1": -50}}]}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Plant(tmp_path_factory.mktemp("tokens"), demo=True) as made:
        yield made


def make(plant, name, role="viewer"):
    return plant.ask(Role.ADMIN, "POST", "/api/v1/tokens", json={"name": name, "role": role})


def test_a_token_is_shown_once_stored_hashed_and_outlasts_a_restart(plant):
    made = make(plant, "Gate").json
    assert made["used_s"] is None
    assert plant.ask(made["token"], "GET", "/api/v1/me").json == {"name": "Gate", "role": "viewer"}
    listed = plant.ask(Role.ADMIN, "GET", "/api/v1/tokens")
    assert listed.json["tokens"][0]["used_s"] == plant.bench.now_s
    told = bytes_under(plant.path.parent) + listed.data
    digest = digest_of(cookie_of(made["token"]))
    assert made["token"].encode() not in told and cookie_of(made["token"]).encode() not in told
    assert plant.ask(digest, "GET", "/api/v1/me").status_code == 401
    assert Tokens(plant.database, plant.twin.clock).use(digest).name == "Gate"


@pytest.mark.parametrize("name", ["", " ", "x" * 61, "the  ADMIN", "start token", "bell\a"])
def test_a_name_must_tell_a_token_from_the_others(plant, name):
    assert make(plant, name).status_code == 422


def test_a_kiosk_link_signs_in_until_it_is_revoked_and_a_browser_can_sign_out(plant):
    made, browser = make(plant, "Wall").json, plant.application.test_client()
    link = f"/kiosk?token={made['token']}"
    assert browser.get(link).location == "/kiosk"
    assert "Max-Age=34560000" in browser.get("/kiosk", headers={"Accept": "text/html"}).headers["Set-Cookie"]
    assert browser.post("/sign-out", follow_redirects=True).status_code == 401
    assert browser.get(link, follow_redirects=True).status_code == 200
    plant.ask(Role.ADMIN, "DELETE", f"/api/v1/tokens/{made['id']}")
    assert browser.get("/kiosk").status_code == 401
    assert "revoked" in browser.get(link).text


def test_a_cookie_of_an_earlier_release_still_signs_in(plant):
    value = hmac.new(START_TOKEN.encode(), b"cookie", hashlib.sha256).hexdigest()
    cookie = f"floortwin-{hashlib.sha256(value.encode()).hexdigest()[:8]}={value}"
    assert plant.ask(None, "GET", "/api/v1/me", {"Cookie": cookie}).json["role"] == "admin"
    assert SimpleCookie(plant.ask(None, "GET", f"/?token={START_TOKEN}").headers["Set-Cookie"]).keys() == {
        cookie.partition("=")[0]
    }


def test_a_token_in_the_path_can_only_report_and_is_kept_nowhere(plant):
    def post(token, content=SCANS):
        return plant.ask(None, "POST", f"/t/{token}//api/v1/scans", json=content).status_code

    logged = plant.log()
    tried = [plant.tokens[Role.DEVICE], START_TOKEN, plant.tokens[Role.VIEWER], "mistyped"]
    assert [*map(post, tried), post(tried[0], {})] == [200, 200, 403, 401, 422]
    assert plant.ask(None, "GET", f"/t/{START_TOKEN}/api/v1/assets").status_code == 403
    sources = plant.ask(Role.ADMIN, "GET", "/api/v1/sources").text
    assert "scans" in sources and not [token for token in tried if token in sources]
    assert plant.log() == logged


def test_wrong_tokens_cost_no_query(plant, monkeypatch):
    for way in ("read", "write"):
        monkeypatch.setattr(plant.database, way, None)
    assert plant.ask("wrong", "GET", "/api/v1/assets?token=wrong").status_code == 401


def test_a_route_that_nobody_marked_is_closed_and_logged_all_the_same(plant, monkeypatch):
    def forgotten():
        plant.database.set_setting("forgotten", True)
        return "done"

    monkeypatch.setattr(plant.application, "_got_first_request", False)
    plant.application.add_url_rule("/api/v1/forgotten", view_func=forgotten, methods=["GET", "POST"])
    for role in (Role.VIEWER, Role.DEVICE):
        for method in ("GET", "POST"):
            assert plant.ask(role, method, "/api/v1/forgotten").status_code == 403
    assert not plant.database.setting("forgotten")
    assert plant.ask(Role.OPERATOR, "POST", "/api/v1/forgotten?password=x").text == "done"
    assert plant.log()[0] == ("The operator", "made a change by POST /api/v1/forgotten")


@pytest.mark.parametrize("demo", [True, False])
def test_only_in_the_demo_may_a_viewer_send_a_robot_and_no_more(tmp_path, demo):
    with Plant(tmp_path, demo) as plant:
        sent = plant.ask(Role.VIEWER, "POST", "/api/v1/missions", json={"goal": [3, 3]})
        page = Renderer(plant, Role.VIEWER)
        page.open("/")
        page.change("goal", "value", "2, 2")
        [pressed] = page.change("send", "n_clicks", 1)
        assert (sent.status_code, BY_ROLE in pressed.text) == ((200, False) if demo else (403, True))
        assert plant.ask(Role.VIEWER, "GET", "/api/v1/missions/1").status_code == (200 if demo else 404)
        assert plant.ask(Role.VIEWER, "DELETE", "/api/v1/missions/1").status_code == 403
        assert len(plant.twin.snapshot.fleet.missions) == 2 * demo
        assert [(who, words.split()[0]) for who, words in plant.log()] == [("The viewer", "sent")] * 2 * demo


def test_the_log_tells_each_change_once_and_is_searched_by_words_in_any_case(plant):
    token = make(plant, "=Änne", "operator").json["token"]
    for method in ("PUT", "DELETE"):
        plant.ask(token, method, "/api/v1/hold")
    assert plant.ask(token, "DELETE", "/api/v1/stations/9").status_code == 404
    assert [who for who, _ in plant.log(limit=3)] == ["=Änne", "=Änne", "The admin"]
    assert plant.log(search="HELD änne") == [("=Änne", "held all robots")]
    table = plant.ask(token, "GET", "/api/v1/log.csv?search=held").data.decode("utf-8-sig")
    assert table == "time,who,role,what\n2027-01-15T08:00:00+00:00,'=Änne,operator,held all robots\n"


def test_hidden_and_erased_people_leave_the_log_and_the_file(plant):
    twin = plant.twin
    twin.receive_positions([PositionMessage(id="badge-9", x=1, y=1, kind="person")])
    twin.tags.change(["badge-9"], TagChange(name="Zbigniew"))
    twin.deeds.add(SOMEONE, ["warned zbigniew (badge-9), not badge-90"])
    twin.tags.hide_names(True)
    assert plant.log()[0][1] == "warned (a person) ((a person)), not badge-90"
    assert plant.log(search="zbigniew") == []
    assert "badge-9" not in plant.ask(Role.VIEWER, "GET", "/api/v1/assets").text
    twin.erase("badge-9")
    assert plant.log()[0][1] == "warned (erased) ((erased)), not badge-90"
    assert b"bigniew" not in bytes_under(plant.path.parent)


def test_the_log_is_bounded_in_length_and_age(plant, monkeypatch):
    monkeypatch.setattr("twin.access.deeds.MAX_DEEDS", 3)
    deeds = plant.twin.deeds
    deeds.add(SOMEONE, ["a", "b", "c", "d" * 999])
    assert [words for _, words in plant.log()] == ["d" * 300, "c", "b"]
    late_s = plant.bench.now_s = plant.bench.now_s + KEPT_DAYS * 86_400 + 1
    assert plant.log() == []
    for now_s, stored in (late_s, ["e", "d" * 300, "c"]), (late_s + DOUBTED_S, ["e", "e"]):
        plant.bench.now_s = now_s
        deeds.add(SOMEONE, ["e"])
        plant.bench.now_s = 0
        assert [words for _, words in plant.log()] == stored
