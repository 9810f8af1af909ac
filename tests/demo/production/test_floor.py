from collections import defaultdict
from datetime import datetime
from random import Random
from statistics import mean
from time import tzset
from zoneinfo import ZoneInfo

import pytest

from twin.demo.production.floor import Floor
from twin.demo.production.live_shop import AHEAD_S, live_shop, local_time_zone, renewed
from twin.demo.production.state import Book, PlantState
from twin.plan.places import Station
from twin.production.shop import Machine, Order, Product, Shop, Step, Way
from twin.production.standing import Standing, lots_to_make
from twin.units import DAY_S, HOUR_S

NOW_S = 1_800_000_000.0


def events_of(shop, seconds):
    """Machines with no position need no robot."""
    floor = Floor(shop, PlantState(NOW_S, Book(NOW_S, NOW_S)), Random(0))
    floor.voices.beat_s = HOUR_S
    floor.advance(NOW_S + seconds)
    return floor.voices.unsent


def product(name, *machines, cycle_s=600):
    return Product(
        name=name, steps=[Step(name=at, ways=[Way(machine=at, cycle_s=cycle_s)]) for at in machines]
    )


def test_failures_come_at_the_mtbf_and_the_sensors_drift_before_them():
    shop = Shop(
        machines=[Machine(name="Mill", mtbf_s=20 * HOUR_S, mttr_s=600)],
        products=[product("Part", "Mill", cycle_s=HOUR_S)],
        orders=[Order(name="Many", product="Part", quantity=1000)],
    )
    lives = [[]]
    for event in events_of(shop, 600 * HOUR_S):
        if event.state == "down" and lives[-1]:
            lives.append([])
        elif event.state == "running" and event.sensors:
            lives[-1].append(event.sensors)
    assert len(lives) == pytest.approx(30, abs=4)
    for sensor, least in (("temperature_c", 10), ("vibration_mm_s", 2), ("air_bar", 0.5)):
        assert abs(mean(life[-1][sensor] - life[0][sensor] for life in lives[:-1])) > least


def test_machines_that_block_each_other_swap_their_lots():
    shop = Shop(
        machines=[Machine(name=name, buffer=0) for name in "AB"],
        products=[product("There", "A", "B"), product("Back", "B", "A")],
        orders=[Order(name=name, product=name, quantity=5) for name in ("There", "Back")],
    )
    made = defaultdict(int)
    for event in events_of(shop, DAY_S):
        made[event.machine] += event.made or 0
    assert made == {"A": 10, "B": 10}


def test_orders_renew_for_months_within_bounds_and_the_users_own_stay():
    own = Order(name="Mine", product="Bracket", quantity=1, release_s=NOW_S - DAY_S)
    shop, book = live_shop([], 1, "Europe/Berlin").model_copy(update={"orders": [own]}), Book(NOW_S, NOW_S)
    for day in range(0, 100, 4):
        now_s, started = NOW_S + day * DAY_S, {order.name for order in shop.orders}
        shop, book = renewed(shop, book, now_s, now_s - DAY_S, started)
        assert own in shop.orders and len(shop.orders) < 400 and len(shop.maintenance) <= 2
        assert max(order.release_s for order in shop.orders) > now_s + AHEAD_S - 6 * HOUR_S
        for service in shop.maintenance:  # through a change of the clocks
            assert f"{datetime.fromtimestamp(service.start_s, ZoneInfo(shop.time_zone)):%a %H}" == "Wed 09"
    ahead = shop.model_copy(update={"orders": [order for order in shop.orders if order.release_s > now_s]})
    assert sum(len(lot.product.steps) for lot in lots_to_make(ahead, Standing(now_s=now_s))) < 4200


def test_on_another_plan_the_machines_stand_at_its_stations():
    stations = [Station(name=f"Station {number}", position=(number, 1)) for number in range(7)]
    assert [each.position for each in live_shop(stations, 2, "UTC").machines] == [(x, 1) for x in range(7)]


@pytest.mark.parametrize(("setting", "offset_h"), [("America/Chicago", -6), ("XYZ-5:30", 5.5)])
def test_the_shop_keeps_the_computers_time(setting, offset_h):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", setting)
        tzset()
        zone = local_time_zone(NOW_S)
    tzset()
    assert datetime.fromtimestamp(NOW_S, ZoneInfo(zone)).utcoffset().total_seconds() == offset_h * HOUR_S
    assert zone == setting or "/" not in setting
