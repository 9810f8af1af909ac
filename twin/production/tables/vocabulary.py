"""The names that people give a shop's tables, columns and units."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from twin.production.tables.rows import Kind
from twin.tables import Heading
from twin.units import DAY_S, HOUR_S, WEEK_S


def _units(sizes: dict[str, float]) -> dict[str, float]:
    return {spelling: size for spellings, size in sizes.items() for spelling in spellings.split()}


SECONDS_IN = _units(
    {
        "ms": 0.001,
        "s sec secs second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours": HOUR_S,
        "d day days": DAY_S,
        "wk week weeks": WEEK_S,
    }
)
KW_IN = _units({"kw kilowatt kilowatts": 1, "w watt watts": 0.001})
METRES_IN = _units({"m metres meters": 1, "cm": 0.01, "mm": 0.001, "ft feet": 0.3048, "in inches": 0.0254})
SHARE_IN = _units({"% percent pct": 0.01, "share fraction": 1})
COUNTS = _units({"pc pcs piece pieces part parts unit units ea lot lots": 1})
AMOUNTS = COUNTS | _units({"kg l m": 1})
"""A material is counted in its own unit, whichever that is."""
CELL_UNITS = tuple({**SECONDS_IN, **KW_IN, **METRES_IN, **SHARE_IN, **AMOUNTS})

_TABLES: dict[Kind, str] = {
    "maintenance": "maintenance, downtime, service, outage",
    "routings": "routing, route, operation, step, process, processes, work plan",
    "shifts": "shift, calendar, working hour, working time",
    "orders": "order, job, demand",
    "materials": "material, inventory, stock",
    "machines": "machine, work center, work centre, resource, equipment, station, workstation",
    "products": "product, part, item, article",
    "settings": "setting, option, parameter, config, configuration, general",
}
"""The first that a name holds counts, so "Machine maintenance" is maintenance."""

_MACHINE = "machine, work center, work centre, resource, equipment, station, workstation, machines"
_PRODUCT = "product, part, item, article, sku"
_START, _END = (
    "start, start time, from, begin, starts, begins",
    "end, end time, to, until, finish, ends, stop",
)
_COLUMNS: dict[Kind, dict[str, str]] = {
    "machines": {
        "name": f"{_MACHINE}, name, id, code",
        "x": "x, position x, x position, pos x",
        "y": "y, position y, y position, pos y",
        "position": "position",
        "floor": "floor, level, storey",
        "buffer": "buffer, buffer size, buffer capacity, input buffer, queue, queue size, queue capacity",
        "running_kw": "running power, power, running, run power, power running, working power, rated power",
        "idle_kw": "idle power, idle, power idle, standby, standby power",
        "mtbf_s": "mtbf, mean time between failures, mttf, mean time to failure",
        "mttr_s": "mttr, mean time to repair, repair time, repair",
    },
    "routings": {
        "product": _PRODUCT,
        "step": "step, operation, op, process, task, process step, activity",
        "sequence": "sequence, seq, step no, operation no, op no, step order, order",
        "after": "after, after step, previous, previous step, prev step, predecessor, step before, follows, "
        "previous operation, preceding step, depends on",
        "machine": _MACHINE,
        "cycle_s": "cycle time, cycle, ideal cycle time, ideal cycle, run time, processing time, "
        "process time, operation time, time, duration, ct",
        "setup_s": "set-up time, setup, changeover, changeover time",
        "scrap_share": "scrap, scrap rate, reject rate, rejects, defect rate",
        "unit": "time unit, unit, units, uom",
    },
    "products": {
        "name": f"{_PRODUCT}, name, id, code",
        "lot_size": "lot size, batch size, lot, batch, transfer batch, parts per lot",
        "material": "material, raw material",
        "material_per_part": "material per part, per part, usage, material usage, consumption, material qty",
    },
    "orders": {
        "name": "order, work order, production order, job, wo, po, name, id, no",
        "product": _PRODUCT,
        "quantity": "quantity, qty, order quantity, order qty, amount, count, pieces, pcs, parts, units",
        "release_s": "release, release time, released, earliest start, start, start time",
        "release_s_date": "release date, start date",
        "due_s": "due, due time, deadline, due by, due at, delivery",
        "due_s_date": "due date, delivery date, required date, ship date",
    },
    "materials": {
        "name": "material, raw material, item, name, id, code",
        "on_hand": "on hand, stock, in stock, inventory, quantity on hand, qty on hand, quantity, qty",
        "delivery": "delivery, delivery quantity, delivery qty, delivery size, delivered, replenishment",
        "delivery_every_s": "delivery every, every, delivery interval, interval, delivered every",
    },
    "shifts": {
        "name": "shift, name, id",
        "days": "days, day, weekdays, weekday, working days, days of week, day of week",
        "start": _START,
        "end": _END,
    },
    "maintenance": {
        "machine": _MACHINE,
        "start_s": _START,
        "start_s_date": "start date, date, day",
        "end_s": _END,
        "end_s_date": "end date",
        "duration": "duration, length",
    },
    "settings": {
        "setting": "setting, settings, key, name, parameter, option, property",
        "value": "value, values",
        "unit": "unit, units",
        "time_zone": "time zone, zone, tz",
        "robots": "robots, robot, number of robots, no of robots, robot count, cobots, agvs, amrs",
        "handling_s": "handling, handling time",
        "date_order": "date order",
        "decimal": "decimal, decimal mark, decimal separator",
        "encoding": "encoding",
    },
}
"""By the field that each fills. Where a table has two names for one field, the earlier wins."""
_LABELS = ("name", "id", "no", "nr", "number", "code")
LABELLED_RANK = 100
"""From here on rank the names with a label, such as "Operation code"."""


class Meaning(NamedTuple):
    field: str
    rank: int
    unit: str


def spellings(kind: Kind, field: str) -> list[str]:
    return _COLUMNS[kind][field].split(", ")


def known_headings(kind: Kind) -> list[str]:
    return [name for field in _COLUMNS[kind] for name in spellings(kind, field)]


def _words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W\d_]+|\d+|%", spaced.casefold().replace("#", " no "))


def _fields(kind: Kind) -> dict[str, tuple[str, int]]:
    plain = {
        "".join(_words(name)): (field, rank)
        for field in _COLUMNS[kind]
        for rank, name in enumerate(spellings(kind, field))
    }
    labelled = {
        name + label: (field, LABELLED_RANK * later + rank)
        for name, (field, rank) in plain.items()
        if field in ("name", "machine", "product", "step", "material")
        for later, label in enumerate(_LABELS, start=1)
    }
    return labelled | plain


_FIELDS = {kind: _fields(kind) for kind in _COLUMNS}


def kind_of(name: str) -> Kind | None:
    """Of a sheet or file, such as "Work orders" or "02_routing". The shop's own name may come first."""
    for part in reversed(re.split(r" - ", name)):
        text = " ".join(_words(part))
        for kind, names in _TABLES.items():
            if re.search(rf"\b(?:{names.replace(', ', '|').replace(' ', ' ?')})s?\b", text):
                return kind
    return None


def meaning_of(kind: Kind, heading: Heading) -> Meaning | None:
    """Of "Cycle time (min/part)" as of "cycle_s". What is in brackets counts as the unit, known or not."""
    name, *brackets = re.split(r"[(\[]", heading.name[:200], maxsplit=1)
    whole, bare = _words(name), _words(_per_part_removed(name))
    readings = [(whole, ""), (bare, "")]
    if bare and bare[-1] in (*CELL_UNITS, "utc"):
        readings.append(([word for word in bare[:-1] if word != "in"], bare[-1]))
    if bare and bare[0] == "%":
        readings.append((bare[1:], "%"))
    in_brackets = "".join(word for word in _words(_per_part_removed("".join(brackets))) if word != "in")
    for words, unit in readings:
        if found := _FIELDS[kind].get("".join(words)):
            return Meaning(*found, heading.unit or unit or in_brackets)
    return None


def _per_part_removed(text: str) -> str:
    return re.sub(r"(?i)(?:/|(?<![a-z])per)[ _]?(?:part|piece|pcs?|unit|item)(?![a-z])", " ", text)


def familiarity(kind: Kind, headings: Sequence[Heading]) -> int:
    return len({meaning.field for heading in headings if (meaning := meaning_of(kind, heading))})
