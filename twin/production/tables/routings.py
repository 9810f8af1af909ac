"""From the rows of the routings table to each product's steps, in order."""

import re
from copy import copy
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from twin.production.rules import name_key, unknown
from twin.production.shop import MOST_STEPS, Step, Way
from twin.production.tables.origins import Origins
from twin.production.tables.quantities import amounts, durations_s, shares
from twin.production.tables.sheet import Names, Sheet
from twin.production.tables.vocabulary import COUNTS

_NUMBERED = re.compile(r"(?i)(?:op|operation|step)?[ -]?(\d{1,9})")
_ALTERNATIVES = re.compile(r" ?(?:[,;/|]| or ) ?")


class Routing(NamedTuple):
    row: int
    """Its first."""
    steps: tuple[Step, ...]


@dataclass
class _Draft:
    name: str
    number: float | None
    rows: list[int] = field(default_factory=list)
    ways: list[Way] = field(default_factory=list)


def read_routings(sheet: Sheet, machines: Names, products: Names, origins: Origins) -> dict[str, Routing]:
    """By product. Names are spelt as in `machines` and `products`, where those hold them."""
    sheet.require("product", "machine", "cycle_s", "sequence" if "sequence" in sheet else "step")
    ways = _ways(sheet, machines, origins)
    products, drafts = copy(products), dict[str, dict[object, _Draft]]()
    product = step = ""
    number = None
    for row, own_number in enumerate(amounts(sheet, "sequence", COUNTS)):
        # An empty cell repeats the one above it.
        if (named := products.adopt(sheet.texts("product")[row] or product)) != product:
            product, step, number = named, "", None
        if sheet.texts("step")[row] or own_number is not None:
            step, number = sheet.texts("step")[row] or sheet.texts("sequence")[row], own_number
        if not (product and step):
            raise sheet.error(row, "step" if product else "product", "is missing.")
        if "sequence" in sheet and number is None and any(sheet.stated("sequence")):
            raise sheet.error(row, "sequence", "is missing.")
        key = name_key(step) if number is None else number
        draft = drafts.setdefault(product, {}).setdefault(key, _Draft(step, number))
        if sheet.texts("step")[row] and name_key(draft.name) != name_key(step):
            raise sheet.error(row, "sequence", f"is the number of the step {draft.name!r} already.")
        draft.rows.append(row)
        draft.ways += ways[row]
    return {name: _routing(sheet, list(steps.values()), origins) for name, steps in drafts.items()}


def _ways(sheet: Sheet, machines: Names, origins: Origins) -> list[list[Way]]:
    """For each row. One cell may list several machines that take the same time."""
    names = machines or Names(name for cell in sheet.texts("machine") for name in re.split(" / | or ", cell))
    cycles_s, setups_s = durations_s(sheet, "cycle_s"), durations_s(sheet, "setup_s")
    scrap = shares(sheet, "scrap_share")
    ways = []
    for row, cell in enumerate(sheet.texts("machine")):
        listed = _ALTERNATIVES.split(cell)
        if name_key(cell) in names or not all(name_key(each) in names for each in listed):
            listed = [cell]
        times = {"cycle_s": cycles_s[row], "setup_s": setups_s[row], "scrap_share": scrap[row]}
        ways.append([origins.make(Way, sheet, row, machine=names.spelling(each), **times) for each in listed])
    return ways


def _routing(sheet: Sheet, drafts: list[_Draft], origins: Origins) -> Routing:
    first_row, seen = drafts[0].rows[0], Names()
    for draft in drafts:
        if name_key(draft.name) in seen:  # as when a part is inspected at 20, and again at 40
            draft.name = f"{draft.name} {draft.number:g}"
        seen.adopt(draft.name)
    ordered = _chained(sheet, drafts) or _numbered(drafts) or _as_listed(sheet, drafts)
    steps = (origins.make(Step, sheet, each.rows[0], name=each.name, ways=each.ways) for each in ordered)
    return Routing(first_row, tuple(steps))


def _as_listed(sheet: Sheet, drafts: list[_Draft]) -> list[_Draft]:
    for draft, following in pairwise(drafts):
        if draft.rows[-1] > following.rows[0]:
            raise sheet.row_error(
                draft.rows[-1],
                f"{draft.name!r} comes again after {following.name!r}. For another machine, move the row up. "
                "For a second pass, give it another name.",
            )
    return drafts


def _numbered(drafts: list[_Draft]) -> list[_Draft] | None:
    """By the column of numbers, or else by names such as 10 or "Op 20"."""
    numbers = []
    for draft in drafts:
        if draft.number is not None:
            numbers.append(draft.number)
        elif match := _NUMBERED.fullmatch(draft.name):
            numbers.append(int(match[1]))
        else:
            return None
    return [drafts[at] for at in sorted(range(len(drafts)), key=numbers.__getitem__)]


def _chained(sheet: Sheet, drafts: list[_Draft]) -> list[_Draft] | None:
    """By the column that names the step before, if this product uses it."""
    places = {name_key(sheet.texts("sequence")[draft.rows[0]]): at for at, draft in enumerate(drafts)}
    places |= {name_key(draft.name): at for at, draft in enumerate(drafts)}
    before = {at: link for at in range(len(drafts)) if (link := _step_before(sheet, drafts, at, places))}
    if not before or len(drafts) > MOST_STEPS:  # the product is refused for its size
        return None
    for at, (row, _) in before.items():
        trail = [at]
        while trail[-1] in before and len(trail) <= len(drafts):
            trail.append(before[trail[-1]].step)
            if trail[-1] == at:
                loop = " after ".join(repr(drafts[each].name) for each in trail)
                raise sheet.error(row, "after", f"makes a loop: {loop}. Leave it empty for the first step.")
    following: dict[int | None, int] = {}
    for at, draft in enumerate(drafts):
        earlier = before[at].step if at in before else None
        if (rival := following.setdefault(earlier, at)) != at:
            place = "first" if earlier is None else f"after {drafts[earlier].name!r}"
            raise sheet.row_error(
                draft.rows[0],
                f"both {drafts[rival].name!r} and {draft.name!r} come {place}. Put one after the other.",
            )
    chain = [following[None]]
    while chain[-1] in following:
        chain.append(following[chain[-1]])
    return [drafts[at] for at in chain]


class _Link(NamedTuple):
    row: int
    step: int


def _step_before(sheet: Sheet, drafts: list[_Draft], at: int, places: dict[str, int]) -> _Link | None:
    link = None
    for row in drafts[at].rows:
        name = sheet.stated("after")[row]
        if name is None or (name == "0" and name not in places):
            continue
        if name_key(name) not in places:
            names = [draft.name for draft in drafts]
            raise sheet.error(row, "after", unknown(name, "this product's steps", names))
        link = link or _Link(row, places[name_key(name)])
        if link.step != places[name_key(name)]:
            earlier = drafts[link.step].name
            raise sheet.error(row, "after", f"contradicts another row, which puts it after {earlier!r}.")
    return link
