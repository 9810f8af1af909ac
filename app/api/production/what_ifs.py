"""Routes that save, run and compare what-ifs."""

from typing import Any

from flask import Response
from pydantic import Field

from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, Query, Routes
from app.api.replies import Shape, replies, starts_a_job
from twin.jobs.jobs import JobState
from twin.messages import Message, Point
from twin.production.production import Production
from twin.production.shop import Part
from twin.production.what_if.scenario import Scenario
from twin.production.what_if.shelf import StoredWhatIf, WhatIfs, ran_together
from twin.production.what_if.trips import trips

SUMMARY = Shape("WhatIfSummary", Scenario, id=int, job=int, state=JobState, message=str | None)
WHAT_IFS = Shape("WhatIfs", what_ifs=[SUMMARY])
WITH_RESULT = Shape("WhatIfWithResult", SUMMARY, Shape("", StoredWhatIf, only=("result",)))
TRIP = Shape(
    "Trip", machines=tuple[str, str], before_m=float | None, after_m=float | None, points=([Point], None)
)


class Chosen(Part):
    ids: list[int]


class Compared(Message):
    id: list[int] = Field([], description="Once for each what-if.")


def add_routes(api: Routes, production: Production) -> None:
    _saved_routes(api, production.what_ifs)
    _comparing_routes(api, production.what_ifs)


def _saved_routes(api: Routes, what_ifs: WhatIfs) -> None:
    def run(scenario: Scenario, replacing: int | None) -> Response:
        stored = what_ifs.run(scenario.name, scenario.changes, scenario.trial, replacing=replacing)
        return reply(_summary(what_ifs, stored))

    @api.get("/what-ifs")
    @replies(WHAT_IFS)
    def get_what_ifs() -> Response:
        """List the what-ifs, newest first, without their results."""
        return reply({"what_ifs": [_summary(what_ifs, each) for each in what_ifs.stored.values()]})

    @api.post("/what-ifs")
    @replies(SUMMARY)
    @computes
    def run_what_if(scenario: Body[Scenario]) -> Response:
        """Save a scenario, and run it."""
        return run(scenario, replacing=None)

    @api.put("/what-ifs/<int:what_if_id>")
    @replies(SUMMARY)
    @computes
    def replace_what_if(what_if_id: int, scenario: Body[Scenario]) -> Response:
        """Replace a saved scenario, and run it."""
        return run(scenario, replacing=what_if_id)

    @api.get("/what-ifs/<int:what_if_id>")
    @replies(WITH_RESULT)
    def get_what_if(what_if_id: int) -> Response:
        """Read a what-if. Its result is null until a run has ended."""
        return reply(_with_result(what_ifs, what_ifs.get(what_if_id)))

    @api.delete("/what-ifs/<int:what_if_id>")
    @replies(WHAT_IFS)
    def remove_what_if(what_if_id: int) -> Response:
        """Remove a what-if."""
        what_ifs.remove(what_if_id)
        return get_what_ifs()


def _comparing_routes(api: Routes, what_ifs: WhatIfs) -> None:
    @api.post("/what-ifs/runs")
    @starts_a_job
    @computes
    def run_what_ifs_again(chosen: Body[Chosen]) -> Response:
        """Run several what-ifs again, together and from now."""
        return reply({"job": what_ifs.run_again(chosen.ids).id})

    @api.get("/what-ifs/comparison")
    @replies(comparable=bool, what_ifs=[WITH_RESULT])
    def compare_what_ifs(wanted: Query[Compared]) -> Response:
        """Read several what-ifs, and whether they were run together."""
        chosen = what_ifs.several(wanted.id)
        found = [_with_result(what_ifs, each) for each in chosen]
        return reply({"comparable": ran_together(chosen), "what_ifs": found})

    @api.post("/what-ifs/preview")
    @replies(words=[str], trips=[TRIP])
    @computes
    def preview_what_if(scenario: Body[Scenario]) -> Response:
        """Check a scenario's changes against the shop and the plan, and save nothing."""
        sketch = what_ifs.sketch(scenario.changes).checked()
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
