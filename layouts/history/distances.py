"""How far each asset went. The list is also where tags are chosen."""

from collections.abc import Sequence

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from layouts.parts import aria, data, field, figure, icon, panel
from layouts.production.times import duration_parts, duration_words
from twin.history.views import Distance

MOST_ROWS = 20
HOW_WALKED = (
    "On this floor. Positions are smoothed and paced off in strides that grow with their uncertainty, so "
    "that jitter does not count. Nor does a gap in a tag's reports, or a move within the 90% radius."
)


def layout() -> Component:
    search = dbc.Input(id="history-search", type="search", placeholder="Name, id or group", debounce=250)
    downloads = [
        html.A(
            [icon("download"), f"{name.title()} (CSV)"],
            id=f"history-{name}-csv",
            className="btn btn-sm btn-quiet",
        )
        for name in ("positions", "distances")
    ]
    return panel(
        "Distance",
        html.Div(id="history-totals", className="figures compact"),
        field("Choose tags", search),
        html.Div(id="history-distances"),
        html.Div(downloads, className="buttons"),
    )


def totals(found: Sequence[Distance], tags: Sequence[str]) -> list[Component]:
    shown = [each for each in found if not tags or each.id in tags]
    tracked = duration_parts(sum(each.tracked_s for each in shown))
    return [
        figure("Assets", f"{len(shown):,}", "", "Those shown that were heard on this floor in the period."),
        figure("Distance", *_length_parts(sum(each.walked_m for each in shown)), HOW_WALKED),
        figure("Tracked", *tracked, "Their time on this floor, added up, without the gaps in their reports."),
    ]


def listing(found: Sequence[Distance], tags: Sequence[str], search: str | None) -> list[Component | None]:
    """The farthest, and any that are chosen. A row stays in its place when it is clicked."""
    words = (search or "").casefold().split()
    matching = [
        each
        for each in found
        if all(word in f"{each.name} {each.id} {each.group}".casefold() for word in words)
    ]
    listed = matching[:MOST_ROWS]
    listed += [each for each in found if each.id in tags and each not in listed]
    more = len(set(matching) - set(listed))
    footnote = (
        f"And {more:,} more. Search to find them."
        if more
        else "Nothing matches." * (not matching and bool(words))
    )
    farthest_m = max((each.walked_m for each in found), default=0) or 1
    rows = [_row(each, each.id in tags, each.walked_m / farthest_m) for each in listed]
    clear = html.Button(
        f"{len(tags)} chosen: show all again", className="btn btn-sm btn-quiet", **data(tag="")
    )
    return [
        html.Div(rows, className="rows", title=HOW_WALKED, **data(footnote=footnote)),
        clear if tags else None,
    ]


def _row(distance: Distance, is_chosen: bool, share: float) -> Component:
    return html.Button(
        [
            html.Strong(distance.name),
            html.Small(f"in {duration_words(distance.tracked_s)}"),
            " ".join(_length_parts(distance.walked_m)),
        ],
        className=f"history-distance {distance.kind}",
        style={"--share": f"{share:.0%}"},
        **data(tag=distance.id),
        **aria(pressed=str(is_chosen).lower()),
    )


def _length_parts(length_m: float) -> tuple[str, str]:
    return (f"{length_m:,.0f}", "m") if length_m < 1000 else (f"{length_m / 1000:,.1f}", "km")
