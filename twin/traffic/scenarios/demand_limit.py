"""Counts a scenario's demand as its files go by, since one line of a flow can ask for any number."""

from contextlib import suppress

from twin.errors import InputError
from twin.traffic.scenarios.markup import Attributes
from twin.traffic.scenarios.options import Configuration, seconds
from twin.units import HOUR_S

MAX_TRAVELLERS = 2_000_000
SINGLE = {"vehicle", "trip", "person", "container"}
FLOWS = {"flow", "personFlow", "containerFlow"}
HOURLY_RATES = ("vehsPerHour", "personsPerHour", "containersPerHour", "perHour")


class DemandLimit:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._travellers = 0.0
        self._type_scale = 1.0
        self._interval: Attributes = {}

    def note(self, tag: str, attributes: Attributes, parent: str) -> None:
        if tag in SINGLE:
            self._travellers += 1
        elif tag == "interval":
            self._interval = attributes
        elif tag in FLOWS or tag == "vType":
            with suppress(ValueError, ZeroDivisionError):  # SUMO has better words for these
                if tag == "vType":
                    self._type_scale = max(self._type_scale, float(attributes.get("scale", 1)))
                else:
                    inherited = self._interval if parent == "interval" else {}
                    self._travellers += max(0, self._flow_size(inherited | attributes))

    def check(self, name: str) -> None:
        travellers = self._travellers * self._type_scale * max(self._configuration.scale, 1)
        if travellers > MAX_TRAVELLERS:
            raise InputError(
                f"{name} asks for about {travellers:,.0f} vehicles and people, and the limit is "
                f"{MAX_TRAVELLERS:,}. Lower its flows or its scale, or shorten it."
            )

    def _flow_size(self, flow: Attributes) -> float:
        rate_per_s = _rate_per_s(flow)
        if rate_per_s is None:
            return float(flow.get("number", 0))
        begin_s, end_s = self._configuration.begin_s, self._configuration.end_s
        with suppress(KeyError, ValueError):  # it may begin on a trigger
            begin_s = max(begin_s, seconds(flow["begin"]))
        if "end" in flow:
            end_s = min(end_s, seconds(flow["end"]))
        return min(rate_per_s * (end_s - begin_s), float(flow.get("number", "inf")))


def _rate_per_s(flow: Attributes) -> float | None:
    if period := flow.get("period"):
        return float(period[4:-1]) if period.startswith("exp(") else 1 / seconds(period)
    if "probability" in flow:
        return float(flow["probability"])
    return next((float(flow[name]) / HOUR_S for name in HOURLY_RATES if name in flow), None)
