import ezdxf
import numpy as np
import pytest
import shapely

from twin.plan.options import PlanOptions
from twin.plan.read import read_plan


class Drafter:
    """Draws a DXF file and reads it back as a plan."""

    def __init__(self, path, units=6, version="R2010"):
        self.path = path
        self.document = ezdxf.new(version, units=units)
        self.space = self.document.modelspace()

    def line(self, start, end, layer="Walls", **attributes):
        return self.space.add_line(start, end, {"layer": layer, **attributes})

    def outline(self, shape, layer="Walls"):
        for part in shapely.get_parts(shape.boundary if shape.area else shape):
            self.space.add_lwpolyline(part.coords, dxfattribs={"layer": layer})

    def box(self, left, bottom, right, top, layer="Walls"):
        self.outline(shapely.box(left, bottom, right, top), layer)

    def text(self, text, x, y, layer="Walls"):
        entity = self.space.add_text(text, height=0.25, dxfattribs={"layer": layer})
        entity.set_placement((x, y), align=ezdxf.enums.TextEntityAlignment.MIDDLE_CENTER)

    def two_rooms(self, layer="Walls"):
        """20 × 10 m with double walls, split at x = 10 but for a doorway from y = 4 to 5."""
        walls = (
            shapely.box(0, 0, 20, 10) - shapely.box(0.2, 0.2, 9.9, 9.8) - shapely.box(10.1, 0.2, 19.8, 9.8)
        )
        self.outline(walls - shapely.box(9, 4, 11, 5), layer)

    def door(self, x, y, layer="Doors"):
        """Hinged at (x, y), closed along +y and open along +x."""
        self.space.add_arc((x, y), 1, 0, 90, dxfattribs={"layer": layer})
        self.line((x, y), (x + 1, y), layer)

    def scale(self, factor):
        for entity in self.space:
            entity.scale_uniform(factor)

    def read(self, **options):
        self.document.saveas(self.path)
        return read_plan(self.path, PlanOptions(**options))


@pytest.fixture(scope="session")
def new_drafter(tmp_path_factory):
    return lambda **settings: Drafter(tmp_path_factory.mktemp("drawing") / "plan.dxf", **settings)


@pytest.fixture
def drafter(new_drafter):
    return new_drafter()


@pytest.fixture(scope="session")
def can_drive():
    """Whether a robot of 0.3 m radius can visit all the places, judged without the route planner."""

    def check(plan, *places):
        blocked = shapely.union_all(
            shapely.buffer(shapely.get_parts(shapely.get_parts(plan.obstacles)), 0.3, quad_segs=4)
        )
        floors = shapely.get_parts(plan.footprint - blocked)
        return any(shapely.contains_xy(floor, *np.transpose(places)).all() for floor in floors)

    return check
