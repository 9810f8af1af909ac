import time

from playwright.sync_api import expect

from layouts.production.schedule.summary import lateness_warning
from layouts.production.schedule.view import View, moved
from tests.production.what_if.shops import line, step
from twin.production.schedules.proposal import Figures
from twin.production.schedules.stored import StoredSchedule
from twin.store.database import Database
from twin.twin import Twin

NAME = "<b>B</b>"
RANGE = "document.querySelector('#schedule-gantt .js-plotly-plot')._fullLayout.xaxis.range.join()"


def test_the_buttons_zoom_on_the_present_and_never_leave_the_schedule():
    whole = View(0, 1000)
    assert moved(whole, whole, "in", now_s=100) == (50, 550)
    assert moved(View(400, 800), whole, "in", now_s=100) == (500, 700)
    assert moved(View(500, 900), whole, "later", now_s=100) == (600, 1000)
    assert moved(View(50, 550), whole, "out", now_s=100) is None


def test_a_goal_that_gives_up_due_dates_is_warned_of():
    def warned(goal, late_orders):
        own, usual = (Figures.model_construct(late_orders=each) for each in (late_orders, 2))
        return bool(
            lateness_warning(StoredSchedule.model_construct(goal=goal, figures=own, first_come=usual))
        )

    assert [warned("makespan", 3), warned("energy", 2), warned("lateness", 3)] == [True, False, False]


def test_an_operator_searches_zooms_and_adopts_a_schedule_that_the_shop_has_left(start, visit, tmp_path):
    cutting = step("Cut", setup_s=600, A=600, **{NAME: 610})
    shop = line(cutting, step("Paint", C=300), quantity=8, lot_size=2, due_s=time.time() + 60)
    with Database(tmp_path / "site") as database:
        Twin(database, time.time).production.tables.change(lambda _: shop)
    twin = start("serve", "site")
    page = visit(twin, "/production/schedule", viewport={"width": 1000, "height": 800})
    expect(page.locator("#schedule-empty")).to_contain_text("No schedule yet")
    page.select_option("#schedule-seconds", "3")
    page.click("#schedule-search")
    expect(page.locator("#schedule-job .notice")).to_contain_text("Schedule 1")
    expect(page.locator("#schedule-legend")).to_contain_text("Due, late")
    expect(page.locator("#schedule-gantt .ytick").nth(2)).to_have_text(NAME)
    expect(page.locator("#schedule-late tbody th")).to_have_text("O")

    whole = page.evaluate(RANGE)
    page.get_by_label("Zoom in").click()
    page.wait_for_function(f"whole => {RANGE} !== whole", arg=whole, timeout=60_000)
    zoomed = page.evaluate(RANGE)
    twin.call("POST", "machine-events", json={"events": [{"machine": "A", "state": "maintenance"}]})
    expect(page.locator("#schedule-remarks")).to_contain_text("It counts on A")
    expect(page.locator("#schedule-legend")).to_contain_text("Down")
    assert page.evaluate(RANGE) == zoomed

    page.get_by_label("Adopt anyway: schedule 1").click()
    expect(page.locator("#schedule-heading .chip")).to_have_text("Adopted")
    assert len(twin.get("schedules/adopted/queues/C")["queue"]) == 4
