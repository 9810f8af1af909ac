"""A shop with some rows or tables changed. All of it is read again, by the reader of files."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from twin.errors import InputError
from twin.production.shop import Shop
from twin.production.tables.build import shop_from_tables
from twin.production.tables.edits import Edit, RefusedRow, edited, follow_renames
from twin.production.tables.options import UploadOptions
from twin.production.tables.rows import HEADINGS, Kind, TextRow, texts_of
from twin.production.tables.settings import read_settings
from twin.production.tables.sheet import Names, Note, Sheet
from twin.production.tables.vocabulary import CELL_UNITS
from twin.tables import Column, Table
from twin.tables.cells import pack_cells
from twin.tables.header import Header, parse_heading
from twin.tables.numbers import parse_numbers
from twin.tables.rows import RawRows, Source
from twin.tables.table import Spellings
from twin.wording import listed

_TYPED_ADVICE = {
    r"Set the option date_order.*": "Write it as 2027-01-31.",
    r"Set the option decimal.*": "Write it as 1234 or as 1.2340.",
    r", or head the column.*": ".",
}
"""Typed rows have neither options nor headings of their own."""


def with_edits(shop: Shop, edits: Sequence[Edit], note: Note) -> Shop:
    present = texts_of(shop)
    texts = edited(present, edits)
    for remark in follow_renames(texts, present, edits):
        note(remark)
    tables = {kind: _typed_table(kind, rows) for kind, rows in texts.items()}
    return _read_again(shop, present, tables, UploadOptions(), note)


def with_tables(shop: Shop, uploaded: Mapping[Kind, Table], options: UploadOptions, note: Note) -> Shop:
    present = texts_of(shop)
    texts = dict(present)
    if "routings" in uploaded and "products" not in uploaded:
        texts["products"] = _products_routed(present["products"], uploaded["routings"], note)
    tables = {kind: _typed_table(kind, rows) for kind, rows in texts.items() if kind not in uploaded}
    try:
        return _read_again(shop, present, tables | dict(uploaded), options, note)
    except RefusedRow as refused:
        names = " and ".join(uploaded)
        raise InputError(f"The new {names} do not fit the other tables. {refused}") from None


def _products_routed(products: list[TextRow], routings: Table, note: Note) -> list[TextRow]:
    """A product and its routing need each other, so neither could be uploaded first."""
    routed = Names(filter(None, Sheet("routings", routings, lambda remark: None).texts("product")))
    rows = {routed.spelling(row[0]): row for row in products}
    for verb, names in (("Added", {*routed.values()} - {*rows}), ("Removed", {*rows} - {*routed.values()})):
        if names and products:
            note(f"{verb} the products {listed(sorted(map(repr, names)), 8)}, as the routings say.")
    return [rows.get(name, (name, "", "", "")) for name in routed.values()]


def _read_again(
    shop: Shop,
    present: Mapping[Kind, list[TextRow]],
    tables: dict[Kind, Table],
    options: UploadOptions,
    note: Note,
) -> Shop:
    settings = read_settings(tables.pop("settings"), note)._replace(date_order=options.date_order)
    if options.mode == "add":
        earlier = {"machines", "products", "materials", "orders"}
        settings = settings._replace(
            shop=settings.shop.model_copy(update={k: getattr(shop, k) for k in earlier})
        )
    read = shop_from_tables(tables, settings, note, stocked=True)
    kind: Kind
    for kind in ("machines", "products"):
        if getattr(read, kind) and not tables[kind]:
            note(f"No {kind} were listed, so they were taken from the routings.")
    if read.time_zone != shop.time_zone:  # dates stay as they are written
        return read
    # Text is rounded, so what reads as it did stays exactly as it was.
    texts, exact = texts_of(read), dict[str, object]()
    for kind in ("machines", "orders", "materials", "maintenance"):
        parts = dict(zip(present[kind], getattr(shop, kind), strict=True))
        exact[kind] = tuple(map(parts.get, texts[kind], getattr(read, kind)))
    if (texts["routings"], texts["products"]) == (present["routings"], present["products"]):
        exact["products"] = shop.products
    return read.model_copy(update=exact)


def _typed_table(kind: Kind, rows: list[TextRow]) -> Table:
    """Nothing is guessed here: the headings are known, and no row is a title or a total."""

    class Typed(Source):
        def error(self, cause: str, line: int | None = None) -> InputError:
            for advice, instead in _TYPED_ADVICE.items():
                cause = re.sub(advice, instead, cause)
            return RefusedRow(kind, line, rows[line - 1], cause) if line else super().error(cause)

    source, headings = Typed(kind.title(), "row"), [parse_heading(each) for each in HEADINGS[kind]]
    numbered = ((line, list(row)) for line, row in enumerate(rows, start=1) if "".join(row).strip())
    cells = pack_cells(RawRows(source, Header(0, 0, list(HEADINGS[kind]), headings), numbered))
    spellings = Spellings(cells.spellings, parse_numbers(cells.spellings, CELL_UNITS), None, None)
    columns = tuple(
        Column(*heading, source, cells.lines, codes, spellings)
        for heading, codes in zip(headings, cells.codes, strict=True)
    )
    return Table(source, columns, cells.lines, np.empty(0, np.int64), ())
