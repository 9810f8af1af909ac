import re
import stat

import pytest

from app.server import web_application
from app.start_token import operator_token
from layouts.site import SiteInfo
from twin.twin import Twin

BEARER = {"Authorization": "Bearer secret"}


@pytest.fixture
def client(database):
    application, _ = web_application(Twin(database), SiteInfo("test", sample_survey=lambda: b"x"), "secret")
    return application.test_client()


def test_every_route_but_health_needs_the_token(client):
    rules = [rule for rule in client.application.url_map.iter_rules() if rule.rule != "/healthz"]
    asked = [(method, re.sub("<[^>]+>", "1", rule.rule)) for rule in rules for method in rule.methods]
    asked.append(("GET", "/socket.io/?EIO=4&transport=polling"))
    assert ("POST", "/_dash-update-component") in asked
    for headers in ({}, {"Authorization": "Bearer wröng"}):
        assert {client.open(path, method=method, headers=headers).status_code for method, path in asked} == {
            401
        }
    assert client.get("/api/v1/assets", headers=BEARER).json == {"assets": []}
    assert client.get("/healthz").json["running"] is False


def test_the_start_link_signs_a_browser_in_and_drops_the_token(client):
    assert client.get("/?token=wrong").status_code == 401
    signed_in = client.get("/surveys?token=secret")
    assert signed_in.location == "/surveys"
    assert "HttpOnly" in signed_in.headers["Set-Cookie"]
    assert "secret" not in signed_in.headers["Set-Cookie"]
    assert client.get("/_dash-layout").status_code == 200


@pytest.mark.parametrize(
    "foreign", [{"Origin": "http://localhost:9"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_other_sites_are_refused_even_when_signed_in(client, foreign):
    client.get("/?token=secret")
    assert client.put("/api/v1/hold", headers=foreign).status_code == 403
    assert client.get("/socket.io/?EIO=4&transport=polling", headers=foreign).status_code == 403
    assert client.put("/api/v1/hold", headers={"Origin": "http://localhost"}).json == {"held": True}


def test_a_token_is_made_once_and_kept_private(tmp_path, monkeypatch):
    monkeypatch.delenv("FLOORTWIN_TOKEN", raising=False)
    monkeypatch.setattr("platformdirs.user_config_path", lambda *_, **__: tmp_path)
    assert operator_token() == operator_token() == (tmp_path / "token").read_text()
    assert len(operator_token()) >= 32
    assert stat.S_IMODE((tmp_path / "token").stat().st_mode) == 0o600
