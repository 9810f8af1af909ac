from datetime import time

import pytest

from tests.production.what_if.shops import HOUR, MONDAY, START, line, quiet, step
from twin.production.shop import Order, Shift
from twin.production.what_if.changes import PutAhead, Service
from twin.production.what_if.comparing import what_if
from twin.production.what_if.suggesting import suggest
from twin.production.what_if.trial import Trial
from twin.production.what_if.wear import ComingFailure, WornStanding

FEW = Trial(runs=12, spread=0)
DAYS = [Shift(name="Day", days=range(7), start=time(0), end=time(8))]


def worn(first_h, last_h, chance=1):
    moments_s = MONDAY + first_h * HOUR, MONDAY + last_h * HOUR
    failure = ComingFailure(moments_s=moments_s, chances=(0, chance), words="Worn")
    return WornStanding(now_s=MONDAY, failures={"A": failure})


def repairs(shop, standing, *changes, trial=FEW):
    return what_if(shop, standing, None, changes, trial, quiet).comparison.measures["repair_s"]


@pytest.mark.parametrize(("start_h", "averts"), [(1, True), (9, True), (27, False)])
def test_only_a_service_that_comes_first_averts_a_forecast_failure(start_h, averts):
    shop = line(step(A=HOUR), quantity=20, shifts=DAYS, A={"mttr_s": 60})
    found = repairs(shop, worn(25, 26), Service(machine="A", start_s=MONDAY + start_h * HOUR, length_s=600))
    assert found.baseline.mean > 0
    assert found.changed.mean == pytest.approx(0 if averts else found.baseline.mean)


def test_a_machine_fails_as_often_as_forecast_and_keeps_its_other_luck():
    shop = line(step(A=HOUR), quantity=4, A={"mttr_s": 600})
    assert repairs(shop, worn(0, 2, 0.3), trial=Trial(runs=600)).baseline.mean == pytest.approx(180, rel=0.25)
    shop = line(step(A=HOUR), quantity=9, A={"mttr_s": 600, "mtbf_s": HOUR})
    serviced = repairs(shop, worn(2, 3), Service(machine="A", start_s=MONDAY + HOUR, length_s=60))
    assert serviced.changed.mean == pytest.approx(repairs(shop, START).baseline.mean)


def test_a_service_is_suggested_in_the_gap_before_the_failure_and_its_what_if_agrees():
    shop = line(step(A=HOUR), quantity=20, shifts=DAYS, A={"mttr_s": 2 * HOUR})
    best = suggest(shop, worn(25, 30), None, FEW, quiet).suggestions[0]
    assert best.change == Service(machine="A", start_s=MONDAY + 8 * HOUR, length_s=2 * HOUR)
    assert what_if(shop, worn(25, 30), None, [best.change], FEW, quiet).comparison == best.comparison


def test_a_failure_that_costs_nothing_is_told_and_not_serviced():
    advice = suggest(line(step(A=HOUR), quantity=3), worn(1, 2), None, Trial(runs=2), quiet)
    assert not any("Service" in each for each in advice.tried)
    assert "A is forecast to fail, but has no MTTR" in advice.notes[0]


def test_a_late_order_is_put_ahead_even_if_it_is_released_last():
    orders = [
        Order(name="Stock", product="P", quantity=10),
        Order(name="Rush", product="P", quantity=1, release_s=MONDAY + HOUR / 2, due_s=MONDAY + 3 * HOUR),
    ]
    advice = suggest(line(step(A=HOUR), orders=orders), START, None, Trial(runs=2, spread=0), quiet)
    (ahead,) = [each for each in advice.suggestions if each.change == PutAhead(order="Rush")]
    assert (ahead.measure, ahead.gain.mean) == ("on_time_share", 1)


def test_a_service_is_never_put_off_until_the_machine_has_probably_failed():
    shop = line(step(A=HOUR), quantity=20, shifts=DAYS, A={"mttr_s": HOUR / 2})
    tried = suggest(shop, worn(0, 12), None, Trial(runs=2), quiet).tried
    assert "Service A on Mon 2026-01-05 00:15 for 30 min" in tried
    advice = suggest(shop, worn(0, 0.5), None, Trial(runs=2), quiet)
    assert not any("Service" in each for each in advice.tried)
    assert "A may fail before a service can start" in advice.notes[0]
