import itertools
from datetime import time

import numpy as np
import pytest

from tests.production.what_if import shops
from tests.production.what_if.shops import START, crossing_shop, line
from twin.demo.shop import generated_shop, lab_shop
from twin.errors import InputError
from twin.production.carrying import carrying_s
from twin.production.schedules.check import violations
from twin.production.schedules.search import improve
from twin.production.shop import Machine, Maintenance, Order, Product, Shift, Shop, Step, Way
from twin.production.standing import Lot, Standing

MONDAY_S = 1_799_020_800.0
HOUR_S = 3600
CARRYING_S = np.array([[0.0, 60.0], [60.0, 0.0]])
SHOP = Shop(
    machines=(Machine(name="Saw", running_kw=6, idle_kw=1), Machine(name="Mill", running_kw=10, idle_kw=2)),
    products=(
        Product(
            name="Pin",
            lot_size=2,
            steps=(
                Step(name="Cut", ways=(Way(machine="Saw", cycle_s=1800, setup_s=600),)),
                Step(name="Mill", ways=(Way(machine="Mill", cycle_s=900, setup_s=300),)),
            ),
        ),
    ),
    orders=(Order(name="A", product="Pin", quantity=4, due_s=MONDAY_S + 9 * HOUR_S),),
    shifts=(Shift(name="Day", days=(0, 1, 2, 3, 4), start=time(8), end=time(16)),),
    maintenance=(Maintenance(machine="Saw", start_s=MONDAY_S + 9 * HOUR_S, end_s=MONDAY_S + 10 * HOUR_S),),
    handling_s=30,
)
RUNNING = Standing(now_s=MONDAY_S + 8 * HOUR_S, lots=(Lot(order="A", parts=2, step=0, at="Saw", left_s=600),))


def searched(shop, standing, carrying, goal, looks=30):
    """With a clock that moves only when it is read."""
    return list(improve(shop, standing, carrying, goal, looks, clock=itertools.count().__next__))


@pytest.fixture(scope="module")
def worked():
    return searched(SHOP, RUNNING, CARRYING_S, "makespan")[-1]


def test_a_worked_example_has_running_work_carrying_set_ups_and_a_pause(worked):
    minutes = [
        (
            each.machine,
            (each.start_s - RUNNING.now_s) / 60,
            (each.end_s - RUNNING.now_s) / 60,
            each.setup_s / 60,
        )
        for each in worked.operations
    ]
    assert minutes == [("Saw", 0, 10, 0), ("Saw", 10, 130, 0), ("Mill", 12, 47, 5), ("Mill", 132, 162, 0)]
    assert (worked.makespan_s, worked.lateness_s) == (162 * 60, 102 * 60)
    assert worked.energy_kwh == pytest.approx((70 * 6 + 32 * 1 + 60 * 10 + 102 * 2) / 60)


def test_work_on_a_broken_machine_goes_on_after_the_repair():
    broken = RUNNING.model_copy(update={"down_until_s": {"Saw": MONDAY_S + 40 * 24 * HOUR_S}})
    first = searched(SHOP, broken, CARRYING_S, "lateness")[-1].operations[0]
    assert (first.lot, first.end_s) == (1, MONDAY_S + (42 * 24 + 8) * HOUR_S + 600)


def test_a_shop_with_nothing_to_make_has_an_empty_schedule():
    (only,) = searched(SHOP, Standing(now_s=MONDAY_S, done={"A": 4}), CARRYING_S, "energy")
    assert (only.operations, only.status) == ((), "optimal")


@pytest.mark.parametrize(
    ("order", "down", "cause"),
    [
        ({"quantity": 20_002}, {}, "20,002 operations"),
        ({"release_s": MONDAY_S + 1e9, "due_s": None}, {}, "five years"),
        ({}, {"Saw": MONDAY_S + 1e9}, "five years"),
        ({}, {"Drill": MONDAY_S}, "no such machine"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(order, down, cause):
    shop = SHOP.model_copy(update={"orders": (SHOP.orders[0].model_copy(update=order),)})
    with pytest.raises(InputError, match=cause):
        searched(shop, Standing(now_s=MONDAY_S, down_until_s=down), CARRYING_S, "makespan")


@pytest.mark.parametrize("goal", ["makespan", "lateness", "energy"])
def test_the_labs_week_betters_first_come_first_served(goal):
    shop = lab_shop(MONDAY_S)
    late = Standing(now_s=MONDAY_S + 24 * HOUR_S)
    found = searched(shop, late, carrying_s(shop, None), goal, looks=20)
    assert len(found) > 1
    assert all(a.value > b.value >= b.bound for a, b in itertools.pairwise(found))
    assert goal != "energy" or found[-1].lateness_s <= found[0].lateness_s


def part_way(shop, random):
    """Some lots are started or running, some machines are down, and some are set up."""
    now_s, lots, set_up_for = MONDAY_S + random.uniform(0, 7 * 24 * HOUR_S), [], {}
    for order in shop.orders:
        steps = shop.product_named[order.product].steps
        step = int(random.integers(len(steps)))
        machine, left_s = steps[step].ways[0].machine, random.choice([None, 0.0, random.uniform(0, 9000)])
        lots.append(Lot(order=order.name, parts=1, step=step, at=machine, left_s=left_s))
        set_up_for[machine] = order.product, int(random.integers(len(steps)))
    done = {order.name: int(order.quantity * random.uniform(0.8, 1)) for order in shop.orders}
    down = {each.name: now_s + random.uniform(-1e5, 1e5) for each in shop.machines[::3]}
    return Standing(now_s=now_s, lots=tuple(lots), done=done, down_until_s=down, set_up_for=set_up_for)


@pytest.mark.parametrize("seed", range(6))
def test_generated_shops_get_valid_schedules_from_any_standing(seed):
    shop = generated_shop(seed, MONDAY_S)
    standing, carrying = part_way(shop, np.random.default_rng(seed)), carrying_s(shop, None)
    best = searched(shop, standing, carrying, ("makespan", "lateness", "energy")[seed % 3], 10)[-1]
    assert violations(shop, standing, carrying, best) == []


def test_a_lot_that_finds_no_place_blocks_its_machine_and_the_validator_insists():
    roomy, nowhere = line(shops.step(A=10), shops.step(B=30), quantity=3), np.zeros((2, 2))
    tight = line(shops.step(A=10), shops.step(B=30), quantity=3, B={"buffer": 0})
    plan = searched(tight, START, nowhere, "makespan")[0]
    on_a = [(each.start_s - START.now_s, each.blocked_s) for each in plan.operations if each.machine == "A"]
    assert (on_a, plan.makespan_s) == ([(0, 0), (10, 20), (40, 20)], 100)
    for faulty, fault in (
        (searched(roomy, START, nowhere, "makespan")[0], "The buffer of B holds 0, and 2 would wait"),
        (plan.model_copy(update=edited(plan, 0, blocked_s=1)), "overlaps other work on A"),
        (plan.model_copy(update=edited(plan, 0, blocked_s=1)), "before the lot is there"),
    ):
        assert fault in " ".join(violations(tight, START, nowhere, faulty))


@pytest.mark.parametrize("seed", range(30))
def test_tiny_buffers_and_crossing_routings_get_valid_schedules(seed):
    random = np.random.default_rng(seed)
    shop = crossing_shop(random)
    standing, carrying = part_way(shop, random) if seed % 2 else START, carrying_s(shop, None)
    standing = standing.model_copy(update={"done": {}})
    best = searched(shop, standing, carrying, ("makespan", "lateness", "energy")[seed % 3], 10)[-1]
    assert violations(shop, standing, carrying, best) == []


def tiny_shop(random):
    """In whole hours, with three orders of one lot."""

    def hours(low, high):
        return float(random.integers(low, high) * HOUR_S)

    def step(name):
        machines = sorted(set(random.choice(["Saw", "Mill"], 2)))
        ways = tuple(Way(machine=str(each), cycle_s=hours(1, 5), setup_s=hours(0, 3)) for each in machines)
        return Step(name=name, ways=ways)

    def order(name):
        product, release_s = str(random.choice(["P", "Q"])), MONDAY_S + hours(0, 12)
        return Order(
            name=name, product=product, quantity=1, release_s=release_s, due_s=release_s + hours(1, 30)
        )

    stop_s = MONDAY_S + hours(8, 16)
    return Shop(
        machines=SHOP.machines,
        products=tuple(Product(name=name, steps=(step("One"), step("Two"))) for name in "PQ"),
        orders=tuple(map(order, "ABC")),
        shifts=(Shift(name="Day", days=tuple(range(7)), start=time(6), end=time(22)),),
        maintenance=(Maintenance(machine="Mill", start_s=stop_s, end_s=stop_s + hours(1, 4)),),
    )


def every_outcome(shop):
    """Makespan, lateness and energy of each order of work, hour by hour. Carrying takes an hour."""
    stop = shop.maintenance[0]
    works = {
        name: [
            6 <= hour % 24 < 22
            and not (name == "Mill" and stop.start_s <= MONDAY_S + hour * HOUR_S < stop.end_s)
            for hour in range(200)
        ]
        for name in ("Saw", "Mill")
    }
    steps = {order: shop.product_named[order.product].steps for order in shop.orders}

    def outcomes(lots, machines, kwh):
        if all(step == 2 for step, _, _ in lots):
            end = max(hour for _, hour, _ in lots)
            late_s = sum(
                max(0, MONDAY_S + lot[1] * HOUR_S - order.due_s)
                for lot, order in zip(lots, steps, strict=True)
            )
            idle_kwh = sum(sum(works[each.name][:end]) * each.idle_kw for each in shop.machines)
            yield {"makespan": end * HOUR_S, "lateness": late_s, "energy": kwh + idle_kwh}
        for at, ((order, routing), (step, ready, place)) in enumerate(zip(steps.items(), lots, strict=True)):
            for way in routing[step].ways if step < 2 else ():
                (free, last), machine = machines[way.machine], shop.machine_named[way.machine]
                hour = max(free, ready + (place not in (None, way.machine)))
                left_s = way.cycle_s + way.setup_s * (last != (order.product, step))
                while left_s:
                    left_s, hour = left_s - HOUR_S * works[way.machine][hour], hour + 1
                yield from outcomes(
                    [*lots[:at], (step + 1, hour, way.machine), *lots[at + 1 :]],
                    machines | {way.machine: (hour, (order.product, step))},
                    kwh + way.cycle_s / HOUR_S * (machine.running_kw - machine.idle_kw),
                )

    lots = [(0, int(order.release_s - MONDAY_S) // HOUR_S, None) for order in shop.orders]
    return list(outcomes(lots, dict.fromkeys(works, (0, None)), 0))


@pytest.mark.parametrize("seed", range(12))
def test_tiny_shops_reach_the_optimum_and_their_bound_is_true(seed):
    shop = tiny_shop(np.random.default_rng(seed))
    outcomes = every_outcome(shop)
    for goal in ("makespan", "lateness", "energy"):
        found = searched(shop, Standing(now_s=MONDAY_S), CARRYING_S * 60, goal, looks=30)
        allowed = [each for each in outcomes if goal != "energy" or each["lateness"] <= found[0].lateness_s]
        assert found[-1].value == pytest.approx(min(each[goal] for each in allowed))
        assert found[-1].bound <= min(each[goal] for each in outcomes) + 1e-9


def edited(schedule, at, shift_s=0, **fields):
    operations = list(schedule.operations)
    times = {"start_s": operations[at].start_s + shift_s, "end_s": operations[at].end_s + shift_s}
    operations[at] = operations[at].model_copy(update=times | fields)
    return {"operations": tuple(operations)}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda valid: {"operations": valid.operations[1:]}, "is missing"),
        (lambda valid: {"operations": valid.operations * 2}, "one too many"),
        (lambda valid: edited(valid, 2, machine="Saw"), "cannot be done on Saw"),
        (lambda valid: edited(valid, 2, parts=1), "number of parts"),
        (lambda valid: edited(valid, 2, -1), "before the lot is there"),
        (lambda valid: edited(valid, 0, -1), "before the lot is there"),
        (lambda valid: edited(valid, 1, -1), "overlaps"),
        (lambda valid: edited(valid, 2, setup_s=0), "needs a set-up of 300 s"),
        (lambda valid: edited(valid, 1, end_s=RUNNING.now_s + 70 * 60), "while Saw does not work"),
        (lambda valid: edited(valid, 3, 8 * HOUR_S), "while Mill does not work"),
        (lambda valid: edited(valid, 3, end_s=RUNNING.now_s + 161 * 60), "needs 1800 s of working time"),
        (lambda valid: edited(valid, 0, 4 * HOUR_S), "is interrupted"),
        (lambda valid: {"makespan_s": valid.makespan_s + 1}, "The makespan is"),
        (lambda valid: {"lateness_s": 0}, "The lateness is"),
        (lambda valid: {"energy_kwh": valid.energy_kwh - 0.01}, "The energy is"),
        (lambda valid: {"bound": valid.makespan_s + 1}, "bound is above"),
        (lambda valid: {"bound": 0, "status": "optimal"}, "called optimal"),
    ],
)
def test_the_validator_catches(worked, change, fault):
    assert fault in " ".join(violations(SHOP, RUNNING, CARRYING_S, worked.model_copy(update=change(worked))))


def test_the_validator_catches_work_on_a_broken_machine(worked):
    broken = RUNNING.model_copy(update={"down_until_s": {"Mill": RUNNING.now_s + HOUR_S}})
    assert "while Mill does not work" in " ".join(violations(SHOP, broken, CARRYING_S, worked))


def test_a_lot_cannot_be_running_on_a_machine_that_lacks_its_step():
    lot = Lot(order="A", parts=2, step=1, at="Saw", left_s=600)
    with pytest.raises(InputError, match="running on Saw, which cannot do its step 'Mill'"):
        searched(SHOP, Standing(now_s=MONDAY_S, lots=(lot,)), CARRYING_S, "makespan")
