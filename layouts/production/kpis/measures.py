"""Each KPI as people read it: its name, its unit, and how it is computed."""

from collections.abc import Callable
from typing import NamedTuple

from layouts.production.times import duration_parts
from twin.production.kpis.results import Kpis, OrderKpis

UNKNOWN = "Unknown"
Written = tuple[str, str]
"""A number and its unit."""


class Measure(NamedTuple):
    field: str
    title: str
    write: Callable[[float], Written]
    how: str

    def written(self, figures: Kpis | OrderKpis) -> Written | None:
        """None if it is unknown."""
        if self in (MTBF, MTTR) and isinstance(figures, Kpis) and figures.failures == 0:
            return "No failure", ""
        value = getattr(figures, self.field)
        return None if value is None else self.write(value)


def _percent(share: float) -> Written:
    return f"{100 * share:,.2f}", "%"


def _in(unit: str, decimals: int = 0) -> Callable[[float], Written]:
    return lambda value: (f"{value:,.{decimals}f}", unit)


def _energy(kwh: float) -> Written:
    return (f"{1000 * kwh:.3g}", "Wh") if kwh < 0.1 else (f"{kwh:,.2f}", "kWh")


OEE = Measure("oee", "OEE", _percent, "Availability × effectiveness × quality, as in ISO 22400-2.")
AVAILABILITY = Measure("availability", "Availability", _percent, "Running time ÷ planned time.")
EFFECTIVENESS = Measure(
    "effectiveness", "Effectiveness", _percent, "Ideal cycle time × parts made ÷ running time."
)
QUALITY = Measure("quality", "Quality", _percent, "Good parts ÷ parts made.")
PLANNED = Measure(
    "planned_s", "Planned", duration_parts, "The shifts, less maintenance, breaks and unknown time."
)
MADE = Measure("made", "Parts made", _in(""), "Good or not, at every machine that worked on them.")
PACE = Measure("parts_per_h", "Throughput", _in("/h", 1), "Parts made ÷ planned hours of a machine.")
SCRAP = Measure("scrap_share", "Scrap", _percent, "Scrapped parts ÷ parts made.")
ENERGY = Measure(
    "kwh_per_good_part",
    "Energy a good part",
    _energy,
    "Energy in all states ÷ good parts, both while power is known. A part counts at each of its machines.",
)
FAILURES = Measure("failures", "Failures", _in(""), "Unbroken stretches of being down.")
MTBF = Measure("mtbf_s", "MTBF", duration_parts, "Mean time between failures: running time ÷ failures.")
MTTR = Measure("mttr_s", "MTTR", duration_parts, "Mean time to repair: down time ÷ failures.")

_NEEDS_ORDERS = "It needs the shop's orders, named in the events."
OUTPUT = Measure(
    "finished_parts_per_h", "Throughput", _in("parts/h", 1), "Good parts out of their last step ÷ shift time."
)
IN_PROGRESS = Measure(
    "parts_in_progress",
    "Work in progress",
    _in("parts", 1),
    f"The mean over time of parts that are begun, and neither finished nor scrapped. {_NEEDS_ORDERS}",
)
LEAD_TIME = Measure(
    "lead_time_s",
    "Lead time",
    duration_parts,
    f"The mean, over finished orders, from first work to last part. {_NEEDS_ORDERS}",
)
ON_TIME = Measure(
    "on_time_share",
    "On time",
    lambda share: (f"{100 * share:.0f}", "%"),
    f"Orders finished by their due time ÷ orders that were finished or fell due. {_NEEDS_ORDERS}",
)
