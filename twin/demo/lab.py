"""Draws the demo's lab, 51 × 30 ft, as a CAD user would. All lengths here are in feet.

`python -m twin.demo.lab` rewrites `lab.dxf`.
"""

from pathlib import Path

import ezdxf
from ezdxf.document import Drawing
from ezdxf.enums import InsertUnits, TextEntityAlignment
from ezdxf.filemanagement import new
from ezdxf.layouts.blocklayout import BlockLayout
from ezdxf.layouts.layout import Modelspace
from shapely import MultiPolygon, box

LAB_DXF = Path(__file__).with_name("lab.dxf")
WIDTH_FT, DEPTH_FT, WALL_FT = 51.0, 30.0, 0.5
LAYER_COLOURS = {"A-WALL": 7, "A-GLAZ": 4, "A-DOOR": 3, "Q-EQPM": 5, "I-FURN": 30, "A-ANNO-DIMS": 8}

Rectangle = tuple[float, float, float, float]
"""Left, bottom, right, top."""
Circle = tuple[float, float, float]
"""x, y, radius."""

DOORWAYS: tuple[Rectangle, ...] = ((4, 0, 10, WALL_FT), (WIDTH_FT - WALL_FT, 4.5, WIDTH_FT, 8))
WINDOWS: tuple[Rectangle, ...] = (
    (0, 5, WALL_FT, 10),
    (0, 12, WALL_FT, 17),
    (WIDTH_FT - WALL_FT, 12, WIDTH_FT, 17),
    (31, 0, 37, WALL_FT),
    (39, 0, 45, WALL_FT),
)


def draw_lab() -> Drawing:
    document = new("R2000", units=InsertUnits.Feet)
    for name, colour in LAYER_COLOURS.items():
        document.layers.add(name, color=colour)
    document.layers.add("A-ANNO-TEXT", color=7)
    floor = document.modelspace()
    _draw_walls(floor)
    _draw_doors(document)
    _draw_machines(document)
    _draw_furniture(document)
    _draw_dimensions(floor)
    return document


def _corners(rectangle: Rectangle) -> list[tuple[float, float]]:
    left, bottom, right, top = rectangle
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _block(
    document: Drawing, name: str, rectangles: list[Rectangle], circles: list[Circle] | None = None
) -> BlockLayout:
    block: BlockLayout = document.blocks.new(name)
    for rectangle in rectangles:
        block.add_lwpolyline(_corners(rectangle), close=True)
    for x, y, radius in circles or ():
        block.add_circle((x, y), radius)
    return block


def _draw_walls(floor: Modelspace) -> None:
    ring = box(0, 0, WIDTH_FT, DEPTH_FT) - box(WALL_FT, WALL_FT, WIDTH_FT - WALL_FT, DEPTH_FT - WALL_FT)
    for piece in (ring - MultiPolygon([box(*opening) for opening in DOORWAYS + WINDOWS])).geoms:
        floor.add_lwpolyline(piece.exterior.coords[:-1], close=True, dxfattribs={"layer": "A-WALL"})
    for window in WINDOWS:
        pane = box(*window).buffer(-0.17, join_style="mitre")
        floor.add_lwpolyline(pane.exterior.coords[:-1], close=True, dxfattribs={"layer": "A-GLAZ"})


def _draw_doors(document: Drawing) -> None:
    """The block is a leaf one foot wide, hinged at its origin."""
    _block(document, "DOOR", [(0, 0, 0.04, 1)]).add_arc((0, 0), 1, 0, 90)
    for hinge, xscale, yscale, rotation in (
        ((4, WALL_FT), 3, 3, 0),
        ((10, WALL_FT), -3, 3, 0),
        ((WIDTH_FT - WALL_FT, 4.5), 3.5, 3.5, 90),
    ):
        placement = {"layer": "A-DOOR", "xscale": xscale, "yscale": yscale, "rotation": rotation}
        document.modelspace().add_blockref("DOOR", hinge, placement)


def _draw_machines(document: Drawing) -> None:
    """Each block is centred on its origin, and keeps its middle clear for the label."""
    cell = _block(
        document,
        "CELL",
        [(-4.7, -4.3, 4.7, 4.3), (-4.2, 1.2, -0.4, 3.8), (-3.4, 1.8, -1.2, 3.2), (0.4, 1.2, 4.2, 3.8)],
        [(2.3, 2.5, 0.8), (-2.4, -2.5, 1.2), (-2.4, -2.5, 0.45)],
    )
    for x in (0.2, 1.2, 2.2, 3.2):
        cell.add_lwpolyline(_corners((x, -3.5, x + 1, -1.7)), close=True)
    _block(
        document, "LASER", [(-2.5, -2.8, 2.5, 2.8), (-2, 1, 0.6, 2.3), (-2, -2.3, 2, -1.3)], [(1.5, 1.7, 0.5)]
    )
    _block(document, "JET", [(-2.4, -2.1, 2.4, 2.1), (-1.9, 1, 1.9, 1.5), (-1.2, -1.7, 1.2, -1)])
    _block(
        document, "SCANNER", [(-2.3, -2.3, 2.3, 2.3), (-1.2, -1.9, 1.2, -1.3)], [(0, 1.4, 0.6), (0, 1.4, 0.2)]
    )
    _block(
        document,
        "CMM",
        [(-2.4, -2.8, 2.4, 2.8), (-1.9, -2.3, 1.9, 2.3), (-2.2, 1, 2.2, 1.6)],
        [(0.6, 1.3, 0.2)],
    )
    _block(
        document,
        "BINDER",
        [(-2.5, -2.4, 2.5, 2.4), (-2, 0.9, -0.2, 1.9), (0.2, 0.9, 2, 1.9), (-2, -1.9, 2, -1.3)],
    )
    floor = document.modelspace()
    for label, block, x, y in (
        ("FMC 1", "CELL", 5.6, 24.8),
        ("Laser printer", "LASER", 13.7, 26.3),
        ("Jet printer", "JET", 19.6, 27.0),
        ("3D scanner", "SCANNER", 25.4, 26.8),
        ("CMM", "CMM", 31.3, 26.3),
        ("Binder jet", "BINDER", 37.3, 26.7),
        ("FMC 2", "CELL", 45.4, 24.8),
    ):
        mirrored = label == "FMC 2"
        floor.add_blockref(block, (x, y), {"layer": "Q-EQPM", "xscale": -1 if mirrored else 1})
        text = floor.add_text(label, height=0.45, dxfattribs={"layer": "A-ANNO-TEXT"})
        text.set_placement((x, y), align=TextEntityAlignment.MIDDLE_CENTER)


def _draw_furniture(document: Drawing) -> None:
    _block(document, "BENCH", [(0, 0, 9, 3.5), (0.3, 0.3, 4.35, 3.2), (4.65, 0.3, 8.7, 3.2)])
    _block(document, "RACK", [(0, 0, 3.5, 2.6), (0.35, 0.35, 3.15, 2.25)])
    _block(document, "DESK", [(0, 0, 5, 2.3), (1.6, 0.3, 3.4, 0.55), (1.8, 1.1, 3.2, 1.6)])
    for block, corner, rotation, count, pitch_ft in (
        ("BENCH", (8, 10.5), 0, 1, 0),
        ("BENCH", (34, 11.5), 0, 1, 0),
        ("RACK", (26.8, 7.8), 90, 3, 3.5),
        ("RACK", (13, 0.5), 0, 2, 3.5),
        ("DESK", (32, 0.5), 0, 2, 5.5),
    ):
        placement = {"layer": "I-FURN", "rotation": rotation}
        document.modelspace().add_blockref(block, corner, placement).grid((1, count), (0, pitch_ft))


def _draw_dimensions(floor: Modelspace) -> None:
    style = {"dimtxt": 0.5, "dimtsz": 0.25, "dimexo": 0.3, "dimexe": 0.3, "dimgap": 0.2, "dimtad": 1}
    for base, end, angle, length_ft in (
        ((0, -1.3), (WIDTH_FT, 0), 0, WIDTH_FT),
        ((-1.3, 0), (0, DEPTH_FT), 90, DEPTH_FT),
    ):
        floor.add_linear_dim(
            base,
            (0, 0),
            end,
            angle=angle,
            text=f"{length_ft:g}'-0\"",
            dimstyle="Standard",
            override=style,
            dxfattribs={"layer": "A-ANNO-DIMS"},
        ).render()


if __name__ == "__main__":
    # Fixed dates and identifiers keep the committed file unchanged unless the drawing is.
    ezdxf.options.write_fixed_meta_data_for_testing = True  # type: ignore[attr-defined]
    draw_lab().saveas(LAB_DXF)
