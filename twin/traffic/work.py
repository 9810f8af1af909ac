"""The work that the roads' jobs do in a child process. Each imports what is heavy only once it is there."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from twin.jobs.jobs import Progress
from twin.traffic.results import Comparison, CurvePoint, Graduate, Schooling, Verdict
from twin.traffic.scenario import Scenario


class Packed(NamedTuple):
    """A staged scenario as the site keeps it, so that opening it again takes no more than unzipping."""

    staged: Scenario
    archive: bytes


def unpack(staged: Scenario, archive: Path, folder: Path) -> Scenario:
    shutil.unpack_archive(archive, folder)
    return replace(staged, config=folder / staged.config)


def stage_upload(paths: list[Path], options: dict[str, Any], progress: Progress) -> Packed:
    from twin.traffic.scenarios.staging import pack, stage

    progress(0.2, "Checking the roads and their traffic")
    scenario = stage(paths[0], new_folder(), confined=True)
    progress(0.9, "Storing the scenario")
    return Packed(replace(scenario, config=Path(scenario.config.name)), pack(scenario))


def try_controllers(paths: list[Path], options: dict[str, Any], progress: Progress) -> Verdict:
    from twin.traffic.trials import choose_best

    return choose_best(_scenario(paths, options), _policy(paths), progress)


def compare_controllers(paths: list[Path], options: dict[str, Any], progress: Progress) -> Comparison:
    from twin.traffic.trials import compare

    return compare(
        _scenario(paths, options), options["controllers"], _policy(paths), options["runs"], progress
    )


def train_policy(
    paths: list[Path], options: dict[str, Any], progress: Progress
) -> Iterator[CurvePoint | Graduate]:
    from twin.traffic.training import train

    yield from train(_scenario(paths, options), Schooling(**options["schooling"]), _policy(paths), progress)


def _scenario(paths: list[Path], options: dict[str, Any]) -> Scenario:
    return unpack(TypeAdapter(Scenario).validate_python(options["staged"]), paths[0], new_folder())


def _policy(paths: list[Path]) -> bytes | None:
    return paths[1].read_bytes() if paths[1:] else None


def new_folder() -> Path:
    """Like all of a job's temporary files, it is deleted when the job ends."""
    return Path(tempfile.mkdtemp()).resolve()
