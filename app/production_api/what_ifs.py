"""Routes that save, run and compare what-ifs."""

from typing import Any

from flask import Blueprint, Response, request

from app.api import body, reply
from twin.messages import parse
from twin.production.production import Production
from twin.production.shop import Part
from twin.production.what_if.scenario import Scenario
from twin.production.what_if.shelf import StoredWhatIf, WhatIfs, ran_together
from twin.production.what_if.trips import trips


class Chosen(Part):
    ids: list[int]


def add_routes(api: Blueprint, production: Production) -> None:
    what_ifs = production.what_ifs

    @api.get("/what-ifs")
    def get_what_ifs() -> Response:
        return reply({"what_ifs": [_summary(what_ifs, each) for each in what_ifs.stored.values()]})

    @api.post("/what-ifs")
    @api.put("/what-ifs/<int:what_if_id>")
    def run_what_if(what_if_id: int | None = None) -> Response:
        scenario = body(Scenario)
        stored = what_ifs.run(scenario.name, scenario.changes, scenario.trial, replacing=what_if_id)
        return reply(_summary(what_ifs, stored))

    @api.get("/what-ifs/<int:what_if_id>")
    def get_what_if(what_if_id: int) -> Response:
        return reply(_with_result(what_ifs, what_ifs.get(what_if_id)))

    @api.delete("/what-ifs/<int:what_if_id>")
    def remove_what_if(what_if_id: int) -> Response:
        what_ifs.remove(what_if_id)
        return get_what_ifs()

    @api.post("/what-ifs/runs")
    def run_what_ifs_again() -> Response:
        return reply({"job": what_ifs.run_again(body(Chosen).ids).id})

    @api.get("/what-ifs/comparison")
    def compare_what_ifs() -> Response:
        chosen = what_ifs.several(parse(Chosen, {"ids": request.args.getlist("id")}).ids)
        found = [_with_result(what_ifs, each) for each in chosen]
        return reply({"comparable": ran_together(chosen), "what_ifs": found})

    @api.post("/what-ifs/preview")
    def preview_what_if() -> Response:
        sketch = what_ifs.sketch(body(Scenario).changes).checked()
        found = [
            {
                "machines": trip.machines,
                "before_m": trip.before.length_m if trip.before else None,
                "after_m": trip.after.length_m if trip.after else None,
                "points": trip.after.points if trip.after else None,
            }
            for trip in trips(sketch)
        ]
        return reply({"words": [line.words for line in sketch.lines], "trips": found})


def _summary(what_ifs: WhatIfs, stored: StoredWhatIf) -> dict[str, Any]:
    job = what_ifs.pending(stored)
    state = {"state": job.state if job else "done", "message": job.message if job else None}
    return {"id": stored.id, "job": stored.job_id, **state, **stored.scenario.model_dump()}


def _with_result(what_ifs: WhatIfs, stored: StoredWhatIf) -> dict[str, Any]:
    return _summary(what_ifs, stored) | stored.model_dump(include={"result"})
