"""Fills a site for the demo, by the same readers and training that a real one goes through."""

import hashlib
import io
from contextlib import nullcontext, suppress
from pathlib import Path

from twin.demo.areas import SILENT, areas
from twin.demo.chassis import Sensing
from twin.demo.places import FINISHED_GOODS, LAB_PLACES, spread_stations
from twin.demo.radio import RadioField
from twin.demo.simulation import usual_robots
from twin.errors import InputError
from twin.plan.options import PlanOptions
from twin.plan.places import Station
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.siting import Siting
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.floors import Floors, add_plan_file, load_floors
from twin.site.places import Places
from twin.store import schema
from twin.store.database import Database
from twin.store.files import add_file, file_on_disk
from twin.store.records import Records
from twin.watch.rules import Rule

LAB = Path(__file__).with_name("lab.dxf")
FIRST_OPTIONS = {"unit", "walls", "roles", "metres_per_pixel", "origin_px", "x_axis", "y_axis"}


def demo_identity(path: Path, options: PlanOptions) -> str:
    """Later options count only when they are set, so that an earlier release's demo is known again."""
    counted = FIRST_OPTIONS | options.model_dump(exclude_defaults=True).keys()
    text = options.model_dump_json(include=counted)
    return hashlib.sha256(path.read_bytes() + text.encode()).hexdigest()[:12]


def fill_demo_site(
    database: Database, path: Path, options: PlanOptions, now_s: float, sensing: Sensing = "scanner"
) -> RadioField:
    """Add the plan, a quick survey of it and some places, unless an earlier run has.

    Robots without a scanner need a better survey than that, and get the thorough one.
    """
    shelf = ModelShelf(database)
    identity = demo_identity(path, options)
    if database.setting("simulated") not in (None, identity):
        raise InputError(f"{database.name} holds the demo of another plan. Give --site a new name.")
    if not database.setting("simulated"):
        from twin.plan.read import read_plan

        if load_floors(database).plans or shelf.records.latest():
            raise InputError(
                f"{database.name} is a real site, and the demo would fill it with simulated data."
            )
        with database.write():
            add_plan_file(database, path, read_plan(path, options), options)
            database.set_setting("simulated", identity)

    floors = load_floors(database)
    radio = RadioField(floors.plans[None].drawn)
    if not shelf.records.latest():
        spots = radio.access_points.round(2).tolist()
        Siting(database).place(
            [AccessPoint(name, *spot) for name, spot in zip(radio.names, spots, strict=True)]
        )
        _learn(database, "simulated-quick-survey.csv", radio.quick_survey(), floors, now_s)
    if sensing == "radio" and not database.setting("demo surveyed thoroughly"):
        _learn(database, "simulated-thorough-survey.csv", radio.sample_survey(), floors, now_s)
        database.set_setting("demo surveyed thoroughly", True)
    is_lab, marked = identity == demo_identity(LAB, PlanOptions()), [floors]
    places = Places(database, lambda: marked[-1], dict, marked.append, nullcontext())
    if not database.setting("demo places"):
        _mark_places(places, floors, is_lab)
        database.set_setting("demo places", True)
    if not database.setting("demo rules"):
        with database.write():
            _mark_areas(database, places, marked[-1], is_lab)
            database.set_setting("demo rules", True)
    return radio


def _learn(database: Database, name: str, survey_csv: bytes, floors: Floors, now_s: float) -> None:
    from twin.radio.trained import train_on_file

    file_id = add_file(database, name, io.BytesIO(survey_csv))
    with file_on_disk(database, file_id) as survey:
        ModelShelf(database).add(train_on_file(survey, SurveyOptions(), Recipe()), [file_id], floors, now_s)


def _mark_areas(database: Database, places: Places, floors: Floors, is_lab: bool) -> None:
    rules = Records(database, schema.rules, Rule)
    for zone, rule in areas(floors, is_lab):
        with suppress(InputError):
            rules.add(rule.changed(zone_id=places.add_zone(zone).id).completed())
    rules.add(SILENT.completed())


def _mark_places(places: Places, floors: Floors, is_lab: bool) -> None:
    routes = floors.plans[None].routes
    for place in (*LAB_PLACES, FINISHED_GOODS) if is_lab else spread_stations(routes, usual_robots(routes)):
        with suppress(InputError):  # the operator may have been there first
            if isinstance(place, Station):
                places.add_station(place)
            else:
                places.add_zone(place)
