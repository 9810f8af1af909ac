"""The five steps of setting a site up. Each one's state is read from the twin, and never stored."""

from typing import NamedTuple

from layouts.plan.details import needs_scale
from models.locating.fitting import FEWEST_PLACES
from twin.devices.connections import BrokerState
from twin.radio.aligning import why_unalignable
from twin.radio.retraining import KIND as SURVEY_JOB
from twin.radio.shelf import ModelState
from twin.snapshot import Snapshot
from twin.twin import Twin
from twin.wording import counted, listed


class Link(NamedTuple):
    words: str
    path: str


class Step(NamedTuple):
    title: str
    done: bool
    words: str
    """What is there, or what to do about it."""
    link: Link
    needs_person: bool = False
    """Something has gone wrong."""


def is_empty(now: Snapshot) -> bool:
    return not (now.floors.plans or now.model or len(now.assets.ids))


def is_live(now: Snapshot) -> bool:
    return bool(len(now.assets.ids)) and not now.misfit


def steps(twin: Twin) -> list[Step]:
    return [*_plan_and_scale(twin), _devices(twin), _survey(twin), _live(twin)]


def next_of(all_steps: list[Step]) -> Step | None:
    return next((step for step in all_steps if not step.done), None)


def _plan_and_scale(twin: Twin) -> tuple[Step, Step]:
    drawings, plans = twin.drawings.all(), [each.plan for each in twin.snapshot.floors.plans.values()]
    plan = Step("Plan", False, "Upload a drawing, map, PDF or picture.", Link("Add a floor plan", "./plan"))
    scale = Step("Scale", False, "Say how large the plan is, in metres.", Link("Open the plan", "./plan"))
    if drawings:
        plan = Step(
            "Plan", True, f"{listed([each.name for each in drawings], 3)}.", Link("Open the plan", "./plan")
        )
    if unfinished := next((each for each in drawings if each.stored.problem), None):
        words = f"{unfinished.name} is not in use yet. Check its unit, scale and crop."
        if needs_scale(unfinished):
            words = f"Click two points of {unfinished.name}, and give the distance between them."
        scale = Step("Scale", False, words, Link("Set the scale", "./plan"))
    elif plans:
        sizes = [f"{each.width_m:,.1f} × {each.height_m:,.1f}\N{NO-BREAK SPACE}m" for each in plans]
        scale = Step(
            "Scale", True, f"The building measures {listed(sizes, 3)}.", Link("Check the size", "./plan")
        )
    return plan, scale


def _devices(twin: Twin) -> Step:
    status, devices = twin.connections.status, Link("Open Devices", "./devices")
    adopted = [name for name, tag in twin.tags.naming.tags.items() if tag.adopted]
    if own := {*adopted, *twin.sampling.recent_tags(), *twin.snapshot.assets.ids}:
        return Step("Devices", True, f"{counted(len(own), 'tag')} heard from or adopted.", devices)
    if strangers := twin.overheard.count():
        words = f"Receivers overhear {counted(strangers, 'tag')}. Only those that you adopt are tracked."
        return Step("Devices", False, words, Link("Adopt your tags", "./tags"))
    if status.state not in (BrokerState.NONE, BrokerState.CONNECTING, BrokerState.CONNECTED):
        words = f"The broker: {status.state}. {status.advice}"
        return Step("Devices", False, words, Link("Check the broker", "./devices"), needs_person=True)
    if status.state == BrokerState.CONNECTED:
        words = "The broker is connected, and no tag has been heard yet. Switch one on near a receiver."
        return Step("Devices", False, words, devices)
    words = "Give your MQTT broker's address, or paste the twin's address into a scanner."
    return Step("Devices", False, words, Link("Connect devices", "./devices"))


def _survey(twin: Twin) -> Step:
    now, surveys = twin.snapshot, Link("Open Surveys", "./surveys")
    live, align = twin.models.live_record(), Link("Align the survey", "./align")
    if now.misfit:
        return Step("Survey", False, now.misfit, align, needs_person=True)
    if live and now.floors.plans and not live.alignments and not why_unalignable(live):
        words = f"{live.outcome} A turned or mirrored survey may fit the building too, so look at it once."
        return Step("Survey", True, words, Link("Check the fit", "./align"))
    if live:
        return Step("Survey", True, live.outcome, surveys)
    for job in twin.jobs.unfinished(SURVEY_JOB):
        return Step("Survey", False, f"{job.name} is being learnt.", surveys)
    for waiting in twin.models.records.latest([ModelState.WAITING]):
        return Step(
            "Survey", False, f"{waiting.survey_name} does not fit the plan.", align, needs_person=True
        )
    if samples := len(twin.sampling.current(())):
        words = f"{counted(samples, 'sample')} recorded. A first model needs {FEWEST_PLACES} places."
        return Step("Survey", False, words, Link("Record another", "./radio#Survey"))
    if len(now.assets.ids) and not twin.sampling.recent_tags():
        return Step("Survey", True, "Your devices send positions of their own, and need none.", surveys)
    return Step(
        "Survey", False, "Teach the twin how each place sounds.", Link("Upload a survey", "./surveys")
    )


def _live(twin: Twin) -> Step:
    now, floor = twin.snapshot, Link("Watch the floor", "./")
    if is_live(now):
        heard = int(now.assets.seen(now.now_s).sum())
        return Step(
            "Live", True, f"{counted(len(now.assets.ids), 'asset')} located, {heard:,} just now.", floor
        )
    if now.model and twin.sampling.recent_tags() and not now.misfit:
        words = (
            "No tag has been located yet. If that lasts, the receivers go by other names in scans than in "
            f"the survey, which has {listed(list(now.model.radios), 3)}."
        )
        return Step("Live", False, words, floor)
    return Step("Live", False, "Tags appear on the plan with their next readings.", floor)
