import pytest
from playwright.sync_api import expect

from benchmarks.running import RunningTwin
from tests.bench import add_room
from twin.store.database import Database

MARKUP = "<b>Paint</b> & co"


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alarms")
    with Database(folder / "site") as database:
        add_room(database)
    with RunningTwin(["serve", "site"], folder) as running:
        yield running
    assert "Traceback" not in running.log()


def test_an_operator_makes_a_rule_and_deals_with_its_alarm(twin, visit):
    zone = {"name": MARKUP, "kind": "area", "outline": [[0, 0], [4, 0], [4, 6], [0, 6]]}
    assert twin.call("POST", "zones", json=zone).ok
    assert twin.call("POST", "robots/report", json={"id": "Cart 7", "x": 2, "y": 2, "silent_after_s": 120}).ok
    assert twin.call("PUT", "alarms/kinds/robot-offline", json={"on": False}).ok
    page = visit(twin, "/zones")
    expect(page.locator("#zones-table tbody tr")).to_contain_text(f"{MARKUP}1")
    page.get_by_role("button", name=MARKUP).click()
    expect(page.locator(".zone-occupants")).to_contain_text("Cart 7")

    page.get_by_label("Add rule").click()
    page.select_option("#rule-scope", label="Robots")
    page.click("#rule-save")
    expect(page.locator("#rule-list")).to_contain_text(f"Not allowed in {MARKUP}Robots · high priority")
    expect(page.locator(".bell.danger .bell-count")).to_have_text("1")

    page.click(".bell")
    page.get_by_label("Acknowledge: Cart 7").click()
    expect(page.locator("#alarms-active")).to_contain_text("acknowledged by")
    page.get_by_label("Shelve: Cart 7").click()
    expect(page.locator("#alarms-active")).to_contain_text("Nothing needs a person")
    page.locator("#alarms-shelved").get_by_role("link", name="Cart 7").click()
    expect(page.locator("#found-words")).to_have_text("Following Cart 7")
