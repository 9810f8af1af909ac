from datetime import time
from statistics import fmean

import numpy as np
import pytest

from tests.production.what_if.shops import HOUR, MONDAY, START, crossing_shop, line, run, step
from twin.demo.shop import generated_shop
from twin.errors import InputError
from twin.production.carrying import carrying_s
from twin.production.schedules.plan import Operation, Schedule
from twin.production.schedules.search import improve
from twin.production.shop import Maintenance, Material, Shift
from twin.production.standing import Lot, Standing
from twin.production.what_if.chance import scrapped
from twin.production.what_if.simulation import Simulation
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import workload


def finishes_s(shop, standing=None, schedule=None):
    load = workload(shop, standing or START, None, Trial(spread=0), schedule)
    simulation = Simulation(load, 0)
    simulation.finish()
    return [None if lot.gone_s is None else pytest.approx(lot.gone_s - MONDAY) for lot in simulation.lots]


def test_a_line_runs_at_the_pace_of_its_slowest_machine():
    assert finishes_s(line(step(A=10), step(B=30), quantity=3)) == [40, 70, 100]


def test_an_order_is_cut_into_lots_and_set_up_for_once():
    assert finishes_s(line(step(A=10, setup_s=100), quantity=5, lot_size=2)) == [120, 140, 150]


def test_a_full_buffer_blocks_the_machine_before_it():
    found = run(line(step(A=10), step(B=30), quantity=3, B={"buffer": 0}))
    assert found.machines["A"] == pytest.approx(
        {"busy": 0.3, "setup": 0, "blocked": 0.4, "starved": 0.3, "down": 0}
    )


def test_a_lot_goes_to_the_machine_that_would_finish_it_first():
    assert finishes_s(line(step(A=1), step(B=10, C=25), quantity=3)) == [11, 21, 28]


def test_a_robot_drives_back_empty_for_the_next_lot():
    places = {"A": {"position": (0, 0)}, "B": {"position": (30, 40)}}
    shop = line(step(A=1), step(B=1), quantity=2, handling_s=5, **places)
    drive_s = workload(shop, START, None, Trial()).driving_s[0][1]
    assert finishes_s(shop) == [12 + drive_s, 22 + 3 * drive_s]
    assert run(shop).measures["robot_wait_s"] == pytest.approx((9 + drive_s) / 2)
    assert run(shop).robots["busy"] == pytest.approx((20 + 3 * drive_s) / (22 + 3 * drive_s))


def test_work_pauses_for_maintenance_and_the_night_and_draws_no_power_then():
    shop = line(
        step(A=8 * HOUR),
        A={"running_kw": 2, "idle_kw": 1},
        shifts=[Shift(name="Day", days=(0, 1), start=time(8), end=time(16))],
        maintenance=[Maintenance(machine="A", start_s=MONDAY + 7 * HOUR, end_s=MONDAY + 10 * HOUR)],
    )
    assert finishes_s(shop) == [34 * HOUR]
    assert run(shop).machines["A"]["down"] == pytest.approx(0.2)
    assert run(shop).measures["kwh_per_good_part"] == pytest.approx(16)


def test_a_waiting_machine_draws_its_idle_power():
    shop = line(step(A=HOUR), step(B=HOUR), A={"running_kw": 5, "idle_kw": 1})
    assert run(shop).measures["kwh_per_good_part"] == pytest.approx(6)


@pytest.mark.parametrize(("delivery", "expected_s"), [(1, [10, 1010, 2010]), (0, [10, None, None])])
def test_a_lot_waits_for_its_material(delivery, expected_s):
    steel = Material(name="Steel", on_hand=1, delivery=delivery, delivery_every_s=1000 if delivery else None)
    assert finishes_s(line(step(A=10), quantity=3, material="Steel", materials=[steel])) == expected_s


def test_a_run_starts_from_the_work_under_way():
    standing = Standing(
        now_s=MONDAY,
        lots=[Lot(order="O", parts=1, step=0, at="A", left_s=4), Lot(order="O", parts=1, step=1, at="A")],
        done={"O": 7},
        down_until_s={"B": MONDAY + 50},
        set_up_for={"B": ("P", 1)},
    )
    shop = line(step(A=10, setup_s=500), step(B=20, setup_s=500), quantity=10)
    assert finishes_s(shop, standing) == [70, 90, 110]


def test_an_unfinished_order_is_late_and_counts_in_the_lead_time():
    found = run(line(step(A=48 * HOUR), due_s=MONDAY + HOUR), days=1).measures
    assert (found["on_time_share"], found["lead_time_s"]) == (0, 24 * HOUR)
    assert found["scrap_share"] is None


def test_scrap_is_binomial():
    lost = [scrapped(20, 0.1, uniform) for uniform in np.linspace(0, 1, 2000, endpoint=False)]
    assert (fmean(lost), np.var(lost)) == pytest.approx((2, 1.8), abs=0.02)
    assert scrapped(5, 1.0, 0.3) == 5
    found = run(line(step(A=1, scrap_share=0.2), quantity=5000, lot_size=50)).measures
    assert found["scrap_share"] == pytest.approx(0.2, abs=0.02)


def as_schedule(operations):
    return Schedule.model_construct(
        operations=[
            Operation.model_construct(order=order, lot=lot, step=at, machine=machine, start_s=start_s)
            for start_s, (order, lot, at, machine) in enumerate(operations)
        ]
    )


def test_a_schedule_sets_the_machines_and_their_order():
    shop = line(step(A=10, B=50), quantity=3)
    schedule = as_schedule([("O", 3, 0, "B"), ("O", 2, 0, "A"), ("O", 1, 0, "A")])
    assert finishes_s(shop, schedule=schedule) == [20, 10, 50]


def test_a_machine_whose_planned_lot_is_not_there_takes_the_next_that_waits():
    shop = line(step(A=10, B=50), step(C=1), quantity=2)
    schedule = as_schedule([("O", 2, 0, "B"), ("O", 1, 0, "A"), ("O", 2, 1, "C"), ("O", 1, 1, "C")])
    assert finishes_s(shop, schedule=schedule) == [11, 51]


def test_with_nothing_in_the_way_a_run_takes_the_time_and_energy_that_its_schedule_says():
    shop = generated_shop(0, MONDAY, 4)
    plain = [
        each.model_copy(update=dict.fromkeys(("buffer", "mtbf_s", "position"))) for each in shop.machines
    ]
    products = [each.model_dump() for each in shop.products]
    for way in (way for product in products for each in product["steps"] for way in each["ways"]):
        way["scrap_share"] = 0
    shop = shop.model_copy(update={"machines": plain, "products": products, "handling_s": 0})
    schedule = next(improve(shop, START, carrying_s(shop, None), "makespan", 1))
    simulation = Simulation(workload(shop, START, None, Trial(spread=0, days=30), schedule), 0)
    found = simulation.finish().measures
    assert simulation.env.now - MONDAY == pytest.approx(schedule.makespan_s)
    assert found["kwh_per_good_part"] * found["good_parts"] == pytest.approx(schedule.energy_kwh)


def any_schedule(shop, rng):
    next_step = {(order.name, lot): 0 for order in shop.orders for lot in range(1, order.quantity + 1)}
    operations = []
    while next_step:
        order, lot = key = list(next_step)[rng.integers(len(next_step))]
        steps = shop.product_named[order].steps
        operations.append((order, lot, next_step[key], steps[next_step[key]].ways[-1].machine))
        next_step[key] += 1
        if next_step[key] == len(steps):
            del next_step[key]
    return as_schedule(operations)


@pytest.mark.parametrize("scheduled", [False, True])
def test_crossing_routings_never_deadlock_nor_lose_a_part(scheduled):
    for seed in range(100):
        rng = np.random.default_rng(seed)
        shop = crossing_shop(rng)
        schedule = any_schedule(shop, rng) if scheduled else None
        simulation = Simulation(workload(shop, START, None, Trial(days=1), schedule), seed)
        simulation.env.process(watch_buffers(simulation))
        found = simulation.finish()
        assert all(lot.gone_s for lot in simulation.lots), seed
        assert found.measures["good_parts"] + simulation.tally.scrap == 18
        assert [station.taken for station in simulation.stations] == [0] * len(shop.machines)
        assert all(sum(shares.values()) == pytest.approx(1) for shares in found.machines.values())


def watch_buffers(simulation):
    while True:
        assert all(len(each.buffer) <= each.taken <= each.places for each in simulation.stations)
        yield simulation.env.timeout(20)


def test_a_run_that_would_never_end_is_refused():
    with pytest.raises(InputError, match="larger lots"):
        run(line(step(A=1), step(B=1), quantity=300_000))
    with pytest.raises(InputError, match="MTBF of A"):
        run(line(step(A=1), A={"mtbf_s": 1, "mttr_s": 1}), days=300)
