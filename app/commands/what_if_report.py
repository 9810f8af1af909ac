"""A what-if and its suggestions as lines of text."""

from collections.abc import Iterator
from typing import get_args

from twin.production.shop import Shop
from twin.production.what_if.changes import clock
from twin.production.what_if.results import MEANINGS, Advice, State, TimeUse, WhatIf
from twin.production.what_if.wording import cells


def what_if_lines(found: WhatIf, shop: Shop) -> Iterator[str]:
    trial, comparison = found.trial, found.comparison
    yield (
        f"Simulated: {trial.runs} runs of up to {trial.days:g} days from {clock(shop, found.start_s)}, "
        "with 95% confidence intervals."
    )
    yield from (f"  {line}" for line in found.words)
    columns = 3 if found.changes else 1
    yield "\n" + _row("", ["Baseline", "Changed", "Difference"][:columns])
    for measure, each in comparison.measures.items():
        line = _row(f"{MEANINGS[measure].title} ({MEANINGS[measure].unit})", cells(each, measure)[:columns])
        yield f"{line}  {each.verdict}" if found.changes and each.change else line
    yield from _time_use("Baseline", comparison.baseline)
    if found.changes:
        yield from _time_use("Changed", comparison.changed)


def advice_lines(advice: Advice) -> Iterator[str]:
    yield f"\nSuggested: {len(advice.suggestions)} of {len(advice.tried)} changes tried on the baseline."
    for each in advice.suggestions:
        meaning, found = MEANINGS[each.measure], each.comparison.measures
        share = f", or {each.gain_share:.1%}" if each.gain_share else ""
        change = cells(found[each.measure], each.measure)[-1]
        yield f"\n  {each.words}. {each.reason}"
        yield f"    Simulated gain: {meaning.title.lower()} {change} {meaning.unit}{share}."
        for measure, cost in found.items():
            if cost.verdict == "worse":
                title, unit = MEANINGS[measure].title.lower(), MEANINGS[measure].unit
                yield f"    Worse: {title} {cells(cost, measure)[-1]} {unit}."


def _time_use(title: str, use: TimeUse) -> Iterator[str]:
    rows = [*use.machines.items(), ("Robots", use.robots)]
    title += ", share of the shifts"
    width = max(len(title), *(len(name) for name, _ in rows))
    yield f"\n{title:<{width}}" + "".join(f"{state:>9}" for state in get_args(State))
    for name, shares in rows:
        yield f"{name:<{width}}" + "".join(f"{shares[state]:>9.1%}" for state in get_args(State))


def _row(title: str, cells: list[str]) -> str:
    return f"{title:<29}" + "".join(f" {cell:>18}" for cell in cells)
