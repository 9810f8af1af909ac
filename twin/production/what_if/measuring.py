"""The figures of a run that has ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from twin.production.what_if.results import Measure, Outcome, State
from twin.production.what_if.robots import Robots
from twin.production.what_if.stations import LiveLot, Station
from twin.production.what_if.workload import Workload
from twin.units import HOUR_S


@dataclass(slots=True)
class Tally:
    since_s: float
    parts: int = 0
    part_seconds: float = 0.0
    scrap: int = 0

    def add_work_in_progress(self, parts: int, now_s: float) -> None:
        self.part_seconds += self.parts * (now_s - self.since_s)
        self.parts += parts
        self.since_s = now_s


def outcome(
    load: Workload,
    end_s: float,
    lots: Sequence[LiveLot],
    stations: Sequence[Station],
    robots: Robots,
    tally: Tally,
) -> Outcome:
    tally.add_work_in_progress(0, end_s)
    shifts_s, kwh, repair_s = load.shifts.worked_s(end_s), 0.0, 0.0
    machines = {}
    for station in stations:
        station.enter("starved", end_s)
        spent_s, machine = station.spent_s, station.machine
        idle_s = spent_s["setup"] + spent_s["blocked"] + spent_s["starved"]
        kwh += (spent_s["busy"] * machine.running_kw + idle_s * machine.idle_kw) / HOUR_S
        repair_s += spent_s["down"]
        spent_s["down"] += shifts_s - station.timetable.worked_s(end_s)
        machines[machine.name] = {state: _ratio(each, shifts_s) or 0.0 for state, each in spent_s.items()}
    good = sum(lot.parts for lot in lots if lot.gone_s is not None)
    on_time = _on_time(load, lots)
    measures: dict[Measure, float | None] = {
        "good_per_hour": _ratio(good * HOUR_S, shifts_s),
        "good_parts": good,
        "on_time_share": _ratio(sum(on_time.values()), len(on_time)),
        "flow_time_s": _mean_stay_s([(lot, lot.job.lot.ready_s) for lot in lots], end_s),
        "lead_time_s": _mean_stay_s([(lot, lot.started_s) for lot in lots], end_s),
        "work_in_progress": _ratio(tally.part_seconds, end_s - load.standing.now_s),
        "kwh_per_good_part": _ratio(kwh, good) if kwh else None,
        "scrap_share": _ratio(tally.scrap, tally.scrap + good),
        "robot_wait_s": robots.mean_wait_s(),
        "repair_s": repair_s,
    }
    busy = _ratio(robots.busy_s(), shifts_s * load.shop.robots) or 0.0
    fleet: dict[State, float] = dict.fromkeys(get_args(State), 0.0) | {"busy": busy, "starved": 1 - busy}
    late = tuple(order for order, in_time in on_time.items() if not in_time)
    return Outcome(measures, machines, fleet, {each.machine.name: each.work_s for each in stations}, late)


def _mean_stay_s(entries: Sequence[tuple[LiveLot, float | None]], end_s: float) -> float | None:
    """By parts. An unfinished lot counts with its time so far, or a shop that is stuck would look quick."""
    stays = [
        (lot.parts, (end_s if lot.gone_s is None else lot.gone_s) - since_s)
        for lot, since_s in entries
        if since_s is not None and since_s < end_s
    ]
    return _ratio(sum(parts * stay_s for parts, stay_s in stays), sum(parts for parts, _ in stays))


def _on_time(load: Workload, lots: Sequence[LiveLot]) -> dict[str, bool]:
    """Of the open orders that are due by the end of the period."""
    on_time: dict[str, bool] = {}
    for lot in lots:
        order = lot.job.lot.order
        if order.due_s is not None and order.due_s <= load.end_s:
            in_time = lot.gone_s is not None and lot.gone_s <= order.due_s
            on_time[order.name] = on_time.get(order.name, True) and in_time
    return on_time


def _ratio(amount: float, of: float) -> float | None:
    return amount / of if of else None
