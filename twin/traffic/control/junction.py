"""What does not change about a signalled junction, as SUMO describes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twin.traffic.control.plan import Phase, SignalPlan, rights_of
from twin.traffic.sumo import Sumo

TAKEN_OVER = "online"
"""SUMO's name for the programme of a signal whose lights a client sets."""
ROAD_SIGNALS = (0, 3, 5)
"""SUMO's static, actuated and delay-based types. Railway and NEMA signals keep their own logic."""


@dataclass(frozen=True, eq=False)
class Junction:
    id: str
    programme: str
    plan: SignalPlan
    rights: NDArray[np.int64]
    """(stages, links)"""
    lanes: tuple[str, ...]
    """That lead in."""
    lane_of: NDArray[np.int64]
    """For each link, an index into `lanes`."""
    exits: tuple[str, ...]
    insides: tuple[tuple[str, ...], ...]
    """For each link, its lanes within the junction."""
    crossings: dict[str, int]
    """The link of each pedestrian crossing's edge."""
    recall: NDArray[np.bool_]
    """Links that get green without being called, as no detector may know who needs them."""
    streets: tuple[str, ...]
    """For each link, where it comes from."""


def read_junction(sumo: Sumo, signal_id: str) -> Junction | None:
    """None for a signal that is best left to its own logic."""
    logic = _own_logic(sumo, signal_id)
    if not logic or logic.type not in ROAD_SIGNALS or _branches(logic.phases):
        return None
    phases = [Phase(each.state, each.duration, each.minDur, each.maxDur) for each in logic.phases]
    described = sumo.trafficlight.getControlledLinks(signal_id)
    # A light may serve several connections, or none.
    connections = [described[link] if link < len(described) else () for link in range(len(phases[0].state))]
    sources, exits = ([each[0][end] if each else "" for each in connections] for end in (0, 1))
    crossings = {
        sumo.lane.getEdgeID(exits[link]): link for link, lane in enumerate(sources) if lane.startswith(":")
    }
    on_foot = [lane.startswith(":") for lane in sources]
    plan = SignalPlan(phases, set(np.flatnonzero(on_foot).tolist()))
    if len(plan.stages) < 2:
        return None
    rights = np.array([rights_of(stage.state) for stage in plan.stages])
    ever_green = np.array([rights_of(each.state) for each in phases]).any(axis=0)
    if (ever_green & ~rights.any(axis=0) & (np.array(sources) != "")).any():
        return None  # a light that is green only during another's yellow would never get its turn
    unseen = [not lane or lane.startswith(":") or _is_bus_lane(sumo, lane) for lane in sources]
    only_pinned = ~rights[[not stage.pinned for stage in plan.stages]].any(axis=0)
    lanes = tuple(dict.fromkeys(sources))
    return Junction(
        signal_id,
        logic.programID,
        plan,
        rights,
        lanes,
        np.array([lanes.index(lane) for lane in sources]),
        tuple(exits),
        tuple(tuple(lane for *_, via in each for lane in _inside(sumo, via)) for each in connections),
        crossings,
        (np.array(unseen) | only_pinned) & rights.any(axis=0),
        tuple(_street(sumo, lane) for lane in sources),
    )


def _own_logic(sumo: Sumo, signal_id: str) -> Any:
    """The programme that runs or, if a twin died while it held the signal, the last that SUMO knows."""
    logics = {each.programID: each for each in sumo.trafficlight.getAllProgramLogics(signal_id)}
    logics.pop(TAKEN_OVER, None)
    running = sumo.trafficlight.getProgram(signal_id)
    return next(reversed(logics.values()), None) if running == TAKEN_OVER else logics.get(running)


def _branches(phases: Sequence[Any]) -> bool:
    """SUMO gives every phase of an actuated plan a `next`, which is then just the phase that follows."""
    return any(set(each.next) - {(index + 1) % len(phases)} for index, each in enumerate(phases))


def _inside(sumo: Sumo, via: str) -> list[str]:
    """A turn that waits in the middle of the junction has a second lane from there on."""
    return [via, *(onward[4] for onward in sumo.lane.getLinks(via) if onward[4])] if via else []


def _is_bus_lane(sumo: Sumo, lane: str) -> bool:
    allowed = set(sumo.lane.getAllowed(lane))
    return "passenger" not in allowed and bool(allowed & {"bus", "tram"})


def _street(sumo: Sumo, lane: str) -> str:
    if not lane or lane.startswith(":"):
        return "the crossing"
    road = sumo.lane.getEdgeID(lane)
    return str(sumo.edge.getStreetName(road) or f"road {road}")
