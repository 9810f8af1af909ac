"""Decides what of a network, route or additional file SUMO gets to see.

An attribute passes if SUMO's schemas know its name and it names no file, or if it is just a number.
"""

import re
from collections.abc import Callable
from functools import cache
from xml.etree.ElementTree import parse

from twin.traffic.scenarios.markup import Attributes
from twin.traffic.scenarios.options import NAMES_A_FILE, known_options
from twin.traffic.scenarios.programs import SUMO_HOME

NOWHERE = "NUL"
"""SUMO discards what is written to this, on every system."""
SCHEMAS = ("net_file", "routes_file", "additional_file", "types/base", "types/route", "types/taz")
ONLY_OUTPUT = {"edgeData", "laneData", "timedEvent", "vTypeProbe", "metadata"}
INPUT_ATTRIBUTES = {"include": "href", "calibrator": "file", "rerouter": "file", "variableSpeedSign": "file"}
OUTPUT_ATTRIBUTES = {"file", "output"}
BARRED_ATTRIBUTE = re.compile(r"(?i:(?<!pro)file|path|output|href|teleport)|^dest$|:|^xml")
NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|true|false", re.IGNORECASE)

DEVICE_KEY = re.compile(r"(?:has|(?:\w+-)?device)\.([^.]+)\.")
ENGINE_KEY = re.compile(r"carFollowModel\.cc")
"""The platooning model reads its engines from a file."""
PATH_LIKE = re.compile(r"[/\\~$]")
FREE_TEXT_PARENTS = {"poly", "poi", "tlLogic"}

TABLED_EMISSIONS = re.compile(r"[\w-]+|(HBEFA\d|Energy|MMPEVEM|Zero)/.*")
PROJECTION = re.compile(
    r"[!.-]|\w+|(\+(no_defs|south|wktext|init=(epsg|EPSG):\d+|nadgrids=@null"
    r"|(proj|zone|ellps|datum|v?units|type|towgs84|axis|pm|alpha|gamma|lonc|[abkR]|r?f|(lat|lon|[kxy])_\w+)"
    r"=[\w.,+-]+)(\s+|$))+"
)
"""Other terms of a PROJ string can name files."""


def vet(tag: str, attributes: Attributes, parent: str, bring: Callable[[str], str]) -> Attributes | None:
    """None if the element is left out. `bring` stages a file that it reads, and gives the copy's name."""
    if tag in ONLY_OUTPUT or ":" in tag or (tag == "param" and not _is_harmless(attributes, parent)):
        return None
    known = _known_attributes()
    if attributes.keys() <= known:
        return attributes
    vetted = {}
    for name, value in attributes.items():
        if name == INPUT_ATTRIBUTES.get(tag):
            if value:
                vetted[name] = bring(value)
        elif name in OUTPUT_ATTRIBUTES:
            vetted[name] = NOWHERE
        elif name == "projParameter":
            vetted[name] = value if PROJECTION.fullmatch(value.strip()) else "!"
        elif name in known or _passes_on_value(name, value):
            vetted[name] = value
    return vetted


def _passes_on_value(name: str, value: str) -> bool:
    if name == "emissionClass":  # any other is the name of a file
        return bool(TABLED_EMISSIONS.fullmatch(value)) or value in _shipped_emission_files()
    return bool(NUMBER.fullmatch(value)) and not BARRED_ATTRIBUTE.search(name)


def _is_harmless(parameter: Attributes, parent: str) -> bool:
    key = parameter.get("key", "")
    if (device := DEVICE_KEY.match(key)) and parent != "tlLogic":
        option = known_options().get(f"device.{device[1]}.probability")
        if not (option and option.kept):
            return False
    if NAMES_A_FILE.search(key) or ENGINE_KEY.match(key):
        return False
    return parent in FREE_TEXT_PARENTS or not PATH_LIKE.search(parameter.get("value", ""))


@cache
def _known_attributes() -> frozenset[str]:
    """Those that pass whatever their value."""
    names = {
        attribute.get("name", "")
        for schema in SCHEMAS
        for attribute in parse(SUMO_HOME / "data" / "xsd" / f"{schema}.xsd").iterfind(".//{*}attribute")
    }
    return frozenset(name for name in names if not BARRED_ATTRIBUTE.search(name)) - {
        "emissionClass",
        "projParameter",
    }


@cache
def _shipped_emission_files() -> frozenset[str]:
    files = (SUMO_HOME / "data" / "emissions").glob("PHEMlight*/*.PHEMLight.veh")
    return frozenset(f"{file.parent.name}/{file.name.partition('.')[0]}" for file in files)
