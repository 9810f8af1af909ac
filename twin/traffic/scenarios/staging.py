"""Turns what a user hands in into a scenario that is safe to run.

Nothing is copied as it is. Each file is written anew into one flat folder, with only what `options` and
`vetting` let through, and with every path in it replaced by one of ours.
"""

import io
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from twin.errors import InputError
from twin.traffic.scenario import Scenario
from twin.traffic.scenarios import openstreetmap
from twin.traffic.scenarios.demand_limit import DemandLimit
from twin.traffic.scenarios.markup import Attributes, copy_xml
from twin.traffic.scenarios.options import read_configuration
from twin.traffic.scenarios.programs import TookTooLong, run_program
from twin.traffic.scenarios.sensors import SensorPlanner
from twin.traffic.scenarios.sketch import MADE_UP_DEMAND, add, write_xml
from twin.traffic.scenarios.sources import FolderSources, Sources, ZipSources
from twin.traffic.scenarios.vetting import vet
from twin.traffic.sumo import HONEST_FLAGS, QUIET_FLAGS
from twin.unpacking import open_zip, reading

CONFIG = "scenario.sumocfg"
CONFIG_ENDINGS = (".sumocfg", ".sumo.cfg")
ENDINGS = (".zip", *CONFIG_ENDINGS, *openstreetmap.ENDINGS)
"""Of the files that can be staged."""
MAX_FILES = 500
MAX_INCLUDE_DEPTH = 8


def stage(source: Path, folder: Path, *, confined: bool, sensors: int | None = None) -> Scenario:
    """Writes a self-contained copy of a sumocfg, a zip or an OpenStreetMap extract into the empty folder.

    `confined` is for uploads: nothing outside the zip or the sumocfg's folder is read, and SUMO tries the
    result. `sensors` asks for exactly that many induction loops, the scenario's own first.
    """
    if source.name.lower().endswith(".pbf"):
        raise InputError(
            f"{source.name} is in OpenStreetMap's binary format. Export the area as .osm, "
            "or convert it with: osmium cat FILE.osm.pbf -o FILE.osm"
        )
    ending = next((each for each in ENDINGS if source.name.lower().endswith(each)), None)
    if not source.is_file():
        raise InputError(
            f"{source.name} is a folder. Name its sumocfg."
            if source.is_dir()
            else f"{source} does not exist."
        )
    if ending is None:
        raise InputError(
            f"{source.name} is not a road scenario. Use a .sumocfg, a .zip with a sumocfg and its files, "
            "or an OpenStreetMap extract (.osm)."
        )
    folder = folder.absolute()
    if "," in str(folder):
        raise InputError(
            f"SUMO cannot work in {folder}, as it splits paths at commas. Set TMPDIR to another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    copy = _Copy(source.name[: -len(ending)], folder, SensorPlanner(sensors))
    if ending == ".zip":
        with reading(source.name):
            archive = open_zip(source)
        with archive:
            zipped = ZipSources(archive, confined=confined)
            scenario = copy.make(zipped, _main_file(zipped, source.name))
    else:
        scenario = copy.make(FolderSources(source.parent, confined=confined), PurePosixPath(source.name))
    if confined:
        try:
            _try_out(scenario)
        except InputError as error:
            raise InputError(f"SUMO cannot run {source.name}: {copy.in_own_names(str(error))}") from None
    return scenario


def pack(scenario: Scenario) -> bytes:
    """A zip that `stage` takes again, and that gives the same runs."""
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path in sorted(scenario.config.parent.iterdir()):
            entry = ZipInfo(path.name)  # undated, so that the same scenario gives the same bytes
            entry.compress_type = ZIP_DEFLATED
            with path.open("rb") as staged, archive.open(entry, "w") as zipped:
                shutil.copyfileobj(staged, zipped)
    return packed.getvalue()


class _Copy:
    """One scenario on its way into its folder."""

    def __init__(self, name: str, folder: Path, sensors: SensorPlanner) -> None:
        self._name = name
        self._folder = folder
        self._sensors = sensors
        self._own_names: dict[str, str] = {}

    def make(self, sources: Sources, main: PurePosixPath) -> Scenario:
        if main.name.lower().endswith(CONFIG_ENDINGS):
            return self._copy_configuration(sources, main)
        with TemporaryDirectory() as converted:
            config = openstreetmap.convert(sources, main, Path(converted))
            scenario = self.make(FolderSources(config.parent, confined=True), PurePosixPath(config.name))
        return replace(scenario, name=f"{scenario.name} (made-up demand)")

    def in_own_names(self, message: str) -> str:
        for staged, own in self._own_names.items():
            message = message.replace(f"'{staged}'", f"'{own}'")
        return message

    def _copy_configuration(self, sources: Sources, path: PurePosixPath) -> Scenario:
        given = read_configuration(sources, path)
        demand = DemandLimit(given)
        inputs = {
            option: [self._copy_file(sources, (file,), demand) for file in files]
            for option, files in given.inputs.items()
        }
        demand.check(path.name)
        if len(loops := self._sensors.loops()):
            name = self._new_name("sensors.add.xml")
            write_xml(loops, self._folder / name)
            inputs.setdefault("additional-files", []).append(name)
        config = Element("configuration")
        for option, value in (
            {option: ",".join(names) for option, names in inputs.items()} | given.settings
        ).items():
            add(config, option, value=value)
        write_xml(config, self._folder / CONFIG)
        made_up = MADE_UP_DEMAND in inputs.get("route-files", ())
        return Scenario(self._name, self._folder / CONFIG, given.begin_s, given.end_s, made_up)

    def _copy_file(self, sources: Sources, chain: tuple[PurePosixPath, ...], demand: DemandLimit) -> str:
        """Copies the last of a chain of files that include one another, and returns the copy's name."""
        path = chain[-1]
        if len(chain) > MAX_INCLUDE_DEPTH:
            raise InputError(f"{chain[0].name} includes files in a circle, or over {MAX_INCLUDE_DEPTH} deep.")

        def bring(written: str) -> str:
            return self._copy_file(sources, (*chain, sources.find(written, path)), demand)

        def keep(tag: str, attributes: Attributes, parent: str) -> Attributes | None:
            demand.note(tag, attributes, parent)
            return vet(tag, attributes, parent, bring) if self._sensors.admits(tag, attributes) else None

        name = self._new_name(path.name)
        copy_xml(sources, path, self._folder / name, keep)
        return name

    def _new_name(self, own: str) -> str:
        """Close to the user's own, which SUMO's messages quote, with nothing that SUMO would interpret."""
        if len(self._own_names) >= MAX_FILES:
            raise InputError(f"With {own} the scenario reads over {MAX_FILES} files. Join some of them.")
        stem = re.sub(r"(\.xml)?(\.gz|\.bz2)?$", "", own, flags=re.IGNORECASE)
        name = re.sub(r"^\W|[^\w.-]", "_", stem[:100], flags=re.ASCII) + ".xml"
        while name.lower() in map(str.lower, self._own_names):
            name = f"{len(self._own_names)}-{name}"
        self._own_names[name] = own
        return name


def _main_file(sources: ZipSources, name: str) -> PurePosixPath:
    found = sources.ending_in(*CONFIG_ENDINGS) or sources.ending_in(*openstreetmap.ENDINGS)
    if not found:
        raise InputError(f"{name} holds no .sumocfg. Add the one that names its network and routes.")
    if len(found) > 1:
        listed = ", ".join(map(str, found[:10])) + (" and more" if len(found) > 10 else "")
        raise InputError(f"{name} holds {len(found)} scenarios: {listed}. Keep only the one to run.")
    return found[0]


def _try_out(scenario: Scenario) -> None:
    """SUMO reads a route shortly before it is due, and finds it impossible only as the vehicle sets off.

    So it loads everything at once, and then plays the demand in its coarse model, which is many times faster.
    Both are stricter in places than a real run, so a real run has the last word on their complaints.
    """

    def run(end_s: float, *options: str) -> None:
        flags = [*HONEST_FLAGS, *QUIET_FLAGS, "--end", str(end_s), *options]
        run_program("sumo", ["-c", CONFIG, *flags], scenario.config.parent)

    try:
        run(scenario.begin_s + 1, "--route-steps", "0")
        run(scenario.end_s, "--mesosim")
    except TookTooLong:
        raise
    except InputError:
        with suppress(TookTooLong):
            return run(scenario.end_s)
        raise
