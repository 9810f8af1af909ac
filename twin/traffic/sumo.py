"""Starts SUMO inside this process, where it opens no port. Only a child process may do that."""

import ctypes
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from twin.errors import InputError
from twin.traffic.scenario import Scenario

Sumo = Any
"""libsumo, or a TraCI connection. Both have the same calls."""

HONEST_FLAGS = ("--time-to-teleport", "-1", "--max-depart-delay", "-1", "--collision.action", "warn")
"""Without these SUMO takes stuck vehicles off the road, and a gridlock reads as a short delay."""
QUIET_FLAGS = ("--no-step-log", "--no-warnings")

DEBIAN_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXrender.so.1": "libxrender1",
    "libatomic.so.1": "libatomic1",
    "libexpat.so.1": "libexpat1",
}
"""What SUMO needs from a Linux system, even without a screen."""

MAX_REASONS = 3
MAX_REASON_LETTERS = 300


@contextmanager
def embedded(scenario: Scenario, seed: int, options: Sequence[str] = ()) -> Iterator[Sumo]:
    """A run repeats exactly only as the first of its process. If SUMO gives up, InputError says why."""
    require_libraries()
    import libsumo

    command = ["sumo", "-c", str(scenario.config), "--seed", str(seed), *HONEST_FLAGS, *QUIET_FLAGS, *options]
    with _native_errors() as printed:

        def refusal(error: Exception) -> InputError:
            reason = plain_reason(f"{printed()}\nError: {error}", scenario.config.parent)
            return InputError(f"SUMO cannot run {scenario.name}: {reason}")

        try:
            libsumo.start(command)
        except (libsumo.TraCIException, libsumo.FatalTraCIError) as error:
            raise refusal(error) from None
        try:
            yield libsumo
        except libsumo.FatalTraCIError as error:  # a TraCIException here is the caller's mistake
            raise refusal(error) from None
        finally:
            libsumo.close()


def plain_reason(output: str, folder: Path) -> str:
    """The first errors among what SUMO printed, on one line and without the folder that it ran in."""
    output = output.replace(f"{folder}{os.sep}", "")
    errors = (
        " ".join(error.split()) for error in re.findall(r"^Error: (.*(?:\n .*)*)", output, re.MULTILINE)
    )
    reasons = [error for error in dict.fromkeys(errors) if error not in ("", "Process Error")]
    sentences = (reason[:MAX_REASON_LETTERS].rstrip(".") + "." for reason in reasons[:MAX_REASONS])
    return " ".join(sentences) or "It crashed without giving a reason."


def missing_libraries() -> str | None:
    """What to install, if SUMO cannot load. It does not load SUMO, so the server may ask."""
    if sys.platform != "linux":
        return None
    missing = " ".join(package for library, package in DEBIAN_PACKAGES.items() if not _loads(library))
    if not missing:
        return None
    return (
        "The road simulator, SUMO, needs system libraries that this machine lacks. "
        f"On Debian or Ubuntu, install them with: sudo apt install {missing}"
    )


def require_libraries() -> None:
    if advice := missing_libraries():
        raise InputError(advice)


def _loads(library: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(library))
    return False


@contextmanager
def _native_errors() -> Iterator[Callable[[], str]]:
    """Holds back what C++ writes to standard error, often the only place for SUMO's reason.

    Python's own writing goes on as before. The file has no name, so a killed process leaves none behind.
    """
    with TemporaryFile(buffering=0) as held, os.fdopen(os.dup(2), "w", 1, errors="replace") as original:

        def take() -> str:
            held.seek(0)
            text = held.read().decode(errors="replace")
            held.seek(0)
            held.truncate()
            return text

        os.dup2(held.fileno(), 2)
        try:
            with redirect_stderr(original):
                yield take
        finally:
            os.dup2(original.fileno(), 2)
            original.write(take())
