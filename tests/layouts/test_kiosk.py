import re
import socket
import time

import pytest
from playwright.sync_api import expect

from benchmarks.running import FLOORTWIN, RunningTwin
from layouts.kiosk.stops import SIGHTS, floors_by_stop
from layouts.kiosk.tour import Tour, tour_of
from layouts.kiosk.visitors import Visitors
from tests.bench import Bench, add_room
from tests.production.live.shops import Site, shop
from twin.access.acting import Actor, Role, acting
from twin.access.tokens import Tokens
from twin.errors import InputError
from twin.messages import MissionRequest
from twin.store.database import Database

VISITOR = Actor("Lobby", Role.VIEWER, visitor=True)


def test_the_link_sets_the_stops_and_the_dwell():
    assert tour_of("") == Tour()
    assert tour_of("?stops=Roads,+floor,roads&dwell=45") == Tour(("roads", "floor"), 45)
    assert tour_of("?stops=roads,radio").among({"floor", "radio"}) == ["radio"]
    assert tour_of("?stops=roads").among({"floor"}) == ["floor"]


@pytest.mark.parametrize("query", ["dwell=0", "dwell=soon", f"dwell={'9' * 5000}", "stops=canteen"], ids=len)
def test_a_mistake_in_the_link_is_named(query):
    with pytest.raises(InputError, match=query[:4]):
        tour_of(query)


def test_the_tour_skips_what_the_site_does_not_have(database):
    twin = Bench(database).twin
    assert floors_by_stop(twin) == {"floor": [0]}
    assert [item.name for item in SIGHTS["floor"](twin, 0).items] == ["People", "Tags", "r1"]


def test_visitors_share_one_mission_and_a_refused_place_leaves_it(database):
    bench = Bench(database)
    visitors = Visitors(bench.twin, simulated=True)
    for goal in [(8, 1), (2, 5), (8, 5)]:
        bench.run(0.6)
        with acting(VISITOR):
            visitors.send_robot(MissionRequest(goal=goal))
    with acting(VISITOR), pytest.raises(InputError, match="One place at a time"):
        visitors.send_robot(MissionRequest(goal=(2, 2)))
    bench.run(0.6)
    with acting(VISITOR), pytest.raises(InputError):
        visitors.send_robot(MissionRequest(goal=(50, 50)))
    assert [mission.stops[-1].position for mission in bench.twin.snapshot.fleet.missions] == [(8, 5)]


def test_a_real_sites_kiosk_sends_no_robot_whoever_is_signed_in(database):
    twin = Bench(database).twin
    with pytest.raises(InputError, match="Only the demo"):
        Visitors(twin, simulated=False).send_robot(MissionRequest(goal=(8, 1)))
    assert not twin.snapshot.fleet.missions


def test_a_kiosk_tours_outlives_a_restart_and_tells_of_its_revoked_token(tmp_path, browser):
    with Database(tmp_path / "Works") as database:
        add_room(database)
        Site(database, 1e9, shop())
        token, secret = Tokens(database, time.time).make("Lobby", Role.VIEWER)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        serve = (*FLOORTWIN, "serve", tmp_path / "Works", "--no-browser", "--port", probe.getsockname()[1])
    with browser.new_page() as page:
        kiosk, stale = page.locator(".kiosk"), page.locator("#kiosk-stale")
        with RunningTwin([], tmp_path, serve) as twin:
            page.goto(f"{twin.url}/kiosk?token={secret}&dwell=3")
            expect(page.locator("[data-stop]")).to_have_text(["Floor", "Production"])
            expect(page.locator("header")).to_be_hidden()
            page.wait_for_function("document.querySelector('.kiosk').dataset.at === 'production'")
            page.evaluate("window.neverReloaded = true")
        expect(stale).to_contain_text(re.compile(r"No connection. This picture is \d+ s old"))
        page.click("[data-stop=floor]")  # a change of stop that nobody answers
        with RunningTwin([], tmp_path, serve) as twin:
            expect(stale).to_be_empty()
            expect(kiosk).to_have_attribute("data-at", "floor")
            assert page.evaluate("window.neverReloaded")
            assert twin.call("DELETE", f"tokens/{token.id}").ok
            expect(stale).to_contain_text("token was revoked")
        assert "Traceback" not in twin.log()
