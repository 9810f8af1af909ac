import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.production.live.shops import DAY_S, START_S, Site, random_events, shop
from twin.errors import InputError
from twin.production.events import Events, MachineEvent, MachineEvents
from twin.production.kpis.report import kpi_report
from twin.production.live import machines, names
from twin.production.schedules.posing import pose
from twin.production.shop import Machine, Material
from twin.production.standing import Lot, lots_to_make


@pytest.fixture(autouse=True)
def never_put_off(monkeypatch):
    monkeypatch.setattr(machines, "PROMPT_S", np.inf)


@pytest.fixture
def site(database):
    site = Site(database, tables=shop())
    site.now_s += 3600
    return site


def test_a_machine_shows_what_it_last_told_in_the_shops_spelling(site):
    site.tell(
        "mill1", 50, state="down", reason="jam", order="a1", step="MILL", power_kw=3, sensors={"air": 6}
    )
    site.tell("MILL 1", 10, state="down", queue=4, sensors={"air": 5.5})
    site.tell("Mill 1", 90, state="running", power_kw=9, sensors={"air": 7, "heat": 40})
    told = (
        "down",
        "jam",
        site.now_s - 50,
        site.now_s - 10,
        "A1",
        "Flange",
        "mill",
        4,
        3,
        {"air": 5.5, "heat": 40},
    )
    assert site.machines.now()["Mill 1"] == ("Mill 1", *told)
    assert list(site.machines.now()) == list(shop().machine_named)


def test_silence_is_unknown_unless_the_source_tells_only_changes(site):
    site.tell("Saw", state="running", power_kw=5)
    site.tell("Gauge", state="running", silence_s=None)
    site.now_s += 901
    now = site.machines.now()
    assert (now["Saw"].state, now["Saw"].power_kw, now["Gauge"].state) == ("unknown", None, "running")
    site.tell("Saw", power_kw=1)
    assert site.machines.now()["Saw"].state == "unknown"


def test_after_a_stretch_the_earlier_state_is_back(site):
    site.tell("Saw", 20, state="running")
    site.tell("Saw", 10, state="break", holds_s=60)
    assert site.machines.now()["Saw"].state == "break"
    site.now_s += 60
    assert site.machines.now()["Saw"].state == "running"


def test_a_clock_far_ahead_hides_no_later_event(site):
    site.tell("Saw", -9e8, state="down", sensors={"air": 1})
    site.now_s += 5
    site.tell("Saw", state="running", sensors={"air": 2})
    assert (site.machines.now()["Saw"].state, site.machines.now()["Saw"].sensors) == ("running", {"air": 2})
    assert site.archive.span_s()[1] == site.now_s


@pytest.mark.parametrize(("fields", "cause"), [({"time": 5}, "400 days ago"), ({"holds_s": 1e9}, "31 days")])
def test_one_impossible_time_refuses_the_whole_batch(site, fields, cause):
    batch = MachineEvents(events=[{"machine": "Saw"}, {"machine": "Saw", **fields}])
    with pytest.raises(InputError, match=cause):
        site.machines.receive(batch.stamped(site.now_s))
    assert site.archive.span_s() is None


def test_machines_outside_the_shop_are_few_and_forgotten_in_time(site, monkeypatch):
    monkeypatch.setattr(names, "MOST_STRANGERS", 1)
    site.tell("lathe", state="idle")
    with pytest.raises(InputError, match="no machine 'drill'"):
        site.tell("drill")
    site.tell("Saw")
    site.now_s += 8 * DAY_S
    site.machines.step()
    site.tell("drill", state="idle")
    assert list(site.machines.now())[4:] == ["drill"]
    site.production.tables.change(
        lambda old: old.model_copy(update={"machines": (*old.machines, Machine(name="Drill"))})
    )
    assert [(each.name, each.state) for each in site.machines.now().values()][4:] == [("Drill", "idle")]


def test_a_log_gives_progress_but_no_live_state(site):
    logged = MachineEvent(machine="Gauge", time=START_S, state="running", order="A1", made=5, silence_s=None)
    site.machines.step()
    site.archive.add(Events.of([logged]), log_id=1)
    assert (site.machines.now()["Gauge"].state, site.machines.progress()[0].finished) == ("unknown", 5)
    site.archive.remove_log(1)
    assert site.machines.progress()[0].finished == 0


def test_the_present_has_lots_where_the_counts_leave_them_also_after_a_restart(site, database):
    site.tell("Saw", 900, state="running", order="A1")
    site.tell("Saw", 100, made=16, scrap=1)
    site.tell("Mill 1", 700, state="running", order="A1")
    site.tell("Mill 1", 60, made=5)
    site.tell("Gauge", 50, state="down", order="A1", made=2)
    for each in (site, Site(database, site.now_s)):
        tables, standing = each.machines.present()
        assert standing.lots == (
            Lot(order="A1", parts=3, step=2, at="Mill 1"),
            Lot(order="A1", parts=5, step=1, at="Mill 1", left_s=240),
            Lot(order="A1", parts=5, step=1, at="Saw"),
            Lot(order="A1", parts=4, step=0, at="Saw", left_s=140),
        )
        assert (standing.done, standing.down_until_s) == ({"A1": 3}, {"Gauge": site.now_s + 600})
        assert standing.set_up_for["Mill 1"] == ("Flange", 1)
        assert tables.materials[0].on_hand == 100_000 - 32
        assert [machine.queue for machine in each.machines.now().values()] == [0, 1, 0, 1]


def test_a_running_lot_began_at_its_own_machines_last_count_of_any_order(site):
    site.tell("Saw", 800, order="A1", made=20)
    site.tell("Mill 1", 800, state="running", order="A2")
    site.tell("Mill 1", 100, made=5)
    site.tell("Mill 1", 99, order="A1")
    site.tell("Mill 2", 800, state="running", order="A1")
    site.tell("Mill 2", 60, made=5)
    lots = site.machines.present()[1].lots
    assert {lot.at: lot.left_s for lot in lots if lot.left_s} == {"Mill 1": 200, "Mill 2": 240}


def test_stock_starts_again_from_each_count(site, database):
    site.tell("Saw", 10, order="A1", made=5)
    site.machines.receive_delivery("steel", 50)
    assert Site(database, site.now_s).machines.stock() == {"Steel": 100_040}
    site.production.tables.change(
        lambda old: old.model_copy(update={"materials": (Material(name="Steel", on_hand=30),)})
    )
    site.now_s += 10
    site.machines.receive_delivery("Steel", 7, time_s=START_S)
    site.tell("Saw", 15, made=3)
    site.tell("Saw", made=1)
    assert site.machines.stock() == {"Steel": 28}
    with pytest.raises(InputError, match="no material 'Oak'"):
        site.machines.receive_delivery("Oak", 1)


def test_events_from_many_threads_all_count(site):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda at: site.tell("Gauge", at, order="A1", made=1), range(80)))
    assert site.machines.progress()[0].finished == 80


@pytest.mark.parametrize("seed", range(5))
def test_live_totals_and_states_are_those_of_the_kpis(database, seed):
    tables, events, rng = shop(150), random_events(seed, days=3), random.Random(seed)
    site = Site(database, START_S - 1, tables)
    events.sort(key=lambda each: each.time + rng.choice([0] * 500 + [2000] * 50 + [DAY_S]))
    for start in range(0, len(events), 500):
        batch = events[start : start + 500]
        site.now_s = max(site.now_s, *(each.time + 1 for each in batch))
        site.machines.receive(batch)
        site.production.machines.step()
        site.archive.step()
    ended = [*events, MachineEvent(machine="clock", time=site.now_s + 10 * DAY_S)]
    report = kpi_report(Events.of(ended), tables, most_stretches=10**6)
    for each in (site, Site(database, site.now_s)):
        assert sum(order.finished for order in each.machines.progress()) == report.whole.orders.finished_parts
        for name, machine in each.machines.now().items():
            timeline = report.timelines[name]
            at = np.searchsorted(timeline.starts_s, site.now_s, "right") - 1
            assert machine.state == timeline.states[at]
        present = each.machines.present()
        assert all(lot.parts > 0 for lot in lots_to_make(*present))
        pose(*present, np.zeros((4, 4)))


def test_what_is_sent_again_counts_once_also_after_a_restart(site, database):
    batch = MachineEvents(
        events=[{"machine": "Gauge", "order": "A1", "made": 1, "event_id": n} for n in "aab"]
    )
    for at, each in enumerate((site, site, Site(database, site.now_s))):
        each.machines.receive(batch.stamped(site.now_s + at))
        assert each.machines.progress()[0].finished == 2
    for restart in (lambda: site, lambda: site, lambda: Site(database, site.now_s)):
        again = restart().machines
        again.receive_delivery("Steel", 5, time_s=site.now_s)
        again.receive_delivery("steel", 7, delivery_id="note 1")
        assert again.stock() == {"Steel": 100_012}


def test_a_late_event_takes_the_place_of_a_logs_rows(site):
    logged = [MachineEvent(machine="Gauge", time=START_S + at * 60, order="A1", made=1) for at in range(10)]
    site.archive.add(Events.of(logged), log_id=1)
    assert site.machines.progress()[0].finished == 10
    site.machines.receive([each.model_copy(update={"time": each.time - 1}) for each in logged[2:]])
    site.tell("Gauge", 3600 - 9 * 60, made=0)
    assert site.machines.progress()[0].finished == 10
    site.now_s += 3 * DAY_S
    site.digest()
    assert site.archive.for_period(site.now_s, site.now_s).rows["made"].sum() == 10


def test_a_costly_count_waits_its_turn_unless_the_present_must_be_exact(site, monkeypatch):
    monkeypatch.setattr(machines, "PROMPT_S", -1)
    monkeypatch.setattr(machines, "CHORE_SHARE", 1e-9)
    site.machines.step()
    for ago_s in (2, 1):
        site.tell("Gauge", ago_s, order="A1", made=1)
        assert site.machines.present(may_lag=True)[1].done == {"A1": 1}
    assert site.machines.present()[1].done == {"A1": 2}


def test_a_clock_that_is_set_back_hides_nothing_that_a_machine_says_now(site):
    site.tell("Mill 1", state="running")
    assert site.machines.now()["Mill 1"].state == "running"
    site.now_s -= 1800
    site.tell("Mill 1", state="down")
    assert site.machines.now()["Mill 1"].state == "down"
