import numpy as np
import pytest

from tests.production.what_if.shops import HOUR, MONDAY, START, crossing_shop, line, step
from twin.production.carrying import carrying_s
from twin.production.live.state import MachineNow
from twin.production.schedules.breakdowns import MACHINE_QUIET_S, Breakdowns
from twin.production.schedules.drift import drift
from twin.production.schedules.following import Follower
from twin.production.schedules.proposal import Proposal
from twin.production.schedules.search import improve
from twin.production.shop import Maintenance, Order
from twin.production.standing import Lot, Standing

SHOP = line(step("Cut", A=60, B=61), step("Paint", C=30), quantity=8, lot_size=2)
"""First come, first served cuts lots 1 and 3 on A, and 2 and 4 on B."""


def proposed(shop=SHOP, standing=START):
    schedule = next(improve(shop, standing, carrying_s(shop, None), "makespan", 0))
    return Proposal(shop=shop, standing=standing, schedule=schedule)


def standing(*lots, after_s=0, **rest):
    lots = [Lot(order="O", parts=2, step=step, at=at, left_s=left_s) for step, at, left_s in lots]
    return Standing(now_s=MONDAY + after_s, lots=lots, **rest)


def lots(ahead):
    return {machine: [each.lot for each in queue] for machine, queue in ahead.queues.items()}


def with_orders(*orders):
    return SHOP.model_copy(update={"orders": orders})


def test_the_machine_that_did_a_lot_is_the_one_whose_queue_shortens():
    follower = Follower(proposed())
    ahead = follower.look(SHOP, standing((0, "A", 5), (0, "B", 100)))
    assert lots(ahead) == {"A": [1, 3], "B": [2, 4], "C": [1, 2, 3, 4]}
    a_is_stuck = standing((0, "A", 5), (0, "B", 122), (1, "B", None))
    assert lots(follower.look(SHOP, a_is_stuck)) == {"A": [1, 3], "B": [4], "C": [1, 2, 3, 4]}
    assert lots(Follower(proposed(), follower.struck).look(SHOP, a_is_stuck))["B"] == [4]


def test_work_that_was_done_before_the_search_is_not_struck_off_again():
    before = standing((1, "A", None), done={"O": 2})
    follower = Follower(proposed(standing=before))
    assert lots(follower.look(SHOP, before)) == {"A": [2], "B": [3], "C": [1, 2, 3]}
    assert lots(follower.look(SHOP, standing(done={"O": 4})))["C"] == [2, 3]


def test_scrap_shortens_later_steps_and_a_corrected_count_brings_work_back():
    follower = Follower(proposed())
    assert [each.parts for each in follower.look(SHOP, standing(done={"O": 3})).queues["C"]] == [1, 2, 2]
    assert [each.parts for each in follower.look(SHOP, START).queues["C"]] == [2, 2, 2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_a_shop_that_keeps_to_the_schedule_leaves_exactly_the_rest_of_it(seed):
    shop = crossing_shop(np.random.default_rng(seed))
    proposal = proposed(shop)
    follower, operations = Follower(proposal), proposal.schedule.operations
    for now_s in sorted({at_s for each in operations for at_s in (each.start_s, each.end_s)}):
        latest = {(each.order, each.lot): each for each in operations if each.start_s <= now_s}
        begun, done = [], dict.fromkeys("PQR", 0)
        for each in latest.values():
            where = {"order": each.order, "parts": each.parts, "at": each.machine}
            if each.end_s > now_s:
                begun.append(Lot(**where, step=each.step, left_s=each.end_s - now_s))
            elif each.step + 1 < len(shop.product_named[each.order].steps):
                begun.append(Lot(**where, step=each.step + 1))
            else:
                done[each.order] += each.parts
        now = Standing(now_s=now_s, lots=begun, done=done)
        ahead = follower.look(shop, now)
        assert list(ahead.operations.values()) == [each for each in operations if each.end_s > now_s]
        assert not list(drift(proposal, ahead, shop, now))


def test_queues_follow_the_tables():
    follower = Follower(proposed())
    assert follower.look(with_orders(), START).queues == {}
    fewer = with_orders(Order(name="O", product="P", quantity=4))
    assert lots(follower.look(fewer, START)) == {"A": [1], "B": [2], "C": [1, 2]}
    without_b = line(step("Cut", A=60), step("Paint", C=30), quantity=8, lot_size=2)
    ahead = follower.look(without_b, START)
    assert (lots(ahead), ahead.lacking) == ({"A": [1, 3], "C": [1, 2, 3, 4]}, ["O"])
    assert lots(follower.look(line(step("Cut", A=60, B=61), quantity=8), START)) == {"A": [1, 3], "B": [2, 4]}


@pytest.mark.parametrize(
    ("shop", "now", "words"),
    [
        (SHOP, standing(down_until_s={"B": MONDAY + HOUR}), "counts on B"),
        (SHOP, standing(after_s=HOUR), "should have ended 58 min ago"),
        (with_orders(*SHOP.orders, Order(name="New", product="P", quantity=1)), START, "needed for New"),
        (with_orders(), START, "before O changed or left"),
        (
            SHOP.model_copy(update={"maintenance": [Maintenance(machine="A", start_s=0, end_s=1)]}),
            START,
            "before the maintenance changed",
        ),
    ],
)
def test_each_way_of_moving_on_is_named(shop, now, words):
    proposal = proposed()
    [told] = drift(proposal, Follower(proposal).look(shop, now), shop, now)
    assert words in told


def test_an_early_repair_is_named():
    proposal = proposed(standing=standing(down_until_s={"B": MONDAY + HOUR}))
    [told] = drift(proposal, Follower(proposal).look(SHOP, START), SHOP, START)
    assert "repair of B" in told


@pytest.mark.parametrize(("down_s", "every_s", "searches"), [(5, 10, 0), (20, 30, 6), (3600, 3600, 1)])
def test_a_flapping_machine_causes_few_searches_in_an_hour(down_s, every_s, searches):
    breakdowns, begun_s = Breakdowns([]), []
    queues = Follower(proposed()).look(SHOP, START).queues
    unknown = MachineNow(**dict.fromkeys(MachineNow._fields))
    for now_s in range(1, 3600):
        state = "down" if now_s % every_s < down_s else "running"
        machines = [unknown._replace(name="A", state=state, reason="", since_s=now_s - now_s % every_s)]
        if breakdowns.unanswered(machines, queues, now_s):
            breakdowns.note_search(machines, now_s)
            begun_s.append(now_s)
    assert len(begun_s) == searches
    assert all(np.diff(begun_s) >= MACHINE_QUIET_S)
