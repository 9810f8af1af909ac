"""A first start compiles on both cores, as a child fills Numba's cache beside the server.

Nothing heavy is imported here, so that the child sets off at once.
"""

import os
from pathlib import Path

PILOT = Path(__file__).parents[1] / "fleet" / "pilot"


def is_first_start() -> bool:
    """By the last kernel that the child compiles. A wrong answer costs only time."""
    indices = Path(os.environ.get("NUMBA_CACHE_DIR") or PILOT).rglob("orienting.*.nbi")
    return all(index.stat().st_mtime < (PILOT / "orienting.py").stat().st_mtime for index in indices)


def compile_kernels(_: object) -> None:
    """In the order in which the server needs them. Meanwhile it compiles the tracker and the locator."""
    from twin.demo.rehearsal import rehearse_routes, rehearse_world
    from twin.fleet.pilot.rehearsal import rehearse

    rehearse_routes()
    rehearse_world()
    rehearse()
