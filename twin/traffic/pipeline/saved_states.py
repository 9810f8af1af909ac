"""SUMO's saved states, from which a run goes on after a fault. The server keeps the latest in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from twin.traffic.sumo import Sumo

SAVE_OPTIONS = ("--save-state.rng", "--save-state.transportables", "--save-state.precision", "6")


def save(sumo: Sumo) -> bytes:
    with TemporaryDirectory(prefix="floortwin-") as folder:
        path = Path(folder, "state.xml")
        sumo.simulation.saveState(str(path))
        return path.read_bytes()


@contextmanager
def options_to_load(saved: bytes | None) -> Iterator[tuple[str, ...]]:
    """The signals are left out: the controller's memory died with the process, so it takes them over anew."""
    if saved is None:
        yield ()
        return
    state = ElementTree.fromstring(saved)
    for signal in state.findall("tlLogic"):
        state.remove(signal)
    with TemporaryDirectory(prefix="floortwin-") as folder:
        path = Path(folder, "state.xml")
        path.write_bytes(ElementTree.tostring(state))
        yield "--load-state", str(path), "--begin", state.attrib["time"]
