import csv
import io

import pytest
from flask import Flask

from app.api import history as history_api
from app.api.core import api_routes
from tests.history.yard import START_S, Yard
from twin.tracking.tags import TagChange


@pytest.fixture
def yard(database):
    yard = Yard(database)
    for x in range(11):
        yard.report({"badge-ann": (x, 1)}, after_s=0.5, kind="person", floor=-1)
        yard.report({"cart": (2, 2)}, after_s=0.5)
    yard.twin.tags.change(["badge-ann"], TagChange(name="=Ann", group="Early shift"))
    return yard


@pytest.fixture
def client(yard):
    server = Flask(__name__)
    for routes in api_routes(yard.twin, None), history_api.history_routes(yard.twin):
        server.register_blueprint(routes)
    return server.test_client()


def test_positions_are_narrowed_by_time_floor_tag_kind_or_group(client):
    def found(query):
        return [
            (each["id"], each["x"]) for each in client.get(f"/api/v1/positions?{query}").json["positions"]
        ]

    walk = [("badge-ann", x) for x in range(11)]
    assert found("floor=-1") == found("kind=person") == found("group=Early+shift") == walk
    assert found(f"tag=badge-ann&tag=nobody&since={START_S + 2}&until={START_S + 4}") == walk[2:4]
    assert found("tag=cart") == [("cart", 2)] * 2
    assert found("period=yesterday") == []


def test_the_csv_keeps_names_as_text_and_numbers_as_numbers(client):
    text = client.get("/api/v1/positions.csv?kind=person").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 11
    assert [rows[0][column] for column in ("name", "floor", "radius_m", "after_gap")] == [
        "'=Ann",
        "-1",
        "",
        "True",
    ]
    assert (float(rows[0]["time"]), rows[0]["local_time"]) == (START_S + 0.5, "2027-01-15 08:00:00")


def test_distances_come_farthest_first(client):
    ann, cart = client.get("/api/v1/distances").json["distances"]
    assert (ann["name"], ann["walked_m"], ann["tracked_s"]) == ("=Ann", pytest.approx(10, abs=0.1), 10)
    assert (cart["walked_m"], cart["tracked_s"]) == (0, 10)


def test_a_hidden_person_leaves_only_as_a_stand_in(yard, client):
    yard.twin.tags.hide_names(True)
    for route in [
        "positions",
        "positions.csv",
        "distances",
        "distances.csv",
        "history/replay",
        "history/paths",
    ]:
        text = client.get(f"/api/v1/{route}?tag={yard.twin.tags.public_id('badge-ann')}").text
        assert "Person 1" in text
        assert "badge-ann" not in text and "=Ann" not in text


def test_bad_questions_are_refused_with_their_cause(client, monkeypatch):
    monkeypatch.setattr(history_api, "MOST_AS_JSON", 5)
    for query, cause in {
        "": "positions.csv",
        "since=noon": "noon",
        "since=2027-01-02&until=2027-01-01": "must end after",
        "step_s=7": "0.5, 10, 60, 600",
        "group=Late": "No tag is in the group",
        "tags=cart": "tags",
    }.items():
        answer = client.get(f"/api/v1/positions?{query}")
        assert answer.status_code == 422 and cause in answer.json["error"]


def test_one_limit_is_changed_without_the_other(client):
    client.put("/api/v1/history/retention", json={"days": 7})
    assert client.put("/api/v1/history/retention", json={"days": 0}).status_code == 422
    kept = client.put("/api/v1/history/retention", json={"megabytes": 50}).json
    assert kept["retention"] == {"days": 7, "megabytes": 50}
