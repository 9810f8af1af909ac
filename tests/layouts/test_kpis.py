"""The Logs and KPIs pages."""

import pytest
from playwright.sync_api import expect

from layouts.production.logs.wording import in_page_words

WORKED_EXAMPLE = """Beginn,end,Zustand,total count,rejects
2026-01-05 06:00,2026-01-05 13:00,1,19271,423
2026-01-05 08:00,2026-01-05 08:47,<b>Jam</b>,,
"""


def test_a_log_is_mapped_by_clicks_and_shows_the_worked_example(start, visit, choose_file, tmp_path):
    (tmp_path / "iso.csv").write_text(WORKED_EXAMPLE)
    page = visit(start("serve", tmp_path / "site"), "/production/logs")
    expect(page.get_by_text("There is no log yet")).to_be_visible()
    choose_file(page, tmp_path / "iso.csv")

    def choice(name):
        return page.locator(f'.log-choices label:has(strong:text-is("{name}")) select')

    choice("Zustand").select_option("state")
    choice("1").select_option("running")
    choice("<b>Jam</b>").select_option("down")
    page.get_by_label("Ideal cycle (s)", exact=True).fill("1")
    page.get_by_role("button", name="Import iso.csv").click()
    expect(page.locator("#log-imports")).to_contain_text("give a column the role Time or start")
    choice("Beginn").select_option("time")
    page.get_by_role("button", name="Import iso.csv").click()
    expect(page.locator(".log-draft")).to_have_count(0)  # as it goes, the link moves up
    page.get_by_role("link", name="See its KPIs").click()

    expect(page.locator(".kpi-factors .figure-value")).to_have_text(["74.79%", "88.81%", "86.11%", "97.80%"])
    expect(page.locator(".figure-tile", has_text="Lead time")).to_contain_text("Unknown")
    expect(page.locator("#kpi-losses")).to_contain_text("Down: <b>Jam</b> · 47 min")
    expect(page.locator(".kpi-table")).to_contain_text("74.79 %")
    page.get_by_label("Rows").select_option("Each shift")
    expect(page.locator(".kpi-table")).to_contain_text("Mon 5 Jan 06:00")


def test_machines_that_share_a_doubt_are_named_in_one_line(start, visit, tmp_path):
    rows = [f"M{number},2026-01-05 06:00,2026-01-05 07:00,running,9000,1" for number in range(10)]
    log = "\n".join(["machine,start,end,state,total count,ideal cycle s", *rows])
    twin = start("serve", tmp_path / "site")
    assert twin.ended(f"jobs/{twin.call('PUT', 'logs/fast.csv', data=log).json()['job']}")["state"] == "done"
    page = visit(twin, "/production/kpis?period=everything")
    expect(page.locator("#kpi-flags")).to_contain_text("M0, M1, M2, M3, M4, M5, M6, M7 and 2 more: ")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("give --column time=NAME", "give a column the role Time or start"),
        (
            "Give --column 'made_counter=Stk' or --column 'made=Stk'.",
            "Give “Stk” the role Parts made, running counter or “Stk” the role Parts made, in this row.",
        ),
        ("If not, give --reports stops.", "If not, give Between rows “Running between stops”."),
    ],
)
def test_the_reader_s_advice_names_the_page_s_fields(message, words):
    assert in_page_words(message) == words
