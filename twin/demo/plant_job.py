"""The demo's scenario job, which can make the plant's roads as well as stage an upload."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from twin.jobs.jobs import Progress
from twin.traffic.work import Packed, new_folder, stage_upload

PLANT_ROADS = "Plant roads (simulated)"


def stage_plant_roads_or_upload(paths: list[Path], options: dict[str, Any], progress: Progress) -> Packed:
    if paths:
        return stage_upload(paths, options, progress)
    from twin.demo.roads import write_plant_roads

    progress(0.1, "Laying out the roads")
    staged, archive = stage_upload([write_plant_roads(new_folder())], options, progress)
    return Packed(replace(staged, name=PLANT_ROADS), archive)
