"""Small scenarios as users write them, and SUMO's own record of a run."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import parse
from zipfile import ZIP_DEFLATED, ZipFile

from twin.traffic.scenarios.programs import SUMO_HOME
from twin.traffic.sumo import HONEST_FLAGS

FLOW = '<flow id="f" begin="0" end="60" probability="0.4" from="west_in" to="east_out"/>'


def config(options="", net="a.net.xml", routes="a.rou.xml", additional="a.add.xml"):
    files = (
        f'<net-file value="{net}"/><route-files value="{routes}"/><additional-files value="{additional}"/>'
    )
    return f"<configuration>{files}{options}</configuration>"


def write(folder, files):
    """Returns the path of the first file."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def zipped(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def trips(sumocfg, *options, cwd=None):
    """Every vehicle's record, from the sumo program alone."""
    with TemporaryDirectory() as folder:
        record = Path(folder, "trips.xml")
        output = ["--tripinfo-output", record, "--tripinfo-output.write-unfinished"]
        output += ["--tripinfo-output.write-undeparted", "--no-step-log", "--no-warnings"]
        command = [SUMO_HOME / "bin" / "sumo", "-c", sumocfg, "--seed", "7", *HONEST_FLAGS, *output, *options]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=120)
        assert done.returncode == 0, done.stderr
        return [trip.attrib for trip in parse(record).iter("tripinfo")]


def delays_s(records):
    return [float(trip["timeLoss"]) + float(trip["departDelay"]) for trip in records]


def elements(scenario, *tags):
    files = scenario.config.parent.glob("*.xml")
    return [each for file in files for each in parse(file).iter() if each.tag in tags]
