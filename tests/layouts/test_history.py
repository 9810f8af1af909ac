import re
import time

from playwright.sync_api import expect

from benchmarks.running import wait_until
from tests.bench import add_room
from tests.history.yard import Yard
from twin.store.database import Database
from twin.tracking.tags import TagChange

MIDDLE = """() => {
    const { xaxis, yaxis } = document.querySelector('.js-plotly-plot')._fullLayout;
    return [xaxis, yaxis].map(({ range }) => Math.round((range[0] + range[1]) / 2));
}"""
REPLAYED = (
    """async () => (await import('/assets/history/playback.js')).sprites().map(({ name, x }) => [name, x])"""
)


def test_a_person_is_found_followed_across_floors_and_replayed(tmp_path, start, visit):
    with Database(tmp_path / "site") as database:
        add_room(database)
        yard = Yard(database, time.time() // 1 - 100)
        for x in range(10):
            yard.report({"badge-7": (x, 5), "cart": (2, 2)})
        yard.twin.tags.change(["badge-7"], TagChange(name="<b>Zoë</b>", group="Early shift"))
        yard.twin.save_positions()
    twin = start("serve", tmp_path / "site")
    page = visit(twin)

    expect(page.locator(".asset")).to_have_count(2)
    page.fill("#asset-search", "zoe early")
    expect(page.locator(".asset strong")).to_have_text(["<b>Zoë</b>"])
    page.click(".asset")
    wait_until(lambda: page.evaluate(MIDDLE) == [9, 5])
    with twin.socket() as client:
        client.call("positions", {"assets": [{"id": "badge-7", "x": 1, "y": 1, "floor": 2}]})
        expect(page.locator("#floor")).to_have_value("2")
        wait_until(lambda: page.evaluate(MIDDLE) == [1, 1])
        expect(page.locator("#found-words")).to_have_text("Following <b>Zoë</b>")
        page.locator(".stage").press("ArrowLeft")
        expect(page.locator("#found-follow")).to_have_text("Follow")

    expect(page.locator("#found-history")).to_have_attribute("href", "./history?tag=badge-7&floor=2")
    page.click("#found-history")
    expect(page.locator(".history-distance")).to_have_count(1)
    page.select_option("#history-floor", "0")
    expect(page.locator(".history-distance")).to_have_text(
        [re.compile("<b>Zoë</b>.*9 m"), re.compile("cart.*0 m")]
    )
    expect(page.locator("#history-player")).to_have_attribute("aria-busy", "false")
    page.locator("#history-slider input").fill("4.5")
    wait_until(lambda: page.evaluate(REPLAYED) == [["<b>Zoë</b>", 3.5]])
    page.click("#history-play")
    wait_until(lambda: page.evaluate(REPLAYED) != [["<b>Zoë</b>", 3.5]])
    page.click("[data-layer=heat]")
    expect(page.locator("#history-key")).to_contain_text("0.5 m square")
