"""From events to the KPIs of a period, and of each shift in it."""

from datetime import datetime
from itertools import accumulate
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from twin.errors import InputError
from twin.production.calendar import shift_spans, working_spans
from twin.production.events import Events
from twin.production.kpis.bottleneck import bottleneck_of
from twin.production.kpis.flags import flags_of
from twin.production.kpis.history import history_of
from twin.production.kpis.losses import lost_by, pareto, timeline_of
from twin.production.kpis.orders import flow_of, order_kpis, ordered_parts
from twin.production.kpis.results import Period, Report
from twin.production.kpis.steps import from_spans
from twin.production.kpis.tally import Plan, kpis_of, pooled, tally_of
from twin.production.shop import Shop
from twin.units import DAY_S

MOST_MACHINES = 1_000
MOST_YEARS = 5
MOST_STRETCHES = 2_000
MOST_MACHINE_SHIFTS = 200_000


def kpi_report(
    events: Events,
    shop: Shop,
    since_s: float | None = None,
    until_s: float | None = None,
    most_stretches: int = MOST_STRETCHES,
    heard_until_s: float = 0.0,
) -> Report:
    """Give all events, also those outside the period: they tell its first state and counter reading.

    Nothing is known after the last event, or after `heard_until_s` if that is later.
    """
    if events.rows.is_empty():
        raise InputError("There are no machine events.")
    first_s, last_s = events.span_s
    last_s = max(last_s, heard_until_s)
    takes_all = since_s is None
    since_s, until_s = first_s if since_s is None else since_s, last_s if until_s is None else until_s
    _check_period(since_s, until_s, (first_s, last_s), shop)
    machines = _machines(events, shop)
    shifts = shift_spans(shop, since_s, until_s)
    if len(shifts) * len(machines) > MOST_MACHINE_SHIFTS:
        raise InputError(f"Machines times shifts is over {MOST_MACHINE_SHIFTS:,}. Choose a shorter period.")
    windows_s = np.array([(since_s, until_s), *((each.start_s, each.end_s) for each in shifts)], float)
    # A part that is reported as a period starts was made before it, unless no period lies before.
    counted_s = np.where(takes_all & (windows_s == since_s), -np.inf, windows_s)
    in_shift = from_spans([(each.start_s, each.end_s) for each in shifts])

    rows_of, silence = _by_machine(events.rows), events.rows.clear()
    serviced = {each.machine for each in shop.maintenance}
    histories, tallies, lost = [], {}, {}
    for machine in machines:
        history = history_of(machine, rows_of.get(machine, silence), shop, last_s)
        plan = Plan(in_shift, bool(shop.shifts))
        if machine in serviced:
            plan = plan._replace(is_working=from_spans(working_spans(shop, machine, since_s, until_s)))
        tallies[machine] = tally = tally_of(history, plan, windows_s, counted_s)
        lost[machine] = lost_by(history, plan, tally, since_s, until_s)
        histories.append(history)

    parts = ordered_parts(histories)
    kpis = {machine: kpis_of(tally) for machine, tally in tallies.items()}
    overall = kpis_of(pooled(list(tallies.values())))
    shift_s = in_shift.within(windows_s.clip(first_s, last_s))
    orders = order_kpis(parts, shop, windows_s, counted_s, shift_s, last_s)
    whole, *each_shift = (
        Period(
            shift=name,
            since_s=windows_s[at, 0],
            until_s=windows_s[at, 1],
            machines={machine: kpis[machine][at] for machine in machines},
            overall=overall[at],
            orders=orders[at],
        )
        for at, name in enumerate([None, *(each.name for each in shifts)])
    )
    return Report(
        time_zone=shop.time_zone,
        whole=whole,
        shifts=each_shift,
        losses=pareto(lost),
        timelines={each.machine: timeline_of(each, since_s, until_s, most_stretches) for each in histories},
        bottleneck=bottleneck_of({each.machine: each.states for each in histories}, in_shift),
        flow=flow_of(parts, *counted_s[0]),
        flags=[flag for each in histories for flag in flags_of(each, tallies[each.machine], shop, since_s)],
    )


def local_time(time_s: float, time_zone: str) -> str:
    return f"{datetime.fromtimestamp(time_s, ZoneInfo(time_zone)):%Y-%m-%d %H:%M}"


def _by_machine(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Most columns are empty in any one source, and are not copied."""
    empty = [pl.lit(None, column.dtype).alias(column.name) for column in rows if not column.count()]
    told = rows.select(column for column in rows if column.count())
    parts = told.partition_by("machine", maintain_order=False)
    whole, own = pl.concat(parts).with_columns(empty), {}
    for part, end in zip(parts, accumulate(map(len, parts)), strict=True):
        own[part["machine"][0]] = whole[end - len(part) : end]
    return own


def _machines(events: Events, shop: Shop) -> list[str]:
    """The shop's, even if they said nothing, and then the others."""
    heard = events.rows["machine"].unique().sort()
    if len(heard) > MOST_MACHINES:
        raise InputError(f"The events name {len(heard):,} machines, and the limit is {MOST_MACHINES:,}.")
    return list(dict.fromkeys([*shop.machine_named, *heard]))


def _check_period(since_s: float, until_s: float, span_s: tuple[float, float], shop: Shop) -> None:
    if 0 < until_s - since_s <= MOST_YEARS * 366 * DAY_S:
        return
    since, until, first, last = (local_time(each, shop.time_zone) for each in (since_s, until_s, *span_s))
    fault = "empty" if until_s <= since_s else f"longer than {MOST_YEARS} years, which is the limit"
    raise InputError(
        f"The period from {since} to {until} is {fault}. The events run from {first} to {last}. "
        "Set the options since and until."
    )
