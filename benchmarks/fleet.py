"""Many simulated robots under the real dispatcher, beside robots that lock their whole route.

The twin steps ten times a second. To finish in minutes this steps twice, which leaves the planner a fifth of
its usual time. Robots drive at 1 m/s and turn on the spot.
"""

import statistics
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import twin.demo
from benchmarks.fleet_floor import Shift, Stopwatch, work_a_shift
from benchmarks.fleet_peer import WholeRouteLocks
from benchmarks.report import DATA, Row
from benchmarks.routes import FACTORY
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan

GRIDS = DATA / "grids"
WAREHOUSE = GRIDS / "warehouse-10-20-10-2-1.map"
ROBOTS = 100
MISSIONS = 10_000
COMPARED_S = 1_200.0
STEP_LIMIT_S = 0.020
HALT_EVERY_S = 600.0
OTHER_FLOORS = (
    (GRIDS / "room-64-64-8.map", PlanOptions(), 100, 300),
    (GRIDS / "maze-128-128-10.map", PlanOptions(), 100, 200),
    (FACTORY, PlanOptions(unit="cm"), 30, 300),
    (Path(twin.demo.__file__).with_name("lab.dxf"), PlanOptions(), 6, 300),
)
"""With their robots and missions."""


def run() -> Iterator[Row]:
    warehouse = read_plan(WAREHOUSE, PlanOptions())
    ours = work_a_shift(warehouse, ROBOTS, MISSIONS)
    yield _outcome_row(f"Warehouse, {ROBOTS} robots", ours, MISSIONS)
    worst_s = max(ours.planning.clock_s)
    yield Row(
        "Warehouse: a planning step", _steps(ours.planning), "", "each under 20 ms", worst_s < STEP_LIMIT_S
    )
    yield Row("Warehouse: the dispatcher's whole step", _steps(ours.dispatching))

    peer = work_a_shift(warehouse, ROBOTS, MISSIONS, rules=WholeRouteLocks, until_s=COMPARED_S)
    done, peer_done = (bisect_right(shift.done_s, COMPARED_S) for shift in (ours, peer))
    yield Row(
        f"Warehouse: missions in the first {COMPARED_S / 60:.0f} minutes",
        f"{done:,}, {done / peer_done:.1f}x",
        f"locking whole routes {peer_done:,}",
        "2x",
        done >= 2 * peer_done,
    )

    halting = work_a_shift(warehouse, ROBOTS, 500, halt_every_s=HALT_EVERY_S)
    yield _outcome_row("Warehouse, each robot halted for up to a minute in every ten", halting, 500)
    for path, options, robots, missions in OTHER_FLOORS:
        shift = work_a_shift(read_plan(path, options), robots, missions)
        yield _outcome_row(f"{path.stem}, {robots} robots", shift, missions)
        yield Row(f"{path.stem}: a planning step", _steps(shift.planning))


def _outcome_row(what: str, shift: Shift, missions: int) -> Row:
    done, referee = len(shift.done_s), shift.referee
    contacts = referee.collisions + referee.wall_contacts
    return Row(
        what,
        f"{done:,} of {missions:,} missions in {max(shift.done_s, default=0) / 60:.0f} minutes, "
        f"the longest {shift.longest_s:.0f} s; {contacts} contacts, "
        f"centres at least {referee.closest_m:.2f} m apart",
        target="none stuck, no contact",
        met=done == missions and not contacts,
    )


def _steps(stopwatch: Stopwatch) -> str:
    return (
        f"median {statistics.median(stopwatch.clock_s) * 1e3:.1f} ms, "
        f"worst {max(stopwatch.clock_s) * 1e3:.1f} ms "
        f"({max(stopwatch.processor_s) * 1e3:.1f} ms of processor time)"
    )
