"""Turns what a user hands in into a scenario that is safe to run."""

import io
import shutil
import zipfile
from pathlib import Path
from xml.etree.ElementTree import Element, parse

import sumolib

from twin.traffic.scenario import Scenario
from twin.traffic.scenarios.sketch import add, write_xml


def stage(source: Path, folder: Path, *, confined: bool, sensors: int | None = None) -> Scenario:
    folder.mkdir(parents=True, exist_ok=True)
    name = source.stem
    if source.suffix == ".zip":
        with zipfile.ZipFile(source) as archive:
            archive.extractall(folder / "unpacked")
        source = next((folder / "unpacked").rglob("*.sumocfg"))
    options = {each.tag: each.attrib["value"] for each in parse(source).iter() if "value" in each.attrib}
    for dropped in ("tripinfo-output", "log", "gui-settings-file", "verbose", "no-step-log"):
        options.pop(dropped, None)
    options.pop("duration-log.statistics", None)
    for option in ("net-file", "route-files", "additional-files"):
        for file in filter(None, options.get(option, "").split(",")):
            shutil.copyfile(source.parent / file, folder / file)
            if option == "additional-files":
                root = parse(folder / file).getroot()
                for each in root.iterfind(".//*[@file]"):
                    each.set("file", "NUL")
                write_xml(root, folder / file)
    if not (folder / "sensors.add.xml").exists():
        net = sumolib.net.readNet(str(folder / options["net-file"]))
        lanes = {link[0].getID(): link[0] for tls in net.getTrafficLights() for link in tls.getConnections()}
        loops = Element("additional")
        for lane in list(lanes.values())[:sensors]:
            at_m = max(lane.getLength() - 30, lane.getLength() / 2)
            add(loops, "inductionLoop", id=f"s_{lane.getID()}", lane=lane.getID(), pos=at_m, file="NUL")
        write_xml(loops, folder / "sensors.add.xml")
        options["additional-files"] = (options.get("additional-files", "") + ",sensors.add.xml").lstrip(",")
    config = Element("configuration")
    for option, value in options.items():
        add(config, option, value=value)
    write_xml(config, folder / "scenario.sumocfg")
    begin_s = float(options.get("begin", 0))
    return Scenario(name, folder / "scenario.sumocfg", begin_s, float(options.get("end", begin_s + 3600)))


def pack(scenario: Scenario) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(scenario.config.parent.glob("*.*")):
            archive.write(path, path.name)
    return packed.getvalue()
