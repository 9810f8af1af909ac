"""Walks every route, callback and socket event. Something new needs a line here only if it is to be more
open than the rule: that viewers read, and operators change."""

import re

import pytest
import socketio
from werkzeug.routing import IntegerConverter

from app.access import CALLBACKS, role_for
from layouts.navigation import PAGES
from tests.access.plant import BY_ROLE, Plant
from tests.access.renderer import Renderer
from twin.access import acting
from twin.access.acting import Role
from twin.errors import InputError

API = "/api/v1/"
REPORTS = (
    "scans positions machine-events deliveries traffic/events robots/report robots/senses "
    "chirpstack things-stack"
)
FOR_DEVICES = {API + each for each in REPORTS.split()} | {
    *("/data", "/passive", "/ping", "/now", "/ws", "/v2/providers/locations")
}
FOR_ADMINS = re.compile(rf"{API}(tokens|site\.zip|sites/|site/backups)")
SOCKET_REPORTS = {
    "scans": {"scans": [{"tag": "cart", "rssi": {"ap1": -50}}]},
    "positions": {"assets": [{"id": "cart", "x": 1, "y": 1}]},
    "paths": {"robot": "cart", "points": [[1, 1], [2, 2]]},
    "machine-events": {"events": [{"machine": "Saw", "state": "running"}]},
    "traffic": [],
}
REACHED = "This would have been changed."


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    with Plant(tmp_path_factory.mktemp("walk")) as made:
        made.secrets = made.furnish()
        yield made


@pytest.fixture
def dry_run(monkeypatch):
    """Whoever may change things is stopped just past the check, so that the walk leaves the site whole."""
    check = acting.require

    def check_and_stop(role):
        check(role)
        if (actor := acting.current.get()) and actor.role != Role.VIEWER:
            raise InputError(REACHED)

    monkeypatch.setattr(acting, "require", check_and_stop)


def routes(plant):
    for rule in plant.application.url_map.iter_rules():
        if rule.rule != "/healthz":
            choices = {
                name: "1" if isinstance(kind, IntegerConverter) else min(getattr(kind, "items", ["Lathes"]))
                for name, kind in rule._converters.items()
            }
            path = rule.build(choices)[1]
            upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"} if rule.websocket else {}
            for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
                yield rule, {"method": method, "path": path, "headers": upgrade}


def is_refused(reply):
    return BY_ROLE.encode() in reply.data and reply.status_code in (403, 422)


def test_no_route_opens_without_a_good_token(plant):
    asked = [each for _, each in routes(plant)]
    asked.append({"method": "GET", "path": "/socket.io/?EIO=4&transport=polling"})
    assert len(asked) > 100
    assert {plant.ask(token, **each).status_code for each in asked for token in (None, "wröng")} == {401}


def test_a_device_reaches_its_reports_and_nothing_else(plant):
    replies = [(rule, plant.ask(Role.DEVICE, **asked)) for rule, asked in routes(plant)]
    assert {rule.rule for rule, reply in replies if not is_refused(reply)} == FOR_DEVICES


def test_a_viewer_reads_no_secret_and_changes_nothing_by_any_route(plant):
    before = plant.state()
    for rule, asked in routes(plant):
        reply = plant.ask(Role.VIEWER, **asked)
        assert plant.state() == before, asked
        assert not [secret for secret in plant.secrets if secret.encode() in reply.data], asked
        if FOR_ADMINS.match(rule.rule) or (asked["method"] != "GET" and rule.rule != CALLBACKS):
            assert is_refused(reply), asked
        elif is_refused(reply) and b"role admin" not in reply.data:  # on purpose, not as reading it writes
            assert role_for(plant.application, rule, asked["method"]) != Role.VIEWER, asked


@pytest.mark.usefixtures("dry_run")
def test_an_operator_is_refused_only_what_is_for_admins_and_an_admin_nothing(plant):
    for rule, asked in routes(plant):
        if FOR_ADMINS.match(rule.rule) or (asked["method"] != "GET" and rule.rule != CALLBACKS):
            if is_refused(reply := plant.ask(Role.OPERATOR, **asked)):
                assert "role admin" in reply.text, asked
                assert not is_refused(plant.ask(Role.ADMIN, **asked)), asked
            else:
                assert not FOR_ADMINS.match(rule.rule), asked
    assert is_refused(plant.ask(Role.OPERATOR, "POST", API + "site/import"))
    for path, content in {"broker": {"url": "mqtt://x"}, "agents/x": {"url": "http://x"}}.items():
        assert is_refused(plant.ask(Role.OPERATOR, "PUT", API + path, json=content))


@pytest.mark.usefixtures("dry_run")
def test_a_viewer_reads_every_page_and_changes_nothing_by_any_callback(plant):
    renderer, everything, before = Renderer(plant, Role.VIEWER), {}, plant.state()
    for path in PAGES:
        for call in renderer.open(path):
            assert call.status in (200, 204) and BY_ROLE not in call.text, (path, call)
            assert not [secret for secret in plant.secrets if secret in call.text], (path, call)
        assert plant.state() == before, path
        everything |= renderer.components
    renderer.components = everything

    stopped_at_the_change, offered_in_vain = set(), []
    for callback in renderer.callbacks:
        controls = [each for each in callback["inputs"] if each["id"] not in ("pulse", "address")]
        for control in controls or callback["inputs"][:1]:
            body = renderer.touch(callback, control)
            assert [renderer.post(role, body).status for role in (None, Role.DEVICE)] == [401, 403]
            if not controls:
                continue
            before, revision = plant.state(), plant.revision()
            answer = renderer.post(Role.VIEWER, body).text
            assert plant.state() == before and (BY_ROLE in answer or plant.revision() == revision), body
            assert not [secret for secret in plant.secrets if secret in answer], body
            if BY_ROLE in answer:
                offered_in_vain += [control["id"]] if renderer.offers(control) else []
                operator, admin = (renderer.post(role, body).text for role in (Role.OPERATOR, Role.ADMIN))
                assert BY_ROLE not in admin and (BY_ROLE in operator) == ("role admin" in operator), body
                if REACHED in admin:
                    stopped_at_the_change.add(control["id"])
    assert offered_in_vain == []
    # The arguments were good enough to get as far as the change, so it was the role that stopped the viewer.
    assert len(stopped_at_the_change) >= 40


class Socket:
    """Socket.IO over polling, by hand, so that every packet passes the guard."""

    def __init__(self, plant, role):
        self._plant, self._role, self._path = plant, role, "/socket.io/?EIO=4&transport=polling"
        self._path += "&sid=" + re.search(r'"sid":"(.+?)"', plant.ask(role, "GET", self._path).text)[1]
        self.send("40")

    def send(self, packet):
        self._plant.ask(self._role, "POST", self._path, data=packet)
        return self._plant.ask(self._role, "GET", self._path).text

    def call(self, event, content):
        return self.send("4" + socketio.packet.Packet(data=[event, content], id=1).encode())


def test_sockets_let_viewers_only_listen_and_devices_only_report(plant):
    events = set(plant.application.extensions["socketio"].server.handlers["/"]) - {"connect", "disconnect"}
    assert events >= {"subscribe", *SOCKET_REPORTS}
    for role in Role:
        socket = Socket(plant, role)
        for event in sorted(events):
            before = plant.state()
            answer = socket.call(event, SOCKET_REPORTS.get(event, ["frame"]))
            opened = {Role.VIEWER: {"subscribe"}, Role.DEVICE: set(SOCKET_REPORTS)}.get(role, events)
            if event not in opened:
                assert BY_ROLE in answer and plant.state() == before, (role, event)
            elif event in SOCKET_REPORTS:
                assert '"accepted"' in answer, (role, event, answer)
        plant.feed.broadcast.send_floor()
        assert ('"frame"' in socket.call("paths", {})) == (role != Role.DEVICE)
