"""Where assets have been."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import polars as pl
from flask import Blueprint, Response, request
from pydantic import Field

from app.access import needs
from app.api import body, query_options, reply
from app.frames import origin_near, packed
from twin.access.acting import Role
from twin.errors import InputError
from twin.history import views
from twin.history.history import Retention
from twin.history.rows import FINEST_S, GAP_S, STEPS_S
from twin.history.selection import Query, Selection
from twin.history.spreadsheet import POSITION_COLUMNS, csv_chunks, position_rows
from twin.messages import parse
from twin.twin import Twin

MOST_AS_JSON = 100_000


class PositionsQuery(Query):
    step_s: float = Field(default=FINEST_S, description=f"One of {STEPS_S}.")


def history_routes(twin: Twin) -> Blueprint:
    api = Blueprint("history", __name__, url_prefix="/api/v1")
    _table_routes(api, twin)
    _drawing_routes(api, twin)

    @api.get("/history")
    def get_history() -> Response:
        """How much history is kept, and its limits."""
        return reply(asdict(twin.history.kept()) | {"retention": twin.history.retention.model_dump()})

    @api.put("/history/retention")
    @needs(Role.ADMIN)
    def put_retention() -> Response:
        """Set how many days and megabytes of history are kept. What is past them is dropped at once."""
        change = body(Retention).model_dump(exclude_unset=True)
        twin.history.retain(twin.history.retention.model_copy(update=change))
        return get_history()

    return api


def _table_routes(api: Blueprint, twin: Twin) -> None:
    def batches(query: PositionsQuery) -> Iterator[list[tuple[Any, ...]]]:
        if query.step_s not in STEPS_S:
            raise InputError(f"step_s must be one of {', '.join(f'{each:g}' for each in STEPS_S)}.")
        time_zone = twin.production.tables.shop.time_zone
        return position_rows(twin.history, _selection(twin, query), query.step_s, time_zone)

    @api.get("/positions")
    def get_positions() -> Response:
        """Where assets were during a period, in order of time."""
        found: list[dict[str, Any]] = []
        for rows in batches(parse(PositionsQuery, _options())):
            found += (dict(zip(POSITION_COLUMNS, row, strict=True)) for row in rows)
            if len(found) > MOST_AS_JSON:
                raise InputError(
                    f"That is over {MOST_AS_JSON:,} positions. Ask for less, for a longer step_s, "
                    "or for positions.csv, which has no limit."
                )
        return reply({"positions": found})

    @api.get("/positions.csv")
    def download_positions() -> Response:
        """Where assets were during a period, as CSV of any length."""
        return _download(
            "positions", csv_chunks(POSITION_COLUMNS, batches(parse(PositionsQuery, _options())))
        )

    @api.get("/distances")
    def get_distances() -> Response:
        """How far each asset went during a period, and for how long it was tracked."""
        found = views.distances(twin.history, _selection(twin, parse(Query, _options())))
        return reply({"distances": [each._asdict() for each in found]})

    @api.get("/distances.csv")
    def download_distances() -> Response:
        """How far each asset went during a period, as CSV."""
        found = views.distances(twin.history, _selection(twin, parse(Query, _options())))
        return _download("distances", csv_chunks(views.Distance._fields, [found]))


def _drawing_routes(api: Blueprint, twin: Twin) -> None:
    """`assets/history/fetching.js` reads these."""

    @api.get("/history/replay")
    def get_replay() -> Response:
        """The tracks of a stretch of time, in the History page's own compact form."""
        selection = _selection(twin, parse(Query, _options()))
        return reply(_tracks_json(views.replay(twin.history, selection), selection))

    @api.get("/history/paths")
    def get_paths() -> Response:
        """A period's spaghetti diagram, in the History page's own compact form."""
        selection = _selection(twin, parse(Query, _options()))
        return reply(_tracks_json(views.paths(twin.history, selection), selection))

    @api.get("/history/heat")
    def get_heat() -> Response:
        """Seconds spent in each square of the floor during a period, by its lower left corner."""
        heat = views.heat(twin.history, _selection(twin, parse(Query, _options())))
        return reply({"cell_m": heat.cell_m, **heat.cells.to_dict(as_series=False)})


def _options() -> dict[str, Any]:
    return query_options() | {"tag": list(filter(None, request.args.getlist("tag")))}


def _selection(twin: Twin, query: Query) -> Selection:
    return twin.history.select(query, twin.production.tables.shop)


def _download(name: str, chunks: Iterator[bytes]) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}.csv"}
    return Response(chunks, mimetype="text/csv", headers=headers)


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
