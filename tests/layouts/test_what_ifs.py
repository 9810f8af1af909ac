from typing import get_args

import pytest
from playwright.sync_api import expect

from benchmarks.running import pixel_of
from layouts.production.what_ifs.forms import FORMS, typed_change
from layouts.production.what_ifs.measures import HOW
from tests.bench import Bench, add_room
from tests.production.what_if.shops import HOUR, MONDAY, line, step
from twin.errors import InputError
from twin.production.what_if.changes import Change, MoveMachine, Service
from twin.production.what_if.results import MEANINGS
from twin.store.database import Database

SHOP = line(
    step(A=1),
    step(B=1),
    quantity=30,
    A={"position": (4, 1)},
    B={"position": (6, 1)},
    time_zone="Europe/Berlin",
)


def test_every_change_has_a_form_and_every_figure_a_tooltip():
    for model in get_args(get_args(Change)[0]):
        assert FORMS[model.model_fields["kind"].default].labels.keys() <= model.model_fields.keys()
    assert HOW.keys() == MEANINGS.keys()


def test_forms_read_what_people_type_and_name_the_field_that_is_wrong():
    def typed(kind, **fields):
        return typed_change(kind, fields, SHOP, MONDAY)

    assert typed("move-machine", machine="B", position="2,5; 1") == MoveMachine(
        machine="B", position=(2.5, 1)
    )
    service = Service(machine="A", start_s=MONDAY + 7 * HOUR, length_s=1800)
    assert typed("service", machine="A", start_s="2026-01-05T08:00", length_s=30) == service
    with pytest.raises(InputError, match="Fill in “Times as much”"):
        typed("mix", product="P", factor=None)
    with pytest.raises(InputError, match=r"^How many more: "):
        typed("add-robots", robots=0)
    with pytest.raises(InputError, match=r"^Take a machine down: it must end after it starts"):
        typed("take-down", machine="A", start_s="2026-01-05T08:00", end_s="2026-01-05T07:00")


def drag(page, start, goal):
    page.mouse.move(*pixel_of(page, *start))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, *goal))
    page.mouse.up()


def test_a_machine_is_dragged_and_the_scenario_is_run_reopened_and_removed(tmp_path, start, visit):
    with Database(site := tmp_path / "shop.floortwin") as database:
        add_room(database)
        Bench(database, robots=()).twin.production.tables.change(lambda _: SHOP)
    twin = start("serve", site)
    page = visit(twin, "/production/what-ifs")
    expect(page.locator("#what-if-trips")).to_contain_text("A – B")
    drag(page, (6, 1), (2, 1))
    expect(page.locator("#what-if-changes")).to_have_text("Move B to (2, 1)")
    expect(page.locator("#what-if-trips .changed td").last).to_have_text("2.0")
    expect(page.locator("#what-if-buttons")).to_have_text("Run")
    page.fill("#what-if-name", "<b>Nearer</b>")
    page.click("#what-if-buttons button")
    expect(page.locator(".what-if-finding")).to_contain_text("Better: throughput")
    expect(page.locator(".what-if-measures tr", has_text="Good parts")).to_contain_text("within the noise")

    page.goto(f"{twin.url}/production/what-ifs?open=1")
    expect(page.locator("#what-if-result h2")).to_have_text("<b>Nearer</b>")
    expect(page.locator("#what-if-changes")).to_have_text("Move B to (2, 1)")
    expect(page.locator("#what-if-saved .open")).to_be_visible()
    page.get_by_label("Remove <b>Nearer</b>").click()
    expect(page.locator("#what-if-saved")).to_contain_text("None yet")
    expect(page.locator("#what-if-changes")).to_contain_text("No changes yet")
