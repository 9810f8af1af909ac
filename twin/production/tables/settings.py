"""The settings table: a row for each setting, or a column for each."""

from dataclasses import replace
from typing import Literal, NamedTuple
from zoneinfo import available_timezones

from twin.production.rules import BrokenRule, name_key, unknown
from twin.production.shop import Shop
from twin.production.tables.quantities import amounts, durations_s
from twin.production.tables.sheet import Note, Sheet
from twin.production.tables.vocabulary import COUNTS, meaning_of
from twin.tables import Column, Table
from twin.tables.header import parse_heading
from twin.tables.times import DateOrder

_SETTINGS = ("time zone", "robots", "handling", "date_order", "decimal", "encoding")
_LAYOUT = ("setting", "value", "unit")


class ShopSettings(NamedTuple):
    shop: Shop = Shop()
    """With nothing in it yet, but for any orders that the table of orders adds to."""
    date_order: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None


def read_settings(table: Table | None, note: Note) -> ShopSettings:
    settings, seen = ShopSettings(), set()
    for sheet in _each_setting(table, note) if table is not None else ():
        field = next(field for field in sheet.columns if field != "unit")
        if field in seen:
            raise sheet.row_error(0, f"{sheet.columns[field].name!r} is set twice. Remove one.")
        seen.add(field)
        try:
            settings = _with(settings, sheet, field) if sheet.texts(field)[0] else settings
        except BrokenRule as broken:
            raise sheet.error(0, field, broken.cause) from None
    return settings


def _each_setting(table: Table, note: Note) -> list[Sheet]:
    """Each as a table of one cell, under the setting's name."""
    sheet = Sheet("settings", table, note)
    if "value" not in sheet and len(table) == 1 and len(sheet.columns) == len(table.columns):
        return [_cell(table, 0, [each]) for field, each in sheet.columns.items() if field not in _LAYOUT]
    if "setting" not in sheet or "value" not in sheet:
        raise table.source.error("it needs the headings 'setting' and 'value' above its rows.")
    cells = []
    for row, name in enumerate(sheet.texts("setting")):
        heading = parse_heading(name)
        meaning = meaning_of("settings", heading)
        if meaning is None or meaning.field in _LAYOUT:
            note(f"Left out {sheet.error(row, 'setting', unknown(name, 'the settings', _SETTINGS))}")
            continue
        value = replace(sheet.columns["value"], name=heading.name, unit=heading.unit)
        cells.append(_cell(table, row, [value, sheet.columns["unit"]] if "unit" in sheet else [value]))
    return cells


def _cell(table: Table, row: int, columns: list[Column]) -> Sheet:
    lines = table.lines[row : row + 1]
    cut = tuple(replace(each, lines=lines, codes=each.codes[row : row + 1]) for each in columns)
    return Sheet("settings", replace(table, columns=cut, lines=lines, notes=()), lambda remark: None)


def _with(settings: ShopSettings, sheet: Sheet, field: str) -> ShopSettings:
    text = sheet.texts(field)[0]
    value: object
    match field, text.casefold():
        case "encoding", _:
            return settings._replace(encoding=text)
        case "date_order", "dmy" | "mdy" as order:
            return settings._replace(date_order="dmy" if order == "dmy" else "mdy")
        case "decimal", "point" | "." | "comma" | "," as mark:
            return settings._replace(decimal="point" if mark in ("point", ".") else "comma")
        case "date_order" | "decimal", _:
            raise sheet.error(
                0, field, f"must be {'point or comma' if field == 'decimal' else 'dmy or mdy'}."
            )
        case "time_zone", _:
            zones = {name_key(zone.replace("_", "")): zone for zone in available_timezones()}
            value = zones.get(name_key(text.replace("_", "")), text)
        case "robots", _:
            value = amounts(sheet, field, COUNTS)[0]
        case _:
            value = durations_s(sheet, field)[0]
    return (
        settings if value is None else settings._replace(shop=settings.shop.model_copy(update={field: value}))
    )
