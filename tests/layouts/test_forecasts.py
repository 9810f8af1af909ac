import time

from playwright.sync_api import expect

from tests.production.forecasts.sites import HOUR, add_forecaster, by_the_hour, wearing
from tests.production.what_if.shops import line, step
from twin.production.events import MachineEvent
from twin.production.shop import Order
from twin.store.database import Database
from twin.twin import Twin


def test_a_worn_machine_shows_why_and_its_service_is_opened_and_applied(start, visit, tmp_path):
    with Database(tmp_path / "site.floortwin") as database:
        add_forecaster(database, by_the_hour())
        production, now_s = Twin(database).production, time.time()
        orders = [Order(name="O", product="P", quantity=30, release_s=now_s + 2 * HOUR)]
        production.tables.change(lambda _: line(step(A=HOUR), orders=orders, A={"mttr_s": HOUR}))
        half_sensed = MachineEvent(machine="B", time=now_s, sensors={"heat": 60, "hum": 50})
        production.machines.receive([*wearing("A", 42, now_s), half_sensed])
    twin = start("serve", tmp_path / "site.floortwin")
    page = visit(twin, "/production/forecasts")
    expect(page.locator(".forecaster")).to_contain_text("From age alone")
    expect(page.locator("#forecasts-details")).to_contain_text("Due to shake")
    page.click(".forecast:has-text('it sends no shake')")
    expect(page.locator("#forecasts-details h2")).to_have_text("B")

    page.goto(f"{twin.url}/production")
    page.click("text=Look for actions")
    service = page.locator(".suggestions > li", has_text="Service A")
    service.get_by_text("Open as what-if").click()
    page.wait_for_url("**/production/what-ifs?open=1")

    page.goto(f"{twin.url}/production")
    page.once("dialog", lambda dialog: dialog.accept())
    service.get_by_text("Apply").click()
    expect(page.locator("#actions-found")).to_contain_text("The tables have changed")
    expect(service).to_have_count(0)
