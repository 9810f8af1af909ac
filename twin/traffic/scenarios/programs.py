"""Runs the programs that were installed with SUMO's package, with limits on time and memory."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile

import sumo

from twin.errors import InputError
from twin.traffic.sumo import plain_reason, require_libraries

SUMO_HOME = Path(sumo.SUMO_HOME)
TETHER = Path(__file__).with_name("tether.py")
MAX_MEMORY_BYTES = 4 * 2**30
MAX_TIME_S = 120
MAX_OUTPUT_BYTES = 2**20


class TookTooLong(InputError):
    """The program was ended before it had an answer."""


def run_program(name: str, arguments: Sequence[str], folder: Path) -> str:
    """Returns what it printed. If it fails, InputError gives its reason alone, for the caller to place."""
    require_libraries()
    program = [str(SUMO_HOME / "bin" / name), *arguments]
    command = [sys.executable, "-I", "-S", str(TETHER), str(MAX_MEMORY_BYTES), *program]
    environment = os.environ | {"SUMO_HOME": str(SUMO_HOME)}  # the user's may be another version
    with TemporaryFile() as printed:
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=printed, stderr=printed
        ) as tether:
            try:
                tether.wait(MAX_TIME_S)
            except subprocess.TimeoutExpired:
                raise TookTooLong(
                    f"It took over {MAX_TIME_S} s. Use a smaller area or less demand."
                ) from None
        printed.seek(0)
        output = printed.read(MAX_OUTPUT_BYTES).decode(errors="replace")
    if tether.returncode == 0:
        return output
    if "bad_alloc" in output:
        raise InputError(f"It needs over {MAX_MEMORY_BYTES // 2**30} GB of memory. Use a smaller scenario.")
    raise InputError(plain_reason(output, folder))
