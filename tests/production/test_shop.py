import math
import pickle
from datetime import time

import pytest

from twin.demo.shop import generated_shop, lab_shop
from twin.errors import InputError
from twin.production.load import load_of
from twin.production.shop import Machine, Order, Product, Shift, Shop, Step, Way
from twin.production.standing import Lot, Standing, lots_to_make

MONDAY_S = 1_799_020_800
CUT = Step(name="Cut", ways=[Way(machine="Saw", cycle_s=60, setup_s=600)])
SHAFT = Product(name="Shaft", steps=[CUT], lot_size=4)
ORDER = Order(name="A", product="Shaft", quantity=15, release_s=500)
SHOP = Shop(machines=[Machine(name="Saw")], products=[SHAFT], orders=[ORDER])


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda: Machine(name="Saw", mtbf_s=math.nan), "Machine Saw: mtbf_s must be a time"),
        (lambda: Way(machine="Saw", cycle_s=0), "cycle_s must be a time"),
        (lambda: Step(name="Cut", ways=[]), "must name a machine"),
        (lambda: Shift(name="Early", days=[7], start=time(6), end=time(14)), "from 0 to 6"),
        (lambda: Shop(machines=[Machine(name="Saws")], products=[SHAFT]), "'Saw' .* Did you mean 'Saws'"),
        (lambda: Shop(time_zone="Europe"), "not a time zone"),
        (lambda: SHOP.model_copy(update={"products": ()}), "Order A: product 'Shaft' is not among"),
        (lambda: Shop.model_validate_json('{"robots": 0}'), "robots must be from 1"),
    ],
)
def test_a_shop_built_in_code_is_checked_too(make, refusal):
    with pytest.raises(InputError, match=refusal) as refused:
        make()
    assert str(pickle.loads(pickle.dumps(refused.value))) == str(refused.value)  # as from a child process


def test_a_changed_copy_knows_its_own_machines():
    changed = SHOP.model_copy(update={"machines": (*SHOP.machines, Machine(name="Mill"))})
    assert (list(SHOP.machine_named), list(changed.machine_named)) == (["Saw"], ["Saw", "Mill"])


def test_what_is_neither_done_nor_started_is_cut_into_lots():
    standing = Standing(now_s=100, done={"A": 2}, lots=[Lot(order="A", parts=3, step=0, at="Saw", left_s=9)])
    lots = [(lot.number, lot.parts, lot.ready_s, lot.at) for lot in lots_to_make(SHOP, standing)]
    assert lots == [(1, 3, 100, "Saw"), (2, 4, 500, None), (3, 4, 500, None), (4, 2, 500, None)]
    assert lots_to_make(SHOP, Standing(now_s=0, done={"A": 16})) == []


@pytest.mark.parametrize(("order", "step", "at"), [("B", 0, "Saw"), ("A", 1, "Saw"), ("A", 0, "Mill")])
def test_a_lot_that_does_not_fit_the_shop_is_refused(order, step, at):
    with pytest.raises(InputError, match=f"A lot of {order}"):
        lots_to_make(SHOP, Standing(now_s=0, lots=[Lot(order=order, parts=1, step=step, at=at)]))


def test_load_counts_cycles_set_ups_and_repairs_and_shares_what_others_can_do():
    either = Step(name="Trim", ways=[Way(machine="Saw", cycle_s=60), Way(machine="Mill", cycle_s=60)])
    shop = Shop(
        machines=[Machine(name="Saw", mtbf_s=1000, mttr_s=100), Machine(name="Mill")],
        products=[Product(name="Shaft", steps=[CUT, either])],
        orders=[Order(name="A", product="Shaft", quantity=10, release_s=MONDAY_S, due_s=MONDAY_S + 3600)],
    )
    saw, mill = load_of(shop, now_s=0).machines
    assert (saw.shift_s, saw.own_work_s, saw.work_s) == pytest.approx((3600, 1260, 1260))
    assert (mill.own_work_s, mill.share) == pytest.approx((0, 1 / 6))


def test_the_labs_week_keeps_its_bottleneck_busy_but_not_full():
    shop = lab_shop(MONDAY_S)
    assert 0.8 <= max(each.share for each in load_of(shop, MONDAY_S).machines) <= 0.85
    assert 200 < len(lots_to_make(shop, Standing(now_s=MONDAY_S))) < 500


@pytest.mark.parametrize("machines", [1, 2, 8, 60])
def test_generated_shops_follow_their_seed(machines):
    first, again, other = (generated_shop(seed, MONDAY_S, machines) for seed in (1, 1, 2))
    assert first == again != other
    assert len(first.machines) == machines
    assert 0.3 < max(each.share for each in load_of(first, MONDAY_S).machines) < 1


@pytest.mark.parametrize("now_s", [float("nan"), 1_799_049_600_000])
def test_a_standing_at_no_real_time_is_refused(now_s):
    with pytest.raises(ValueError, match="a date from 1970 to 2199"):
        Standing(now_s=now_s)
