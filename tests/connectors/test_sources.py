import pytest

from app.server import web_application
from layouts.site import SiteInfo
from twin.devices.excerpts import HEAD_BYTES, excerpt, head
from twin.devices.sources import REFUSALS_KEPT, Source, Sources
from twin.errors import InputError
from twin.twin import Twin

SOURCE = Source("socket", "scans")


def test_the_rate_is_that_of_the_last_minute_and_refusals_are_bounded(database):
    now_s = 0.0
    sources = Sources(database, lambda: now_s)
    for tick in range(400):
        now_s = tick / 2
        with sources.hearing(SOURCE, {"tag": "cart7"}):
            pass
    for reason in [*"abcdefg", "g", "g"]:
        with pytest.raises(InputError), sources.hearing(SOURCE, b"{}"):
            raise InputError(reason)
    report = sources.report(SOURCE)
    assert (report.accepted, report.refused, report.per_minute) == (400, 9, 120)
    assert (report.heard_s, report.excerpt) == (199.5, '{"tag":"cart7"}')
    assert len(report.refusals) == REFUSALS_KEPT
    assert (report.refusals[0].reason, report.refusals[0].times) == ("g", 3)
    now_s += 60
    assert (sources.report(SOURCE).per_minute, sources.revision) == (0, 0)


@pytest.mark.parametrize(
    "content",
    [
        {"id": "tag", "irk": "a7731b"},
        {"password": 7731, "list": ["x7731"]},
        {"id": "tag", "note": 'quote " 7731'},
        b"{'id': 'tag', 'irk': '7731'}",
        b"token=7731",
        b'{"irk": "' + b"7731" * HEAD_BYTES + b'"}',
    ],
)
def test_an_excerpt_holds_no_secret(content):
    assert "7731" not in excerpt(head(content))


def test_agents_are_kept_and_their_addresses_are_checked(database):
    agents = Sources(database, lambda: 0).agents
    assert agents.add(" Cell-1:5000/Lathe/current?path=x ") == "cell-1:5000 Lathe"
    refused = {
        "http://cell-1:5000/Lathe/": "already",
        "file:///agent.xml": "must look like",
        "http://cell:port": "must look like",
        "": "must look like",
        "http://me:secret@cell": "cannot hold",
    }
    for url, words in refused.items():
        with pytest.raises(InputError, match=words) as error:
            agents.add(url, "second")
        assert "secret" not in str(error.value)
    with pytest.raises(InputError, match="both be Mill"):
        agents.map_devices("cell-1:5000 Lathe", {"a": "Mill", "b": "Mill"})
    [kept] = Sources(database, lambda: 0).agents.named.values()
    assert (kept.url, kept.machines) == ("http://cell-1:5000/Lathe", {})


def test_routes_manage_agents_and_tell_what_was_posted(database):
    client = web_application(Twin(database), SiteInfo("site"), "t")[0].test_client()

    def call(method, route, token="t", **options):
        headers = {"Authorization": f"Bearer {token}"}
        return client.open(f"/api/v1/{route}", method=method, headers=headers, **options)

    agent = {"url": "http://cell:5000", "machines": {"VMC": "Mill"}}
    assert call("PUT", "agents/cell", json=agent).status_code == 200
    assert call("GET", "agents").json["agents"][0].items() >= agent.items()
    assert [call("DELETE", "agents/cell").status_code for _ in range(2)] == [200, 404]

    events = {"events": [{"machine": "Saw", "state": "running"}]}
    call("POST", "machine-events", json=events)
    call("POST", "machine-events", json={"events": [{"machine": "Saw", "state": "humming"}]})
    call("POST", "machine-events", "wrong", json=events)
    [source] = call("GET", "sources").json["sources"]
    assert (source["transport"], source["name"], source["accepted"]) == ("http", "machine-events", 1)
    stranger, bad = source["refusals"]
    assert "token" in stranger["reason"] and "state" in bad["reason"] and "humming" in bad["excerpt"]
