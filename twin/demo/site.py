"""Fills a site for the demo, by the same readers and training that a real one goes through."""

import hashlib
import io
from pathlib import Path

from twin.demo.radio import RadioField
from twin.errors import InputError
from twin.floors import add_plan_file, load_floors
from twin.plan.options import PlanOptions
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import ModelShelf
from twin.radio.siting import Siting
from twin.radio.workbench.path_loss import AccessPoint
from twin.store.database import Database
from twin.store.files import add_file, file_on_disk

LAB = Path(__file__).with_name("lab.dxf")


def demo_identity(path: Path, options: PlanOptions) -> str:
    return hashlib.sha256(path.read_bytes() + options.model_dump_json().encode()).hexdigest()[:12]


def fill_demo_site(database: Database, path: Path, options: PlanOptions, now_s: float) -> RadioField:
    """Add the plan and a quick survey of it, unless the site has them from an earlier run."""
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
    radio = RadioField(floors.plans[None].plan)
    if not shelf.records.latest():
        from twin.radio.trained import train_on_file

        spots = radio.access_points.round(2).tolist()
        Siting(database).place(
            [AccessPoint(name, *spot) for name, spot in zip(radio.names, spots, strict=True)]
        )
        file_id = add_file(database, "simulated-quick-survey.csv", io.BytesIO(radio.quick_survey()))
        with file_on_disk(database, file_id) as survey:
            shelf.add(train_on_file(survey, SurveyOptions(), Recipe()), [file_id], floors, now_s)
    return radio
