"""The demo's areas and rules. In the lab, its people break them about four times an hour."""

from collections.abc import Iterator

import shapely

from twin.plan.places import StationKind, Zone, ZoneKind
from twin.site.floors import Floors
from twin.watch.rules import Rule, RuleKind

CROWDED = Rule(kind=RuleKind.TOO_MANY, asset_kind="person", limit=3, on_delay_s=12)
LINGERING = Rule(kind=RuleKind.TOO_LONG, asset_kind="person", limit=90)
SILENT = Rule(kind=RuleKind.SILENT, limit=120, asset_kind="person")

# Each is wider than a phone's 90% radius, or the radio could not tell who is inside.
LAB_AREAS = (
    ("Assembly", (0.3, 0.3, 6.8, 4.9), CROWDED),
    ("Inspection", (8.6, 0.3, 15.25, 4.9), CROWDED),
    ("Machine aisle", (0.3, 5.1, 15.25, 8.85), LINGERING),
)
AROUND_STATIONS, HALF_WIDTH_M = 3, 4.0


def areas(floors: Floors, is_lab: bool) -> Iterator[tuple[Zone, Rule]]:
    """On any other plan, they lie around its first stations."""
    if is_lab:
        for name, bounds, rule in LAB_AREAS:
            yield _area(name, shapely.box(*bounds)), rule
        return
    for number, station in enumerate(floors.stations_on(0, StationKind.STOP)[:AROUND_STATIONS], 1):
        square = shapely.Point(station.position).buffer(HALF_WIDTH_M).envelope
        yield (
            _area(f"Area {number}", (square & shapely.box(*floors.plans[None].plan.bounds)).envelope),
            CROWDED,
        )


def _area(name: str, box: shapely.Geometry) -> Zone:
    return Zone(name=name, outline=shapely.get_coordinates(box)[:-1].tolist(), kind=ZoneKind.AREA)
