"""A shop as a workbook or as CSV files, which read back as the same shop."""

import io
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font

from twin.errors import InputError, NotFound
from twin.export import csv_file
from twin.production.shop import Shop
from twin.production.tables.rows import HEADINGS, Kind, Rows, plain_number, rows_of


def write_shop(shop: Shop, path: Path, title: str) -> None:
    """A workbook if the name ends in .xlsx, and else a folder. `title` stands above each table."""
    if path.exists() and not (path.is_dir() and not path.suffix and not any(path.iterdir())):
        raise InputError(f"{path} exists already. Give another name, or remove it first.")
    if path.suffix.lower() not in ("", ".xlsx"):
        raise InputError(
            f"{path}: end the name in .xlsx for a workbook, or in nothing for a folder of CSV files."
        )
    if path.suffix:
        path.write_bytes(_workbook(rows_of(shop), title))
    else:
        path.mkdir(exist_ok=True)
        for kind, rows in rows_of(shop).items():
            (path / f"{kind}.csv").write_bytes(_csv(kind, rows, title))


def shop_file(shop: Shop, name: str, title: str = "") -> bytes:
    """Every table as shop.xlsx or shop.zip, or one as orders.csv, orders.xlsx and so on."""
    stem, _, ending = name.partition(".")
    tables = {kind: rows for kind, rows in rows_of(shop).items() if stem in ("shop", kind)}
    if tables and ending == "xlsx":
        return _workbook(tables, title)
    if len(tables) == 1 and ending == "csv":
        return _csv(*tables.popitem(), title)
    if name == "shop.zip":
        with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
            for kind, rows in tables.items():
                archive.writestr(f"{kind}.csv", _csv(kind, rows, title))
        return content.getvalue()
    raise NotFound("There is no such file. Ask for shop.xlsx, shop.zip, or one table, such as orders.csv.")


def _top(kind: Kind, title: str) -> list[tuple[str, ...]]:
    return [(title,), HEADINGS[kind]] if title else [HEADINGS[kind]]


def _csv(kind: Kind, rows: Rows, title: str) -> bytes:
    first, *top = _top(kind, title)
    unrounded = ([plain_number(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)
    return csv_file(first, [*top, *unrounded])


def _workbook(tables: dict[Kind, Rows], title: str) -> bytes:
    book = Workbook()
    book.remove(book.active)
    for kind, rows in tables.items():
        sheet, top = book.create_sheet(kind.title()), _top(kind, title)
        for row in (*top, *rows):
            sheet.append(
                [ILLEGAL_CHARACTERS_RE.sub(" ", each) if isinstance(each, str) else each for each in row]
            )
        for column in sheet.iter_cols():
            for cell in column:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # or "=1+1" would be a formula
            heading, *below = column[len(top) - 1 :]
            heading.font = Font(bold=True)
            widest = max(len(str(cell.value or "")) for cell in (heading, *below))
            sheet.column_dimensions[heading.column_letter].width = widest + 3
        sheet.freeze_panes = f"A{len(top) + 1}"
    book.save(content := io.BytesIO())
    return content.getvalue()
