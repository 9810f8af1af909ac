"""Runs the programs that were installed with SUMO's package."""

import subprocess
from pathlib import Path

import sumo

from twin.errors import InputError

SUMO_HOME = Path(sumo.SUMO_HOME)


def run_program(name: str, arguments: list[str], folder: Path) -> str:
    done = subprocess.run([SUMO_HOME / "bin" / name, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise InputError(done.stderr)
    return done.stdout
