from datetime import time

import pytest

from tests.production.what_if.shops import HOUR, MONDAY, START, line, quiet, run, step
from twin.demo.lab import LAB_DXF
from twin.demo.shop import lab_shop
from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.production.shop import Maintenance, Order, Shift
from twin.production.standing import Lot, Standing
from twin.production.what_if.chance import luck_of_lots
from twin.production.what_if.changes import AddMachine, AddRobots, Mix, MoveMachine, MoveMaintenance, TakeDown
from twin.production.what_if.comparing import compare, replicate, what_if
from twin.production.what_if.results import WhatIf
from twin.production.what_if.suggesting import suggest
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import workload

FEW = Trial(runs=6)
LINE = line(step(A=60), step(B=300), quantity=40, B={"mtbf_s": 3000, "mttr_s": 300})


def measures(shop, *changes, standing=START, routes=None, trial=FEW):
    return what_if(shop, standing, routes, changes, trial, quiet).comparison.measures


def test_a_second_machine_at_the_bottleneck_doubles_throughput():
    found = measures(LINE, AddMachine(like="B"))["good_per_hour"]
    assert found.verdict == "better"
    assert found.changed.mean / found.baseline.mean == pytest.approx(2, rel=0.1)


def test_a_change_that_touches_nothing_changes_no_run():
    found = measures(LINE, AddRobots())["good_per_hour"]
    assert found.baseline.low < found.baseline.high
    assert (found.change.low, found.change.high, found.verdict) == (0, 0, "within the noise")


def test_luck_alone_is_called_noise_about_19_times_in_20():
    shop = line(step(A=60), quantity=3)
    runs = [run(shop, number, spread=0.3) for number in range(1000)]
    found = [compare(runs[at : at + 5], runs[at + 5 : at + 10]) for at in range(0, 1000, 10)]
    assert 88 <= [each.measures["lead_time_s"].verdict for each in found].count("within the noise") < 100


def test_a_lot_keeps_its_luck_when_the_shop_changes():
    def luck(shop):
        load = workload(shop, START, None, FEW)
        lots = [(job.lot.order.name, job.lot.number) for job in load.jobs]
        return dict(zip(lots, luck_of_lots(load, 3), strict=True))

    lab = lab_shop(MONDAY)
    changed = AddMachine(like="CMM").apply(Mix(product="Housing", factor=2).apply(lab))
    before, after = luck(lab), luck(Mix(product="Bracket", factor=0).apply(changed))
    shared = before.keys() & after.keys()
    assert len(shared) > 100
    assert all(before[lot] == after[lot] for lot in shared)


def test_a_mix_scales_even_orders_of_one():
    shop = line(step(A=1), orders=[Order(name=str(at), product="P", quantity=1) for at in range(10)])
    totals = [
        sum(each.quantity for each in Mix(product="P", factor=by).apply(shop).orders) for by in (0.3, 1.4)
    ]
    assert totals == [3, 14]


def test_a_dropped_product_takes_its_lots_along():
    standing = Standing(now_s=MONDAY, lots=[Lot(order="O", parts=1, step=1, at="B")])
    assert measures(LINE, Mix(product="P", factor=0), standing=standing)["good_parts"].changed.mean == 0


def test_work_goes_round_a_machine_that_is_down_for_good():
    shop = line(step(A=10), step(B=60, C=60), quantity=20, B={"buffer": 1}, C={"buffer": 1})
    standing = Standing(now_s=MONDAY, lots=[Lot(order="O", parts=1, step=1, at="B", left_s=5)])
    found = measures(shop, TakeDown(machine="B"), standing=standing)
    assert (found["good_parts"].changed.mean, found["good_per_hour"].verdict) == (20, "worse")


def test_a_shop_that_is_stuck_looks_no_quicker():
    found = measures(LINE, TakeDown(machine="B"))
    verdicts = [found[each].verdict for each in ("good_parts", "lead_time_s", "scrap_share")]
    assert verdicts == ["worse", "worse", "unknown"]


def test_a_machine_that_is_down_for_an_hour_costs_an_hour():
    change = TakeDown(machine="A", start_s=MONDAY + 5, end_s=MONDAY + 5 + HOUR)
    assert measures(line(step(A=600)), change)["flow_time_s"].change.mean == pytest.approx(HOUR)


def test_a_machine_moves_only_to_where_a_robot_can_reach_it():
    routes, lab = RouteMap(read_plan(LAB_DXF, PlanOptions())), lab_shop(MONDAY)
    beside = MoveMachine(machine="FMC 2", position=lab.machine_named["FMC 1"].position)
    found = what_if(lab, START, routes, [beside], Trial(runs=2, days=1), quiet)
    assert found.comparison.changed.robots["busy"] < found.comparison.baseline.robots["busy"]
    assert WhatIf.model_validate_json(found.model_dump_json()) == found
    with pytest.raises(InputError, match=r"No robot can stand .* FMC 2"):
        measures(lab, MoveMachine(machine="FMC 2", position=(60, 60)), routes=routes)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (AddMachine(like="Z"), "no machine named Z. It has A, B"),
        (TakeDown(machine="Z"), "no machine named Z"),
        (Mix(product="Z", factor=2), "no product named Z"),
        (MoveMaintenance(machine="A", from_s=MONDAY, to_s=MONDAY), "A has no maintenance"),
        (MoveMaintenance(machine="A", from_s=MONDAY, to_s=MONDAY - 1), "cannot move outside"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        measures(LINE, change)


def test_a_period_with_nothing_to_do_is_refused():
    with pytest.raises(InputError, match="No order is open"):
        measures(LINE, standing=Standing(now_s=MONDAY, done={"O": 40}))


def test_only_the_bottleneck_is_suggested_and_its_gain_comes_from_fresh_runs():
    advice = suggest(LINE, START, None, FEW, quiet)
    (best,) = advice.suggestions
    assert len(advice.tried) == 2
    assert (best.change, best.measure) == (AddMachine(like="B"), "good_per_hour")
    loads = [workload(each, START, None, FEW) for each in (LINE, best.change.apply(LINE))]
    screened = (
        compare(*replicate(loads, range(FEW.runs, 2 * FEW.runs), quiet)).measures["good_per_hour"].change
    )
    assert best.gain.mean == pytest.approx(screened.mean, rel=0.2)
    assert best.gain.mean != screened.mean


def test_a_robot_is_suggested_when_lots_wait_for_one():
    shop = line(step(A=10), step(B=10), quantity=20, A={"position": (0, 0)}, B={"position": (50, 0)})
    assert [each.change for each in suggest(shop, START, None, FEW, quiet).suggestions] == [AddRobots()]


@pytest.mark.parametrize("shifts", [(), [Shift(name="Day", days=(0, 1), start=time(0), end=time(8))]])
def test_maintenance_is_moved_into_the_nearest_gap(shifts):
    stop = Maintenance(machine="A", start_s=MONDAY + 5 * HOUR, end_s=MONDAY + 7 * HOUR)
    shop = line(step(A=HOUR), quantity=6, maintenance=[stop], shifts=shifts)
    advice = suggest(shop, START, None, Trial(runs=2, spread=0), quiet)
    (moved,) = [each for each in advice.suggestions if isinstance(each.change, MoveMaintenance)]
    assert moved.change.to_s == MONDAY + 8 * HOUR
    assert moved.gain_share == pytest.approx(1 / 3)


def test_nothing_is_suggested_when_nothing_helps():
    assert suggest(line(step(A=60), step(B=60)), START, None, FEW, quiet).suggestions == ()


def test_a_move_among_machines_with_no_positions_is_refused():
    with pytest.raises(InputError, match="Give them x and y"):
        measures(line(step(A=10), step(B=10)), MoveMachine(machine="A", position=(5, 5)))
