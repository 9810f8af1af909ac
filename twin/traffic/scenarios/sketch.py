"""Writes a scenario from junctions, roads and demand that are given in code."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, ElementTree, SubElement

from twin.traffic.scenarios.programs import run_program

MADE_UP_DEMAND = "made-up-demand.rou.xml"
"""The label travels with the file, wherever the scenario is copied."""
PLAIN_FILES = {"nodes": "--node-files", "edges": "--edge-files", "connections": "--connection-files"}
AREA_LOOKS = {
    "green": ("200,225,190", -4),
    "water": ("180,210,230", -3),
    "yard": ("225,225,220", -2),
    "building": ("190,190,195", -1),
}
"""The colour and layer of each kind of scenery, for those who open a scenario in SUMO's own viewer."""


def add(parent: Element, tag: str, **attributes: object) -> Element:
    """Adds one of SUMO's elements. `from_` stands for `from`, and None leaves an attribute out."""
    given = {name.rstrip("_"): _text(value) for name, value in attributes.items() if value is not None}
    return SubElement(parent, tag, given)


def add_area(additional: Element, kind: str, name: str, outline: Sequence[object]) -> None:
    """Scenery: a building, water, a green or a yard."""
    colour, layer = AREA_LOOKS[kind]
    look = {"color": colour, "layer": layer, "fill": 1}
    area = add(additional, "poly", id=f"area{len(additional)}", type=kind, shape=list(outline), **look)
    if name:
        add(area, "param", key="name", value=name)


def add_turn_lane(edge: Element, other_lanes: int, length_m: float) -> None:
    """Makes the edge's leftmost lane begin only near its end, from where the edge is called ID.turn.

    A pavement counts among the other lanes.
    """
    add(edge, "split", pos=0, lanes=list(range(other_lanes)))
    add(edge, "split", pos=-length_m, lanes=list(range(other_lanes + 1)), idAfter=f"{edge.get('id')}.turn")


def write_xml(root: Element, path: Path) -> None:
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _text(value: object) -> str:
    if isinstance(value, float):
        return str(round(value, 6))
    if isinstance(value, tuple):  # a point
        return ",".join(map(_text, value))
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return str(value)


class Sketch:
    """Fill its five parts with `add`, in SUMO's plain XML, and then `write` it."""

    def __init__(self) -> None:
        self.nodes = Element("nodes")
        self.edges = Element("edges")
        self.connections = Element("connections")
        self.additional = Element("additional")
        self.demand = Element("routes")

    def write(self, folder: Path, name: str, end_s: float, netconvert: Sequence[str] = ()) -> Path:
        """Returns the sumocfg."""
        folder.mkdir(parents=True, exist_ok=True)
        arguments = ["-o", "net.xml", "--offset.disable-normalization", "--no-turnarounds", *netconvert]
        with TemporaryDirectory() as plain:
            for part in (self.nodes, self.edges, self.connections):
                write_xml(part, Path(plain, f"{part.tag}.xml"))
                arguments += [PLAIN_FILES[part.tag], f"{part.tag}.xml"]
            run_program("netconvert", arguments, Path(plain))
            shutil.copyfile(Path(plain, "net.xml"), folder / f"{name}.net.xml")
        return write_around_network(folder, name, end_s, self.demand, self.additional)


def write_around_network(folder: Path, name: str, end_s: float, demand: Element, additional: Element) -> Path:
    """Completes a scenario whose NAME.net.xml is in the folder, and returns its sumocfg."""
    # SUMO skips whatever is out of order.
    demand[:] = sorted(demand, key=lambda each: float(each.get("depart", each.get("begin", "-1"))))
    write_xml(demand, folder / MADE_UP_DEMAND)
    write_xml(additional, folder / f"{name}.add.xml")
    config = Element("configuration")
    add(config, "net-file", value=f"{name}.net.xml")
    add(config, "route-files", value=MADE_UP_DEMAND)
    add(config, "additional-files", value=f"{name}.add.xml")
    add(config, "end", value=end_s)
    write_xml(config, folder / f"{name}.sumocfg")
    return folder / f"{name}.sumocfg"
