"""Reads a sumocfg, keeping the options that shape the simulation. SUMO itself lists its options."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder, fromstring

from twin.errors import InputError
from twin.traffic.scenarios.markup import Attributes, read_xml
from twin.traffic.scenarios.programs import SUMO_HOME, run_program
from twin.traffic.scenarios.sources import Sources
from twin.units import DAY_S, HOUR_S

MAX_ELEMENTS = 5_000
MAX_DURATION_S = 48 * HOUR_S
MIN_STEP_S = 0.01
DEFAULT_DURATION_S = HOUR_S

INPUTS = ("net-file", "additional-files", "route-files", "weight-files")
SECTIONS = {
    *("input", "time", "processing", "routing", "emissions", "communication", "battery", "random_number"),
    *("toc_device", "driver_state_device", "bluelight_device", "elechybrid_device", "taxi_device"),
    *("glosa_device", "friction_device", "fcd_device", "vehroutes_device"),
}
"""Not among them: outputs, logs, the GUI, the TraCI server, and devices that write files or pick the trips
that are measured. Those that only watch stay, as one stream of random numbers deals out all devices."""
OURS_TO_SET = re.compile(r"random|seed|max-depart-delay|.*teleport.*|.*collision\.action|(.*\.)?threads")
NAMES_A_FILE = re.compile(r"(^|[.-])(files?|output|path)$", re.IGNORECASE)
UNSUPPORTED = {
    "load-state": "starts from a saved state",
    "mesosim": "uses the mesoscopic model, which has no lanes to show or control",
    "device.fcd-replay.files": "replays recorded positions",
}
FALSE = ("false", "f", "0", "no", "off", "-")


class Option(NamedTuple):
    name: str
    kept: bool


@dataclass(frozen=True)
class Configuration:
    inputs: dict[str, list[PurePosixPath]]
    settings: dict[str, str]
    begin_s: float
    end_s: float
    scale: float


@cache
def known_options() -> dict[str, Option]:
    """By each of their names."""
    options = {"osg-view": Option("osg-view", kept=False)}  # known only to SUMO's viewer
    template = run_program("sumo", ["--save-template", "stdout"], SUMO_HOME)
    for section in fromstring(template[template.index("<?xml") :]):
        for each in section:
            names_file = each.get("type") == "FILE" or NAMES_A_FILE.search(each.tag)
            kept = section.tag in SECTIONS and not names_file and not OURS_TO_SET.fullmatch(each.tag)
            options |= dict.fromkeys([each.tag, *each.get("synonymes", "").split()], Option(each.tag, kept))
    return options


def read_configuration(sources: Sources, path: PurePosixPath) -> Configuration:
    values = _values(sources, path)
    for name, what in UNSUPPORTED.items():
        if values.get(name, "false").lower() not in FALSE:
            raise InputError(f"{path.name} {what}. Floortwin cannot run that: remove the option {name}.")
    if "net-file" not in values:
        raise InputError(f'{path.name} names no road network. Add <net-file value="..."/>.')
    inputs = {name: _files(sources, values[name], path) for name in INPUTS if name in values}
    settings = {
        name: sources.expanded(text, path) for name, text in values.items() if known_options()[name].kept
    }

    def number(name: str, default: float) -> float:
        try:
            return seconds(settings[name]) if name in settings else default
        except ValueError:
            raise InputError(
                f"{path.name}: {name} is '{settings[name][:60]}', which is not a number."
            ) from None

    begin_s, end_s = number("begin", 0), number("end", -1)
    end_s = begin_s + DEFAULT_DURATION_S if end_s < 0 else end_s
    if not 0 < end_s - begin_s <= MAX_DURATION_S:
        raise InputError(
            f"{path.name} runs from {begin_s:g} s to {end_s:g} s. "
            f"It must end after it begins, and within {MAX_DURATION_S // HOUR_S} hours."
        )
    if number("step-length", 1) < MIN_STEP_S:
        raise InputError(f"{path.name}: step-length must be at least {MIN_STEP_S} s.")
    return Configuration(inputs, settings, begin_s, end_s, number("scale", 1))


def seconds(text: str) -> float:
    """SUMO's times: seconds, h:m:s or d:h:m:s."""
    parts = text.split(":")
    total = sum(float(part) * unit for part, unit in zip(parts[::-1], (1, 60, HOUR_S, DAY_S), strict=False))
    if len(parts) not in (1, 3, 4) or not math.isfinite(total):
        raise ValueError(f"'{text}' is not a time")
    return total


def _values(sources: Sources, path: PurePosixPath) -> dict[str, str]:
    """By each option's main name."""
    tree = TreeBuilder()
    elements = 0

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal elements
        elements += 1
        if elements > MAX_ELEMENTS:
            raise InputError(f"{path.name} is too long to be a SUMO configuration.")
        tree.start(tag, attributes)

    read_xml(sources, path, start, tree.end, tree.data)
    values: dict[str, str] = {}
    for each in tree.close().iter():
        if value := each.get("value", each.get("v", each.text or "")).strip():
            if each.tag not in known_options():
                raise InputError(f"{path.name}: SUMO has no option named {each.tag}.")
            name = known_options()[each.tag].name
            if values.setdefault(name, value) != value:
                raise InputError(f"{path.name} sets {name} twice. Keep one.")
    return values


def _files(sources: Sources, value: str, config: PurePosixPath) -> list[PurePosixPath]:
    """Commas part the names, unless they belong to one. Older scenarios part them with spaces."""
    for separator in (",", None, r"[,;\s]+"):
        names = re.split(separator, value) if separator else [value]
        found = [sources.look_for(name, config) for name in names if name.strip()]
        if found and all(found):
            return list(filter(None, found))
    return [sources.find(name, config) for name in value.split(",")]
