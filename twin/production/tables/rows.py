"""A shop as rows under headings: with values for files, and as text for the page."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal
from zoneinfo import ZoneInfo

from twin.production.shop import Shop
from twin.units import HOUR_S

Kind = Literal["machines", "routings", "products", "orders", "materials", "shifts", "maintenance", "settings"]
Cell = str | float | date | time | None
Rows = Sequence[Sequence[Cell]]
TextRow = tuple[str, ...]

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HEADINGS: dict[Kind, str] = {
    "machines": "Machine, x (m), y (m), Floor, Buffer (lots), Running power (kW), Idle power (kW), "
    "MTBF (h), MTTR (min)",
    "routings": "Product, Step, After, Machine, Cycle time (min), Set-up time (min), Scrap (%)",
    "products": "Product, Lot size, Material, Material per part",
    "orders": "Order, Product, Quantity, Release, Due",
    "materials": "Material, On hand, Delivery, Delivery every (h)",
    "shifts": "Shift, Days, Start, End",
    "maintenance": "Machine, Start, End",
    "settings": "Setting, Value",
}
HEADINGS = {kind: tuple(names.split(", ")) for kind, names in _HEADINGS.items()}
_SECONDS_IN_COLUMN = {"(min)": 60, "(h)": HOUR_S}


def rows_of(shop: Shop) -> dict[Kind, Rows]:
    zone = ZoneInfo(shop.time_zone)
    return {
        "machines": [
            (
                *(each.name, *(each.position or (None, None)), each.floor, each.buffer),
                *(each.running_kw, each.idle_kw, _in(each.mtbf_s, HOUR_S), _in(each.mttr_s, 60)),
            )
            for each in shop.machines
        ],
        "routings": [
            (
                *(product.name, step.name, product.steps[at - 1].name if at else None, way.machine),
                *(_in(way.cycle_s, 60), _in(way.setup_s, 60), round(100 * way.scrap_share, 10)),
            )
            for product in shop.products
            for at, step in enumerate(product.steps)
            for way in step.ways
        ],
        "products": [
            (each.name, each.lot_size, each.material, each.material_per_part) for each in shop.products
        ],
        "orders": [
            (each.name, each.product, each.quantity, _wall(each.release_s, zone), _end(each.due_s, zone))
            for each in shop.orders
        ],
        "materials": [
            (each.name, each.on_hand, each.delivery, _in(each.delivery_every_s, HOUR_S))
            for each in shop.materials
        ],
        "shifts": [(each.name, _days(each.days), each.start, each.end) for each in shop.shifts],
        "maintenance": [
            (each.machine, _wall(each.start_s, zone), _end(each.end_s, zone)) for each in shop.maintenance
        ],
        "settings": [
            ("Time zone", shop.time_zone),
            ("Robots", shop.robots),
            ("Handling (s)", shop.handling_s),
        ],
    }


def _in(seconds: float | None, unit_s: int) -> float | None:
    return None if seconds is None else seconds / unit_s


def _wall(moment_s: float | None, zone: ZoneInfo) -> datetime | str | None:
    """With its offset only in the hour that comes twice."""
    if moment_s is None:
        return None
    moment = datetime.fromtimestamp(moment_s, zone)
    is_clear = moment.utcoffset() == moment.replace(fold=1 - moment.fold).utcoffset()
    return moment.replace(tzinfo=None) if is_clear else moment.isoformat(" ")


def _end(moment_s: float | None, zone: ZoneInfo) -> date | str | None:
    """A workbook cannot tell midnight from a bare date, which means that day's end."""
    wall = _wall(moment_s, zone)
    return wall.date() - timedelta(days=1) if isinstance(wall, datetime) and wall.time() == time(0) else wall


def _days(days: tuple[int, ...]) -> str:
    names = [WEEKDAYS[day][:3].title() for day in sorted(days)]
    return f"{names[0]}-{names[-1]}" if 2 < len(days) == max(days) - min(days) + 1 else ", ".join(names)


def texts_of(shop: Shop) -> dict[Kind, list[TextRow]]:
    """As a person would type them. Dates are given to the second."""
    return {
        kind: [tuple(map(_text, row, HEADINGS[kind])) for row in rows] for kind, rows in rows_of(shop).items()
    }


def _text(cell: Cell, heading: str) -> str:
    match cell:
        case None:
            return ""
        case datetime() | time():
            return str(cell.replace(microsecond=0)).removesuffix(":00")
        case float():
            unit_s = _SECONDS_IN_COLUMN.get(heading.split()[-1])
            if unit_s and abs(cell - round(cell, 2)) > 1e-12:  # 100 s, not 1.66666666667
                return f"{plain_number(cell * unit_s, 12):f} s"
            return f"{plain_number(cell, 12):f}"
    return str(cell)


def plain_number(value: float, digits: int = 15) -> Decimal:
    """Never with three decimals, as 1.234 may be read as over a thousand."""
    number = Decimal(f"{value:.{digits}g}")
    return Decimal(f"{number:f}0") if number.as_tuple().exponent == -3 else number
