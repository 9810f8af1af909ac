"""Which stops the kiosk makes, and for how long, as its link says."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import parse_qs

from twin.errors import InputError

DWELL_S = range(3, 3601)


@dataclass(frozen=True)
class Tour:
    stops: tuple[str, ...] = ("floor", "production", "radio", "roads")
    dwell_s: int = 20

    def among(self, present: Collection[str]) -> list[str]:
        """The floor is always there to be shown."""
        return [stop for stop in self.stops if stop in present] or ["floor"]


def tour_of(query: str) -> Tour:
    """From the end of a link, such as `?stops=floor,roads&dwell=30`."""
    usual, given = Tour(), parse_qs(query.removeprefix("?"))
    dwell = given.get("dwell", [str(usual.dwell_s)])[-1].strip()
    if not (dwell.isdecimal() and len(dwell) < 9 and int(dwell) in DWELL_S):
        raise InputError(f"The link's dwell must be whole seconds from {DWELL_S[0]} to {DWELL_S[-1]}.")
    stops = dict.fromkeys(" ".join(given.get("stops", [])).replace(",", " ").lower().split())
    if unknown := [stop for stop in stops if stop not in usual.stops]:
        raise InputError(f"The link names the stop “{unknown[0][:20]}”. There are {', '.join(usual.stops)}.")
    return Tour(tuple(stops) or usual.stops, int(dwell))
