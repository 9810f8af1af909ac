"""Makes a scenario of an OpenStreetMap extract: its streets, its scenery, and an hour of made-up trips."""

from pathlib import Path, PurePosixPath
from random import Random
from typing import Any
from xml.etree.ElementTree import Element, parse

import networkx as nx
import sumolib

from twin.errors import InputError
from twin.traffic.scenarios.markup import Attributes, copy_xml
from twin.traffic.scenarios.programs import run_program
from twin.traffic.scenarios.sketch import add, add_area, write_around_network, write_xml
from twin.traffic.scenarios.sources import Sources

ENDINGS = (".osm", ".osm.xml", ".osm.gz", ".osm.bz2", ".osm.xml.gz", ".osm.xml.bz2")
DURATION_S = 3600
TRIPS_PER_LANE_KM = 40
MIN_TRIPS, MAX_TRIPS = 200, 4000
MAX_ORIGINS = 100
MAX_TRIPS_PER_LANE = 300
"""From one origin, in the hour."""

ATTRIBUTES = {"id", "lat", "lon", "ref", "type", "role", "k", "v", "action", "visible"}
TAGS = {"node", "way", "relation", "nd", "member", "tag"}
NETCONVERT = (
    *(
        "--keep-edges.by-vclass",
        "passenger",
        "--keep-edges.components",
        "1",
        "--no-turnarounds.except-deadend",
    ),
    *("--geometry.remove", "--ramps.guess", "--junctions.join", "--osm.turn-lanes", "--output.street-names"),
    *("--tls.guess-signals", "--tls.discard-simple", "--tls.join", "--no-warnings"),
)
AREAS = {
    "building": ("building",),
    "water": ("natural.water", "waterway.riverbank", "waterway.dock", "landuse.basin", "landuse.reservoir"),
    "green": ("leisure.park", "natural.wood", "landuse.forest", "landuse.grass", "landuse.meadow"),
    "yard": ("amenity.parking", "landuse.industrial"),
}


def convert(sources: Sources, extract: PurePosixPath, folder: Path) -> Path:
    """Returns the sumocfg. If the map shows no signals, they are guessed from the size of the roads."""
    has_signals = has_roads = False

    def keep(tag: str, attributes: Attributes, parent: str) -> Attributes | None:
        nonlocal has_signals, has_roads
        if not parent and tag != "osm":
            raise InputError(f"{extract.name} is not an OpenStreetMap extract: it starts with <{tag}>.")
        if attributes.get("k") == "highway":
            has_roads |= parent == "way"
            has_signals |= attributes.get("v") == "traffic_signals"
        wanted = tag in TAGS or not parent
        return {name: value for name, value in attributes.items() if name in ATTRIBUTES} if wanted else None

    copy_xml(sources, extract, folder / "map.osm", keep)
    if not has_roads:
        raise InputError(f"{extract.name} holds no roads. Export an area with streets in it.")
    try:
        guess = [] if has_signals else ["--tls.guess"]
        run_program(
            "netconvert", ["--osm-files", "map.osm", "-o", "map.net.xml", *NETCONVERT, *guess], folder
        )
        scenery = _scenery(folder)
    except InputError as error:
        reason = (
            str(error).replace("map.osm", extract.name).replace("No edges loaded", "None is open to cars")
        )
        raise InputError(f"SUMO cannot make roads of {extract.name}: {reason}") from None
    demand = _trips(sumolib.net.readNet(str(folder / "map.net.xml")))
    if not len(demand):
        raise InputError(
            f"{extract.name} holds no roads that cars may use. Export an area with streets in it."
        )
    return write_around_network(folder, "map", DURATION_S, demand, scenery)


def _scenery(folder: Path) -> Element:
    types = Element("polygonTypes")
    for kind, tags in AREAS.items():
        for tag in tags:
            add(types, "polygonType", id=tag, name=kind)
    write_xml(types, folder / "areas.typ.xml")
    files = ["--osm-files", "map.osm", "-n", "map.net.xml", "--type-file", "areas.typ.xml", "-o", "areas.xml"]
    run_program("polyconvert", [*files, "--discard", "--all-attributes", "--no-warnings"], folder)
    scenery = Element("additional")
    for area in parse(folder / "areas.xml").iterfind("poly"):
        outline = area.get("shape", "").split()
        if len(outline) > 3 and outline[0] == outline[-1]:
            names = [each.attrib["value"] for each in area.iterfind("param[@key='name']")]
            add_area(scenery, area.attrib["type"].partition(".")[0], "".join(names), outline)
    return scenery


def _trips(network: Any) -> Element:
    """More on larger roads, and most of them into and out of the area."""
    random = Random(0)
    roads = nx.DiGraph()
    for edge in network.getEdges():
        if edge.allows("passenger"):
            roads.add_node(edge)
            roads.add_edges_from((edge, onward) for onward in edge.getAllowedOutgoing("passenger"))
    weights = {
        edge: edge.getLaneNumber()
        * edge.getSpeed() ** 2
        * (500 if edge.is_fringe() else min(edge.getLength(), 100))
        for edge in roads
    }
    lane_km = sum(edge.getLength() * edge.getLaneNumber() for edge in roads) / 1000
    total = min(max(lane_km * TRIPS_PER_LANE_KM, MIN_TRIPS), MAX_TRIPS)
    starts = [edge for edge in roads if roads.out_degree(edge)] or list(roads)
    demand = Element("routes")
    origins = random.choices(starts, [weights[edge] for edge in starts], k=MAX_ORIGINS) if starts else []
    for origin in dict.fromkeys(origins):
        ends = list(nx.bfs_tree(roads, origin))[1:] or [origin]
        trips = min(
            round(total * origins.count(origin) / MAX_ORIGINS), MAX_TRIPS_PER_LANE * origin.getLaneNumber()
        )
        for end in random.choices(ends, [weights[edge] for edge in ends], k=trips):
            way = {"from_": origin.getID(), "to": end.getID(), "departLane": "best", "departSpeed": "max"}
            add(demand, "trip", id=f"made-up-{len(demand)}", depart=random.randrange(DURATION_S), **way)
    return demand
