import pytest
from playwright.sync_api import expect

from benchmarks.running import RunningTwin
from layouts.production.live.cards import CARDS_A_PAGE, reading_words
from tests.bench import add_room
from tests.production.live.shops import Site, shop
from twin.production.shop import Machine
from twin.store.database import Database


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    folder, tables = tmp_path_factory.mktemp("machines"), shop()
    placed = [
        each.model_copy(update={"position": (1 + 2.5 * at, 5)}) for at, each in enumerate(tables.machines)
    ]
    presses = [Machine(name=f"Press {number}") for number in range(CARDS_A_PAGE)]
    with Database(folder / "site") as database:
        add_room(database)
        Site(database, 1e9, tables.model_copy(update={"machines": (*placed, *presses)}))
    with RunningTwin(["serve", folder / "site"], folder) as running:
        yield running
    assert "Traceback" not in running.log()


def test_events_come_over_http_and_the_socket_and_a_bad_one_is_named(twin):
    counted = {"machine": "saw", "state": "running", "order": "A2", "made": 1}
    assert twin.call("POST", "machine-events", json={"events": [counted, counted]}).json() == {"accepted": 2}
    with twin.socket() as socket:
        assert socket.call("machine-events", {"events": [counted | {"queue": 3}]}) == {"accepted": 1}
        assert (
            "events.0.state" in socket.call("machine-events", {"events": [counted | {"state": "?"}]})["error"]
        )
    delivered = twin.call("POST", "deliveries", json={"material": "Steel", "amount": 10})
    assert (delivered.status_code, list(delivered.json()["stock"])) == (200, ["Steel"])
    assert twin.call("POST", "deliveries", json={"material": "Oak", "amount": 1}).status_code == 422
    now = twin.get("machines")
    assert {"name": "Saw", "state": "running", "queue": 3}.items() <= now["machines"][0].items()


def test_the_page_follows_a_machine_while_one_searches(twin, visit):
    page = visit(twin, "/production")
    cards = page.locator("#shop-cards > li")
    expect(cards).to_have_count(CARDS_A_PAGE)
    page.fill("#shop-search", "gauge")
    expect(cards).to_have_count(1)
    down = {"machine": "Gauge", "state": "down", "reason": "<b>probe</b>", "order": "A1", "made": 4}
    twin.call("POST", "machine-events", json={"events": [down | {"sensors": {"air_bar": 6.04}}]})
    expect(cards).to_contain_text("<b>probe</b>")
    expect(cards).to_contain_text("6.04 bar")
    expect(page.locator("#shop-orders")).to_contain_text("4 of 20 parts finished")
    expect(page.locator("#shop-search")).to_be_focused()


def test_a_sensors_name_tells_its_unit():
    assert reading_words("vibration_mm_s", 2.345) == ("Vibration", "2.35 mm/s")
    assert reading_words("tool wear", 1234.5) == ("Tool wear", "1,234")
