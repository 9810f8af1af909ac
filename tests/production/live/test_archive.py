import random

import pytest

from tests.production.live.shops import DAY_S, START_S, Site, random_events, shop
from twin.production.events import Events, MachineEvent
from twin.production.kpis.report import kpi_report
from twin.production.live import archive
from twin.production.live.blocks import Blocks


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in flat(part, f"{path}/{name}").items()}


def figures(events, *period_s):
    return flat(kpi_report(events, shop(150), *period_s).model_dump(exclude={"flags"}))


@pytest.mark.parametrize("seed", range(5))
def test_a_period_has_the_figures_that_all_events_give(database, seed):
    site, events, rng = Site(database, START_S + 5 * DAY_S), random_events(seed), random.Random(seed)
    late = rng.sample(events, 40)
    site.archive.add(Events.of(each for each in events if each not in late[:2]))
    site.digest()
    site.archive.add(Events.of(late))
    site.digest()
    for since_s in (START_S + 2 * DAY_S, START_S + rng.uniform(0, 3.5) * DAY_S):
        period_s = since_s, since_s + 8 * 3600
        expected = figures(Events.of(events), *period_s)
        assert figures(site.archive.for_period(*period_s), *period_s) == pytest.approx(expected, abs=1e-5)


def test_a_shift_reads_little_of_the_other_days(database):
    site = Site(database, START_S + 6 * DAY_S)
    beats = (
        MachineEvent(machine="Saw", time=START_S + at * 60, state="running", made=1) for at in range(5 * 1440)
    )
    site.archive.add(Events.of(beats))
    site.digest()
    rows = site.archive.for_period(START_S + 2.25 * DAY_S, START_S + 2.5 * DAY_S).rows
    assert len(rows) < 1440 + 4 * 5
    assert rows["made"].sum() == 5 * 1440


def test_single_events_are_merged_into_few_blocks(database):
    site = Site(database, START_S + 100)
    for at in range(40):
        site.tell("Saw", at, made=1, sensors={"air": at})
    site.archive.step()
    assert len(Blocks(database).listed()) == 2
    assert site.archive.for_period(START_S, site.now_s).rows["made"].sum() == 40
    assert site.archive.readings(site.now_s - 2)["value"].to_list() == [2, 1, 0]


def test_live_events_expire_and_a_log_stays_until_it_is_removed(database):
    site = Site(database)
    site.tell("Saw", made=1, sensors={"air": 6})
    site.archive.add(Events.of([MachineEvent(machine="Saw", time=1000, made=7)]), log_id=3)
    site.now_s += (archive.READING_DAYS + 2) * DAY_S
    site.digest()
    assert len(site.archive.readings(0)) == 1  # the clock may be wrong
    site.now_s += DAY_S
    site.digest()
    assert site.archive.readings(0).is_empty()
    assert site.archive.span_s() == (1000, START_S)
    for days in (archive.EVENT_DAYS, 1):
        site.now_s += days * DAY_S
        site.digest()
    assert site.archive.for_period(START_S, site.now_s).rows["made"].to_list() == [7]
    site.archive.remove_log(3)
    for days in (archive.DIGEST_DAYS, 1):
        site.now_s += days * DAY_S
        site.digest()
    assert Blocks(database).listed() == []


@pytest.mark.parametrize("limit", ["EVENT_DAYS", "MOST_EVENTS"])
def test_stock_and_orders_stand_as_they_did_once_their_events_have_gone(database, monkeypatch, limit):
    Site(database, START_S + 3.5 * 3600, shop(100))  # counts the stock after three parts
    site = Site(database, START_S + 3 * DAY_S)
    named = MachineEvent(machine="Saw", time=START_S, order="A1")
    counts = [MachineEvent(machine="Saw", time=START_S + hour * 3600, made=1) for hour in range(1, 72)]
    site.machines.receive([named, *counts])
    site.digest()
    monkeypatch.setattr(archive, limit, {"EVENT_DAYS": 0.5, "MOST_EVENTS": 30}[limit])
    site.tell("Saw")
    site.digest()
    assert site.archive.span_s()[0] == START_S + 2 * DAY_S
    assert site.machines.stock() == {"Steel": 100_000 - 2 * 68}
    assert site.machines.progress()[0].waiting == (29, 71, 0)
    assert site.production.reports.of((START_S, START_S + DAY_S)).report.whole.overall.made is None


def test_past_the_most_events_the_oldest_go(database, monkeypatch):
    monkeypatch.setattr(archive, "MOST_EVENTS", 2)
    site = Site(database, START_S + 100)
    for ago_s in (3, 2, 1):
        site.tell("Saw", ago_s)
    site.archive.step()
    assert site.archive.span_s() == (site.now_s - 2, site.now_s - 1)


@pytest.mark.parametrize("seed", range(3))
def test_digests_keep_the_totals_of_a_machine_that_changes_its_way_of_counting(database, seed):
    site, rng, events, total = Site(database, START_S + 5 * DAY_S), random.Random(seed), [], 0
    for at in range(4 * 144):
        total += 3
        if at % 20 == 0:
            way = rng.randrange(5)
        told = [
            {"made": 3},
            {"good": 2, "scrap": 1},
            {"made": 3, "made_counter": total},
            {"made_counter": total, "scrap": 1},
            {"made_counter": total + 10**6, "counter_id": "other"},
        ][way]
        events.append(MachineEvent(machine="Saw", time=START_S + at * 600, **told))
    site.archive.add(Events.of(events))
    site.digest()
    thin = site.archive.for_period(site.now_s, site.now_s)
    made = [kpi_report(each, shop()).whole.overall.made for each in (thin, Events.of(events))]
    assert len(thin.rows) < len(events) / 3
    assert made[0] == made[1] <= total
