import random
from collections import Counter
from itertools import groupby

import pytest

from twin.production.events import STATES, Events, MachineEvent
from twin.production.kpis.report import kpi_report
from twin.production.shop import Shop

SECONDS = 600
MACHINES = "ABC"
pytestmark = pytest.mark.parametrize("seed", range(6))


def random_events(seed):
    """With the parts that were really made, by machine and second."""
    rng, events, made = random.Random(seed), [], Counter()
    for machine in MACHINES:
        silence_s, counter = rng.choice([None, 25]), 500
        events.append(MachineEvent(machine=machine, time=0, made_counter=counter, silence_s=silence_s))
        for second in [*sorted(rng.sample(range(1, SECONDS), 50)), SECONDS]:
            made[machine, second] = rng.randint(1, 3)
            counter = made[machine, second] + (0 if counter > 20 and rng.random() < 0.1 else counter)
            told = {
                "state": rng.choice([*STATES, None, "running", "running", "down"]),
                "reason": rng.choice([None, "Jam", "Belt"]),
                "power_kw": rng.choice([None, 0, 36]),
            }
            common = {"machine": machine, "time": second, "silence_s": silence_s}
            events.append(MachineEvent(**common, **told, made_counter=counter, scrap=0, ideal_cycle_s=1))
            if rng.random() < 0.2:
                holds_s = rng.randint(0, min(60, SECONDS - second))
                events.append(MachineEvent(**common, state=rng.choice(STATES), holds_s=holds_s))
    return events, made


def second_by_second(events):
    state, power_kw, heard_until_s = "unknown", 0, 0
    for second in range(SECONDS):
        now = [each for each in events if each.time == second]
        if second > heard_until_s or (second == heard_until_s and not now):
            state, power_kw = "unknown", 0
        for each in now:
            heard_until_s = second + (each.silence_s or SECONDS)
            state = each.state if each.state and each.holds_s is None else state
            power_kw = power_kw if each.power_kw is None else each.power_kw
        over = [each.state for each in events if 0 <= second - each.time < (each.holds_s or 0)]
        yield max(over, key=STATES.index, default=state), power_kw


def test_totals_match_a_walk_through_every_second(seed):
    events, made = random_events(seed)
    report = kpi_report(Events.of(events), Shop())
    walks = {}
    for machine, kpis in report.whole.machines.items():
        states, powers_kw = zip(*second_by_second([e for e in events if e.machine == machine]), strict=True)
        assert kpis.state_s == {state: states.count(state) for state in STATES}
        assert kpis.energy_kwh == pytest.approx(sum(powers_kw) / 3600)
        assert kpis.failures == [key for key, _ in groupby(s for s in states if s != "unknown")].count("down")
        assert kpis.made == sum(made[machine, second] for second in range(SECONDS + 1))
        timed = sum(made[machine, second + 1] for second in range(SECONDS) if states[second] != "unknown")
        assert kpis.effectiveness == pytest.approx(timed / states.count("running"))
        walks[machine] = states
    known = [second for second in range(SECONDS) if all(each[second] != "unknown" for each in walks.values())]
    longest = Counter()
    for periods in zip(*(active_periods(each, known) for each in walks.values()), strict=True):
        winners = [
            name for name, each in zip(MACHINES, periods, strict=True) if each == max(periods) > (0, 0)
        ]
        longest.update({name: 1 / len(winners) for name in winners})
    assert report.bottleneck.shares == pytest.approx(
        {name: longest[name] / longest.total() for name in MACHINES}
    )


def active_periods(states, known):
    """For each known second, the length of its active period, and a tie-break for the earlier one."""
    active = [False]
    for state in states:
        active.append(
            active[-1]
            if state in ("break", "unknown")
            else state in ("running", "setup", "down", "maintenance")
        )
    for is_active, run in groupby(range(len(known)), lambda tick: active[known[tick] + 1]):
        seconds = list(run)
        yield from [(len(seconds), -seconds[0]) if is_active else (0, 0)] * len(seconds)


def test_shuffling_and_repeating_events_change_nothing(seed):
    rng, (events, _) = random.Random(seed), random_events(seed)
    clashes = [each.model_copy(update={"state": "idle", "order": "X"}) for each in rng.sample(events, 20)]
    events += clashes
    muddled = events + rng.choices(events, k=100)
    rng.shuffle(muddled)
    tidy, untidy = (
        kpi_report(Events.of(each), Shop()).model_dump(exclude={"flags"}) for each in (events, muddled)
    )
    assert tidy == untidy


def test_periods_add_up(seed):
    events = Events.of(random_events(seed)[0])
    middle_s = random.Random(seed).choice(
        events.rows["time"].filter(events.rows["time"].is_between(200, 400))
    )
    whole, before, after = (
        kpi_report(events, Shop(), *period).whole.overall
        for period in ((0, SECONDS), (0, middle_s), (middle_s, SECONDS))
    )
    for name in ("planned_s", "made", "good", "failures", "energy_kwh"):
        assert getattr(whole, name) == pytest.approx(getattr(before, name) + getattr(after, name))
