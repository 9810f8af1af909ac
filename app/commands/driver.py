"""The command that trains the driver for a site."""

import json
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.options import AsJson
from twin.errors import InputError

if TYPE_CHECKING:
    from twin.jobs.jobs import Job
    from twin.twin import Twin

POLL_S = 0.2


def train(
    site: Annotated[str, Argument(help="A site that has a plan: its file, or a database URL.")],
    minutes: Annotated[float | None, Option(help="How long to train. By default 5.")] = None,
    exam_trips: Annotated[int | None, Option(help="Held-out trips for each driver. By default 300.")] = None,
    floor: Annotated[str | None, Option(help="By default the one with most assets.")] = None,
    seed: Annotated[int | None, Option(help="By default a new one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Refine the driver in a simulation of a site's plan, and adopt it if it does better on held-out trips.

    Example: floortwin driver train plant.floortwin --minutes 5
    """
    from twin.jobs.jobs import JobState
    from twin.store.database import Database
    from twin.twin import Twin

    if "://" not in site and not Path(site).is_file():
        raise InputError(f"There is no site {site}. Make one with: floortwin plan FILE --site {site}")
    chosen = {"exam_trips": exam_trips, "floor": floor, "seed": seed}
    with Database(site) as database, Twin(database) as twin:
        job = twin.drivers.train(
            minutes, **{name: value for name, value in chosen.items() if value is not None}
        )
        try:
            job = _watch(twin, job)
        finally:
            twin.jobs.cancel(job.id)  # or an interrupted training would start again with the server
        training = twin.drivers.latest()
    if job.state != JobState.DONE or not (training and training.before and training.after):
        raise InputError(job.message)
    if as_json:
        print(json.dumps(training.model_dump(mode="json", include={"state", "curve", "before", "after"})))
        return
    for name, marks in (("Before", training.before), ("After", training.after)):
        took = f", in {marks.mean_time_s:.1f} s on average" if marks.mean_time_s else ""
        print(f"{name}: {marks.arrived} of {marks.trips} simulated trips arrive without a contact{took}")
    print(job.message)


def _watch(twin: "Twin", job: "Job") -> "Job":
    """Print the reward curve as it grows, until the job has ended."""
    printed = 0
    while not job.ended:
        time.sleep(POLL_S)
        job, training = twin.jobs.get(job.id), twin.drivers.latest()
        for seconds, reward, arrived in training.curve[printed:] if training else ():
            print(f"{seconds:4.0f} s: reward {reward:.2f}, {arrived:.1%} arrive", file=sys.stderr)
            printed += 1
    return job
