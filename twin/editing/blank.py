"""A floor that starts from nothing: four outer walls, stored as a drawing like any other."""

import io
from itertools import pairwise
from typing import Annotated

import shapely
from pydantic import Field

from twin.editing.things import DecimalComma
from twin.messages import Floor, Message
from twin.plan.archive import plan_to_bytes
from twin.plan.model import Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.site.floors import StoredPlan, store_plan
from twin.store.database import Database
from twin.store.files import add_file

NAME, LAYER = "empty-floor.dxf", "Walls"

Side = Annotated[float, Field(ge=2, le=1000), DecimalComma]


class BlankFloor(Message):
    floor: Floor = 0
    width_m: Side
    depth_m: Side


def store_blank(database: Database, blank: BlankFloor) -> None:
    hall = shapely.box(0, 0, blank.width_m, blank.depth_m)
    walls = list(pairwise(hall.exterior.coords))
    layer = Layer(LAYER, Role.WALL, shapely.MultiLineString(walls), shapely.GeometryCollection())
    # A plan can always be read again from its file.
    lines = "".join(
        f"0\nLINE\n8\n{LAYER}\n10\n{x0}\n20\n{y0}\n11\n{x1}\n21\n{y1}\n" for (x0, y0), (x1, y1) in walls
    )
    file_id = add_file(
        database, NAME, io.BytesIO(f"0\nSECTION\n2\nENTITIES\n{lines}0\nENDSEC\n0\nEOF\n".encode())
    )
    stored = StoredPlan(file_ids=(file_id,), options=PlanOptions(unit="m"), floor=blank.floor)
    store_plan(database, stored, plan_to_bytes(Plan(NAME, "m", (layer,), hall)))
