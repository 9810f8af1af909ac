from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from pytest import approx

from twin.errors import InputError
from twin.production.events import Events, MachineEvent
from twin.production.kpis.report import kpi_report
from twin.production.shop import Machine, Maintenance, Order, Product, Shift, Shop, Step, Way

MONDAY_S = 1_767_571_200
NO_SHOP = Shop()


def at(minute, state=None, machine="Saw", silence_s=None, **told):
    return MachineEvent(
        machine=machine, time=MONDAY_S + 60 * minute, state=state, silence_s=silence_s, **told
    )


def report(*events, shop=NO_SHOP, **period):
    return kpi_report(Events.of(events), shop, **period)


def saw(*events, **options):
    return report(*events, **options).whole.machines["Saw"]


def shift_shop(start, end, **more):
    shift = Shift(name="Only", days=tuple(range(7)), start=time(start), end=time(end))
    return Shop(machines=(Machine(name="Saw"),), shifts=(shift,), **more)


def test_the_worked_example_gives_its_published_figures_and_its_losses_add_up():
    result = report(
        at(0, "running", ideal_cycle_s=1),
        at(100, "down", reason="Jam", holds_s=47 * 60),
        at(240, "break", holds_s=3600),
        at(480, made=19_271, scrap=423),
    )
    kpis = result.whole.overall
    factors = kpis.availability, kpis.effectiveness, kpis.quality, kpis.oee
    assert [round(100 * each, 2) for each in factors] == [88.81, 86.11, 97.80, 74.79]
    assert (kpis.failures, kpis.mtbf_s, kpis.mttr_s) == (1, 373 * 60, 47 * 60)
    losses = [(each.kind, each.reason, each.lost_s) for each in result.losses]
    assert losses == [("slow running", "", 3109), ("down", "Jam", 2820), ("scrap", "", 423)]


def test_overlapping_stops_are_merged_and_clipped_to_the_shift():
    stops = [at(minute, "down", holds_s=3600) for minute in (400, 410, 420, 460)]
    kpis = saw(at(0, "running"), *stops, shop=shift_shop(6, 8))
    assert (kpis.availability, kpis.failures) == (approx(40 / 120), 1)


def test_planned_maintenance_is_no_loss():
    window = Maintenance(machine="Saw", start_s=MONDAY_S + 6 * 3600, end_s=MONDAY_S + 7 * 3600)
    kpis = saw(at(0, "down"), at(420, "running"), at(480), shop=shift_shop(6, 8, maintenance=(window,)))
    assert (kpis.availability, kpis.planned_s) == (1, 3600)


@pytest.mark.parametrize(("silence_s", "unknown_s"), [(600, 3000), (None, 0)])
def test_silence_is_unknown_unless_the_source_reports_only_changes(silence_s, unknown_s):
    kpis = saw(at(0, "running", silence_s=silence_s), at(60, "running"))
    assert (kpis.state_s["unknown"], kpis.availability) == (unknown_s, 1)


def test_a_factor_with_no_data_is_unknown():
    kpis = saw(at(0, "running"), at(60, made=10))
    assert (kpis.effectiveness, kpis.quality, kpis.oee, kpis.energy_kwh, kpis.mtbf_s) == (None,) * 5
    later = saw(at(0, "running"), at(60, made=10), since_s=MONDAY_S + 7200, until_s=MONDAY_S + 9000)
    assert (later.availability, later.made, later.failures) == (None,) * 3


def test_a_wrong_ideal_cycle_is_flagged_and_not_clamped():
    result = report(at(0, "running", ideal_cycle_s=60), at(100, good=253, scrap=0))
    assert result.whole.overall.oee == approx(2.53)
    assert "ideal cycle is probably too long" in result.flags[0].message


@pytest.mark.parametrize(
    ("readings", "made"),
    [([900, 910, 920, 4, 14], 34), ([900, 910, 909, 920], 20), ([900, 930, 910, 940, 920, 950], 50)],
    ids=["reset", "correction", "clock set back"],
)
def test_a_counter_that_falls_neither_loses_nor_invents_parts(readings, made):
    assert saw(*(at(minute, made_counter=each) for minute, each in enumerate(readings))).made == made


def test_a_stop_shorter_than_the_clocks_tick_does_not_last():
    assert saw(at(0, "running"), at(1, "down"), at(1, "running"), at(60)).availability == 1


def test_energy_is_shared_only_among_the_parts_that_were_metered():
    kpis = saw(at(0, "running"), at(60, good=7, scrap=0, power_kw=4), at(90, good=10))
    assert (kpis.energy_kwh, kpis.kwh_per_good_part) == approx((2, 0.2))


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 28, 7), (10, 24, 9)])
def test_a_night_shift_has_its_real_length_when_clocks_change(month, day, hours):
    minute = (datetime(2026, month, day, 12, tzinfo=ZoneInfo("Europe/Rome")).timestamp() - MONDAY_S) / 60
    result = report(at(minute, "running"), at(minute + 1440), shop=shift_shop(22, 6, time_zone="Europe/Rome"))
    assert [each.overall.planned_s for each in result.shifts] == [hours * 3600]


def test_the_bottleneck_is_the_longest_active_and_not_the_busiest():
    busiest = [at(minute, "starved", "Mill", holds_s=6) for minute in range(0, 100, 10)]
    result = report(at(0, "running"), at(80, "idle"), at(0, "running", "Mill"), *busiest, at(100))
    assert result.bottleneck.machine == "Saw"
    assert report(at(0, "running"), at(0, "running", "Mill"), at(9)).bottleneck.machine is None


def test_orders_give_work_in_progress_lead_time_lateness_and_flow():
    steps = (
        Step(name="Cut", ways=(Way(machine="Saw", cycle_s=30),)),
        Step(name="Shape", ways=(Way(machine="Mill", cycle_s=60),)),
    )
    shop = Shop(
        machines=(Machine(name="Saw"), Machine(name="Mill")),
        products=(Product(name="Leg", steps=steps),),
        orders=tuple(Order(name=name, product="Leg", quantity=10, due_s=MONDAY_S + 2100) for name in "AB"),
    )
    events = [
        *(at(0, "running", order="A"), at(10, good=9, scrap=1), at(10, "running", order="B")),
        *(
            at(20, "idle", good=10),
            at(10, "running", "Mill", order="A"),
            at(30, None, "Mill", good=9, scrap=0),
        ),
        at(40, "idle", "Mill"),
    ]
    result = report(*events, shop=shop)
    orders = result.whole.orders
    assert (orders.finished_parts, orders.lead_time_s, orders.on_time_share) == (9, 1800, 0.5)
    assert orders.parts_in_progress == approx((10 * 10 + 9 * 20 + 10 * 30) / 40)
    assert result.whole.machines["Saw"].effectiveness == 0.5
    for flow in (result.flow, report(*events).flow):
        assert (flow.layers, [link.parts for link in flow.links]) == ([["Saw"], ["Mill"]], [9])


def test_a_long_timeline_shows_each_slots_longest_state():
    blips = [at(minute, "down", holds_s=1) for minute in range(60)]
    timeline = report(at(0, "running"), *blips, at(30, "idle"), at(60), most_stretches=4).timelines["Saw"]
    assert (timeline.states, timeline.is_coarse) == (["running", "idle"], True)


def test_a_period_that_ends_before_it_starts_is_refused():
    with pytest.raises(InputError, match="is empty"):
        report(at(0, "running"), at(1), since_s=MONDAY_S + 600)


@pytest.mark.parametrize(
    ("told", "made"),
    [
        ([(0, {"made": 7}), (9, {"made_counter": 500}), (10, {"made_counter": 503}), (11, {"made": 2})], 12),
        ([(0, {"made_counter": 0}), (1, {"made": 8}), (2, {"made_counter": 5, "made": 5})], 5),
        ([(0, {"made_counter": 0}), (90, {"good": 6, "scrap": 1}), (200, {"made_counter": 10})], 10),
        ([(n, {"made_counter": n + n // 2 * 900, "counter_id": f"plc {n // 2}"}) for n in range(4)], 2),
    ],
    ids=["one after the other", "both at once", "in a pause of the counter", "another counter"],
)
def test_sources_that_count_differently_give_each_part_once(told, made):
    assert saw(*(at(minute, **fields) for minute, fields in told)).made == made


def test_a_count_that_says_nothing_of_scrap_is_not_taken_as_good():
    events = at(0, "running"), at(60, made=100), at(120, made=100, scrap=10)
    assert (saw(*events).quality, saw(*events, since_s=MONDAY_S + 3600).quality) == (None, 0.9)
    assert "ungraded parts" in [flag.kind for flag in report(*events).flags]
    assert saw(at(0, "running"), at(60, made=100), at(70, scrap=10), at(120, made=100)).quality == 0.95
