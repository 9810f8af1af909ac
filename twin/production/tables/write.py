"""A shop as a workbook or a folder of CSV files, which read back as the same shop."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font

from twin.errors import InputError
from twin.export import write_csv
from twin.production.shop import Shop
from twin.production.tables.moments import WEEKDAYS
from twin.production.tables.vocabulary import Kind

Cell = str | float | date | time | None
Rows = Sequence[Sequence[Cell]]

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


def write_shop(shop: Shop, path: Path, title: str) -> None:
    """A workbook if the name ends in .xlsx, and else a folder. `title` stands above each table."""
    if path.exists() and not (path.is_dir() and not path.suffix and not any(path.iterdir())):
        raise InputError(f"{path} exists already. Give another name, or remove it first.")
    if path.suffix.lower() not in ("", ".xlsx"):
        raise InputError(
            f"{path}: end the name in .xlsx for a workbook, or in nothing for a folder of CSV files."
        )
    tables: dict[Kind, Rows] = {
        kind: [[title], _HEADINGS[kind].split(", "), *rows] for kind, rows in _rows(shop).items()
    }
    (_write_workbook if path.suffix else _write_folder)(tables, path)


def _rows(shop: Shop) -> dict[Kind, Rows]:
    zone = ZoneInfo(shop.time_zone)
    return {
        "machines": [
            (
                *(each.name, *(each.position or (None, None)), each.floor, each.buffer),
                *(each.running_kw, each.idle_kw, _in(each.mtbf_s, 3600), _in(each.mttr_s, 60)),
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
            (each.name, each.on_hand, each.delivery, _in(each.delivery_every_s, 3600))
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


def _write_folder(tables: dict[Kind, Rows], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for kind, ((title,), *rows) in tables.items():
        with (folder / f"{kind}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            write_csv(file, [str(title)], ([_unrounded(cell) for cell in row] for row in rows))


def _unrounded(cell: Cell) -> object:
    return Decimal(f"{cell:.15g}") if isinstance(cell, float) else cell


def _write_workbook(tables: dict[Kind, Rows], path: Path) -> None:
    book = Workbook()
    book.remove(book.active)
    for kind, rows in tables.items():
        sheet = book.create_sheet(kind.title())
        for row in rows:
            sheet.append(
                [ILLEGAL_CHARACTERS_RE.sub(" ", each) if isinstance(each, str) else each for each in row]
            )
        for column in sheet.iter_cols():
            for cell in column:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # or "=1+1" would be a formula
            column[1].font = Font(bold=True)
            widest = max(len(str(cell.value or "")) for cell in column[1:])
            sheet.column_dimensions[column[1].column_letter].width = widest + 3
        sheet.freeze_panes = "A3"
    book.save(path)
