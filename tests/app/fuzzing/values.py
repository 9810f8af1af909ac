"""Values that fit a JSON Schema and the furnished plant, and the same with one place spoilt."""

import json
import math
import re

NOW_S = 1_800_000_000.0
NESTED = "<nested>"
"""Stands for lists too deep for Python to write."""
NUMBERS = [math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, 1e-9, 0, -1, 0.5, 1e8, 1e11, 9.9e13, 1e18]
INTEGERS = [0, -1, 2**31, 2**63, -(2**63) - 1, 2**64, 10**30, 10**400]
TEXTS = [
    *(
        "",
        " ",
        "a\0b",
        "\ud800",
        "a\r\nb",
        "x" * 129,
        "x" * 70_000,
        "😀",
        "\u202e",
        "²",
        "%s{0}",
        "([*",
        "\\",
    ),
    *("..", "a/b", "'\"", "nan", "inf", "-1", "1e308", "9" * 5000, "1,2", "nan,inf", "1e308,1e308", "a=b"),
    *("0001-01-01T00:00+14:00", "9999-12-31T23:59-12:00", "1970-01-01", "2099-12-31", "25:61", "http://["),
]
OTHERS = [None, True, [], {}, [[]], [None], {"": None}, NESTED]
ANY = NUMBERS + INTEGERS + TEXTS + OTHERS

KNOWN = {
    "machine|like": ["Saw", "Mill 1"],
    "product": ["Flange"],
    "order": ["A1"],
    "material": ["Steel"],
    "robot": ["r1"],
    "tag|tag_id|id|ids|asset|assets|d": ["pallet-7", "badge-4711", "r1", "cart"],
    "at|goal|start": ["Dock", "5,2"],
    "since|until|timestamp": ["2027-01-14T08:00", "2027-01-15T09:00"],
    "period": ["today", "everything"],
    "time_zone": ["UTC", "Europe/Berlin"],
    "url": ["http://127.0.0.1:1", "mqtt://127.0.0.1:1"],
    "host": ["127.0.0.1"],
    "table": ["orders", "machines"],
    "model|models": ["default"],
    "key": ["silent-tag", "ap1", "ap2"],
    "name": ["Lathes", "Dock 2", "1", "pumps.csv", "orders.csv", "shop.xlsx", "hall.dxf", "site.zip"],
}
"""By the name of the field. Other text is "a"."""
SQUARE = [[6.0, 4.0], [7.0, 4.0], [7.0, 5.0], [6.0, 5.0]]
ROWS = {
    "machines": ["Lathe", "1", "2", "0", "3", "5", "1", "40", "30"],
    "routings": ["Flange", "check", "mill", "Saw", "2", "1", "1"],
    "orders": ["B1", "Flange", "5", "2027-01-15 09:00", "2027-01-16 09:00"],
    "materials": ["Brass", "5", "2", "24"],
}
EXAMPLES = {
    "/api/v1/editor/steps": [
        {"now": {"kind": "wall", "floor": 0, "points": [[7.0, 3.0], [9.0, 3.0]], "thickness_m": 0.2}},
        {"now": {"kind": "doorway", "points": [[5.0, 1.0], [5.0, 2.0]]}},
        {"now": {"kind": "stop", "name": "Gate", "points": [[8.0, 4.0]], "wait_s": 1.0}},
        {"now": {"kind": "machine", "name": "Press", "points": [[8.0, 5.0]], "outline": SQUARE}},
        {"now": {"kind": "keep-out", "name": "Pit", "outline": SQUARE}},
    ],
    "/api/v1/shop/rows": [{"edits": [{"table": table, "now": row}]} for table, row in ROWS.items()],
}
"""Bodies with rules that luck would never meet."""
TIMES = re.compile(r"time|since|until|(start|end|from|to|due|release|since|until)_s")


class Values:
    def __init__(self, rng, schemas):
        self._rng, self._schemas = rng, schemas

    def fitting(self, schema, name=""):
        """It has the right form. Whether it makes sense to the twin is a matter of luck."""
        rng = self._rng
        if "$ref" in schema:
            return self.fitting(self._schemas[schema["$ref"].rpartition("/")[2]], name)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self.fitting(rng.choice([each for each in choices if each != {"type": "null"}]), name)
        if "enum" in schema or "const" in schema:
            return rng.choice(schema.get("enum") or [schema["const"]])
        match schema.get("type"):
            case "object":
                return self._object(schema)
            case "array":
                count = max(schema.get("minItems", 0), rng.choice([1, 1, 2, 3]))
                items = schema.get("prefixItems") or [schema.get("items", {})] * count
                return [self.fitting(each, name) for each in items]
            case "integer" | "number":
                return self._number(schema, name)
            case "boolean":
                return rng.random() < 0.5
        return rng.choice(next((found for names, found in KNOWN.items() if name in names.split("|")), ["a"]))

    def spoilt(self, value):
        """With one part replaced, most often by a bad one of its own type."""
        rng = self._rng
        if value and isinstance(value, dict) and rng.random() < 0.95:
            key = rng.choice(list(value))
            if rng.random() < 0.1:
                return {rng.choice(TEXTS) if each == key else each: part for each, part in value.items()}
            return value | {key: self.spoilt(value[key])}
        if value and isinstance(value, list) and rng.random() < 0.85:
            at = rng.randrange(len(value))
            return [*value[:at], self.spoilt(value[at]), *value[at + 1 :]]
        alike = {float: NUMBERS, int: INTEGERS, str: TEXTS}.get(type(value), OTHERS)
        if isinstance(value, list):
            alike = [[], value * 2, value[:1] * 300]
        return rng.choice(alike if rng.random() < 0.8 else ANY)

    def _object(self, schema):
        if "properties" not in schema:
            inner = schema.get("additionalProperties")
            return {key: self.fitting(inner if isinstance(inner, dict) else {}) for key in ("ap1", "ap2")}
        share = self._rng.choice([0.1, 0.3, 0.9])
        return {
            name: self.fitting(each, name)
            for name, each in schema["properties"].items()
            if name in schema.get("required", ()) or "const" in each or self._rng.random() < share
        }

    def _number(self, schema, name):
        rng, kind = self._rng, int if schema["type"] == "integer" else float
        limits = [schema[each] for each in ("minimum", "maximum") if each in schema]
        if limits and rng.random() < 0.08:
            return kind(rng.choice(limits))
        if TIMES.fullmatch(name):
            return kind(NOW_S + rng.choice([-3600, 0, 1, 3600]))
        if name == "floor":
            return kind(0)
        usual = schema.get("default") or (1 if name.endswith("id") else rng.choice([1, 2, 3, 4]))
        return kind(min(max(usual, schema.get("minimum", usual)), schema.get("maximum", usual)))


def as_json(value):
    """With NaN and Infinity as Python writes them, and lone surrogates escaped."""
    return json.dumps(value).replace(f'"{NESTED}"', "[" * 5000 + "]" * 5000)
