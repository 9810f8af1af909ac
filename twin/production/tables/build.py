"""From tables, wherever they came from, to a checked shop."""

from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import count, islice
from zoneinfo import ZoneInfo

from twin.errors import InputError
from twin.messages import Point, parse_point
from twin.production.rules import BrokenRule, name_key, unknown
from twin.production.shop import Machine, Maintenance, Material, Order, Product, Shift, Shop
from twin.production.tables.moments import Dating, moments_s, shown_date_order, times_of_day, weekdays
from twin.production.tables.origins import Origins
from twin.production.tables.quantities import amounts, counts, durations_s
from twin.production.tables.routings import Routing, read_routings
from twin.production.tables.rows import Kind
from twin.production.tables.settings import ShopSettings
from twin.production.tables.sheet import Names, Note, Sheet
from twin.production.tables.vocabulary import AMOUNTS, KW_IN, METRES_IN
from twin.tables import Table
from twin.units import HOUR_S
from twin.wording import listed


def shop_from_tables(
    tables: Mapping[Kind, Table], settings: ShopSettings, note: Note, *, stocked: bool = False
) -> Shop:
    """Any table may be missing. The routings then say which machines and products there are.

    With `stocked`, a product's material must be listed even if no other is.
    """
    sheets = {kind: sheet for kind, table in tables.items() if (sheet := Sheet(kind, table, note)).rows}
    names = defaultdict[Kind, Names](Names, {kind: sheet.names() for kind, sheet in sheets.items()})
    origins = Origins()
    machines = _machines(sheets["machines"], origins) if "machines" in sheets else ()
    routings = {}
    if "routings" in sheets:
        routings = read_routings(sheets["routings"], names["machines"], names["products"], origins)
    if not machines:
        ways = (way for routing in routings.values() for step in routing.steps for way in step.ways)
        machines = tuple(Machine(name=name) for name in dict.fromkeys(way.machine for way in ways))
        names["machines"] = Names(each.name for each in machines)
    materials = _materials(sheets["materials"], origins) if "materials" in sheets else ()
    products = _products(sheets, routings, names["materials"] if materials or stocked else None, origins)
    dating = Dating(
        ZoneInfo(settings.shop.time_zone), settings.date_order or shown_date_order(list(sheets.values()))
    )
    parts: dict[str, object] = {"machines": machines, "products": products, "materials": materials}
    if "orders" in sheets:
        made = names["products"] or Names(routings)
        parts["orders"] = _orders(sheets["orders"], settings.shop.orders, made, dating, origins)
    if "shifts" in sheets:
        parts["shifts"] = _shifts(sheets["shifts"], origins)
    if "maintenance" in sheets:
        parts["maintenance"] = _maintenance(sheets["maintenance"], names["machines"], dating, origins)
    try:
        return settings.shop.model_copy(update=parts)
    except BrokenRule as broken:
        raise origins.located(broken) or broken from None


def _machines(sheet: Sheet, origins: Origins) -> tuple[Machine, ...]:
    sheet.require("name")
    machines = origins.make_each(
        Machine,
        sheet,
        name=sheet.texts("name"),
        position=_positions(sheet),
        floor=sheet.stated("floor"),
        buffer=counts(sheet, "buffer", endless=True),
        running_kw=amounts(sheet, "running_kw", KW_IN),
        idle_kw=amounts(sheet, "idle_kw", KW_IN),
        mtbf_s=durations_s(sheet, "mtbf_s", endless=True),
        mttr_s=durations_s(sheet, "mttr_s"),
    )
    if unrepaired := [each.name for each in machines if each.mtbf_s and not each.mttr_s]:
        sheet.note(
            f"{sheet.table.source.name}: With no MTTR, failures cost no time on {listed(unrepaired, 8)}."
        )
    return machines


def _positions(sheet: Sheet) -> list[Point | None]:
    """From the columns x and y, or from one that holds both."""
    positions: list[Point | None] = []
    cells = amounts(sheet, "x", METRES_IN), amounts(sheet, "y", METRES_IN), sheet.stated("position")
    for row, (x, y, both) in enumerate(zip(*cells, strict=True)):
        if x is not None and y is not None:
            positions.append((x, y))
        elif x is not None or y is not None:
            raise sheet.row_error(row, "a position needs both x and y.")
        elif both:
            try:
                x, y = parse_point(both)
                unit_m = METRES_IN[sheet.units["position"] or "m"]
            except (InputError, KeyError):
                raise sheet.error(row, "position", "is not x and y in metres, such as 12.5, 3.") from None
            positions.append((x * unit_m, y * unit_m))
        else:
            positions.append(None)
    return positions


def _materials(sheet: Sheet, origins: Origins) -> tuple[Material, ...]:
    sheet.require("name", "on_hand")
    return origins.make_each(
        Material,
        sheet,
        name=sheet.texts("name"),
        on_hand=counts(sheet, "on_hand", AMOUNTS),
        delivery=counts(sheet, "delivery", AMOUNTS),
        delivery_every_s=[
            every_s or None for every_s in durations_s(sheet, "delivery_every_s", endless=True)
        ],
    )


def _products(
    sheets: Mapping[Kind, Sheet], routings: dict[str, Routing], materials: Names | None, origins: Origins
) -> tuple[Product, ...]:
    if "products" not in sheets:
        return tuple(
            origins.make(Product, sheets["routings"], routing.row, name=name, steps=routing.steps)
            for name, routing in routings.items()
        )
    sheet = sheets["products"]
    sheet.require("name")
    products = Names(sheet.texts("name"))
    for name, routing in routings.items():
        if name_key(name) not in products:
            raise sheets["routings"].error(
                routing.row, "product", unknown(name, "the products", products.values())
            )
    steps = {name_key(name): routing.steps for name, routing in routings.items()}
    if materials is None and any(sheet.stated("material")):
        sheet.note(f"{sheet.table.source.name}: With no table of materials, they never run out.")
    return origins.make_each(
        Product,
        sheet,
        name=sheet.texts("name"),
        steps=[steps.get(name_key(name), ()) for name in sheet.texts("name")],
        lot_size=counts(sheet, "lot_size"),
        material=[
            materials.spelling(name) if name and materials is not None else None
            for name in sheet.stated("material")
        ],
        material_per_part=amounts(sheet, "material_per_part", AMOUNTS),
    )


def _orders(
    sheet: Sheet, earlier: tuple[Order, ...], products: Names, dating: Dating, origins: Origins
) -> tuple[Order, ...]:
    sheet.require("product", "quantity")
    return earlier + origins.make_each(
        Order,
        sheet,
        name=_names(sheet, "Order", {name_key(each.name) for each in earlier}),
        product=[products.spelling(name) for name in sheet.texts("product")],
        quantity=counts(sheet, "quantity"),
        release_s=moments_s(sheet, "release_s", dating),
        due_s=moments_s(sheet, "due_s", dating, ends=True),
    )


def _shifts(sheet: Sheet, origins: Origins) -> tuple[Shift, ...]:
    sheet.require("days", "start", "end")
    shifts = origins.make_each(
        Shift,
        sheet,
        name=_names(sheet, "Shift"),
        days=weekdays(sheet, "days"),
        start=times_of_day(sheet, "start"),
        end=times_of_day(sheet, "end"),
    )
    for shift in shifts:
        if 0 < shift.end.hour < shift.start.hour <= 12:  # "9 to 5"
            sheet.note(
                f"{sheet.table.source.name}: Took {shift.name!r} to end at {shift.end:%H:%M} the next day. "
                f"For the afternoon, write {shift.end.hour + 12}:{shift.end:%M}."
            )
    return shifts


def _maintenance(sheet: Sheet, machines: Names, dating: Dating, origins: Origins) -> tuple[Maintenance, ...]:
    sheet.require("machine", "start_s_date" if "start_s_date" in sheet else "start_s")
    starts_s = moments_s(sheet, "start_s", dating)
    ends_s = moments_s(sheet, "end_s", dating, ends=True, day_of="start_s")
    for row, (start_s, length_s) in enumerate(zip(starts_s, durations_s(sheet, "duration"), strict=True)):
        if start_s is None or length_s is None:
            continue
        if (end_s := ends_s[row]) is None:
            ends_s[row] = start_s + length_s
        elif length_s > end_s - start_s + HOUR_S and end_s > start_s:  # for rounding or a clock change
            raise sheet.error(row, "duration", "is longer than the time from the start to the end.")
    named = [machines.spelling(name) for name in sheet.texts("machine")]
    return origins.make_each(Maintenance, sheet, machine=named, start_s=starts_s, end_s=ends_s)


def _names(sheet: Sheet, word: str, taken_keys: Container[str] = ()) -> list[str]:
    """Rows with no column for their name are numbered."""
    numbered = (name for number in count(1) if name_key(name := f"{word} {number}") not in taken_keys)
    return sheet.texts("name") if "name" in sheet else list(islice(numbered, len(sheet.rows)))
