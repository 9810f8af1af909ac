"""A report as plain text, for a terminal."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from twin.production.events import STATES
from twin.production.kpis.report import local_time
from twin.production.kpis.results import Kpis, OrderKpis, Period, Report, Timeline
from twin.units import HOUR_S

STRIP_WIDTH = 80
_LINES_SHOWN = 10
_MARKS = dict(zip(STATES, "?#.<>_SDMb", strict=True))
_COLUMNS = "OEE,Avail.,Effect.,Quality,Planned,Unknown,Made,Scrap,Parts/h,kWh/good,Failures,MTBF,MTTR"


def report_text(report: Report, by_shift: bool) -> str:
    whole, zone = report.whole, report.time_zone
    period = f"{local_time(whole.since_s, zone)} to {local_time(whole.until_s, zone)}, {zone}"
    sections = [
        [f"{period}. A ? is unknown."],
        _by_shift(report) if by_shift else _table(["Machine", *_COLUMNS.split(",")], list(_rows(whole))),
        _orders(report, by_shift),
        _losses(report),
        _bottleneck(report),
        _table(
            ["Flow", "Parts"],
            [
                [f"{link.source} -> {link.target}", _number(link.parts)]
                for link in report.flow.links[:_LINES_SHOWN]
            ],
        ),
        _timelines(report),
        [f"{flag.machine}: {flag.message}" for flag in report.flags],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _by_shift(report: Report) -> list[str]:
    rows = [[_title(each, report), *row] for each in (*report.shifts, report.whole) for row in _rows(each)]
    return _table(["Shift", "Machine", *_COLUMNS.split(",")], rows, names=2)


def _title(period: Period, report: Report) -> str:
    return (
        f"{local_time(period.since_s, report.time_zone)} {period.shift}" if period.shift else "Whole period"
    )


def _rows(period: Period) -> Iterator[list[str]]:
    for machine, kpis in period.machines.items():
        yield [machine, *_cells(kpis)]
    if len(period.machines) > 1:
        yield ["All", *_cells(period.overall)]


def _cells(kpis: Kpis) -> list[str]:
    return [
        *map(_percent, (kpis.oee, kpis.availability, kpis.effectiveness, kpis.quality)),
        *map(_duration, (kpis.planned_s, kpis.state_s["unknown"])),
        *map(_number, (kpis.made, kpis.scrap)),
        _number(kpis.parts_per_h, ",.1f"),
        _number(kpis.kwh_per_good_part, ".3g"),
        _number(kpis.failures),
        *("-" if kpis.failures == 0 else _duration(each) for each in (kpis.mtbf_s, kpis.mttr_s)),
    ]


def _orders(report: Report, by_shift: bool) -> list[str]:
    if report.whole.orders == OrderKpis():
        return ["Work in progress, lead time and on-time share need a shop, and its orders in the log."]
    rows = [
        [
            _title(each, report),
            _number(each.orders.finished_parts),
            _number(each.orders.finished_parts_per_h, ",.1f"),
            _number(each.orders.parts_in_progress, ",.1f"),
            _number(each.orders.finished_orders),
            _duration(each.orders.lead_time_s),
            _percent(each.orders.on_time_share),
        ]
        for each in (*(report.shifts if by_shift else ()), report.whole)
    ]
    return _table(
        ["Orders", "Parts out", "Parts/h", "In progress", "Orders done", "Lead time", "On time"], rows
    )


def _losses(report: Report) -> list[str]:
    rows = [
        [
            f"{loss.kind}: {loss.reason[:50]}" if loss.reason else loss.kind,
            _duration(loss.lost_s),
            *map(_percent, (loss.share, loss.cumulative_share)),
        ]
        for loss in report.losses[:_LINES_SHOWN]
    ]
    return _table(["Largest losses", "Time", "Share", "Cumulative"], rows)


def _bottleneck(report: Report) -> list[str]:
    shares = ", ".join(
        f"{machine} {share:.0%}" for machine, share in list(report.bottleneck.shares.items())[:3]
    )
    named = report.bottleneck.machine or "none stands out"
    return (
        [f"Bottleneck: {named}. Share of the time in the longest active period: {shares}."] if shares else []
    )


def _timelines(report: Report) -> list[str]:
    rows = [[machine, _strip(timeline, report.whole)] for machine, timeline in report.timelines.items()]
    used = {mark for _, strip in rows for mark in strip}
    legend = "  ".join(f"{mark} {state}" for state, mark in _MARKS.items() if mark in used)
    return _table(["Timeline", legend], rows, names=2)


def _strip(timeline: Timeline, period: Period) -> str:
    slot_s = (period.until_s - period.since_s) / STRIP_WIDTH
    middles_s = (period.since_s + (slot + 0.5) * slot_s for slot in range(STRIP_WIDTH))
    return "".join(_MARKS[timeline.states[bisect_right(timeline.starts_s, at_s) - 1]] for at_s in middles_s)


def _table(header: list[str], rows: Sequence[list[str]], names: int = 1) -> list[str]:
    """Nothing if it has no rows. The first columns are names, and the others line up on the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(widths[at]) if at < names else cell.rjust(widths[at]) for at, cell in enumerate(row)
        ).rstrip()
        for row in ([header, *rows] if rows else [])
    ]


def _number(value: float | None, form: str = ",.0f") -> str:
    return "?" if value is None else format(value, form)


def _percent(share: float | None) -> str:
    return _number(share, ".2%")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "?"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / HOUR_S:,.1f} h"
