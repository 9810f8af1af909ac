"""A report's figures as a table: a row for each machine and for all, over the period and in each shift."""

from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from twin.export import Rows
from twin.production.events import STATES
from twin.production.kpis.results import Kpis, OrderKpis, Period, Report

_FIGURES = [name for name in Kpis.model_fields if name != "state_s"]
_HEADER = [
    *("since", "until", "shift", "machine"),
    *_FIGURES,
    *(f"{state}_s" for state in STATES),
    *OrderKpis.model_fields,
]


def report_table(report: Report) -> tuple[list[str], Rows]:
    """An empty shift is the whole period, an empty machine is all together, and an empty figure unknown."""
    zone = ZoneInfo(report.time_zone)
    return _HEADER, (row for each in (report.whole, *report.shifts) for row in _rows(each, zone))


def _rows(period: Period, zone: ZoneInfo) -> Iterator[list[object]]:
    ends = [
        datetime.fromtimestamp(each, zone).isoformat(timespec="seconds")
        for each in (period.since_s, period.until_s)
    ]
    for machine, kpis in ((None, period.overall), *period.machines.items()):
        figures = [*(getattr(kpis, name) for name in _FIGURES), *(kpis.state_s[state] for state in STATES)]
        orders = OrderKpis() if machine else period.orders
        yield [*ends, period.shift, machine, *figures, *orders.model_dump().values()]
