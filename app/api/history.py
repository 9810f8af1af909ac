"""Where assets have been."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl
from flask import Blueprint, Response
from pydantic import Field

from app.access import needs
from app.api.attachments import attachment
from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, Query, Routes
from app.api.replies import Shape, downloads, replies
from app.frames.packing import origin_near, packed
from twin.access.acting import Role
from twin.errors import InputError
from twin.export import csv_chunks, csv_file
from twin.history import views
from twin.history.history import Kept, Retention
from twin.history.rows import FINEST_S, GAP_S, STEPS_S
from twin.history.selection import Query as Wanted
from twin.history.selection import Selection
from twin.history.spreadsheet import POSITION_COLUMNS, position_rows
from twin.levels import LevelName
from twin.messages import Kind
from twin.twin import Twin

MOST_AS_JSON = 100_000
HISTORY = Shape("History", Kept, retention=Retention)
POSITION = Shape(
    "PastPosition",
    time=float,
    local_time=str,
    id=str,
    name=str,
    kind=Kind,
    x=float,
    y=float,
    floor=LevelName,
    radius_m=float | None,
    walked_m=float,
    after_gap=bool,
)
TRACKS = Shape(
    "Tracks",
    assets=[Shape("Track", id=str, name=str, kind=Kind, rows=int)],
    origin=[int],
    columns=str,
    stepS=float,
    gapS=float,
    share=float,
)


class PositionsQuery(Wanted):
    step_s: float = Field(default=FINEST_S, description=f"One of {STEPS_S}.")


def history_routes(twin: Twin) -> Blueprint:
    api = Routes("history")
    _table_routes(api, twin)
    _drawing_routes(api, twin)

    @api.get("/history")
    @replies(HISTORY)
    def get_history() -> Response:
        """How much history is kept, and its limits."""
        return reply(asdict(twin.history.kept()) | {"retention": twin.history.retention.model_dump()})

    @api.put("/history/retention")
    @needs(Role.ADMIN)
    @replies(HISTORY)
    def put_retention(wanted: Body[Retention]) -> Response:
        """Set how many days and megabytes of history are kept. What is past them is dropped at once."""
        change = wanted.model_dump(exclude_unset=True)
        twin.history.retain(twin.history.retention.model_copy(update=change))
        return get_history()

    return api


def _table_routes(api: Routes, twin: Twin) -> None:
    def batches(query: PositionsQuery) -> Iterator[list[tuple[Any, ...]]]:
        if query.step_s not in STEPS_S:
            raise InputError(f"step_s must be one of {', '.join(f'{each:g}' for each in STEPS_S)}.")
        time_zone = twin.production.tables.shop.time_zone
        return position_rows(twin.history, twin.history.select(query), query.step_s, time_zone)

    @api.get("/positions")
    @replies(positions=[POSITION])
    @computes
    def get_positions(query: Query[PositionsQuery]) -> Response:
        """Where assets were during a period, in order of time."""
        found: list[dict[str, Any]] = []
        for rows in batches(query):
            found += (dict(zip(POSITION_COLUMNS, row, strict=True)) for row in rows)
            if len(found) > MOST_AS_JSON:
                raise InputError(
                    f"That is over {MOST_AS_JSON:,} positions. Ask for less, for a longer step_s, "
                    "or for positions.csv, which has no limit."
                )
        return reply({"positions": found})

    @api.get("/positions.csv")
    @downloads("text/csv")
    @computes
    def download_positions(query: Query[PositionsQuery]) -> Response:
        """Where assets were during a period, as CSV of any length."""
        return attachment("positions.csv", csv_chunks(POSITION_COLUMNS, batches(query)))

    @api.get("/distances")
    @replies(distances=[views.Distance])
    @computes
    def get_distances(query: Query[Wanted]) -> Response:
        """How far each asset went during a period, and for how long it was tracked."""
        found = views.distances(twin.history, twin.history.select(query))
        return reply({"distances": [each._asdict() for each in found]})

    @api.get("/distances.csv")
    @downloads("text/csv")
    @computes
    def download_distances(query: Query[Wanted]) -> Response:
        """How far each asset went during a period, as CSV."""
        found = views.distances(twin.history, twin.history.select(query))
        return attachment("distances.csv", csv_file(views.Distance._fields, found))


def _drawing_routes(api: Routes, twin: Twin) -> None:
    """`assets/history/fetching.js` reads these."""

    @api.get("/history/replay")
    @replies(TRACKS)
    @computes
    def get_replay(query: Query[Wanted]) -> Response:
        """The tracks of a stretch of time, in the History page's own compact form."""
        selection = twin.history.select(query)
        return reply(_tracks_json(views.replay(twin.history, selection), selection))

    @api.get("/history/paths")
    @replies(TRACKS)
    @computes
    def get_paths(query: Query[Wanted]) -> Response:
        """A period's spaghetti diagram, in the History page's own compact form."""
        selection = twin.history.select(query)
        return reply(_tracks_json(views.paths(twin.history, selection), selection))

    @api.get("/history/heat")
    @replies(cell_m=float, x=[float], y=[float], spent_s=[float])
    @computes
    def get_heat(query: Query[Wanted]) -> Response:
        """Seconds spent in each square of the floor during a period, by its lower left corner."""
        heat = views.heat(twin.history, twin.history.select(query))
        return reply({"cell_m": heat.cell_m, **heat.cells.to_dict(as_series=False)})


def _tracks_json(tracks: views.Tracks, selection: Selection) -> dict[str, Any]:
    rows = tracks.rows
    x, y, radius_m = (rows[name].to_numpy() / 100 for name in ("x_cm", "y_cm", "radius_cm"))
    origin, time_s = origin_near(x, y), rows["time_ms"].to_numpy() / 1000 - selection.since_s
    assets = rows.group_by("id", maintain_order=True).agg(pl.col("name", "kind").last(), rows=pl.len())
    return {
        "assets": assets.to_dicts(),
        "origin": origin,
        "columns": packed([time_s, x - origin[0], y - origin[1], radius_m, rows["joined"].to_numpy()]),
        "stepS": tracks.step_s,
        "gapS": GAP_S,
        "share": tracks.share,
    }
