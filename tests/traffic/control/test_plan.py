from itertools import permutations

import pytest

from twin.traffic.control.plan import Phase, SignalPlan, right_of


def plan_of(*phases, crossings=()):
    limited = [Phase(state, seconds, *(limits or (seconds, seconds))) for state, seconds, *limits in phases]
    return SignalPlan(limited, set(crossings))


def test_a_change_has_the_plans_own_yellow_and_all_red():
    plan = plan_of(("Gr", 30), ("yr", 4), ("rr", 2), ("rG", 20), ("ry", 3))
    assert plan.change("Gr", "rG") == [("yr", 4), ("rr", 2)]
    assert plan.change("rG", "Gr") == [("ry", 3)]


def test_skipping_a_protected_turn_gives_its_permitted_green_a_yellow():
    plan = plan_of(("Ggr", 30), ("ygr", 3), ("rGr", 6), ("ryr", 5), ("rrr", 1), ("rrG", 30), ("rry", 3))
    assert plan.change("Ggr", "rrG") == [("yyr", 3), ("ryr", 2), ("rrr", 1)]


def test_a_protected_turn_gets_a_yellow_before_it_must_give_way():
    plan = plan_of(("Ggr", 30), ("ygr", 3), ("rGr", 6), ("ryr", 3), ("rrG", 30), ("rry", 3))
    assert plan.change("rGr", "Ggr") == [("ryr", 3)]


def test_a_crossing_keeps_its_whole_time_to_clear():
    plan = plan_of(("GrG", 30), ("Grr", 5), ("yrr", 3), ("rGr", 30), ("ryr", 3), crossings=[2])
    assert [stage.state for stage in plan.stages] == ["GrG", "rGr"]
    assert plan.change("GrG", "rGr") == [("Grr", 5), ("yrr", 3)]


def test_a_start_that_the_plan_holds_back_is_held_back():
    plan = plan_of(("Grr", 30), ("yrr", 3), ("rGr", 4), ("rGG", 30), ("ryy", 3))
    assert plan.change("Grr", "rGG") == [("yrr", 3), ("rGr", 4)]


def test_red_and_yellow_comes_before_green_where_the_plan_shows_it():
    plan = plan_of(("Gr", 30), ("yr", 3), ("rr", 1), ("ru", 1), ("rG", 30), ("ry", 3), ("ur", 1))
    assert plan.change("Gr", "rG") == [("yr", 3), ("rr", 1), ("ru", 1)]


def test_minimum_greens_are_the_plans_own_and_five_seconds_at_least():
    plan = plan_of(("Grr", 40, 12, 60), ("yrr", 3), ("rGr", 9, 2, 20), ("ryr", 3), ("rrG", 26), ("rry", 3))
    assert [(stage.min_s, stage.pinned) for stage in plan.stages] == [(12, False), (5, False), (26, True)]


def test_a_plan_without_yellows_is_given_them():
    assert plan_of(("Gr", 30), ("rG", 30)).change("Gr", "rG") == [("yr", 3)]


@pytest.mark.parametrize("links", [2, 3, 4])
def test_nothing_gains_right_of_way_during_a_change(links):
    def only(link, letter):
        return "".join(
            letter if each == link else "g" if each == (link + 1) % links else "r" for each in range(links)
        )

    plan = plan_of(
        *(part for link in range(links) for part in ((only(link, "G"), 20), (only(link, "y"), 3 + link)))
    )
    for old, new in permutations(plan.stages, 2):
        change = plan.change(old.state, new.state)
        assert change
        for state, _ in change:
            assert all(right_of(now) <= right_of(was) for was, now in zip(old.state, state, strict=True))
