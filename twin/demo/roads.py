"""The demo plant's roads."""

from pathlib import Path

from twin.traffic.scenarios.generated import generate


def write_plant_roads(folder: Path) -> Path:
    return generate(0, folder).config
